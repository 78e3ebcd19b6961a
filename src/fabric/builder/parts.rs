//! The further keys of the parts that a `FabricBuilder` has added.

use serde::Deserialize;

use crate::error::Result;
use crate::fabric::{
    DataRate, EndpointEntry, FlowTable, GroupTable, LinkEntry, LinkRate, Number, Placed,
    SwitchEntry, TableLayout,
};
use crate::text::Source;

/// The setters that switches and endpoints share.
macro_rules! keys_of_every_device {
    () => {
        /// Sets whether the device may be absent. The host may not.
        pub fn optional(self, optional: bool) -> Self {
            self.0.optional = optional;
            self
        }

        /// Sets the component tag, which is otherwise made from the name.
        pub fn tag(self, tag: u32) -> Self {
            self.0.tag = Some(Number::of(tag));
            self
        }

        /// Sets the offset of the LP-Serial register block. The default is 0x100.
        pub fn lp_serial(self, offset: u32) -> Self {
            self.0.lp_serial = Some(Number::of(offset));
            self
        }

        /// Sets that block's register map, 1 or 2. A switch has its family's by default, and an
        /// endpoint has map 1.
        pub fn register_map(self, map: u8) -> Self {
            self.0.register_map = Some(Number::of(map));
            self
        }
    };
}

/// The setters that groups and flows share.
macro_rules! keys_of_all_traffic {
    () => {
        /// Sets the rate of payload from each sender.
        pub fn rate(self, rate: DataRate) -> Self {
            self.0.rate = Some(rate.to_string().into());
            self
        }

        /// Sets the payload in one packet, from 1 to 256 bytes. The default is 256.
        pub fn payload_bytes(self, bytes: u16) -> Self {
            self.0.payload_bytes = Some(Number::of(bytes));
            self
        }
    };
}

/// Sets the keys of a switch that [`FabricBuilder::switch`](crate::FabricBuilder::switch)
/// has added.
#[derive(Debug)]
pub struct SwitchBuilder<'b>(pub(super) &'b mut SwitchEntry);

impl SwitchBuilder<'_> {
    keys_of_every_device!();

    /// Sets the port count, which a generic model needs.
    pub fn ports(self, count: u8) -> Self {
        self.0.ports = Some(Number::of(count));
        self
    }

    /// Sets whether routes may differ by input port. By default they may if the model allows it.
    pub fn per_port_tables(self, per_port: bool) -> Self {
        self.0.tables = Some(if per_port { "per-port" } else { "shared" }.into());
        self
    }

    /// Sets the I2C bus that the switch is on, and its 7-bit address there.
    pub fn i2c(self, bus: u16, address: u8) -> Self {
        (self.0.i2c_bus, self.0.i2c_address) = (Some(Number::of(bus)), Some(Number::of(address)));
        self
    }

    /// Sets where the standard routing tables are, as [`discover`](crate::discover) prints it:
    /// `{ block = 0x8000, ... }`. It fails if the text does not have that form.
    pub fn layout(self, text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Key {
            layout: TableLayout,
        }
        let Key { layout } = Source::new("<layout>", &format!("layout = {text}")).parse_toml()?;
        self.0.layout = Some(layout);
        Ok(self)
    }
}

/// Sets the keys of an endpoint that [`FabricBuilder::endpoint`](crate::FabricBuilder::endpoint)
/// has added.
#[derive(Debug)]
pub struct EndpointBuilder<'b>(pub(super) &'b mut EndpointEntry);

impl EndpointBuilder<'_> {
    keys_of_every_device!();

    /// Sets the device ID, which is otherwise chosen.
    pub fn id(self, id: u16) -> Self {
        self.0.id = Some(Number::of(id));
        self
    }

    /// Adds further IDs, which are routed as the endpoint's own ID is.
    pub fn more_ids(self, ids: impl IntoIterator<Item = u16>) -> Self {
        self.0.more_ids.extend(ids.into_iter().map(Number::of));
        self
    }

    /// Sets whether it passes on packets that are not for it. Only a `keystone` can.
    pub fn forwards(self, forwards: bool) -> Self {
        self.0.forwards = forwards;
        self
    }

    /// Names the sort of processor that it is, for placing a program.
    pub fn kind(self, kind: &str) -> Self {
        self.0.kind = Some(kind.into());
        self
    }

    /// Sets what a placement pays for using it. The default is 1.
    pub fn cost(self, cost: f64) -> Self {
        self.0.cost = Some(Placed::new(cost));
        self
    }

    /// Names the family of parts: `tsi721`, `keystone`, `qoriq` or `generic`.
    pub fn model(self, model: &str) -> Self {
        self.0.model = Some(model.into());
        self
    }

    /// Sets the port count, to check the links against.
    pub fn ports(self, count: u8) -> Self {
        self.0.ports = Some(Number::of(count));
        self
    }

    /// With `false`, the endpoint sets itself up: it is routed to, and never accessed.
    pub fn configure(self, configure: bool) -> Self {
        self.0.configure = Some(configure);
        self
    }

    /// Sets the value that its Device Identity CAR must hold.
    pub fn identity(self, identity: u32) -> Self {
        self.0.identity = Some(identity);
        self
    }
}

/// Sets the keys of a link that [`FabricBuilder::link`](crate::FabricBuilder::link)
/// has added.
#[derive(Debug)]
pub struct LinkBuilder<'b>(pub(super) &'b mut LinkEntry);

impl LinkBuilder<'_> {
    /// Sets the link's rate. No speed is programmed unless the plan asks for that.
    pub fn rate(self, rate: LinkRate) -> Self {
        self.0.set_rate(rate);
        self
    }
}

/// The endpoints of a multicast group that [`FabricBuilder::group`](crate::FabricBuilder::group)
/// has added.
#[derive(Debug)]
pub struct GroupBuilder<'b>(pub(super) &'b mut GroupTable);

impl GroupBuilder<'_> {
    keys_of_all_traffic!();

    /// Sets the name that the C header gives the group.
    pub fn name(self, name: &str) -> Self {
        self.0.name = Some(name.into());
        self
    }

    /// Adds endpoints that send to the group.
    pub fn from(self, senders: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.0.from.value.extend(senders.into_iter().map(|name| name.as_ref().into()));
        self
    }

    /// Adds endpoints that receive the group's packets.
    pub fn to(self, members: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.0.to.value.extend(members.into_iter().map(|name| name.as_ref().into()));
        self
    }
}

/// Sets the keys of a flow that [`FabricBuilder::flow`](crate::FabricBuilder::flow)
/// has added.
#[derive(Debug)]
pub struct FlowBuilder<'b>(pub(super) &'b mut FlowTable);

impl FlowBuilder<'_> {
    keys_of_all_traffic!();

    /// Sets the flow's weight against the others, from 1e-12 to 1e15. The default is 1.
    pub fn load(self, load: f64) -> Self {
        self.0.load = Some(Placed::new(load));
        self
    }

    /// Sets the transactions that carry the data: `write`, which is the default, `read` or `stream`.
    pub fn kind(self, kind: &str) -> Self {
        self.0.kind = Some(kind.into());
        self
    }

    /// Sets the priority, from 0 to 3, or to 2 for a read. The default is 0.
    pub fn priority(self, priority: u8) -> Self {
        self.0.priority = Some(Number::of(priority));
        self
    }

    /// Sets the longest that a write, a read or a PDU may take in a simulation.
    pub fn latency_budget_ns(self, nanoseconds: u32) -> Self {
        self.0.latency_budget_ns = Some(Number::of(nanoseconds));
        self
    }

    /// Sets the size of a stream's PDUs, from 1 to 65,536 bytes.
    pub fn pdu_bytes(self, bytes: u32) -> Self {
        self.0.pdu_bytes = Some(Number::of(bytes));
        self
    }

    /// Sets a stream's class of service. The default is 0.
    pub fn class(self, class: u8) -> Self {
        self.0.class = Some(Number::of(class));
        self
    }

    /// Sets the weight of a stream's class, from 1 to 255.
    pub fn weight(self, weight: u8) -> Self {
        self.0.weight = Some(Number::of(weight));
        self
    }
}
