//! What goes wrong between commands, and the mending that takes a pair of hands.

use std::collections::BTreeSet;

use rioroute::{Fabric, LinkEnd};

use super::lab::Lab;
use super::pick;

/// What no command can mend.
#[derive(Default)]
pub struct Faults {
    /// One end of each link.
    pub cut: BTreeSet<String>,
    pub pulled: BTreeSet<String>,
    /// Stopped ports that only a port reset frees, and that may be on the only way to their switch.
    stuck: BTreeSet<String>,
}

impl Faults {
    pub fn is_empty(&self) -> bool {
        self.cut.is_empty() && self.pulled.is_empty() && self.stuck.is_empty()
    }

    fn is_dead(&self, ends: &[LinkEnd<'_>; 2]) -> bool {
        ends.iter().any(|it| self.cut.contains(&it.to_string()) || self.pulled.contains(it.device))
    }
}

impl Lab {
    /// Whether no chain of plugged-in cables and switches leads from the host's port to a device.
    pub fn is_cut_off(&self, device: &str) -> bool {
        self.is_cut_off_in(self.mock.fabric(), device)
    }

    /// The same, by the cables that a fabric file describes.
    pub fn is_cut_off_in(&self, fabric: &Fabric, device: &str) -> bool {
        let (host, mut reached) = (fabric.host(), BTreeSet::new());
        let links = Vec::from_iter(fabric.list_links().filter(|it| !self.faults.is_dead(&it.ends)));
        for _ in 0..=fabric.list_switches().count() {
            for [near, far] in links.iter().flat_map(|it| [it.ends, [it.ends[1], it.ends[0]]]) {
                if near == host || near.device.starts_with('s') && reached.contains(near.device) {
                    reached.insert(far.device);
                }
            }
        }
        device != host.device && !reached.contains(device)
    }

    fn present_devices(&self) -> Vec<String> {
        let fabric = self.mock.fabric();
        let names =
            fabric.list_switches().map(|it| it.name).chain(fabric.endpoint_ids().map(|it| it.0));
        names.filter(|it| !self.faults.pulled.contains(*it)).map(str::to_owned).collect()
    }

    /// Each way round.
    fn live_links(&self) -> Vec<[String; 2]> {
        let links = self.mock.fabric().list_links().filter(|it| !self.faults.is_dead(&it.ends));
        let ends = links.flat_map(|it| [it.ends, [it.ends[1], it.ends[0]]]);
        ends.map(|ends| ends.map(|it| it.to_string())).collect()
    }

    fn model_at(&self, port: &str) -> &str {
        let mut switches = self.mock.fabric().list_switches();
        switches.find(|it| port.split(':').next() == Some(it.name)).map_or("", |it| it.model)
    }

    pub fn cause_fault(&mut self) {
        self.is_untouched = false;
        let device = pick(&self.present_devices(), &mut self.rng).unwrap();
        let link = pick(&self.live_links(), &mut self.rng);
        match (self.rng.u32(..12), link) {
            (0 | 1, Some([port, _])) => self.fail(&port),
            (2, _) if device != "e0" => self.fail(&device),
            (3, _) => self.pull_card(),
            (4 | 5, Some(link)) => self.stop(link),
            (6, _) => self.disturb_tsi(),
            (7, _) if device.starts_with('e') => {
                let id = u32::from(self.rng.u16(..));
                self.note(format!("other software gives {device} ID {id:#x}"));
                self.mock.poke(&device, 0x60, id << 16 | id).unwrap();
            }
            (7 | 8, _) => self.reset(&device),
            _ => {
                self.note(format!("reboot {device}"));
                self.mock.reboot(&device).unwrap();
            }
        }
    }

    /// Cuts a link, or pulls a device.
    pub fn fail(&mut self, part: &str) {
        self.is_untouched = false;
        if part.contains(':') {
            self.note(format!("cut {part}"));
            self.mock.cut(part).unwrap();
            self.faults.cut.insert(part.to_owned());
        } else if self.faults.pulled.insert(part.to_owned()) {
            self.note(format!("pull {part}"));
            self.mock.remove(part).unwrap();
        }
    }

    pub fn reset(&mut self, device: &str) {
        self.is_untouched = false;
        if self.mock.reset(device).is_ok() {
            self.note(format!("reset {device}"));
        }
    }

    pub fn reset_everything(&mut self) {
        self.is_untouched = false;
        self.note("reset every device");
        self.present_devices().iter().for_each(|device| self.mock.reset(device).unwrap());
    }

    /// An optional switch goes with its endpoints.
    fn pull_card(&mut self) {
        let optional = Vec::from_iter(self.site.optional.iter().cloned());
        let Some(card) = pick(&optional, &mut self.rng) else { return };
        let links = self.mock.fabric().list_links().filter(|it| it.ends[0].device == card);
        let mut parts = Vec::from_iter(links.map(|it| it.ends[1].device.to_owned()));
        parts.retain(|it| it.starts_with('e'));
        parts.iter().chain([&card]).for_each(|part| self.fail(part));
    }

    fn stop(&mut self, [port, partner]: [String; 2]) {
        let (how, stopped) = match self.rng.u32(..3) {
            0 => ("output", self.mock.stop_on_error(&port)),
            1 => ("input", self.mock.stop_input(&port)),
            _ => ("Port Error", self.mock.stop_with_port_error(&port)),
        };
        stopped.unwrap();
        self.note(format!("stop {port}: {how}"));
        let needs_reset = match self.model_at(&port) {
            "cps1848" | "cps1432" => how == "input",
            "rxs1632" | "rxs2448" => how != "Port Error",
            _ => false,
        };
        let may_be_way_in = partner.starts_with('s') || partner.starts_with("e0:");
        if needs_reset && may_be_way_in {
            self.faults.stuck.insert(port);
        }
    }

    /// Powers a Tsi578's port down and up again, or leaves an unused port 0 down for good.
    fn disturb_tsi(&mut self) {
        let mut ports = Vec::from_iter(self.live_links().into_iter().map(|[port, _]| port));
        ports.retain(|port| self.model_at(port) == "tsi578");
        let Some(port) = pick(&ports, &mut self.rng) else { return };
        let switch = port.split(':').next().unwrap();
        let mut ends = self.mock.fabric().list_links().flat_map(|it| it.ends);
        let uses_port_0 = ends.any(|it| it.device == switch && it.port < 2);
        drop(ends);
        if !uses_port_0 && self.rng.bool() {
            self.note(format!("power down {switch}:0"));
            return self.mock.power_down(&format!("{switch}:0")).unwrap();
        }
        self.note(format!("power {port} down and up"));
        self.mock.power_down(&port).unwrap();
        self.mock.power_up(&port).unwrap();
    }

    /// Links that are out of step, and the other stopped ports, are left to `apply --repair`.
    pub fn mend_faults(&mut self) {
        let Faults { cut, pulled, stuck } = std::mem::take(&mut self.faults);
        for device in pulled {
            self.note(format!("insert {device}"));
            self.mock.insert(&device).unwrap();
            self.is_untouched = false;
        }
        for port in cut.union(&stuck) {
            self.note(format!("mend {port}"));
            self.mock.mend(port).unwrap();
            self.is_untouched = false;
        }
    }
}
