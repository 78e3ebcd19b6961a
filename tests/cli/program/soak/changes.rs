//! The commands that change a fabric, and what each vouches for with status 0.

use rioroute::{
    Applied, Fabric, LiveOptions, Plan, Result, Script, apply, compile, compile_change, failover,
};

use super::lab::{Before, Lab, blame, refusal};
use super::oracle::{self, CIRCLES, MISDELIVERED, Stream, Streams};
use super::setup::{Setup, fast_routing};
use super::{Verdict, pick, violation};

pub fn status_of(applied: Result<Applied>) -> std::result::Result<(), String> {
    let applied = applied.map_err(|error| refusal(&error))?;
    applied.faults.first().map_or(Ok(()), |it| Err(format!("status 4: {}", it.message())))
}

/// The first cause of a failure, less its names and numbers.
fn without_particulars(status: &str) -> String {
    let words = status.split(';').next().unwrap_or_default().split(' ');
    Vec::from_iter(words.filter(|it| !it.contains(|c: char| c.is_ascii_digit()))).join(" ")
}

impl Lab {
    /// A switch or a link: one that has failed, or else any.
    fn some_part(&mut self, fabric: &Fabric) -> String {
        let links = fabric.list_links().flat_map(|it| it.ends).map(|it| it.to_string());
        let parts =
            Vec::from_iter(links.chain(fabric.list_switches().map(|it| it.name.to_owned())));
        let mut failed = parts.clone();
        failed.retain(|it| self.faults.cut.contains(it) || self.faults.pulled.contains(it));
        pick(&failed, &mut self.rng).or_else(|| pick(&parts, &mut self.rng)).unwrap()
    }

    /// The saved routes of what is running, or else new ones, perhaps for an edited file.
    pub fn draw_setup(&mut self, may_edit: bool) -> Option<Setup> {
        if self.running.is_some() && self.one_in(3) {
            self.note("take the saved routes");
            return self.running.as_ref().map(Setup::saved);
        }
        if may_edit && self.one_in(2) {
            let edit = self.site.edit(&mut self.design, &mut self.rng);
            self.note(format!("edit: {edit}"));
            self.ever_used.extend(self.design.ids());
        }
        let fabric = self.site.describe(&self.design);
        let avoids = self.one_in(if self.faults.is_empty() { 4 } else { 2 });
        let avoided = Vec::from_iter(avoids.then(|| self.some_part(&fabric)));
        self.note(format!("compute routes that avoid {avoided:?}"));
        match Setup::computed(fabric, avoided) {
            Ok(setup) if avoids && self.one_in(3) => {
                self.note("save them, and give them as a file");
                Some(setup.saved())
            }
            Ok(setup) => Some(setup),
            Err(error) => {
                self.note(format!("  -> {}", refusal(&error)));
                self.design = self.site.design.clone();
                None
            }
        }
    }

    /// As `draw_setup`, and it may declare absent what has been pulled, or any endpoint.
    fn draw_goal(&mut self) -> Option<Setup> {
        let mut setup = self.draw_setup(true)?;
        let mut names =
            Vec::from_iter(setup.fabric.endpoint_ids().skip(1).map(|it| it.0.to_owned()));
        if !self.faults.pulled.is_empty() && self.one_in(2) {
            names.extend(setup.fabric.list_switches().map(|it| it.name.to_owned()));
            names.retain(|it| self.faults.pulled.contains(it));
            setup.without = names;
        } else if self.one_in(10) {
            setup.without.extend(pick(&names, &mut self.rng));
        }
        if setup.without.is_empty() {
            return Some(setup);
        }
        self.note(format!("without {:?}", setup.without));
        if setup.is_saved {
            return Some(setup);
        }
        let rerouted = Setup::computed_without(setup.fabric, setup.avoided, setup.without);
        rerouted.inspect_err(|error| self.note(format!("  -> {}", refusal(error)))).ok()
    }

    fn draw_options(&mut self, setup: &Setup) -> LiveOptions {
        let mut options = setup.options();
        options.plan.allow_transient = self.one_in(3);
        options.allow_degraded = !self.one_in(4);
        options.plan.plain_writes = self.one_in(6);
        if options.plan.allow_transient {
            self.note("allow transient faults");
        }
        options
    }

    /// What worked must go on working, unless the new setup gives it up or no longer has it.
    fn require_kept(&self, before: &Before, setup: &Setup) -> Verdict {
        let wanted = oracle::streams_of(setup);
        let is_described = |name: &str| setup.fabric.endpoint_ids().any(|it| it.0 == name);
        let is_kept = |name: &str| is_described(name) && !setup.gives_up(name);
        // A file of routes is taken at its word. Computed routes must not drop a pair unasked.
        let is_wanted = |it: &Stream| wanted.contains(it) || it.group.is_none() && !setup.is_saved;
        let kept = before.working.iter().filter(|it| is_kept(&it.from) && is_kept(&it.to));
        // What a link carries is unknown to a command whose file leaves the link out.
        let is_known = |it: &Stream| !it.needs_more_than(&before.mock, &setup.fabric);
        self.require_still_working(kept.filter(|it| is_wanted(it) && is_known(it)))
    }

    /// After status 4 the new setup is in force. After an error nothing may have changed.
    fn require_unharmed(&self, before: &Before, setup: &Setup, is_done: bool) -> Verdict {
        match is_done {
            true => self
                .require_kept(before, setup)
                .and_then(|()| self.require_no_strays(setup, &[CIRCLES], Some(&before.mock))),
            false => self.require_still_working(&before.working),
        }
    }

    pub fn apply(&mut self) -> Verdict {
        let Some(setup) = self.draw_goal() else { return Ok(()) };
        let options = self.draw_options(&setup);
        let repairs = self.rng.bool();
        self.apply_fully(setup, options, repairs)
    }

    fn apply_fully(&mut self, setup: Setup, mut options: LiveOptions, repairs: bool) -> Verdict {
        let command = if repairs { "apply --repair" } else { "apply" };
        options.repair = repairs;
        self.note(command);
        let before = self.before();
        let applied = apply(&setup.scheme(), &mut self.transport(), &options);
        let is_done = applied.is_ok();
        self.is_untouched = self.ended(command, status_of(applied))?;
        if !self.is_untouched {
            return blame(command, false, self.require_unharmed(&before, &setup, is_done));
        }
        let verdict =
            self.require_whole(&setup, true).and_then(|()| self.require_kept(&before, &setup));
        self.running = Some(setup);
        blame(command, true, verdict)
    }

    /// With every cable and card in place, nothing may stand in the way.
    pub fn bring_everything_back(&mut self) -> Verdict {
        let setup = Setup::computed(self.site.describe(&self.site.design), Vec::new()).unwrap();
        let mut options = setup.options();
        (options.repair, options.plan.allow_transient) = (true, true);
        self.note("apply --repair --allow-transient, of the first file");
        let applied = apply(&setup.scheme(), &mut self.mock, &options);
        let status = status_of(applied);
        if !self.ended("the last apply", status.clone())? {
            let cause = without_particulars(&status.unwrap_err());
            return violation(format!("the last apply fails: {cause}"), "");
        }
        blame("the last apply", true, self.require_whole(&setup, true))
    }

    /// It vouches for the routes that cross its switch, and must not harm the others.
    pub fn apply_to_one_switch(&mut self) -> Verdict {
        const COMMAND: &str = "apply --switch";
        let Some(setup) = self.draw_goal() else { return Ok(()) };
        let switches = Vec::from_iter(setup.fabric.list_switches().map(|it| it.name));
        let switch = pick(&switches, &mut self.rng).unwrap();
        if self.one_in(2) {
            self.reset(switch);
        }
        let mut options = self.draw_options(&setup);
        (options.plan.switch, options.repair) = (Some(switch.to_owned()), self.one_in(3));
        self.note(format!("{COMMAND} {switch}{}", if options.repair { " --repair" } else { "" }));
        let (before, scheme) = (self.before(), setup.scheme());
        let applied = apply(&scheme, &mut self.transport(), &options);
        let is_done = applied.is_ok();
        self.is_untouched = false;
        if !self.ended(COMMAND, status_of(applied))? {
            return blame(COMMAND, false, self.require_unharmed(&before, &setup, is_done));
        }
        let mut crossing = self.promised(&setup);
        crossing.retain(|it| {
            let hops = match it.group {
                Some(id) => scheme.multicast_tree(id, &it.from),
                None => scheme.path(&it.from, &it.to),
            };
            hops.unwrap().iter().any(|hop| hop.to == switch)
        });
        blame(COMMAND, true, self.require_partial(&before, &setup, crossing))
    }

    fn require_partial(&mut self, before: &Before, setup: &Setup, vouched: Streams) -> Verdict {
        self.require_kept(before, setup)?;
        vouched.iter().try_for_each(|it| it.require_working(&self.mock, "is not delivered"))?;
        // It need not clear a retired ID out of the other switches.
        self.require_no_strays(setup, &[CIRCLES, MISDELIVERED], Some(&before.mock))?;
        self.established.extend(vouched);
        Ok(())
    }

    /// Replays a plan from its text. A script cannot roll back, so a failure promises nothing.
    fn run_script(&mut self, plan: Result<Plan>) -> std::result::Result<(), String> {
        let mut text = Vec::new();
        plan.map_err(|error| refusal(&error))?.write_script(&mut text).unwrap();
        self.is_untouched = false;
        let script = Script::read("soak.script", &text[..]).unwrap();
        script.replay(&mut self.transport()).map_err(|error| refusal(&error))
    }

    pub fn run_cold_script(&mut self) -> Verdict {
        const COMMAND: &str = "cold script";
        let Some(setup) = self.draw_goal() else { return Ok(()) };
        if self.one_in(2) {
            self.reset_everything();
        }
        let options = self.draw_options(&setup);
        self.note(COMMAND);
        let status = self.run_script(compile(&setup.scheme(), &options.plan));
        if !self.ended(COMMAND, status)? {
            return Ok(());
        }
        let verdict = self.require_whole(&setup, self.site.names_models);
        self.running = Some(setup);
        blame(COMMAND, true, verdict)
    }

    /// What a script is told that the fabric runs: mostly the truth.
    fn draw_assumption(&mut self) -> Option<Setup> {
        let running = self.running.as_ref()?.saved();
        if !self.one_in(4) {
            return Some(running);
        }
        let avoided = Vec::from_iter(self.rng.bool().then(|| self.some_part(&running.fabric)));
        self.note(format!("assume, perhaps wrongly, routes that avoid {avoided:?}"));
        Some(Setup::computed(running.fabric, avoided).ok()?.saved())
    }

    /// A change vouches for everything if all that it starts from worked, and else for what did.
    fn judge_change(&mut self, before: &Before, was_whole: bool, new: Setup) -> Verdict {
        let vouched = if was_whole { self.promised(&new) } else { Streams::new() };
        self.require_ids(&new, &vouched, self.site.names_models)?;
        self.require_partial(before, &new, vouched)?;
        self.running = Some(new);
        Ok(())
    }

    fn is_whole(&self, old: &Setup, before: &Before) -> bool {
        let streams = oracle::streams_of(old);
        streams.is_subset(&before.working)
            && self.require_ids(old, &streams, self.site.names_models).is_ok()
    }

    pub fn run_change_script(&mut self) -> Verdict {
        const COMMAND: &str = "change script";
        let Some((old, new)) = self.draw_assumption().zip(self.draw_goal()) else { return Ok(()) };
        let options = self.draw_options(&new);
        self.note(COMMAND);
        let before = self.before();
        let was_whole = self.is_whole(&old, &before);
        let status = self.run_script(compile_change(&old.scheme(), &new.scheme(), &options.plan));
        if !self.ended(COMMAND, status)? {
            return Ok(());
        }
        blame(COMMAND, true, self.judge_change(&before, was_whole, new))
    }

    pub fn run_failover_script(&mut self) -> Verdict {
        const COMMAND: &str = "failover script";
        let Some(old) = self.draw_assumption() else { return Ok(()) };
        let (part, options) = (self.some_part(&old.fabric), self.draw_options(&old));
        let scheme = old.scheme();
        let Ok(failover) = failover(&scheme, &part, &fast_routing()) else { return Ok(()) };
        let was_whole = self.is_whole(&old, &self.before());
        self.fail(&part);
        self.note(format!("{COMMAND} for {part}"));
        let before = self.before();
        let status = self.run_script(failover.plan(&options.plan));
        if !self.ended(COMMAND, status)? {
            return Ok(());
        }
        let (fabric, routes) = (failover.fabric().clone(), failover.routes().clone());
        let new = Setup { fabric, routes, ..old.clone() };
        blame(COMMAND, true, self.judge_change(&before, was_whole, new))
    }
}
