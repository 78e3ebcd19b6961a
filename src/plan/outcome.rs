//! What a plan leaves in a switch.

use super::Goal;
use crate::chip::{Chip, Image};
use crate::fabric::{Device, I2cAddress};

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
    /// Of the switches that the plan manages, or of one of them.
    pub(super) fn into_outcomes(mut self, only: Option<Device>) -> Vec<Outcome> {
        let (fabric, images) = (self.fabric, std::mem::take(&mut self.images));
        let outcome = |(switch, image): (Device, Image)| {
            let model = &fabric.switch(switch).model;
            Outcome {
                switch: fabric.name(switch).to_owned(),
                model: model.label.as_ref().unwrap_or(&model.name).clone(),
                i2c: fabric.switch(switch).i2c,
                chip: self.chips[switch.index()].clone(),
                image,
            }
        };
        (fabric.switches().zip(images))
            .filter(|&(switch, _)| self.manages(switch) && only.is_none_or(|it| it == switch))
            .map(outcome)
            .collect()
    }
}
