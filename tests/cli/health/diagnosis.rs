//! The first line names the cause, and the command that follows mends it.

use super::{Lab, SHELF, chassis};
use crate::support::Outcome;

const COMMANDS: [&str; 3] = ["status", "verify", "check"];

/// Checks that a command names just one cause, in its first line, and takes at most 15 lines.
#[track_caller]
fn names(lab: &Lab, command: &str, cause: &str) -> Outcome {
    let outcome = lab.run(command).exits(1);
    let all = format!("{command}:\n{}{}", outcome.stdout, outcome.stderr);
    assert!(outcome.stdout.starts_with(cause), "{all}");
    assert!(outcome.stdout.lines().count() + outcome.stderr.lines().count() <= 15, "{all}");
    let object = lab.run(&format!("{command} --json")).exits(1).json();
    assert_eq!(object["causes"].as_array().unwrap().len(), 1, "{all}");
    outcome
}

/// Runs the command that a diagnosis gives, and checks that all is well afterwards.
#[track_caller]
fn mend(lab: &Lab, outcome: &Outcome) {
    let (_, command) = outcome.stdout.lines().find_map(|it| it.split_once(": rioroute ")).unwrap();
    lab.0.run(command).exits(0);
    lab.run("status").exits(0);
}

#[test]
fn a_reset_or_a_reboot_is_one_cause_with_its_cost_and_its_remedy() {
    let lab = Lab::of(&chassis());
    for (event, cause, cost) in [
        ("reset left", "left was reset\n", "48 of 90 pairs and the multicast group 0x80 are lost"),
        ("reboot right", "right was reset, and its links are out of step", "48 of 90 pairs"),
        ("reboot dsp1", "dsp1 rebooted, and its link is out of step", "18 of 90 pairs are lost"),
        ("reset dsp1", "dsp1 was reset", "18 of 90 pairs"),
        ("stop left:9", "the link left:9 - right:4 has stopped", " of 90 pairs"),
    ] {
        lab.after(&[event]);
        let outcomes = COMMANDS.map(|command| names(&lab, command, cause).prints(cost));
        mend(&lab, &outcomes[0]);
    }
}

#[test]
fn a_card_is_named_by_its_slot() {
    let lab = Lab::of(SHELF);
    for (events, cause) in [
        (
            &["reboot s3.d0", "reboot s3.d1", "reboot s3.sw"][..],
            "the card in s3 rebooted, and its links are out of step",
        ),
        (&["remove s3"], "the card in s3 was pulled or is dead"),
        (&["remove b0"], "b0 is dead or has no power"),
        (&["reset b0"], "b0 was reset\n"),
        (&["cut a0:4"], "the link a0:4 - s3.sw:0 is down"),
    ] {
        lab.after(events);
        for command in COMMANDS {
            names(&lab, command, cause);
        }
    }
}

#[test]
fn swapped_cables_are_named_as_a_pair() {
    let lab = Lab::of(&chassis());
    lab.after(&["swap hub:4 hub:5"]);
    for command in COMMANDS {
        names(
            &lab,
            command,
            "these two cables are swapped: frontend:4 - hub:4 and frontend:6 - hub:5",
        );
    }
    lab.after(&["swap left:0 left:1"]);
    names(&lab, "verify", "these two cables are swapped: left:0 - dsp0:0 and left:1 - dsp1:0");
    names(&lab, "status", "dsp0 and dsp1 were reset, or their cables are swapped");
}

#[test]
fn a_wrong_card_is_named_with_what_was_found_and_what_was_expected() {
    let lab = Lab::of(&SHELF.replace("cps1432", "cps1616"));
    let (card, slots) = (SHELF.find("[cards.dsp]").unwrap(), SHELF.find("[slots]").unwrap());
    let other = SHELF[card..slots].replace("cards.dsp", "cards.other");
    let described = SHELF
        .replace("cps1432", "cps1616")
        .replace("s2 = { card = \"dsp\"", "s2 = { card = \"other\"");
    lab.0.write("f.toml", described + &other);
    for command in COMMANDS {
        names(&lab, command, "the wrong card is in s2")
            .prints("Found a CPS-1616 behind")
            .prints("which is a CPS-1432");
    }
}

#[test]
fn an_edited_entry_is_named_with_the_pairs_that_it_loses() {
    let lab = Lab::of(&chassis());
    lab.run("write left:1 PortDeviceEntry --index 0x12 0xdf").exits(0);
    let outcomes = COMMANDS.map(|command| {
        names(&lab, command, "the entry for dsp2 (0x12) in left was changed")
            .prints("Cost: 1 of 90 pairs is lost.")
    });
    mend(&lab, &outcomes[1]);
    // Only `verify` looks at the entries of unassigned IDs.
    lab.run("write left:1 PortDeviceEntry --index 0x55 2").exits(0);
    names(&lab, "verify", "an entry of left was changed").prints("0x55");
}

#[test]
fn routes_that_go_round_a_part_are_a_fault_only_once_it_is_back() {
    let lab = Lab::of(SHELF);
    for (harm, cure, dead, back) in [
        (
            "cut a0:4",
            "mend a0:4",
            "the link a0:4 - s3.sw:0 is down",
            "the routes go round the link a0:4 - s3.sw:0, which is back",
        ),
        (
            "cut s2.sw:3",
            "mend s2.sw:3",
            "the link s2.sw:3 - s2.d1:0 is down",
            "the routes go round s2.d1, which is back",
        ),
    ] {
        lab.after(&[harm]).run("apply").exits(4);
        for command in ["status", "verify"] {
            let outcome = names(&lab, command, dead);
            assert_eq!(
                outcome.stdout.contains("no pair or group is lost"),
                harm == "cut a0:4",
                "{}",
                outcome.stdout
            );
        }
        lab.mock(cure);
        names(&lab, "verify", back);
        mend(&lab, &names(&lab, "status", back));
    }
}

#[test]
fn a_flag_and_json_give_every_difference_and_the_remedy_keeps_the_arguments() {
    let lab = Lab::of(&chassis());
    lab.0.run("route f.toml -o 'my routes'").exits(0);
    lab.after(&["reset left"]);
    let object = lab.run("verify --json --routes 'my routes' --read-only").exits(1).json();
    assert_eq!(object["remedy"], "rioroute apply f.toml --routes 'my routes' --target mock:m");
    let object = lab.run("verify --json").exits(1).json();
    let (differences, all) =
        (object["differences"].as_array().unwrap(), lab.run("verify --all").exits(1));
    assert!(differences.len() > 15);
    assert!(differences.iter().all(|it| all.stdout.contains(it["message"].as_str().unwrap())));
    assert!(lab.run("check --all").exits(1).stderr.lines().count() > 15);
}
