//! The script that brings a fabric up from cold.

use rioroute::{Fabric, Mock, PlanOptions, compile};

use super::support::{
    assert_carries, chassis, chassis_with, edited_chassis, garbage_for_script, running, scheme,
};
use crate::random::{
    Design, EVERY_KIND, Numbering, Tally, WIDE_FAMILIES, assert_ids_may_collide, seeds,
};

#[test]
fn a_script_over_garbage_delivers_every_pair_and_drops_the_rest_twice() {
    for seed in seeds(60) {
        let design = Design::random(seed, &EVERY_KIND, Numbering::Narrow);
        // Only a script of format 2 finds endpoints that have their IDs.
        let has_model = seed % 2 == 0;
        let model = if has_model { "e1 = { model = \"generic\"," } else { "e1 = {" };
        let fabric = Fabric::parse("f.toml", &design.text().replace("e1 = {", model)).unwrap();
        let scheme = scheme(&fabric).unwrap();
        let mut options = PlanOptions::default();
        options.plain_writes = seed % 4 == 0;
        let (plan, mut mock) =
            (compile(&scheme, &options).unwrap(), garbage_for_script(&fabric, seed));
        for _ in 0..2 {
            plan.replay(&mut mock).unwrap_or_else(|error| panic!("{error}\n{}", design.text()));
            assert_carries(&mock, &scheme, &design.text());
            if !has_model {
                mock.reset_ids();
            }
        }
    }
}

#[test]
fn tables_only_and_from_reset_hold_where_they_are_meant_to() {
    for seed in seeds(20) {
        let design = Design::random(seed, &EVERY_KIND, Numbering::Narrow);
        let fabric = design.fabric();
        let scheme = scheme(&fabric).unwrap();
        let mut options = PlanOptions::default();
        (options.tables_only, options.from_reset) = (seed % 2 == 0, seed % 2 == 1);
        let mut mock =
            if options.from_reset { Mock::new(&fabric) } else { garbage_for_script(&fabric, seed) };
        if options.tables_only {
            mock.set_up_ports();
        }
        compile(&scheme, &options)
            .unwrap()
            .replay(&mut mock)
            .unwrap_or_else(|error| panic!("{error}\n{}", design.text()));
        assert_carries(&mock, &scheme, &design.text());
    }
}

#[test]
fn one_domain_per_switch_always_fits() {
    for seed in seeds(12) {
        let design = Design::random(seed, &WIDE_FAMILIES, Numbering::DomainPerSwitch);
        let fabric = design.fabric();
        let scheme = scheme(&fabric).unwrap_or_else(|error| panic!("{error}\n{}", design.text()));
        let mock = running(&scheme, seed);
        let strays = mock.audit_allowing_strays(Some(scheme.routes()));
        // Only domain 0 gets through, which a CPS looks up by the low byte.
        let has_cps = design.switches.iter().any(|it| it.0 == "cps1848");
        for stray in strays.unwrap_or_else(|error| panic!("{error}\n{}", design.text())) {
            assert!(has_cps && stray.message().contains("ID 0x00"), "{stray}\n{}", design.text());
        }
    }
}

#[test]
fn crowded_16_bit_ids_are_delivered_or_refused_with_a_numbering_that_fits() {
    let (mut delivered, mut refused) = (Tally::default(), Tally::default());
    for seed in seeds(30) {
        let mut design = Design::random(seed, &WIDE_FAMILIES, Numbering::Crowded);
        let fabric = design.fabric();
        let routed = scheme(&fabric).unwrap();
        let plan = compile(&routed, &PlanOptions::default());
        delivered.count(plan.is_ok());
        refused.count(plan.is_err());
        match plan {
            Ok(_) => assert_carries(&running(&routed, seed), &routed, &design.text()),
            Err(error) => {
                assert_ids_may_collide(&design, &error);
                let remedy = error.diagnostics().last().unwrap().remedy().unwrap();
                for (name, id, _) in &mut design.endpoints {
                    let digits = remedy.split(&format!("{name} = 0x")).nth(1).unwrap();
                    *id = u16::from_str_radix(&digits[..4], 16).unwrap();
                }
                let mut text = design.text();
                for change in remedy.split("multicast 0x").skip(1) {
                    let [old, new] = [&change[..4], &change[15..19]]
                        .map(|it| u16::from_str_radix(it, 16).unwrap());
                    text =
                        text.replacen(&format!("]\nid = {old:#x}\n"), &format!("]\nid={new}\n"), 1);
                }
                let fabric = rioroute::Fabric::parse("renumbered.toml", &text).unwrap();
                compile(&scheme(&fabric).unwrap(), &PlanOptions::default()).unwrap();
            }
        }
    }
    delivered.require_percent(60, "numberings fit");
    refused.require_percent(20, "numberings are refused");
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn a_generic_a_switch_holds_any_16_bit_id() {
    let designs = (0..).map(|seed| Design::random(seed, &["generic-a"], Numbering::Crowded));
    for (seed, design) in seeds(1).zip(designs.filter(|it| it.switch_count() == 2)) {
        let fabric = design.fabric();
        let scheme = scheme(&fabric).unwrap();
        running(&scheme, seed + 1).audit_routes(scheme.routes()).unwrap();
    }
}

#[test]
fn a_wrong_chip_stops_the_script_before_it_is_written_to() {
    let folder = chassis_with(&[("CPS-1848", "CPS-1616")]).with("g.toml", edited_chassis(&[]));
    folder.run("compile g.toml -o s").exits(0);
    folder.run("run s --target mock:m").exits(1).says("it is a CPS-1848").says("0x03790038");
}

#[test]
fn swapped_cables_between_identical_chips_stop_the_script() {
    let square = r#"host = "h"
links = [["h:0", "a:0"], ["a:1", "b:0"], ["a:2", "c:0"], ["b:1", "d:1"], ["c:1", "d:2"],
         ["b:2", "e:1"], ["c:2", "e:2"], ["x:0", "d:0"], ["y:0", "e:0"]]
[switches]
a.model = "cps1616"
b.model = "cps1616"
c.model = "cps1616"
d.model = "cps1616"
e.model = "cps1616"
[endpoints]
h.id = 0
x.id = 1
y.id = 2
"#;
    let fabric = rioroute::Fabric::parse("square.toml", square).unwrap();
    let scheme = scheme(&fabric).unwrap();
    let mut mock = Mock::new(&fabric);
    mock.swap_cables("c:1", "c:2").unwrap();
    let error =
        compile(&scheme, &PlanOptions::default()).unwrap().replay(&mut mock.clone()).unwrap_err();
    assert!(error.to_string().contains("it has the tag of"), "{error}");
    let error = rioroute::apply(&scheme, &mut mock, &super::support::live_options()).unwrap_err();
    assert_eq!(error.diagnostics()[0].code(), "wrong-cabling");
}

#[test]
fn a_script_waits_for_a_link_but_not_for_ever() {
    let folder = chassis();
    folder.run("compile f.toml --wait 0.01 -o s").exits(0);
    folder.run("mock cut m left:1").exits(0);
    folder.run("run s --target mock:m").exits(3).says("port 1 has a link to dsp1");
    folder.run("compile f.toml --without dsp1 -o s").exits(0);
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("mock cut m left:1").exits(0);
    folder.run("run s --target mock:m").exits(0);
}

#[test]
fn an_endpoint_that_opts_out_is_never_accessed() {
    let folder =
        chassis_with(&[("fpga = { id = 0x2f }", "fpga = { id = 0x2f, configure = false }")]);
    let script = folder.run("compile f.toml").exits(0).stdout;
    assert!(script.contains("\n# dsp4\n") && !script.contains("\n# fpga\n"));
}

#[test]
fn port_writes_go_where_they_are_told() {
    let fabric = rioroute::Fabric::parse("f.toml", &edited_chassis(&[])).unwrap();
    let (scheme, mut mock) = (scheme(&fabric).unwrap(), garbage_for_script(&fabric, 3));
    let mut options = PlanOptions::default();
    options.port_writes_to = Some("disk".to_owned());
    compile(&scheme, &options).unwrap().replay(&mut mock).unwrap();
    for switch in ["hub", "frontend", "left", "right"] {
        assert_eq!(mock.peek(switch, 0x1028).unwrap() & 0xffff_c000, 0x0001_0000, "{switch}");
    }
    assert_eq!(mock.peek("hub", 0x40208).unwrap() & 0xffff, 1 << 1);
    assert_carries(&mock, &scheme, "");
}
