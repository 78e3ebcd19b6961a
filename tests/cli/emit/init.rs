//! `rioroute init`

use super::lab;
use crate::support::Folder;

#[test]
fn the_starter_fabric_checks_compiles_and_delivers() {
    let folder = Folder::new();
    folder.run("init -o fabric.toml").exits(0).says("rioroute check fabric.toml");
    assert_eq!(folder.run("init").exits(0).stdout, folder.read("fabric.toml"));
    assert!(!folder.run("check fabric.toml").exits(0).stderr.contains("warning"));
    let folder = lab(&folder.read("fabric.toml"));
    folder.run("compile fabric.toml -o fabric.script").exits(0);
    folder.run("run fabric.script --target mock:lab.mock").exits(0);
    folder.run("mock check lab.mock").exits(0);
}

#[test]
fn a_file_is_replaced_only_when_that_is_asked_for() {
    let folder = Folder::new().with("fabric.toml", "mine");
    folder.run("init -o fabric.toml").exits(2).says("--force");
    assert_eq!(folder.read("fabric.toml"), "mine");
    folder.run("init -o fabric.toml --force").exits(0);
    assert!(folder.read("fabric.toml").contains("[switches]"));
}
