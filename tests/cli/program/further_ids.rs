//! An endpoint's `more_ids`, from the tables to a change under traffic.

use rioroute::{Fabric, PlanOptions, RouteOptions, check, compile_change, route};

use super::support::{assert_carries, running, scheme, tap};
use crate::support::Folder;

/// Two switches with two links between them. `dsp` has the given keys.
fn text(model: &str, bits: u8, dsp: &str) -> String {
    format!(
        "host = 'cpu'\nid_bits = {bits}
        links = [['cpu:0', 'a:0'], ['a:2', 'b:2'], ['a:4', 'b:4'], ['dsp:0', 'b:0'], ['adc:0', 'a:6']]
        switches = {{ a = {{ model = '{model}', ports = 8 }}, b = {{ model = '{model}', ports = 8 }} }}
        endpoints = {{ cpu = {{ id = 0, more_ids = [2] }}, adc = {{}}, dsp = {{ {dsp} }} }}"
    )
}

#[test]
fn a_further_id_takes_the_routes_of_its_endpoint_on_every_family() {
    for model in ["cps1848", "rxs1632", "tsi578", "generic-a", "generic-b"] {
        let fabric =
            Fabric::parse("f", &text(model, 8, "id = 0x10, more_ids = [1, 0x90]")).unwrap();
        assert_eq!(fabric.endpoint_ids().next(), Some(("adc", 3)));
        let scheme = scheme(&fabric).unwrap();
        let mock = running(&scheme, 3);
        assert_carries(&mock, &scheme, model);
        for id in [1, 0x90] {
            let delivery = mock.send("adc", id).unwrap();
            delivery.require_delivered().unwrap();
            assert_eq!(delivery.channels(), mock.send("adc", 0x10).unwrap().channels());
        }
    }
}

#[test]
fn a_further_id_is_verified_traced_and_audited() {
    let folder = Folder::new().with("f.toml", text("cps1848", 8, "id = 0x10, more_ids = [0x90]"));
    folder.write("plain.toml", text("cps1848", 8, "id = 0x10"));
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply plain.toml --target mock:m").exits(0);
    folder.run("verify f.toml --target mock:m --assigned-only").exits(1).prints("0x90 (dsp)");
    folder.run("check f.toml --target mock:m").exits(1).says("ID 0x90 of `dsp`");
    folder.run("mock check m").exits(1).says("ID 0x90 is not delivered to `dsp`");
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("verify f.toml --target mock:m").exits(0);
    folder.run("dump f.toml --target mock:m -o saved").exits(0);
    assert_eq!(folder.run("check saved").exits(0).stderr.matches("stray").count(), 0);
    folder.run("trace saved adc 0x90").exits(0).prints("reaches dsp");
}

#[test]
fn a_further_id_counts_against_the_domains_of_a_chip() {
    let check = |more: &str| {
        let dsp = format!("id = 0x10, more_ids = [{more}]");
        Folder::new()
            .with("f.toml", text("tsi578", 16, &dsp).replace("[2]", "[0x301, 0x401]"))
            .run("check f.toml")
    };
    check("0x500").exits(0);
    check("0x302, 0x402").exits(1).says("id-collision");
}

#[test]
fn further_ids_keep_arriving_while_their_routes_move() {
    // The second change also makes the endpoint's old ID one of its further ones.
    for new_keys in ["id = 0x10, more_ids = [0x90]", "id = 0x20, more_ids = [0x10, 0x90]"] {
        let fabrics = ["id = 0x10, more_ids = [0x90]", new_keys].map(|keys| {
            // The way round `c` has to be written before the switches at its ends turn to it.
            let text = text("generic-a", 8, keys)
                .replace("['a:4', 'b:4']", "['a:4', 'c:0'], ['c:1', 'b:4']");
            let text = text.replace("switches = {", "switches = { c = { model = 'cps1432' },");
            Fabric::parse("f", &text).unwrap()
        });
        let old = scheme(&fabrics[0]).unwrap();
        let mut options = RouteOptions::default();
        options.avoid(&fabrics[1], "a:2").unwrap();
        let new = check(&fabrics[1], route(&fabrics[1], &options).unwrap()).accept().unwrap();
        let mut mock = running(&old, 5);
        let plan = compile_change(&old, &new, &PlanOptions::default()).unwrap();
        let mut watched = tap(&mut mock, |mock, target, offset, value| {
            let outcome = rioroute::Maintenance::write(mock, target, offset, value);
            for (from, id, to) in [("adc", 0x10, "dsp"), ("adc", 0x90, "dsp"), ("dsp", 2, "cpu")] {
                assert_eq!(mock.send(from, id).unwrap().receivers(), [(to, 1)], "{id:#x}");
            }
            outcome
        });
        plan.replay(&mut watched).unwrap();
        assert!(mock.send("adc", 0x90).unwrap().channels().contains(&"c:1".to_owned()));
    }
}
