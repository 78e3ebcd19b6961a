//! Converts a configuration of IDT's fabric management daemon into a fabric and its routes.

mod conf;
mod describe;
mod forwarding;
mod multicast;
mod remarks;
mod review;
mod strays;
mod unicast;

use std::io::{self, Write};
use std::str::FromStr;

use crate::error::{Diagnostic, Result};
use crate::fabric::{Catalog, Description, Fabric, Model};
use crate::scheme::{Findings, Routes};
use crate::text::Source;
use forwarding::Forwarding;

/// `NAME=MODEL`: the model of the switches that have that name or type.
#[derive(Clone)]
pub(crate) struct ModelChoice {
    switch: String,
    model: &'static Model,
}

/// What a configuration comes to.
pub(crate) struct Imported {
    pub description: Description,
    pub fabric: Fabric,
    routes: Routes,
    pub route_count: u64,
    /// The faulty routes, as lines of a routes file.
    pub refused: Vec<String>,
    /// Where the result lacks something that the file meant, or can deadlock.
    pub faults: Vec<Diagnostic>,
    /// Faults of the file that the result does not inherit.
    pub warnings: Vec<Diagnostic>,
}

/// Fails only if no valid fabric can be made of the file.
pub(crate) fn import(source: &Source, models: &[ModelChoice]) -> Result<Imported> {
    let mut conf = conf::parse(source)?;
    let mut warnings = std::mem::take(&mut conf.warnings);
    let mut description =
        describe::describe(&conf, models, &mut warnings).map_err(Diagnostic::into_input_error)?;
    let name = format!("the fabric of {}", source.name);
    // Groups change no device's or channel's number, so what is traced here holds with them.
    let without_groups = description.build(&name)?;
    let forwarding = Forwarding::new(&conf, &without_groups);
    let multicast = multicast::find_groups(&forwarding).map_err(Diagnostic::into_input_error)?;
    let unicast = unicast::trace_pairs(&forwarding);
    warnings.extend(review::review(&forwarding));
    warnings.extend(strays::unreachable_switches(&forwarding));
    warnings.extend(strays::loops(&forwarding));
    warnings.extend(multicast.warnings);

    description.multicast = multicast.groups;
    let fabric = description.build(&name)?;
    let routes = Routes { trees: multicast.trees, ..unicast.routes };
    let mut faults = [unicast.faults, multicast.faults].concat();
    faults.extend(Findings::of(&fabric, &routes).deadlocks.iter().map(|it| it.diagnostic(&fabric)));
    let (route_count, refused) = (unicast.route_count, unicast.refused);
    Ok(Imported { description, fabric, routes, route_count, refused, faults, warnings })
}

impl Imported {
    /// The sound routes, and then the faulty ones as comments.
    pub fn write_routes(&self, out: &mut dyn Write) -> io::Result<()> {
        self.routes.write(&self.fabric, out)?;
        if !self.refused.is_empty() {
            writeln!(out, "\n# The daemon's tables also give these, which are not routes.")?;
        }
        self.refused.iter().try_for_each(|line| writeln!(out, "# {line}"))
    }
}

impl ModelChoice {
    fn is_for(&self, name_or_type: &str) -> bool {
        self.switch.eq_ignore_ascii_case(name_or_type)
    }
}

impl FromStr for ModelChoice {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (switch, model) = text.rsplit_once('=').ok_or("write NAME=MODEL")?;
        let unknown = || format!("unknown model `{model}`; `rioroute chips` lists the models");
        let model = Catalog::built_in().find(model).ok_or_else(unknown)?;
        Ok(Self { switch: switch.trim().to_owned(), model })
    }
}
