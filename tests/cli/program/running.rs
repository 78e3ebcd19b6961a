//! What a running fabric is not to lose unasked: its IDs, and its width.

use rioroute::{Fabric, Maintenance, Mock, TransportError, apply};

use super::support::{assert_carries, live_options, running, scheme, tap};
use crate::support::Folder;

/// A switch with three endpoints, which have these names and these keys.
fn star(bits: u32, [host, one, other]: [&str; 3], keys: [&str; 3]) -> String {
    format!(
        r#"host = "{host}"
id_bits = {bits}
links = [["{host}:0", "{host}-sw:0"], ["{one}:0", "{host}-sw:1"], ["{other}:0", "{host}-sw:2"]]
switches.{host}-sw.model = "cps1848"
endpoints = {{ {host} = {{ {} }}, {one} = {{ {} }}, {other} = {{ {} }} }}
"#,
        keys[0], keys[1], keys[2]
    )
}

const NAMES: [&str; 3] = ["h", "x", "y"];
const IDS: [&str; 3] = ["id = 0", "id = 1", "id = 2"];
const OTHER_IDS: [&str; 3] = ["id = 0x10", "id = 0x11", "id = 0x12"];

fn started(text: &str) -> Folder {
    let folder = Folder::new().with("old.toml", text);
    folder.run("mock new old.toml -o m").exits(0);
    folder.run("apply old.toml --target mock:m").exits(0);
    folder
}

#[test]
fn a_chosen_id_never_replaces_a_running_one() {
    let folder = started(&star(8, NAMES, ["id = 0", "id = 7", ""]))
        .with("new.toml", star(8, NAMES, ["id = 0", "", ""]));
    folder.run("apply old.toml --target mock:m").exits(0);
    for command in
        ["apply new.toml --target mock:m --allow-transient", "compile new.toml --from old.toml"]
    {
        folder
            .run(command)
            .exits(1)
            .says("`x` keeps its ID with `id = 0x07`")
            .says("`y` keeps its ID with `id = 0x01`");
    }
    folder.run("mock check m").exits(0);
    folder.run("compile new.toml").exits(0).says("warning[chosen-id]");
}

#[test]
fn the_other_width_is_refused_until_the_change_is_accepted() {
    for (running, asked) in [(8, 16), (16, 8)] {
        let folder =
            started(&star(running, NAMES, IDS)).with("new.toml", star(asked, NAMES, OTHER_IDS));
        for command in ["apply", "verify", "dump"] {
            let cause = format!("running with {running}-bit IDs");
            folder.run(&format!("{command} new.toml --target mock:m")).exits(1).says(&cause);
        }
        folder.run("mock check m").exits(0);
        folder.run("apply new.toml --target mock:m --allow-transient").exits(0);
        folder.run("verify new.toml --target mock:m").exits(0);
        folder.run("apply old.toml --target mock:m").exits(1).says("wrong-width");
    }
}

#[test]
fn the_width_of_a_fabric_with_other_names_is_seen_too() {
    let folder =
        started(&star(8, NAMES, IDS)).with("new.toml", star(16, ["a", "b", "c"], OTHER_IDS));
    folder.run("apply new.toml --target mock:m").exits(1).says("wrong-width");
    folder.run("mock check m").exits(0);
    folder.run("verify old.toml --target mock:m").exits(0);
}

#[test]
fn a_fabric_with_other_names_and_ids_is_renumbered_only_when_asked_and_then_put_back_after_a_failure()
 {
    let [old, new] = [star(8, NAMES, IDS), star(8, ["a", "b", "c"], OTHER_IDS)]
        .map(|it| Fabric::parse("f.toml", &it).unwrap());
    let (old, new, mut options) = (scheme(&old).unwrap(), scheme(&new).unwrap(), live_options());
    let start = running(&old, 1);
    let mut mock = start.clone();
    assert_eq!(
        apply(&new, &mut mock, &options).unwrap_err().diagnostics()[0].code(),
        "other-fabric"
    );
    assert_carries(&mock, &old, "refused");
    options.plan.allow_transient = true;
    for failing in 1.. {
        let (mut mock, mut count) = (start.clone(), 0);
        let mut lossy = tap(&mut mock, |mock, target, offset, value| {
            count += 1;
            if count == failing {
                Err(TransportError::access("no response"))
            } else {
                mock.write(target, offset, value)
            }
        });
        match apply(&new, &mut lossy, &options) {
            Ok(_) => assert_eq!(mock.send("x", 0x12).unwrap().receivers(), [("y", 1)]),
            Err(error) => assert_carries(&mock, &old, &format!("write {failing}: {error}")),
        }
        if count < failing {
            break;
        }
    }
}

#[test]
fn ids_that_linux_gave_out_are_replaced_without_loss() {
    let [old, new] =
        [IDS, OTHER_IDS].map(|ids| Fabric::parse("f.toml", &star(8, NAMES, ids)).unwrap());
    let (old, new) = (scheme(&old).unwrap(), scheme(&new).unwrap());
    let mut mock = running(&old, 1);
    for (tag, name) in (1..).zip(["h", "h-sw", "x", "y"]) {
        mock.poke(name, 0x6c, tag).unwrap();
    }
    let id = |mock: &Mock, name: &str| (mock.peek(name, 0x60).unwrap() >> 16) as u16;
    let mut watched = tap(&mut mock, |mock, target, offset, value| {
        mock.write(target, offset, value)?;
        for (from, to) in [("h", "x"), ("x", "y"), ("y", "h")] {
            assert_eq!(
                mock.send(from, id(mock, to)).unwrap().receivers(),
                [(to, 1)],
                "{offset:#x}"
            );
        }
        Ok(())
    });
    apply(&new, &mut watched, &live_options()).unwrap();
    assert_eq!(NAMES.map(|name| id(&mock, name)), [0x10, 0x11, 0x12]);
}
