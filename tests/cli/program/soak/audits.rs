//! The commands that read a fabric, and `restore`, which writes back what one of them read.

use std::collections::BTreeSet;

use rioroute::{DiscoverOptions, Fabric, Snapshot, discover, dump, restore, verify};

use super::changes::status_of;
use super::lab::{Lab, blame, refusal};
use super::oracle::{self, CIRCLES, Streams};
use super::setup::Setup;
use super::{Verdict, violation};

fn problems_of(snapshot: &Snapshot, setup: &Setup) -> Result<(), String> {
    let audit = snapshot.audit(Some(&setup.scheme()));
    audit.problems().first().map_or(Ok(()), |it| Err(format!("[{}] {}", it.code(), it.message())))
}

impl Lab {
    /// What is running, or one time in three any setup. True for the former.
    fn draw_expectation(&mut self) -> Option<(Setup, bool)> {
        match self.one_in(3) {
            true => Some((self.draw_setup(false)?, false)),
            false => Some((self.running.clone()?, true)),
        }
    }

    pub fn verify(&mut self) -> Verdict {
        let Some((setup, is_running)) = self.draw_expectation() else { return Ok(()) };
        let mut options = setup.options();
        options.read_only = self.one_in(3);
        let command = if options.read_only { "verify --read-only" } else { "verify" };
        self.note(command);
        let before = self.before();
        let status = match verify(&setup.scheme(), &mut self.transport(), &options) {
            Err(error) => Err(refusal(&error)),
            Ok(found) => found.differences.first().map_or(Ok(()), |it| Err(it.to_string())),
        };
        let succeeded = self.ended(command, status)?;
        blame(command, succeeded, self.require_still_working(&before.working))?;
        if succeeded {
            blame(command, true, self.require_whole(&setup, true))
        } else if is_running && self.is_untouched && !options.read_only {
            violation("verify faults what apply has just set up", "")
        } else {
            Ok(())
        }
    }

    /// Whatever their paths, the streams arrive and no ID circles.
    fn require_sound(&self, setup: &Setup, streams: &Streams) -> Verdict {
        self.require_ids(setup, streams, false)?;
        streams.iter().try_for_each(|it| it.require_working(&self.mock, "is not delivered"))?;
        self.require_no_strays(setup, &[CIRCLES], None)
    }

    pub fn check_target(&mut self) -> Verdict {
        const COMMAND: &str = "check --target";
        let Some((setup, _)) = self.draw_expectation() else { return Ok(()) };
        let setup = setup.saved();
        self.note(COMMAND);
        let before = self.before();
        let found = dump(&setup.fabric, &mut self.transport(), &setup.options());
        let status = found.map_err(|error| refusal(&error)).and_then(|it| problems_of(&it, &setup));
        let succeeded = self.ended(COMMAND, status)?;
        blame(COMMAND, succeeded, self.require_still_working(&before.working))?;
        match succeeded {
            true => blame(COMMAND, true, self.require_sound(&setup, &self.promised(&setup))),
            false => Ok(()),
        }
    }

    pub fn dump_or_restore(&mut self) -> Verdict {
        match self.snapshot.take() {
            Some((snapshot, setup, streams)) => self.restore(&snapshot, setup, streams),
            None => self.dump(),
        }
    }

    fn dump(&mut self) -> Verdict {
        let Some(setup) = self.running.as_ref().map(Setup::saved) else { return Ok(()) };
        self.note("dump");
        let before = self.before();
        let dumped = dump(&setup.fabric, &mut self.transport(), &setup.options());
        let dumped = dumped.map_err(|error| refusal(&error)).and_then(|it| {
            match it.missing_switches().first() {
                Some(switch) => Err(format!("{switch} was not read")),
                None => Ok(it),
            }
        });
        let succeeded = self.ended("dump", dumped.as_ref().map(drop).map_err(String::clone))?;
        if let Ok(snapshot) = dumped {
            let mut text = Vec::new();
            snapshot.write(&mut text).unwrap();
            let saved =
                Snapshot::parse("soak.snapshot", &String::from_utf8(text).unwrap()).unwrap();
            let streams = self.promised(&setup);
            self.snapshot = Some((saved, setup, streams));
        }
        blame("dump", succeeded, self.require_still_working(&before.working))
    }

    fn restore(&mut self, snapshot: &Snapshot, setup: Setup, streams: Streams) -> Verdict {
        const COMMAND: &str = "restore";
        let mut options = setup.options();
        options.idle_parts_may_be_down = false;
        options.plan.allow_transient = self.rng.bool();
        self.note(COMMAND);
        self.is_untouched = false;
        let before = self.before();
        let status = problems_of(snapshot, &setup)
            .and_then(|()| status_of(restore(snapshot, &mut self.transport(), &options)));
        if !self.ended(COMMAND, status)? {
            return blame(COMMAND, false, self.require_still_working(&before.working));
        }
        self.established = &streams & &self.promised(&setup);
        let verdict = self.require_sound(&setup, &self.established);
        self.running = Some(setup);
        blame(COMMAND, true, verdict)
    }

    pub fn discover(&mut self) -> Verdict {
        const COMMAND: &str = "discover";
        let mut options = DiscoverOptions::default();
        options.width = self.mock.fabric().id_width();
        options.live = crate::program::support::live_options();
        self.note(COMMAND);
        let before = self.before();
        let found = discover(&mut self.transport(), &options);
        let fabric =
            found.and_then(|it| Ok((it.fabric()?, it.is_complete(), it.warnings().is_empty())));
        let status = match &fabric {
            Ok((_, true, _)) => Ok(()),
            Ok(_) => Err("incomplete".to_owned()),
            Err(error) => Err(refusal(error)),
        };
        let succeeded = self.ended(COMMAND, status)?;
        blame(COMMAND, succeeded, self.require_still_working(&before.working))?;
        match fabric {
            Ok((fabric, true, true)) => blame(COMMAND, true, self.require_found(&fabric)),
            _ => Ok(()),
        }
    }

    /// A walk that warns of nothing has met every device that a cable leads to, and no other.
    fn require_found(&self, found: &Fabric) -> Verdict {
        let hardware = self.mock.fabric();
        let switches = hardware.list_switches().filter(|it| !self.is_cut_off(it.name)).count();
        let endpoints = Vec::from_iter(hardware.endpoint_ids().filter(|it| !self.is_cut_off(it.0)));
        let counts = (found.list_switches().count(), found.endpoint_ids().count());
        if counts != (switches, endpoints.len()) {
            return violation("other devices are found than are there", format!("{counts:?}"));
        }
        let held = BTreeSet::from_iter(
            endpoints.iter().filter_map(|it| oracle::held_id(&self.mock, it.0)),
        );
        match found.list_endpoints().find(|it| it.id_is_given && !held.contains(&it.id)) {
            Some(endpoint) => {
                violation("an ID is found that nobody holds", format!("{endpoint:x?}"))
            }
            None => Ok(()),
        }
    }
}
