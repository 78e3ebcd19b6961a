//! The mock: its chips, its packets, its audit and its file.

mod audit;
mod commands;
mod endpoints;
mod library;
mod links;
mod packets;
mod specification;
mod vendors;

use rioroute::{Fabric, Maintenance, Mock, Target};

/// One switch `sw` with the endpoint `eN` on each port N below 8, and every port open.
fn star(switch: &str, id_bits: u32) -> Mock {
    let mut mock = Mock::new(&star_fabric(switch, id_bits, 8));
    mock.set_up_ports();
    mock
}

fn star_fabric(switch: &str, id_bits: u32, endpoints: u8) -> Fabric {
    let links: String =
        (0..endpoints).map(|port| format!("['e{port}:0', 'sw:{port}'], ")).collect();
    let ids: String = (0..endpoints).map(|port| format!("e{port}.id = {port}\n")).collect();
    let text = format!(
        "host = 'e0'\nid_bits = {id_bits}\nlinks = [{links}]\nswitches.sw = {{ {switch} }}\n\
         [endpoints]\n{ids}"
    );
    Fabric::parse("star", &text).unwrap()
}

/// Writes registers of `sw`.
fn poke(mock: &mut Mock, writes: &[(u32, u32)]) {
    writes.iter().for_each(|&(offset, value)| mock.poke("sw", offset, value).unwrap());
}

fn peek(mock: &Mock, offset: u32) -> u32 {
    mock.peek("sw", offset).unwrap()
}

/// The ports by which a packet that enters a star at `input` leaves it.
fn outputs(mock: &Mock, input: u8, id: u16) -> Vec<u8> {
    let delivery = mock.send(&format!("e{input}"), id).unwrap();
    delivery.receivers().iter().map(|(name, _)| name[1..].parse().unwrap()).collect()
}

fn drops(mock: &Mock, input: u8, id: u16) -> bool {
    mock.send(&format!("e{input}"), id).unwrap().is_dropped()
}

/// Three switches in a ring. Port 1 of each leads to port 2 of the next.
const RING: &str = r#"
host = "cpu"
links = [
  ["cpu:0", "a:0"], ["dsp:0", "b:0"], ["fpga:0", "c:0"],
  ["a:1", "b:2"], ["b:1", "c:2"], ["c:1", "a:2"],
]
[switches]
a = { model = "generic-a", ports = 4 }
b = { model = "generic-a", ports = 4 }
c = { model = "generic-a", ports = 4 }
[endpoints]
cpu = { id = 0 }
dsp = { id = 1 }
fpga = { id = 2 }
"#;

/// Fresh from reset, except that the host may send.
fn ring() -> Mock {
    let mut mock = Mock::new(&Fabric::parse("ring", RING).unwrap());
    mock.poke("cpu", 0x15c, 0x60_0000).unwrap();
    mock
}

fn at(id: u16, hops: u8) -> Target {
    Target::Remote { id, hops }
}

fn failure(mock: &mut Mock, target: Target) -> String {
    mock.read(target, 0).unwrap_err().to_string()
}

/// The entries that take each packet of the ring by its shortest way: switch, ID, port.
const SHORTEST: [(&str, u32, u32); 9] = [
    ("a", 0, 0),
    ("a", 1, 1),
    ("a", 2, 2),
    ("b", 0, 2),
    ("b", 1, 0),
    ("b", 2, 1),
    ("c", 0, 1),
    ("c", 1, 2),
    ("c", 2, 0),
];

fn route(mock: &mut Mock, entries: &[(&str, u32, u32)]) {
    for &(switch, id, port) in entries {
        mock.poke(switch, 0x70, id).unwrap();
        mock.poke(switch, 0x74, port).unwrap();
    }
}

fn working_ring() -> Mock {
    let mut mock = ring();
    mock.set_up_ports();
    route(&mut mock, &SHORTEST);
    mock
}

/// Makes `id` a group ID of a generic-a switch, through mask 0.
fn associate(mock: &mut Mock, switch: &str, id: u32, ports: &[u32]) {
    let additions = ports.iter().map(|port| (0x80, port << 8 | 0x10));
    for (offset, value) in additions.chain([(0x84, id << 16), (0x88, 0x60)]) {
        mock.poke(switch, offset, value).unwrap();
    }
}
