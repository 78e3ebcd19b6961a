//! `--format header`, compiled and run.

use std::process::Command;

use super::BOARD;
use super::rig::cc;
use crate::support::Folder;

/// `cpu` reaches `dsp.1` by its port 0, and `fpga` by its port 1.
const TWO_PORTS: &str = r#"host = "cpu"
links = [["cpu:0", "a:0"], ["cpu:1", "b:0"], ["dsp.1:0", "a:1"], ["fpga:0", "b:1"], ["a:2", "b:2"]]
switches = { a = { model = "cps1848" }, b = { model = "cps1848" } }
endpoints = { cpu = { id = 1, more_ids = [2, 3] }, "dsp.1" = { id = 0x10 }, fpga = { id = 0x20, more_ids = [0x21] } }
multicast = [{ id = 0x80, from = ["fpga"], to = ["cpu"] }, { id = 0x81, from = ["cpu"], to = ["fpga"] }]
"#;

const PRINTER: &str = r#"#include <stdio.h>
#include "ids.h"
#include "ids.h"
#define RIOROUTE_DECLARATIONS_ONLY
#include "fabric.c"
static const struct rioroute_destination destinations[] = RIOROUTE_DESTINATIONS;
static const uint16_t groups[] = RIOROUTE_ACCEPTED_GROUPS, more[] = RIOROUTE_MORE_IDS;
int main(void)
{
    int i;
    printf("id %x more", RIOROUTE_ID);
    for (i = 0; i < RIOROUTE_MORE_ID_COUNT; i++) printf(" %x", more[i]);
    printf(" groups");
    for (i = 0; i < RIOROUTE_ACCEPTED_GROUP_COUNT; i++) printf(" %x", groups[i]);
    printf(" to");
    for (i = 0; i < RIOROUTE_DESTINATION_COUNT; i++) printf(" %x:%d", destinations[i].id, destinations[i].port);
    printf(" names %x %x %x", RIOROUTE_ID_DSP_1, RIOROUTE_ID3_CPU, RIOROUTE_GROUP_80);
    printf(" port %d", RIOROUTE_PORT_TO_FPGA);
    return 0;
}
"#;

#[test]
fn an_endpoints_header_gives_its_ids_its_ports_and_its_groups() {
    let folder = Folder::new().with("fabric.toml", TWO_PORTS).with("main.c", PRINTER);
    folder.run("compile fabric.toml --format c -o fabric.c").exits(0);
    let printed = |endpoint: &str| {
        folder
            .run(&format!("compile fabric.toml --format header --endpoint {endpoint} -o ids.h"))
            .exits(0);
        cc(&folder, "main.c -o main");
        String::from_utf8(Command::new(folder.path("main")).output().unwrap().stdout).unwrap()
    };
    assert_eq!(
        printed("cpu"),
        "id 1 more 2 3 groups 80 to 10:0 20:1 21:1 81:1 names 10 3 80 port 1"
    );
    assert_eq!(printed("dsp.1"), "id 10 more groups to 1:0 2:0 3:0 20:0 21:0 names 10 3 80 port 0");
}

#[test]
fn a_header_for_no_endpoint_compiles_alone_and_has_no_id_of_its_own() {
    let folder = Folder::new()
        .with("fabric.toml", BOARD.replace("dsp = ", "'*/d?p' = ").replace("\"dsp", "\"*/d?p"));
    folder.run("compile fabric.toml --format header -o ids.h").exits(0);
    cc(&folder, "-fsyntax-only -x c ids.h");
    assert!(folder.read("ids.h").contains("#define RIOROUTE_ID___D_P 0x1a\n"));
    assert!(!folder.read("ids.h").contains("RIOROUTE_ID "));
}

#[test]
fn names_that_collide_in_c_are_refused() {
    for (dsp, fpga, word) in
        [("x-1", "x_1", "RIOROUTE_ID_X_1"), ("bits", "fpga", "RIOROUTE_ID_BITS")]
    {
        let folder =
            Folder::new().with("fabric.toml", BOARD.replace("dsp", dsp).replace("fpga", fpga));
        let outcome = folder.run("compile fabric.toml --format header").exits(2);
        assert!(outcome.says("name-collision").says(word).says("fabric.toml:").stdout.is_empty());
    }
}

#[test]
fn only_an_endpoint_has_a_header_of_its_own() {
    let folder = Folder::new().with("fabric.toml", BOARD);
    folder.run("compile fabric.toml --format header --endpoint sw").exits(2).says("is a switch");
    folder.run("compile fabric.toml --endpoint dsp").exits(2).says("--format header");
}
