//! A judgement as one object, for programs. `docs/checking.md` promises these keys.

use serde::{Serialize, Serializer};

use super::Judgement;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Fabric};
use crate::scheme::{Deadlock, Findings, RouteFault};
use crate::traffic::ChannelUse;

const FORMAT: u32 = 1;

#[derive(Serialize)]
struct Object<'a> {
    format: u32,
    admissible: bool,
    deadlock_free: bool,
    routes: u64,
    unrouted_pairs: u64,
    max_load: u64,
    lower_bound: Option<u64>,
    headroom: Option<f64>,
    management_paths: Vec<serde_json::Value>,
    problems: Problems<'a>,
    warnings: Vec<Entry>,
}

/// The list of problems. They are written one at a time, since there can be very many.
struct Problems<'a> {
    fabric: &'a Fabric,
    findings: &'a Findings,
    after_faults: Vec<Entry>,
}

#[derive(Clone, Default, Serialize)]
struct Entry {
    rule: String,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(flatten)]
    pair: Option<PairKeys>,
    #[serde(flatten)]
    conflict: Option<ConflictKeys>,
    #[serde(flatten)]
    deadlock: Option<DeadlockKeys>,
    #[serde(flatten)]
    overload: Option<OverloadKeys>,
}

#[derive(Clone, Serialize)]
struct PairKeys {
    from: String,
    to: String,
}

#[derive(Clone, Serialize)]
struct ConflictKeys {
    device: String,
    route: String,
    other_route: String,
    other_line: Option<usize>,
    offer: Option<String>,
}

#[derive(Clone, Serialize)]
struct DeadlockKeys {
    cycle: Vec<String>,
    causes: Vec<String>,
}

#[derive(Clone, Serialize)]
struct OverloadKeys {
    channel: String,
    capacity_used: f64,
    flows: Vec<String>,
}

impl Serialize for Judgement<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let (fabric, findings) = (self.fabric, &self.findings);
        let mut warnings: Vec<Entry> = findings.warnings.iter().map(Entry::plain).collect();
        let mut after_faults: Vec<Entry> = findings.other_faults.iter().map(Entry::plain).collect();
        let deadlocks = findings.deadlocks.iter().map(|it| Entry::deadlock(fabric, it));
        if self.accepts_deadlock { &mut warnings } else { &mut after_faults }.extend(deadlocks);
        after_faults.extend(self.refusals.iter().map(Entry::plain));
        if let Some(rates) = &self.rates {
            let overloads = self.overloads.iter().zip(rates.overloaded());
            after_faults.extend(overloads.map(|(it, at)| Entry::overload(fabric, rates, it, at)));
        }
        let object = Object {
            format: FORMAT,
            admissible: self.is_admissible(),
            deadlock_free: self.is_deadlock_free(),
            routes: self.route_count(),
            unrouted_pairs: self.unrouted_pairs(),
            max_load: self.max_load(),
            lower_bound: self.lower_bound(),
            headroom: self.headroom(),
            management_paths: self.management.iter().map(|it| it.to_json(fabric)).collect(),
            problems: Problems { fabric, findings, after_faults },
            warnings,
        };
        object.serialize(out)
    }
}

impl Serialize for Problems<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let faults = self.findings.faulty_routes.iter().map(|it| Entry::route(self.fabric, it));
        out.collect_seq(faults.chain(self.after_faults.iter().cloned()))
    }
}

impl Entry {
    fn plain(diagnostic: &Diagnostic) -> Self {
        Self {
            rule: diagnostic.code().to_owned(),
            message: diagnostic.message().to_owned(),
            remedy: diagnostic.remedy().map(str::to_owned),
            ..Self::default()
        }
    }

    fn deadlock(fabric: &Fabric, deadlock: &Deadlock) -> Self {
        let cycle = deadlock.cycle.iter().map(|&channel| fabric.channel_name(channel)).collect();
        let keys = DeadlockKeys { cycle, causes: deadlock.causes.clone() };
        Self { deadlock: Some(keys), ..Self::plain(&deadlock.diagnostic(fabric)) }
    }

    fn overload(fabric: &Fabric, rates: &ChannelUse, fault: &Diagnostic, at: Channel) -> Self {
        let keys = OverloadKeys {
            channel: fabric.channel_name(at),
            capacity_used: rates.share(at),
            flows: rates.flows_on(at).map(|stream| stream.name(fabric)).collect(),
        };
        Self { overload: Some(keys), ..Self::plain(fault) }
    }

    fn route(fabric: &Fabric, fault: &RouteFault) -> Self {
        let name = |device| fabric.name(device).to_owned();
        Self {
            rule: fault.rule(fabric).to_owned(),
            message: fault.message(fabric),
            remedy: Some(fault.remedy(fabric)),
            line: fault.origin.as_ref().map(|origin| origin.line),
            pair: Some(PairKeys {
                from: name(fault.pair.source),
                to: name(fault.pair.destination),
            }),
            conflict: fault.conflict().map(|conflict| ConflictKeys {
                device: name(fabric.tail(conflict.exit).device),
                route: fault.pair.route_text(fabric, &conflict.path),
                other_route: conflict.other.route_text(fabric, &conflict.other_path),
                other_line: conflict.other_line,
                offer: conflict.offer.as_ref().map(|path| fault.pair.route_text(fabric, path)),
            }),
            deadlock: None,
            overload: None,
        }
    }
}
