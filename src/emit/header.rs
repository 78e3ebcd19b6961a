//! A C header with a fabric's IDs, and with what one endpoint's own software has to know.

use std::collections::HashMap;
use std::fmt;

use super::macros::{Macros, name_collision};
use super::printable::c_identifier;
use crate::error::{Diagnostic, Error, ErrorKind, Excerpt, Result};
use crate::fabric::{Device, Fabric, Group, Port};
use crate::scheme::{Admissible, Routes};

const OPENING: &str = "\
/* The IDs of a RapidIO fabric, compiled by rioroute.
 *
 * A name in braces is an initialiser for an array, and has a _COUNT beside it. C has no empty
 * initialiser, so one whose count is 0 holds a single zero. */

#include <stdint.h>

#ifndef RIOROUTE_HAS_DESTINATION_TYPE
#define RIOROUTE_HAS_DESTINATION_TYPE
/* A destination ID, and the endpoint's own port that packets for it have to leave by. */
struct rioroute_destination {
    uint16_t id;
    uint8_t port;
};
#endif
";

/// A C header that gives every ID and group by name. `Display` prints it.
///
/// ```
/// use rioroute::{Fabric, Header, RouteOptions};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let scheme = rioroute::check(&fabric, rioroute::route(&fabric, &RouteOptions::default())?);
/// let header = Header::new(&scheme.accept()?, Some("dsp1"))?.to_string();
/// assert!(header.contains("#define RIOROUTE_ID 0x11"));
/// # Ok::<(), rioroute::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Header {
    text: String,
}

impl fmt::Display for Header {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Header {
    /// For an `endpoint` it adds that endpoint's IDs, the port to send by for each destination,
    /// the groups to accept, and its forwarding ranges if it has any.
    /// It fails if two names would become the same C identifier.
    pub fn new(scheme: &Admissible<'_>, endpoint: Option<&str>) -> Result<Self> {
        let fabric = scheme.fabric();
        let endpoint = endpoint.map(|name| fabric.endpoint_named(name.trim()));
        let endpoint = endpoint.transpose().map_err(Diagnostic::into_input_error)?;
        refuse_collisions(fabric)?;
        let mut macros = Macros(OPENING.to_owned());
        macros.add_ids(fabric);
        if let Some(endpoint) = endpoint {
            macros.add_endpoint(fabric, endpoint, scheme.routes());
            if fabric.is_forwarder(endpoint) {
                macros.add_forwarding(scheme.forwarding_words(fabric.name(endpoint))?);
            }
        }
        Ok(Self { text: macros.0 })
    }
}

fn group_name(fabric: &Fabric, group: &Group) -> String {
    group.name.clone().unwrap_or_else(|| fabric.width.show(group.id).split_off("0x".len()))
}

/// Refuses names that would give the same macro. Each kind of name has a prefix of its own, so a name
/// can collide only with one of its kind, or with a fixed macro.
fn refuse_collisions(fabric: &Fabric) -> Result<()> {
    let mut owners = HashMap::from([
        ("RIOROUTE_ID_BITS".to_owned(), "the width of the IDs".to_owned()),
        ("RIOROUTE_GROUP_COUNT".to_owned(), "the number of groups".to_owned()),
    ]);
    let mut faults = Vec::new();
    let mut claim = |prefix: &str, name: &str, place: &dyn Fn() -> Excerpt| {
        let word = format!("RIOROUTE_{prefix}_{}", c_identifier(name));
        let Some(other) = owners.insert(word.clone(), format!("`{name}`")) else { return };
        faults.push(name_collision(name, &other, &word, place()));
    };
    for endpoint in fabric.endpoints() {
        claim("ID", fabric.name(endpoint), &|| fabric.declaration(endpoint));
    }
    for group in &fabric.groups {
        claim("GROUP", &group_name(fabric, group), &|| fabric.group_declaration(group));
    }
    Error::unless_empty(ErrorKind::Input, faults)
}

impl Macros {
    fn add_ids(&mut self, fabric: &Fabric) {
        let width = fabric.width;
        self.heading("The width of the device IDs.");
        self.define("ID_BITS", &width.bits());
        self.heading("The ID of each endpoint. ID2, ID3 and so on are its `more_ids`.");
        for endpoint in fabric.endpoints() {
            let name = c_identifier(fabric.name(endpoint));
            for (number, id) in (1..).zip(fabric.ids(endpoint)) {
                let number = if number == 1 { String::new() } else { number.to_string() };
                self.define(&format!("ID{number}_{name}"), &width.show(id));
            }
        }
        self.heading("The ID of each multicast group.");
        for group in &fabric.groups {
            let name = c_identifier(&group_name(fabric, group));
            self.define(&format!("GROUP_{name}"), &width.show(group.id));
        }
        self.define("GROUP_COUNT", &fabric.groups.len());
    }

    fn add_endpoint(&mut self, fabric: &Fabric, endpoint: Device, routes: &Routes) {
        let width = fabric.width;
        self.heading(&format!("The rest is for {}. This is its own ID.", fabric.name(endpoint)));
        self.define("ID", &width.show(fabric.id(endpoint)));
        self.heading("Its `more_ids`, which its software has to make it accept.");
        let more_ids = fabric.ids(endpoint).skip(1).map(|id| width.show(id));
        self.list("MORE_ID", more_ids.collect(), "0");
        self.heading("The groups that it is in, whose IDs its software has to make it accept.");
        let groups = fabric.groups.iter().filter(|group| group.members.contains(&endpoint));
        self.list("ACCEPTED_GROUP", groups.map(|group| width.show(group.id)).collect(), "0");

        self.heading(
            "The port to send by to each destination. One that it has no route to is left out.",
        );
        let mut table: Vec<(u16, Port)> = Vec::new();
        for destination in fabric.endpoints() {
            if let Some(first) = routes.to(fabric, destination).first(fabric, endpoint) {
                let port = fabric.tail(first).port;
                self.define(&format!("PORT_TO_{}", c_identifier(fabric.name(destination))), &port);
                table.extend(fabric.ids(destination).map(|id| (id, port)));
            }
        }
        for tree in routes.trees.iter().filter(|tree| tree.sender == endpoint) {
            let Some(&first) = tree.channels.first() else { continue };
            let (group, port) = (&fabric.groups[tree.group], fabric.tail(first).port);
            let name = c_identifier(&group_name(fabric, group));
            self.define(&format!("PORT_FOR_GROUP_{name}"), &port);
            table.push((group.id, port));
        }
        self.heading(
            "The same ports by destination ID, for an array of struct rioroute_destination.",
        );
        let entries = table.iter().map(|&(id, port)| format!("{{{}, {port}}}", width.show(id)));
        self.list("DESTINATION", entries.collect(), "{0, 0}");
    }

    fn add_forwarding(&mut self, words: [u32; 16]) {
        self.heading("The 16 words to write from offset 0xE0 of the DSP's own SRIO registers.");
        let pair = |[wide, narrow]: &[u32; 2]| format!("{wide:#010x}u, {narrow:#010x}u");
        let body = Vec::from_iter(words.as_chunks().0.iter().map(pair)).join(", \\\n    ");
        self.define("FORWARDING", &format_args!("{{ \\\n    {body}}}"));
    }

    /// Defines an initialiser, which is named in the plural, and its count.
    fn list(&mut self, singular: &str, mut items: Vec<String>, zero: &str) {
        self.define(&format!("{singular}_COUNT"), &items.len());
        items.extend(items.is_empty().then(|| zero.to_owned()));
        self.initialiser(&format!("{singular}S"), &items);
    }
}
