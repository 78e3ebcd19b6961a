//! A routes file that has been read.

use std::io::BufRead;

use super::claims::{Claims, Ledger};
use super::reader::Reader;
use crate::error::{Diagnostic, Error, ErrorKind, Result};
use crate::fabric::Fabric;
use crate::scheme::fault::RouteFault;
use crate::scheme::slots::{Slot, Slots};
use crate::scheme::survey::Survey;
use crate::scheme::{Findings, Funnel, MulticastTree, Routes, Verdict, multicast};

/// A file's sound routes with their lines, and its faulty ones. Unlike `Routes`, it need not
/// hold all destinations in memory.
pub(crate) struct Listing<'f> {
    pub(super) fabric: &'f Fabric,
    pub(super) slots: Slots<'f>,
    pub(super) ledger: Ledger,
    pub(super) faults: Vec<RouteFault>,
    /// At first, the saved trees that still fit their groups.
    pub trees: Vec<MulticastTree>,
    pub warnings: Vec<Diagnostic>,
}

impl<'f> Listing<'f> {
    /// Fails only for text that is no routes file of this fabric.
    pub fn read(fabric: &'f Fabric, name: &str, text: impl BufRead) -> Result<Self> {
        Reader::new(fabric, name, None).read(text)
    }

    pub fn refuse_faults(&self) -> Result<()> {
        let faults = self.faults.iter().map(|fault| fault.diagnostic(self.fabric));
        Error::unless_empty(ErrorKind::Verdict, faults.collect())
    }

    /// The sound routes, and the trees.
    pub fn routes(&mut self) -> Result<Routes> {
        let funnel_to = |destination| {
            let claims = self.ledger.visit(destination)?;
            Ok(claims.map_or_else(|| Funnel::empty(self.fabric), |it| funnel(&self.slots, it)))
        };
        let funnels = (0..self.fabric.endpoint_count()).map(funnel_to).collect::<Result<_>>()?;
        Ok(Routes { funnels, trees: self.trees.clone() })
    }

    /// Checks one destination at a time.
    pub fn into_findings(mut self) -> Result<Findings> {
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
        findings.other_faults = multicast::faults(fabric, &self.trees);
        findings.warnings.splice(0..0, self.warnings);
        Ok(findings)
    }

    /// As `check` on `routes`, with the lines of the file in what it says.
    pub fn into_verdict(mut self) -> Result<Verdict<'f>> {
        let (fabric, routes) = (self.fabric, self.routes()?);
        Ok(Verdict { fabric, routes, findings: self.into_findings()? })
    }
}

fn funnel(slots: &Slots, claims: &Claims) -> Funnel {
    slots.funnel(claims.iter().map(|(slot, claim)| (slot, claim.port)))
}
