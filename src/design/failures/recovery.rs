//! The fabric that is left after a failure, and its routes.

use super::Part;
use crate::error::{Diagnostic, Result};
use crate::fabric::{Channel, Description, Device, Fabric};
use crate::routing::RouteOptions;
use crate::scheme::{Admissible, Funnel, MulticastTree, Routes};

/// Whatever the host can no longer reach is left out, since nothing can be written to it.
pub(crate) struct Recovery {
    pub description: Description,
    pub fabric: Fabric,
    pub routes: Routes,
}

impl Recovery {
    pub fn new(before: &Admissible<'_>, part: Part, options: &RouteOptions) -> Result<Self> {
        let whole = before.fabric();
        if part.takes_down(whole, whole.host_channel()) {
            let port = whole.channel_name(whole.host_channel());
            let cause = format!("this failure cuts off `{port}`, so no script could be sent");
            return Err(Diagnostic::error("host-cut-off", cause)
                .help("name another endpoint, or another of the host's ports, as `host`")
                .into_verdict());
        }
        let reached = part.reach_of_host(whole);
        let is_left = |link: Channel| {
            let ends = [whole.tail(link), whole.head(link)];
            !part.takes_down(whole, link) && ends.iter().all(|end| reached[end.device.index()])
        };
        let mut options = options.clone();
        options.avoided_links.extend(whole.links().filter(|&link| !is_left(link)));
        let routes = part.reroute(whole, before.routes(), &options)?;
        let description = whole.description_with_only(is_left);
        let fabric = description.build("the fabric after the failure")?;
        let routes = Renumbering::new(whole, &fabric).routes(&routes);
        Ok(Self { description, fabric, routes })
    }

    /// Names the devices that the failure takes with it, if there are any.
    pub fn losses(&self, whole: &Fabric, part: Part) -> Option<Diagnostic> {
        const MOST_NAMED: usize = 20;
        let is_lost =
            |&it: &Device| self.fabric.same_as(whole, it).is_none() && part != Part::Switch(it);
        let lost: Vec<&str> = whole.devices().filter(is_lost).map(|it| whole.name(it)).collect();
        let more = if lost.len() > MOST_NAMED { " and more" } else { "" };
        let names = lost[..lost.len().min(MOST_NAMED)].join(", ");
        let cause = format!("this failure cuts the host off from {names}{more}");
        let remedy = "the script leaves them as they are, and takes their routes out of the rest";
        (!lost.is_empty()).then(|| Diagnostic::warning("cut-off", cause).help(remedy))
    }
}

/// From a fabric's devices and channels to those of what is left of it.
struct Renumbering<'a> {
    whole: &'a Fabric,
    left: &'a Fabric,
    /// By device of `whole`.
    devices: Vec<Option<Device>>,
    /// By channel of `whole`.
    channels: Vec<Option<Channel>>,
}

impl<'a> Renumbering<'a> {
    fn new(whole: &'a Fabric, left: &'a Fabric) -> Self {
        let devices = whole.devices().map(|it| left.same_as(whole, it)).collect();
        let channels = whole.channels().map(|it| left.same_channel_as(whole, it)).collect();
        Self { whole, left, devices, channels }
    }

    /// They use only what is left.
    fn routes(&self, routes: &Routes) -> Routes {
        let destinations = self.whole.endpoints().filter(|it| self.devices[it.index()].is_some());
        Routes {
            funnels: destinations.map(|it| self.funnel(routes.to(self.whole, it))).collect(),
            trees: routes.trees.iter().filter_map(|tree| self.tree(tree)).collect(),
        }
    }

    fn funnel(&self, old: &Funnel) -> Funnel {
        let (whole, mut new) = (self.whole, Funnel::empty(self.left));
        for (was, device) in whole.devices().filter_map(|it| Some((it, self.devices[it.index()]?)))
        {
            if !whole.is_switch(was) {
                new.set_start(
                    self.left,
                    device,
                    old.first(whole, was).map(|it| whole.tail(it).port),
                );
            } else if let Some(port) = old.exit(was) {
                new.set_exit(device, port);
            }
        }
        for &(input, port) in old.exceptions() {
            if let Some(input) = self.channels[input.index()] {
                new.set_exception(input, port);
            }
        }
        new
    }

    fn tree(&self, tree: &MulticastTree) -> Option<MulticastTree> {
        let id = self.whole.groups[tree.group].id;
        Some(MulticastTree {
            group: self.left.groups.binary_search_by_key(&id, |group| group.id).ok()?,
            sender: self.devices[tree.sender.index()]?,
            channels: tree.channels.iter().filter_map(|it| self.channels[it.index()]).collect(),
        })
    }
}
