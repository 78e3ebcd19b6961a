//! The offsets of the settings that need no selector, and the image that a dump of them gives.

use super::place::Place;
use super::{Chip, Image, Setting};
use crate::device::Registers;
use crate::error::Result;
use crate::fabric::{IdWidth, Port};

/// The values of a setting's registers, which have been read already.
struct Values<'a>(&'a dyn Fn(u32) -> Option<u32>);

impl Registers for Values<'_> {
    fn read_adjacent(&mut self, offset: u32, values: &mut [u32]) -> Result<()> {
        for (value, offset) in values.iter_mut().zip((offset..).step_by(4)) {
            *value = self.0(offset).expect("a setting is read only if all its registers are there");
        }
        Ok(())
    }

    fn write(&mut self, _: u32, _: u32) -> Result<()> {
        unreachable!("a setting behind a selector has no registers of its own")
    }
}

impl Chip {
    /// Every setting that the chip has at this width of IDs, apart from the associations and the
    /// entries that are behind a selector.
    pub(super) fn fixed_settings(&self) -> Vec<Setting> {
        let (nothing, input) = (Image::default(), self.first_input());
        let is_wide = self.width == IdWidth::Dev16;
        let mut settings = self.general_settings();
        settings.extend((0..self.mask_count).map(Setting::Mask));
        settings.extend(self.group_id_settings());
        if self.selector_of(input).is_none() {
            let entries = (0..=self.width.all_ones()).map(Setting::Entry);
            let exists = |&it: &Setting| self.driver.has_wide_entry(self, &nothing, input, it);
            settings.extend(entries.filter(exists));
            settings.extend((0..=u8::MAX).map(Setting::Domain).filter(|it| is_wide && exists(it)));
        }
        settings
    }

    /// The registers whose values give one input's copy of a setting. None if it is behind a
    /// selector.
    fn offsets_of(&self, setting: Setting, input: Port) -> Vec<u32> {
        match self.place(&Image::default(), setting, self.copy_for(setting, input)) {
            Place::Word(word) if word.select.is_none() => vec![word.register.offset],
            Place::MaskWords(words) => (0..words.count()).map(|it| words.set(it).offset).collect(),
            _ => Vec::new(),
        }
    }

    /// The registers that decide what becomes of a packet on any linked input, by rising offset.
    pub fn routing_offsets(&self) -> Vec<u32> {
        let mut offsets = Vec::new();
        for setting in self.fixed_settings() {
            for input in self.copies_in_use(setting, None) {
                offsets.extend(self.offsets_of(setting, input));
            }
        }
        offsets.sort_unstable();
        offsets.dedup();
        offsets
    }

    /// The image that some register values give. A setting that lacks one of its registers stays
    /// unknown.
    pub fn image_of_values(&self, value_at: &dyn Fn(u32) -> Option<u32>) -> Result<Image> {
        let (mut image, settings) = (Image::default(), self.fixed_settings());
        for input in self.linked.iter() {
            let is_there = |&setting: &Setting| {
                let offsets = self.offsets_of(setting, input);
                !offsets.is_empty() && offsets.into_iter().all(|it| value_at(it).is_some())
            };
            let settings: Vec<Setting> = settings.iter().copied().filter(is_there).collect();
            self.read(&mut Values(value_at), &mut image, input, settings)?;
        }
        Ok(image)
    }
}
