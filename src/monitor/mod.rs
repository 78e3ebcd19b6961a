//! Watching a running fabric, and mending it. `docs/monitor.md` describes what a user sees.
//!
//! A round polls the fabric as `status` does, and repairs it as `apply` does. After a repair the
//! monitor remembers what the fabric holds, so that a round needs only a glance, and a link that
//! dies is routed round without reading the tables again.

mod containment;
mod event;
mod glance;
mod hold_down;
mod mending;
mod news;
mod options;
mod port_writes;
mod repair;

use std::sync::atomic::Ordering;
use std::thread::sleep;
use std::time::{Duration, Instant};

pub use event::{Event, EventKind};
pub use options::MonitorOptions;

use self::event::Tell;
use self::hold_down::HoldDown;
use self::mending::Mending;
use self::news::News;
use self::port_writes::PortWrites;
use crate::error::{Error, Result};
use crate::health::{Health, LinkState, Poller, Status};
use crate::plan::{Goal, tree};
use crate::scheme::Admissible;
use crate::transport::Maintenance;

/// The longest sleep between two looks at the stop flag.
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// The wait after a port-write. It lets those of the same failure arrive, and bounds a storm.
const SETTLING: Duration = Duration::from_millis(5);
/// The most port-writes that are taken before a round. Linux keeps fewer.
const MOST_HINTS: usize = 64;

/// Watches a fabric, tells each change once, and mends what it can if it is asked to.
///
/// ```
/// use std::time::Instant;
///
/// use rioroute::{Fabric, Mock, Monitor, MonitorOptions, RouteOptions};
///
/// let fabric = Fabric::load("examples/chassis.toml")?;
/// let routes = rioroute::route(&fabric, &RouteOptions::default())?;
/// let scheme = rioroute::check(&fabric, routes).accept()?;
/// let mut options = MonitorOptions::default();
/// options.repair = true;
/// let (mut monitor, mut mock) = (Monitor::new(&scheme, options)?, Mock::new(&fabric));
/// monitor.round(&mut mock, Instant::now(), &mut |event| println!("{event}"))?;
///
/// mock.reboot("left")?;
/// monitor.round(&mut mock, Instant::now(), &mut |event| println!("{event}"))?;
/// assert!(monitor.is_healthy());
/// mock.audit()?;
/// # Ok::<(), rioroute::Error>(())
/// ```
pub struct Monitor<'f> {
    scheme: &'f Admissible<'f>,
    /// The goal of the whole fabric.
    described: Goal<'f>,
    options: MonitorOptions,
    poller: Poller<'f>,
    news: News,
    hold_down: HoldDown,
    mending: Mending<'f>,
    /// None unless the transport is receiving port-writes.
    port_writes: Option<PortWrites>,
    /// Whether a switch may have port-writes to enable or to acknowledge.
    are_port_writes_due: bool,
}

impl<'f> Monitor<'f> {
    /// Prepares to watch a fabric that should run on these routes. It touches no hardware.
    pub fn new(scheme: &'f Admissible<'f>, mut options: MonitorOptions) -> Result<Self> {
        let live = &mut options.live;
        (live.allow_degraded, live.assigned_only, live.read_only) = (true, true, false);
        // A link that is still training is found by a later round.
        (live.plan.link_wait, live.plan.switch) = (Duration::ZERO, None);
        let described = Goal::new(scheme, &live.plan)?;
        if options.repair {
            tree(&described)?;
        }
        Ok(Self {
            scheme,
            described,
            poller: Poller::new(scheme, &options.live.plan)?,
            news: News::default(),
            hold_down: HoldDown::new(scheme.fabric(), options.hold_down),
            mending: Mending::default(),
            port_writes: None,
            are_port_writes_due: false,
            options,
        })
    }

    /// Whether all was well at the end of the last round, as [`Status::is_healthy`] judges it.
    pub fn is_healthy(&self) -> bool {
        self.news.is_healthy
    }

    /// Makes rounds until `stop` is set in the options, or the transport fails for good. Between
    /// them it lets other programs use the transport, and a port-write starts the next one at once.
    pub fn run(
        &mut self,
        transport: &mut dyn Maintenance,
        tell: &mut dyn FnMut(Event),
    ) -> Result<()> {
        self.start(transport, tell)?;
        let mut outcome = Ok(());
        while outcome.is_ok() && !self.is_stopping() {
            outcome = self.round_and_pause(transport, tell);
        }
        let stopped = self.stop(transport, tell);
        outcome.and(stopped)
    }

    /// Starts receiving port-writes, if the transport can. The next round then enables them in the
    /// switches. This is for callers of [`round`](Self::round), who end with [`stop`](Self::stop).
    pub fn start(
        &mut self,
        transport: &mut dyn Maintenance,
        tell: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let (fabric, live) = (self.scheme.fabric(), &self.options.live);
        if live.plan.port_writes_to.as_ref().is_some_and(|it| fabric.find(it) != Some(fabric.host))
        {
            return Ok(());
        }
        match transport.receive_port_writes(true) {
            Ok(true) => self.port_writes = Some(PortWrites::new(fabric, live.lock_wait)),
            Ok(false) => log::info!("Only poll, because this target cannot receive port-writes"),
            Err(fault) if fault.is_fatal() => return Err(fault.into()),
            Err(fault) => tell(Event::new(EventKind::Warning, fault.to_string()).detail(
                "this is no fault of the fabric, but a change is seen only at the next poll",
            )),
        }
        self.are_port_writes_due = self.port_writes.is_some();
        Ok(())
    }

    /// Looks at the fabric once, and mends it if that was asked for. `now` is the time by which
    /// links are held back and repairs are tried again. A repair that fails is an event; an error
    /// means that the transport, or the host itself, has failed.
    pub fn round(
        &mut self,
        transport: &mut dyn Maintenance,
        now: Instant,
        tell: &mut dyn FnMut(Event),
    ) -> Result<()> {
        for _ in 0..if self.port_writes.is_some() { MOST_HINTS } else { 0 } {
            if !self.take_hint(transport, Duration::ZERO)? {
                break;
            }
        }
        let health = match self.options.repair {
            true => self.mend(transport, now, tell)?,
            false => Some(self.poll(transport, now, tell)?.0),
        };
        // This comes last, so that the routes have left a dead port before its event is acknowledged.
        if let (Some(health), Some(port_writes), true) =
            (health, &mut self.port_writes, self.are_port_writes_due)
        {
            self.are_port_writes_due = !port_writes.tend(transport, &health);
        }
        self.news.conclude(tell);
        Ok(())
    }

    /// Turns off the port-writes of the switches, and then their reception. The ports stay armed to
    /// discard.
    pub fn stop(
        &mut self,
        transport: &mut dyn Maintenance,
        tell: &mut dyn FnMut(Event),
    ) -> Result<()> {
        let Some(mut port_writes) = self.port_writes.take() else { return Ok(()) };
        let fabric = self.scheme.fabric();
        let mut undo = || -> Result<()> {
            let mut left = port_writes.senders(fabric);
            if !left.is_empty() && self.resume_after_signal(transport)? {
                let health = self.poller.poll(transport)?.health;
                left = port_writes.undo(transport, &health);
            }
            if !left.is_empty() {
                let names = fabric.some_names(&left);
                let message = format!("these switches may still send port-writes: {names}");
                tell(Event::new(EventKind::Warning, message).detail(
                    "the monitor could not reach or lock them; once it can, start and stop it to turn their port-writes off",
                ));
            }
            Ok(())
        };
        let undone = undo();
        undone.and(transport.receive_port_writes(false).map(drop).map_err(Error::from))
    }

    /// Takes the transport back from another program, and returns whether it could. After a signal
    /// the transport no longer waits by itself, so this waits for as long as for a lock.
    fn resume_after_signal(&self, transport: &mut dyn Maintenance) -> Result<bool> {
        let start = Instant::now();
        loop {
            match transport.set_idle(false) {
                Ok(()) => return Ok(true),
                Err(fault) if fault.is_fatal() => return Err(fault.into()),
                Err(_) if start.elapsed() >= self.options.live.lock_wait => return Ok(false),
                Err(_) => sleep(SETTLING),
            }
        }
    }

    fn is_stopping(&self) -> bool {
        self.options.live.stop.load(Ordering::Relaxed)
    }

    fn round_and_pause(&mut self, transport: &mut dyn Maintenance, tell: Tell<'_>) -> Result<()> {
        match transport.set_idle(false) {
            Ok(()) => match self.round(transport, Instant::now(), tell) {
                Err(error) if error.is_lost_access() => {
                    let causes = error.diagnostics().iter().take(1);
                    causes.for_each(|it| self.news.warn(Event::of(EventKind::Warning, it), tell));
                }
                outcome => outcome?,
            },
            Err(fault) if fault.is_fatal() => return Err(fault.into()),
            Err(_) if self.is_stopping() => {}
            Err(fault) => {
                let warning = Event::new(EventKind::Warning, fault.to_string())
                    .detail("this is no fault, but the fabric is not watched until that program has finished");
                self.news.warn(warning, tell);
            }
        }
        transport.set_idle(true)?;
        let start = Instant::now();
        while start.elapsed() < self.options.interval && !self.is_stopping() {
            let pause = self.options.interval.saturating_sub(start.elapsed()).min(LONGEST_PAUSE);
            let end = Instant::now() + pause;
            if self.port_writes.is_some() && self.take_hint(transport, pause)? {
                sleep(SETTLING);
                break;
            }
            sleep(end.saturating_duration_since(Instant::now()));
        }
        Ok(())
    }

    /// Takes a port-write, and returns whether one has come. It only means "look now", because
    /// port-writes get lost, and the sources disagree about their vendor-specific bits.
    fn take_hint(&mut self, transport: &mut dyn Maintenance, wait: Duration) -> Result<bool> {
        let Some([tag, ..]) = transport.next_port_write(wait)? else { return Ok(false) };
        let fabric = self.scheme.fabric();
        let sender = fabric.devices().find(|&it| fabric.node(it).tag == tag);
        log::info!(
            "a port-write has come from {}",
            sender.map_or("an unknown device", |it| fabric.name(it))
        );
        self.are_port_writes_due = true;
        Ok(true)
    }

    /// Reads the whole fabric, and tells what has changed.
    fn poll(
        &mut self,
        transport: &mut dyn Maintenance,
        now: Instant,
        tell: Tell<'_>,
    ) -> Result<(Health<'f>, Status)> {
        let polled = self.poller.poll(transport)?;
        let (status, health, fabric) = (Status::of(&polled), polled.health, self.scheme.fabric());
        let mut has_changed = false;
        self.news.update(&status, &mut |event| {
            has_changed = true;
            tell(event);
        });
        self.are_port_writes_due |= has_changed && self.port_writes.is_some();
        for link in fabric.links() {
            // A device that is reset stops its links through no fault of theirs.
            let ends = [fabric.tail(link).device, fabric.head(link).device];
            match health.port_state(link) {
                LinkState::Down => self.hold_down.note_failure(link, now),
                LinkState::Up => self.hold_down.note_trained(link, true, now),
                LinkState::Error if !ends.iter().any(|&it| health.is_reset(it)) => {
                    self.hold_down.note_trained(link, false, now);
                }
                _ => {}
            }
        }
        Ok((health, status))
    }
}
