//! Counting packets on each family, and keeping the totals.

use rioroute::{Counters, Fabric, Target, TransportError};
use serde_json::Value;

use super::{Altered, Lab, applied, chassis};
use crate::support::bundled;

fn total(object: &Value, port: &str, direction: &str, quantity: &str) -> Option<u64> {
    let mut entries = object["counters"].as_array().unwrap().iter();
    entries.find(|it| it["port"] == port && it["direction"] == direction).unwrap()[quantity]["total"].as_u64()
}

#[test]
fn every_family_counts_packets_and_the_file_keeps_the_totals_between_runs() {
    let lab = Lab::of(&chassis());
    let read = || lab.run("counters --interval 0 --json --prometheus totals.prom").exits(0).json();
    read();
    for round in 1..=2 {
        for traffic in ["adc0 dsp1 --count 700", "adc0 0x80 --count 30", "disk fpga --count 5"] {
            lab.mock(&format!("send {traffic}"));
        }
        for sender in ["dsp2", "disk"] {
            lab.0.run(&format!("mock send m {sender} 0x77 --count 4")).exits(1);
        }
        let object = read();
        // The requests of `counters` itself go no further than the switches.
        for (port, direction, quantity, each_round) in [
            ("left:1", "sent", "packets", 700),
            ("left:2", "received", "drops", 4),
            ("right:10", "sent", "packets", 35),
            ("hub:1", "sent", "packets", 30),
            ("hub:1", "received", "packets", 9),
            ("hub:1", "received", "drops", 4),
        ] {
            assert_eq!(
                total(&object, port, direction, quantity),
                Some(round * each_round),
                "{port}"
            );
        }
        // A Tsi57x is crossed blindly, so an endpoint on it may have been asked for its tag.
        let from_adc0 = total(&object, "frontend:0", "received", "packets").unwrap();
        assert!((730 * round..750 * round).contains(&from_adc0), "{from_adc0}");
        assert_eq!(total(&object, "frontend:0", "received", "drops"), None);
    }
    let series = r#"rioroute_packets_total{link="left:1 - dsp1:0",switch="left",port="1",direction="sent"} 1400"#;
    assert!(lab.0.read("totals.prom").contains(series));
    lab.run("verify").exits(0);
}

#[test]
fn a_rate_is_the_gain_between_two_readings() {
    let fabric = Fabric::parse("f", &chassis()).unwrap();
    let (mut mock, mut counters) = (applied(&fabric).1, Counters::new(&fabric).unwrap());
    let packets = |counters: &Counters<'_>, port: &str| {
        let counts = counters.counts();
        counts
            .iter()
            .find(|it| it.port == port && it.direction == "received")
            .unwrap()
            .packets
            .unwrap()
    };
    counters.read(&mut mock).unwrap();
    assert_eq!(packets(&counters, "hub:1").per_second, None);
    // An RXS's counter wraps, and a CPS's is full.
    for _ in 0..2 {
        mock.send_many("disk", "cpu", 3_000_000_000).unwrap();
        mock.send_many("dsp1", "dsp2", u32::MAX).unwrap();
        counters.read(&mut mock).unwrap();
    }
    let (wrapped, full) = (packets(&counters, "hub:1"), packets(&counters, "left:1"));
    assert_eq!(
        (wrapped.total, wrapped.is_lower_bound, full.is_lower_bound),
        (6_000_000_000, false, true)
    );
    assert!(wrapped.per_second.unwrap() > 0.0);
    counters.read(&mut mock).unwrap();
    assert_eq!(packets(&counters, "hub:1").per_second, Some(0.0));
    assert!(mock.locked_devices().is_empty());
}

#[test]
fn a_read_that_clears_is_not_repeated_when_its_answer_is_lost() {
    let fabric = Fabric::parse("f", &chassis()).unwrap();
    let (mut mock, mut counters) = (applied(&fabric).1, Counters::new(&fabric).unwrap());
    counters.read(&mut mock).unwrap();
    let mut reads = 0;
    let lose = |_: Target, offset, value| match offset {
        0xf4_021c => {
            reads += 1;
            Err(TransportError::access("lost"))
        }
        _ => Ok(value),
    };
    counters.read(&mut Altered(&mut mock, lose)).unwrap();
    assert_eq!((reads, counters.problems().len()), (1, 1));
    let counts = counters.counts();
    let uncertain = counts.iter().filter(|it| it.packets.is_some_and(|it| it.is_lower_bound));
    assert_eq!(Vec::from_iter(uncertain.map(|it| (&*it.port, it.direction))), [("left:2", "sent")]);
}

#[test]
fn a_link_that_is_out_of_step_counts_errors() {
    let lab = Lab::of(&chassis());
    lab.run("counters --interval 0").exits(0).prints("left:1 - dsp1:0");
    lab.run("write left:1 LocalAckIds 0x0707").exits(0);
    lab.run("status").exits(1);
    let object = lab.run("counters --interval 0.01 --json").exits(0).json();
    assert_eq!(total(&object, "left:1", "received", "errors"), Some(1));
}

#[test]
fn counters_that_other_software_uses_are_left_to_it() {
    let lab = Lab::of(&chassis());
    lab.run("write frontend:0 CounterSelect --index 0 0xf0040000").exits(0);
    lab.run("counters --interval 0").exits(1).says("other software uses counters of `frontend`");
    lab.run("read frontend:0 CounterSelect --index 0").exits(0).prints("0xf004f001");
    lab.run("counters --interval 0 --take-over").exits(0);
}

#[test]
fn what_cannot_be_read_or_kept_is_said_and_no_other_file_is_replaced() {
    let lab = Lab::of(&chassis());
    lab.0.write("notes", "mine\n");
    lab.run("counters --prometheus notes").exits(2).says("does not hold the counters");
    lab.run("counters --prometheus no/such/folder").exits(2);
    assert_eq!((lab.0.read("notes"), lab.0.read("m")), ("mine\n".into(), lab.0.read("applied")));
    lab.mock("remove right");
    lab.run("counters --interval 0 --prometheus -")
        .exits(1)
        .prints("rioroute_switch_unread{switch=\"right\"} 1")
        .prints("rioroute_link_up{link=\"hub:8 - right:5\"} 0");
}

#[test]
fn a_file_of_format_1_still_gives_its_totals() {
    let fabric = Fabric::parse("f", &chassis()).unwrap();
    let text = bundled("tests/fixtures/counters-format-1.prom");
    let mut counters = Counters::new(&fabric).unwrap();
    counters.carry_on_from("f", &format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
    let mut again = Vec::new();
    counters.write_prometheus(&mut again).unwrap();
    let again = String::from_utf8(again).unwrap();
    assert!(text.lines().all(|line| again.lines().any(|it| it == line)), "{again}");
}
