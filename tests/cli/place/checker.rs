//! Validates a schedule from the outside. It shares nothing with the scheduler: it reads the two
//! files itself, and takes the routes from `rioroute route`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

const SLACK_US: f64 = 1e-5;

type Busy = BTreeMap<String, Vec<(f64, f64)>>;

pub struct Checker {
    fabric: Value,
    program: Value,
    routes: BTreeMap<String, Vec<String>>,
}

fn times(item: &Value) -> (f64, f64) {
    (item["start_us"].as_f64().unwrap(), item["end_us"].as_f64().unwrap())
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.to_owned()) }
}

impl Checker {
    /// The fabric has no cards, and its links use 8b/10b.
    pub fn new(fabric: &str, program: &str, routes: &str) -> Self {
        let lines = routes.lines().filter_map(|line| line.split('#').next()?.split_once(": "));
        let routes = lines.map(|(pair, hops)| {
            (pair.to_owned(), hops.split_whitespace().map(String::from).collect())
        });
        let [fabric, program] = [fabric, program].map(|it| toml::from_str(it).unwrap());
        Self { fabric, program, routes: routes.collect() }
    }

    pub fn check(&self, schedule: &Value) -> Result<(), String> {
        let mut busy = Busy::new();
        let firings = self.check_tasks(schedule, &mut busy)?;
        let mut sends: Vec<&Value> = list(&schedule["messages"]).iter().collect();
        for (message, buffer) in
            list(&self.program["messages"]).iter().zip(list(&schedule["buffers"]))
        {
            self.check_message(message, &firings, &mut sends, &mut busy)?;
            check_buffer(message, &firings, buffer["tokens"].as_u64().unwrap())?;
        }
        require(sends.is_empty(), "a transfer belongs to no message")?;
        for (name, spans) in &mut busy {
            spans.sort_by(|a, b| a.partial_cmp(b).unwrap());
            let is_apart = spans.windows(2).all(|it| it[0].1 <= it[1].0 + SLACK_US);
            require(is_apart, &format!("{name} does two things at once"))?;
        }
        let tasks = list(&schedule["tasks"]);
        let end = tasks.iter().map(|it| times(it).1).fold(0.0, f64::max);
        require(schedule["makespan_us"] == end, "the makespan is not the last end")?;
        require(schedule["lower_bound_us"].as_f64().unwrap() <= end, "the bound is beaten")?;
        let used: BTreeSet<&str> = tasks.iter().map(|it| text(&it["endpoint"])).collect();
        let costs =
            used.iter().map(|it| self.fabric["endpoints"][it]["cost"].as_f64().unwrap_or(1.0));
        require(schedule["cost"] == costs.sum::<f64>(), "the cost is wrong")?;
        check_critical_path(schedule, end)
    }

    fn check_tasks<'s>(
        &self,
        schedule: &'s Value,
        busy: &mut Busy,
    ) -> Result<BTreeMap<&'s str, Vec<&'s Value>>, String> {
        let mut firings: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        for run in list(&schedule["tasks"]) {
            let (task, endpoint) =
                (&self.program["tasks"][text(&run["name"])], text(&run["endpoint"]));
            let time = task["us"][text(&self.fabric["endpoints"][endpoint]["kind"])].as_f64();
            let (start, end) = times(run);
            let is_right = time.is_some_and(|time| (end - start - time).abs() < SLACK_US);
            require(is_right && start >= 0.0, "a task takes the wrong time")?;
            require(task["on"].is_null() || task["on"] == endpoint, "a task has left its pin")?;
            let earlier = firings.entry(text(&run["name"])).or_default();
            require(run["firing"] == earlier.len(), "a task's firings are out of order")?;
            require(earlier.iter().all(|it| it["endpoint"] == endpoint), "a task has moved")?;
            earlier.push(run);
            busy.entry(endpoint.to_owned()).or_default().push((start, end));
        }
        require(
            firings.len() == self.program["tasks"].as_object().unwrap().len(),
            "a task is missing",
        )?;
        Ok(firings)
    }

    /// Follows each token from the firing that makes it to the one that takes it.
    fn check_message(
        &self,
        message: &Value,
        firings: &BTreeMap<&str, Vec<&Value>>,
        sends: &mut Vec<&Value>,
        busy: &mut Busy,
    ) -> Result<(), String> {
        let [makers, takers] = ["from", "to"].map(|key| &firings[text(&message[key])]);
        let (produce, consume, initial) = rates(message);
        require(
            makers.len() * produce == takers.len() * consume,
            "the firings are not in balance",
        )?;
        let mut batches: BTreeMap<(usize, Option<usize>), u64> = BTreeMap::new();
        for token in 0..makers.len() * produce {
            let taker = Some((token + initial) / consume).filter(|&it| it < takers.len());
            *batches.entry((token / produce, taker)).or_default() +=
                message["bytes"].as_u64().unwrap();
        }
        let pair = format!("{} -> {}", text(&makers[0]["endpoint"]), text(&takers[0]["endpoint"]));
        let is_local = makers[0]["endpoint"] == takers[0]["endpoint"];
        let route = if is_local { &[][..] } else { &self.routes[&pair] };
        let slowest = route.iter().map(|it| self.bytes_per_us(it)).fold(f64::INFINITY, f64::min);
        for ((maker, taker), bytes) in batches {
            let is_it = |it: &&Value| {
                [&it["from"], &it["to"]] == [&message["from"], &message["to"]]
                    && it["from_firing"] == maker
                    && it["to_firing"] == Value::from(taker)
                    && it["bytes"] == bytes
            };
            let at = sends.iter().position(is_it).ok_or("a transfer is missing")?;
            let (start, end) = times(sends.remove(at));
            require(
                (end - start - bytes as f64 / slowest).abs() < SLACK_US,
                "a transfer takes the wrong time",
            )?;
            require(times(makers[maker]).1 <= start, "a transfer starts before its data is made")?;
            require(
                taker.is_none_or(|it| end <= times(takers[it]).0),
                "a task starts before its data is there",
            )?;
            route
                .iter()
                .for_each(|channel| busy.entry(channel.clone()).or_default().push((start, end)));
        }
        Ok(())
    }

    fn bytes_per_us(&self, channel: &str) -> f64 {
        let link = list(&self.fabric["links"])
            .iter()
            .map(list)
            .find(|it| it[..2].contains(&channel.into()));
        let rate = text(link.unwrap().get(2).unwrap_or(&self.fabric["link_rate"]));
        let (lanes, gigabaud) = rate.trim_end_matches(" Gbaud").split_once("x ").unwrap();
        lanes.parse::<f64>().unwrap() * gigabaud.parse::<f64>().unwrap() * 100.0
    }
}

fn rates(message: &Value) -> (usize, usize, usize) {
    let number = |key: &str, default| message[key].as_u64().unwrap_or(default) as usize;
    (number("produce", 1), number("consume", 1), number("initial", 0))
}

fn check_buffer(
    message: &Value,
    firings: &BTreeMap<&str, Vec<&Value>>,
    tokens: u64,
) -> Result<(), String> {
    let [makers, takers] = ["from", "to"].map(|key| &firings[text(&message[key])]);
    let (produce, consume, initial) = rates(message);
    let held = makers.iter().enumerate().map(|(number, maker)| {
        let taken = takers.iter().filter(|it| times(it).1 <= times(maker).0).count() * consume;
        initial + (number + 1) * produce - taken
    });
    require(held.fold(initial, usize::max) as u64 == tokens, "a buffer has the wrong size")
}

/// The marked steps follow each other with no gap, from the start to the makespan.
fn check_critical_path(schedule: &Value, makespan: f64) -> Result<(), String> {
    let steps = list(&schedule["tasks"]).iter().chain(list(&schedule["messages"]));
    let mut spans: Vec<(f64, f64)> = steps.filter(|it| it["critical"] == true).map(times).collect();
    spans.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let end = spans.iter().try_fold(0.0, |time, &(start, end)| (start == time).then_some(end));
    require(end == Some(makespan), "the critical path has a gap")
}
