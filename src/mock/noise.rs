//! Garbage that is computed from a seed and a place, so that it need not be stored.

/// A random word. Mock files hold only the seed, so the arithmetic must never change.
#[derive(Clone, Copy, Debug)]
pub(super) struct Noise(pub u64);

impl Noise {
    /// An unrelated word for each key, by the SplitMix64 finaliser.
    pub fn at(self, key: impl Into<u32>) -> Self {
        let step = (u64::from(key.into()) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut word = self.0.wrapping_add(step);
        word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(word ^ word >> 31)
    }

    /// Independent of `below` and `one_in`.
    pub fn bits(self) -> u32 {
        self.0 as u32
    }

    pub fn below(self, bound: u32) -> u32 {
        (((self.0 >> 32) * u64::from(bound)) >> 32) as u32
    }

    pub fn one_in(self, count: u32) -> bool {
        self.below(count) == 0
    }
}

/// What an earlier owner left in one device.
#[derive(Clone, Copy)]
pub(super) struct Garbage<'a> {
    pub noise: Noise,
    /// The IDs that the fabric is going to use, where garbage does the most harm.
    pub ids: &'a [u16],
}

impl Garbage<'_> {
    /// The contents of the register at `offset`.
    pub fn at(self, offset: u32) -> Noise {
        self.noise.at(offset)
    }

    pub fn id_at(self, offset: u32) -> u16 {
        self.ids[self.at(offset).at(0_u8).below(self.ids.len() as u32) as usize]
    }
}
