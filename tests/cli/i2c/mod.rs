//! Programming CPS switches over I2C.

mod command;
mod links;
mod tables;

use rioroute::{
    Admissible, Applied, Fabric, I2cAddress, I2cMaster, LiveOptions, Mock, RouteOptions,
    TransportError,
};

use crate::support::bundled;

fn board_text() -> String {
    bundled("examples/i2c-board.toml")
}

fn parse(text: &str) -> Fabric {
    Fabric::parse("board.toml", text).unwrap()
}

fn scheme_of(fabric: &Fabric) -> Admissible<'_> {
    rioroute::check(fabric, rioroute::route(fabric, &RouteOptions::default()).unwrap())
        .accept()
        .unwrap()
}

fn options() -> LiveOptions {
    let mut options = LiveOptions::default();
    options.plan.link_wait = std::time::Duration::from_millis(20);
    options
}

fn apply(fabric: &Fabric, bus: &mut Bus, options: &LiveOptions) -> rioroute::Result<Applied> {
    rioroute::apply_over_i2c(&scheme_of(fabric), bus, options)
}

fn differences(fabric: &Fabric, bus: &mut Bus, options: &LiveOptions) -> Vec<String> {
    let verification = rioroute::verify_over_i2c(&scheme_of(fabric), bus, options).unwrap();
    verification.differences.iter().map(ToString::to_string).collect()
}

/// The buses of a mock, with a record of the writes and some ways to be unkind.
struct Bus {
    mock: Mock,
    /// The slaves that send and take the low byte first.
    reversed: Vec<u8>,
    /// The address, the offset and the value of each write.
    writes: Vec<(u8, u32, u32)>,
    /// The bus breaks when this many writes have been made.
    breaks_after: Option<usize>,
    /// Is called after each write.
    watch: Box<dyn FnMut(&mut Mock)>,
}

impl Bus {
    fn new(mock: Mock) -> Self {
        Self {
            mock,
            reversed: Vec::new(),
            writes: Vec::new(),
            breaks_after: None,
            watch: Box::new(|_| {}),
        }
    }
}

impl I2cMaster for Bus {
    fn transfer(
        &mut self,
        slave: I2cAddress,
        write: &[u8],
        read: &mut [u8],
    ) -> Result<(), TransportError> {
        if self.breaks_after == Some(self.writes.len()) {
            return Err(TransportError::access("the bus is stuck"));
        }
        let (mut message, is_reversed) = (write.to_vec(), self.reversed.contains(&slave.address));
        if is_reversed {
            message[3..].reverse();
        }
        self.mock.transfer(slave, &message, read)?;
        if is_reversed {
            read.reverse();
        }
        if let [high, middle, low, value @ ..] = &message[..]
            && let Ok(value) = value.try_into()
        {
            let offset = 4 * u32::from_be_bytes([0, *high, *middle, *low]);
            self.writes.push((slave.address, offset, u32::from_be_bytes(value)));
            (self.watch)(&mut self.mock);
        }
        Ok(())
    }
}
