//! Where a switch keeps the standard routing tables (RapidIO 4.1 Part 3, §3.6 and §3.7).

use serde::Deserialize;

use super::Port;

const GROUP_BYTES: u32 = 0x400;
const VENDOR_SPACE: u32 = 0x1_0000;
const SPACE_END: u32 = 0x100_0000;

/// The offsets that one set of Info registers points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TableAddresses {
    pub level0: u32,
    pub level1: u32,
    pub level2: u32,
    pub masks: u32,
}

/// What the routing table block reports in three-level mode. A script cannot follow
/// pointers, so it has to be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TableLayout {
    /// The offset of the block's header.
    pub block: u32,
    pub level1_groups: u32,
    pub level2_groups: u32,
    pub mask_count: u32,
    /// 32-bit words in a mask: 1, 2, 4 or 8.
    pub mask_words: u32,
    pub broadcast: TableAddresses,
    pub port0: TableAddresses,
    /// Bytes from one port's tables to the next port's.
    pub table_stride: u32,
    pub mask_stride: u32,
}

impl TableLayout {
    /// The layout of a generic-b switch whose entry gives none: the broadcast tables, then each
    /// port's, with as many level 2 groups as maintenance space has room for.
    pub fn generic(ports: Port) -> Self {
        let mask_words = u32::from(ports).div_ceil(32).next_power_of_two();
        let mask_bytes = 256 * 8 * mask_words;
        let room = (SPACE_END - VENDOR_SPACE) / (u32::from(ports) + 1);
        let level2_groups = ((room - mask_bytes) / GROUP_BYTES - 2).min(256);
        let stride = (2 + level2_groups) * GROUP_BYTES + mask_bytes;
        let tables_at = |start: u32| TableAddresses {
            level0: start,
            level1: start + GROUP_BYTES,
            level2: start + 2 * GROUP_BYTES,
            masks: start + stride - mask_bytes,
        };
        Self {
            block: 0x8000,
            level1_groups: 1,
            level2_groups,
            mask_count: 256,
            mask_words,
            broadcast: tables_at(VENDOR_SPACE),
            port0: tables_at(VENDOR_SPACE + stride),
            table_stride: stride,
            mask_stride: stride,
        }
    }

    /// One port's addresses, or the broadcast ones.
    pub fn addresses(&self, port: Option<Port>) -> TableAddresses {
        let Some(port) = port.map(u32::from) else { return self.broadcast };
        TableAddresses {
            level0: self.port0.level0 + port * self.table_stride,
            level1: self.port0.level1 + port * self.table_stride,
            level2: self.port0.level2 + port * self.table_stride,
            masks: self.port0.masks + port * self.mask_stride,
        }
    }

    /// Whether every register of a switch with that many ports lies in maintenance space.
    pub fn is_possible(&self, ports: Port) -> bool {
        let counts = [self.level1_groups, self.level2_groups, self.mask_count];
        let shape_is_legal = counts.iter().all(|count| (1..=256).contains(count))
            && [1, 2, 4, 8].contains(&self.mask_words)
            && 32 * self.mask_words >= u32::from(ports)
            && self.block.is_multiple_of(8)
            && (0x100..VENDOR_SPACE).contains(&self.block);
        let fits = |start: u32, stride: u32, bytes: u32| {
            let last = u64::from(start) + u64::from(stride) * u64::from(ports.saturating_sub(1));
            (start | stride).is_multiple_of(GROUP_BYTES)
                && last + u64::from(bytes) <= u64::from(SPACE_END)
        };
        let all_fit = |at: TableAddresses, table_stride: u32, mask_stride: u32| {
            fits(at.level0, table_stride, GROUP_BYTES)
                && fits(at.level1, table_stride, self.level1_groups * GROUP_BYTES)
                && fits(at.level2, table_stride, self.level2_groups * GROUP_BYTES)
                && fits(at.masks, mask_stride, self.mask_count * 8 * self.mask_words)
        };
        shape_is_legal
            && all_fit(self.broadcast, 0, 0)
            && all_fit(self.port0, self.table_stride, self.mask_stride)
    }

    /// As an inline TOML table.
    pub(super) fn to_toml(self) -> String {
        let addresses = |TableAddresses { level0, level1, level2, masks }: TableAddresses| {
            format!(
                "{{ level0 = {level0:#x}, level1 = {level1:#x}, level2 = {level2:#x}, masks = {masks:#x} }}"
            )
        };
        let fields = [
            format!("block = {:#x}", self.block),
            format!("level1_groups = {}", self.level1_groups),
            format!("level2_groups = {}", self.level2_groups),
            format!("mask_count = {}", self.mask_count),
            format!("mask_words = {}", self.mask_words),
            format!("broadcast = {}", addresses(self.broadcast)),
            format!("port0 = {}", addresses(self.port0)),
            format!("table_stride = {:#x}", self.table_stride),
            format!("mask_stride = {:#x}", self.mask_stride),
        ];
        format!("{{ {} }}", fields.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_generic_layout_fits_maintenance_space_for_any_port_count() {
        assert!((2..=255).all(|ports| TableLayout::generic(ports).is_possible(ports)));
        assert_eq!(TableLayout::generic(60).level2_groups, 256);
    }
}
