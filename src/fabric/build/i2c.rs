//! The `i2c_bus` and `i2c_address` keys, and a description that has no `host`.

use std::collections::HashMap;

use super::Assembler;
use super::devices::in_natural_order;
use crate::error::Diagnostic;
use crate::fabric::{Description, Device, End, I2cAddress, SwitchEntry};

impl Assembler {
    /// The switches have been added already, in the same order.
    pub(super) fn add_i2c_addresses(&mut self, description: &Description) {
        let mut places = HashMap::new();
        for (at, (name, entry)) in
            in_natural_order(&description.switches, |it| &it.name).into_iter().enumerate()
        {
            let Some(address) = self.i2c_address(entry, description.has_host()) else { continue };
            self.fabric.switches[at].i2c = Some(address);
            if let Some(first) = places.insert(address, name.place()) {
                let remedy = match first.slot == name.place().slot {
                    true => "give each switch the address that its pins select",
                    false => "give each slot a `base_i2c_bus` or a `base_i2c_address` of its own",
                };
                let fault =
                    Diagnostic::error("duplicate-address", format!("{address} is used twice"));
                self.report_repeat(first, name.place(), fault.help(remedy));
            }
        }
    }

    fn i2c_address(&mut self, entry: &SwitchEntry, has_host: bool) -> Option<I2cAddress> {
        let (cause, remedy) = match (&entry.i2c_bus, &entry.i2c_address) {
            (None, None) if has_host => return None,
            (Some(bus), Some(address)) => {
                let bus = self.number_in("i2c_bus", Some(bus), 0..=u16::MAX.into());
                // Address 0 is the general call, which every device on the bus may take.
                let address = self.number_in("i2c_address", Some(address), 1..=0x7f);
                return Some(I2cAddress::new(bus? as u16, address? as u8));
            }
            (None, None) => (
                "cannot be reached, as it has no I2C address and the fabric has no `host`",
                "add `i2c_bus` and `i2c_address` to its entry, or name a `host`",
            ),
            (None, Some(_)) => {
                ("has an `i2c_address`, but no bus", "add `i2c_bus = N` for /dev/i2c-N")
            }
            (Some(_), None) => ("has an `i2c_bus`, but no address", "add its 7-bit `i2c_address`"),
        };
        let fault = Diagnostic::error("missing-key", format!("`{}` {cause}", entry.name));
        self.report(entry.name.place(), fault.help(remedy));
        None
    }

    /// Nothing can give the endpoints of such a fabric their IDs, so they set themselves up. One of
    /// them becomes the point that the fabric is walked from.
    pub(super) fn do_without_host(&mut self, description: &Description) {
        self.fabric.has_host = false;
        if let Some(word) = description.standby_hosts.first() {
            let fault =
                Diagnostic::error("missing-key", "there are `standby_hosts`, but no `host`");
            self.report(word.place(), fault.help("make one of them the `host`"));
        }
        for entry in description.endpoints.iter().filter(|it| it.configure == Some(true)) {
            let cause = format!("`{}` cannot be configured without a `host`", entry.name);
            let remedy = "name a `host`, or remove `configure` and let the endpoint set itself up";
            self.report(entry.name.place(), Diagnostic::error("no-host", cause).help(remedy));
        }
        self.fabric.endpoints.iter_mut().for_each(|endpoint| endpoint.configure = false);
        let fabric = &self.fabric;
        let first_port = |it: Device| Some(fabric.tail(fabric.outputs(it).next()?));
        let root: Option<End> = fabric
            .endpoints()
            .filter_map(first_port)
            .min_by_key(|it| fabric.node(it.device).optional);
        match root {
            Some(root) if fabric.switch_count() > 0 => {
                (self.fabric.host, self.fabric.host_port) = (root.device, root.port);
                self.fabric.hosts.push(root);
            }
            _ if self.faults.is_empty() => self.faults.push(
                Diagnostic::error(
                    "missing-key",
                    "a fabric with no `host` needs a switch, and an endpoint with a link",
                )
                .help("add them, or name a `host`"),
            ),
            _ => {}
        }
    }
}
