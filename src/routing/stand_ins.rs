//! Carrying routes between a fabric and the one in which switches stand in for its forwarding
//! endpoints.

use super::RouteOptions;
use crate::fabric::{Channel, Device, FORWARDING_PORTS, Fabric, Outage};
use crate::scheme::{Funnel, MulticastTree, Routes};

/// A fabric as the router sees it, numbered as `Fabric::with_stand_ins` says.
pub(super) struct View<'f> {
    real: &'f Fabric,
    pub fabric: Fabric,
    /// The forwarding endpoints of the real fabric.
    forwarders: Vec<Device>,
}

impl<'f> View<'f> {
    pub fn new(real: &'f Fabric) -> Self {
        Self { real, fabric: real.with_stand_ins(), forwarders: real.forwarders().collect() }
    }

    /// The number here of a real endpoint.
    fn endpoint(&self, real: Device) -> Device {
        Device(real.0 + self.forwarders.len() as u32)
    }

    fn real_endpoint(&self, endpoint: Device) -> Device {
        Device(endpoint.0 - self.forwarders.len() as u32)
    }

    /// The switch that stands in for a real device, if that forwards.
    fn stand_in(&self, real: Device) -> Option<Device> {
        let place = self.forwarders.binary_search(&real).ok()?;
        Some(Device((self.real.switch_count() + place) as u32))
    }

    /// The channel from the stand-in of a real device to the endpoint itself.
    fn inward(&self, real: Device) -> Option<Channel> {
        self.fabric.channel_from(self.stand_in(real)?, FORWARDING_PORTS)
    }

    pub fn outage(&self, real: &Outage) -> Outage {
        let (fabric, mut outage) = (&self.fabric, Outage::none(&self.fabric));
        self.real.links().filter(|&link| real.cuts(link)).for_each(|link| outage.add_link(link));
        for device in self.real.devices() {
            if self.real.outputs(device).all(|link| real.cuts(link)) {
                self.inward(device).into_iter().for_each(|link| outage.add_link(link));
            }
            if real.lacks(device) {
                let own = if self.real.is_switch(device) { device } else { self.endpoint(device) };
                self.stand_in(device)
                    .into_iter()
                    .chain([own])
                    .for_each(|it| outage.add_device(fabric, it));
            }
        }
        outage
    }

    /// The options with their routes carried over. Their outages are left as they are, as only
    /// `route` itself reads those.
    pub fn options(&self, real: &RouteOptions) -> RouteOptions {
        let [given, previous] =
            [&real.given, &real.previous].map(|it| it.as_ref().map(|routes| self.routes(routes)));
        RouteOptions { given, previous, ..real.clone() }
    }

    fn routes(&self, real: &Routes) -> Routes {
        let funnels = self.real.endpoints().zip(&real.funnels);
        Routes {
            remarks: Default::default(),
            funnels: funnels
                .map(|(destination, funnel)| self.funnel(destination, funnel))
                .collect(),
            trees: real.trees.iter().map(|tree| self.tree(tree)).collect(),
            left_out: real.left_out.iter().map(|&it| self.endpoint(it)).collect(),
        }
    }

    /// The routes of a real funnel, as the router sees them. It leaves out an endpoint's own route
    /// if that starts by another port than it forwards by.
    fn funnel(&self, destination: Device, real: &Funnel) -> Funnel {
        let mut funnel = self.with_exits_of_switches(real, &self.fabric);
        for source in self.real.endpoints() {
            let mut start = real.first(self.real, source).map(|it| self.real.tail(it).port);
            if let Some(stand_in) = self.stand_in(source) {
                let own = (source == destination).then_some(FORWARDING_PORTS);
                let exit = own.or(real.exit(source)).or(start);
                exit.into_iter().for_each(|port| funnel.set_exit(stand_in, port));
                start = (start.is_some() && start == exit).then_some(0);
            }
            funnel.set_start(&self.fabric, self.endpoint(source), start);
        }
        funnel
    }

    fn tree(&self, real: &MulticastTree) -> MulticastTree {
        let mut channels = Vec::new();
        if !real.channels.is_empty() {
            channels.extend(self.inward(real.sender).map(Channel::reverse));
        }
        channels.extend(&real.channels);
        channels
            .extend(real.channels.iter().filter_map(|&it| self.inward(self.real.head(it).device)));
        MulticastTree { group: real.group, sender: self.endpoint(real.sender), channels }
    }

    pub fn real_routes(&self, routes: &Routes) -> Routes {
        let real_tree = |tree: &MulticastTree| {
            let mut real =
                MulticastTree { sender: self.real_endpoint(tree.sender), ..tree.clone() };
            real.channels.retain(|channel| channel.index() < self.real.channel_count());
            real.arrange(self.real);
            real
        };
        Routes {
            remarks: Default::default(),
            funnels: routes.funnels.iter().map(|funnel| self.real_funnel(funnel)).collect(),
            trees: routes.trees.iter().map(real_tree).collect(),
            left_out: routes.left_out.iter().map(|&it| self.real_endpoint(it)).collect(),
        }
    }

    fn real_funnel(&self, funnel: &Funnel) -> Funnel {
        let mut real = self.with_exits_of_switches(funnel, self.real);
        for source in self.real.endpoints() {
            let first = funnel.first(&self.fabric, self.endpoint(source));
            let mut start = first.map(|it| self.fabric.tail(it).port);
            if let Some(stand_in) = self.stand_in(source) {
                let exit = funnel.exit(stand_in).filter(|&port| port != FORWARDING_PORTS);
                exit.into_iter().for_each(|port| real.set_exit(source, port));
                start = start.and(exit);
            }
            real.set_start(self.real, source, start);
        }
        real
    }

    /// A funnel of `fabric` that has the exits of the real switches, and nothing else.
    fn with_exits_of_switches(&self, other: &Funnel, fabric: &Fabric) -> Funnel {
        let mut funnel = Funnel::empty(fabric);
        for switch in self.real.switches() {
            other.exit(switch).into_iter().for_each(|port| funnel.set_exit(switch, port));
        }
        other.exceptions().iter().for_each(|&(input, port)| funnel.set_exception(input, port));
        funnel
    }
}
