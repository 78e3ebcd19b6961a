//! The accesses of a procedure one by one, each with what the C has to know about it.

use rustc_hash::FxHashMap;

use crate::chip::PortField;
use crate::device::{Access, Op, gives_id};
use crate::emit::step::Fields;
use crate::fabric::Port;
use crate::plan::{LinkTest, Member, Section};

/// All of an access but its offset and its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    /// As in a script.
    pub keyword: &'static str,
    pub register: &'static str,
    /// For a plain write, the bits that are read back.
    pub mask: u32,
    /// It is made only when reading back.
    pub is_check: bool,
    /// When reading back, the register is compared afterwards.
    pub reads_back: bool,
    pub gives_id: bool,
    /// Only `Entries` and `Bits` occur here.
    pub ports: Option<PortField>,
}

/// The condition of one access.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Guard {
    Link(LinkTest),
    /// It is made only if this device is skipped.
    IfSkipped(usize),
}

pub(super) struct Step {
    pub shape: Shape,
    pub offset: u32,
    pub value: u32,
    pub guard: Option<Guard>,
    pub meaning: String,
}

/// Consecutive accesses to one device by one address.
pub(super) struct Steps<'p> {
    device: usize,
    member: &'p Member,
    pub list: Vec<Step>,
    /// The longest time that a poll may take.
    pub wait: u32,
    /// By offset: the place of the last write, if the register then holds what was written.
    writes: FxHashMap<u32, usize>,
    /// The device at the port that the last access has asked a mask about, if it may be missing.
    asked_about: Option<usize>,
}

impl<'p> Steps<'p> {
    pub fn new(device: usize, member: &'p Member) -> Self {
        let writes = FxHashMap::default();
        Self { device, member, list: Vec::new(), wait: 0, writes, asked_about: None }
    }

    pub fn add_section(&mut self, section: &Section, link: Option<LinkTest>, has_checks: bool) {
        let (ops, checks) =
            if has_checks { section.ops_and_checks() } else { (section.ops(), Vec::new()) };
        let (mut ops, mut done) = (ops.into_iter(), 0);
        for (written, checks) in checks {
            ops.by_ref().take(written - done).for_each(|op| self.add(op, link, false));
            checks.into_iter().for_each(|op| self.add(op, link, true));
            done = written;
        }
        ops.for_each(|op| self.add(op, link, false));
    }

    fn add(&mut self, op: Op, link: Option<LinkTest>, is_check: bool) {
        let Fields { keyword, offset, value, mask, micros } = Fields::of(op.access);
        if is_check && self.joins_its_write(op.access) {
            return;
        }
        if let (Access::Poll { .. }, Some(micros)) = (op.access, micros) {
            self.wait = self.wait.max(micros);
        }
        let field = self.member.chip.as_ref().and_then(|chip| chip.port_field(&op));
        let is_in_value = matches!(field, Some(PortField::Entries { .. } | PortField::Bits { .. }));
        let shape = Shape {
            keyword,
            register: op.register,
            mask: mask.unwrap_or(u32::MAX),
            is_check,
            reads_back: false,
            gives_id: gives_id(&op),
            ports: if is_in_value { field } else { None },
        };
        let is_plain = is_in_value || field.is_none();
        if op.access.is_write() && !is_check && is_plain {
            self.writes.insert(offset, self.list.len());
        }
        let own = self.device;
        let asked = self.asked_about.take().map(|other_end| LinkTest { other_end, blamed: own });
        let guard = link.or(asked).map(Guard::Link);
        self.list.push(Step { shape, offset, value, guard, meaning: op.meaning });
        match field {
            Some(PortField::Question { port }) => self.asked_about = self.doubtful_device(port),
            Some(PortField::AddedPort { port, removal }) => {
                self.add_removal(shape, port, offset, removal);
            }
            Some(PortField::AddedBits { first_bit, clear }) => {
                for &(port, _) in &self.member.doubtful_ports {
                    let bit = u32::try_from(i16::from(port) + first_bit).ok();
                    let bit = bit.and_then(|bit| 1u32.checked_shl(bit)).unwrap_or(0);
                    if value & bit != 0 {
                        self.add_removal(shape, port, clear, bit);
                    }
                }
            }
            _ => {}
        }
    }

    fn doubtful_device(&self, port: Port) -> Option<usize> {
        self.member.doubtful_ports.iter().find(|it| it.0 == port).map(|it| it.1)
    }

    /// Adds the write that takes a port out of a mask again if its device is skipped.
    fn add_removal(&mut self, shape: Shape, port: Port, offset: u32, value: u32) {
        if let Some(device) = self.doubtful_device(port) {
            let (guard, meaning) = (Some(Guard::IfSkipped(device)), format!("remove port {port}"));
            self.list.push(Step { shape, offset, value, guard, meaning });
        }
    }

    /// Makes a check part of the write that it confirms, where both are of one plain register.
    fn joins_its_write(&mut self, check: Access) -> bool {
        let Access::Expect { offset, value, mask } = check else { return false };
        let is_selected = self
            .list
            .last()
            .is_some_and(|last| last.shape.is_check && last.shape.keyword == "write");
        let Some(write) = self.writes.get(&offset).map(|&at| &mut self.list[at]) else {
            return false;
        };
        let has_same_bits = write.shape.keyword == "write" || write.shape.mask == mask;
        let joins = !is_selected && has_same_bits && write.value & mask == value;
        if joins {
            (write.shape.reads_back, write.shape.mask) = (true, mask);
            self.writes.remove(&offset);
        }
        joins
    }
}
