//! `simulate`: held to queueing theory, and to the specification's rules.

mod command;
mod rapidio;
mod theory;

use serde_json::Value;

use crate::support::Folder;

/// A packet of 256 bytes takes 144 ns on each link, unless the link says otherwise.
fn fabric(links: &[String], switches: &[&str], endpoints: &[String], rest: &str) -> String {
    let switches =
        switches.iter().map(|it| format!("{it} = {{ model = 'generic-b', ports = 16 }}\n"));
    let ids = endpoints.iter().enumerate().map(|(id, it)| format!("{it} = {{ id = {id} }}\n"));
    format!(
        "host = '{}'\nlink_rate = '4x 5.0 Gbaud'\nlinks = [{}]\n[switches]\n{}[endpoints]\n{}{rest}",
        endpoints[0],
        links.join(", "),
        switches.collect::<String>(),
        ids.collect::<String>()
    )
}

/// A chain of switches, each with these endpoints, such as `["a b", "c"]`.
fn chain(homes: &[&str], rest: &str) -> String {
    let switches = &["sw0", "sw1", "sw2", "sw3"][..homes.len()];
    let mut links =
        Vec::from_iter(switches.windows(2).map(|it| format!("['{}:15', '{}:14']", it[0], it[1])));
    let mut endpoints = Vec::new();
    for (switch, home) in switches.iter().zip(homes) {
        for (port, name) in home.split(' ').enumerate() {
            links.push(format!("['{name}:0', '{switch}:{port}']"));
            endpoints.push(name.to_owned());
        }
    }
    fabric(&links, switches, &endpoints, rest)
}

fn flow(from: &str, to: &str, keys: &str) -> String {
    format!("[[flows]]\nfrom = '{from}'\nto = '{to}'\n{}\n", keys.replace(", ", "\n"))
}

/// The result of a run that does not deadlock. Every such run must conserve packets and their order.
#[track_caller]
fn simulate(fabric: &str, flags: &str) -> Value {
    let folder = Folder::new().with("fabric.toml", fabric);
    let result = folder.run(&format!("simulate fabric.toml --json {flags}")).exits(0).json();
    assert_eq!((&result["deadlocked"], &result["out_of_order"]), (&false.into(), &0.into()));
    assert_eq!(result["delivered"], result["created"]);
    assert!(result["flows"].as_array().unwrap().iter().all(|it| it["delivered"] == it["created"]));
    result
}

#[track_caller]
fn number(result: &Value, pointer: &str) -> f64 {
    result.pointer(pointer).and_then(Value::as_f64).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "found {found}, expected {expected}");
}
