//! Endpoints that pass on packets which are not for them.

use super::{
    Catalog, Channel, Device, End, Fabric, LinkRate, Node, Port, Switch, generic_model_name,
};

/// A KeyStone's forwarding entries name their output port in two bits (TI's `keystone_rio.h`).
pub(crate) const FORWARDING_PORTS: Port = 4;

impl Fabric {
    /// Whether the device is an endpoint with `forwards = true`.
    pub(crate) fn is_forwarder(&self, device: Device) -> bool {
        !self.is_switch(device) && self.endpoint(device).forwards
    }

    pub(crate) fn forwarders(&self) -> impl Iterator<Item = Device> + '_ {
        self.endpoints().filter(|&endpoint| self.endpoint(endpoint).forwards)
    }

    pub(crate) fn has_forwarders(&self) -> bool {
        self.has_forwarders
    }

    /// Whether a route may cross the device. Maintenance packets and multicast cross only switches.
    pub(crate) fn relays(&self, device: Device) -> bool {
        self.is_switch(device) || self.has_forwarders && self.endpoint(device).forwards
    }

    /// Whether an endpoint lies so far behind forwarding endpoints that the host can read neither
    /// end of any of its links. Nothing shows whether it is there.
    pub(crate) fn is_hidden(&self, device: Device) -> bool {
        let sets_itself_up =
            |it: Device| !self.is_switch(it) && !self.endpoint(it).configure && it != self.host;
        self.has_forwarders
            && sets_itself_up(device)
            && self.outputs(device).all(|link| sets_itself_up(self.head(link).device))
    }

    /// Whether routes that cross the device may leave it differently for each input.
    pub(crate) fn routes_by_input(&self, device: Device) -> bool {
        self.is_switch(device) && self.switch(device).per_port_tables
    }

    /// Whether a packet on `input` enters a forwarding endpoint from which some path leads on to
    /// `destination`. Only that endpoint's software knows if its ranges send the packet there.
    pub(crate) fn may_be_forwarded_to(&self, input: Channel, destination: Device) -> bool {
        if !self.is_forwarder(self.head(input).device) {
            return false;
        }
        let mut is_seen = vec![false; self.device_count()];
        let mut pending = vec![input];
        while let Some(channel) = pending.pop() {
            let device = self.head(channel).device;
            if device == destination {
                return true;
            }
            if self.relays(device) && !std::mem::replace(&mut is_seen[device.index()], true) {
                pending.extend(self.outputs(device).filter(|&it| it != channel.reverse()));
            }
        }
        false
    }

    /// The fabric as the router sees it. The links of each forwarding endpoint go to a switch of
    /// type A that stands in for it, and the endpoint hangs on port `FORWARDING_PORTS` of that.
    ///
    /// Switches and channels keep their numbers. The stand-ins follow the switches and their links
    /// follow the links, both in the order of the endpoints.
    pub(crate) fn with_stand_ins(&self) -> Self {
        let forwarders = Vec::from_iter(self.forwarders());
        let shifted = |endpoint: Device| Device(endpoint.0 + forwarders.len() as u32);
        let mut fabric = self.clone();
        fabric.has_forwarders = false;
        fabric.shut_links.clear();
        fabric.by_name.clear();
        fabric.connectors = Default::default();
        for end in fabric.tails.iter_mut().filter(|end| !self.is_switch(end.device)) {
            end.device = match forwarders.binary_search(&end.device) {
                Ok(index) => Device((self.switch_count() + index) as u32),
                Err(_) => shifted(end.device),
            };
        }
        let host = |end: End| End {
            device: shifted(end.device),
            port: if self.is_forwarder(end.device) { 0 } else { end.port },
        };
        fabric.hosts = self.hosts.iter().copied().map(host).collect();
        let at_work = host(self.tail(self.host_channel()));
        (fabric.host, fabric.host_port) = (at_work.device, at_work.port);
        let in_groups =
            fabric.groups.iter_mut().flat_map(|it| it.senders.iter_mut().chain(&mut it.members));
        let in_flows = fabric.flows.iter_mut().flat_map(|it| [&mut it.from, &mut it.to]);
        in_groups.chain(in_flows).for_each(|endpoint| *endpoint = shifted(*endpoint));

        // The router crosses an optional switch only where it has to, which suits a DSP as well.
        let stand_in = |&it: &Device| Node { optional: true, ..self.node(it).clone() };
        let at = self.switch_count();
        fabric.nodes.splice(at..at, forwarders.iter().map(stand_in));
        let model = Catalog::built_in().find(generic_model_name(false)).expect("it is built in");
        let switch = Switch {
            model: model.clone(),
            ports: (0..=FORWARDING_PORTS).collect(),
            per_port_tables: false,
            layout: None,
            is_stand_in: true,
            i2c: None,
        };
        fabric.switches.resize(at + forwarders.len(), switch);
        // The way into the DSP itself is no bottleneck.
        let rate = self.rates.iter().any(Option::is_some).then_some(LinkRate::FASTEST);
        for (stand_in, &endpoint) in (at as u32..).map(Device).zip(&forwarders) {
            fabric.endpoints[self.endpoint_index(endpoint)].forwards = false;
            fabric.nodes[shifted(endpoint).index()].outputs.clear();
            let inner = End { device: stand_in, port: FORWARDING_PORTS };
            fabric.add_link([inner, End { device: shifted(endpoint), port: 0 }], rate);
        }
        fabric
    }
}
