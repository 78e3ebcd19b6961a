//! The width of device IDs.

/// How many bits a device ID has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdWidth {
    /// 8 bits.
    #[default]
    Dev8,
    /// 16 bits.
    Dev16,
}

impl IdWidth {
    pub(crate) fn other(self) -> Self {
        if self == Self::Dev8 { Self::Dev16 } else { Self::Dev8 }
    }

    /// The width with that many bits.
    pub fn from_bits(bits: u32) -> Option<Self> {
        [Self::Dev8, Self::Dev16].into_iter().find(|width| width.bits() == bits)
    }

    /// 8 or 16.
    pub fn bits(self) -> u32 {
        match self {
            Self::Dev8 => 8,
            Self::Dev16 => 16,
        }
    }

    /// The ID of an endpoint fresh from reset (RapidIO 4.1 Part 7, §2.2). No device may keep it.
    pub fn all_ones(self) -> u16 {
        u16::MAX >> (16 - self.bits())
    }

    /// `0x10` or `0x0010`.
    pub(crate) fn show(self, id: u16) -> String {
        format!("0x{id:0digits$x}", digits = self.bits() as usize / 4)
    }
}
