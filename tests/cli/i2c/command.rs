//! `--target i2c`, and a fabric file with no host.

use rioroute::{Fabric, FabricBuilder};

use super::{board_text, parse};
use crate::support::Folder;

const TARGET: &str = "--target i2c:mock:lab.mock";

fn lab(text: &str) -> Folder {
    let folder = Folder::new().with("board.toml", text);
    folder.run("mock new board.toml --garbage 4 -o lab.mock").exits(0);
    folder
}

#[test]
fn a_board_is_programmed_verified_and_dumped() {
    let folder = lab(&board_text());
    folder.run(&format!("verify board.toml {TARGET}")).exits(1);
    folder
        .run(&format!("apply board.toml {TARGET} --preview"))
        .exits(0)
        .prints("nothing was changed");
    folder.run(&format!("apply board.toml {TARGET} --set-links")).exits(0);
    folder.run("mock check lab.mock").exits(0);
    folder.run(&format!("verify board.toml {TARGET} --links")).exits(0).says("endpoints' IDs");
    folder.run(&format!("verify board.toml {TARGET} --switch io --assigned-only")).exits(0);
    folder.run(&format!("check board.toml {TARGET}")).exits(0);
    folder.run(&format!("dump board.toml {TARGET} -o board.snapshot")).exits(0);
    folder.run("verify board.toml --snapshot board.snapshot").exits(0);
    folder.run("check board.snapshot").exits(0);

    folder.run("mock reset lab.mock io").exits(0);
    folder.run(&format!("verify board.snapshot {TARGET}")).exits(1).prints("`io`");
    folder.run(&format!("apply board.toml {TARGET} --switch io")).exits(0);
    folder.run("mock check lab.mock").exits(0);
    folder.run("mock remove lab.mock io").exits(0);
    folder.run(&format!("verify board.toml {TARGET}")).exits(1).prints("address 0x5f on I2C bus 1");
    folder.run(&format!("dump board.toml {TARGET} -o board.snapshot")).exits(1);
    folder.run(&format!("apply board.toml {TARGET} --wait 0 --all-or-nothing")).exits(3);
    folder.run(&format!("apply board.toml {TARGET} --wait 0")).exits(4).says("address 0x5f");
}

#[test]
fn a_host_finds_nothing_to_change_in_what_was_written_over_i2c() {
    let folder = Folder::new().with("board.toml", format!("host = 'dsp0'\n{}", board_text()));
    folder.run("mock new board.toml -o lab.mock").exits(0);
    folder.run(&format!("apply board.toml {TARGET}")).exits(0).says("endpoints-left");
    let in_band = "--target mock:lab.mock";
    folder.run(&format!("apply board.toml {in_band}")).exits(0);
    let again = folder.run(&format!("apply board.toml {TARGET} --json")).exits(0).json();
    assert_eq!((&again["changes"], &again["switches_loaded"]), (&0.into(), &0.into()));

    let before = folder.read("lab.mock");
    for command in [
        format!("apply board.toml {in_band} --set-links"),
        format!("apply board.toml {in_band} --set-links --switch io"),
        format!("verify board.toml {in_band} --links"),
        "compile board.toml --set-links".to_owned(),
        "compile board.toml --set-links --format c".to_owned(),
        "compile board.toml --set-links --from board.toml".to_owned(),
    ] {
        folder.run(&command).exits(2).says("only out of band");
    }
    assert_eq!(folder.read("lab.mock"), before);

    folder.run(&format!("write 0xff/0 0x68 7 {in_band}")).exits(0);
    folder.run(&format!("apply board.toml {TARGET} --lock-wait 0")).exits(3).says("is locked");
}

#[test]
fn a_family_whose_protocol_is_unconfirmed_is_refused_with_the_reason() {
    for (model, reason) in [
        ("\"Tsi578\"", "window"),
        ("\"RXS2448\"", "no source"),
        ("\"generic-a\", ports = 8", "standard"),
    ] {
        let folder = lab(&board_text().replace("\"CPS-1848\"", model));
        let before = folder.read("lab.mock");
        for command in ["apply", "verify", "dump"] {
            folder
                .run(&format!("{command} board.toml {TARGET}"))
                .exits(2)
                .says("unconfirmed")
                .says(reason);
        }
        assert_eq!(folder.read("lab.mock"), before);
    }
}

#[test]
fn commands_that_need_a_host_say_so_and_the_others_work() {
    let folder = lab(&board_text());
    for command in ["apply", "verify", "dump", "status", "monitor --once", "counters", "unlock"] {
        folder.run(&format!("{command} board.toml --target mock")).exits(2).says("no `host`");
    }
    folder.run("compile board.toml --from board.toml").exits(2).says("no `host`");
    folder.run("compile board.toml --format sh").exits(2).says("one switch");
    folder.run(&format!("status board.toml {TARGET}")).exits(2).says("I2C does not carry");
    folder.run("apply board.toml --target i2c:1").exits(2).says("gives the buses");
    for command in ["check", "route", "report", "failures", "compile", "compile --format header"] {
        folder.run(&format!("{command} board.toml")).exits(0);
    }
    folder.run("compile board.toml --without dsp0 --format dump -o board.dump").exits(0);
    folder.run("verify board.toml --without dsp0 --switch io --registers board.dump").exits(0);
    let expanded = folder.run("expand board.toml").exits(0).stdout;
    assert!(!parse(&expanded).has_host() && expanded.contains("i2c_bus = 1, i2c_address = 0x5f"));
}

#[test]
fn slips_in_the_addresses_are_reported_at_their_lines() {
    for (right, wrong, code, line) in [
        ("0x5f", "0x5e", "duplicate-address", 15),
        ("0x5f", "0xbe", "out-of-range", 15),
        (", i2c_address = 0x5f", "", "missing-key", 15),
        (", i2c_bus = 1, i2c_address = 0x5f", "", "missing-key", 15),
        ("id = 0x01", "id = 0x01, configure = true", "no-host", 19),
        ("link_rate =", "standby_hosts = ['dsp0']\nlink_rate =", "missing-key", 3),
    ] {
        let error = Fabric::parse("f.toml", &board_text().replace(right, wrong)).unwrap_err();
        let fault = &error.diagnostics()[0];
        assert_eq!((fault.code(), fault.line()), (code, Some(line)), "{error}");
    }
}

#[test]
fn slots_and_the_builder_give_addresses() {
    let fabric = parse(
        "links = [['s1.sw:0', 's2.sw:0']]
         slots.s1 = { card = 'c', base_id = 1, base_i2c_bus = 3 }
         slots.s2 = { card = 'c', base_id = 2, base_i2c_address = 1 }
         [cards.c]
         links = [['e:0', 'sw:1']]
         switches.sw = { model = 'cps1432', i2c_bus = 1, i2c_address = 0x50 }
         endpoints.e.id = 0",
    );
    let addresses = |it: &Fabric| {
        Vec::from_iter(it.list_switches().filter_map(|it| it.i2c).map(|it| (it.bus, it.address)))
    };
    assert_eq!(addresses(&fabric), [(4, 0x50), (1, 0x51)]);
    let mut builder = FabricBuilder::without_host();
    builder.switch("sw", "cps1848").i2c(2, 0x67);
    builder.endpoint("e").id(1);
    builder.link(("e", 0), ("sw", 0));
    assert_eq!(addresses(&builder.build().unwrap()), [(2, 0x67)]);
}
