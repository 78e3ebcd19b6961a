//! Parts that are wrong or stopped, and slots that are empty.

use super::support::{chassis, chassis_with, edited_chassis};

const OPTIONAL_FPGA: (&str, &str) =
    ("fpga = { id = 0x2f }", "fpga = { id = 0x2f, optional = true }");
const OPTIONAL_CARD: [(&str, &str); 4] = [
    ("CPS-1432\"", "CPS-1432\", optional = true"),
    ("0x20 }", "0x20, optional = true }"),
    ("0x21 }", "0x21, optional = true }"),
    ("0x2f }", "0x2f, optional = true }"),
];

#[test]
fn a_wrong_optional_card_costs_only_itself() {
    let folder =
        chassis_with(&[("CPS-1432", "CPS-1848")]).with("g.toml", edited_chassis(&OPTIONAL_CARD));
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply g.toml --target mock:m --all-or-nothing").exits(1).says("wrong-chip");
    folder.run("mock send m cpu dsp0").exits(1);
    folder
        .run("apply g.toml --target mock:m --routes-out r")
        .exits(4)
        .says("should lead to `right");
    folder.run("mock send m cpu dsp0").exits(0);
    folder.run("verify g.toml --routes r --target mock:m").exits(1);
    assert!(!folder.read("m").contains("write right"));
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_stopped_port_is_never_taken_for_an_empty_slot_or_a_working_link() {
    for how in ["", "--input", "--port-error"] {
        for port in ["right:10", "fpga:0"] {
            let folder = chassis_with(&[OPTIONAL_FPGA]).with("needed.toml", edited_chassis(&[]));
            folder.run("compile f.toml --wait 0 -o s").exits(0);
            folder.run(&format!("mock stop m {port} {how}")).exits(0);
            folder.write("cold", folder.read("m"));
            folder.run("run s --target mock:cold").exits(3);
            folder
                .run("apply needed.toml --target mock:m --wait 0 --all-or-nothing")
                .exits(3)
                .says("--repair");
            let applied =
                folder.run("apply f.toml --target mock:m --wait 0").exits(4).says("--repair");
            assert!(!applied.stderr.contains("absent"), "{}", applied.stderr);
            folder.run("mock send m cpu dsp3").exits(0);
            folder.run("verify f.toml --target mock:m").exits(1).prints("`fpga`");
        }
    }
}

#[test]
fn an_endpoint_that_sets_itself_up_keeps_its_routes_while_its_link_is_down() {
    let folder = chassis_with(&[("0x2f }", "0x2f, configure = false }")]);
    folder.run("mock cut m fpga:0").exits(0);
    folder
        .run("apply f.toml --target mock:m --wait 0")
        .exits(4)
        .says("which leads to `fpga`, has no link");
    folder.run("mock mend m fpga:0").exits(0);
    folder.run("mock check m").exits(0);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn verify_accepts_optional_cards_that_were_pulled_before_or_after_apply() {
    let mut edits = OPTIONAL_CARD.to_vec();
    edits.push(("0x12 }", "0x12, optional = true }"));
    for (before, after) in
        [(None, "fpga"), (None, "right"), (Some("dsp2"), "right"), (Some("right"), "dsp2")]
    {
        let folder = chassis_with(&edits);
        before
            .into_iter()
            .for_each(|name| drop(folder.run(&format!("mock remove m {name}")).exits(0)));
        folder.run("apply f.toml --target mock:m --wait 0").exits(0);
        folder.run(&format!("mock remove m {after}")).exits(0);
        folder.run("verify f.toml --target mock:m").exits(0).says(&format!("`{after}` is absent"));
        folder.run("write --target mock:m 0xff/0 0x31040 0x300").exits(0);
        folder.run("verify f.toml --target mock:m").exits(1).prints("0x10 (dsp0)");
    }
}

#[test]
fn an_avoided_link_stays_shut() {
    let folder = chassis();
    folder.run("apply f.toml --target mock:m --routes-out r").exits(0);
    folder.run("write --target mock:m 0xff/0 0x25c 0x00e00003").exits(0);
    folder.run("apply f.toml --target mock:m --reroute-from r --avoid hub:4 --allow-transient --repair").exits(0);
    folder.run("read --target mock:m 0xff/0 0x25c").exits(0).prints("e00003");
    folder.run("mock check m").exits(0);
}

#[test]
fn the_routes_file_is_replaced_only_by_routes_that_are_in_use() {
    let folder = chassis();
    folder.run("apply f.toml --target mock:m --routes-out r").exits(0);
    let (deployed, change) =
        (folder.read("r"), "--reroute-from r --avoid hub:4 --allow-transient --routes-out r");
    folder.run(&format!("apply f.toml --dry-run {change}")).exits(0);
    folder.run("mock cut m dsp0:0").exits(0);
    folder
        .run(&format!("apply f.toml --target mock:m --wait 0 --all-or-nothing {change}"))
        .exits(3);
    assert_eq!(folder.read("r"), deployed);
    folder.run("mock mend m dsp0:0").exits(0);
    folder.run(&format!("apply f.toml --target mock:m {change}")).exits(0);
    assert_ne!(folder.read("r"), deployed);
}

#[test]
fn verify_compares_where_port_writes_go() {
    let folder = chassis();
    folder.run("apply f.toml --target mock:m --port-writes-to disk").exits(0);
    folder.run("verify f.toml --target mock:m --port-writes-to disk").exits(0);
    folder
        .run("verify f.toml --target mock:m --port-writes-to cpu")
        .exits(1)
        .prints("port-writes: `left`");
}

#[test]
fn a_link_that_no_request_crosses_is_seen_to_be_out_of_step() {
    let folder = chassis_with(&[("links = [", "links = [[\"cpu:1\", \"frontend:10\"],")]);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock power-down m frontend:10").exits(0);
    folder.run("mock power-up m frontend:10").exits(0);
    folder.run("verify f.toml --target mock:m").exits(1).prints("out of step");
    folder.run("apply f.toml --target mock:m --all-or-nothing").exits(3).says("--repair");
    folder.run("apply f.toml --target mock:m --repair").exits(0);
    folder.run("mock check m").exits(0);
}
