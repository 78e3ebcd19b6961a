//! What the generated list says about a register.

/// One register, or a row of like registers.
pub(crate) struct Layout {
    pub name: &'static str,
    /// The families of switches, or the model of endpoint, that have it. If there are none, any
    /// device may.
    pub families: &'static [&'static str],
    pub base: Base,
    pub offset: u32,
    /// For each index: its name, the bytes between its values, and how many values it has.
    pub strides: &'static [(&'static str, u32, u32)],
    /// Whether a read clears it, or moves a selector on.
    pub is_changed_by_read: bool,
    /// The bits that writing a 1 clears.
    pub cleared_by_one: u32,
    /// The most significant comes first.
    pub fields: &'static [Field],
}

/// What a register's offset counts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Base {
    Device,
    /// The LP-Serial block.
    Serial,
    /// The Error Management block.
    Errors,
    /// The routing table block.
    Tables,
}

pub(crate) struct Field {
    pub name: &'static str,
    pub mask: u32,
    /// For a field that holds a code: what each value stands for, from 0 on. Some may be empty.
    pub meanings: &'static [&'static str],
}
