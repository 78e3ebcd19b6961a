//! 16-bit IDs that share entries: domain 0 of a CPS Gen2, and packets that could circle.

use rioroute::{PlanOptions, check_fit, compile};

use super::fabric;
use crate::program::support::{assert_carries, running, scheme};
use crate::random::{
    Design, Numbering, Recipe, Tally, WIDE_FAMILIES, assert_ids_may_collide, seeds,
};
use crate::support::Folder;

/// The endpoints get `ids` in the order that they are first named in.
fn wide(model: &str, links: &str, ids: &[u16]) -> String {
    let text = format!("id_bits = 16\n{}", fabric(model, links));
    ids.iter().enumerate().fold(text, |text, (at, id)| {
        text.replace(&format!("id = {at} "), &format!("id = {id:#x} "))
    })
}

fn applied(text: &str) -> Folder {
    let folder = Folder::new().with("f.toml", text);
    folder.run("check f.toml").exits(0);
    folder.run("mock new f.toml --garbage 3 -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock check m --allow-strays").exits(0);
    folder.run("check f.toml --target mock:m").exits(0);
    folder
}

const PAIR: &str = "h:0-s0:0 a:0-s1:0 b:0-s1:2 s0:1-s1:1";

#[test]
fn domain_zero_is_routed_by_the_low_byte_and_its_own_entry_says_so() {
    let folder = applied(&wide("cps1848", PAIR, &[0x0007, 0x0501, 0x0502]));
    let script = folder.run("compile f.toml --switch s1 --plain-writes").exits(0).stdout;
    for write in ["0xe0001c 0x00000001", "0xe00400 0x000000dd"] {
        assert!(script.contains(write), "no {write} in {script}");
    }
    let clash = wide("cps1848", &format!("{PAIR} c:0-s1:3"), &[0x0001, 0x0501, 0x0502, 0x0503]);
    let clash = Folder::new().with("f.toml", clash);
    clash.run("check f.toml").exits(1).says("id-collision").says("all of domain 0x00");
}

#[test]
fn tables_that_work_only_if_domain_zero_is_local_are_not_called_sound() {
    let folder = applied(&wide("cps1848", PAIR, &[0x0007, 0x0501, 0x0502]));
    for write in ["0xf20020 5", "0xe00400 0xdf"] {
        folder.run(&format!("write --target mock:m --id-bits 16 0x0501/1 {write}")).exits(0);
    }
    folder.run("verify f.toml --target mock:m").exits(1).prints("0x0007");
    folder.run("check f.toml --target mock:m").exits(1);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
}

#[test]
fn a_switch_that_routes_domain_zero_whole_is_mended_without_loss() {
    // The low byte 0x0a has to pass from the local domain 1 to domain 0.
    let folder = applied(&wide("cps1848", PAIR, &[0x000a, 0x010a, 0x0204]));
    for write in ["0xe00404 0xdd", "0xf20020 1", "0xe00400 1", "0xe00028 0"] {
        let target = if write.starts_with("0xe00028") { "0x0204/1" } else { "0x010a/1" };
        folder.run(&format!("write --target mock:m --id-bits 16 {target} {write}")).exits(0);
    }
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
}

#[test]
fn a_packet_from_a_port_without_a_route_reaches_no_stranger() {
    let links = "h:0-s0:0 a:0-s1:0 b:0-s1:2 c:0-s0:3 c:1-s1:3 s0:1-s1:1";
    let text = wide("cps1848", links, &[0x0107, 0x0501, 0x0502, 0x0001]);
    let routes =
        "c -> h: c:0 s0:0\nh -> a: h:0 s0:1 s1:0\nh -> b: h:0 s0:1 s1:2\nh -> c: h:0 s0:3\n";
    let folder = Folder::new().with("f.toml", text).with("r", routes);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --routes r --target mock:m").exits(0);
    assert!(!folder.run("mock send m c:1 0x0001").stdout.contains("reaches a"));
}

#[test]
fn chosen_ids_keep_off_the_low_bytes_of_domain_zero() {
    let links = format!("{PAIR} c:0-s1:3 d:0-s2:0 s0:2-s2:1");
    let text = wide("cps1848", &links, &[0x0000, 0x0501, 0x0501, 0x0501, 0x0700]);
    applied(&text.replace("id = 0x501", ""));
}

#[test]
fn a_packet_is_dropped_where_it_would_be_sent_back() {
    let chain = "a:0-s0:0 b:0-s0:1 c:0-s1:0 d:0-s1:1 e:0-s2:0 f:0-s2:1 s0:4-s1:4 s1:5-s2:4";
    let folder =
        applied(&wide("cps1848", chain, &[0x0410, 0x0511, 0x0512, 0x0613, 0x0614, 0x0615]));
    folder.run("mock send m a 0x0412").exits(1).prints("the table of input s1:4 drops it");
}

fn with_shared_tables(text: &str) -> String {
    text.replace("ports = 16", "ports = 16, tables = \"shared\"")
}

#[test]
fn switches_with_one_table_divide_it_so_that_nothing_circles() {
    let text = wide("cps1848", "h:0-s0:0 a:0-s1:0 s0:1-s1:1", &[0x0311, 0x0422]);
    applied(&with_shared_tables(
        &(text + "[[multicast]]\nid = 0x0440\nfrom = [\"h\"]\nto = [\"a\"]\n"),
    ));
}

#[test]
fn a_chip_with_shared_tables_drops_for_one_input_rather_than_be_refused() {
    // `s0` looks up 0x0007 with the low bytes of domain 2, and `s1` sends all of domain 0 back.
    let links = "h:0-s0:4 a:0-s0:5 b:0-s0:6 c:0-s1:3 s0:1-s1:0";
    let text = wide("cps1848", links, &[0x020b, 0x0008, 0x0302, 0x0207]);
    applied(&with_shared_tables(
        &text.replace("s1 = { model = \"cps1848", "s1 = { model = \"tsi578"),
    ));
}

#[test]
fn a_loop_that_no_tables_avoid_is_refused_by_check_too() {
    // `s0` sends 0x0205 on as 0x0105. `s1` returns all of domain 2, since 0x0302 has its low byte.
    let links = "h:0-s0:0 a:0-s0:2 b:0-s0:3 c:0-s1:0 d:0-s1:2 e:0-s1:3 s0:1-s1:1";
    let text = wide("generic-b", links, &[0x0101, 0x0202, 0x0203, 0x0105, 0x0302, 0x0306]);
    let one_table = "16, layout = { block = 0x8000, level1_groups = 1, level2_groups = 1, \
        mask_count = 256, mask_words = 1, table_stride = 0x2000, mask_stride = 0x2000, \
        broadcast = { level0 = 0x10000, level1 = 0x10400, level2 = 0x10800, masks = 0x11800 }, \
        port0 = { level0 = 0x12000, level1 = 0x12400, level2 = 0x12800, masks = 0x13800 } }";
    let text = text.replace("ports = 16", &format!("ports = {one_table}"));
    applied(&text);
    let folder = Folder::new().with("f.toml", with_shared_tables(&text));
    folder.run("route f.toml -o r").exits(0);
    for command in ["check", "check --routes r", "compile", "apply --target mock"] {
        let outcome = folder.run(&format!("{command} f.toml"));
        outcome.exits(1).says("error[stray-loop]").says("one domain for all fits");
    }
}

#[test]
fn an_input_that_takes_a_mask_for_want_of_room_sends_no_copy_back() {
    let links = "h:0-s1:6 h:1-s2:4 a:0-s4:7 b:0-s0:3 s1:1-s0:14 s2:5-s1:15 s3:12-s2:0 s4:10-s3:6 \
                 s4:6-s2:15 s3:1-s0:6 s1:14-s2:10 s4:13-s2:2";
    let group =
        |id: u16, to: &str| format!("[[multicast]]\nid = {id:#x}\nfrom = [\"b\"]\nto = {to}\n");
    let groups = group(0x7701, r#"["a"]"#) + &group(0x0202, r#"["a", "h"]"#);
    let routes = "a -> h: a:0 s4:13 s2:10 s1:6\nb -> h: b:0 s0:14 s1:6\nh -> a: h:1 s2:15 s4:7\n\
                  b -> a: b:0 s0:6 s3:6 s4:7\nh -> b: h:0 s1:1 s0:3\na -> b: a:0 s4:10 s3:1 s0:3\n";
    let text = wide("cps1848", links, &[0x7700, 0x00ff, 0x0200]) + &groups;
    let folder = Folder::new().with("f.toml", text).with("r", routes);
    folder.run("mock new f.toml --garbage 3 -o m").exits(0);
    folder.run("apply f.toml --routes r --target mock:m").exits(0);
    assert!(!folder.run("mock check m").stderr.contains("error[loop]"));
}

#[test]
fn no_id_circles_in_the_tables_of_crowded_fabrics() {
    let mut fitting = Tally::default();
    for seed in seeds(40) {
        let models = if seed % 2 == 0 { &WIDE_FAMILIES[..] } else { &["cps1848"] };
        let shared_tables_one_in = Some(1 + seed as u32 % 3);
        let recipe = Recipe {
            shared_tables_one_in,
            endpoints: 2..6,
            ..Recipe::to_program(models, Numbering::Crowded)
        };
        let design = Design::of(seed, recipe);
        let fabric = design.fabric();
        let scheme = scheme(&fabric).unwrap();
        let (fit, plan) = (check_fit(&scheme), compile(&scheme, &PlanOptions::default()));
        assert_eq!(fit.is_ok(), plan.is_ok(), "seed {seed}");
        match fit {
            Ok(()) => assert_carries(&running(&scheme, seed), &scheme, &design.text()),
            Err(error) => assert_ids_may_collide(&design, &error),
        }
        fitting.count(plan.is_ok());
    }
    fitting.require_percent(50, "fabrics fit their chips");
}

#[test]
fn a_level_2_group_that_no_driver_uses_is_a_warning() {
    let compile = |ids| {
        Folder::new().with("f.toml", wide("rxs1632", PAIR, ids)).run("compile f.toml").exits(0)
    };
    compile(&[0x0100, 0x0201, 0x0302]).says("warning[level-2-group]: `s1`");
    assert_eq!(compile(&[0x0100, 0x0201, 0x0202]).stderr, "");
}

#[test]
fn a_flat_tsi57x_gets_base_0_even_under_traffic() {
    let folder = Folder::new().with("f.toml", fabric("tsi578", "h:0-s0:0 a:0-s0:2"));
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("write --target mock:m 0xff/0 0x10078 0x35000000").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
    folder
        .run("apply f.toml --target mock:m --summary")
        .exits(0)
        .prints("0 switches written whole, 1 change ");
    folder.run("read --target mock:m 0xff/0 0x11278").exits(0).prints("0x00000000");
}
