//! Dumping, the snapshot file, and restoring.

use rioroute::{ErrorKind, Mock, Snapshot, restore};

use super::{dumped, running_chassis, state, text_of};
use crate::program::support::{live_options, running};
use crate::random::{
    Design, EVERY_KIND, Numbering, Recipe, Tally, WIDE_FAMILIES, scheme_that_fits, seeds,
};
use crate::support::{Folder, bundled};

const FIXTURE: &str = "tests/fixtures/format-1.snapshot";

#[test]
fn a_fabric_in_service_audits_clean_and_is_restored_to_the_byte() {
    let narrow = seeds(12).map(|it| (it, Design::random(it, &EVERY_KIND, Numbering::Narrow)));
    let numbering = [Numbering::DomainPerSwitch, Numbering::Crowded];
    let wide =
        seeds(4).map(|it| (it, Design::random(it, &WIDE_FAMILIES, numbering[it as usize % 2])));
    let mut fitting = Tally::default();
    for (seed, design) in narrow.chain(wide) {
        let fabric = design.fabric();
        let scheme = scheme_that_fits(&design, &fabric);
        fitting.count(scheme.is_some());
        let Some(scheme) = scheme else { continue };
        let mut mock = running(&scheme, seed);
        let before = state(&mock, &design.text());
        let text = text_of(&dumped(&mut mock));
        assert!(state(&mock, &design.text()) == before, "seed {seed}: dumping changed something");
        let snapshot = Snapshot::parse("s", &text).unwrap_or_else(|it| panic!("seed {seed}: {it}"));
        assert_eq!(text_of(&snapshot), text, "seed {seed}");
        for audit in [snapshot.audit(None), snapshot.audit(Some(&scheme))] {
            if let Some(it) = audit.problems().first() {
                panic!("seed {seed}: {it}\n{}", design.text());
            }
        }
        let mut other = Mock::with_garbage(&fabric, seed + 1);
        let mut options = live_options();
        options.plan.allow_transient = true;
        restore(&snapshot, &mut other, &options).unwrap_or_else(|it| panic!("seed {seed}: {it}"));
        assert_eq!(other.routing_digest(), mock.routing_digest(), "seed {seed}");
        assert_same(&text_of(&dumped(&mut other)), &text, seed);
    }
    fitting.require_percent(90, "fabrics fit their chips");
}

#[test]
fn even_garbage_is_read_and_restored_as_it_is_unless_it_loops() {
    // Garbage nearly always loops between two switches, and never in one.
    let single =
        Recipe { switches: 1..2, ..Recipe::to_program(&EVERY_KIND[..4], Numbering::Narrow) };
    let mut restored = Tally::default();
    for seed in seeds(8) {
        for design in [
            Design::random(seed, &EVERY_KIND[..4], Numbering::Narrow),
            Design::of(seed, single.clone()),
        ] {
            let fabric = design.fabric();
            let mut mock = Mock::with_garbage(&fabric, seed);
            mock.set_up_ports();
            let text = text_of(&dumped(&mut mock));
            let snapshot =
                Snapshot::parse("s", &text).unwrap_or_else(|it| panic!("seed {seed}: {it}"));
            assert_same(&text_of(&snapshot), &text, seed);
            let (mut other, mut options) = (Mock::new(&fabric), live_options());
            options.plan.allow_transient = true;
            let outcome = restore(&snapshot, &mut other, &options);
            if restored.count(!snapshot.audit(None).problem_counts().any(|it| it.0 == "loop")) {
                outcome.unwrap_or_else(|it| panic!("seed {seed}: {it}"));
                assert_same(&text_of(&dumped(&mut other)), &text, seed);
            } else {
                assert_eq!(
                    (outcome.unwrap_err().diagnostics()[0].code(), other.writes()),
                    ("loop", 0)
                );
            }
        }
    }
    restored.require_percent(50, "fabrics have no loop");
}

#[track_caller]
fn assert_same(found: &str, wanted: &str, seed: u64) {
    let difference = found.lines().zip(wanted.lines()).find(|(one, other)| one != other);
    assert_eq!(difference, None, "seed {seed}");
}

#[test]
fn a_snapshot_is_read_as_people_save_it() {
    let text = bundled(FIXTURE);
    let outside_fabric = |edit: fn(&str) -> String| -> String {
        text.lines()
            .map(|it| if it.starts_with('|') { it.to_owned() } else { edit(it) } + "\n")
            .collect()
    };
    let variants = [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        format!("# saved on Friday\n\n{}", text.trim_end()),
        text.replace('\n', " \t\n\n"),
        outside_fabric(str::to_uppercase),
        outside_fabric(|it| it.replace(' ', "\t ").replace(':', " : ").replace("-0x", " - 0x")),
    ];
    for variant in variants {
        let folder = Folder::new().with("s", &variant);
        assert_eq!(text_of(&Snapshot::load(folder.path("s")).unwrap()), text);
        folder.run("check s").exits(0);
    }
}

#[test]
fn a_faulty_file_is_refused_with_its_line_its_cause_and_a_remedy() {
    let text = bundled(FIXTURE);
    let cases = [
        ("rioroute-snapshot 1", "rioroute-snapshot 3", "format"),
        ("switch left", "switch lfet", "unknown-name"),
        ("switch left", "switch hub", "duplicate"),
        ("  default: drop", "  defualt: drop", "unknown-word"),
        ("  default: drop", "  default drop", "syntax"),
        ("  default: drop", "  default: port 99", "bad-value"),
        ("  default: drop", "  default: table 0", "bad-value"),
        ("  default: drop", "  default from 0: drop", "bad-slot"),
        ("  default: drop", "  entry 0x1234: drop", "bad-slot"),
        ("  default: drop", "  entry 0x10-0x01: drop", "syntax"),
        ("  default: drop", "  entry 0x10 from 7: drop", "unlinked-port"),
        ("  default: drop", "  entry other: drop", "bad-slot"),
        ("switch hub", "port hub:1 broken\nswitch hub", "unknown-word"),
        ("switch hub", "id dsp0 0x100\nswitch hub", "syntax"),
        ("| id_bits = 8", "| id_bits = 9", "out-of-range"),
    ];
    for (old, new, code) in cases {
        let error = Snapshot::parse("s", &text.replacen(old, new, 1)).unwrap_err();
        let (fault, line) =
            (&error.diagnostics()[0], text.lines().position(|it| it == old).unwrap());
        assert_eq!((fault.code(), fault.line()), (code, Some(line + 1)), "{error}");
        assert!(fault.remedy().is_some(), "{error}");
    }
    let code =
        |text: &str| Snapshot::parse("s", text).unwrap_err().diagnostics()[0].code().to_owned();
    assert_eq!(code(&text.replacen("  default: drop\n", "", 1)), "incomplete");
    assert_eq!(
        code(&text.replacen("  default: drop\n", "  default: drop\n  default: port 1\n", 1)),
        "duplicate"
    );
    assert_eq!(code(&text.replace("\nend\n", "\n")), "truncated");
    assert_eq!(
        code(&text.repeat(2).replace("end\nrioroute-snapshot 1\n\n| host", "end\nhost")),
        "syntax"
    );
}

#[test]
fn no_damage_to_a_file_causes_a_panic() {
    let (text, mut rng) = (bundled(FIXTURE), fastrand::Rng::with_seed(1));
    let words: Vec<&str> = text.split_inclusive([' ', '\n']).collect();
    let first_table = words.iter().position(|it| *it == "switch ").unwrap();
    let (mut refused, mut audited) = (Tally::default(), Tally::default());
    for _ in seeds(300) {
        let mut damaged = words.clone();
        let at = first_table + rng.u32(..(words.len() - first_table) as u32) as usize;
        damaged[at] = match rng.u8(..3) {
            0 => ["0xffff ", "255\n", "-", "İ", "0\n", "1\n"][usize::from(rng.u8(..6))],
            _ => words[first_table + rng.u32(..(words.len() - first_table) as u32) as usize],
        };
        let parsed = Snapshot::parse("s", &damaged.concat());
        refused.count(parsed.is_err());
        audited.count(parsed.is_ok());
        match parsed {
            Ok(snapshot) => {
                let copy = Snapshot::parse("s", &text_of(&snapshot)).unwrap();
                assert_eq!(copy.audit(None).problems(), snapshot.audit(None).problems());
            }
            Err(error) => {
                let has_remedy = error.diagnostics()[0].remedy().is_some();
                assert!(error.kind() == ErrorKind::Input && has_remedy, "{error}");
                assert!(error.to_string().starts_with("error["), "{error}");
            }
        }
    }
    refused.require_percent(70, "damaged files are refused");
    audited.require_percent(10, "damaged files are audited");
}

#[test]
fn the_commands_save_a_fabric_and_bring_it_back_after_a_reset() {
    let folder = running_chassis();
    folder.run("dump f.toml --target mock:m -o s").exits(0);
    folder.run("dump f.toml --target mock:m -o f.toml").exits(2);
    folder.run("mock reset m left").exits(0);
    folder.run("check s --target mock:m").exits(1);
    folder.run("restore s --target mock:m").exits(0);
    folder.run("mock check m").exits(0);
    assert_eq!(folder.run("dump s --target mock:m").exits(0).stdout, folder.read("s"));
}

#[test]
fn without_a_fabric_file_one_is_discovered() {
    let folder = running_chassis();
    folder.run("dump --target mock:m -o s").exits(0);
    folder.run("check s").exits(0).says("no group for the multicast IDs 0x80");
    assert_eq!(folder.run("check f.toml --snapshot s").exits(0).stderr, "");
    folder.run("mock new f.toml --garbage 4 -o m").exits(0);
    folder.run("restore s --target mock:m").exits(0);
    folder.run("mock check m").exits(0);
    assert_eq!(folder.run("dump --target mock:m").exits(0).stdout, folder.read("s"));
}

#[test]
fn a_faulty_snapshot_is_restored_only_by_force() {
    let folder = running_chassis();
    let text = folder.run("dump f.toml --target mock:m").exits(0).stdout;
    folder.write("s", text.replace("entry 0x01: port 1 ", "entry 0x01: drop "));
    let before = folder.read("m");
    folder.run("restore s --target mock:m").exits(1).says("nothing was written");
    assert_eq!(folder.read("m"), before);
    folder.run("restore s --target mock:m --force").exits(1).says("`hub` drops 0x01");
    folder.run("mock send m cpu disk").exits(1);
}

#[test]
fn read_only_leaves_out_what_no_route_leads_to() {
    let text = bundled("examples/chassis.toml")
        .replace("[\"disk:0\", \"hub:1\"],", "[\"disk:0\", \"hub:1\"], [\"hub:9\", \"spare:0\"],")
        .replace("[switches]", "[switches]\nspare = { model = \"cps1616\" }");
    let folder = Folder::new().with("f.toml", text);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    // The hub drops the ID that led to the spare switch, as tables from another tool would.
    folder.run("write --target mock:m 0/0 0x313e4 0x300").exits(0);
    folder.run("dump f.toml --target mock:m --read-only -o s").exits(0).says("`spare`");
    assert!(folder.read("s").contains("\nunread spare\n"));
    folder.run("check s").exits(1).says("not read, so they were not audited: `spare`");
    folder.run("restore s --target mock:m --force").exits(2).says("--read-only");
    folder
        .run("check f.toml --target mock:m")
        .exits(0)
        .prints("no route from the host leads to spare;");
}
