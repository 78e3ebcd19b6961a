//! OpenSM, routing a fabric that ibsim simulates on a private Unix socket.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Bench;
use super::fabrics::{End, Wiring};
use super::loads::Checked;
use crate::workspace;

pub struct Outcome {
    /// None unless the engine routed all pairs itself, free of deadlock on one lane.
    pub load: Option<u64>,
    /// Of the routing step alone.
    pub seconds: f64,
}

pub fn is_installed() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let is_found = |name: &&str| std::env::split_paths(&path).any(|it| it.join(name).is_file());
    ["opensm", "ibsim", "ibsim-run"].iter().all(is_found)
}

/// The lowest deadlock-free load and its engine. `nue` depends on the order of the switches,
/// so on a small fabric it gets several.
pub fn best_load(bench: &Bench, wiring: &Wiring) -> Result<Option<(u64, &'static str)>> {
    if !is_installed() {
        return Ok(None);
    }
    let mut loads = Vec::new();
    for engine in ["nue", "dor", "ftree", "minhop", "sssp", "updn"] {
        loads.extend(route(bench, wiring, engine)?.load.map(|load| (load, engine)));
        let orders = if engine == "nue" && wiring.switches <= 128 { 8 } else { 1 };
        for seed in 1..orders {
            loads.extend(route(bench, &wiring.shuffled(seed), engine)?.load.map(|it| (it, engine)));
        }
    }
    Ok(loads.into_iter().min_by_key(|&(load, _)| load))
}

pub fn route(bench: &Bench, wiring: &Wiring, engine: &str) -> Result<Outcome> {
    let folder = tempfile::Builder::new().prefix("rioroute-").tempdir()?;
    sweep(folder.path(), wiring, engine)?;
    let log = fs::read_to_string(folder.path().join("opensm.log"))?;
    // An engine that fails is replaced by minhop.
    if !log.contains(&format!(" {engine} tables configured on all switches")) {
        return Ok(Outcome { load: None, seconds: f64::NAN });
    }
    let mut lines = log.lines();
    let mut time_of = |text: &str| lines.find(|line| line.contains(text)).and_then(second_of_day);
    let times = time_of("building routing with").zip(time_of("osm_prepare_req_set: ["));
    let (start, end) = times.context("OpenSM's log does not show the routing step")?;
    let dump = fs::read_to_string(folder.path().join("opensm-lfts.dump"))?;
    let tables = read_tables(&dump).context("cannot read OpenSM's tables")?;
    let checked = check(bench, wiring, &tables)?;
    let is_sound = checked.admissible && checked.deadlock_free && checked.lower_bound.is_some();
    Ok(Outcome {
        load: is_sound.then_some(checked.max_load),
        seconds: (end - start).rem_euclid(86_400.0),
    })
}

/// From `Jan 02 03:04:05 678901 ...`
fn second_of_day(line: &str) -> Option<f64> {
    let mut numbers = line.split([' ', ':']).filter(|it| !it.is_empty()).skip(2);
    let units = [3600.0, 60.0, 1.0, 1e-6];
    units.iter().map(|unit| Some(unit * numbers.next()?.parse::<f64>().ok()?)).sum()
}

/// Stops the simulator however the sweep ends.
struct Simulator(Child);

impl Drop for Simulator {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn sweep(folder: &Path, wiring: &Wiring, engine: &str) -> Result<()> {
    let settings = [
        &format!("routing_engine {engine}"),
        "nue_max_num_vls 1",
        "disable_multicast TRUE",
        "console off",
        "sweep_interval 0",
        "transaction_timeout 5000",
        "fsync_high_avail_files FALSE",
        "dump_files_dir .",
        "log_file opensm.log",
        "log_flags 0x43",
        "per_module_logging_file modules\n",
    ];
    fs::write(folder.join("settings"), settings.join("\n"))?;
    // These log when routing starts, and the first packet after it.
    fs::write(folder.join("modules"), "osm_ucast_mgr.c 0x04\nosm_req.c 0x10\n")?;
    fs::write(folder.join("net"), net_file(wiring)?)?;
    // A folder in its place keeps OpenSM from writing a huge dump that is not needed.
    for dump in ["opensm.fdbs", "opensm-lid-matrix.dump"] {
        fs::create_dir(folder.join(dump))?;
    }
    let said = folder.join("output");
    let output = File::create(&said)?;
    let command = |program: &str| -> Result<Command> {
        let mut command = Command::new(program);
        // An inherited IBSIM_SERVER_NAME would select a simulator on another machine.
        command.env_clear().env("PATH", std::env::var("PATH")?).env("SIM_HOST", "e0");
        command.env("IBSIM_SOCKNAME", folder.file_name().context("a folder without a name")?);
        command.envs([("OSM_CACHE_DIR", folder), ("OSM_TMP_DIR", folder)]).current_dir(folder);
        command.stdout(output.try_clone()?).stderr(output.try_clone()?);
        Ok(command)
    };
    let (switches, endpoints) = (wiring.switches + 8, wiring.endpoints.len());
    let ports = switches * (wiring.ports() + 1) + 2 * endpoints;
    let sizes =
        [format!("-N{}", switches + endpoints), format!("-S{switches}"), format!("-P{ports}")];
    let _simulator = Simulator(
        command("ibsim")?.arg("-s").args(sizes).arg("net").stdin(Stdio::piped()).spawn()?,
    );
    for _ in 0..1200 {
        if fs::read_to_string(&said)?.contains("sim> ") {
            let arguments = ["opensm", "-F", "settings", "--once"];
            return workspace::run(command("ibsim-run")?.args(arguments).stdin(Stdio::null()));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    bail!("ibsim did not start:\n{}", fs::read_to_string(&said)?)
}

/// InfiniBand counts ports from 1.
fn net_file(wiring: &Wiring) -> Result<String> {
    let mut text = String::new();
    let mut peers = vec![BTreeMap::new(); wiring.switches];
    let switch_port = |(switch, port): End| format!("\"s{switch}\"[{}]", port + 1);
    for (endpoint, &end) in wiring.endpoints.iter().enumerate() {
        writeln!(text, "Hca\t1 \"e{endpoint}\"\n[1]\t{}\n", switch_port(end))?;
        peers[end.0].insert(end.1, format!("\"e{endpoint}\"[1]"));
    }
    for (near, far) in both_ways(wiring) {
        peers[near.0].insert(near.1, switch_port(far));
    }
    let ports = wiring.ports();
    for (switch, peers) in peers.iter().enumerate() {
        writeln!(text, "switchguid={:#018x}\nSwitch\t{ports} \"s{switch}\"", 0x20_0000 + switch)?;
        peers.iter().try_for_each(|(port, peer)| writeln!(text, "[{}]\t{peer}", port + 1))?;
        text.push('\n');
    }
    Ok(text)
}

fn both_ways(wiring: &Wiring) -> impl Iterator<Item = (End, End)> + '_ {
    wiring.links.iter().flat_map(|&[one, other]| [(one, other), (other, one)])
}

/// By endpoint and switch: the exit.
type Tables = BTreeMap<usize, BTreeMap<usize, usize>>;

fn read_tables(dump: &str) -> Option<Tables> {
    let (mut tables, mut switch) = (Tables::new(), 0);
    let number_in_name = |line: &str| line.split('\'').nth(1)?.get(1..)?.parse::<usize>().ok();
    for line in dump.lines() {
        if line.starts_with("Unicast") {
            switch = number_in_name(line)?;
        } else if line.contains("Channel Adapter") {
            let port = line.split(' ').nth(1)?.parse::<usize>().ok()?.checked_sub(1)?;
            tables.entry(number_in_name(line)?).or_default().insert(switch, port);
        }
    }
    Some(tables)
}

/// Writes the tables out as routes, for the same checker that judges ours.
fn check(bench: &Bench, wiring: &Wiring, tables: &Tables) -> Result<Checked> {
    fs::write(bench.path("opensm.toml"), wiring.to_toml("generic-a")?)?;
    let mut check = bench.rioroute("check opensm.toml --routes - --json");
    check.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = check.spawn()?;
    let mut routes = BufWriter::new(child.stdin.take().context("no pipe")?);
    let far_ends: BTreeMap<End, End> = both_ways(wiring).collect();
    for (&destination, exits) in tables {
        let exit = |switch: usize| Some((switch, *exits.get(&switch)?));
        let channels_from = |switch: usize| {
            let ends = std::iter::successors(exit(switch), |end| exit(far_ends.get(end)?.0));
            let ends: Vec<End> = ends.take(wiring.switches).collect();
            (ends.last() == Some(&wiring.endpoints[destination]))
                .then(|| ends.iter().map(|(it, port)| format!(" s{it}:{port}")).collect::<String>())
        };
        let ways: Vec<Option<String>> = (0..wiring.switches).map(channels_from).collect();
        for (source, &(switch, _)) in wiring.endpoints.iter().enumerate() {
            if source != destination
                && let Some(way) = &ways[switch]
            {
                writeln!(routes, "e{source} -> e{destination}: e{source}:0{way}")?;
            }
        }
    }
    drop(routes.into_inner()?);
    Ok(serde_json::from_slice(&child.wait_with_output()?.stdout)?)
}
