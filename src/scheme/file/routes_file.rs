//! A routes file that has been read.

use std::fmt;

use super::claims::{Claims, Ledger};
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::{Device, Fabric};
use crate::scheme::fault::RouteFault;
use crate::scheme::slots::{Slot, Slots};
use crate::scheme::survey::Survey;
use crate::scheme::{Findings, Funnel, MulticastTree, Routes, Verdict, multicast};

/// A routes file that has been read: its sound routes with their lines, and its faulty ones.
/// Unlike [`Routes`], it keeps a large file's routes in a temporary file, not in memory.
///
/// Pass it to [`check_file`](crate::check_file) to use its routes, or to
/// [`Judgement::of_file`](crate::Judgement::of_file) to learn all that is wrong with them.
pub struct RoutesFile<'f> {
    pub(crate) fabric: &'f Fabric,
    pub(super) slots: Slots<'f>,
    pub(super) ledger: Ledger,
    pub(super) faults: Vec<RouteFault>,
    /// At first, the saved trees that still fit their groups.
    pub(crate) trees: Vec<MulticastTree>,
    /// The senders and members that the trees do without, as in `Routes`.
    pub(super) left_out: Vec<Device>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl<'f> RoutesFile<'f> {
    /// Harmless slips in the file, and saved multicast trees that no longer fit their group.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The routes and saved trees as they stand, for
    /// [`RouteOptions::given`](crate::RouteOptions::given). The error lists every faulty route.
    pub fn into_routes(mut self) -> Result<Routes> {
        self.refuse_faults()?;
        self.routes()
    }

    pub(crate) fn refuse_faults(&self) -> Result<()> {
        let faults = self.faults.iter().map(|fault| fault.diagnostic(self.fabric));
        Error::unless_empty(ErrorKind::Verdict, faults.collect())
    }

    /// The sound routes, and the trees.
    pub(crate) fn routes(&mut self) -> Result<Routes> {
        let funnel_to = |destination| {
            let claims = self.ledger.visit(destination)?;
            Ok(claims.map_or_else(|| Funnel::empty(self.fabric), |it| funnel(&self.slots, it)))
        };
        let funnels = (0..self.fabric.endpoint_count()).map(funnel_to).collect::<Result<_>>()?;
        Ok(Routes {
            funnels,
            trees: self.trees.clone(),
            left_out: self.left_out.clone(),
            remarks: Default::default(),
        })
    }

    /// Checks one destination at a time.
    pub(crate) fn into_findings(mut self) -> Result<Findings> {
        let fabric = self.fabric;
        let mut survey = Survey::new(fabric);
        for (index, destination) in fabric.endpoints().enumerate() {
            if let Some(claims) = self.ledger.visit(index)? {
                survey.add(destination, &funnel(&self.slots, claims));
            }
        }
        survey.faults.append(&mut self.faults);
        let (mut findings, mut search) = Findings::begin(fabric, survey, &self.trees);
        for (index, destination) in fabric.endpoints().enumerate() {
            if !search.is_done()
                && let Some(claims) = self.ledger.visit(index)?
            {
                let line_of = |source| Some(claims.get(Slot::of_source(source))?.line as usize);
                search.look_in_funnel(destination, &funnel(&self.slots, claims), line_of);
            }
        }
        findings.deadlocks = search.finish(&self.trees);
        findings.other_faults = multicast::faults(fabric, &self.trees, &self.left_out);
        findings.warnings.splice(0..0, self.warnings);
        Ok(findings)
    }

    /// As `check` on `routes`, with the lines of the file in what it says.
    pub(crate) fn into_verdict(mut self) -> Result<Verdict<'f>> {
        let (fabric, routes) = (self.fabric, self.routes()?);
        Ok(Verdict { fabric, routes, findings: self.into_findings()? })
    }
}

impl fmt::Debug for RoutesFile<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("RoutesFile").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}

fn funnel(slots: &Slots, claims: &Claims) -> Funnel {
    slots.funnel(claims.iter().map(|(slot, claim)| (slot, claim.port)))
}
