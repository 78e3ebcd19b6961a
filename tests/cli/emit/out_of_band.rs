//! The C that reaches every switch out of band.

use rioroute::{
    I2cAddress, I2cMaster, IdWidth, LiveOptions, Maintenance, Mock, RouteOptions, Target,
    TransportError,
};

use super::rig::{Board, NO_ANSWER, NOT_AS_DESCRIBED};
use crate::support::bundled;

/// Takes the firmware's accesses to a mock's I2C slaves. They come as `ADDRESS/BUS`.
struct Slaves {
    mock: Mock,
    swaps_bytes: bool,
}

impl Slaves {
    fn transfer(
        &mut self,
        target: Target,
        offset: u32,
        data: &[u8],
        read: &mut [u8],
    ) -> Result<(), TransportError> {
        let Target::Remote { id, hops } = target else { panic!("no switch is named") };
        let message = [&(offset / 4).to_be_bytes()[1..], data].concat();
        self.mock.transfer(I2cAddress::new(hops.into(), id as u8), &message, read)
    }
}

impl Maintenance for Slaves {
    fn set_id_width(&mut self, _: IdWidth) -> Result<(), TransportError> {
        Ok(())
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        let mut data = [0; 4];
        self.transfer(target, offset, &[], &mut data)?;
        Ok(if self.swaps_bytes { u32::from_le_bytes(data) } else { u32::from_be_bytes(data) })
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.transfer(target, offset, &value.to_be_bytes(), &mut [])
    }
}

fn slaves(board: &Board) -> Slaves {
    Slaves { mock: Mock::with_garbage(&board.fabric, 5), swaps_bytes: false }
}

#[track_caller]
fn assert_verifies(board: &Board, mock: &mut Mock, with_links: bool) {
    let (fabric, mut routing, mut options) =
        (&board.fabric, RouteOptions::default(), LiveOptions::default());
    (routing.effort, options.plan.set_links) = (rioroute::Effort::Fast, with_links);
    let scheme =
        rioroute::check(fabric, rioroute::route(fabric, &routing).unwrap()).accept().unwrap();
    assert_eq!(rioroute::verify_over_i2c(&scheme, mock, &options).unwrap().differences, []);
}

#[test]
fn it_sets_up_every_switch_and_its_links_once_the_byte_order_is_right() {
    let board = Board::new(&bundled("examples/i2c-board.toml"), "--out-of-band --set-links");
    let mut wrong = Slaves { swaps_bytes: true, ..slaves(&board) };
    assert_eq!(board.run(&mut wrong, true).failure.unwrap().1, NOT_AS_DESCRIBED);
    assert_eq!(wrong.mock.writes(), 0);
    for reads_back in [false, true] {
        let mut slaves = Slaves { mock: Mock::new(&board.fabric), swaps_bytes: false };
        assert_eq!(board.run(&mut slaves, reads_back).status, 0);
        slaves.mock.audit().unwrap();
        assert_verifies(&board, &mut slaves.mock, true);
    }
}

#[test]
fn it_skips_an_optional_switch_or_endpoint_and_names_another() {
    let optional = |text: String, key: &str| text.replace(key, &format!("{key}, optional = true"));
    let text = ["0x5f", "id = 0x10", "id = 0x20"]
        .into_iter()
        .fold(bundled("examples/i2c-board.toml"), optional);
    let board = Board::new(&text, "--out-of-band");
    for (absent, skipped) in [("recorder", &["recorder"][..]), ("io", &["fpga", "io", "recorder"])]
    {
        let mut slaves = slaves(&board);
        slaves.mock.remove(absent).unwrap();
        let run = board.run(&mut slaves, true);
        assert_eq!((run.status, &run.skipped_names()[..]), (0, skipped));
        assert_verifies(&board, &mut slaves.mock, false);
    }
    let mut slaves = slaves(&board);
    slaves.mock.remove("hub").unwrap();
    let (device, cause, _) = board.run(&mut slaves, false).failure.unwrap();
    assert_eq!((device.as_str(), cause), ("hub", NO_ANSWER));
}
