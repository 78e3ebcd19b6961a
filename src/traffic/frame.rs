//! The bytes that a link sends for a packet of each type.

use crate::fabric::IdWidth;

/// The physical fields and the format type, which come before the two device IDs (RapidIO 4.1
/// Part 6, §2.3).
const FIRST_BYTES: u32 = 2;
/// The payload of a write or a response is a whole number of double-words (Part 1, §4.1.7).
const DOUBLE_WORD: u32 = 8;
const CRC_BYTES: u32 = 2;
/// A longer packet has a second CRC after this many bytes (Part 6, §2.4.1).
const BYTES_UNDER_ONE_CRC: u32 = 80;
/// With 64b/67b a packet gets a link CRC-32, and is padded to 8 bytes (Part 6, §5.6).
const LINK_CRC_BYTES: u32 = 4;
/// One control symbol to delimit the packet, and one to acknowledge a packet of the other
/// direction. Any link may have agreed on IDLE2 (Part 6, §4.7.5), whose symbols take 8 bytes. One
/// symbol can often do both jobs, which leaves room for clock compensation.
const CONTROL_BYTES: u32 = 2 * 8;

/// A packet, by the bytes of its header and payload.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame(u32);

impl Frame {
    /// An NWRITE with a 34-bit address (Part 1, §4.1.7).
    pub fn write(width: IdWidth, payload_bytes: u32) -> Self {
        Self::with_logical_fields(width, 6 + payload_bytes.next_multiple_of(DOUBLE_WORD))
    }

    fn with_logical_fields(width: IdWidth, bytes: u32) -> Self {
        Self(FIRST_BYTES + 2 * width.bits() / 8 + bytes)
    }

    /// The packet as a switch holds it: header, payload, CRCs and padding.
    pub fn bytes(self) -> u32 {
        let crcs = if self.0 > BYTES_UNDER_ONE_CRC { 2 } else { 1 };
        (self.0 + crcs * CRC_BYTES).next_multiple_of(4)
    }

    /// All the bytes that a link sends for the packet, before the line code.
    pub fn bytes_on(self, uses_64b67b: bool) -> u32 {
        let framed = match uses_64b67b {
            true => (self.bytes() + LINK_CRC_BYTES).next_multiple_of(8),
            false => self.bytes(),
        };
        framed + CONTROL_BYTES
    }
}

#[cfg(feature = "simulate")]
impl Frame {
    /// An NREAD has the fields of an NWRITE, and no payload (Part 1, §4.1.5).
    pub fn read_request(width: IdWidth) -> Self {
        Self::write(width, 0)
    }

    /// A response with data (Part 1, §4.2.3).
    pub fn response(width: IdWidth, payload_bytes: u32) -> Self {
        Self::with_logical_fields(width, 2 + payload_bytes.next_multiple_of(DOUBLE_WORD))
    }

    /// A single, start or end segment of a PDU, which has a stream ID or a length (RapidIO 4.0
    /// Part 10, §4.2).
    pub fn outer_segment(width: IdWidth, payload_bytes: u32) -> Self {
        Self::with_logical_fields(width, 4 + payload_bytes.next_multiple_of(2))
    }

    pub fn continuation_segment(width: IdWidth, payload_bytes: u32) -> Self {
        Self::with_logical_fields(width, 2 + payload_bytes)
    }

    /// An XOFF or XON (RapidIO 4.0 Part 9, §3.2).
    pub fn flow_control(width: IdWidth) -> Self {
        Self::with_logical_fields(width, 2)
    }
}
