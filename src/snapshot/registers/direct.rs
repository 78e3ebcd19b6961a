//! Reading one switch through a transport that ends at the switch itself.

use super::compare::Comparison;
use crate::chip::{Image, Value, show_inputs};
use crate::device::Registers;
use crate::error::Result;
use crate::live::{Kind, LiveOptions, Verification};
use crate::reach::{DeviceRegisters, Site, Wire};
use crate::scheme::Admissible;
use crate::transport::{Maintenance, Target};

/// Compares one switch with its description, through a transport whose [`Target::Local`] registers
/// are the switch's own, such as a bridge to JTAG or I2C. It writes selector registers and nothing
/// else, and takes no lock.
pub fn verify_directly(
    scheme: &Admissible<'_>,
    switch: &str,
    transport: &mut dyn Maintenance,
    options: &LiveOptions,
) -> Result<Verification> {
    let mut comparison = Comparison::new(scheme, switch, options)?;
    let site = Site { name: scheme.fabric().name(comparison.switch), target: Target::Local };
    transport.set_id_width(scheme.fabric().width)?;
    let bus = &mut DeviceRegisters { wire: &mut Wire::new(transport, Some(&options.stop)), site };
    // The selectors of another chip could be any registers.
    if !comparison.compare_identity(&mut |offset| Ok(Some((bus.read(offset)?, u32::MAX))))? {
        return Ok(comparison.conclude());
    }
    comparison.compare_settings(&mut |offset| Ok(Some((bus.read(offset)?, u32::MAX))))?;

    let (mut chip, mut image) = (comparison.chip().clone(), Image::default());
    chip.hides_shared_registers = chip.read_whether_hidden(bus)?;
    chip.read_assigned(bus, &mut image)?;
    if !options.assigned_only {
        chip.read_all(bus, &mut image, comparison.wanted())?;
        if chip.has_associations() && image.defaults.associations.replace(Value::Off).is_none() {
            let what = "so many multicast masks are in use that the associations of the unassigned IDs were not read";
            comparison.note(Kind::Masks, what.to_owned());
        }
    }
    let unconfirmed = chip.read_unconfirmed_inputs(bus, &image)?;
    if !unconfirmed.is_empty() {
        let what = format!(
            "the table of {} reads differently from the global table, so it cannot be trusted",
            show_inputs(unconfirmed)
        );
        comparison.note(Kind::Unread, what);
    }
    if chip.hides_shared_registers {
        let what =
            "its default port and its multicast registers read as 0 while port 0 is powered down";
        comparison.note(Kind::Unchecked, what.to_owned());
        chip.assume_hidden_settings(&mut image, comparison.wanted());
    }
    comparison.compare_tables(&image);
    Ok(comparison.conclude())
}
