//! Telling what has answered a request, if it is not the described device.

use crate::device::{Access, Registers, expect_identity};
use crate::error::Result;
use crate::fabric::{Device, End, Fabric, Port};
use crate::regs::standard::{DeviceIdentity, SwitchPortInfo};

/// What answered in place of the described end of a link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stranger {
    /// A described device, by its tag, and the port that the request entered it by.
    Elsewhere { device: Device, port: Option<Port> },
    /// Another kind of chip, with this Device Identity CAR.
    Chip { identity: u32 },
    /// A second device of the right kind, which has no described tag.
    Twin,
}

/// The answer to a read of a component tag.
pub(crate) struct Answer {
    pub tag: u32,
    /// The described device that has this tag.
    pub owner: Option<Device>,
    /// The tag that the expected device has shown over another link.
    pub earlier_tag: Option<u32>,
}

impl Answer {
    /// What has answered in place of `end`. It is none if nothing tells the two apart.
    pub fn find_stranger(
        &self,
        registers: &mut dyn Registers,
        fabric: &Fabric,
        end: End,
    ) -> Result<Option<Stranger>> {
        if let Some(device) = self.owner.filter(|&it| it != end.device) {
            let info = fabric.is_switch(device).then(|| registers.read(SwitchPortInfo::OFFSET));
            let port = info.transpose()?.map(|it| SwitchPortInfo(it).port_number());
            return Ok(Some(Stranger::Elsewhere { device, port }));
        }
        let is_known = self.owner.is_some() && self.earlier_tag.is_some();
        for op in expect_identity(fabric, end) {
            let Access::Expect { offset, value, mask } = op.access else { continue };
            // The right tag saves these reads for an endpoint, and for a switch that was seen before.
            let is_settled = match offset {
                SwitchPortInfo::OFFSET => false,
                DeviceIdentity::OFFSET => is_known,
                _ => is_known || (self.owner.is_some() && !fabric.is_switch(end.device)),
            };
            let found = if is_settled { value } else { registers.read(offset)? };
            let wrong = (found ^ value) & mask;
            if wrong == 0 {
                continue;
            }
            if offset == SwitchPortInfo::OFFSET && wrong & !SwitchPortInfo::PORT_NUMBER == 0 {
                let port = Some(SwitchPortInfo(found).port_number());
                return Ok(Some(Stranger::Elsewhere { device: end.device, port }));
            }
            return Ok(Some(Stranger::Chip { identity: registers.read(DeviceIdentity::OFFSET)? }));
        }
        Ok(self.earlier_tag.is_some_and(|tag| tag != self.tag).then_some(Stranger::Twin))
    }
}
