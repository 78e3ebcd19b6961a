//! Small running fabrics to break, and a judge of the writes that repair them.

use rioroute::{Applied, Fabric, LiveOptions, Mock, StoredMock, apply};

use crate::program::support::{live_options, scheme};
use crate::support::Folder;

/// A switch of each family, and the generic ones with either register map.
pub const SWITCHES: [&str; 9] = [
    "model = 'cps1848'",
    "model = 'cps16'",
    "model = 'rxs2448'",
    "model = 'tsi578'",
    "model = 'tsi568'",
    "model = 'generic-a', ports = 8",
    "model = 'generic-a', ports = 8, register_map = 2",
    "model = 'generic-b', ports = 8",
    "model = 'generic-b', ports = 8, register_map = 1",
];
pub const CPS: &str = SWITCHES[0];
pub const RXS: &str = SWITCHES[2];
pub const TSI: &str = SWITCHES[3];
pub const GENERIC: &str = SWITCHES[5];

/// The host is on `a`, and `a:4` leads to `b:2`. Each switch has a card on port 1.
#[derive(Clone, Copy, Debug)]
pub struct Shelf {
    pub a: &'static str,
    pub b: &'static str,
    pub host: &'static str,
    /// More keys of the card `x`, which is on `a`.
    pub x: &'static str,
    /// Whether a second link joins `a:5` and `b:3`. On a Tsi57x those are the first one's twins.
    pub has_second_link: bool,
    pub gbaud: &'static str,
}

impl Shelf {
    pub fn of(a: &'static str, b: &'static str) -> Self {
        Self { a, b, host: "generic", x: "", has_second_link: false, gbaud: "3.125" }
    }

    pub fn links(self) -> Vec<[&'static str; 2]> {
        let links =
            [["h:0", "a:0"], ["a:1", "x:0"], ["a:4", "b:2"], ["b:1", "y:0"], ["a:5", "b:3"]];
        links[..4 + usize::from(self.has_second_link)].to_vec()
    }

    pub fn text(self) -> String {
        let Self { a, b, host, x, gbaud, .. } = self;
        format!(
            "host = 'h'\nlink_rate = '1x {gbaud} Gbaud'\nlinks = {:?}\n\
             [switches]\na = {{ {a} }}\nb = {{ {b} }}\n\
             [endpoints]\nh = {{ id = 0, model = '{host}' }}\nx = {{ id = 1{x} }}\ny = {{ id = 2 }}\n",
            self.links()
        )
    }

    fn entry(self, device: &str) -> &'static str {
        match device {
            "a" => self.a,
            "b" => self.b,
            _ => "",
        }
    }

    fn stride(self, device: &str) -> u32 {
        let entry = self.entry(device);
        let is_usually_wide = entry.contains("rxs") || entry.contains("generic-b");
        if entry.contains("map = 2") || (is_usually_wide && !entry.contains("map = 1")) {
            0x40
        } else {
            0x20
        }
    }

    /// The device of `DEVICE:PORT`, and the offset of its register that port 0 has at `first`.
    pub fn register(self, port: &str, first: u32) -> (&str, u32) {
        let (device, number) = port.split_once(':').unwrap();
        (device, first + self.stride(device) * number.parse::<u32>().unwrap())
    }

    /// The ports whose link a write can disturb.
    fn ports_touched(self, device: &str, offset: u32, value: u32) -> Vec<u32> {
        let (entry, stride) = (self.entry(device), self.stride(device));
        match offset {
            0x140..0x800 => {
                assert!(
                    !(offset - 0x140).is_multiple_of(stride) || value == 4,
                    "{device} sends {value}"
                );
                vec![(offset - 0x140) / stride]
            }
            0x1040..0x1800 if !entry.contains("generic") => vec![(offset - 0x1040) / 0x40],
            0x1_0100..0x1_2000 if entry == RXS => vec![(offset - 0x1_0100) / 0x100],
            0x1_3000..0x1_4000 if entry.contains("tsi") => {
                assert_ne!(offset & 0xff, 0xc8, "{device} powers a port down");
                vec![(offset - 0x1_3000) / 0x100]
            }
            0xf2_0300 => (0..31).filter(|bit| value >> bit & 1 == 1).collect(),
            _ => Vec::new(),
        }
    }
}

pub fn repairing() -> LiveOptions {
    let mut options = live_options();
    options.repair = true;
    options
}

/// A shelf in service. Its mock is in a file, which lists each write with the device that it reached.
pub struct Rig {
    pub shelf: Shelf,
    pub fabric: Fabric,
    pub mock: StoredMock,
    folder: Folder,
}

impl Rig {
    pub fn new(shelf: Shelf) -> Self {
        let (fabric, folder) = (Fabric::parse("f.toml", &shelf.text()).unwrap(), Folder::new());
        StoredMock::create(folder.path("m"), &fabric, None).unwrap();
        let mut mock = StoredMock::open(folder.path("m")).unwrap();
        apply(&scheme(&fabric).unwrap(), &mut mock, &live_options()).unwrap();
        Self { shelf, fabric, mock, folder }
    }

    pub fn harm(&mut self, fault: impl FnOnce(&mut Mock) -> rioroute::Result<()>) {
        self.mock.change(fault).unwrap();
    }

    pub fn set_ack_ids(&mut self, port: &str, inbound: u32, outbound: u32) {
        let writes = match self.shelf.stride(&port[..1]) {
            0x20 => vec![(0x148, inbound << 24 | outbound << 8 | outbound)],
            _ => vec![(0x160, outbound << 12 | outbound), (0x164, inbound)],
        };
        for (first, value) in writes {
            let (device, offset) = self.shelf.register(port, first);
            self.harm(|mock| mock.poke(device, offset, value));
        }
    }

    /// Runs `apply --repair`, and checks that it leaves the links alone that none of `broken` is an
    /// end of. Those are ports, or devices for all their ports.
    #[track_caller]
    pub fn try_repair(&mut self, broken: &[&str]) -> rioroute::Result<Applied> {
        let before = self.folder.read("m").len();
        let outcome = apply(&scheme(&self.fabric).unwrap(), &mut self.mock, &repairing());
        let is_broken = |end: &&str| broken.contains(end) || broken.contains(&&end[..1]);
        let links = self.shelf.links().into_iter();
        let allowed: Vec<&str> =
            links.filter(|ends| ends.iter().any(is_broken)).flatten().collect();
        let hex = |word: &str| u32::from_str_radix(word.trim_start_matches("0x"), 16).unwrap();
        for line in self.folder.read("m")[before..].lines() {
            let ["write", device, offset, value] = line.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            for port in self.shelf.ports_touched(device, hex(offset), hex(value)) {
                let is_allowed = allowed.contains(&format!("{device}:{port}").as_str());
                assert!(
                    is_allowed,
                    "`{line}` touches a working link; {broken:?} of {:?}",
                    self.shelf
                );
            }
        }
        assert_no_lockout(self.shelf, &self.mock);
        outcome
    }

    /// As `try_repair`, and the fabric has to work afterwards.
    #[track_caller]
    pub fn repair(&mut self, broken: &[&str]) -> Applied {
        let context = format!("{broken:?} of {:?}", self.shelf);
        let applied = self.try_repair(broken).unwrap_or_else(|error| panic!("{context}\n{error}"));
        assert_works(self.shelf, &self.mock, &context);
        applied
    }
}

#[track_caller]
pub fn assert_no_lockout(shelf: Shelf, mock: &Mock) {
    for port in shelf.links().into_iter().flatten() {
        let (device, control) = shelf.register(port, 0x15c);
        assert_eq!(mock.peek(device, control).unwrap() & 0x2, 0, "{port} is locked out");
        let (device, status) = shelf.register(port, 0x158);
        assert_eq!(mock.peek(device, status).unwrap() & 0x3, 0x2, "{port} is down");
    }
}

/// Every pair is delivered, and every link is in step, even one that no route uses.
#[track_caller]
pub fn assert_works(shelf: Shelf, mock: &Mock, context: &str) {
    mock.audit().unwrap_or_else(|error| panic!("{context}\n{error}"));
    assert_eq!(mock.locked_devices(), [""; 0], "{context}");
    let peek = |port: &str, first: u32| {
        let (device, offset) = shelf.register(port, first);
        mock.peek(device, offset).unwrap()
    };
    let ack_ids = |port: &str| match shelf.stride(&port[..1]) {
        0x20 => (peek(port, 0x148) >> 24, peek(port, 0x148) & 0x3f),
        _ => (peek(port, 0x164), peek(port, 0x160) & 0xfff),
    };
    for [one, other] in shelf.links() {
        let (inbound, outbound) = ack_ids(one);
        assert_eq!(ack_ids(other), (outbound, inbound), "{one} is out of step; {context}");
        for port in [one, other] {
            assert_eq!(peek(port, 0x158) & 0x1_0104, 0, "{port} is stopped; {context}");
        }
    }
}

/// The messages about repaired links.
pub fn repaired(applied: &Applied) -> Vec<&str> {
    applied.warnings.iter().filter(|it| it.code() == "repaired").map(|it| it.message()).collect()
}
