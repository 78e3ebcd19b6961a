//! Discovering, dumping, auditing, tracing and restoring, judged by the mock.

mod discover;
mod judge;
mod recovery;
mod registers;
mod snapshot;
mod takeover;
mod trace;
mod unkind;
mod unread;

use std::collections::{BTreeMap, VecDeque};

use rioroute::{DiscoverOptions, Fabric, Mock, Snapshot, dump};

use crate::program::support::live_options;
use crate::support::{Folder, bundled};

fn options_for(fabric: &Fabric) -> DiscoverOptions {
    let mut options = DiscoverOptions::default();
    (options.width, options.live) = (fabric.id_width(), live_options());
    options
}

/// The bundled chassis as `f.toml`, and `m`, a mock of it that is in service.
fn running_chassis() -> Folder {
    let folder = Folder::new().with("f.toml", bundled("examples/chassis.toml"));
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder
}

pub fn text_of(snapshot: &Snapshot) -> String {
    let mut text = Vec::new();
    snapshot.write(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn dumped(mock: &mut Mock) -> Snapshot {
    dump(&mock.fabric().clone(), mock, &live_options()).unwrap()
}

/// A fabric file without its names: each device's model and links, in the order that a walk from
/// the host meets them. Two files give the same exactly if they describe the same hardware.
fn shape(text: &str) -> Vec<String> {
    let file: toml::Table = text.parse().unwrap();
    let end = |word: &toml::Value| {
        let (name, port) = word.as_str().unwrap().split_once(':').unwrap();
        (name.to_owned(), port.parse::<u8>().unwrap())
    };
    let mut peers = BTreeMap::new();
    for link in file["links"].as_array().unwrap() {
        peers.extend([(end(&link[0]), end(&link[1])), (end(&link[1]), end(&link[0]))]);
    }
    let mut met = vec![file["host"].as_str().unwrap().to_owned()];
    let (mut pending, mut shape) = (VecDeque::from(met.clone()), Vec::new());
    while let Some(name) = pending.pop_front() {
        let entry = file["switches"].get(&name);
        let model = entry.map_or("", |it| it["model"].as_str().unwrap());
        let ports = entry.and_then(|it| it.get("ports")?.as_integer());
        shape.push(format!("{} {ports:?}", model.to_lowercase().replace('-', "")));
        for ((_, port), (peer, far)) in peers.iter().filter(|(near, _)| near.0 == name) {
            if !met.contains(peer) {
                met.push(peer.clone());
                pending.push_back(peer.clone());
            }
            shape.push(format!("{port} to {far} of {:?}", met.iter().position(|it| it == peer)));
        }
    }
    shape
}

/// All that a walk has to leave as it was: the routes, IDs, locks, tags, Master Enable and the
/// controls of the ports, in either register map.
fn state(mock: &Mock, text: &str) -> (u64, Vec<u32>) {
    let file: toml::Table = text.parse().unwrap();
    let names = ["switches", "endpoints"].map(|it| file[it].as_table().unwrap().keys());
    let offsets = [0x60, 0x68, 0x6c, 0x13c].into_iter().chain((0x15c..0x75c).step_by(0x20));
    let registers = (names.into_iter().flatten())
        .flat_map(|name| offsets.clone().map(|offset| mock.peek(name, offset).unwrap()));
    (with_good_parity(mock, &file).routing_digest(), registers.collect())
}

/// The mock with each Tsi57x entry written as it reads. Parity cannot be read, so nobody can put a
/// bad one back.
fn with_good_parity(mock: &Mock, file: &toml::Table) -> Mock {
    let mut mock = mock.clone();
    let ends = file["links"].as_array().unwrap().iter().flat_map(|link| link.as_array().unwrap());
    for (name, port) in ends.filter_map(|end| end.as_str()?.split_once(':')) {
        if !file["switches"]
            .get(name)
            .is_some_and(|it| it["model"].as_str().unwrap().starts_with("tsi57"))
        {
            continue;
        }
        let at = 0x1_1000 + 0x100 * port.parse::<u32>().unwrap();
        let base = mock.peek(name, at + 0x78).unwrap() >> 24;
        let is_flat = mock.peek(name, at + 4).unwrap() & 0x100_0000 != 0;
        for low in 0..0x100 {
            for id in if is_flat { [low, 0x100 | low] } else { [base << 8 | low, low << 8] } {
                mock.poke(name, at + 0x70, id).unwrap();
                mock.poke(name, at + 0x74, mock.peek(name, at + 0x74).unwrap()).unwrap();
            }
        }
    }
    mock
}
