//! The packet that a trace follows.

use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Fabric};
use crate::scheme::Admissible;
use crate::text::parse_number;

/// A destination ID, and the channels that a packet for it may start on.
pub(crate) struct Packet {
    /// Never empty.
    pub(super) starts: Vec<Channel>,
    pub id: u16,
}

impl Packet {
    /// `from` is `ENDPOINT` or `ENDPOINT:PORT`, and `to` an endpoint or a number.
    pub fn named(fabric: &Fabric, from: &str, to: &str) -> Result<Self> {
        let starts = starts(fabric, from.trim()).map_err(Diagnostic::into_input_error)?;
        Ok(Self { starts, id: id_of(fabric, to.trim()).map_err(Diagnostic::into_input_error)? })
    }

    /// Keeps only the port that a scheme sends it by, if the scheme has a route or a tree for it.
    pub fn send_as_routed(&mut self, scheme: &Admissible<'_>) {
        if let Some(&routed) = self.starts.iter().find(|&&it| starts_route(scheme, it, self.id)) {
            self.starts = vec![routed];
        }
    }
}

fn starts(fabric: &Fabric, from: &str) -> std::result::Result<Vec<Channel>, Diagnostic> {
    let endpoint = fabric.endpoint_in(from.trim())?;
    match from.contains(':') {
        true => fabric.channel_named(from).map(|channel| vec![channel]),
        false => Ok(fabric.outputs(endpoint).collect()),
    }
}

/// The ID that `to` stands for. A name wins over a number that is spelt the same.
fn id_of(fabric: &Fabric, to: &str) -> std::result::Result<u16, Diagnostic> {
    let (None, Some(number)) = (fabric.find(to), parse_number::<u64>(to)) else {
        return fabric.endpoint_named(to).map(|endpoint| fabric.id(endpoint));
    };
    u16::try_from(number).ok().filter(|&id| id <= fabric.width.all_ones()).ok_or_else(|| {
        let (bits, highest) = (fabric.width.bits(), fabric.width.show(fabric.width.all_ones()));
        Diagnostic::error("id-too-wide", format!("ID {to} does not fit in {bits} bits"))
            .help(format!("this fabric's packets carry IDs up to {highest}"))
    })
}

/// Whether a route or a tree to `id` starts on that channel.
fn starts_route(scheme: &Admissible<'_>, first: Channel, id: u16) -> bool {
    let (fabric, routes) = (scheme.fabric(), scheme.routes());
    let source = fabric.tail(first).device;
    fabric.owner_of(id).is_some_and(|it| routes.to(fabric, it).first(fabric, source) == Some(first))
        || routes.tree(fabric, id, source).is_some_and(|tree| tree.channels.first() == Some(&first))
}
