//! Following a device's own pointers to its register blocks (RapidIO 4.1 Part 1, §5.2).

use crate::regs::standard::{AssemblyInfo, BlockHeader};

/// How many blocks are followed, since a faulty list can loop.
const MOST_BLOCKS: usize = 32;

/// The blocks that we use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Block {
    /// LP-Serial, with the bytes between its ports (Part 6, §7.5).
    Serial { stride: u32 },
    /// Part 3, §3.6.
    RoutingTable,
    /// Error Management, or only its hot swap part (Part 8, §2.5.1).
    Errors,
}

/// Shows `pick` each block and its offset, until it returns something.
pub(crate) fn find_block<T, E>(
    mut read: impl FnMut(u32) -> Result<u32, E>,
    mut pick: impl FnMut(Block, u32) -> Option<T>,
) -> Result<Option<T>, E> {
    let mut at = u32::from(AssemblyInfo(read(AssemblyInfo::OFFSET)?).first_block());
    for _ in 0..MOST_BLOCKS {
        if at < 0x100 || !at.is_multiple_of(8) {
            break;
        }
        let header = BlockHeader(read(at)?);
        let block = match header.kind() {
            0x01..=0x06 | 0x09 => Some(Block::Serial { stride: 0x20 }),
            0x11..=0x13 | 0x19 => Some(Block::Serial { stride: 0x40 }),
            0x07 | 0x17 => Some(Block::Errors),
            0x0e => Some(Block::RoutingTable),
            _ => None,
        };
        if let Some(found) = block.and_then(|block| pick(block, at)) {
            return Ok(Some(found));
        }
        at = header.next().into();
    }
    Ok(None)
}
