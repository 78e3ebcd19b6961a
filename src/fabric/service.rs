//! How a flow sends its data. Only a simulation depends on it.

use crate::error::{Diagnostic, suggest};

/// The transactions that carry a flow's data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum FlowKind {
    /// The sender writes, and gets no response.
    #[default]
    Write,
    /// The receiver reads, and the data comes in the responses.
    Read,
    /// The sender cuts PDUs into segments (RapidIO 4.0 Part 10).
    Stream,
}

impl FlowKind {
    const ALL: [Self; 3] = [Self::Write, Self::Read, Self::Stream];

    pub fn name(self) -> &'static str {
        match self {
            Self::Write => "write",
            Self::Read => "read",
            Self::Stream => "stream",
        }
    }

    pub(super) fn parse(word: &str) -> Result<Self, Diagnostic> {
        Self::ALL.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(word)).ok_or_else(|| {
            let otherwise = "use \"write\", \"read\" or \"stream\"";
            Diagnostic::error("unknown-value", format!("`{word}` is not a kind of flow"))
                .help(suggest(word, Self::ALL.map(Self::name), otherwise))
        })
    }
}

/// The default is posted writes at the lowest priority.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Service {
    pub kind: FlowKind,
    /// From 0 to 3, and at most 2 for a read, whose responses are one higher.
    pub priority: u8,
    /// The longest that a write, a read or a PDU may take.
    pub budget_ns: Option<u32>,
    /// Only a stream has these: the size of a PDU, its class of service, and that class's weight.
    pub pdu_bytes: Option<u32>,
    pub class: u8,
    pub weight: Option<u16>,
}
