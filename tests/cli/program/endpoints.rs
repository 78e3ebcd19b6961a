//! Endpoints that answer only to the ID that they hold, and the quirks of their models.

use rioroute::{
    Fabric, Maintenance, Mock, PlanOptions, Target, TransportError, apply, compile, verify,
};

use super::support::{
    assert_carries, chassis_with, edited_chassis, live_options, running, scheme, tap,
};
use crate::support::Folder;

/// Two switches of one model in a row, with the host `h` on the first.
fn row(model: &str, bits: u32, [h, x, y]: [u16; 3]) -> Fabric {
    let ports = if model.starts_with("generic") { ", ports = 4" } else { "" };
    let text = format!(
        r#"host = "h"
id_bits = {bits}
links = [["h:0", "a:0"], ["a:2", "b:0"], ["x:0", "a:1"], ["y:0", "b:2"]]
switches.a = {{ model = "{model}"{ports} }}
switches.b = {{ model = "{model}"{ports} }}
endpoints = {{ h.id = {h}, x.id = {x}, y.id = {y} }}
"#
    );
    Fabric::parse("row.toml", &text).unwrap()
}

const MODELS: [&str; 5] = ["cps1848", "rxs2448", "tsi578", "generic-a", "generic-b"];

#[test]
fn apply_finds_an_endpoint_whatever_8_bit_id_it_holds() {
    for model in MODELS {
        let fabric = row(model, 8, [0, 1, 2]);
        let scheme = scheme(&fabric).unwrap();
        // The host's ID, a neighbour's, its own, the boot device's, and any other.
        for held in [0, 1, 2, 0xfe, 0x77] {
            let mut mock = Mock::new(&fabric);
            mock.poke("y", 0x60, held << 16 | 0xffff).unwrap();
            apply(&scheme, &mut mock, &live_options())
                .unwrap_or_else(|error| panic!("{model} {held:#x}: {error}"));
            assert_carries(&mock, &scheme, model);
        }
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn apply_finds_an_endpoint_whatever_16_bit_id_it_holds() {
    for model in ["cps1848", "rxs2448", "tsi578", "generic-b"] {
        // With domain 0xff in use, the spare ID is not that of a fresh endpoint.
        for ids in [[0x100, 0x101, 0x102], [0xff00, 0xff01, 0xff02]] {
            let fabric = row(model, 16, ids);
            let scheme = scheme(&fabric).unwrap();
            for held in [0xffff, 0x00fe, 0x1234, ids[0].into()] {
                let mut mock = Mock::new(&fabric);
                mock.poke("y", 0x60, 0xff_0000 | held).unwrap();
                apply(&scheme, &mut mock, &live_options())
                    .unwrap_or_else(|error| panic!("{model} {held:#x}: {error}"));
                assert_carries(&mock, &scheme, model);
            }
        }
    }
}

#[test]
fn the_search_takes_no_entry_that_traffic_needs() {
    for model in MODELS {
        let fabric = row(model, 8, [0, 1, 2]);
        let (scheme, mut options) = (scheme(&fabric).unwrap(), live_options());
        for (held, is_found) in [(0x77, true), (1, false)] {
            let mut mock = running(&scheme, 1);
            mock.reset("y").unwrap();
            mock.poke("y", 0x60, held << 16).unwrap();
            let mut watched = tap(&mut mock, |mock, target, offset, value| {
                mock.write(target, offset, value)?;
                assert_eq!(mock.send("h", 1).unwrap().receivers(), [("x", 1)], "{model}");
                assert_eq!(mock.send("x", 0).unwrap().receivers(), [("h", 1)], "{model}");
                Ok(())
            });
            options.plan.allow_transient = false;
            let outcome = apply(&scheme, &mut watched, &options);
            assert_eq!(outcome.is_ok(), is_found, "{model} {held}: {outcome:?}");
            assert!(outcome.err().is_none_or(|it| it.to_string().contains("--allow-transient")));
            options.plan.allow_transient = true;
            apply(&scheme, &mut mock, &options).unwrap();
            assert_carries(&mock, &scheme, model);
        }
    }
}

#[test]
fn an_id_is_read_back_by_the_new_one_when_its_write_is_not_answered() {
    let fabric = row("cps1848", 8, [0, 1, 2]);
    let (scheme, mut mock) = (scheme(&fabric).unwrap(), Mock::new(&fabric));
    let mut unanswered = tap(&mut mock, |mock, target, offset, value| {
        mock.write(target, offset, value)?;
        match offset == 0x60 && target != Target::Local {
            true => Err(TransportError::access("no response")),
            false => Ok(()),
        }
    });
    apply(&scheme, &mut unanswered, &live_options()).unwrap();
    assert_carries(&mock, &scheme, "");
}

#[test]
fn a_failure_gives_an_endpoint_its_old_id_back_and_unlocks_it() {
    let fabric = row("rxs2448", 8, [0, 1, 2]);
    let (scheme, mut mock) = (scheme(&fabric).unwrap(), Mock::new(&fabric));
    mock.poke("y", 0x60, 0x77_ffff).unwrap();
    let mut has_failed = false;
    let mut failing = tap(&mut mock, |mock, target, offset, value| {
        let is_release = offset == 0x13c && target == Target::Remote { id: 2, hops: 2 };
        if is_release && !std::mem::replace(&mut has_failed, true) {
            Err(TransportError::access("no response"))
        } else {
            mock.write(target, offset, value)
        }
    });
    apply(&scheme, &mut failing, &live_options()).unwrap_err();
    assert_eq!((mock.peek("y", 0x60).unwrap(), mock.locked_devices()), (0x77_ffff, vec![]));
}

#[test]
fn a_script_with_named_models_works_twice_and_one_without_says_that_it_cannot() {
    let models = [
        ("cpu = { id", "cpu = { model = \"qoriq\", id"),
        ("disk = { id", "disk = { model = \"tsi721\", id"),
        ("dsp0 = { id", "dsp0 = { model = \"keystone\", id"),
    ];
    let folder = chassis_with(&models).with("plain.toml", edited_chassis(&[]));
    folder.run("compile f.toml -o s").exits(0);
    assert!(folder.read("s").contains("\nformat 2\n"));
    for _ in 0..2 {
        folder.run("run s --target mock:m").exits(0);
        folder.run("mock check m").exits(0);
        folder.run("verify f.toml --target mock:m").exits(0);
    }
    folder.run("compile plain.toml -o s").exits(0);
    assert!(folder.read("s").contains("\nformat 1\n"));
    folder.run("run s --target mock:m").exits(3).says("fresh from reset");
}

#[test]
fn a_tsi721_is_known_by_its_identity() {
    let hardware = [
        ("cpu = { id", "cpu = { model = \"tsi721\", id"),
        ("disk = { id", "disk = { model = \"tsi721\", id"),
    ];
    let hardware = Fabric::parse("f.toml", &edited_chassis(&hardware)).unwrap();
    let fabric = Fabric::parse("f.toml", &edited_chassis(&[])).unwrap();
    let (scheme, mut mock, mut options) =
        (scheme(&fabric).unwrap(), Mock::new(&hardware), live_options());
    options.plan.port_writes_to = Some("disk".to_owned());
    let applied = apply(&scheme, &mut mock, &options).unwrap();
    assert!(applied.warnings.iter().any(|it| it.code() == "port-write-reader"));
    assert_eq!(mock.peek("cpu", 0x124).unwrap() & 0xff_ffff, 0x03_ffff);
    assert_eq!([mock.peek("cpu", 0x6_0020).unwrap(), mock.peek("disk", 0x6_0020).unwrap()], [0, 1]);
    mock.poke("disk", 0x6_0020, 9).unwrap();
    let found = verify(&scheme, &mut mock, &options).unwrap().differences;
    assert_eq!(
        found[0].message,
        "`disk`: it receives messages for the ID 0x09, but its ID should be 0x01"
    );
}

#[test]
fn a_script_sets_the_timeout_only_of_a_host_that_it_knows() {
    for (model, count) in [
        ("", None),
        ("model = \"tsi721\", ", Some(0x03_ffff)),
        ("model = \"qoriq\", ", Some(0x03ff_ff00)),
    ] {
        let text = edited_chassis(&[("cpu = { id", &format!("cpu = {{ {model}id"))]);
        let fabric = Fabric::parse("f.toml", &text).unwrap();
        let mut mock = Mock::new(&fabric);
        let from_reset = mock.peek("cpu", 0x124).unwrap();
        compile(&scheme(&fabric).unwrap(), &PlanOptions::default())
            .unwrap()
            .replay(&mut mock)
            .unwrap();
        assert_eq!(mock.peek("cpu", 0x124).unwrap(), count.unwrap_or(from_reset), "{model}");
    }
}

#[test]
fn verify_borrows_a_short_timeout_and_names_a_clear_output_enable() {
    let fabric = row("tsi578", 8, [0, 1, 2]);
    let scheme = scheme(&fabric).unwrap();
    let mut mock = running(&scheme, 1);
    mock.poke("h", 0x124, 0xffff_ff00).unwrap();
    let mut watched = tap(&mut mock, |mock, target, offset, value| {
        assert!(target == Target::Local || mock.peek("h", 0x124).unwrap() == 0x03ff_ff00);
        mock.write(target, offset, value)
    });
    assert_eq!(verify(&scheme, &mut watched, &live_options()).unwrap().differences, []);
    assert_eq!(mock.peek("h", 0x124).unwrap(), 0xffff_ff00);
    mock.poke("h", 0x15c, 0x0020_0001).unwrap();
    let found = verify(&scheme, &mut mock, &live_options()).unwrap().differences;
    assert!(found[0].message.contains("the output enable of port 0 is clear"), "{found:?}");
}

#[test]
fn a_script_writes_nothing_to_a_block_that_is_not_lp_serial() {
    let error_management = edited_chassis(&[("disk = { id", "disk = { lp_serial = 0x600, id")]);
    let folder = chassis_with(&[]).with("g.toml", error_management);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("compile g.toml -o s").exits(0);
    folder.run("run s --target mock:m").exits(1).says("an LP-Serial block");
    assert!(!folder.read("m").contains("write disk"));
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_fresh_endpoint_takes_the_entry_of_a_running_domain_0xff_only_with_consent() {
    let new = r#"host = "h"
id_bits = 16
links = [["h:0", "a:0"], ["a:1", "b:0"], ["a:2", "c:0"], ["x:0", "b:1"], ["y:0", "c:1"]]
switches = { a.model = "tsi578", b.model = "rxs2448", c.model = "rxs2448" }
endpoints = { h.id = 0x100, x.id = 0xff00, y.id = 0x300 }
"#;
    let old = new.replace(r#", ["y:0", "c:1"]"#, "").replace(", y.id = 0x300", "");
    let folder = Folder::new().with("new.toml", new).with("old.toml", old);
    folder.run("mock new new.toml -o m").exits(0);
    folder.run("apply old.toml --target mock:m").exits(0);
    folder.write("other", folder.read("m"));
    for command in ["apply new.toml --target mock:m", "compile new.toml --from old.toml -o s"] {
        folder.run(command).exits(1).says("a request to `y` by the ID 0xffff");
        folder.run(&format!("{command} --allow-transient")).exits(0);
    }
    folder.run("run s --target mock:other").exits(0);
    folder.run("mock check m --allow-strays").exits(0);
    folder.run("mock check other --allow-strays").exits(0);
}

#[test]
fn a_switch_that_shares_its_route_table_but_not_its_masks_keeps_the_hosts_entry() {
    let text = r#"
        host = "h"
        id_bits = 16
        links = [["h:0", "s:0"], ["c:0", "s:2"]]
        endpoints = { h = { id = 0x0101 }, c = { id = 0x0104, model = "qoriq" } }
        [switches.s]
        model = "generic-b"
        ports = 6
        tables = "shared"
        [switches.s.layout]
        block = 0x9000
        level1_groups = 1
        level2_groups = 4
        mask_count = 16
        mask_words = 1
        table_stride = 0
        mask_stride = 0x10000
        broadcast = { level0 = 0x20000, level1 = 0x20400, level2 = 0x21000, masks = 0x28000 }
        port0 = { level0 = 0x30000, level1 = 0x30400, level2 = 0x31000, masks = 0x38000 }
    "#;
    let folder = Folder::new().with("f.toml", text);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock check m").exits(0);
}
