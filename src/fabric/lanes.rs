//! The lanes and lane speeds that a chip can give its ports.

use super::{Model, Port};

/// The identities of the chips whose lanes differ from the rest of their family's.
pub(crate) mod identity {
    pub const CPS_1848: u32 = 0x0374_0038;
    pub const CPS_1432: u32 = 0x0375_0038;
    pub const CPS_16_LANES: [u32; 3] = [0x0377_0038, 0x0378_0038, 0x0379_0038];
    pub const TSI_577: u32 = 0x0577_000d;
}

/// What the ports of a family can be set to.
#[derive(Debug)]
pub(crate) struct Lanes {
    /// The lane counts that a port can run with.
    pub widths: &'static [u32],
    /// In megabaud.
    pub speeds: &'static [u32],
    /// Whether two ports that share a clock can run at these two speeds.
    pub can_mix: fn(u32, u32) -> bool,
    /// How the chip with this identity divides its lanes.
    divisions: fn(u32) -> &'static [Division],
}

/// Ports that draw on the same lanes. The chip has one such group at each of `bases`.
#[derive(Debug)]
pub(super) struct Division {
    pub bases: &'static [Port],
    pub modes: &'static [Mode],
    /// By mode: the value that selects it on a CPS Gen2, unless the sources disagree on that.
    pub codes: &'static [Option<u32>],
}

/// One way to share out a group's lanes. For each clock it lists the ports, counted from the
/// group's base, and their lanes. A port that is not listed has none.
pub(super) type Mode = &'static [&'static [(Port, u32)]];

impl Model {
    /// Empty if no source says how this chip divides its lanes.
    pub(super) fn lane_divisions(&self) -> &'static [Division] {
        self.facts().lanes.zip(self.identity).map_or(&[], |(lanes, it)| (lanes.divisions)(it))
    }

    /// Whether the port could have that many lanes, if its neighbours took none.
    pub fn may_give_lanes(&self, port: Port, lanes: u32) -> bool {
        let mut widths = self.lane_divisions().iter().flat_map(|division| {
            let shares = division.modes.iter().copied().flatten().copied().flatten();
            let is_for_port = |&&(at, _): &&_| division.bases.iter().any(|base| base + at == port);
            shares.filter(is_for_port).map(|&(_, width)| width)
        });
        self.lane_divisions().is_empty() || widths.any(|width| width >= lanes)
    }
}

const MODES_IN_ORDER: &[Option<u32>] = &[Some(0), Some(1), Some(2), Some(3)];
const EVEN_PORTS: &[Port] = &[0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22];
/// All that RapidIO 1.3 has.
const GEN1_SPEEDS: &[u32] = &[1250, 2500, 3125];

/// No source says how these chips divide their lanes.
pub(super) const CPS_GEN1: Lanes =
    Lanes { widths: &[1, 4], speeds: GEN1_SPEEDS, can_mix: |_, _| true, divisions: |_| &[] };

/// IDT `CPS_PC.c`: its port tables, and `cps_compute_baudrate_config`.
pub(super) const CPS_GEN2: Lanes = Lanes {
    widths: &[1, 2, 4],
    speeds: &[1250, 2500, 3125, 5000, 6250],
    // A PLL serves either 3.125 and 6.25 Gbaud, or the other three speeds.
    can_mix: |one, other| one.is_multiple_of(3125) == other.is_multiple_of(3125),
    divisions: |chip| match chip {
        identity::CPS_1848 => CPS_1848,
        identity::CPS_1432 => CPS_1432,
        _ if identity::CPS_16_LANES.contains(&chip) => CPS_1616,
        _ => &[],
    },
};

const CPS_1848: &[Division] = &[
    Division {
        bases: &[0, 1],
        codes: MODES_IN_ORDER,
        modes: &[
            &[&[(0, 4)], &[(4, 4)], &[(8, 4)]],
            &[&[(0, 2), (12, 2)], &[(4, 4)], &[(8, 4)]],
            &[&[(0, 2), (12, 2)], &[(4, 4)], &[(8, 2), (16, 2)]],
            &[&[(0, 2), (12, 1), (16, 1)], &[(4, 4)], &[(8, 4)]],
        ],
    },
    Division {
        bases: &[2, 3],
        codes: MODES_IN_ORDER,
        modes: &[&[&[(0, 4)], &[(4, 4)], &[(8, 4)]], &[&[(0, 2), (12, 2)], &[(4, 4)], &[(8, 4)]]],
    },
];

const CPS_1432: &[Division] = &[
    Division {
        bases: &[0, 1],
        codes: MODES_IN_ORDER,
        modes: &[&[&[(0, 4)], &[(4, 4)]], &[&[(0, 2), (12, 2)], &[(4, 4)]]],
    },
    Division {
        bases: &[2, 3],
        codes: MODES_IN_ORDER,
        modes: &[
            &[&[(0, 4)], &[(4, 4)]],
            &[&[(0, 2), (12, 2)], &[(4, 4)]],
            &[&[(0, 2), (12, 2)], &[(4, 2), (8, 2)]],
            &[&[(0, 2), (12, 1), (8, 1)], &[(4, 4)]],
        ],
    },
];

/// Each lane chooses its own speed. IDT and Nokia (`gen2_portmaps`) disagree on which half of the
/// three-port mode is the wide one, so both count.
const CPS_1616: &[Division] = &[Division {
    bases: &[0, 4, 8, 12],
    codes: &[Some(0), Some(1), None, None, Some(3)],
    modes: &[
        &[&[(0, 4)]],
        &[&[(0, 2)], &[(2, 2)]],
        &[&[(0, 2)], &[(2, 1)], &[(3, 1)]],
        &[&[(0, 1)], &[(1, 1)], &[(2, 2)]],
        &[&[(0, 1)], &[(1, 1)], &[(2, 1)], &[(3, 1)]],
    ],
}];

/// IDT `RXS_PC.c`: `rxs_rio_pc_get_config` and `ls_conflict`.
pub(super) const RXS: Lanes = Lanes {
    widths: &[1, 2, 4],
    speeds: &[2500, 3125, 5000, 6250, 10_312, 12_500],
    can_mix: |one, other| !matches!((one.min(other), one.max(other)), (2500 | 5000, 10_312)),
    divisions: |_| {
        &[Division { bases: EVEN_PORTS, codes: &[], modes: &[&[&[(0, 4)]], &[&[(0, 2), (1, 2)]]] }]
    },
};

/// IDT `tsi57x_rio_pc_get_config`.
pub(super) const TSI: Lanes = Lanes {
    widths: &[1, 4],
    speeds: GEN1_SPEEDS,
    can_mix: |one, other| one == other,
    divisions: |chip| match chip {
        identity::TSI_577 => &[Division {
            bases: &[0, 2, 4, 6],
            codes: &[],
            modes: &[&[&[(0, 4)]], &[&[(0, 1), (1, 1), (8, 1), (9, 1)]]],
        }],
        _ => &[Division {
            bases: EVEN_PORTS,
            codes: &[],
            modes: &[&[&[(0, 4)]], &[&[(0, 1), (1, 1)]]],
        }],
    },
};
