//! `rioroute check`, and the library's checkers.

mod multicast;
pub mod naive;
mod properties;
mod rates;
mod routes_file;
mod verdicts;
mod watch;

use crate::support::{Folder, Outcome, bundled};

/// Switches w, x, y and z in a ring: port 1 leads on, port 2 back. Endpoints a, b, c and d are
/// at their ports 0, and `a:1` is linked to `w:3`.
fn ring_with_group() -> String {
    bundled("tests/fixtures/routes-format-1.toml")
}

fn ring(model: &str) -> String {
    ring_with_group().split("[[multicast]]").next().unwrap().replace("generic-a", model)
}

fn check(fabric: &str, routes: impl AsRef<[u8]>, flags: &str) -> Outcome {
    let folder = Folder::new().with("f.toml", fabric).with("f.routes", routes);
    folder.run(&format!("check f.toml --routes f.routes {flags}"))
}

/// The rules of the `problems` or `warnings` that `--json` printed.
fn rules(outcome: &Outcome, key: &str) -> Vec<String> {
    let report = outcome.json();
    report[key].as_array().unwrap().iter().map(|it| it["rule"].as_str().unwrap().into()).collect()
}
