//! Following a device's own pointers to its register blocks (RapidIO 4.1 Part 1, §5.2).

use super::Registers;
use crate::error::Result;
use crate::fabric::{Port, TableAddresses, TableLayout};
use crate::regs::standard::{AssemblyInfo, BlockHeader, LevelInfo, MaskInfo, TableControl};

/// A list that loops has to end somewhere.
const MOST_BLOCKS: usize = 32;
const ROUTING_TABLE_BLOCK: u16 = 0x0e;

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
        let mut at = u32::from(AssemblyInfo(bus.read(AssemblyInfo::OFFSET)?).first_block());
        for _ in 0..MOST_BLOCKS {
            if at < 0x100 || !at.is_multiple_of(8) {
                break;
            }
            let header = BlockHeader(bus.read(at)?);
            match header.kind() {
                0x01..=0x06 | 0x09 => blocks.serial = blocks.serial.or(Some((at, 0x20))),
                0x11..=0x13 | 0x19 => blocks.serial = blocks.serial.or(Some((at, 0x40))),
                ROUTING_TABLE_BLOCK => blocks.routing_table = Some(at),
                _ => {}
            }
            at = header.next().into();
        }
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
    Ok(Some(layout).filter(|it| it.is_possible(ports) && is_even()))
}
