//! Brings a fabric up through a transport of the caller's own.
//!
//! The transport here is a bridge such as an FPGA might offer: it takes one maintenance request
//! and returns a status. A simulated fabric stands behind it, so the program runs anywhere.

use rioroute::{
    Fabric, FabricBuilder, IdWidth, LiveOptions, Maintenance, Mock, PlanOptions, RouteOptions,
    Target, TransportError, TransportErrorKind,
};

/// What the bridge's driver says about one request.
enum Status {
    Done(u32),
    TimedOut,
    ErrorResponse,
}

/// Stands for your own driver.
struct Bridge {
    fabric: Mock,
}

impl Bridge {
    /// Sends a write if there is `data`, and otherwise a read.
    fn request(&mut self, target: Target, offset: u32, data: Option<u32>) -> Status {
        let answer = match data {
            Some(value) => self.fabric.write(target, offset, value).map(|()| 0),
            None => self.fabric.read(target, offset),
        };
        match answer {
            Ok(value) => Status::Done(value),
            Err(fault) if fault.kind() == TransportErrorKind::ErrorResponse => {
                Status::ErrorResponse
            }
            Err(_) => Status::TimedOut,
        }
    }
}

impl Maintenance for Bridge {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        match width {
            IdWidth::Dev8 => Ok(()),
            _ => Err(TransportError::fatal("this bridge sends only 8-bit IDs")),
        }
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        outcome(self.request(target, offset, None))
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        outcome(self.request(target, offset, Some(value))).map(drop)
    }
}

/// Silence has to become an error, and never a value such as all ones.
fn outcome(status: Status) -> Result<u32, TransportError> {
    match status {
        Status::Done(value) => Ok(value),
        Status::TimedOut => Err(TransportError::new(TransportErrorKind::Timeout, "no response")),
        Status::ErrorResponse => {
            Err(TransportError::new(TransportErrorKind::ErrorResponse, "an error response"))
        }
    }
}

/// A processor and four DSPs on one switch, with a multicast group for the DSPs.
fn describe_board() -> rioroute::Result<Fabric> {
    let mut board = FabricBuilder::new("cpu");
    board.switch("sw", "CPS-1848");
    board.endpoint("cpu").id(0x00);
    board.link(("cpu", 0), ("sw", 0));
    let dsps = ["dsp0", "dsp1", "dsp2", "dsp3"];
    for (index, dsp) in (0_u8..).zip(dsps) {
        board.endpoint(dsp).id(0x10 + u16::from(index));
        board.link((dsp, 0), ("sw", 4 + index));
    }
    board.group(0x80).from(["cpu"]).to(dsps);
    board.build()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let fabric = describe_board()?;
    let routes = rioroute::route(&fabric, &RouteOptions::default())?;
    let scheme = rioroute::check(&fabric, routes).accept()?;

    // A plan shows the work before any hardware is touched.
    let plan = rioroute::compile(&scheme, &PlanOptions::default())?;
    println!("From cold, this takes {} writes. The first are:", plan.write_count());
    for step in plan.steps().filter(|step| step.access.is_write()).take(3) {
        println!("  {} {}: {}", step.device, step.register, step.meaning);
    }

    let mut bridge = Bridge { fabric: Mock::with_garbage(&fabric, 1) };
    let applied = rioroute::apply(&scheme, &mut bridge, &LiveOptions::default())?;
    applied.warnings.iter().for_each(|warning| eprintln!("{warning}"));

    // Only a simulation can show that every packet arrives.
    bridge.fabric.audit()?;
    println!("The board is up: every pair and the group are delivered.");
    Ok(())
}
