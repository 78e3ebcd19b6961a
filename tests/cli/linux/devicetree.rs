//! A devicetree in the place of a fabric file.

use std::fs;

use crate::support::{Folder, bundled};

/// `devicetree/fabric-example.dtso` as first released, on an almost empty board.
pub const BLOB: &[u8] = include_bytes!("../../fixtures/fabric-1.dtb");

/// Sets a property below `tree/fabric`.
fn set(folder: &Folder, property: &str, value: &[u8]) {
    let path = folder.path(&format!("tree/fabric/{property}"));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, value).unwrap();
}

fn cells(cells: &[u32]) -> Vec<u8> {
    cells.iter().flat_map(|cell| cell.to_be_bytes()).collect()
}

/// One switch and two endpoints, unpacked as in /proc/device-tree.
fn unpacked() -> Folder {
    let folder = Folder::new();
    for (property, value) in [
        ("../#address-cells", cells(&[2])),
        ("compatible", b"rioroute,fabric\0".to_vec()),
        ("name", b"fabric\0".to_vec()),
        ("host", cells(&[1])),
        ("endpoints/cpu/phandle", cells(&[1])),
        ("endpoints/cpu/device-id", cells(&[0])),
        ("endpoints/dsp/phandle", cells(&[2])),
        ("endpoints/dsp/device-id", cells(&[0x10])),
        ("switches/sw/phandle", cells(&[3])),
        ("switches/sw/model", b"cps1848\0".to_vec()),
        ("switches/sw/links", cells(&[0, 1, 0, 4, 2, 0])),
    ] {
        set(&folder, property, &value);
    }
    folder
}

#[test]
fn a_blob_gives_the_results_of_the_equal_fabric_file() {
    let file = bundled("tests/fixtures/fabric-1.toml");
    let folder = Folder::new().with("board.dtb", BLOB).with("board.toml", file);
    for command in ["compile", "report --json"] {
        let result = |file| folder.run(&format!("{command} {file}")).exits(0).stdout;
        assert_eq!(result("board.dtb"), result("board.toml"));
    }
}

#[test]
fn an_unpacked_tree_is_a_fabric_with_links_at_either_end_or_both() {
    let folder = unpacked().with("routes", "cpu -> dsp: cpu:0 sw:4\ndsp -> cpu: dsp:0 sw:0");
    folder.run("check tree --routes routes").exits(0);
    set(&folder, "endpoints/dsp/links", &cells(&[0, 3, 4]));
    folder.run("check tree --routes routes").exits(0);
    set(&folder, "endpoints/dsp/links", &cells(&[0, 3, 5]));
    folder.run("check tree").exits(2).says("dsp:0");
}

#[test]
fn a_slip_in_the_tree_is_named_by_its_node() {
    let cases: [(&str, &[u8], &str); 11] = [
        ("endpoints/dsp/device_id", &cells(&[1]), "did you mean `device-id`?"),
        ("switchs/a/model", b"cps1848\0", "did you mean `switches`?"),
        ("endpoints/dsp/device-id", b"16\0", "/fabric/endpoints/dsp: `device-id` must be one cell"),
        ("endpoints/dsp/device-id", &cells(&[0x1_0000]), "too large for `device-id`"),
        ("endpoints/dsp/device-id", &cells(&[0]), "duplicate-id"),
        ("endpoints/dsp/optional", &cells(&[0]), "without a value"),
        ("endpoints/cpu/status", b"disabled\0", "the `host` is disabled"),
        ("switches/sw/links", &cells(&[0, 1]), "whole links"),
        ("switches/sw/links", &cells(&[0, 9, 0]), "0x9 where a device's &label belongs"),
        ("switches/sw/model", b"cps1849\0", "cps1848"),
        ("id-bits", &cells(&[32]), "give <8> or <16>"),
    ];
    for (property, value, cause) in cases {
        let folder = unpacked();
        set(&folder, property, value);
        folder.run("check tree").exits(2).says(cause);
    }
}

#[test]
fn a_source_or_a_damaged_blob_is_named_as_such() {
    let source = bundled("devicetree/fabric-example.dtso");
    let folder = Folder::new().with("a.dtso", source).with("b.dtb", &BLOB[..500]);
    folder.run("check a.dtso").exits(2).says("compile it with `dtc -O dtb`");
    folder.run("check b.dtb").exits(2).says("b.dtb is not a devicetree blob: it is cut short");
}

#[test]
fn a_tree_can_give_standby_hosts_further_ids_rates_and_shut_ports() {
    let folder = unpacked();
    for (property, value) in [
        ("standby-hosts", cells(&[2])),
        ("switches/sw/links", cells(&[0, 1, 0, 4, 2, 0, 5, 2, 1])),
        ("switches/sw/shut-ports", cells(&[5])),
        ("endpoints/dsp/more-ids", cells(&[0x11, 0x12])),
        ("endpoints/dsp/model", b"keystone\0".to_vec()),
        ("endpoints/dsp/forwards", Vec::new()),
        ("endpoints/dsp/kind", b"dsp\0".to_vec()),
        ("endpoints/dsp/cost", cells(&[3])),
        ("flows/f/from", cells(&[1])),
        ("flows/f/to", cells(&[2])),
        ("flows/f/rate", b"2 Gbit/s\0".to_vec()),
        ("flows/f/payload-bytes", cells(&[64])),
    ] {
        set(&folder, property, &value);
    }
    (folder.run("expand tree").exits(0).prints(r#"standby_hosts = ["dsp"]"#))
        .prints(r#"shut = ["sw:5"]"#)
        .prints(r#"[0x11, 0x12], model = "keystone", forwards = true, kind = "dsp", cost = 3.0"#)
        .prints("rate = \"2 Gbit/s\"\npayload_bytes = 64");
}
