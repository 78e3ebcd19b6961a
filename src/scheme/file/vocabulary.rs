//! The quick way to read a route: whole words, spelt as `Routes::write` spells them.

use rustc_hash::FxHashMap;

use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::rules::Pair;

pub(super) struct Vocabulary {
    endpoints: FxHashMap<Box<[u8]>, Device>,
    channels: FxHashMap<Box<[u8]>, Channel>,
}

impl Vocabulary {
    pub fn new(fabric: &Fabric) -> Self {
        let key = |word: &str| word.as_bytes().into();
        Self {
            endpoints: fabric.endpoints().map(|it| (key(fabric.name(it)), it)).collect(),
            channels: fabric.channels().map(|it| (key(&fabric.channel_name(it)), it)).collect(),
        }
    }

    /// None for any other line, which `syntax` then reads or explains.
    pub fn route(&self, text: &str, channels: &mut Vec<Channel>) -> Option<Pair> {
        let mut words = text.as_bytes().split(|&byte| byte == b' ');
        let source = *self.endpoints.get(words.next()?)?;
        words.next().filter(|&arrow| arrow == b"->")?;
        let destination = *self.endpoints.get(words.next()?.strip_suffix(b":")?)?;
        channels.clear();
        for word in words {
            channels.push(*self.channels.get(word)?);
        }
        (source != destination).then_some(Pair { source, destination })
    }
}
