//! Where a device says that its ports' registers and its tables are.

use super::{Block, Op, Register, Registers, find_block};
use crate::error::Result;
use crate::fabric::{Port, TableAddresses, TableLayout};
use crate::regs::standard::{LevelInfo, MaskInfo, TableControl};

/// The blocks of one device that we use.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Blocks {
    /// The LP-Serial block, and the bytes between its ports (Part 6, §7.5).
    pub serial: Option<(u32, u32)>,
    pub routing_table: Option<u32>,
}

impl Blocks {
    pub fn read(bus: &mut dyn Registers) -> Result<Self> {
        let mut blocks = Self::default();
        find_block(
            |offset| bus.read(offset),
            |block, at| -> Option<()> {
                match block {
                    Block::Serial { stride } => {
                        blocks.serial = blocks.serial.or(Some((at, stride)))
                    }
                    Block::RoutingTable => blocks.routing_table = Some(at),
                    Block::Errors => {}
                }
                None
            },
        )?;
        Ok(blocks)
    }
}

/// What the Info registers of a switch in hierarchical mode say. None if its ports' tables are
/// not evenly spaced, or lie outside maintenance space.
pub(crate) fn read_layout(
    bus: &mut dyn Registers,
    block: u32,
    ports: Port,
) -> Result<Option<TableLayout>> {
    let mut sets: Vec<[LevelInfo; 4]> = Vec::new();
    for set in 0..=u32::from(ports) {
        let mut levels = [0; 3];
        bus.read_adjacent(block + LevelInfo::offset(set, 0_u32), &mut levels)?;
        let masks = bus.read(block + MaskInfo::offset(set))?;
        sets.push([levels[0], levels[1], levels[2], masks].map(LevelInfo));
    }
    let addresses = |set: &[LevelInfo; 4]| {
        let [level0, level1, level2, masks] = set.map(|info| info.0 & LevelInfo::BASE_KIB);
        TableAddresses { level0, level1, level2, masks }
    };
    let [broadcast, first, second, ..] = &sets[..] else { return Ok(None) };
    let count = |info: LevelInfo| if info.count() == 0 { 256 } else { info.count().into() };
    let control = TableControl(bus.read(block + TableControl::offset(1_u32))?);
    let layout = TableLayout {
        block,
        level1_groups: count(first[1]),
        level2_groups: count(first[2]),
        mask_count: count(first[3]),
        mask_words: 1 << control.mask_size(),
        broadcast: addresses(broadcast),
        port0: addresses(first),
        table_stride: addresses(second).level2.wrapping_sub(addresses(first).level2),
        mask_stride: addresses(second).masks.wrapping_sub(addresses(first).masks),
    };
    let is_even = || {
        (0..ports).zip(&sets[1..]).all(|(port, set)| layout.addresses(Some(port)) == addresses(set))
    };
    Ok((layout.is_possible(ports) && is_even()).then_some(layout))
}

/// Checks that a switch's tables are where `layout` says. The checks hold only once the switch is
/// in hierarchical mode.
pub(crate) fn expect_layout(layout: &TableLayout, inputs: impl Iterator<Item = Port>) -> Vec<Op> {
    let of_copy = |copy: Option<Port>| {
        let (set, at) = (copy.map_or(0, |port| u32::from(port) + 1), layout.addresses(copy));
        let level = |level: u32| {
            Register::new(LevelInfo::NAME, layout.block + LevelInfo::offset(set, level))
        };
        let masks = Register::new(MaskInfo::NAME, layout.block + MaskInfo::offset(set));
        [(level(1), at.level1), (level(2), at.level2), (masks, at.masks)].map(|(info, base)| {
            info.expect(base, LevelInfo::BASE_KIB, "its tables are where `layout` says")
        })
    };
    [None].into_iter().chain(inputs.map(Some)).flat_map(of_copy).collect()
}
