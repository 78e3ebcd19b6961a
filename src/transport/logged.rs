//! A line in the log for every access.

use std::time::Duration;

use log::{Level, debug, log_enabled};

use super::{Maintenance, Target};
use crate::error::TransportError;
use crate::fabric::IdWidth;

/// Wraps a transport, if anyone listens at debug level.
pub(crate) fn logged(transport: Box<dyn Maintenance>) -> Box<dyn Maintenance> {
    if log_enabled!(Level::Debug) { Box::new(Logged(transport)) } else { transport }
}

struct Logged(Box<dyn Maintenance>);

impl Maintenance for Logged {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        let outcome = self.0.set_id_width(width);
        debug!("id_bits {}{}", width.bits(), failure(&outcome));
        outcome
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        let outcome = self.0.read(target, offset);
        log_read(target, offset, outcome.as_ref().copied());
        outcome
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        let outcome = self.0.write(target, offset, value);
        log_writes(target, offset, &[value], &outcome);
        outcome
    }

    fn read_adjacent(
        &mut self,
        target: Target,
        offset: u32,
        values: &mut [u32],
    ) -> Result<(), TransportError> {
        let outcome = self.0.read_adjacent(target, offset, values);
        for (&value, offset) in values.iter().zip((offset..).step_by(4)) {
            log_read(target, offset, outcome.as_ref().map(|()| value));
        }
        outcome
    }

    fn write_adjacent(
        &mut self,
        target: Target,
        offset: u32,
        values: &[u32],
    ) -> Result<(), TransportError> {
        let outcome = self.0.write_adjacent(target, offset, values);
        log_writes(target, offset, values, &outcome);
        outcome
    }

    fn host_port(&self) -> Option<u8> {
        self.0.host_port()
    }

    fn is_shared(&self) -> bool {
        self.0.is_shared()
    }

    fn confirm_host_id(&mut self) -> Result<(), TransportError> {
        self.0.confirm_host_id()
    }

    fn receive_port_writes(&mut self, is_on: bool) -> Result<bool, TransportError> {
        self.0.receive_port_writes(is_on)
    }

    fn next_port_write(&mut self, wait: Duration) -> Result<Option<[u32; 4]>, TransportError> {
        let words = self.0.next_port_write(wait)?;
        words.iter().for_each(|words| debug!("port-write {words:08x?}"));
        Ok(words)
    }

    fn set_idle(&mut self, is_idle: bool) -> Result<(), TransportError> {
        self.0.set_idle(is_idle)
    }

    fn finish(&mut self) -> Result<(), TransportError> {
        self.0.finish()
    }
}

fn log_read(target: Target, offset: u32, outcome: Result<u32, &TransportError>) {
    match outcome {
        Ok(value) => debug!("read  {target} {offset:#08x} = {value:#010x}"),
        Err(fault) => debug!("read  {target} {offset:#08x} failed: {fault}"),
    }
}

fn log_writes(target: Target, offset: u32, values: &[u32], outcome: &Result<(), TransportError>) {
    for (value, offset) in values.iter().zip((offset..).step_by(4)) {
        debug!("write {target} {offset:#08x} {value:#010x}{}", failure(outcome));
    }
}

fn failure(outcome: &Result<(), TransportError>) -> String {
    outcome.as_ref().err().map(|fault| format!(" failed: {fault}")).unwrap_or_default()
}
