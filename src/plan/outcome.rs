//! What a plan leaves in a switch.

use super::Goal;
use crate::chip::{Chip, Image};
use crate::fabric::{Device, I2cAddress};

/// A switch, and what it holds once a plan has run.
#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    pub switch: String,
    /// As printed on the chip.
    pub model: String,
    pub i2c: Option<I2cAddress>,
    pub chip: Chip,
    pub image: Image,
}

impl Goal<'_> {
    /// The outcome of each switch that the plan manages, or of `only` one.
    pub(super) fn into_outcomes(mut self, only: Option<Device>) -> Vec<Outcome> {
        let (fabric, images) = (self.fabric, std::mem::take(&mut self.images));
        let outcome = |(switch, image): (Device, Image)| Outcome {
            switch: fabric.name(switch).to_owned(),
            model: fabric.switch(switch).model.chip_name().to_owned(),
            i2c: fabric.switch(switch).i2c,
            chip: self.chips[switch.index()].clone(),
            image,
        };
        (fabric.switches().zip(images))
            .filter(|&(switch, _)| self.manages(switch) && only.is_none_or(|it| it == switch))
            .map(outcome)
            .collect()
    }
}
