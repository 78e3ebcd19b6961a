//! How much of each channel's capacity the rates of the fabric file take.

use serde::Serialize;

use super::load::BUSIEST_SHOWN;
use crate::design::table::Table;
use crate::fabric::{Channel, Fabric};
use crate::scheme::Routes;
use crate::traffic::{ChannelUse, has_rates, in_bits_per_second, in_percent};

#[derive(Debug, Serialize)]
pub(super) struct Rates {
    fullest: Option<String>,
    overloaded_channels: usize,
    /// By channel.
    channels: Vec<ChannelRate>,
    #[serde(skip)]
    pub headroom: Option<f64>,
    /// The names and values of the first table.
    #[serde(skip)]
    facts: Vec<(&'static str, String)>,
    /// The fullest first.
    #[serde(skip)]
    busiest: Vec<Channel>,
}

#[derive(Debug, Serialize)]
struct ChannelRate {
    from: String,
    to: String,
    payload_bits_per_second: f64,
    /// 1 is full. None if the link has no rate.
    capacity_used: Option<f64>,
}

impl Rates {
    /// The use of the channels, if some flow or group has a rate.
    pub fn of(fabric: &Fabric, routes: &Routes) -> Option<Self> {
        if !has_rates(fabric) {
            return None;
        }
        let rates = ChannelUse::of(fabric, routes);
        let (busiest, overloaded_channels) = (rates.busiest(), rates.overloaded().len());
        let mut facts = Vec::from_iter(rates.describe_headroom(fabric).map(|it| ("headroom", it)));
        if overloaded_channels > 0 {
            facts.push(("overloaded channels", overloaded_channels.to_string()));
        }
        facts.extend(rates.doubts(fabric).iter().map(|it| ("left out", it.message().to_owned())));
        let channel_rate = |channel: Channel| ChannelRate {
            from: fabric.channel_name(channel),
            to: fabric.channel_name(channel.reverse()),
            payload_bits_per_second: rates.payload(channel),
            capacity_used: fabric.rate(channel).map(|_| rates.share(channel)),
        };
        Some(Self {
            fullest: busiest.first().map(|&channel| fabric.channel_name(channel)),
            overloaded_channels,
            channels: fabric.channels().map(channel_rate).collect(),
            headroom: rates.headroom(),
            facts,
            busiest,
        })
    }

    pub(super) fn tables(&self) -> [Table; 2] {
        let mut summary = Table::new("Under the file's rates", &[]);
        self.facts.iter().for_each(|(name, value)| summary.fact(name, value));
        let mut fullest =
            Table::new("Fullest channels", &["from", "to", "payload", "capacity used"]);
        for channel in self.busiest.iter().take(BUSIEST_SHOWN) {
            let it = &self.channels[channel.index()];
            let payload = in_bits_per_second(it.payload_bits_per_second);
            fullest.row([&it.from, &it.to, &payload, &in_percent(it.capacity_used.unwrap_or(0.0))]);
        }
        [summary, fullest]
    }
}
