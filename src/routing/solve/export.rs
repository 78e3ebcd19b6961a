//! From the router's terms to `Routes`.

use super::Solution;
use crate::fabric::{Channel, Device, Port};
use crate::routing::model::{Exits, Node, Problem, Slot, Target};
use crate::scheme::{Funnel, Routes, commonest_exit};

impl Solution<'_> {
    pub fn routes(&self) -> Routes {
        let Problem { net, demand, .. } = self.problem;
        let fabric = net.fabric;
        let mut routes = Routes { trees: self.trees.clone(), ..Routes::empty(fabric) };
        routes.left_out = net.left_out.clone();
        // Where all pairs are routed, most routes start the same way whatever their destination.
        let is_dense = demand.is_all_pairs() && demand.is_one_piece;
        let mut template = Funnel::empty(fabric);
        if is_dense {
            for source in fabric.endpoints() {
                template.set_start(
                    fabric,
                    source,
                    net.uplink(source).map(|it| fabric.tail(it).port),
                );
            }
        }
        for (target, exits) in demand.targets.iter().zip(&self.exits) {
            let mut shared = template.clone();
            net.switches().for_each(|switch| self.set_exits(&mut shared, exits, switch));
            for &member in &target.members {
                let mut funnel = shared.clone();
                let sources = match is_dense {
                    true => {
                        (net.switch_count()..net.node_count()).map(|it| net.device(it)).collect()
                    }
                    false => demand.sources(fabric, member),
                };
                for source in sources {
                    funnel.set_start(fabric, source, self.first_port(target, exits, source));
                }
                funnel.set_start(fabric, member, None);
                if let Some(last) = net.uplink(member).map(|uplink| fabric.head(uplink)) {
                    funnel.set_exit(last.device, last.port);
                }
                routes.funnels[fabric.endpoint_index(member)] = funnel;
            }
        }
        routes
    }

    fn exit_port(&self, exits: &Exits, slot: Slot) -> Option<Port> {
        let Problem { net, slots, .. } = self.problem;
        Some(net.fabric.tail(net.hops[exits.get(net, slots, slot)?].channel).port)
    }

    fn first_port(&self, target: &Target, exits: &Exits, source: Device) -> Option<Port> {
        let Problem { net, slots, .. } = self.problem;
        let slot = slots.of_source(net, source)?;
        let (exit, Some(uplink)) = (self.exit_port(exits, slot), net.uplink(source)) else {
            return self.exit_port(exits, slot);
        };
        (exit.is_some() || slots.node(slot) == target.root).then(|| net.fabric.tail(uplink).port)
    }

    /// A split switch's usual exit is the one that most inputs take.
    fn set_exits(&self, funnel: &mut Funnel, exits: &Exits, switch: Node) {
        let Problem { net, slots, .. } = self.problem;
        let (fabric, device) = (net.fabric, net.device(switch));
        if !slots.is_split(switch) {
            let exit = slots.of_node(switch).find_map(|slot| self.exit_port(exits, slot));
            return exit.into_iter().for_each(|port| funnel.set_exit(device, port));
        }
        let choice = |input: Channel| {
            let source = fabric.tail(input).device;
            let slot = match net.hop_of(input) {
                Some(hop) => slots.after(hop),
                None if net.usable[input.index()] => slots.of_source(net, source)?,
                None => return None,
            };
            Some((input, self.exit_port(exits, slot)?))
        };
        let choices: Vec<(Channel, Port)> = fabric.inputs(device).filter_map(choice).collect();
        if !choices.is_empty() {
            let usual = commonest_exit(&choices);
            funnel.set_exit(device, usual);
            for (input, port) in choices.into_iter().filter(|&(_, port)| port != usual) {
                funnel.set_exception(input, port);
            }
        }
    }
}
