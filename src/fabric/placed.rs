//! Values that remember where a file gave them.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Deserializer};
use toml::Spanned;

/// Where a fabric file says something.
#[derive(Clone, Debug, Default)]
pub(crate) struct Place {
    pub span: Range<usize>,
    /// For a line of a card: the number of the slot that this copy of the card is in.
    pub slot: Option<u32>,
}

/// A value, and the bytes of its file that gave it. A value made in code has an empty span.
#[derive(Clone, Debug, Default)]
pub(crate) struct Placed<T> {
    pub value: T,
    place: Place,
}

/// A text value.
pub(crate) type Word = Placed<String>;
/// A whole number. It is read wide, so that one out of range gets our own message.
pub(crate) type Number = Placed<i64>;

impl<T> Placed<T> {
    /// A value that no file gave.
    pub fn new(value: T) -> Self {
        Self { value, place: Place::default() }
    }

    pub fn span(&self) -> Range<usize> {
        self.place.span.clone()
    }

    pub(super) fn place(&self) -> Place {
        self.place.clone()
    }

    /// Marks a value of a card as belonging to the copy in one slot.
    pub(super) fn set_slot(&mut self, slot: u32) {
        self.place.slot = Some(slot);
    }

    /// Another value at the same place.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Placed<U> {
        Placed { value: change(self.value), place: self.place }
    }
}

impl Number {
    pub fn of(value: impl Into<i64>) -> Self {
        Self::new(value.into())
    }
}

impl From<String> for Word {
    fn from(text: String) -> Self {
        Self::new(text)
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self::new(text.to_owned())
    }
}

impl<T> From<Spanned<T>> for Placed<T> {
    fn from(spanned: Spanned<T>) -> Self {
        Self { place: Place { span: spanned.span(), slot: None }, value: spanned.into_inner() }
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Placed<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Spanned::<T>::deserialize(input).map(Self::from)
    }
}

impl<T: fmt::Display> fmt::Display for Placed<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(out)
    }
}

/// Reads a table as a list, in which `name` joins each entry with its key.
pub(crate) fn named_entries<'de, D: Deserializer<'de>, T: Deserialize<'de>, U>(
    input: D,
    name: fn(Word, T) -> U,
) -> Result<Vec<U>, D::Error> {
    // With boxed entries, all these tables share one copy of the map's code in a board's binary.
    let table = BTreeMap::<Spanned<String>, Box<T>>::deserialize(input)?;
    Ok(table.into_iter().map(|(key, entry)| name(key.into(), *entry)).collect())
}
