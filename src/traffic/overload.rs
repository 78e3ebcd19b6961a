//! The messages about rates that do not fit, and about rates that could not be judged.

use super::{ChannelUse, Receiver, Stream};
use crate::error::Diagnostic;
use crate::fabric::{Channel, Fabric};
use crate::limits;
use crate::scheme::Admissible;
use crate::text::counted;

/// How many of a channel's flows a message lists.
const FLOWS_SHOWN: usize = 20;

/// `14.22 Gbit/s`, or `850 Mbit/s`.
pub(crate) fn in_bits_per_second(bits: f64) -> String {
    let units = [("G", 1e9), ("M", 1e6), ("k", 1e3)];
    let (prefix, scale) = units.into_iter().find(|unit| unit.1 <= bits).unwrap_or(("", 1.0));
    let number = format!("{:.2}", bits / scale);
    format!("{} {prefix}bit/s", number.trim_end_matches('0').trim_end_matches('.'))
}

/// `77%`. It is rounded up, so that an overloaded channel is never shown at 100%.
pub(crate) fn in_percent(share: f64) -> String {
    format!("{}%", (100.0 * share - 1e-7).ceil() as u64)
}

/// `1.29`. It is rounded down, so that a headroom below 1 is never shown as 1.
pub(crate) fn in_hundredths(headroom: f64) -> String {
    format!("{:.2}", (100.0 * headroom + 1e-7).floor() / 100.0)
}

/// One warning for all overloads, for the commands that go on in spite of them: a fabric that
/// is too slow for some flows is still better than one that is not set up.
pub(crate) fn overload_warning(scheme: &Admissible<'_>) -> Option<Diagnostic> {
    let (fabric, rates) = (scheme.fabric(), ChannelUse::of(scheme.fabric(), scheme.routes()));
    let overloaded = rates.overloaded();
    let warning =
        Diagnostic::warning("overload", rates.describe_overload(fabric, *overloaded.first()?));
    Some(warning.help(format!(
        "this is a fault: the routes work, but the flows on this channel will not get their rates; \
         `rioroute check` lists the flows of the {}",
        counted(overloaded.len(), "overloaded channel")
    )))
}

impl ChannelUse {
    /// An `overload` error for each of the fullest channels that cannot carry their rates.
    pub fn overloads(&self, fabric: &Fabric) -> Vec<Diagnostic> {
        let overloaded = self.overloaded();
        let shown = overloaded.iter().take(limits::FAULTS_SHOWN);
        let mut faults = Vec::from_iter(shown.map(|&channel| self.overload(fabric, channel)));
        if let left_out @ 1.. = overloaded.len() - faults.len()
            && let Some(last) = faults.pop()
        {
            let others = counted(left_out, "other channel");
            faults.push(last.note(format!("not shown: {others} with a smaller overload")));
        }
        faults
    }

    /// The headroom, and the channel that sets it.
    pub fn describe_headroom(&self, fabric: &Fabric) -> Option<String> {
        let &fullest = self.busiest().first()?;
        Some(format!(
            "{} times the rates: the fullest channel, {}, is at {} of its capacity",
            in_hundredths(self.headroom()?),
            fabric.channel_name(fullest),
            in_percent(self.share(fullest))
        ))
    }

    /// One sentence about an overloaded channel.
    pub fn describe_overload(&self, fabric: &Fabric, channel: Channel) -> String {
        let [from, to] = [channel, channel.reverse()].map(|it| fabric.channel_name(it));
        let (payload, share) = (self.payload(channel), self.share(channel));
        format!(
            "the channel from `{from}` to `{to}` must carry {}, which is {} of its capacity of {}",
            in_bits_per_second(payload),
            in_percent(share),
            in_bits_per_second(payload / share),
        )
    }

    fn overload(&self, fabric: &Fabric, channel: Channel) -> Diagnostic {
        let mut fault = Diagnostic::error("overload", self.describe_overload(fabric, channel));
        for stream in self.flows_on(channel).take(FLOWS_SHOWN) {
            let (name, bytes) = (stream.name(fabric), counted(stream.packet.payload_bytes, "byte"));
            fault = fault.note(format!("{name} sends {} in packets of {bytes}", stream.rate));
        }
        if let others @ 1.. = self.flows_on(channel).skip(FLOWS_SHOWN).count() {
            fault = fault.note(format!("it also carries {}", counted(others, "other flow")));
        }
        let link = fabric.rate(channel).map(|rate| format!(" than {rate}")).unwrap_or_default();
        fault.help(format!(
            "lower these rates, add a link for some of them, or use a faster link{link}"
        ))
    }

    /// Warnings of the rates that `fits` could not judge, for want of a route or of a link rate.
    pub fn doubts(&self, fabric: &Fabric) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        let is_unknown = |&it: &Channel| self.payload(it) > 0.0 && fabric.rate(it).is_none();
        let mut unknown = fabric.channels().filter(is_unknown);
        if let Some(first) = unknown.next() {
            let cause = format!(
                "the rates are not checked on {} whose link has no rate, such as `{}`",
                counted(1 + unknown.count(), "channel"),
                fabric.channel_name(first)
            );
            let remedy = "this is no fault, but an overload there would go unnoticed; \
                          set `link_rate` in the fabric file, for example to \"4x 5.0 Gbaud\"";
            warnings.push(Diagnostic::warning("no-link-rate", cause).help(remedy));
        }
        let is_unrouted = |it: &&Stream| {
            matches!(it.to, Receiver::Endpoint(_)) && self.channels_of(it).is_empty()
        };
        let mut unrouted = self.streams().iter().filter(is_unrouted);
        if let Some(first) = unrouted.next() {
            let cause = format!(
                "no route carries {} with a rate, such as {}",
                counted(1 + unrouted.count(), "flow"),
                first.name(fabric)
            );
            let remedy = "this is a fault unless you left them out on purpose, and their rates \
                          are not counted; `rioroute route --routes` adds the missing routes";
            warnings.push(Diagnostic::warning("unrouted-flow", cause).help(remedy));
        }
        warnings
    }
}
