//! What a command is asked to set up: a fabric file, its routes, and the parts to leave alone.

use std::time::Duration;

use rioroute::{
    Admissible, Effort, Fabric, LinkEnd, LiveOptions, Result, RouteOptions, Routes, check, route,
};

use crate::program::support::live_options;

#[derive(Clone)]
pub struct Setup {
    pub fabric: Fabric,
    pub routes: Routes,
    pub avoided: Vec<String>,
    pub without: Vec<String>,
    /// The routes come from a file, as with `--routes`.
    pub is_saved: bool,
}

pub fn fast_routing() -> RouteOptions {
    let mut options = RouteOptions::default();
    options.effort = Effort::Fast;
    options
}

impl Setup {
    pub fn computed(fabric: Fabric, avoided: Vec<String>) -> Result<Self> {
        Self::computed_without(fabric, avoided, Vec::new())
    }

    pub fn computed_without(
        fabric: Fabric,
        avoided: Vec<String>,
        without: Vec<String>,
    ) -> Result<Self> {
        let mut options = fast_routing();
        without.iter().try_for_each(|name| options.without(&fabric, name))?;
        avoided.iter().try_for_each(|name| options.avoid(&fabric, name))?;
        let routes = route(&fabric, &options)?;
        check(&fabric, routes.clone()).accept()?;
        Ok(Self { fabric, routes, avoided, without, is_saved: false })
    }

    /// The same routes, given as a file and with no other flag.
    pub fn saved(&self) -> Self {
        Self { avoided: Vec::new(), without: Vec::new(), is_saved: true, ..self.clone() }
    }

    pub fn scheme(&self) -> Admissible<'_> {
        check(&self.fabric, self.routes.clone()).accept().unwrap()
    }

    pub fn options(&self) -> LiveOptions {
        let mut options = live_options();
        options.lock_wait = Duration::ZERO;
        options.idle_parts_may_be_down = self.is_saved;
        options.plan.avoided.clone_from(&self.avoided);
        options.plan.without.clone_from(&self.without);
        options
    }

    /// Whether `--avoid` or `--without` names a link, or a device at either end of it.
    pub fn leaves_alone(&self, ends: &[LinkEnd<'_>; 2]) -> bool {
        let names =
            |name: &String| ends.iter().any(|it| it.device == name || it.to_string() == *name);
        self.avoided.iter().chain(&self.without).any(names)
    }

    /// Whether every link of an endpoint is left alone, so that its loss was asked for.
    pub fn gives_up(&self, endpoint: &str) -> bool {
        let links = self.fabric.list_links().map(|it| it.ends);
        let mut own = links.filter(|ends| ends.iter().any(|it| it.device == endpoint));
        own.all(|ends| self.leaves_alone(&ends))
    }
}
