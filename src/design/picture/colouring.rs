//! The shade of each channel: by its share of capacity if the file has rates, else by its load.

use super::shade::{IDLE, OF_BUSIEST, OF_CAPACITY, OVERLOADED, Shade, UNRATED, on_scale};
use crate::design::report::Load;
use crate::design::table::decimal;
use crate::fabric::Channel;
use crate::scheme::Admissible;
use crate::text::counted;
use crate::traffic::{ChannelUse, TrafficPattern, in_bits_per_second, in_percent};

#[derive(Debug)]
pub(super) struct Colouring {
    /// What the shades stand for.
    pub title: String,
    pub scale: Vec<Shade>,
    /// By channel: its shade, and its figures in words.
    pub channels: Vec<(Shade, String)>,
}

impl Colouring {
    /// Shades every channel. `chosen` is the traffic that the user asked for in place of the
    /// file's.
    pub fn new(scheme: &Admissible<'_>, load: &Load, chosen: Option<TrafficPattern>) -> Self {
        let (fabric, routes) = (scheme.fabric(), scheme.routes());
        let mut trees = vec![0_usize; fabric.channel_count()];
        routes.trees.iter().flat_map(|tree| &tree.channels).for_each(|it| trees[it.index()] += 1);
        let rates = ChannelUse::of(fabric, routes);
        let is_of_the_file = matches!(chosen, None | Some(TrafficPattern::Flows));
        let mut colouring = if is_of_the_file && rates.headroom().is_some() {
            Self::by_capacity(scheme, &rates, load, &trees)
        } else {
            Self::by_load(scheme, load)
        };
        for (channel, (_, figures)) in colouring.channels.iter_mut().enumerate() {
            let mut users = counted(load.channels[channel].routes, "route");
            if trees[channel] > 0 {
                users += &format!(", {}", counted(trees[channel], "multicast tree"));
            }
            *figures = format!("{users}, {figures}");
        }
        colouring
    }

    /// Shades by the share of capacity. `trees` counts the multicast trees on each channel.
    fn by_capacity(
        scheme: &Admissible<'_>,
        rates: &ChannelUse,
        load: &Load,
        trees: &[usize],
    ) -> Self {
        let fabric = scheme.fabric();
        let describe = |channel: Channel| {
            let (share, payload) =
                (rates.share(channel), in_bits_per_second(rates.payload(channel)));
            let has_flow = !fabric.flows.is_empty() && load.channels[channel.index()].load > 0.0;
            if share == 0.0 && (has_flow || trees[channel.index()] > 0) {
                return (UNRATED, "no rate is given for its traffic or its link".to_owned());
            }
            let figures = format!("{payload}, {} of its capacity", in_percent(share));
            (on_scale(&OF_CAPACITY, share), figures)
        };
        let mut channels = Vec::from_iter(fabric.channels().map(describe));
        rates.overloaded().iter().for_each(|it| channels[it.index()].0 = OVERLOADED);
        let mut scale = [&[IDLE][..], &OF_CAPACITY, &[OVERLOADED]].concat();
        if channels.iter().any(|it| it.0.label == UNRATED.label) {
            scale.push(UNRATED);
        }
        let title = "Share of each channel's capacity that the flows and multicast groups use";
        Self { title: title.to_owned(), scale, channels }
    }

    fn by_load(scheme: &Admissible<'_>, load: &Load) -> Self {
        let fabric = scheme.fabric();
        let mut loads = Vec::from_iter(load.channels.iter().map(|it| it.load));
        for tree in &scheme.routes().trees {
            // A tree weighs what a flow does: its rate in Gbit/s, or else 1.
            let weight = match fabric.groups[tree.group].rate {
                Some(rate) if load.pattern == TrafficPattern::Flows => {
                    rate.bits_per_second() as f64 / 1e9
                }
                _ => 1.0,
            };
            tree.channels.iter().for_each(|it| loads[it.index()] += weight);
        }
        let has_link_rates = fabric.links().all(|link| fabric.rate(link).is_some());
        let time_taken = |channel: Channel| {
            let rate = if has_link_rates { fabric.rate(channel) } else { None };
            loads[channel.index()] / rate.map_or(1.0, |it| f64::from(it.megabits_per_second()))
        };
        let longest = fabric.channels().map(time_taken).fold(f64::MIN_POSITIVE, f64::max);
        let describe = |channel: Channel| {
            let (share, load) = (time_taken(channel) / longest, decimal(loads[channel.index()]));
            let figures = format!("load {load}, {} of the busiest", in_percent(share));
            (on_scale(&OF_BUSIEST, share), figures)
        };
        let multicast = if fabric.groups.is_empty() { "" } else { " and multicast" };
        let traffic = load.pattern.adjective();
        Self {
            title: format!(
                "Load under {traffic} traffic{multicast}, relative to the busiest channel"
            ),
            scale: [&[IDLE][..], &OF_BUSIEST].concat(),
            channels: fabric.channels().map(describe).collect(),
        }
    }
}
