//! The speed of a link.

use std::fmt;
use std::str::FromStr;

use crate::error::{Diagnostic, Error};

/// Lane speeds in megabaud, in the order of their codes in Control 2 (RapidIO 4.1 Part 6, §7.6.9).
pub(crate) const LANE_SPEEDS: [u32; 8] = [1250, 2500, 3125, 5000, 6250, 10_312, 12_500, 25_781];
const FASTEST_WITH_8B10B: u32 = 6250;

/// The lanes of a link and their speed. It is parsed from, and printed as, `4x 5.0 Gbaud`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkRate {
    pub(crate) lanes: u32,
    pub(crate) megabaud: u32,
}

impl LinkRate {
    pub(super) const FASTEST: Self =
        Self { lanes: 16, megabaud: LANE_SPEEDS[LANE_SPEEDS.len() - 1] };

    /// 1, 2, 4, 8 or 16.
    pub fn lanes(self) -> u32 {
        self.lanes
    }

    /// The speed of one lane, rounded down.
    pub fn megabaud(self) -> u32 {
        self.megabaud
    }

    /// What all lanes carry after the line code: 8b/10b, or 64b/67b on the faster lanes.
    pub fn megabits_per_second(self) -> u32 {
        let (payload, line) = if self.uses_64b67b() { (64, 67) } else { (8, 10) };
        self.lanes * self.megabaud * payload / line
    }

    pub(crate) fn uses_64b67b(self) -> bool {
        self.megabaud > FASTEST_WITH_8B10B
    }

    /// As `from_str`, with a diagnostic for the caller to place.
    pub(super) fn parse(text: &str) -> Result<Self, Diagnostic> {
        let parse = || -> Option<Self> {
            let text = text.to_lowercase();
            let (lanes, speed) = text.split_once('x')?;
            let lanes: u32 =
                lanes.trim().parse().ok().filter(|lanes| [1, 2, 4, 8, 16].contains(lanes))?;
            let gigabaud: f64 = speed.trim().strip_suffix("gbaud")?.trim().parse().ok()?;
            // 10.3125 is usually written 10.3.
            let is_meant = |speed: &u32| (f64::from(*speed) - gigabaud * 1000.0).abs() < 30.0;
            Some(Self { lanes, megabaud: LANE_SPEEDS.into_iter().find(is_meant)? })
        };
        parse().ok_or_else(|| {
            Diagnostic::error("bad-rate", format!("`{text}` is not a link rate")).help(
                "write it as \"4x 5.0 Gbaud\": 1, 2, 4, 8 or 16 lanes at 1.25, 2.5, 3.125, 5.0, 6.25, 10.3125, 12.5 or 25.78",
            )
        })
    }
}

impl FromStr for LinkRate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(Diagnostic::into_input_error)
    }
}

impl fmt::Display for LinkRate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}x {:?} Gbaud", self.lanes, f64::from(self.megabaud) / 1000.0)
    }
}
