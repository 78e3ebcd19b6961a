//! `generate`, `report` and `failures`.

mod failures;
mod generate;
#[cfg(feature = "pictures")]
mod page;
#[cfg(feature = "pictures")]
mod pictures;
mod report;
mod survival;
mod textbook;

use serde_json::Value;

use crate::support::Folder;

/// A folder that holds `fabric.toml`.
fn generated(arguments: &str) -> Folder {
    let folder = Folder::new();
    folder.run(&format!("generate {arguments} -o fabric.toml")).exits(0);
    folder
}

fn report(folder: &Folder, arguments: &str) -> Value {
    folder.run(&format!("report fabric.toml --json {arguments}")).exits(0).json()
}

/// Four switches in a ring, and `ring.routes`, which all go the same way round.
fn one_way_ring(arguments: &str) -> Folder {
    let folder = generated(&format!("ring 4 {arguments}"));
    let onward = ["sw0:1", "sw1:2", "sw2:2", "sw3:2"];
    let mut routes = String::new();
    for (from, steps) in (0..4).flat_map(|from| (1..4).map(move |steps| (from, steps))) {
        let way: Vec<&str> = (from..from + steps).map(|at| onward[at % 4]).collect();
        let to = (from + steps) % 4;
        routes += &format!("e{from} -> e{to}: e{from}:0 {} sw{to}:0\n", way.join(" "));
    }
    folder.with("ring.routes", routes)
}
