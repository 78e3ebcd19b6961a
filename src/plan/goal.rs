//! The state that a fabric is to be brought to.

use std::collections::BTreeSet;

use super::PlanOptions;
use crate::chip::{
    Chip, Image, Lookup, Network, Setting, Value, add_ways_to_switches, encode_all, port_driver,
};
use crate::device::{EndpointKind, Op};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{Channel, Device, Fabric, Outage};
use crate::scheme::Admissible;
use crate::tables::Tables;

/// The state that a fabric is to be brought to.
#[derive(Clone)]
pub(crate) struct Goal<'f> {
    pub fabric: &'f Fabric,
    /// By switch.
    pub chips: Vec<Chip>,
    /// By switch; empty for one that is left alone.
    pub images: Vec<Image>,
    pub outage: Outage,
    /// By link: whether a route, a response or a tree uses it.
    pub links_in_use: Vec<bool>,
    /// The pairs of an endpoint's channel and an ID that have no route, but that the tables connect
    /// for the sake of maintenance responses and port-writes.
    pub replies_only: BTreeSet<(Channel, u16)>,
    /// By switch: the accesses that set its port-write target. Empty if none were asked for.
    pub port_writes: Vec<Vec<Op>>,
    /// The entries that only lead maintenance requests to a switch. A fabric that an earlier
    /// version set up lacks them, and carries its traffic all the same.
    pub switch_entries: Vec<(Device, Setting)>,
    pub warnings: Vec<Diagnostic>,
}

impl<'f> Goal<'f> {
    pub fn new(scheme: &Admissible<'f>, options: &PlanOptions) -> Result<Self> {
        let fabric = scheme.fabric();
        Self::with_outage(scheme, options, options.outage(fabric)?, Chip::all(fabric), &[])
    }

    /// The goal of a scheme when some parts are missing. It fails if the routes need them, if
    /// `options` cut off more than they name, or if the chips cannot hold tables without a loop.
    pub fn with_outage(
        scheme: &Admissible<'f>,
        options: &PlanOptions,
        outage: Outage,
        chips: Vec<Chip>,
        lookups: &[Option<Lookup>],
    ) -> Result<Self> {
        let fabric = scheme.fabric();
        let cut_off = options.judge_cuts(fabric)?;
        let mut tables = Tables::with_outage(fabric, scheme.routes(), &outage)?;
        let reported_to = options.port_writes_to.as_ref().map(|name| fabric.endpoint_named(name));
        let reported_to = reported_to.transpose().map_err(Diagnostic::into_input_error)?;
        reported_to.into_iter().for_each(|sink| tables.add_sink(sink));
        let mut images = encode_all(&tables, &chips, lookups)?;
        let switch_entries =
            add_ways_to_switches(fabric, scheme.routes(), &outage, &chips, &mut images);
        let starts = || fabric.endpoint_outputs();
        let replies_only = (fabric.hosts.iter().map(|host| host.device).chain(reported_to))
            .flat_map(|sink| starts().map(move |start| (start, sink)))
            .filter(|&(start, sink)| !tables.carries(sink, start))
            .filter(|&(start, sink)| tables.response_after(sink, start).is_none())
            .flat_map(|(start, sink)| fabric.ids(sink).map(move |id| (start, id)))
            .collect();
        let links_in_use = tables.links_in_use();
        let mut goal = Self {
            links_in_use,
            replies_only,
            switch_entries,
            ..Self::of_images(fabric, chips, images)
        };
        goal.outage = outage;
        goal.warnings.extend(fabric.tag_warnings());
        let responses = goal.network().response_warning(&tables);
        let warnings = [cut_off, responses, goal.stray_warning(), goal.vendor_warning()];
        goal.warnings.extend(warnings.into_iter().flatten());
        reported_to.into_iter().for_each(|sink| goal.add_port_writes(&tables, sink));
        Ok(goal)
    }

    /// A goal of tables that did not come from routes. The caller has audited them.
    pub fn of_images(fabric: &'f Fabric, chips: Vec<Chip>, images: Vec<Image>) -> Self {
        Self {
            fabric,
            chips,
            images,
            outage: Outage::none(fabric),
            links_in_use: vec![true; fabric.link_count()],
            replies_only: BTreeSet::new(),
            port_writes: Vec::new(),
            switch_entries: Vec::new(),
            warnings: Vec::new(),
        }
    }

    pub fn network(&self) -> Network<'_> {
        Network { fabric: self.fabric, chips: &self.chips, images: &self.images }
    }

    /// Whether the plan may access a device.
    pub fn manages(&self, device: Device) -> bool {
        let fabric = self.fabric;
        !self.outage.lacks(device)
            && (fabric.is_switch(device)
                || fabric.endpoint(device).configure
                || device == fabric.host)
    }

    /// The switch of this name, which must not be among the parts that are left out.
    pub fn managed_switch(&self, name: &str) -> Result<Device> {
        let switch = self.fabric.switch_named(name.trim()).map_err(Diagnostic::into_input_error)?;
        if !self.manages(switch) {
            let cause = format!("`{name}` is among the parts that are left out");
            let remedy = "name another switch, or take it out of --without and --avoid";
            return Err(Error::usage(cause, remedy));
        }
        Ok(switch)
    }

    /// A switch's image without those of the `switch_entries` that `found` lacks. None if it lacks
    /// none.
    pub fn image_without_missing_ways(&self, switch: Device, found: &Image) -> Option<Image> {
        let (chip, mut image) = (&self.chips[switch.index()], None);
        for &(_, entry) in self.switch_entries.iter().filter(|it| it.0 == switch) {
            let drops =
                |input| matches!(found.get(entry, input), Some(Value::Drop | Value::Default));
            if chip.linked.iter().all(drops) {
                let image = image.get_or_insert_with(|| self.images[switch.index()].clone());
                image.set(entry, None, Some(chip.blank_entry()));
            }
        }
        image
    }

    fn stray_warning(&self) -> Option<Diagnostic> {
        let stray = |at: Device| {
            let (chip, image) = (&self.chips[at.index()], &self.images[at.index()]);
            Some((at, chip.stray_id(image).or_else(|| chip.stray_in_domain_zero(image))?))
        };
        let (switch, id) = self.fabric.switches().find_map(stray)?;
        let (name, id) = (self.fabric.name(switch), self.fabric.width.show(id));
        let cause =
            format!("`{name}` cannot drop every unassigned ID: for example, it delivers {id}");
        let note = "the chip looks that ID up in the same entry as an assigned one";
        let remedy = "this is no fault as long as software sends only to assigned IDs; to have the others dropped, keep all IDs below 0x0100";
        Some(Diagnostic::warning("stray-id", cause).note(note).help(remedy))
    }

    /// The warning for a switch whose tables IDT's software would misread.
    fn vendor_warning(&self) -> Option<Diagnostic> {
        let is_beyond = |at: &Device| {
            self.chips[at.index()].uses_table_unknown_to_vendor(&self.images[at.index()])
        };
        let name = self.fabric.name(self.fabric.switches().find(is_beyond)?);
        let cause =
            format!("`{name}` uses level 2 groups other than 0, which no known driver does");
        let note = "IDT's library reads their IDs as dropped, and drops them at its next update";
        let remedy = "this is no fault while only rioroute programs it; keep IDT's software off this switch, or give all IDs one high byte";
        Some(Diagnostic::warning("level-2-group", cause).note(note).help(remedy))
    }

    fn add_port_writes(&mut self, tables: &Tables<'_>, sink: Device) {
        let fabric = self.fabric;
        let ops = |switch: Device| {
            let exit = tables.exit_to_sink(switch, sink);
            port_driver(fabric, switch).send_port_writes_to(fabric, switch, sink, exit)
        };
        self.port_writes = fabric.switches().map(ops).collect();
        self.warnings.extend(fabric.port_write_tag_warning());
        let kind = EndpointKind::described(fabric, sink);
        self.warnings.extend(kind.and_then(|it| it.port_write_warning(fabric.name(sink))));
        if let Some(switch) = fabric.switches().find(|it| self.port_writes[it.index()].is_empty()) {
            let (name, model) = (fabric.name(switch), &fabric.switch(switch).model.name);
            let cause = format!(
                "the port-write target of `{name}` is not set, as no source says where a {model} has that register"
            );
            let remedy = "this is a fault only if you need its reports; then set the target with `rioroute write`, at 0x28 in the Error Management block";
            self.warnings.push(Diagnostic::warning("port-writes", cause).help(remedy));
        }
    }
}
