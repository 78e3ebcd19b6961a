//! Register accesses as values, so that they can be printed, compared and replayed.

/// What one step of a plan or a script does to a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Writes the whole register.
    Write {
        /// The register's offset in bytes.
        offset: u32,
        /// Its new value.
        value: u32,
    },
    /// Reads the register, replaces some bits, and writes it.
    Modify {
        /// The register's offset in bytes.
        offset: u32,
        /// The new values of those bits.
        value: u32,
        /// The bits to replace.
        mask: u32,
    },
    /// Reads the register, and stops unless some bits are as expected.
    Expect {
        /// The register's offset in bytes.
        offset: u32,
        /// The expected values of those bits.
        value: u32,
        /// The bits to compare.
        mask: u32,
    },
    /// As `Expect`, but it reads again until the time is up.
    Poll {
        /// The register's offset in bytes.
        offset: u32,
        /// The expected values of those bits.
        value: u32,
        /// The bits to compare.
        mask: u32,
        /// How long to keep reading, in microseconds.
        micros: u32,
    },
    /// As `Write`, but a failure is ignored. A later `Expect` shows whether it took effect.
    Attempt {
        /// The register's offset in bytes.
        offset: u32,
        /// Its new value.
        value: u32,
    },
    /// Waits, and accesses no register. A change under traffic uses it to let the packets on its
    /// old routes arrive.
    Delay {
        /// The least time to wait, in microseconds.
        micros: u32,
    },
}

impl Access {
    /// The register's offset in bytes. It is 0 for a `Delay`.
    pub fn offset(self) -> u32 {
        match self {
            Self::Write { offset, .. }
            | Self::Modify { offset, .. }
            | Self::Expect { offset, .. }
            | Self::Poll { offset, .. }
            | Self::Attempt { offset, .. } => offset,
            Self::Delay { .. } => 0,
        }
    }

    /// Whether it changes the register.
    pub fn is_write(self) -> bool {
        matches!(self, Self::Write { .. } | Self::Modify { .. } | Self::Attempt { .. })
    }
}

/// An access, with what it is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Op {
    pub access: Access,
    pub register: &'static str,
    /// What the access is for, in one line. It may hold the names of devices.
    pub meaning: String,
}

impl Op {
    /// The offset, the value and the mask of a `Write`, `Modify` or `Expect`. Any other access has
    /// an empty mask.
    pub fn bits(&self) -> (u32, u32, u32) {
        match self.access {
            Access::Write { offset, value } => (offset, value, u32::MAX),
            Access::Modify { offset, value, mask } | Access::Expect { offset, value, mask } => {
                (offset, value, mask)
            }
            other => (other.offset(), 0, 0),
        }
    }

    /// Whether a register that reads as `found` has those bits.
    pub fn is_met_by(&self, found: u32) -> bool {
        let (_, value, mask) = self.bits();
        (found ^ value) & mask == 0
    }

    /// The check that a write to an ordinary register has taken effect.
    pub fn read_back(&self) -> Option<Self> {
        let (offset, value, mask) = self.bits();
        matches!(self.access, Access::Write { .. } | Access::Modify { .. })
            .then(|| Register::new(self.register, offset).expect(value, mask, &self.meaning))
    }
}

/// A named register of one device.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Register {
    pub name: &'static str,
    pub offset: u32,
}

impl Register {
    pub fn new(name: &'static str, offset: u32) -> Self {
        Self { name, offset }
    }

    pub fn write(self, value: u32, meaning: impl Into<String>) -> Op {
        self.op(Access::Write { offset: self.offset, value }, meaning)
    }

    pub fn attempt(self, value: u32, meaning: impl Into<String>) -> Op {
        self.op(Access::Attempt { offset: self.offset, value }, meaning)
    }

    pub fn modify(self, value: u32, mask: u32, meaning: impl Into<String>) -> Op {
        self.op(Access::Modify { offset: self.offset, value, mask }, meaning)
    }

    pub fn expect(self, value: u32, mask: u32, meaning: impl Into<String>) -> Op {
        self.op(Access::Expect { offset: self.offset, value: value & mask, mask }, meaning)
    }

    pub fn poll(self, value: u32, mask: u32, micros: u32, meaning: impl Into<String>) -> Op {
        self.op(Access::Poll { offset: self.offset, value, mask, micros }, meaning)
    }

    fn op(self, access: Access, meaning: impl Into<String>) -> Op {
        Op { access, register: self.name, meaning: meaning.into() }
    }
}

/// A register of `crate::regs`, given the indices of its `offset` if it has any.
macro_rules! register {
    ($name:ident) => {
        $crate::device::Register::new($name::NAME, $name::OFFSET)
    };
    ($name:ident, $($index:expr),+) => {
        $crate::device::Register::new($name::NAME, $name::offset($($index),+))
    };
}
pub(crate) use register;
