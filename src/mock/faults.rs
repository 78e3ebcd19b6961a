//! Things that go wrong in a real fabric. A port is named as in a fabric file: `sw0:4`.

use super::Mock;
use super::event::{Event, Stop};
use super::links::Condition;
use super::maintenance::Leg;
use crate::error::{Diagnostic, Result};
use crate::fabric::{End, Family};

impl Mock {
    /// Loses a request on its way out, after `later` others. Local accesses send none.
    pub fn lose_request(&mut self, later: u64) {
        self.happen(Event::Lose(Leg::Request, later));
    }

    /// As [`lose_request`](Self::lose_request), but the request takes effect and its response is lost.
    pub fn lose_response(&mut self, later: u64) {
        self.happen(Event::Lose(Leg::Response, later));
    }

    /// Takes a port's link down. Both ends keep their ackIDs.
    pub fn cut(&mut self, port: &str) -> Result<()> {
        self.set_condition(port, Condition::Cut)
    }

    /// Brings a port's link back and clears its errors. If its ackIDs are out of step, they stay so.
    pub fn mend(&mut self, port: &str) -> Result<()> {
        self.set_condition(port, Condition::Sound)
    }

    /// Keeps a port's link down until the status of either end has been read `polls` times.
    pub fn train(&mut self, port: &str, polls: u32) -> Result<()> {
        self.set_condition(port, Condition::after_polls(polls))
    }

    /// Stops a port's output on an error. Its link stays up, and it sends nothing.
    pub fn stop_on_error(&mut self, port: &str) -> Result<()> {
        self.stop_port(port, Stop::Output)
    }

    /// Stops a port's input on an error. Its link stays up, and it takes nothing.
    pub fn stop_input(&mut self, port: &str) -> Result<()> {
        self.stop_port(port, Stop::Input)
    }

    /// Gives a port Port Error. Its link stays up and in step, and it sends nothing.
    pub fn stop_with_port_error(&mut self, port: &str) -> Result<()> {
        self.stop_port(port, Stop::PortError)
    }

    fn stop_port(&mut self, port: &str, stop: Stop) -> Result<()> {
        let end = self.port_named(port)?;
        self.present_device(self.fabric.name(end.device))?;
        self.happen(Event::Stop(end, stop));
        Ok(())
    }

    /// Powers down a port of a Tsi57x, linked or not. It loses its tables, settings and ackIDs.
    /// An even port takes the odd one above it along.
    pub fn power_down(&mut self, port: &str) -> Result<()> {
        self.happen(Event::Power(self.tsi_port_named(port)?, false));
        Ok(())
    }

    /// Powers such a port up again. Its partner has kept its ackIDs.
    pub fn power_up(&mut self, port: &str) -> Result<()> {
        self.happen(Event::Power(self.tsi_port_named(port)?, true));
        Ok(())
    }

    pub(super) fn tsi_port_named(&self, name: &str) -> Result<End> {
        let end = self.any_port_named(name)?;
        if self.family(end.device) != Some(Family::Tsi57x) {
            let cause = format!("`{}` is not a Tsi57x", self.fabric.name(end.device));
            return Err(Diagnostic::error("not-a-tsi", cause)
                .help("cut the port's link instead; only a Tsi57x can power a port down")
                .into_input_error());
        }
        Ok(end)
    }

    fn set_condition(&mut self, port: &str, condition: Condition) -> Result<()> {
        self.happen(Event::Link(self.port_named(port)?, condition));
        Ok(())
    }

    /// Exchanges the plugs in two ports. The new links come up in step.
    pub fn swap_cables(&mut self, one: &str, other: &str) -> Result<()> {
        self.happen(Event::Swap(self.port_named(one)?, self.port_named(other)?));
        Ok(())
    }
}
