//! Describing a fabric in code.

mod parts;

use std::fmt;
use std::path::Path;

use super::catalog::parse_chip_file;
use super::{
    Description, EndpointEntry, Fabric, FlowTable, GroupTable, IdWidth, LinkEntry, LinkRate,
    Number, SwitchEntry,
};
use crate::error::Result;
use crate::text::Source;
pub use parts::{EndpointBuilder, FlowBuilder, GroupBuilder, LinkBuilder, SwitchBuilder};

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

    /// Starts a fabric that is programmed only out of band. Each of its switches needs an
    /// [I2C address](SwitchBuilder::i2c).
    pub fn without_host() -> Self {
        Self::new("")
    }

    /// Adds an endpoint that may program the fabric in place of the host, as `NAME` or `NAME:PORT`.
    pub fn standby_host(&mut self, host: &str) -> &mut Self {
        self.description.standby_hosts.push(host.into());
        self
    }

    /// Declares that the link at this port of a device is shut on purpose.
    pub fn shut(&mut self, (device, port): (&str, u8)) -> &mut Self {
        self.description.shut.push(format!("{device}:{port}").into());
        self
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
