//! How much of a link's time one packet takes, with its header, its CRCs and its control symbols.

use super::Frame;
use crate::fabric::{DataRate, IdWidth, LinkRate};

/// A posted write of one size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    /// From 1 to 256.
    pub payload_bytes: u16,
    pub width: IdWidth,
}

impl Packet {
    fn frame(self) -> Frame {
        Frame::write(self.width, self.payload_bytes.into())
    }

    /// All the bytes that a link sends for the packet, before the line code.
    fn bytes_on(self, link: LinkRate) -> u32 {
        self.frame().bytes_on(link.uses_64b67b())
    }

    /// The time from the start of one packet to the start of the next on a full link.
    fn time_ns(self, link: LinkRate) -> f64 {
        f64::from(self.bytes_on(link)) * 8000.0 / f64::from(link.megabits_per_second())
    }

    /// The share of a link's time that so much payload takes in packets of this size.
    pub fn share_of(self, link: LinkRate, rate: DataRate) -> f64 {
        let packets_per_second = rate.bits_per_second() as f64 / f64::from(8 * self.payload_bytes);
        packets_per_second * self.time_ns(link) / 1e9
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packet_has_its_header_crcs_padding_and_control_symbols() {
        let [slow, fast] = ["4x 5.0 Gbaud", "4x 10.3125 Gbaud"].map(|it| it.parse().unwrap());
        let sizes = |payload_bytes, width| {
            let packet = Packet { payload_bytes, width };
            [packet.frame().bytes(), packet.bytes_on(slow), packet.bytes_on(fast)]
        };
        assert_eq!(sizes(256, IdWidth::Dev8), [272, 288, 296]);
        assert_eq!(sizes(256, IdWidth::Dev16), [272, 288, 296]);
        assert_eq!(sizes(1, IdWidth::Dev8), [20, 36, 40]);
        assert_eq!(sizes(64, IdWidth::Dev8), [76, 92, 96]);
        assert_eq!(sizes(64, IdWidth::Dev16), [80, 96, 104]);
        assert_eq!(Packet { payload_bytes: 256, width: IdWidth::Dev8 }.time_ns(slow), 144.0);
    }
}
