//! A configuration file of IDT's fabric management daemon, as that daemon understands it.
//!
//! The grammar and its meaning are those of `fabric_management/libcfg/src/cfg.c` in
//! github.com/RapidIO/rapidio_sw.

mod parser;
mod table;
mod tokens;

use std::collections::BTreeMap;

pub(super) use parser::parse;
pub(super) use table::{Action, Entry, Tables};
pub(super) use tokens::Place;

use crate::error::{Diagnostic, Excerpt};
use crate::fabric::{IdWidth, Port};
use crate::text::Source;

pub(super) struct Conf<'s> {
    pub source: &'s Source,
    /// The daemon loads only the tables and IDs of this width.
    pub width: IdWidth,
    /// The IDs of the machine that runs the daemon, its master port's first.
    pub host_ids: Vec<Ids>,
    pub devices: Vec<Declaration<'s>>,
    pub connections: Vec<Connection>,
    pub warnings: Vec<Diagnostic>,
}

/// One value for 8-bit IDs and one for 16-bit IDs.
#[derive(Clone, Copy, Default)]
pub(super) struct ByWidth<T>([T; 2]);

pub(super) type Ids = ByWidth<Option<(u32, Place)>>;

/// An `ENDPOINT` or a `SWITCH`.
pub(super) struct Declaration<'s> {
    pub name: &'s str,
    pub place: Place,
    pub ids: Ids,
    pub tag: u32,
    pub ports: BTreeMap<Port, PortSettings>,
    pub switch: Option<SwitchPart<'s>>,
}

pub(super) struct SwitchPart<'s> {
    /// Free text, which the daemon never checks.
    pub kind: &'s str,
    pub kind_place: Place,
    pub tables: ByWidth<Tables>,
}

#[derive(Clone, Copy)]
pub(super) struct PortSettings {
    pub lanes: u32,
    pub megabaud: u32,
    /// None leaves it to the chip.
    pub idle_sequence: Option<u8>,
    pub place: Place,
}

pub(super) struct Connection {
    /// Each is an index into the devices, and a declared port.
    pub ends: [(usize, Port); 2],
    pub place: Place,
}

impl Conf<'_> {
    pub fn excerpt(&self, place: Place) -> Excerpt {
        place.excerpt(self.source)
    }

    /// `sw0:4`
    pub fn end_name(&self, (device, port): (usize, Port)) -> String {
        format!("{}:{port}", self.devices[device].name)
    }

    pub fn settings(&self, connection: &Connection) -> [PortSettings; 2] {
        connection.ends.map(|(device, port)| self.devices[device].ports[&port])
    }
}

impl<T> std::ops::Index<IdWidth> for ByWidth<T> {
    type Output = T;

    fn index(&self, width: IdWidth) -> &T {
        &self.0[usize::from(width == IdWidth::Dev16)]
    }
}

impl<T> std::ops::IndexMut<IdWidth> for ByWidth<T> {
    fn index_mut(&mut self, width: IdWidth) -> &mut T {
        &mut self.0[usize::from(width == IdWidth::Dev16)]
    }
}
