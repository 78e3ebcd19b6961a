//! The families of switches, and the plain facts about each.
//!
//! How a family's registers are read and written is in `chip/family/`, where the sources are cited.

use serde::Deserialize;

use super::Port;
use super::lanes::{self, Lanes};

/// Chips that are programmed the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Family {
    GenericA,
    GenericB,
    CpsGen1,
    CpsGen2,
    Rxs,
    Tsi568,
    Tsi57x,
}

impl Family {
    pub fn facts(self) -> &'static FamilyFacts {
        match self {
            Self::GenericA => &GENERIC_A,
            Self::GenericB => &GENERIC_B,
            Self::CpsGen1 => &CPS_GEN1,
            Self::CpsGen2 => &CPS_GEN2,
            Self::Rxs => &RXS,
            Self::Tsi568 => &TSI568,
            Self::Tsi57x => &TSI57X,
        }
    }
}

/// The built-in model of a switch that is known only by the standard registers that it has.
pub(crate) fn generic_model_name(has_table_block: bool) -> &'static str {
    if has_table_block { GENERIC_B.name } else { GENERIC_A.name }
}

/// What is true of every chip of one family.
#[derive(Debug)]
pub(crate) struct FamilyFacts {
    /// Its name in chip files.
    pub name: &'static str,
    /// Whether a chip is recognised by its features, and so needs no identity.
    pub is_generic: bool,
    /// The most ports that the family's registers can name.
    pub most_ports: Port,
    /// The most multicast masks that they can name.
    pub most_masks: u32,
    /// The usual LP-Serial register map, 1 or 2 (RapidIO 4.1 Part 6, §7.5).
    pub register_map: u32,
    /// The standard routing table block, if the family has it.
    pub table_block: Option<TableBlock>,
    /// Whether routes can differ by input port.
    pub has_per_port_tables: bool,
    /// Whether a group's mask can differ by input port.
    pub has_per_port_masks: bool,
    /// Whether each port forwards by a table of its own whose registers are unconfirmed. Only the
    /// global table is then read, and each write to it goes to all of them.
    pub hides_port_tables: bool,
    /// Whether there is one flat table with an entry for every 16-bit ID.
    pub has_entry_for_every_id: bool,
    pub multicast: MulticastLookup,
    pub wide_ids: WideIds,
    /// Whether the IDs 0x00xx may use the table of low bytes whatever their domain's entry says.
    pub domain_zero_may_be_local: bool,
    /// Whether the vendor's library takes any table of low bytes but the first for a drop.
    pub vendor_reads_one_table: bool,
    /// The limits on 16-bit IDs, as `rioroute chips` prints them.
    pub wide_ids_in_words: &'static str,
    /// The widths and speeds of the ports; none if they can be any.
    pub lanes: Option<&'static Lanes>,
    /// Whether an odd port exists only while the even port below it gives up three of its lanes.
    pub odd_ports_share_lanes: bool,
    /// Whether a register divides the lanes of each of four quadrants among its ports.
    pub has_quadrant_modes: bool,
    /// Why the registers cannot be reached over I2C. It is none for the protocol of the CPS chips.
    pub i2c_gap: Option<&'static str>,
}

impl FamilyFacts {
    pub fn has_table_block(&self) -> bool {
        self.table_block.is_some()
    }

    /// Whether each switch says where its tables are, which it does only in hierarchical mode.
    pub fn reports_its_layout(&self) -> bool {
        self.table_block == Some(TableBlock::Reported)
    }

    /// The usual number of bytes between the LP-Serial registers of two ports.
    pub fn port_stride(&self) -> u32 {
        0x20 * self.register_map
    }
}

/// Where a family's standard routing tables are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TableBlock {
    /// Wherever each switch's Info registers say.
    Reported,
    /// Where the built-in model of this name has them, unless a chip's own model says otherwise.
    AsOnModel(&'static str),
}

/// How a switch finds the mask of a multicast ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MulticastLookup {
    /// The ID's route entry names the mask.
    RouteEntry,
    /// The standard association registers tie the ID to a mask (Part 11, §4.3).
    Association,
    /// Each mask has a register for the one ID that it serves.
    IdRegister,
}

/// Which 16-bit IDs a family can route apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WideIds {
    Any,
    /// Whole domains, which are the IDs with one high byte, and single IDs in a few domains.
    ByDomain,
    /// Only the lowest IDs, which have entries in a flat table.
    LowestOnly,
    /// No source confirms where the tables for 16-bit IDs are.
    Unconfirmed,
}

const NO_STANDARD_I2C: &str =
    "the RapidIO standard defines no access by I2C, so each chip has its own";

const GENERIC_A: FamilyFacts = FamilyFacts {
    name: "generic-a",
    is_generic: true,
    most_ports: 255,
    most_masks: 0xffff,
    register_map: 1,
    table_block: None,
    has_per_port_tables: false,
    has_per_port_masks: false,
    hides_port_tables: false,
    has_entry_for_every_id: true,
    multicast: MulticastLookup::Association,
    wide_ids: WideIds::Any,
    domain_zero_may_be_local: false,
    vendor_reads_one_table: false,
    wide_ids_in_words: "any",
    lanes: None,
    odd_ports_share_lanes: false,
    has_quadrant_modes: false,
    i2c_gap: Some(NO_STANDARD_I2C),
};

const GENERIC_B: FamilyFacts = FamilyFacts {
    name: "generic-b",
    is_generic: true,
    most_ports: 255,
    most_masks: 256,
    register_map: 2,
    table_block: Some(TableBlock::Reported),
    has_per_port_tables: true,
    has_per_port_masks: true,
    hides_port_tables: false,
    has_entry_for_every_id: false,
    multicast: MulticastLookup::RouteEntry,
    wide_ids: WideIds::Any,
    domain_zero_may_be_local: false,
    vendor_reads_one_table: false,
    wide_ids_in_words: "any",
    lanes: None,
    odd_ports_share_lanes: false,
    has_quadrant_modes: false,
    i2c_gap: Some(NO_STANDARD_I2C),
};

const CPS_GEN2: FamilyFacts = FamilyFacts {
    name: "cps-gen2",
    is_generic: false,
    most_ports: 31,
    most_masks: 40,
    register_map: 1,
    table_block: None,
    has_per_port_tables: true,
    has_per_port_masks: true,
    hides_port_tables: false,
    has_entry_for_every_id: false,
    multicast: MulticastLookup::RouteEntry,
    wide_ids: WideIds::ByDomain,
    // Nokia's `cps1xxx_get_route_entry` (IDT's branch `nokia_update`) takes domain 0 to be local.
    // IDT's `CPS_RT.c` keeps its entry at "use the device table", which does not settle it.
    domain_zero_may_be_local: true,
    vendor_reads_one_table: false,
    wide_ids_in_words: "whole domains, and one table of low bytes",
    lanes: Some(&lanes::CPS_GEN2),
    odd_ports_share_lanes: false,
    has_quadrant_modes: true,
    i2c_gap: None,
};

const CPS_GEN1: FamilyFacts = FamilyFacts {
    name: "cps-gen1",
    has_per_port_tables: false,
    has_per_port_masks: false,
    hides_port_tables: true,
    multicast: MulticastLookup::Association,
    wide_ids: WideIds::Unconfirmed,
    domain_zero_may_be_local: false,
    wide_ids_in_words: "none",
    lanes: Some(&lanes::CPS_GEN1),
    has_quadrant_modes: false,
    ..CPS_GEN2
};

const RXS: FamilyFacts = FamilyFacts {
    name: "rxs",
    is_generic: false,
    most_ports: 32,
    table_block: Some(TableBlock::AsOnModel("rxs2448")),
    wide_ids: WideIds::ByDomain,
    // From `rxs_chk_and_corr_rtv` in IDT's `RXS_RT.c`.
    vendor_reads_one_table: true,
    wide_ids_in_words: "whole domains, and four tables of low bytes",
    lanes: Some(&lanes::RXS),
    i2c_gap: Some("no source at hand describes the I2C slave of an RXS"),
    ..GENERIC_B
};

const TSI57X: FamilyFacts = FamilyFacts {
    name: "tsi57x",
    is_generic: false,
    most_ports: 16,
    most_masks: 8,
    register_map: 1,
    table_block: None,
    has_per_port_tables: true,
    has_per_port_masks: false,
    hides_port_tables: false,
    has_entry_for_every_id: false,
    multicast: MulticastLookup::IdRegister,
    wide_ids: WideIds::ByDomain,
    domain_zero_may_be_local: false,
    vendor_reads_one_table: false,
    wide_ids_in_words: "below 0x200; or whole domains, and low bytes in one",
    lanes: Some(&lanes::TSI),
    odd_ports_share_lanes: true,
    has_quadrant_modes: false,
    i2c_gap: Some(
        "its slave reaches the registers through a window, and no source at hand gives that window's layout, its byte order or what starts an access",
    ),
};

const TSI568: FamilyFacts = FamilyFacts {
    name: "tsi568",
    most_masks: 0,
    wide_ids: WideIds::LowestOnly,
    wide_ids_in_words: "below 0x200",
    ..TSI57X
};
