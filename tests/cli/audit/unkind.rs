//! `discover` among endpoints that filter, hosts that are slow to send, and chips that hide things.

use rioroute::{DiscoverOptions, Fabric, IdWidth, Maintenance, Mock, discover};

use super::{options_for, running_chassis, shape, state};
use crate::program::support::{running, scheme, tap};
use crate::support::Folder;

/// Two switches of one model in a row, with the IDs of `x` and `y` to be filled in.
fn chain(model: &str, bits: u32, [x, y]: [u16; 2]) -> String {
    format!(
        r#"host = "cpu"
id_bits = {bits}
links = [["cpu:0", "a:2"], ["a:3", "b:2"], ["a:4", "x:0"], ["b:4", "y:0"]]
switches = {{ a = {{ model = {model} }}, b = {{ model = {model} }} }}
endpoints = {{ cpu.id = 1, x.id = {x}, y.id = {y} }}
"#
    )
}

const MODELS: [&str; 5] =
    ["'cps1848'", "'rxs1632'", "'tsi578'", "'generic-a', ports = 6", "'generic-b', ports = 6"];

fn in_service(text: &str) -> Mock {
    running(&scheme(&Fabric::parse("f", text).unwrap()).unwrap(), 1)
}

/// The file of a complete walk that has left the fabric as it was.
#[track_caller]
fn walks(mock: &mut Mock, text: &str) -> String {
    let (before, options) = (state(mock, text), options_for(mock.fabric()));
    let found = discover(mock, &options).unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(shape(&found.to_string()), shape(text), "{found}\n{text}");
    assert!(found.is_complete() && state(mock, text).1 == before.1, "{found}\n{text}");
    found.to_string()
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn an_endpoint_is_found_whatever_id_it_holds() {
    for (model, bits) in MODELS.into_iter().flat_map(|it| [(it, 8), (it, 16)]) {
        if bits == 16 && model.contains("generic-a") {
            continue;
        }
        let (ids, strange) = if bits == 8 { ([0x10, 0x57], 0xb3) } else { ([0x10, 0x357], 0x7cb3) };
        let text = chain(model, bits, ids);
        let shown = |id: u16| format!("id = 0x{id:0digits$x}", digits = bits as usize / 4);
        let start = in_service(&text);
        assert!(walks(&mut start.clone(), &text).contains(&shown(ids[1])));
        let mut reset_switch = start.clone();
        reset_switch.reset("b").unwrap();
        assert!(walks(&mut reset_switch, &text).contains(&shown(ids[1])));
        for id in [0xfe, strange] {
            for mut mock in [start.clone(), Mock::new(start.fabric())] {
                mock.poke("y", 0x60, u32::from(id & 0xff) << 16 | u32::from(id)).unwrap();
                assert!(walks(&mut mock, &text).contains(&shown(id)), "{text}");
            }
        }
    }
}

#[test]
fn an_endpoint_is_found_whose_id_needs_the_same_entry_as_the_hosts() {
    let text = chain(MODELS[3], 8, [2, 3]);
    let mut mock = Mock::new(&Fabric::parse("f", &text).unwrap());
    for (name, id) in [("cpu", 0), ("x", 0xfd_0000), ("y", 0)] {
        mock.poke(name, 0x60, id).unwrap();
    }
    assert!(walks(&mut mock, &text).contains("`ep1` has ID 0x00, which is left out"));
    // Both lie beyond a flat table, and so take the default port.
    let text = chain("'tsi578'", 16, [2, 3]);
    let mut mock = Mock::new(&Fabric::parse("f", &text).unwrap());
    mock.poke("cpu", 0x60, 0x0300).unwrap();
    walks(&mut mock, &text);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_fresh_endpoint_is_found_while_the_all_ones_domain_is_in_use() {
    for model in ["'cps1848'", "'rxs1632'", "'tsi578'"] {
        let text = chain(model, 16, [0xff10, 0x0210]);
        let mut mock = in_service(&text);
        mock.reset("y").unwrap();
        walks(&mut mock, &text);
        mock.audit().unwrap_err();
        assert_eq!(mock.send("cpu", 0xff10).unwrap().receivers(), [("x", 1)]);
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_link_that_leads_to_no_answer_fails_the_command_and_replaces_no_file() {
    for (fault, words) in [
        ("write 0x21/255 0x15c 0x600002 --target mock:m", "nothing answers"),
        ("mock stop m left:0", "error-stopped"),
    ] {
        let folder = running_chassis();
        folder.run("discover --target mock:m -o found.toml").exits(0);
        let whole = folder.read("found.toml");
        folder.run(fault);
        folder.run("discover --target mock:m -o found.toml").exits(1).says(words).says("--partial");
        assert_eq!(folder.read("found.toml"), whole);
        folder.run("discover --target mock:m").exits(1).prints("[endpoints]");
        folder.run("dump --target mock:m").exits(1).says(words);
        folder.run("discover --target mock:m -o found.toml --partial").exits(0).says(words);
        assert_ne!(folder.read("found.toml"), whole);
    }
}

#[test]
fn port_error_is_named() {
    let mut mock = in_service(&chain(MODELS[0], 8, [2, 3]));
    mock.stop_with_port_error("b:4").unwrap();
    let found = discover(&mut mock, &DiscoverOptions::default()).unwrap();
    assert_eq!(found.warnings()[0].message(), "port 4 of `sw1` is stopped by Port Error");
    assert!(!found.is_complete());
}

#[test]
fn the_hosts_enables_and_timeout_are_borrowed_and_put_back() {
    for (model, old, short) in
        [("generic", 0xffff_ff00, 0x03ff_ff00), ("tsi721", 0xff_ffff, 0x03_ffff)]
    {
        let text =
            chain(MODELS[0], 8, [2, 3]).replace("cpu.id = 1", &format!("cpu.model = '{model}'"));
        let mut mock = Mock::new(&Fabric::parse("f", &text).unwrap());
        mock.poke("cpu", 0x124, old).unwrap();
        mock.poke("cpu", 0x15c, 0).unwrap();
        walks(&mut mock, &text);
        let mut watched = tap(&mut mock, |mock, target, offset, value| {
            if target != rioroute::Target::Local {
                assert_eq!(mock.peek("cpu", 0x124).unwrap(), short);
            }
            mock.write(target, offset, value)
        });
        discover(&mut watched, &DiscoverOptions::default()).unwrap();
        assert_eq!(mock.peek("cpu", 0x124).unwrap(), old);
    }
}

#[test]
fn nothing_is_written_behind_a_boundary_on_the_far_port() {
    let text = chain(MODELS[0], 8, [2, 3]);
    let mut mock = in_service(&text);
    mock.poke("b", 0x19c, 0x62_0000).unwrap();
    let mut watched = tap(&mut mock, |mock, target, offset, value| {
        mock.write(target, offset, value)?;
        assert!(!mock.locked_devices().contains(&"b"));
        Ok(())
    });
    let mut options = DiscoverOptions::default();
    let found = discover(&mut watched, &options).unwrap();
    assert_eq!(
        found.warnings()[0].message(),
        "port 3 of `sw0` is linked to an enumeration boundary"
    );
    options.open_ports = true;
    assert_eq!(shape(&discover(&mut mock, &options).unwrap().to_string()), shape(&text));
}

#[test]
fn a_keystone_is_described_by_the_ports_that_it_uses() {
    let text = chain(MODELS[0], 8, [2, 3])
        .replace("\"y:0\"]", "\"y:2\"], [\"a:5\", \"y:3\"]")
        .replace("y.id = 3", "y = { id = 3, model = 'keystone' }")
        .replace("x.id = 2", "x = { id = 2, model = 'tsi721' }");
    for mut mock in [Mock::new(&Fabric::parse("f", &text).unwrap()), in_service(&text)] {
        assert!(!walks(&mut mock, &text).contains("model = \"tsi721"));
    }
}

#[test]
fn switches_whose_tags_cannot_be_read_are_told_apart_and_keep_their_default_port() {
    for bits in [8, 16] {
        let text = chain("'tsi578'", bits, [2, 3]).replace("[\"a:4", "[\"a:5\", \"b:5\"], [\"a:4");
        let mut fresh = Mock::new(&Fabric::parse("f", &text).unwrap());
        fresh.poke("a", 0x78, 7).unwrap();
        for mut mock in [fresh, in_service(&text)] {
            mock.power_down("a:0").unwrap();
            mock.power_down("b:0").unwrap();
            walks(&mut mock, &text);
            let options = options_for(mock.fabric());
            let mut watched = tap(&mut mock, |mock, target, offset, value| {
                assert!(![0x6c, 0x78].contains(&offset), "{target} {offset:#x} = {value:#x}");
                mock.write(target, offset, value)
            });
            discover(&mut watched, &options).unwrap();
        }
    }
}

#[test]
fn the_wrong_width_is_refused() {
    for (model, bits) in MODELS[..3].iter().flat_map(|&it| [(it, 8), (it, 16)]) {
        let text = chain(model, bits, if bits == 8 { [0x10, 0x20] } else { [0x110, 0x220] });
        let fabric = Fabric::parse("f", &text).unwrap();
        let mut mock = Mock::new(&fabric);
        rioroute::apply(&scheme(&fabric).unwrap(), &mut mock, &options_for(&fabric).live).unwrap();
        let mut options = DiscoverOptions::default();
        options.width = IdWidth::from_bits(24 - bits).unwrap();
        let mut stale = mock.clone();
        for (name, old) in [("x", 0x0041_0041), ("y", 0x0042_0042)] {
            let unused = if bits == 8 { 0xffff } else { 0xff_0000 };
            stale
                .poke(name, 0x60, mock.peek(name, 0x60).unwrap() & !unused | old & unused)
                .unwrap();
        }
        for mut mock in [mock, stale] {
            let error = discover(&mut mock, &options).unwrap_err();
            assert!(error.to_string().contains(&format!("--id-bits {bits}")), "{error}");
            mock.audit_allowing_strays(None).unwrap();
        }
    }
}

#[test]
fn a_host_with_a_higher_id_is_not_kept_waiting() {
    let mut mock = in_service(&chain(MODELS[0], 8, [2, 3]));
    mock.poke("b", 0x68, 9).unwrap();
    // The other host finishes only once it can have the first switch.
    let mut other = tap(&mut mock, |mock, target, offset, value| {
        let had_it = mock.locked_devices().contains(&"a");
        mock.write(target, offset, value)?;
        if had_it && !mock.locked_devices().contains(&"a") && mock.peek("b", 0x68).unwrap() == 9 {
            mock.poke("b", 0x68, 9).unwrap();
        }
        Ok(())
    });
    assert!(discover(&mut other, &DiscoverOptions::default()).unwrap().is_complete());
    assert!(mock.locked_devices().is_empty());
}

#[test]
fn a_file_that_somebody_has_edited_is_replaced_only_by_force() {
    let folder = Folder::new().with("f.toml", chain(MODELS[0], 8, [2, 3]));
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("discover --target mock:m -o f.toml").exits(2).says("--force");
    assert!(folder.read("f.toml").contains("cpu"));
    folder.run("discover --target mock:m -o f.toml --force").exits(0);
    folder.run("discover --target mock:m -o f.toml").exits(0);
}
