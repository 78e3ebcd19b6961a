//! The quick way to read a route: whole words, spelt as `Routes::write` spells them.

use rustc_hash::FxHashMap;

use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::rules::Pair;

const WINDOW: usize = size_of::<u128>();
const ONES: u128 = u128::MAX / 0xff;

pub(super) struct Vocabulary {
    sources: Words<Device>,
    /// The names of the endpoints, each with its colon.
    destinations: Words<Device>,
    channels: Words<Channel>,
    /// The current line, and enough spaces after it that a window fits at every word.
    padded: Vec<u8>,
}

/// Finding, hashing and comparing words is most of the check's time, so a word that fits a
/// window is handled as one number.
struct Words<T> {
    short: FxHashMap<u128, T>,
    long: FxHashMap<Box<[u8]>, T>,
}

impl Vocabulary {
    pub fn new(fabric: &Fabric) -> Self {
        let endpoints =
            |suffix| fabric.endpoints().map(move |it| (fabric.name(it).to_owned() + suffix, it));
        Self {
            sources: Words::new(endpoints("")),
            destinations: Words::new(endpoints(":")),
            channels: Words::new(fabric.channels().map(|it| (fabric.channel_name(it), it))),
            padded: Vec::new(),
        }
    }

    /// Reads a route that is spelt in the usual way. For any other line it gives None, and `syntax`
    /// then reads or explains that.
    pub fn route(&mut self, text: &str, channels: &mut Vec<Channel>) -> Option<Pair> {
        self.padded.clear();
        self.padded.extend_from_slice(text.as_bytes().trim_ascii_start());
        self.padded.extend_from_slice(&[b' '; WINDOW]);
        let mut rest = &self.padded[..];
        let source = self.sources.take(&mut rest)?;
        rest = rest.strip_prefix(b"-> ")?;
        let destination = self.destinations.take(&mut rest)?;
        channels.clear();
        while rest.len() > WINDOW {
            match rest {
                [b' ', after @ ..] => rest = after,
                _ => channels.push(self.channels.take(&mut rest)?),
            }
        }
        (source != destination).then_some(Pair { source, destination })
    }
}

impl<T: Copy> Words<T> {
    fn new(meanings: impl Iterator<Item = (String, T)>) -> Self {
        let mut words = Self { short: FxHashMap::default(), long: FxHashMap::default() };
        for (word, meaning) in meanings {
            match short_word(format!("{word}{:WINDOW$}", "").as_bytes()) {
                Some((key, _)) => words.short.insert(key, meaning),
                None => words.long.insert(word.as_bytes().into(), meaning),
            };
        }
        words
    }

    /// Moves `text` past its first word and the space after that.
    #[inline]
    fn take(&self, text: &mut &[u8]) -> Option<T> {
        let (meaning, length) = match short_word(text) {
            Some((key, length)) => (self.short.get(&key), length),
            None => {
                let length = memchr::memchr(b' ', text)?;
                (self.long.get(&text[..length]), length)
            }
        };
        *text = &text[length + 1..];
        meaning.copied()
    }
}

/// The bytes up to and with the first space as a number, and how many stand before that space.
#[inline]
fn short_word(text: &[u8]) -> Option<(u128, usize)> {
    let window = u128::from_le_bytes(*text.first_chunk()?);
    // Spaces become zero, and the lowest zero byte is the lowest that borrows.
    let others = window ^ (ONES * u128::from(b' '));
    let spaces = others.wrapping_sub(ONES) & !others & (ONES << 7);
    let through_first = spaces ^ spaces.checked_sub(1)?;
    Some((window & through_first, spaces.trailing_zeros() as usize / 8))
}
