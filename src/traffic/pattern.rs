//! The named patterns of traffic.

use serde::Serialize;

/// Who sends to whom, for judging the load on routes. The permutations number the endpoints from
/// 0 in the order of their names. A pattern that does not suit the fabric is an input error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TrafficPattern {
    /// Every endpoint sends to every other.
    Uniform,
    /// The fabric's own flows, of which it must have some.
    Flows,
    /// Row and column are swapped. It needs a square number of endpoints.
    Transpose,
    /// The perfect shuffle. It needs an even number of endpoints.
    Shuffle,
    /// The bits of the endpoint's number are reversed. It needs a power of two.
    BitReversal,
    /// Every endpoint sends to those on the nearest other switches.
    Neighbours,
}

impl TrafficPattern {
    pub(crate) fn adjective(self) -> &'static str {
        match self {
            Self::Uniform => "uniform",
            Self::Flows => "the file's",
            Self::Transpose => "transpose",
            Self::Shuffle => "shuffle",
            Self::BitReversal => "bit-reversal",
            Self::Neighbours => "neighbour",
        }
    }
}
