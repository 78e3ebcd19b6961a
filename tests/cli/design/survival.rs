//! `failures --must-survive`, and that a degraded `apply` bears it out.

use rioroute::{Fabric, FailureOptions, LiveOptions, Mock, Report, Survival};
use serde_json::Value;

use super::generated;
use crate::support::Folder;

/// Two switch cards, three payload cards and two hosts. `c1` sends `RATE` to each other card.
const SMALL_SHELF: &str = r#"
host = "cpu1"
standby_hosts = ["cpu2"]
link_rate = "4x 5.0 Gbaud"
links = [
  ["cpu1:0", "a.left:0"], ["cpu1:1", "b.left:0"], ["cpu2:0", "a.right:0"], ["cpu2:1", "b.right:0"],
  ["c1.sw:0", "a.left:1"], ["c2.sw:0", "a.left:2"], ["c3.sw:0", "a.right:1"],
  ["c1.sw:1", "b.left:1"], ["c2.sw:1", "b.left:2"], ["c3.sw:1", "b.right:1"],
]
endpoints = { cpu1 = { id = 0 }, cpu2 = { id = 1 } }
flows = [{ from = "c1.d0", to = "c2.d0", rate = "RATE" }, { from = "c1.d1", to = "c3.d1", rate = "RATE" }]
multicast = [{ id = 0x80, from = ["cpu?"], to = ["*.d0"], rate = "1 Gbit/s" }]

[slots]
a = { card = "hub" }
b = { card = "hub" }
c1 = { card = "dsp", base_id = 0x10 }
c2 = { card = "dsp", base_id = 0x20 }
c3 = { card = "dsp", base_id = 0x30 }

[cards.hub]
switches = { left = { model = "cps1848" }, right = { model = "cps1848" } }
links = [["left:4", "right:4"]]

[cards.dsp]
switches.sw = { model = "cps1432" }
endpoints = { d0 = { id = 0, model = "keystone" }, d1 = { id = 1 } }
links = [["d0:0", "sw:2"], ["d1:0", "sw:3"]]
"#;

fn shelf(rate: &str) -> Folder {
    Folder::new().with("fabric.toml", SMALL_SHELF.replace("RATE", rate))
}

#[track_caller]
fn verdict(folder: &Folder, flags: &str, status: i32) -> Value {
    folder.run(&format!("failures fabric.toml --must-survive --json {flags}")).exits(status).json()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).collect()
}

#[test]
fn a_shelf_survives_until_one_plane_cannot_carry_its_rates() {
    let survived = verdict(&shelf("7 Gbit/s"), "", 0);
    assert_eq!(names(&survived["survived"]).len(), 5 + 7 + 18);
    let folder = shelf("7.2 Gbit/s");
    folder.run("check fabric.toml").exits(0);
    let failures = &verdict(&folder, "", 1)["failures"];
    let mut fatal = names(failures);
    fatal.sort_unstable();
    assert_eq!(fatal, ["a", "a.left", "a.left:1", "b", "b.left", "b.left:1"]);
    assert!(failures[0]["causes"][0].as_str().unwrap().starts_with("overload: "));
    folder.run("failures fabric.toml --must-survive --only A").exits(1).prints("card a\n");
    folder.run("failures fabric.toml --must-survive --only c1").exits(0);
    folder.run("failures fabric.toml --only b").exits(0).prints("card b ").prints("headroom 0.98");
}

#[test]
fn an_overload_of_the_whole_fabric_is_not_survival() {
    let found = verdict(&shelf("15 Gbit/s"), "--only c1", 1);
    assert_eq!((names(&found["failures"]).len(), names(&found["survived"])), (0, vec!["c1"]));
    assert!(found["problems"][0].as_str().unwrap().starts_with("overload: "));
}

#[test]
fn a_lone_host_is_the_worst_single_point_of_failure() {
    let ring = generated("ring 4");
    assert_eq!(names(&verdict(&ring, "", 1)["failures"]), ["sw0", "sw0:0"]);
    ring.write("fabric.toml", format!("standby_hosts = ['e2']\n{}", ring.read("fabric.toml")));
    ring.run("failures fabric.toml --must-survive").exits(0).prints("switch sw0: use --host e2:0");
}

#[test]
fn the_failures_that_cut_off_most_come_first() {
    let chain = generated("chain 4");
    chain.write("fabric.toml", format!("standby_hosts = ['e3']\n{}", chain.read("fabric.toml")));
    let failures = &verdict(&chain, "", 1)["failures"];
    assert_eq!(names(failures), ["sw1:2", "sw0:1", "sw2:2", "sw1", "sw2"]);
    let lost = failures.as_array().unwrap().iter().map(|it| it["pairs_lost"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(lost), [10, 6, 6, 4, 4]);
}

/// Lets each part that is called survivable fail on a mock, and applies from the host that the
/// verdict names. Every pair and group that is left must then be delivered, within its rates.
fn assert_apply_survives(text: &str, is_running: bool) {
    let fabric = Fabric::parse("fabric.toml", text).unwrap();
    let routes = rioroute::route(&fabric, &Default::default()).unwrap();
    let scheme = rioroute::check(&fabric, routes.clone()).accept().unwrap();
    let survival = Survival::new(&scheme, &FailureOptions::default()).unwrap();
    assert!(survival.survives(), "{survival}");
    let mut options = LiveOptions::default();
    (options.allow_degraded, options.plan.link_wait) = (true, std::time::Duration::ZERO);
    let mut whole = Mock::new(&fabric);
    if is_running {
        rioroute::apply(&scheme, &mut whole, &options).unwrap();
    }
    for failure in serde_json::to_value(&survival).unwrap()["survived"].as_array().unwrap() {
        let (mut mock, name) = (whole.clone(), failure["name"].as_str().unwrap());
        let is_failed = |device: &str| device == name || device.starts_with(&format!("{name}."));
        let switches = fabric.list_switches().map(|it| it.name);
        let devices = switches.chain(fabric.endpoint_ids().map(|it| it.0));
        devices.filter(|it| is_failed(it)).for_each(|it| mock.remove(it).unwrap());
        if failure["kind"] == "link" {
            mock.cut(name).unwrap();
        }
        let is_left = |endpoint: &str| {
            fabric.list_links().any(|link| {
                let is_cut =
                    |end: &rioroute::LinkEnd| is_failed(end.device) || end.to_string() == name;
                link.ends.iter().any(|end| end.device == endpoint) && !link.ends.iter().any(is_cut)
            })
        };
        let left = Vec::from_iter(fabric.endpoint_ids().filter(|it| is_left(it.0)));
        let host = failure["host"].as_str().unwrap();
        let view = fabric.with_host(host).unwrap();
        mock.send_requests_from(host).unwrap();
        let planned = rioroute::check(&view, routes.clone()).accept().unwrap();
        let applied = rioroute::apply(&planned, &mut mock, &options)
            .unwrap_or_else(|error| panic!("without {name}: {error}"));
        let now = rioroute::check(&view, applied.routes.unwrap()).accept().unwrap();
        let port_of = |from: &str, hops: Vec<rioroute::RouteHop>| {
            hops.first().unwrap_or_else(|| panic!("without {name}: {from} has no way")).from_port
        };
        for (&(from, _), &(to, id)) in
            left.iter().flat_map(|one| left.iter().map(move |it| (one, it)))
        {
            if from != to {
                let port = port_of(from, now.path(from, to).unwrap());
                let delivery = mock.send_from(from, port, id).unwrap();
                assert_eq!(delivery.receivers(), [(to, 1)], "without {name}: from {from}");
            }
        }
        for group in fabric.list_groups() {
            for &from in group.from.iter().filter(|it| is_left(it)) {
                let port = port_of(from, now.multicast_tree(group.id, from).unwrap());
                let members = group.to.iter().filter(|&&it| it != from && is_left(it));
                let due = Vec::from_iter(members.map(|&member| (member, 1)));
                let delivery = mock.send_from(from, port, group.id).unwrap();
                assert_eq!(delivery.receivers(), due, "without {name}: group from {from}");
            }
        }
        let headroom = Report::new(&now, &Default::default()).unwrap().headroom();
        assert!(headroom.is_none_or(|it| it >= 1.0), "without {name}: {headroom:?}");
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_degraded_apply_survives_every_failure_that_is_called_survivable() {
    for is_running in [false, true] {
        assert_apply_survives(&SMALL_SHELF.replace("RATE", "7 Gbit/s"), is_running);
    }
}
