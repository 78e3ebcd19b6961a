//! One C file for every population of a shelf, compiled and run against the mock.

use rioroute::{
    Fabric, IdWidth, LiveOptions, Maintenance, Mock, Target, TransportError, dump, verify,
};

use super::BOARD;
use super::rig::{Board, CUT_OFF, NO_ANSWER, NO_LINK, NOT_AS_DESCRIBED, NOT_KEPT, Run};
use crate::program::support::{garbage_for_script, scheme};
use crate::random::{Design, EVERY_KIND, Numbering, Tally, WIDE_FAMILIES, scheme_that_fits, seeds};
use crate::support::bundled;

const SLOTS: [&str; 10] = ["rx1", "rx2", "rx3", "rx4", "rx5", "bf1", "bf2", "bf3", "bf4", "bf5"];

/// The example dual star, with every payload slot optional. Requests reach its second switch card
/// only through a payload card.
pub fn shelf() -> String {
    let text = bundled("examples/dual-star.toml").replace(", optional = true", "");
    text.replace("card = \"payload\",", "card = \"payload\", optional = true,")
}

/// Sorted.
fn devices_in<'f>(fabric: &'f Fabric, slots: &[&str]) -> Vec<&'f str> {
    let switches = fabric.list_switches().map(|it| it.name);
    let mut names: Vec<&str> = switches.chain(fabric.endpoint_ids().map(|it| it.0)).collect();
    names.retain(|name| slots.iter().any(|slot| name.starts_with(&format!("{slot}."))));
    names.sort_unstable();
    names
}

fn without(fabric: &Fabric, devices: &[&str], seed: u64) -> Mock {
    let mut mock = garbage_for_script(fabric, seed);
    devices.iter().for_each(|device| mock.remove(device).unwrap());
    mock
}

/// Requires that the rest works, and that no packet or copy is sent to a skipped device.
#[track_caller]
fn assert_works_without(mock: &Mock, run: &Run, skipped: &[&str]) {
    assert_eq!((run.status, run.skipped_names()), (0, skipped.to_vec()), "{run:?}");
    let (mut mock, fabric) = (mock.clone(), mock.fabric());
    // A dead card is still plugged in, and the audit would expect it to work.
    skipped.iter().for_each(|device| drop(mock.remove(device)));
    mock.audit_allowing_strays(None).unwrap_or_else(|error| panic!("{error}"));
    let (absent, present): (Vec<_>, Vec<_>) =
        fabric.endpoint_ids().partition(|(name, _)| skipped.contains(name));
    let groups = fabric.list_groups().map(|group| group.id);
    for id in absent.iter().map(|it| it.1).chain(groups) {
        for (sender, _) in &present {
            let losses = mock.send(sender, id).unwrap().losses();
            let own_link = format!("link of {sender}:");
            let is_stuck =
                losses.iter().any(|it| it.contains("is down") && !it.contains(&own_link));
            assert!(!is_stuck, "from {sender} to {id:#x}: {losses:?}");
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn one_file_serves_the_shelf_with_each_slot_empty_in_turn() {
    let board = Board::new(&shelf(), "");
    let single = SLOTS.iter().map(std::slice::from_ref);
    for (seed, empty) in (0..).zip([&[][..], &SLOTS[..9], &SLOTS[1..]].into_iter().chain(single)) {
        let absent = devices_in(&board.fabric, empty);
        let mut mock = without(&board.fabric, &absent, seed);
        if empty.len() > 1 {
            // Garbage locks out ports that no request enters by while most cards are there.
            ["swb.left", "swb.right"].iter().for_each(|switch| mock.reset(switch).unwrap());
        }
        // Reading back takes many times the accesses.
        let run = board.run(&mut mock, empty == ["bf1"]);
        assert_works_without(&mock, &run, &absent);
        if empty == ["rx1"] {
            let (scheme, options) = (scheme(&board.fabric).unwrap(), LiveOptions::default());
            assert_eq!(verify(&scheme, &mut mock, &options).unwrap().differences, []);
            let snapshot = dump(&board.fabric, &mut mock, &options).unwrap();
            assert_eq!(snapshot.verify(&scheme, &options).unwrap().differences, []);
        }
        for slot in empty {
            assert_eq!(run.cause_of(&format!("{slot}.sw")), NO_LINK);
            assert_eq!(run.cause_of(&format!("{slot}.dsp0")), CUT_OFF);
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_dead_card_or_endpoint_is_skipped_with_its_cause() {
    let board = Board::new(&shelf(), "");
    let card = devices_in(&board.fabric, &["rx1"]);
    // The second uplink is the first way to the second switch card.
    for port in ["rx1.sw:0", "rx1.sw:1"] {
        let mut mock = garbage_for_script(&board.fabric, 1);
        mock.cut(port).unwrap();
        let run = board.run(&mut mock, false);
        assert_works_without(&mock, &run, &card);
        assert_eq!(run.cause_of("rx1.sw"), NO_LINK);
    }

    let mut mock = without(&board.fabric, &["bf2.dsp1"], 2);
    let run = board.run(&mut mock, false);
    assert_works_without(&mock, &run, &["bf2.dsp1"]);

    let flat = board.folder.run("expand fabric.toml").exits(0).stdout;
    let swap = |line: &str| match line.starts_with("\"rx1.sw\" =") {
        true => line.to_lowercase().replace("1432", "1848"),
        false => line.to_owned(),
    };
    let other = flat.lines().map(swap).collect::<Vec<_>>().join("\n");
    let mut mock = garbage_for_script(&Fabric::parse("other.toml", &other).unwrap(), 3);
    let run = board.run(&mut mock, false);
    assert_works_without(&mock, &run, &card);
    assert_eq!(run.cause_of("rx1.sw"), NOT_AS_DESCRIBED);
}

/// Whether a write to this target and offset goes wrong.
type IsHit = fn(Target, u32) -> bool;

/// A mock with a fault in the writes to one register.
struct Faulty {
    mock: Mock,
    is_hit: IsHit,
    /// Whether such a write fails, or else seems to work and has no effect.
    fails: bool,
}

impl Maintenance for Faulty {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.mock.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.mock.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        match ((self.is_hit)(target, offset), self.fails) {
            (true, false) => return Ok(()),
            (true, true) => self.mock.lose_request(0),
            (false, _) => {}
        }
        self.mock.write(target, offset, value)
    }
}

#[test]
fn an_endpoint_that_dies_after_the_tables_are_written_has_its_packets_dropped() {
    let board = Board::new(&BOARD.replace("id = 0x1a", "id = 0x1a, optional = true"), "");
    let is_hit =
        |target, offset| matches!(target, Target::Remote { id: 0x1a, .. }) && offset == 0x13c;
    let mut faulty = Faulty { mock: garbage_for_script(&board.fabric, 1), is_hit, fails: true };
    let run = board.run(&mut faulty, true);
    assert_works_without(&faulty.mock, &run, &["dsp"]);
    assert_eq!(run.cause_of("dsp"), NO_ANSWER);
}

#[test]
fn reading_back_finds_each_kind_of_write_that_did_not_stick() {
    let board = Board::new(BOARD, "");
    let faults: [(IsHit, &str); 4] = [
        (|_, offset| offset == 0x74, "0xe10000"),
        (|_, offset| offset == 0x78, "default port"),
        (|_, offset| offset >> 16 == 0xf3, ": mask "),
        (|_, offset| offset == 0x27c, "enable port 9"),
    ];
    for (is_hit, step) in faults {
        let mut faulty = Faulty { mock: Mock::new(&board.fabric), is_hit, fails: false };
        let run = board.run(&mut faulty, true);
        let (device, cause, number) = run.failure.unwrap();
        assert_eq!((run.status, device.as_str(), cause), (1, "sw", NOT_KEPT));
        assert!(board.step(number).contains(step), "{}", board.step(number));
    }
}

#[test]
fn a_missing_device_that_is_not_optional_stops_the_run() {
    let board = Board::new(&BOARD.replace("id = 0x1a", "id = 0x1a, optional = true"), "");
    let run = board.run(&mut without(&board.fabric, &["fpga"], 1), false);
    let (device, cause, step) = run.failure.unwrap();
    assert_eq!((run.status, device.as_str(), cause), (2, "sw", NO_LINK));
    assert!(board.step(step).contains("port 9 has a link to fpga"));
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_missing_switch_card_that_routes_need_is_a_failure_though_the_rest_is_set_up() {
    let text = shelf().replace("card = \"switch\"", "card = \"switch\", optional = true");
    let board = Board::new(&text, "");
    assert!(board.warnings.contains("optional-transit"));
    let absent = devices_in(&board.fabric, &["swb"]);
    let mut mock = without(&board.fabric, &absent, 1);
    let run = board.run(&mut mock, false);
    assert_eq!((run.status, run.skipped_names()), (2, absent));
    assert!(run.failure.unwrap().0.starts_with("swb."));
    assert_eq!(mock.send("rx1.fpga", 0x10).unwrap().receivers(), [("rx1.dsp0", 1)]);
}

#[test]
fn tables_alone_are_written_round_an_empty_slot() {
    let text = BOARD.replace("id = 0x1a", "id = 0x1a, optional = true");
    let board = Board::new(&text, "--tables-only");
    let mut mock = without(&board.fabric, &["dsp"], 1);
    mock.set_up_ports();
    let run = board.run(&mut mock, true);
    assert_works_without(&mock, &run, &["dsp"]);
}

/// Every endpoint but the host is optional, and so is every second switch.
#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn random_fabrics_of_every_family_work_without_what_is_missing() {
    let mut tally = Tally::default();
    for seed in seeds(8) {
        let design = match seed % 4 {
            3 => Design::random(seed, &WIDE_FAMILIES, Numbering::DomainPerSwitch),
            _ => Design::random(seed, &EVERY_KIND, Numbering::Narrow),
        };
        let mut text = design.text();
        let switches = (0..design.switch_count()).filter(|it| it % 2 == seed as u32 / 4 % 2);
        let endpoints = design.endpoints[1..].iter().map(|it| it.0.clone());
        let optional: Vec<String> = switches.map(|it| format!("s{it}")).chain(endpoints).collect();
        for name in &optional {
            text =
                text.replace(&format!("\n{name} = {{"), &format!("\n{name} = {{ optional = true,"));
        }
        if seed % 3 == 0 {
            text = text.replace("e0 = {", "e0 = { model = \"generic\",");
        }
        if scheme_that_fits(&design, &Fabric::parse("random.toml", &text).unwrap()).is_none() {
            continue;
        }
        println!("seed {seed}\n{text}");
        let board = Board::new(&text, "");
        let mut mock = garbage_for_script(&board.fabric, seed);
        let run = board.run(&mut mock, false);
        assert_works_without(&mock, &run, &[]);
        for (index, absent) in optional.iter().enumerate() {
            // Garbage may bar a port that only another population is entered by.
            let is_switch = absent.starts_with('s');
            let mut mock = if is_switch {
                Mock::new(&board.fabric)
            } else {
                garbage_for_script(&board.fabric, seed)
            };
            mock.remove(absent).unwrap();
            let run = board.run(&mut mock, index + 1 == optional.len());
            assert!(run.skipped_names().contains(&absent.as_str()), "without {absent}: {run:?}");
            if tally.count(run.status == 0) {
                println!("without {absent}");
                assert_works_without(&mock, &run, &run.skipped_names());
            } else {
                let (device, ..) = run.failure.as_ref().unwrap();
                assert!(is_switch && run.skipped_names().contains(&device.as_str()), "{run:?}");
            }
        }
    }
    tally.require_percent(60, "populations leave a working fabric");
}
