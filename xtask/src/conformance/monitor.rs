//! What the monitor costs on a real rack, in transactions, for the failure of each link between its
//! switches. The transport has no port-writes, so every failure is found by polling.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use rioroute::{
    Admissible, Fabric, IdWidth, Maintenance, Mock, Monitor, MonitorOptions, PlanOptions, Target,
    TransportError,
};

use super::{Tally, brought_up};

/// A mock that counts transactions, and can lose a link between two of them.
struct Rack {
    mock: Mock,
    count: u64,
    /// The link to cut, and the count at which to cut it.
    cut: Option<(String, u64)>,
}

impl Rack {
    fn count(&mut self) {
        if let Some((link, _)) = self.cut.take_if(|(_, at)| *at == self.count) {
            self.mock.cut(&link).expect("the link is one of the fabric's");
        }
        self.count += 1;
    }

    fn cost_of_round(&mut self, monitor: &mut Monitor<'_>) -> Result<u64> {
        let before = self.count;
        monitor.round(self, Instant::now(), &mut drop)?;
        Ok(self.count - before)
    }
}

impl Maintenance for Rack {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.count();
        self.mock.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.count();
        self.mock.write(target, offset, value)
    }
}

pub fn check(tally: &mut Tally, path: &Path) {
    for (name, measure) in [("running", running as Measure), ("once", once)] {
        tally.check(&format!("monitor {name}"), || {
            let fabric = Fabric::load(path)?;
            let (scheme, mock) = brought_up(&fabric)?;
            let is_switch = |name: &str| fabric.list_switches().any(|it| it.name == name);
            let links =
                fabric.list_links().filter(|it| it.ends.iter().all(|it| is_switch(it.device)));
            let names = links.map(|it| format!("{}:{}", it.ends[0].device, it.ends[0].port));
            measure(&scheme, mock, &Vec::from_iter(names))
        });
    }
}

type Measure = fn(&Admissible<'_>, Mock, &[String]) -> Result<String>;

fn new_monitor<'f>(scheme: &'f Admissible<'f>) -> Result<Monitor<'f>> {
    let mut options = MonitorOptions::default();
    (options.repair, options.hold_down) = (true, Duration::ZERO);
    Ok(Monitor::new(scheme, options)?)
}

fn range(costs: &[u64]) -> String {
    let (least, most) = (costs.iter().min(), costs.iter().max());
    format!("{} to {}", least.unwrap_or(&0), most.unwrap_or(&0))
}

/// Each link is cut at another moment of a round. The count runs from the cut to the failover's end.
fn running(scheme: &Admissible<'_>, mock: Mock, links: &[String]) -> Result<String> {
    let (mut rack, mut monitor) = (Rack { mock, count: 0, cut: None }, new_monitor(scheme)?);
    rioroute::status(scheme, &mut rack, &PlanOptions::default())?;
    let (status, mut idle, mut costs) = (rack.count, Vec::new(), Vec::new());
    for (turn, link) in (0..).zip(links) {
        rack.cost_of_round(&mut monitor)?;
        rack.mock.audit_routes(scheme.routes())?;
        idle.push(rack.cost_of_round(&mut monitor)?);
        let cut_at = rack.count + turn * 23 % 140;
        rack.cut = Some((link.clone(), cut_at));
        for _ in 0..2 {
            if rack.cut.is_some() || rack.mock.audit().is_err() {
                rack.cost_of_round(&mut monitor)?;
            }
        }
        rack.mock.audit()?;
        costs.push(rack.count - cut_at);
        rack.mock.mend(link)?;
    }
    ensure!(costs.iter().all(|&it| it <= 500), "the failovers take {costs:?}");
    ensure!(idle.iter().all(|&it| it <= status), "idle rounds take {idle:?}, and status {status}");
    Ok(format!(
        "a failover takes {}, an idle round {}, status {status}",
        range(&costs),
        range(&idle)
    ))
}

fn once(scheme: &Admissible<'_>, mock: Mock, links: &[String]) -> Result<String> {
    let cost_of = |mock: Mock| -> Result<(u64, Mock)> {
        let mut rack = Rack { mock, count: 0, cut: None };
        let cost = rack.cost_of_round(&mut new_monitor(scheme)?)?;
        Ok((cost, rack.mock))
    };
    let (mut failovers, mut returns) = (Vec::new(), Vec::new());
    for link in links {
        let mut mock = mock.clone();
        mock.cut(link)?;
        let (cost, mut mock) = cost_of(mock)?;
        mock.audit()?;
        failovers.push(cost);
        mock.mend(link)?;
        let (cost, mock) = cost_of(mock)?;
        mock.audit_routes(scheme.routes())?;
        returns.push(cost);
    }
    let healthy = cost_of(mock)?.0;
    let found = format!(
        "a failover takes {}, a return {}, a healthy fabric {healthy}",
        range(&failovers),
        range(&returns)
    );
    ensure!(failovers.iter().chain(&returns).chain([&healthy]).all(|&it| it <= 8000), "{found}");
    Ok(found)
}
