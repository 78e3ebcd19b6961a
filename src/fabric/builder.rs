//! Describing a fabric in code.

use std::fmt;
use std::path::Path;

use serde::Deserialize;

use super::catalog::parse_chip_file;
use super::{
    Description, EndpointEntry, Fabric, FlowTable, GroupTable, IdWidth, LinkEntry, LinkRate,
    Number, Placed, SwitchEntry, TableLayout,
};
use crate::error::Result;
use crate::text::Source;

/// A fabric that is described in code. Each method stands for a key of the fabric file, and has
/// that key's meaning and default (`docs/fabric-file.md`). `Display` prints the file.
///
/// Parts may be added in any order. Nothing is checked until [`build`](Self::build).
///
/// ```
/// let mut builder = rioroute::FabricBuilder::new("cpu");
/// builder.switch("sw", "CPS-1848");
/// builder.endpoint("cpu").id(0x00);
/// builder.link(("cpu", 0), ("sw", 0)).rate("4x 5.0 Gbaud".parse()?);
/// for slot in 1..=4 {
///     let name = format!("dsp{slot}");
///     builder.endpoint(&name).id(0x10 + u16::from(slot)).optional(true);
///     builder.link((&name, 0), ("sw", slot));
/// }
/// builder.group(0x80).from(["cpu"]).to(["dsp1", "dsp2"]);
///
/// let fabric = builder.build()?;
/// assert_eq!(fabric.list_links().count(), 5);
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FabricBuilder {
    pub(crate) description: Description,
}

impl FabricBuilder {
    /// Starts a fabric whose maintenance packets are sent by the endpoint `host`. `"cpu"` sends by
    /// its lowest linked port, and `"cpu:1"` by that one.
    pub fn new(host: &str) -> Self {
        Self { description: Description::new(host, IdWidth::default()) }
    }

    /// Sets how wide the device IDs are. The default is 8 bits.
    pub fn id_width(&mut self, width: IdWidth) -> &mut Self {
        self.description.id_bits = Some(Number::of(width.bits()));
        self
    }

    /// Sets the rate of each link that has none of its own.
    pub fn link_rate(&mut self, rate: LinkRate) -> &mut Self {
        self.description.link_rate = Some(rate.to_string().into());
        self
    }

    /// Names a chip file with more models, which `build` reads. As in a fabric file, the path has
    /// to be UTF-8. A relative one starts at the current directory.
    pub fn chip_file(&mut self, path: impl AsRef<Path>) -> &mut Self {
        self.description.chips.push(path.as_ref().to_string_lossy().into_owned().into());
        self
    }

    /// Adds the `[models.NAME]` tables in the text of a chip file. It fails if the text does not
    /// have that form.
    pub fn models(&mut self, text: &str) -> Result<&mut Self> {
        self.description.models.extend(parse_chip_file(&Source::new("<models>", text))?);
        Ok(self)
    }

    /// Adds a switch. Its model is one that [`switch_models`](crate::switch_models) lists, or
    /// your own.
    pub fn switch(&mut self, name: &str, model: &str) -> SwitchBuilder<'_> {
        let entry = SwitchEntry { name: name.into(), model: model.into(), ..<_>::default() };
        SwitchBuilder(self.description.switches.push_mut(entry))
    }

    /// Adds an endpoint.
    pub fn endpoint(&mut self, name: &str) -> EndpointBuilder<'_> {
        let entry = EndpointEntry { name: name.into(), ..<_>::default() };
        EndpointBuilder(self.description.endpoints.push_mut(entry))
    }

    /// Adds a link, in either direction. Each end is a device's name and one of its ports.
    pub fn link(&mut self, one: (&str, u8), other: (&str, u8)) -> LinkBuilder<'_> {
        let ends = [one, other].map(|(name, port)| (name.to_owned(), port));
        LinkBuilder(self.description.links.push_mut(LinkEntry::new(ends, None)))
    }

    /// Adds the multicast group with this destination ID. It needs a sender and a member.
    pub fn group(&mut self, id: u16) -> GroupBuilder<'_> {
        let table = GroupTable::new(id, Vec::new(), Vec::new());
        GroupBuilder(self.description.multicast.push_mut(table))
    }

    /// Adds traffic from one endpoint to another, for the routes to be balanced for.
    pub fn flow(&mut self, from: &str, to: &str) -> FlowBuilder<'_> {
        let table = FlowTable { from: from.into(), to: to.into(), ..<_>::default() };
        FlowBuilder(self.description.flows.push_mut(table))
    }

    /// Checks the description, and chooses the IDs and tags that it leaves out. The diagnostics
    /// are those of the file that `Display` prints, which they call `<built>`.
    pub fn build(&self) -> Result<Fabric> {
        self.description.build("<built>")
    }
}

impl fmt::Display for FabricBuilder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.description.fmt(out)
    }
}

/// The further keys of a switch that [`FabricBuilder::switch`] has added.
#[derive(Debug)]
pub struct SwitchBuilder<'b>(&'b mut SwitchEntry);

impl SwitchBuilder<'_> {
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

    /// Sets whether the switch may be absent.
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

    /// Sets that block's register map, 1 or 2. The default is the family's.
    pub fn register_map(self, map: u8) -> Self {
        self.0.register_map = Some(Number::of(map));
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

/// The further keys of an endpoint that [`FabricBuilder::endpoint`] has added.
#[derive(Debug)]
pub struct EndpointBuilder<'b>(&'b mut EndpointEntry);

impl EndpointBuilder<'_> {
    /// Sets the device ID, which is otherwise chosen.
    pub fn id(self, id: u16) -> Self {
        self.0.id = Some(Number::of(id));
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

    /// Sets whether the endpoint may be absent. The host may not.
    pub fn optional(self, optional: bool) -> Self {
        self.0.optional = optional;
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

    /// Sets that block's register map, 1 or 2. The default is 1.
    pub fn register_map(self, map: u8) -> Self {
        self.0.register_map = Some(Number::of(map));
        self
    }
}

/// The further keys of a link that [`FabricBuilder::link`] has added.
#[derive(Debug)]
pub struct LinkBuilder<'b>(&'b mut LinkEntry);

impl LinkBuilder<'_> {
    /// Sets the link's rate. It describes the link; no speed is programmed.
    pub fn rate(self, rate: LinkRate) -> Self {
        self.0.set_rate(rate);
        self
    }
}

/// The endpoints of a multicast group that [`FabricBuilder::group`] has added.
#[derive(Debug)]
pub struct GroupBuilder<'b>(&'b mut GroupTable);

impl GroupBuilder<'_> {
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

/// The further keys of a flow that [`FabricBuilder::flow`] has added.
#[derive(Debug)]
pub struct FlowBuilder<'b>(&'b mut FlowTable);

impl FlowBuilder<'_> {
    /// Sets the flow's weight against the others, from 1e-12 to 1e15. The default is 1.
    pub fn load(self, load: f64) -> Self {
        self.0.load = Some(Placed::new(load));
        self
    }
}
