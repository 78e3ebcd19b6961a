//! The bit without which an RXS port routes no maintenance packet.

use rioroute::{Fabric, Mock, PlanOptions, StoredMock, compile};

use super::rig::{GENERIC, RXS, Shelf};
use crate::program::support::scheme;
use crate::support::Folder;

/// That of port 4 of `a`, which is the only way to `b`.
const ENABLE: u32 = 0x1_4570;

#[test]
fn a_script_sets_it_before_a_request_crosses_the_port() {
    let fabric = Fabric::parse("f.toml", &Shelf::of(RXS, GENERIC).text()).unwrap();
    let mut mock = Mock::new(&fabric);
    mock.poke("a", ENABLE, 0).unwrap();
    compile(&scheme(&fabric).unwrap(), &PlanOptions::default()).unwrap().replay(&mut mock).unwrap();
    mock.audit().unwrap();
}

#[test]
fn each_command_names_it_and_only_apply_leaves_it_set() {
    let folder = Folder::new().with("f.toml", Shelf::of(RXS, GENERIC).text());
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    StoredMock::change_file(folder.path("m"), |mock| mock.poke("a", ENABLE, 0)).unwrap();
    for command in ["verify f.toml", "dump f.toml", "discover"] {
        let outcome = folder.run(&format!("{command} --target mock:m"));
        let said = outcome.stdout + &outcome.stderr;
        assert!(said.contains("maintenance") && !said.contains("nothing answers"), "{said}");
        assert_eq!(Mock::load(folder.path("m")).unwrap().peek("a", ENABLE).unwrap(), 0);
    }
    folder.run("verify f.toml --target mock:m").exits(1).prints("maintenance route enable clear");
    folder.run("discover --target mock:m").exits(0).prints("generic-a");
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
}
