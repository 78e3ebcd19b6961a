//! The families of endpoints that a fabric file can name.

use super::catalog::spelling;
use crate::error::{Diagnostic, suggest};

/// The `model` of an endpoint. It stands for a family of parts, so it implies no identity check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EndpointModel {
    Tsi721,
    Keystone,
    Qoriq,
    Generic,
}

impl EndpointModel {
    const ALL: [Self; 4] = [Self::Tsi721, Self::Keystone, Self::Qoriq, Self::Generic];

    /// The Device Identity CAR of a Tsi721 (IDT's `Tsi721.h`).
    pub const TSI721_IDENTITY: u32 = 0x80ab_0038;

    pub fn name(self) -> &'static str {
        match self {
            Self::Tsi721 => "tsi721",
            Self::Keystone => "keystone",
            Self::Qoriq => "qoriq",
            Self::Generic => "generic",
        }
    }

    /// Reads the `model` of an endpoint whose entry insists on `identity`.
    pub(super) fn parse(word: &str, identity: Option<u32>) -> Result<Self, Diagnostic> {
        let spelling = spelling(word);
        let model = Self::ALL.into_iter().find(|it| it.name() == spelling).ok_or_else(|| {
            let otherwise = "use \"tsi721\", \"keystone\", \"qoriq\" or \"generic\"";
            Diagnostic::error("unknown-model", format!("unknown endpoint model `{word}`"))
                .help(suggest(&spelling, Self::ALL.map(Self::name), otherwise))
        })?;
        match identity {
            Some(other) if model == Self::Tsi721 && other != Self::TSI721_IDENTITY => {
                let cause =
                    format!("a Tsi721 has identity {:#x}, not {other:#x}", Self::TSI721_IDENTITY);
                Err(Diagnostic::error("bad-identity", cause)
                    .help("remove `identity`, or name another model"))
            }
            _ => Ok(model),
        }
    }
}
