//! How long a packet takes along some channels, when nothing else is in its way.

use serde::Serialize;

use crate::fabric::{Channel, Fabric};

/// What a packet's time depends on besides the links. The fields' names are keys of a report's JSON.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Timing {
    pub packet_bytes: u16,
    /// What a switch takes to route a header.
    pub switch_delay_ns: u16,
}

/// How long one byte takes on each channel of a fabric.
pub(crate) struct LinkTimes<'f> {
    fabric: &'f Fabric,
    /// By channel.
    byte_ns: Vec<f64>,
}

/// Some channels in a row, reduced to what the time along them depends on.
#[derive(Clone, Copy, Default)]
pub(crate) struct Transit {
    /// The time for one byte to cross them all.
    byte_ns: f64,
    /// The time for one byte to cross the slowest.
    slowest_byte_ns: f64,
    /// The channels that leave a switch, or an endpoint that forwards.
    switches: u32,
}

impl<'f> LinkTimes<'f> {
    /// The times, if every link has a rate.
    pub fn of(fabric: &'f Fabric) -> Option<Self> {
        let byte_ns = |it| Some(8000.0 / f64::from(fabric.rate(it)?.megabits_per_second()));
        Some(Self { fabric, byte_ns: fabric.channels().map(byte_ns).collect::<Option<_>>()? })
    }

    /// The transit that crosses `channel`, and then `rest`.
    pub fn prepend(&self, channel: Channel, rest: Transit) -> Transit {
        let byte_ns = self.byte_ns[channel.index()];
        let leaves_switch = self.fabric.relays(self.fabric.tail(channel).device);
        Transit {
            byte_ns: rest.byte_ns + byte_ns,
            slowest_byte_ns: rest.slowest_byte_ns.max(byte_ns),
            switches: rest.switches + u32::from(leaves_switch),
        }
    }
}

impl Transit {
    /// The time if each switch takes in the whole packet before it sends any of it on.
    pub fn store_and_forward_ns(self, timing: Timing) -> u64 {
        self.with_routing(f64::from(timing.packet_bytes) * self.byte_ns, timing)
    }

    /// The time if the rest of the packet follows its first byte at the pace of the slowest link.
    pub fn cut_through_ns(self, timing: Timing) -> u64 {
        let rest_ns = (f64::from(timing.packet_bytes) - 1.0) * self.slowest_byte_ns;
        self.with_routing(self.byte_ns + rest_ns, timing)
    }

    fn with_routing(self, sending_ns: f64, timing: Timing) -> u64 {
        let routing_ns = f64::from(self.switches) * f64::from(timing.switch_delay_ns);
        (sending_ns + routing_ns + 0.5) as u64
    }
}
