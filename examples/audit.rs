//! Audits a running fabric without a description of it, and changes nothing.
//!
//! Give it a target such as `mport:0`. With no argument it audits a simulation of the example
//! chassis in which someone has spoilt one entry.

use rioroute::{DiscoverOptions, Fabric, LiveOptions, Maintenance, Mock, RouteOptions};

/// Prints what is there and what is wrong with its tables. Returns the number of problems.
fn audit(transport: &mut dyn Maintenance) -> rioroute::Result<usize> {
    let found = rioroute::discover(transport, &DiscoverOptions::default())?;
    let fabric = found.fabric()?;
    for switch in fabric.list_switches() {
        println!("{} is a {}", switch.name, switch.model);
    }
    println!("There are {} links.", fabric.list_links().count());

    let snapshot = rioroute::dump(&fabric, transport, &LiveOptions::default())?;
    found.warnings().iter().chain(snapshot.warnings()).for_each(|it| eprintln!("{it}"));
    let audit = snapshot.audit(None);
    let (good, bad) = (audit.delivered_pairs(), audit.undelivered_pairs());
    println!("{good} pairs are delivered, and {bad} are not.");

    for finding in audit.findings() {
        let is_warning = finding.diagnostic.is_warning();
        println!(
            "{}: {}",
            if is_warning { "warning" } else { "problem" },
            finding.diagnostic.message()
        );
        // A trace names the register behind each decision.
        if !is_warning && let (Some(source), Some([id, _])) = (finding.sources.first(), finding.ids)
        {
            print!("{}", snapshot.trace(source, &id.to_string())?);
        }
    }
    // What lies behind a silent port is missing from the audit.
    Ok(audit.problem_count() + usize::from(!found.is_complete()))
}

fn spoilt_chassis() -> rioroute::Result<Mock> {
    let fabric = Fabric::parse("chassis.toml", include_str!("chassis.toml"))?;
    let routes = rioroute::route(&fabric, &RouteOptions::default())?;
    let scheme = rioroute::check(&fabric, routes).accept()?;
    let mut mock = Mock::new(&fabric);
    rioroute::apply(&scheme, &mut mock, &LiveOptions::default())?;
    // On a CPS-1848 this register routes ID 0x11 from every input. Its endpoint is on port 1.
    mock.poke("left", 0xe0_0000 + 4 * 0x11, 2)?;
    Ok(mock)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Some(target) = std::env::args().nth(1) else {
        let problems = audit(&mut spoilt_chassis()?)?;
        return if problems > 0 { Ok(()) } else { Err("the spoilt entry was not found".into()) };
    };
    let mut transport = rioroute::open_target(&target)?;
    let problems = audit(transport.as_mut());
    transport.finish()?;
    match problems? {
        0 => Ok(()),
        count => Err(format!("the tables have {count} problems").into()),
    }
}
