//! Plans, failover, locks, traces and audits, on the example chassis.

use rioroute::{
    Access, Admissible, ErrorKind, Fabric, LiveOptions, Maintenance, Mock, PlanOptions,
    RouteOptions, Snapshot, apply, check, compile, dump, failover, route, trace, unlock, verify,
};

use crate::support::{Folder, bundled};

const HOST_LOCK: u32 = 0x68;
/// The broadcast entry for 0x11, which is `dsp1`, on a CPS-1848.
const ENTRY_OF_DSP1: u32 = 0xe0_0044;

fn chassis() -> Fabric {
    Fabric::parse("chassis.toml", &bundled("examples/chassis.toml")).unwrap()
}

fn scheme(fabric: &Fabric) -> Admissible<'_> {
    check(fabric, route(fabric, &RouteOptions::default()).unwrap()).accept().unwrap()
}

fn running(scheme: &Admissible) -> Mock {
    let mut mock = Mock::with_garbage(scheme.fabric(), 1);
    apply(scheme, &mut mock, &LiveOptions::default()).unwrap();
    mock
}

#[test]
fn performing_the_steps_of_a_plan_brings_the_fabric_up() {
    let fabric = chassis();
    let scheme = scheme(&fabric);
    let plan = compile(&scheme, &PlanOptions::default()).unwrap();
    let mut mock = Mock::with_garbage(&fabric, 1);
    mock.reset_ids();
    for step in plan.steps() {
        let target = step.target.unwrap();
        match step.access {
            Access::Write { offset, value } => mock.write(target, offset, value).unwrap(),
            Access::Modify { offset, value, mask } => {
                let old = mock.read(target, offset).unwrap();
                mock.write(target, offset, old & !mask | value).unwrap();
            }
            Access::Expect { offset, value, mask } | Access::Poll { offset, value, mask, .. } => {
                assert_eq!(mock.read(target, offset).unwrap() & mask, value, "{}", step.meaning);
            }
            other => panic!("{other:?}"),
        }
    }
    mock.audit_routes(scheme.routes()).unwrap();
}

#[test]
fn a_step_for_one_switch_names_its_register_and_has_no_target() {
    let fabric = chassis();
    let mut options = PlanOptions::default();
    (options.switch, options.plain_writes) = (Some("left".to_owned()), true);
    let plan = compile(&scheme(&fabric), &options).unwrap();
    let step = plan.steps().find(|step| step.access.offset() == ENTRY_OF_DSP1).unwrap();
    assert_eq!((step.device, step.target, step.register), ("left", None, "DeviceEntry"));
    assert_eq!(step.access, Access::Write { offset: ENTRY_OF_DSP1, value: 1 });
    assert_eq!(step.meaning, "0x11 (dsp1): port 1");
}

#[test]
fn the_architecture_page_quotes_a_real_route_and_a_real_write() {
    let (page, folder) = (bundled("docs/architecture.md"), Folder::new());
    folder.write("f.toml", bundled("examples/chassis.toml"));
    let write = page.lines().find(|line| line.starts_with("write ")).unwrap();
    folder.run("compile f.toml --plain-writes").exits(0).prints(write);
    let route = page.split("`cpu` is `").nth(1).unwrap().split('`').next().unwrap();
    folder.run("route f.toml").exits(0).prints(&format!("cpu -> dsp1: {route}\n"));
}

#[test]
fn a_failover_restores_every_pair_and_is_the_script_of_the_command() {
    let fabric = chassis();
    let before = scheme(&fabric);
    let failover = failover(&before, "right:4", &RouteOptions::default()).unwrap();
    let plan = failover.plan(&PlanOptions::default()).unwrap();
    assert_eq!(failover.warnings(), []);

    let mut mock = running(&before);
    mock.cut("left:9").unwrap();
    assert!(mock.audit().is_err());
    plan.replay(&mut mock).unwrap();
    mock.audit().unwrap();
    let after = verify(&failover.scheme().unwrap(), &mut mock, &LiveOptions::default()).unwrap();
    assert_eq!(after.differences, []);

    let mut script = Vec::new();
    plan.write_script(&mut script).unwrap();
    let folder = Folder::new().with("f.toml", bundled("examples/chassis.toml"));
    assert_eq!(folder.run("failures f.toml --script left:9").exits(0).stdout.as_bytes(), script);
}

#[test]
fn a_failover_names_what_is_lost_and_refuses_to_lose_the_host() {
    let fabric = chassis();
    let before = scheme(&fabric);
    let fail = |part| failover(&before, part, &RouteOptions::default());
    let without_left = fail("left").unwrap();
    let warning = &without_left.warnings()[0];
    assert!(warning.is_warning());
    assert_eq!(warning.message(), "this failure cuts the host off from dsp0, dsp1, dsp2");
    assert_eq!(without_left.fabric().list_switches().count(), 3);
    assert_eq!(fail("hub").unwrap_err().diagnostics()[0].code(), "host-cut-off");
    assert_eq!(fail("dsp0").unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn unlock_frees_another_hosts_lock_and_names_what_it_cannot_reach() {
    let fabric = chassis();
    let mut mock = running(&scheme(&fabric));
    mock.poke("left", HOST_LOCK, 0x42).unwrap();
    mock.cut("fpga:0").unwrap();
    let unlocked = unlock(&fabric, &mut mock, &LiveOptions::default()).unwrap();
    let freed: Vec<_> = unlocked.freed.iter().map(|it| (it.device.as_str(), it.holder)).collect();
    assert_eq!(freed, [("left", 0x42)]);
    assert_eq!(unlocked.unreached, ["fpga"]);
    assert_eq!(mock.locked_devices(), [""; 0]);
}

#[test]
fn a_trace_of_planned_tables_follows_the_route_and_the_tree() {
    let fabric = chassis();
    let scheme = scheme(&fabric);
    let planned = Snapshot::planned(&scheme).unwrap();
    let unicast = planned.trace("cpu", "dsp1").unwrap();
    assert!(unicast.is_delivered());
    assert_eq!(unicast.hops(), scheme.path("cpu", "dsp1").unwrap());
    let multicast = planned.trace("adc0", "0x80").unwrap();
    assert_eq!(multicast.receivers(), ["disk", "dsp0", "dsp3", "fpga"]);
    assert_eq!(planned.trace("cpu", "0x100").unwrap_err().kind(), ErrorKind::Input);
}

#[test]
fn a_live_trace_and_an_audit_both_show_a_spoilt_entry() {
    let fabric = chassis();
    let mut mock = running(&scheme(&fabric));
    mock.poke("left", ENTRY_OF_DSP1, 2).unwrap();
    let traced = trace(&fabric, "cpu", "dsp1", &mut mock, &LiveOptions::default()).unwrap();
    assert!(!traced.is_delivered());
    assert_eq!(traced.receivers(), ["dsp2"]);
    assert!(traced.to_string().contains("0x11 (dsp1) = port 2"), "{traced}");

    let audit = dump(&fabric, &mut mock, &LiveOptions::default()).unwrap().audit(None);
    assert_eq!((audit.delivered_pairs(), audit.undelivered_pairs()), (81, 9));
    let counts: Vec<_> = audit.problem_counts().collect();
    assert_eq!(counts, [("unreachable", 1), ("wrong-delivery", 1)]);
    let mut problems = audit.findings().filter(|it| !it.diagnostic.is_warning());
    assert!(problems.all(|it| it.ids == Some([0x11, 0x11])));
}
