//! An RXS that Linux left in flat mode, on the view that the mode does not work as its driver hopes.

use rioroute::{
    DiscoverOptions, Fabric, IdWidth, Maintenance, Mock, Target, TransportError, apply, discover,
    verify,
};

use super::support::{assert_carries, edited_chassis, live_options, running, scheme};

/// The lookup mode of the chassis's first switch, for the input from the host.
const HUB_MODE: u32 = 0x5040;

/// Forwards nothing from the host while that input is flat.
struct Unforgiving(Mock);

impl Unforgiving {
    fn pass(&self, target: Target) -> Result<(), TransportError> {
        let is_flat = self.0.peek("hub", HUB_MODE).unwrap() >> 31 == 0;
        match target {
            Target::Remote { hops: 1.., .. } if is_flat => {
                Err(TransportError::access("no response"))
            }
            _ => Ok(()),
        }
    }
}

impl Maintenance for Unforgiving {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.0.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.pass(target).and_then(|()| self.0.read(target, offset))
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.pass(target).and_then(|()| self.0.write(target, offset, value))
    }
}

#[test]
fn a_flat_rxs_is_discovered_reported_and_mended() {
    let fabric = Fabric::parse("f.toml", &edited_chassis(&[])).unwrap();
    let scheme = scheme(&fabric).unwrap();
    let mut bus = Unforgiving(running(&scheme, 1));
    bus.0.poke("hub", HUB_MODE, 0).unwrap();
    let digest = bus.0.routing_digest();

    let found = discover(&mut bus, &DiscoverOptions::default()).unwrap().fabric().unwrap();
    assert_eq!(found.endpoint_ids().count(), 10);
    let differences = verify(&scheme, &mut bus, &live_options()).unwrap().differences;
    let lines: Vec<String> = differences.iter().map(ToString::to_string).collect();
    assert_eq!(
        lines,
        ["mode: `hub`: lookup from input port 0: found flat mode, expected hierarchical mode"]
    );
    assert_eq!(bus.0.routing_digest(), digest);

    apply(&scheme, &mut bus, &live_options()).unwrap();
    assert_eq!(verify(&scheme, &mut bus, &live_options()).unwrap().differences, []);
    assert_carries(&bus.0, &scheme, "after apply");
}
