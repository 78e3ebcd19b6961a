//! The standard multicast registers: masks by command, and associations (RapidIO 4.1 Part 11,
//! §4.3).

use super::{Chip, Replay, Setting, Value};
use crate::device::{Op, Register, register};
use crate::fabric::{IdWidth, Port, PortSet};
use crate::regs::standard::{AssociateOperation, AssociateSelect, MaskPort};

const VERIFY: u8 = 0;
const ADD_PORT: u8 = 1;
const DELETE_PORT: u8 = 2;
const DELETE_ALL_PORTS: u8 = 4;
const DELETE_ASSOCIATION: u8 = 2;
const ADD_ASSOCIATION: u8 = 3;

/// Writes that ask something, and the bit of a register that then answers.
pub(super) struct Question {
    pub writes: Vec<(Register, u32)>,
    pub register: Register,
    pub bit: u32,
}

impl Question {
    pub fn expect(self, answer: bool, meaning: &str) -> Vec<Op> {
        let asks = self.writes.iter().map(|&(register, value)| register.write(value, "ask"));
        asks.chain([self.register.expect(if answer { self.bit } else { 0 }, self.bit, meaning)])
            .collect()
    }
}

fn mask_command(mask: u16, command: u8, port: Port) -> u32 {
    MaskPort(0).with_mask(mask).with_command(command).with_port(port).0
}

/// A write to the Multicast Mask Port register that is about one port.
pub(super) enum MaskCommand {
    /// `removal` is the value whose write undoes it.
    Add {
        port: Port,
        removal: u32,
    },
    Ask {
        port: Port,
    },
}

pub(super) fn decode_mask_command(value: u32) -> Option<MaskCommand> {
    let (mask, port) = (MaskPort(value).mask(), MaskPort(value).port());
    match MaskPort(value).command() {
        ADD_PORT => Some(MaskCommand::Add { port, removal: mask_command(mask, DELETE_PORT, port) }),
        VERIFY => Some(MaskCommand::Ask { port }),
        _ => None,
    }
}

pub(super) fn mask_question(mask: u16, port: Port) -> Question {
    let register = register!(MaskPort);
    let writes = vec![(register, mask_command(mask, VERIFY, port))];
    Question { writes, register, bit: MaskPort::PRESENT }
}

/// The writes that change a mask. Ports are added before others are taken away.
pub(super) fn mask_writes(mask: u16, old: Option<PortSet>, new: PortSet) -> Vec<Op> {
    let write = |command: u8, port: Port, what: String| {
        register!(MaskPort).write(mask_command(mask, command, port), format!("mask {mask}: {what}"))
    };
    let emptied = old.is_none().then(|| write(DELETE_ALL_PORTS, 0, "no ports".to_owned()));
    let old = old.unwrap_or_default();
    let added = new.minus(old).iter().map(|port| write(ADD_PORT, port, format!("add port {port}")));
    let deleted =
        old.minus(new).iter().map(|port| write(DELETE_PORT, port, format!("remove port {port}")));
    emptied.into_iter().chain(added).chain(deleted).collect()
}

fn operation(chip: &Chip, command: u8) -> u32 {
    AssociateOperation(0).with_dev16(chip.width == IdWidth::Dev16).with_command(command).0
}

fn selection(id: u16, mask: u16) -> u32 {
    AssociateSelect(0).with_id(id).with_mask(mask).0
}

pub(super) fn association_question(chip: &Chip, id: u16, mask: u16) -> Question {
    let register = register!(AssociateOperation);
    let writes = vec![
        (register!(AssociateSelect), selection(id, mask)),
        (register, operation(chip, VERIFY)),
    ];
    Question { writes, register, bit: AssociateOperation::PRESENT }
}

/// The writes that change an ID's association. Deleting one takes the mask's number. If that is
/// unknown, the ID is first tied to a known mask, which undoes any other association (§2.3).
pub(super) fn association_writes(chip: &Chip, id: u16, old: Option<Value>, new: Value) -> Vec<Op> {
    let (mask, commands): (u16, &[u8]) = match (old, new) {
        (_, Value::Mask(mask)) => (mask, &[ADD_ASSOCIATION]),
        (Some(Value::Mask(mask)), _) => (mask, &[DELETE_ASSOCIATION]),
        _ => (chip.mask_count - 1, &[ADD_ASSOCIATION, DELETE_ASSOCIATION]),
    };
    let what = format!("select {} and mask {mask}", chip.show_id(id));
    let select = register!(AssociateSelect).write(selection(id, mask), what);
    let operate = |&command: &u8| {
        let meaning = if command == ADD_ASSOCIATION { "associate them" } else { "dissociate them" };
        register!(AssociateOperation).write(operation(chip, command), meaning)
    };
    [select].into_iter().chain(commands.iter().map(operate)).collect()
}

/// Follows a write to one of these registers. It ignores any other.
pub(super) fn replay(replay: &mut Replay<'_>, offset: u32, value: u32) {
    let selection = replay.registers.get(&AssociateSelect::OFFSET).map(|&it| AssociateSelect(it));
    let (setting, new) = match (offset, selection) {
        (MaskPort::OFFSET, _) => {
            let (setting, port) = (Setting::Mask(MaskPort(value).mask()), MaskPort(value).port());
            let old = replay.image.ports(setting, 0);
            let ports = match (MaskPort(value).command(), old) {
                (DELETE_ALL_PORTS, _) => PortSet::default(),
                (ADD_PORT, Some(old)) => old.union(PortSet::from_iter([port])),
                (DELETE_PORT, Some(old)) => old.without(port),
                _ => return,
            };
            (setting, Value::Ports(ports))
        }
        (AssociateOperation::OFFSET, Some(selection)) => {
            let (setting, mask) =
                (Setting::Association(selection.id()), Value::Mask(selection.mask()));
            match AssociateOperation(value).command() {
                ADD_ASSOCIATION => (setting, mask),
                DELETE_ASSOCIATION if replay.image.get(setting, 0) == Some(mask) => {
                    (setting, Value::Off)
                }
                _ => return,
            }
        }
        _ => return,
    };
    replay.set(setting, None, new);
}
