//! Links that are shut on purpose.

use rioroute::Mock;

use crate::support::Folder;

const CABLED: &str = r#"host = "cpu"
links = [["cpu:0", "a:0"], ["a:1", "b:1"], ["a:2", "b:2"], ["dsp:0", "b:0"], ["dsp:1", "a:3"]]
switches = { a = { model = "cps1848" }, b = { model = "cps1848" } }
endpoints = { cpu = { id = 0 }, dsp = { id = 1 } }
"#;
/// The Control registers of ports 1 and 3, and their Port Disable and Port Lockout bits.
const BARRED: [(u32, u32); 2] = [(0x17c, 0x80_0000), (0x1bc, 0x2)];

fn shut(ends: &str) -> Folder {
    Folder::new().with("cabled.toml", CABLED).with("f.toml", format!("shut = [{ends}]\n{CABLED}"))
}

#[test]
fn a_shut_link_is_routed_round_and_left_as_it_is() {
    let folder = shut(r#""b:1", "a:3""#);
    folder.run("route f.toml").exits(0).prints("cpu -> dsp: cpu:0 a:2 b:0");
    folder.run("compile f.toml -o script").exits(0);
    for command in ["apply f.toml", "apply f.toml --repair", "run script"] {
        folder.run("mock new cabled.toml -o m").exits(0);
        rioroute::StoredMock::change_file(folder.path("m"), |mock| {
            BARRED.into_iter().try_for_each(|(offset, bit)| mock.poke("a", offset, bit))
        })
        .unwrap();
        let controls = || {
            let mock = Mock::load(folder.path("m")).unwrap();
            BARRED.map(|(offset, _)| mock.peek("a", offset).unwrap())
        };
        let before = controls();
        let target =
            format!("--target 'exec:{} mock serve m'", crate::support::launcher().join(" "));
        folder.run(&format!("{command} {target}")).exits(0);
        assert_eq!(controls(), before, "{command}");
        folder.run(&format!("verify f.toml {target}")).exits(0);
        folder.run(&format!("status f.toml {target}")).exits(0).prints("shut");
        folder.run("mock send m cpu dsp").exits(0);
    }
}

#[test]
fn a_shut_link_cannot_be_used_or_be_the_only_way() {
    let route = "cpu -> dsp: cpu:0 a:3";
    shut("'a:3'").run_with_input("check f.toml --routes -", route).exits(2).says("`a` is shut");
    shut("'a:5'").run("check f.toml").exits(2).says("has no link to shut");
    shut("'dsp:0', 'dsp:1'").run("check f.toml").exits(2).says("not named in `shut`");
}
