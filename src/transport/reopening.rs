//! A backend that is closed while its user is idle.

use std::time::Duration;

use super::host::not_resumed;
use super::window::{self, WindowOptions};
use super::{Maintenance, Target};
use crate::error::{Error, TransportError};
use crate::fabric::IdWidth;

type Outcome<T> = Result<T, TransportError>;

/// A maintenance window. Another copy of rioroute takes over the controller's window and puts it
/// back as it found it, so ours is given up whole while it is idle, and set up anew afterwards.
pub(super) struct ReopeningWindow {
    options: WindowOptions,
    timeout: Duration,
    open: Option<Box<dyn Maintenance>>,
    host_port: Option<u8>,
}

impl ReopeningWindow {
    pub fn open(options: &WindowOptions, timeout: Duration) -> Result<Self, Error> {
        let window = window::open(options, timeout)?;
        let host_port = window.host_port();
        Ok(Self { options: options.clone(), timeout, open: Some(window), host_port })
    }

    fn window(&mut self) -> Outcome<&mut Box<dyn Maintenance>> {
        self.open.as_mut().ok_or_else(|| TransportError::fatal("the window has been closed"))
    }
}

impl Maintenance for ReopeningWindow {
    fn set_id_width(&mut self, width: IdWidth) -> Outcome<()> {
        self.window()?.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Outcome<u32> {
        self.window()?.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Outcome<()> {
        self.window()?.write(target, offset, value)
    }

    fn host_port(&self) -> Option<u8> {
        self.host_port
    }

    fn set_idle(&mut self, is_idle: bool) -> Outcome<()> {
        if is_idle {
            return self.finish();
        }
        if self.open.is_none() {
            let window = window::open(&self.options, self.timeout);
            self.open = Some(window.map_err(|error| not_resumed(&error))?);
        }
        Ok(())
    }

    fn finish(&mut self) -> Outcome<()> {
        self.open.take().map_or(Ok(()), |mut window| window.finish())
    }
}
