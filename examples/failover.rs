//! Takes a running fabric round a dead link, and moves only the routes that crossed it.
//!
//! It runs on a simulation of the example chassis, whose switches form a ring.

use rioroute::{Admissible, Fabric, LiveOptions, Mock, PlanOptions, RouteOptions};

/// The link that fails, by either of its ends.
const DEAD_LINK: &str = "left:9";

fn show_path(scheme: &Admissible<'_>, from: &str, to: &str) -> rioroute::Result<String> {
    let hops: Vec<String> = scheme.path(from, to)?.iter().map(ToString::to_string).collect();
    Ok(format!("{from} -> {to}: {}", hops.join(" ")))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let fabric = Fabric::parse("chassis.toml", include_str!("chassis.toml"))?;
    let routes = rioroute::route(&fabric, &RouteOptions::default())?;
    let running = rioroute::check(&fabric, routes).accept()?;
    let mut mock = Mock::new(&fabric);
    rioroute::apply(&running, &mut mock, &LiveOptions::default())?;
    println!("Before: {}", show_path(&running, "dsp0", "dsp3")?);

    // None of this needs the hardware, so it can be done for every link in advance.
    let failover = rioroute::failover(&running, DEAD_LINK, &RouteOptions::default())?;
    let plan = failover.plan(&PlanOptions::default())?;
    failover.warnings().iter().chain(plan.warnings()).for_each(|it| eprintln!("{it}"));

    mock.cut(DEAD_LINK)?;
    for difference in rioroute::verify(&running, &mut mock, &LiveOptions::default())?.differences {
        println!("{difference}");
    }

    plan.replay(&mut mock)?;
    let mended = failover.scheme()?;
    println!("After {} writes: {}", plan.write_count(), show_path(&mended, "dsp0", "dsp3")?);

    let check = rioroute::verify(&mended, &mut mock, &LiveOptions::default())?;
    if let Some(difference) = check.differences.first() {
        return Err(difference.to_string().into());
    }
    // Only a simulation can show that every packet arrives.
    mock.audit()?;
    println!("Every pair and group is delivered again.");
    Ok(())
}
