//! The rows of one switch.

use super::{Action, Entry, Need, Row, Tables};
use crate::fabric::{Channel, Device, Port, PortSet};

impl Tables<'_> {
    /// Endpoints' and groups' rows, by rising ID.
    pub fn rows(&self, switch: Device) -> Vec<Row> {
        self.rows_of(switch, self.fabric.switch(switch).per_port_tables)
    }

    /// The rows that a switch would have with a table for each input.
    pub fn rows_by_input(&self, switch: Device) -> Vec<Row> {
        self.rows_of(switch, true)
    }

    fn rows_of(&self, switch: Device, by_input: bool) -> Vec<Row> {
        let mut rows = Vec::new();
        for endpoint in self.fabric.endpoints() {
            let row = self.unicast_row(switch, endpoint, by_input);
            if !row.entries.is_empty() {
                let more_ids = self.fabric.endpoint(endpoint).more_ids.iter();
                rows.extend(more_ids.map(|&id| Row { id, entries: row.entries.clone() }));
                rows.push(row);
            }
        }
        rows.extend(self.group_rows_of(switch, by_input));
        rows.sort_by_key(|row| row.id);
        rows
    }

    fn unicast_row(&self, switch: Device, destination: Device, by_input: bool) -> Row {
        let fabric = self.fabric;
        let funnel = self.routes.to(fabric, destination);
        let leads_to_it = |output: Channel| fabric.head(output).device == destination;
        let is_absent = self.outage.lacks(destination);
        let has_empty_slot = is_absent && fabric.outputs(switch).any(leads_to_it);
        let reply = if is_absent { None } else { self.exit_to_sink(switch, destination) };
        let entry = |output: Channel| {
            let (input, source) = (output.reverse(), fabric.head(output).device);
            let is_stray_source = !fabric.is_switch(source)
                && source != destination
                && !is_absent
                && !self.outage.lacks(source);
            let (action, need) = if self.carries(destination, input) {
                (Action::Forward(fabric.tail(funnel.next(fabric, input)?).port), Need::Route)
            } else if let Some(next) = self.response_after(destination, input) {
                (Action::Forward(fabric.tail(next).port), Need::Response)
            } else if let Some(port) = reply {
                (Action::Forward(port), Need::Reply)
            } else if has_empty_slot || (is_stray_source && funnel.first(fabric, source).is_none())
            {
                (Action::Drop, Need::Fence)
            } else {
                return None;
            };
            Some(Entry { input: Some(fabric.tail(output).port), action, need })
        };
        let entries = fabric.outputs(switch).filter_map(entry);
        let entries = if by_input {
            entries.collect()
        } else {
            Vec::from_iter(entries.min_by_key(|it| it.need).map(|it| Entry { input: None, ..it }))
        };
        Row { id: fabric.id(destination), entries }
    }

    /// The groups' rows, by rising ID.
    pub fn group_rows(&self, switch: Device) -> Vec<Row> {
        self.group_rows_of(switch, self.fabric.switch(switch).per_port_tables)
    }

    fn group_rows_of(&self, switch: Device, by_input: bool) -> Vec<Row> {
        let chip = self.fabric.switch(switch);
        let copies = &self.copies[switch.index()];
        let entry = |input: Option<Port>, ports: Option<PortSet>| match ports {
            Some(ports) => Entry { input, action: Action::Replicate(ports), need: Need::Route },
            None => Entry { input, action: Action::Drop, need: Need::Fence },
        };
        let entries = |group: usize| {
            if by_input && chip.model.facts().has_per_port_masks {
                let inputs = self.fabric.linked_ports(switch).iter();
                inputs.map(|it| entry(Some(it), copies.get(&(group, it)).copied())).collect()
            } else {
                let of_group = copies.range((group, 0)..=(group, Port::MAX));
                vec![entry(None, of_group.map(|(_, &ports)| ports).reduce(PortSet::union))]
            }
        };
        let groups = self.fabric.groups.iter().enumerate();
        groups.map(|(index, group)| Row { id: group.id, entries: entries(index) }).collect()
    }
}
