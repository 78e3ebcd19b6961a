//! How much of a link's time one packet takes, with its header, its CRCs and its control symbols.

use crate::fabric::{DataRate, IdWidth, LinkRate};

/// The fields of an NWRITE with a 34-bit address, other than the two device IDs (RapidIO 4.1
/// Part 1, §4.1.7; Part 6, §2.3).
const HEADER_BYTES: u32 = 8;
/// A payload is a whole number of double-words (Part 1, §4.1.7).
const PAYLOAD_STEP: u32 = 8;
const CRC_BYTES: u32 = 2;
/// A longer packet has a second CRC after this many bytes (Part 6, §2.4.1).
const BYTES_UNDER_ONE_CRC: u32 = 80;
/// With 64b/67b a packet gets a link CRC-32, and is padded to 8 bytes (Part 6, §5.6).
const LINK_CRC_BYTES: u32 = 4;
/// One control symbol to delimit the packet, and one to acknowledge a packet of the other
/// direction. Any link may have agreed on IDLE2 (Part 6, §4.7.5), whose symbols take 8 bytes. One
/// symbol can often do both jobs, which leaves room for clock compensation.
const CONTROL_BYTES: u32 = 2 * 8;

/// A posted write of one size.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    /// From 1 to 256.
    pub payload_bytes: u16,
    pub width: IdWidth,
}

impl Packet {
    /// The packet as a switch holds it: header, payload, CRCs and padding.
    pub fn bytes(self) -> u32 {
        let ids = 2 * self.width.bits() / 8;
        let fields =
            HEADER_BYTES + ids + u32::from(self.payload_bytes).next_multiple_of(PAYLOAD_STEP);
        let crcs = if fields > BYTES_UNDER_ONE_CRC { 2 } else { 1 };
        (fields + crcs * CRC_BYTES).next_multiple_of(4)
    }

    /// All the bytes that a link sends for the packet, before the line code.
    pub fn bytes_on(self, link: LinkRate) -> u32 {
        let framed = match link.uses_64b67b() {
            true => (self.bytes() + LINK_CRC_BYTES).next_multiple_of(8),
            false => self.bytes(),
        };
        framed + CONTROL_BYTES
    }

    /// The time from the start of one packet to the start of the next on a full link.
    pub fn time_ns(self, link: LinkRate) -> f64 {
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
            [packet.bytes(), packet.bytes_on(slow), packet.bytes_on(fast)]
        };
        assert_eq!(sizes(256, IdWidth::Dev8), [272, 288, 296]);
        assert_eq!(sizes(256, IdWidth::Dev16), [272, 288, 296]);
        assert_eq!(sizes(1, IdWidth::Dev8), [20, 36, 40]);
        assert_eq!(sizes(64, IdWidth::Dev8), [76, 92, 96]);
        assert_eq!(sizes(64, IdWidth::Dev16), [80, 96, 104]);
        assert_eq!(Packet { payload_bytes: 256, width: IdWidth::Dev8 }.time_ns(slow), 144.0);
    }
}
