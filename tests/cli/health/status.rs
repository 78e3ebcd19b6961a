//! The states and rates of links, and what `status` may do to a fabric.

use rioroute::{Fabric, LinkState, PlanOptions, Target, status};
use serde_json::{Value, json};

use super::{Altered, Lab, SHELF, applied, chassis};
use crate::support::{Folder, bundled};

fn state_of(status: &Value, end: &str) -> String {
    let links = status["links"].as_array().unwrap();
    let link = links.iter().find(|link| link["ends"].as_array().unwrap().contains(&end.into()));
    link.unwrap()["state"].as_str().unwrap().to_owned()
}

#[test]
fn a_healthy_dual_star_is_seen_whole_from_each_port_of_each_host_and_left_as_it_was() {
    let lab = Lab::of(SHELF);
    for host in ["cpu", "cpu:1", "cpu2", "cpu2:1"] {
        let status = lab.run(&format!("status --json --host {host}")).exits(0).json();
        let links = status["links"].as_array().unwrap();
        assert_eq!((links.len(), &status["healthy"]), (20, &true.into()), "{host}");
        assert!(links.iter().all(|link| link["state"] == "up" && link["lanes"] == 4), "{host}");
        assert_eq!(status["unread"], Value::Array(Vec::new()), "{host}");
    }
    lab.run("status").exits(0).prints("the fabric is healthy").prints("a0:4 - s3.sw:0");
    assert_eq!(lab.0.read("m"), lab.0.read("applied"));
}

#[test]
fn each_link_gets_the_state_that_its_reachable_ends_show() {
    let lab = Lab::of(SHELF);
    let status = lab.after(&["remove s4"]).run("status --json").exits(0).json();
    assert_eq!(["a0:5", "s4.d0:0"].map(|end| state_of(&status, end)), ["empty", "empty"]);
    let status = lab.after(&["remove s3"]).run("status --json").exits(1).json();
    assert_eq!(["a0:4", "s3.d0:0"].map(|end| state_of(&status, end)), ["down", "unknown"]);
    // The card is there, so its dead DSP is a fault although the slot is optional.
    let status = lab.after(&["remove s4.d1"]).run("status --json").exits(1).json();
    assert_eq!(state_of(&status, "s4.d1:0"), "down");
    let status = lab.after(&["stop s1.sw:2 --input"]).run("status --json").exits(1).json();
    assert_eq!(state_of(&status, "s1.d0:0"), "error");
    // The cards see the links of a switch that does not answer.
    let status = lab.after(&["remove b0"]).run("status --json").exits(1).json();
    assert_eq!(["b0:0", "b0:4"].map(|end| state_of(&status, end)), ["down", "down"]);
}

#[test]
fn a_shut_link_and_an_avoided_one_are_no_fault() {
    let lab = Lab::of(&chassis().replace("[switches]", "shut = [\"hub:4\"]\n[switches]"));
    assert_eq!(state_of(&lab.run("status --json").exits(0).json(), "hub:4"), "shut");
    let lab = Lab::of(&chassis());
    lab.run("apply --avoid left:9 --allow-transient").exits(0);
    lab.mock("cut left:9");
    assert_eq!(
        state_of(&lab.run("status --json --avoid left:9").exits(0).json(), "left:9"),
        "shut"
    );
}

#[test]
fn a_fabric_on_a_detour_is_read_through_the_tables_that_it_has() {
    let lab = Lab::of(&chassis());
    for link in ["hub:5", "hub:8", "frontend:8"] {
        lab.after(&[&format!("cut {link}")]).run("apply --allow-transient").exits(4);
        let status = lab.run("status --json").exits(1).json();
        let links = status["links"].as_array().unwrap();
        assert_eq!(links.iter().filter(|link| link["state"] == "up").count(), 14, "{link}");
        assert_eq!(
            (state_of(&status, link), &status["unread"]),
            ("down".into(), &Value::Array(Vec::new()))
        );
        assert_eq!(status["causes"].as_array().unwrap().len(), 1, "{status:#}");
    }
}

#[test]
fn a_fabric_whose_firmware_wrote_only_the_tables_is_healthy() {
    let lab = Lab::of(&chassis());
    lab.0.run("mock new f.toml -o m --ports-set-up").exits(0);
    lab.0.run("compile f.toml --tables-only -o script").exits(0);
    lab.0.run("run script --target mock:m").exits(0);
    lab.run("status").exits(0);
    lab.0.run("mock new f.toml -o m").exits(0);
    lab.run("status").exits(1).prints("has not been set up");
    lab.0.run("compile f.toml -o script").exits(0);
    lab.0.run("run script --target mock:m").exits(0);
    lab.run("status").exits(0);
}

const RATED: &str = r#"
host = "cpu"
link_rate = "4x 5.0 Gbaud"
links = [["cpu:0", "sw:0"], ["dsp:0", "sw:4"]]
switches.sw = { model = "cps1848" }
endpoints = { cpu = { id = 0 }, dsp = { id = 1 } }
"#;

#[test]
fn a_link_below_its_described_width_or_speed_is_up_but_a_fault() {
    let fabric = Fabric::parse("f", RATED).unwrap();
    let (scheme, mut mock) = applied(&fabric);
    let options = PlanOptions::default();
    // Port 4 has the lanes from 16 on, and so the fifth PLL.
    mock.poke("sw", 0xff_9000, 0x1e94).unwrap();
    let found = status(&scheme, &mut mock, &options).unwrap();
    assert!(found.is_healthy());
    assert_eq!(Vec::from_iter(found.links.iter().map(|it| it.megabaud)), [None, Some(5000)]);

    let one_lane = |target, offset, value: u32| {
        let is_port_4 = matches!(target, Target::Remote { hops: 0, .. }) && offset == 0x1dc;
        Ok(if is_port_4 { value & !0x3800_0000 } else { value })
    };
    let found = status(&scheme, &mut Altered(&mut mock, one_lane), &options).unwrap();
    assert_eq!((found.links[1].state, found.links[1].lanes), (LinkState::Up, Some(1)));
    assert!(!found.is_healthy());
    assert_eq!(
        found.diagnosis.causes[0].message,
        "the link sw:4 - dsp:0 has fallen back from 4x to 1x"
    );

    mock.poke("sw", 0xff_9000, 0x1e8a).unwrap();
    mock.poke("sw", 0xff_0040, 1).unwrap();
    let found = status(&scheme, &mut mock, &options).unwrap();
    let expected = "the link sw:4 - dsp:0 runs at 4x 3.125 Gbaud, but should run at 4x 5.0 Gbaud";
    assert_eq!(found.diagnosis.causes[0].message, expected);
}

#[test]
fn one_lost_packet_changes_nothing_that_status_reports() {
    let fabric = Fabric::parse("f", &chassis()).unwrap();
    let (scheme, mock) = applied(&fabric);
    for after in (0..260).step_by(7) {
        let mut mock = mock.clone();
        mock.lose_response(after);
        assert!(
            status(&scheme, &mut mock, &PlanOptions::default()).unwrap().is_healthy(),
            "{after}"
        );
    }
}

#[test]
fn the_reads_grow_with_the_links_and_nothing_is_written() {
    let mut text = "host = 'n0_0'\nlinks = [\n".to_owned();
    let (mut switches, mut endpoints) = (String::new(), String::new());
    for leaf in 0..6 {
        switches += &format!("leaf{leaf}.model = 'cps1848'\nspine{leaf}.model = 'cps1848'\n");
        for port in 0..6 {
            text += &format!(
                "['leaf{leaf}:{port}', 'spine{port}:{leaf}'], ['leaf{leaf}:{}', 'n{leaf}_{port}:0'],\n",
                port + 6
            );
            endpoints += &format!("n{leaf}_{port}.id = {}\n", 6 * leaf + port);
        }
    }
    let text = format!("{text}]\n[switches]\n{switches}[endpoints]\n{endpoints}");
    let fabric = Fabric::parse("f", &text).unwrap();
    let (scheme, healthy) = applied(&fabric);
    for dead in [None, Some("spine2"), Some("leaf3")] {
        let mut mock = healthy.clone();
        dead.into_iter().for_each(|it| mock.remove(it).unwrap());
        let found = status(&scheme, &mut mock, &PlanOptions::default()).unwrap();
        assert_eq!((found.is_healthy(), mock.writes()), (dead.is_none(), healthy.writes()));
        assert!(mock.reads() - healthy.reads() <= 15 * 72, "{}", mock.reads() - healthy.reads());
    }
}

#[test]
fn a_fabric_on_the_routes_of_version_0_1_0_is_healthy() {
    let lab = Lab(Folder::new().with("old", bundled("tests/fixtures/dual-star-0.1.0.routes")));
    lab.0.run("generate dual-star 4 --endpoints 2 --model cps1848 -o f.toml").exits(0);
    lab.0.run("mock new f.toml -o m").exits(0);
    lab.run("apply --routes old").exits(0);
    lab.run("status").exits(0);
}

#[test]
fn routes_that_were_not_read_after_a_failover_are_not_called_lost() {
    let lab = Lab::of(&bundled("examples/dual-star.toml"));
    lab.after(&["remove swa"]).run("apply --host cpu1:1").exits(4);
    lab.run("status --host cpu1:1")
        .exits(1)
        .prints("Cost: no loss was seen. The routes that were read go round the fault; those of")
        .prints("Once the hardware is mended, run")
        .prints("`rioroute verify` reads every entry");
    let lost = &lab.run("status --host cpu1:1 --json").exits(1).json()["lost"];
    assert_eq!((&lost["pairs"], &lost["groups"]), (&lost["unsure_pairs"], &json!([])));
}

const TSI_TRIANGLE: &str = r#"
host = "cpu"
links = [
  ["cpu:0", "a:0"], ["x:0", "b:0"], ["y:0", "c:0"], ["a:2", "b:4"], ["b:2", "c:4"], ["c:2", "a:4"],
]
switches = { a.model = "tsi578", b.model = "tsi578", c.model = "tsi578" }
endpoints = { cpu.id = 0, x.id = 1, y.id = 2 }
multicast = [{ id = 0x80, from = ["x"], to = ["y"] }]
"#;

#[test]
fn a_detour_in_tables_that_cannot_be_read_is_neither_denied_nor_confirmed() {
    let lab = Lab::of(TSI_TRIANGLE);
    lab.after(&["cut b:2"]).run("apply --allow-transient").exits(4);
    lab.run("status")
        .exits(1)
        .prints("Cost: no loss was seen. The routes of 2 pairs and 1 group were not read")
        .prints("If the routes do not go round the fault yet, run");
    assert_eq!(lab.run("status --json").exits(1).json()["lost"]["unsure_groups"], json!([0x80]));
}

#[test]
fn tables_that_use_an_avoided_link_are_not_taken_for_a_wrong_cable() {
    let status = Lab::of(TSI_TRIANGLE).run("status --json --avoid a:2").exits(1).json();
    assert_eq!(status["causes"][0]["message"], "the entry for x (0x01) in a was changed");
}

#[test]
fn links_between_endpoints_that_set_themselves_up_are_named_as_unchecked() {
    Lab::of(&bundled("examples/dsp-ring.toml"))
        .run("status")
        .exits(1)
        .prints("dsp3:1 - dsp4:0 and dsp4:1 - dsp5:0 cannot be checked")
        .prints("No fault was seen");
}
