//! What sets the endpoint models apart.
//!
//! Sources: IDT's `Tsi721.h` and `tsi721_WriteReg`; TI's `keystone_rio.c`; NXP's MSC8144E
//! reference manual, table 16-14.

use super::chip::{BASE_ID, Chip, NO_VENDOR};
use super::switch::Address;
use crate::fabric::{Endpoint, EndpointModel, Port};

const TSI721: u32 = 0x80ab_0038;
// These models stand for whole families, so their identities name only the vendor.
const TEXAS_INSTRUMENTS: u32 = 0x30;
const FREESCALE: u32 = 0x02;

/// The ID by which a Tsi721 takes inbound messages. It does not follow the base ID.
pub(super) const TSI721_MESSAGE_ID: u32 = 0x6_0020;
/// IDT's library never reads a Tsi721's port information, so the mock's is wrong.
pub(super) const TSI721_PORT_INFORMATION: u32 = 0x0402;
pub(super) const KEYSTONE_PORTS: Port = 4;

/// Each port's transport layer control, on a Tsi721 and a KeyStone.
const TRANSPORT_CONTROL: u32 = 0x1_0380;
const TRANSPORT_STRIDE: u32 = 0x80;
const MAINTENANCE_FOR_ANY_ID: u32 = 0x10_0000;

pub(super) fn model_of(endpoint: &Endpoint) -> EndpointModel {
    match endpoint.identity {
        Some(TSI721) => EndpointModel::Tsi721,
        _ => endpoint.model.unwrap_or(EndpointModel::Generic),
    }
}

pub(super) fn identity_of(endpoint: &Endpoint) -> u32 {
    endpoint.identity.unwrap_or(match model_of(endpoint) {
        EndpointModel::Tsi721 => TSI721,
        EndpointModel::Keystone => TEXAS_INSTRUMENTS,
        EndpointModel::Qoriq => FREESCALE,
        EndpointModel::Generic => NO_VENDOR,
    })
}

impl Chip {
    pub fn id(&self, is_wide: bool) -> u16 {
        (self.cell(BASE_ID) >> if is_wide { 0 } else { 16 }) as u16
    }

    /// None unless it is a Tsi721.
    pub fn message_id(&self) -> Option<u16> {
        (self.model == Some(EndpointModel::Tsi721)).then(|| self.cell(TSI721_MESSAGE_ID) as u16)
    }

    /// Whether an endpoint takes a maintenance request that comes in by `port`.
    pub fn answers_to(&self, port: Port, address: Address) -> bool {
        let has_bypass =
            matches!(self.model, Some(EndpointModel::Tsi721 | EndpointModel::Keystone));
        let control = TRANSPORT_CONTROL + TRANSPORT_STRIDE * u32::from(port);
        self.id(address.is_wide) == address.id
            || has_bypass && self.cell(control) & MAINTENANCE_FOR_ANY_ID != 0
    }

    /// Whether it drops a response whose source is not the ID that it addressed.
    pub fn checks_response_source(&self) -> bool {
        self.model == Some(EndpointModel::Qoriq)
    }
}
