//! The rate of a flow or a multicast group.

use std::fmt;
use std::str::FromStr;

use crate::error::{Diagnostic, Error};

/// The most payload that one packet holds (RapidIO 4.1 Part 1, §4.1.2).
pub(crate) const MOST_PAYLOAD_BYTES: u16 = 256;

const PREFIXES: [(&str, u64); 5] =
    [("T", 1_000_000_000_000), ("G", 1_000_000_000), ("M", 1_000_000), ("k", 1000), ("", 1)];
/// Whole numbers up to this one are exact in an `f64`, so a rate that is printed reads back equal.
const MOST_BITS_PER_SECOND: f64 = 1e15;

/// An amount of payload per second. It is parsed from, and printed as, `6.5 Gbit/s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DataRate(u64);

impl DataRate {
    /// The rate in bits of payload per second. It is at least 1.
    pub fn bits_per_second(self) -> u64 {
        self.0
    }

    /// As `from_str`, with a diagnostic for the caller to place.
    pub(super) fn parse(text: &str) -> Result<Self, Diagnostic> {
        let compact: String = text.split_whitespace().collect();
        let number = compact.trim_end_matches(|c: char| c.is_alphabetic() || c == '/');
        let unit = bits_in_unit(&compact[number.len()..]);
        let Some((number, unit)) = number.parse::<f64>().ok().zip(unit) else {
            return Err(Diagnostic::error("bad-rate", format!("`{text}` is not a data rate")).help(
                "write a number and a unit, such as \"6.5 Gbit/s\", \"800 Mbit/s\" or \"100 Mbyte/s\"",
            ));
        };
        let bits = (number * unit as f64).round();
        if !(1.0..=MOST_BITS_PER_SECOND).contains(&bits) {
            return Err(Diagnostic::error("out-of-range", format!("`rate` cannot be {text}"))
                .help("use a rate from 1 bit/s to 1000 Tbit/s"));
        }
        Ok(Self(bits as u64))
    }
}

/// Letter case is free, except in the short units, where it tells bits (`b`) from bytes (`B`).
fn bits_in_unit(unit: &str) -> Option<u64> {
    let (rest, scale) = PREFIXES.into_iter().find_map(|(prefix, scale)| {
        let (start, rest) = unit.split_at_checked(prefix.len())?;
        start.eq_ignore_ascii_case(prefix).then_some((rest, scale))
    })?;
    match (rest, rest.to_lowercase().as_str()) {
        ("B/s" | "Bps", _) | (_, "byte/s" | "bytes/s") => Some(8 * scale),
        ("b/s", _) | (_, "bit/s" | "bits/s" | "bps") => Some(scale),
        _ => None,
    }
}

impl FromStr for DataRate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text).map_err(Diagnostic::into_input_error)
    }
}

impl fmt::Display for DataRate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, scale) = PREFIXES.into_iter().find(|it| it.1 <= self.0).unwrap_or(("", 1));
        write!(out, "{} {prefix}bit/s", self.0 as f64 / scale as f64)
    }
}
