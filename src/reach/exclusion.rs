//! Keeping apart the copies of rioroute that reach one fabric through bridges, under one host ID.
//!
//! A lock with our ID was either left by a killed run or is held by a live copy, and a bridge's
//! command does not tell which fabric it leads to. So the copies on a machine say on a [`Roster`]
//! that they hold locks, and one that meets its own ID waits until none is left that could be the
//! holder. A copy that finds its locks free waits for nobody's work.

use std::io;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::{DeviceRegisters, Site, Wire};
use crate::device::{Registers, lock, unless_lost};
use crate::error::{Diagnostic, Error, Result, TransportError};
use crate::regs::standard::HostLock;
use crate::transport::{Roster, State, Target};

/// Two writes would toggle a lock, so copies take turns. A turn is three accesses. One that takes
/// longer than this is passed over, as its bridge may hang and lead to another fabric.
const LONGEST_TURN: Duration = Duration::from_secs(1);
const PAUSE: Duration = Duration::from_millis(20);
/// Time for each waiting copy to read its lock again.
const NOTICE: Duration = Duration::from_millis(100);

/// What one visit has told the other copies, and learnt of them.
pub(super) struct Exclusion {
    roster: Roster,
    /// `HasHost` or `HasOnlyOthers`, from the first lock that may be ours until the visit ends.
    holding: Option<State>,
    /// The copy whose turn took too long.
    passed_over: Vec<u32>,
}

impl Wire<'_> {
    /// As `lock::take`. The flag says whether the lock may be ours, and so has to be released.
    pub fn take_lock(
        &mut self,
        site: Site<'_>,
        name: &str,
        host_id: u16,
        wait: Duration,
    ) -> (bool, Result<()>) {
        if !self.is_shared() {
            return (
                true,
                lock::take(&mut DeviceRegisters { wire: self, site }, name, host_id, wait),
            );
        }
        let mut exclusion = match self.exclusion.take().map_or_else(|| Exclusion::join(host_id), Ok)
        {
            Ok(exclusion) => exclusion,
            Err(error) => return (false, Err(error)),
        };
        let claim =
            if site.target == Target::Local { State::HasHost } else { State::HasOnlyOthers };
        let mut contest = Contest {
            claim: exclusion.holding.unwrap_or(claim),
            exclusion: &mut exclusion,
            bus: DeviceRegisters { wire: self, site },
            name,
            host_id,
            wait,
            deadline: Instant::now() + wait,
            turn: None,
            may_hold: false,
            elsewhere: Vec::new(),
        };
        let outcome = lock::take(&mut contest, name, host_id, wait);
        let (may_hold, ended) = (contest.may_hold, contest.end());
        self.exclusion = Some(exclusion);
        (may_hold, outcome.and(ended))
    }

    /// Does some work on one device under its host lock.
    pub fn with_lock(
        &mut self,
        site: Site<'_>,
        host_id: u16,
        wait: Duration,
        work: &mut dyn FnMut(&mut dyn Registers) -> Result<()>,
    ) -> Result<()> {
        lock::giving_way(wait, &mut || {
            let (may_hold, taken) = self.take_lock(site, site.name, host_id, wait);
            let registers = &mut DeviceRegisters { wire: self, site };
            let outcome = taken.and_then(|()| work(registers));
            outcome.and(if may_hold {
                lock::release(registers, site.name, host_id)
            } else {
                Ok(())
            })
        })
    }
}

impl Exclusion {
    fn join(host_id: u16) -> Result<Self> {
        let roster = Roster::join(host_id).map_err(no_roster)?;
        Ok(Self { roster, holding: None, passed_over: Vec::new() })
    }

    fn say(&self, state: State) -> Result<bool> {
        self.roster.say(state).map_err(no_roster)
    }

    fn withdraw(&self, state: State) -> Result<()> {
        self.roster.withdraw(state).map_err(no_roster)
    }

    fn others(&self, state: State) -> Result<Vec<u32>> {
        self.roster.others(state).map_err(no_roster)
    }

    /// Waits for the turn to take a lock. Returns false if another copy has kept it for too long.
    fn await_turn(&mut self, wire: &Wire<'_>) -> Result<bool> {
        let (mut owner, mut since) = (Vec::new(), Instant::now());
        while !self.say(State::HasTurn)? {
            let now = self.others(State::HasTurn)?;
            if !now.is_empty() && now == self.passed_over {
                return Ok(false);
            } else if now != owner {
                (owner, since) = (now, Instant::now());
            } else if since.elapsed() >= LONGEST_TURN || wire.has_ended() {
                self.passed_over = owner;
                return Ok(false);
            }
            sleep(Duration::from_millis(1));
        }
        self.passed_over.clear();
        Ok(true)
    }
}

/// The lock register of one device, as `lock::take` may see it: it reads as our ID only if no
/// live copy can be the holder.
struct Contest<'c, 'w> {
    exclusion: &'c mut Exclusion,
    bus: DeviceRegisters<'c, 'w>,
    name: &'c str,
    host_id: u16,
    wait: Duration,
    deadline: Instant,
    claim: State,
    /// While it is our turn: the time from which another copy may be taking a lock too.
    turn: Option<Instant>,
    may_hold: bool,
    /// The copies that are known to be on another fabric.
    elsewhere: Vec<u32>,
}

impl Contest<'_, '_> {
    fn read_lock(&mut self) -> Result<u32> {
        loop {
            let shared_from = self.begin_turn()?;
            // A holder may leave just after the read, so it is looked for before it too.
            let had_rivals = self.has_rivals()?;
            let value = self.bus.read(HostLock::OFFSET)?;
            let has_rivals = had_rivals || self.has_rivals()?;
            match lock::holder_in(value) {
                Some(id) if id != self.host_id => return self.step_back().map(|()| value),
                Some(_) if self.may_hold || !has_rivals => {
                    self.may_hold = true;
                    return Ok(value);
                }
                Some(_) => {}
                None if !self.may_hold => return self.give_notice().map(|()| value),
                None if !has_rivals || Instant::now() < shared_from => return Ok(value),
                // Our write may have freed the lock that a rival has just taken.
                None => unless_lost(self.bus.write(HostLock::OFFSET, self.host_id.into()))?,
            }
            self.step_back()?;
            self.await_rivals()?;
        }
    }

    fn begin_turn(&mut self) -> Result<Instant> {
        if let Some(shared_from) = self.turn {
            return Ok(shared_from);
        }
        let is_alone = self.exclusion.await_turn(self.bus.wire)?;
        let shared_from = Instant::now() + if is_alone { LONGEST_TURN } else { Duration::ZERO };
        self.exclusion.say(self.claim)?;
        Ok(*self.turn.insert(shared_from))
    }

    fn is_for_host(&self) -> bool {
        self.bus.site.target == Target::Local
    }

    /// Whether a live copy could hold this lock. Once we hold our host's lock, a copy that holds its
    /// host's must be on another fabric.
    fn has_rivals(&mut self) -> Result<bool> {
        let mut rivals = Vec::new();
        if self.exclusion.holding != Some(State::HasHost) {
            rivals = self.exclusion.others(State::HasHost)?;
            self.elsewhere.retain(|it| rivals.contains(it));
        }
        if !self.is_for_host() {
            rivals.extend(self.exclusion.others(State::HasOnlyOthers)?);
        }
        Ok(rivals.len() > self.elsewhere.len())
    }

    /// Lets waiting copies see that our lock is free while theirs is not. Otherwise a stream of
    /// runs on other fabrics could keep them waiting.
    fn give_notice(&mut self) -> Result<()> {
        if self.is_for_host() && !self.exclusion.others(State::Waiting)?.is_empty() {
            self.exclusion.say(State::SawFree)?;
            sleep(NOTICE);
            self.exclusion.withdraw(State::SawFree)?;
        }
        Ok(())
    }

    /// Returns once the lock no longer has our ID, or no live copy can be its holder.
    fn await_rivals(&mut self) -> Result<()> {
        self.exclusion.say(State::Waiting)?;
        loop {
            if Instant::now() >= self.deadline {
                return Err(self.held_by_a_copy());
            }
            sleep(PAUSE);
            let saw_free = self.exclusion.others(State::SawFree)?;
            if lock::holder(&mut self.bus)? != Some(self.host_id) {
                return Ok(());
            }
            for copy in self.exclusion.others(State::SawFree)? {
                if self.is_for_host() && saw_free.contains(&copy) && !self.elsewhere.contains(&copy)
                {
                    self.elsewhere.push(copy);
                }
            }
            if !self.has_rivals()? {
                return Ok(());
            }
        }
    }

    /// Ends our turn, and withdraws our claim unless we hold other locks.
    fn step_back(&mut self) -> Result<()> {
        (self.may_hold, self.turn) = (false, None);
        if self.exclusion.holding.is_none() {
            self.exclusion.withdraw(self.claim)?;
        }
        self.exclusion.withdraw(State::HasTurn)
    }

    fn end(mut self) -> Result<()> {
        if self.may_hold {
            self.exclusion.holding = Some(self.claim);
        }
        self.step_back()?;
        self.exclusion.withdraw(State::Waiting)
    }

    fn held_by_a_copy(&self) -> Error {
        let Self { name, host_id, wait, .. } = self;
        let cause = format!(
            "`{name}` is locked with our own ID {host_id:#04x}, and another copy of rioroute may hold it"
        );
        Diagnostic::error("locked", cause)
            .note(format!("a copy on this machine still held locks with that ID after a wait of {} s", wait.as_secs_f64()))
            .help("let it finish, or wait longer with --lock-wait; if it works on another fabric, `rioroute unlock` clears the locks of this one")
            .into_device_error()
    }
}

impl Registers for Contest<'_, '_> {
    fn read_adjacent(&mut self, offset: u32, values: &mut [u32]) -> Result<()> {
        match values {
            [value] if offset == HostLock::OFFSET => self.read_lock().map(|it| *value = it),
            _ => self.bus.read_adjacent(offset, values),
        }
    }

    fn write(&mut self, offset: u32, value: u32) -> Result<()> {
        self.may_hold = true;
        self.bus.write(offset, value)
    }
}

fn no_roster(fault: io::Error) -> Error {
    Diagnostic::error(
        "unlockable",
        format!("cannot lock /dev/zero to keep other copies of rioroute out: {fault}"),
    )
    .help("the system needs that device, and a kernel from 3.15 on with CONFIG_FILE_LOCKING")
    .caused_by(TransportError::unusable(&fault))
    .into_device_error()
}
