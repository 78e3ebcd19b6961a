//! `status`, the diagnosis, `counters`, and registers by name.

mod counters;
mod diagnosis;
mod random;
mod registers;
mod status;

use rioroute::{
    Admissible, Fabric, IdWidth, LiveOptions, Maintenance, Mock, RouteOptions, Target,
    TransportError,
};

use crate::support::{Folder, Outcome, bundled};

/// A dual star of CPS switches with two hosts, three cards and an optional one.
const SHELF: &str = r#"
host = "cpu"
standby_hosts = ["cpu2"]
links = [
  ["cpu:0", "a0:0"], ["cpu:1", "b0:0"], ["cpu2:0", "a0:1"], ["cpu2:1", "b0:1"],
  ["a0:2", "s1:a"], ["a0:3", "s2:a"], ["a0:4", "s3:a"], ["a0:5", "s4:a"],
  ["b0:2", "s1:b"], ["b0:3", "s2:b"], ["b0:4", "s3:b"], ["b0:5", "s4:b"],
]
switches = { a0 = { model = "cps1848" }, b0 = { model = "cps1848" } }
endpoints = { cpu = { id = 0 }, cpu2 = { id = 1 } }

[cards.dsp]
links = [["d0:0", "sw:2"], ["d1:0", "sw:3"]]
connectors = { a = "sw:0", b = "sw:1" }
switches.sw = { model = "cps1432" }
endpoints = { d0 = { id = 0 }, d1 = { id = 1 } }

[slots]
s1 = { card = "dsp", base_id = 0x10 }
s2 = { card = "dsp", base_id = 0x20 }
s3 = { card = "dsp", base_id = 0x30 }
s4 = { card = "dsp", base_id = 0x40, optional = true }

[[multicast]]
id = 0x80
from = ["cpu"]
to = ["*.d0"]
"#;

fn chassis() -> String {
    bundled("examples/chassis.toml")
}

/// A fabric file `f.toml`, and a mock `m` to which it has been applied.
struct Lab(Folder);

impl Lab {
    fn of(fabric: &str) -> Self {
        let lab = Self(Folder::new().with("f.toml", fabric));
        lab.0.run("mock new f.toml -o m").exits(0);
        lab.run("apply").exits(0);
        lab.0.write("applied", lab.0.read("m"));
        lab
    }

    /// Goes back to the applied fabric, and runs `mock` commands such as `cut a0:4` on it.
    fn after(&self, events: &[&str]) -> &Self {
        self.0.write("m", self.0.read("applied"));
        events.iter().for_each(|event| self.mock(event));
        self
    }

    fn mock(&self, event: &str) {
        let (verb, rest) = event.split_once(' ').unwrap();
        self.0.run(&format!("mock {verb} m {rest}")).exits(0);
    }

    /// Runs a command, such as `status --json`, on the fabric file and the mock.
    fn run(&self, command: &str) -> Outcome {
        let (verb, rest) = command.split_once(' ').unwrap_or((command, ""));
        self.0.run(&format!("{verb} f.toml {rest} --target mock:m"))
    }
}

fn applied(fabric: &Fabric) -> (Admissible<'_>, Mock) {
    let routes = rioroute::route(fabric, &RouteOptions::default()).unwrap();
    let (scheme, mut mock) = (rioroute::check(fabric, routes).accept().unwrap(), Mock::new(fabric));
    rioroute::apply(&scheme, &mut mock, &LiveOptions::default()).unwrap();
    (scheme, mock)
}

/// A mock whose answers to reads pass through a function.
struct Altered<'a, F>(&'a mut Mock, F);

impl<F: FnMut(Target, u32, u32) -> Result<u32, TransportError>> Maintenance for Altered<'_, F> {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.0.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        (self.1)(target, offset, self.0.read(target, offset)?)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.0.write(target, offset, value)
    }
}
