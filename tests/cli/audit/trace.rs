//! `rioroute trace`

use super::judge::ring;
use super::running_chassis;

#[test]
fn each_hop_shows_its_entry_and_its_register() {
    let lines = [
        "x:0 -> a:0  0x02 (y) = port 1 [RoutePort 0x74]",
        "a:1 -> b:2  0x02 (y) = port 0 [RoutePort 0x74]",
        "b:0 -> y:0  delivered",
        "reaches y\n",
    ];
    assert_eq!(ring(&[]).run("trace s x y").exits(0).stdout, lines.join("\n"));
}

#[test]
fn it_says_where_and_why_a_packet_ends() {
    ring(&[("b2", "drop")])
        .run("trace s x y")
        .exits(1)
        .prints("lost: `b` drops 0x02\nreaches nobody");
    ring(&[("b2", "port 2")]).run("trace s x 2").exits(1).prints("back out of port 2");
    ring(&[("b2", "port 1"), ("c2", "port 1")])
        .run("trace s x y")
        .exits(1)
        .prints("a:1 -> b:2  again");
    ring(&[("bm", "ports 0, 1")]).run("trace s x 0x80").exits(1).prints("z (more than once)");
    ring(&[]).run("trace s x:0 0x55").exits(1).prints("`a` drops 0x55");
}

#[test]
fn computed_saved_and_live_tables_tell_the_same() {
    let folder = running_chassis();
    folder.run("dump --target mock:m -o s").exits(0);
    for packet in ["cpu dsp0", "dsp4 adc1", "adc0 0x80"] {
        let computed = folder.run(&format!("trace f.toml {packet}")).exits(0).stdout;
        for source in ["--snapshot s", "--target mock:m", "--target mock:m --read-only"] {
            assert_eq!(
                folder.run(&format!("trace f.toml {packet} {source}")).exits(0).stdout,
                computed
            );
        }
    }
    folder.run("trace f.toml adc0 0x80").prints("reaches disk, dsp0, dsp3, fpga");
    folder.run("trace f.toml cpu disk").prints("0x01 (disk) = port 1 [Level2Entry 0x51004]");
    folder.run("mock cut m hub:1").exits(0);
    folder
        .run("trace f.toml cpu disk --target mock:m")
        .exits(1)
        .prints("port 1 of `hub` has no link");
}

#[test]
fn bad_arguments_are_refused() {
    let folder = ring(&[]);
    folder.run("trace s x 0x100").exits(2).says("does not fit in 8 bits");
    folder.run("trace s a y").exits(2).says("`a` is a switch");
    folder.run("trace s x:1 y").exits(2).says("has no link");
    folder.run("trace s x y --avoid a").exits(2).says("exist already");
}
