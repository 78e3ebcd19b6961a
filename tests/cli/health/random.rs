//! `status` on random fabrics, held to what the mock really does.

use rioroute::{Fabric, LinkState, LiveOptions, Mock, PlanOptions, Status, status};

use crate::random::{Design, EVERY_KIND, Numbering, Tally, scheme_that_fits, seeds};

/// How many pairs the mock does not deliver.
fn undelivered(fabric: &Fabric, mock: &Mock) -> u64 {
    let mut count = 0;
    for (from, _) in fabric.endpoint_ids() {
        for (to, id) in fabric.endpoint_ids().filter(|&(to, _)| to != from) {
            let arrives = mock
                .send(from, id)
                .is_ok_and(|it| it.require_delivered().is_ok() && it.receivers() == [(to, 1)]);
            count += u64::from(!arrives);
        }
    }
    count
}

/// No link but the one that was cut may be called down, and that one may not be called up.
fn assert_states(found: &Status, cut: &str, context: &str) {
    for link in found.links.iter().filter(|it| it.state != LinkState::Unknown) {
        let expected =
            if link.ends.iter().any(|it| it == cut) { LinkState::Down } else { LinkState::Up };
        assert_eq!(link.state, expected, "{context}");
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_cut_a_detour_and_a_reset_each_get_one_cause_and_a_true_cost() {
    let (mut exact_costs, mut seen_detours) = (Tally::default(), Tally::default());
    for seed in seeds(24) {
        let direct_tables = ["cps1848", "rxs1632", "generic-b"];
        let has_direct_tables = seed % 2 == 0;
        let models: &[&str] = if has_direct_tables { &direct_tables } else { &EVERY_KIND };
        let design = Design::random(seed, models, Numbering::Narrow);
        let fabric = design.fabric();
        let Some(scheme) = scheme_that_fits(&design, &fabric) else { continue };
        let (mut healthy, mut options) = (Mock::new(&fabric), LiveOptions::default());
        (options.allow_degraded, options.plan.allow_transient) = (true, true);
        options.plan.link_wait = std::time::Duration::ZERO;
        rioroute::apply(&scheme, &mut healthy, &options).unwrap();
        let look = |mock: &mut Mock, event: &str| {
            let writes = mock.writes();
            let found = status(&scheme, mock, &PlanOptions::default()).unwrap();
            let context = format!("seed {seed}, {event}:\n{}\n{found}", design.text());
            assert_eq!(mock.writes(), writes, "{context}");
            (found, context)
        };
        let (found, context) = look(&mut healthy, "healthy");
        assert!(found.is_healthy(), "{context}");

        let cables = design.cables();
        let (cut, mut mock) = (&cables[seed as usize % cables.len()][0], healthy.clone());
        mock.cut(cut).unwrap();
        for event in ["cut", "cut and applied"] {
            let (found, context) = look(&mut mock, &format!("{cut} {event}"));
            assert_states(&found, cut, &context);
            assert_eq!(found.diagnosis.causes.len(), 1, "{context}");
            if let Some(loss) = &found.diagnosis.loss
                && exact_costs
                    .count(found.diagnosis.unsure_pairs == 0 && found.diagnosis.unread.is_empty())
            {
                assert_eq!(loss.pairs, undelivered(&fabric, &mock), "{context}");
            }
            if event == "cut" && rioroute::apply(&scheme, &mut mock, &options).is_err() {
                break;
            }
        }
        mock.mend(cut).unwrap();
        let (found, context) = look(&mut mock, &format!("{cut} back"));
        if has_direct_tables && seen_detours.count(mock.audit_routes(scheme.routes()).is_err()) {
            assert!(!found.is_healthy(), "{context}");
        }

        let switch =
            fabric.list_switches().nth(seed as usize % design.switches.len()).unwrap().name;
        healthy.reset(switch).unwrap();
        let (found, context) = look(&mut healthy, &format!("{switch} reset"));
        let causes = Vec::from_iter(found.diagnosis.causes.iter().map(|it| it.message.clone()));
        assert_eq!(causes, [format!("{switch} was reset")], "{context}");
    }
    exact_costs.require_percent(25, "an exact cost");
    seen_detours.require_percent(25, "a detour");
}
