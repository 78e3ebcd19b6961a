//! Routes through KeyStone DSPs that forward, judged by the 16 words that each is given.

use std::collections::HashMap;

use rioroute::{
    Admissible, Fabric, FabricBuilder, IdWidth, Judgement, LiveOptions, Mock, RouteOptions,
    RoutesFile,
};

use crate::support::{Folder, bundled};

/// DSPs `d0`, `d1` and so on with these IDs, each with port 1 linked to port 0 of the next.
fn chain(host: &str, ids: &[u16]) -> FabricBuilder {
    let mut builder = FabricBuilder::new(host);
    for (index, &id) in ids.iter().enumerate() {
        let name = format!("d{index}");
        builder.endpoint(&name).id(id).model("keystone").forwards(true).configure(false);
        if index > 0 {
            builder.link((&format!("d{}", index - 1), 1), (&name, 0));
        }
    }
    builder
}

fn ring(ids: &[u16]) -> FabricBuilder {
    let mut builder = chain("d0", ids);
    builder.link((&format!("d{}", ids.len() - 1), 1), ("d0", 0));
    builder
}

/// The first ID, the last ID and the port of each entry that is on.
fn ranges(words: [u32; 16], width: IdWidth) -> Vec<(u16, u16, u8)> {
    let entries = words.chunks(2).filter(|entry| entry != &[0xffff_ffff, 0x3_ffff]);
    let range = |entry: &[u32]| {
        let ([_, port, last, first], wide) = (entry[1].to_be_bytes(), entry[0]);
        if width == IdWidth::Dev8 {
            assert_eq!(wide, 0xffff_ffff);
            (first.into(), last.into(), port)
        } else {
            assert_eq!((first, last), (0xff, 0xff));
            (wide as u16, (wide >> 16) as u16, port)
        }
    };
    entries.map(range).collect()
}

/// Every DSP on a route must send it on as the route says, and no ID may circle among DSPs.
fn assert_words_carry_the_routes(scheme: &Admissible<'_>) {
    let fabric = scheme.fabric();
    let mut tables = HashMap::new();
    for dsp in fabric.list_endpoints().filter(|it| it.forwards) {
        let ranges = ranges(scheme.forwarding_words(dsp.name).unwrap(), fabric.id_width());
        assert!(ranges.windows(2).all(|pair| pair[0].1 < pair[1].0), "{ranges:?}");
        assert!(ranges.iter().all(|it| it.0 <= it.1 && !(it.0..=it.1).contains(&dsp.id)));
        tables.insert(dsp.name, ranges);
    }
    let exit = |dsp: &str, id: u16| {
        tables.get(dsp)?.iter().find(|it| (it.0..=it.1).contains(&id)).map(|it| it.2)
    };
    let ends = fabric.list_links().flat_map(|it| [it.ends, [it.ends[1], it.ends[0]]]);
    let peers: HashMap<_, _> =
        ends.map(|[near, far]| ((near.device, near.port), far.device)).collect();
    let last_stop = |first, id: u16| {
        let next = |&at: &&str| Some(peers[&(at, exit(at, id)?)]);
        let stops = Vec::from_iter(std::iter::successors(Some(first), next).take(tables.len() + 2));
        assert!(stops.len() <= tables.len() + 1, "{id:#x} circles: {stops:?}");
        stops[stops.len() - 1]
    };
    for (to, id) in fabric.endpoint_ids() {
        for (from, asker_id) in fabric.endpoint_ids().filter(|from| from.0 != to) {
            let path = scheme.path(from, to).unwrap();
            assert_eq!(path.last().unwrap().to, to);
            for hop in path[1..].iter().filter(|hop| tables.contains_key(hop.from)) {
                assert_eq!(exit(hop.from, id), Some(hop.from_port), "{from} -> {to}");
            }
            // The response leaves by the port that the request came in by.
            let end = last_stop(path.last().unwrap().from, asker_id);
            assert!(
                end == from || fabric.list_switches().any(|it| it.name == end),
                "{to} -> {from}"
            );
        }
    }
    (0..=0x1ff).for_each(|id| tables.keys().for_each(|dsp| _ = last_stop(dsp, id)));
}

/// The computed routes are sound, also when read back from their file.
fn assert_routed(fabric: &Fabric) {
    let routes = rioroute::route(fabric, &RouteOptions::default()).unwrap();
    let mut text = Vec::new();
    routes.write(fabric, &mut text).unwrap();
    let file = || RoutesFile::read(fabric, "r", &text[..]).unwrap();
    let judgement = Judgement::of_file(file()).unwrap();
    assert_eq!(Vec::from_iter(judgement.diagnostics().map(|it| it.to_string())), [""; 0]);
    let scheme = rioroute::check(fabric, routes).accept().unwrap();
    assert_words_carry_the_routes(&scheme);

    let mut mock = Mock::new(fabric);
    rioroute::apply(&scheme, &mut mock, &LiveOptions::default()).unwrap();
    for dsp in fabric.list_endpoints().filter(|it| it.forwards) {
        mock.set_forwarding(dsp.name, scheme.forwarding_words(dsp.name).unwrap()).unwrap();
    }
    mock.audit_allowing_strays(Some(scheme.routes())).unwrap_or_else(|error| panic!("{error}"));
    let audit = rioroute::Snapshot::planned(&scheme).unwrap().audit(Some(&scheme));
    assert!(audit.problems().is_empty(), "{:?}", audit.problems());

    let mut options = RouteOptions::default();
    options.previous = Some(file().into_routes().unwrap());
    let again = rioroute::check(fabric, rioroute::route(fabric, &options).unwrap());
    assert_eq!(again.accept().unwrap().moved_since(scheme.routes()).unwrap(), 0);
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn chains_and_rings_of_any_length_are_routed_without_a_switch() {
    for count in (2..=9).chain([16]) {
        // IDs with gaps between them need ranges that span unassigned ones.
        let ids = Vec::from_iter((0..count).map(|index| 0x10 + 3 * index));
        assert_routed(&chain("d0", &ids).build().unwrap());
        assert_routed(&ring(&ids).build().unwrap());
    }
    assert_routed(
        &ring(&[0x0100, 0x0101, 0x1ff, 0x8000, 2]).id_width(IdWidth::Dev16).build().unwrap(),
    );
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn dsps_and_switches_are_routed_together() {
    for seed in 0..24 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let count = rng.u16(2..6);
        let mut builder = chain("cpu", &Vec::from_iter(0x10..0x10 + count));
        builder.endpoint("cpu").id(0);
        builder.endpoint("leaf").id(0x20).configure(false);
        builder.link(("leaf", 0), (&format!("d{}", rng.u16(..count)), 2));
        for name in ["a", "b"] {
            builder.switch(name, ["cps1848", "generic-a", "tsi578"][rng.usize(..3)]).ports(8);
        }
        builder.link(("cpu", 0), ("a", 0));
        builder.link(("a", 2), ("b", 2));
        builder.link(("d0", 0), ("b", 4));
        let last = format!("d{}", count - 1);
        if let Some(end) =
            [None, Some(("a", 6)), Some(("b", 6)), Some(("cpu", 1))][seed as usize % 4]
        {
            builder.link((&last, 1), end);
        }
        builder.group(0x80).from(["cpu", "d0"]).to(["cpu", "d0"]);
        println!("{builder}");
        assert_routed(&builder.build().unwrap());
    }
}

#[test]
fn traffic_between_switches_keeps_out_of_the_dsps() {
    let mut builder = chain("cpu", &[0x10]);
    for (switch, endpoint, port) in [("a", "cpu", 0), ("b", "disk", 1)] {
        builder.switch(switch, "cps1848");
        builder.endpoint(endpoint);
        builder.link((endpoint, 0), (switch, 0));
        builder.link(("d0", port), (switch, 1));
    }
    builder.link(("a", 2), ("b", 2));
    let fabric = builder.build().unwrap();
    let routes = rioroute::route(&fabric, &RouteOptions::default()).unwrap();
    let words = rioroute::check(&fabric, routes).accept().unwrap().forwarding_words("d0").unwrap();
    assert_eq!(ranges(words, IdWidth::Dev8), []);
}

#[test]
fn ids_that_need_more_than_eight_ranges_are_refused_with_the_reason() {
    // Seen from the middle, the IDs lie to the left and to the right in turn.
    let folder = |last: u16| {
        let ids = (0..=last).step_by(2).chain([0x40]).chain((1..=last).step_by(2));
        Folder::new().with("f.toml", chain("d0", &Vec::from_iter(ids)).to_string())
    };
    folder(7).run("check f.toml").exits(0);
    for command in ["check f.toml", "compile f.toml --format header --endpoint d5"] {
        let reason = "`d5` needs 9 forwarding ranges, and a KeyStone has 8";
        folder(8).run(command).exits(1).says(reason).says("0x01 by port 1, 0x02 by port 0");
    }
}

#[test]
fn given_routes_through_dsps_are_judged_as_those_through_switches_are() {
    let folder = Folder::new().with("f.toml", ring(&[1, 2, 3, 4]).to_string());
    let rules = |routes: &str| {
        let verdict = folder.run_with_input("check f.toml --routes - --json", routes).json();
        let problems = verdict["problems"].as_array().unwrap().iter();
        Vec::from_iter(problems.map(|it| it["rule"].as_str().unwrap().to_owned()))
    };
    let clockwise =
        (0..4).map(|it| format!("d{it} -> d{}: d{it}:1 d{}:1\n", (it + 2) % 4, (it + 1) % 4));
    assert_eq!(rules(&String::from_iter(clockwise.clone())), ["deadlock"]);
    assert_eq!(rules(&String::from_iter(clockwise.skip(1))), [""; 0]);
    assert_eq!(rules("d0 -> d3: d0:1 d1:1 d2:1\nd2 -> d3: d2:0 d1:0 d0:0\n"), ["conflict"]);
    assert_eq!(rules("d0 -> d1: d0:1 d1:1 d2:0\n").len(), 1);
    // A DSP may send its own packets another way than it forwards.
    let own_way = "d0 -> d2: d0:1 d1:1\nd1 -> d2: d1:1\nd3 -> d1: d3:1 d0:1\nd0 -> d3: d0:0\n";
    let completed = folder.run_with_input("route f.toml --routes -", own_way).exits(0);
    own_way.lines().fold(completed, |outcome, line| outcome.prints(line));
}

#[test]
fn the_commands_follow_a_packet_through_a_ring() {
    let folder = Folder::new().with("f.toml", bundled("examples/dsp-ring.toml"));
    folder
        .run("trace f.toml dsp0 dsp2")
        .exits(0)
        .prints("dsp0:1 -> dsp1:0  forwards 0x12")
        .prints("reaches dsp2");
    folder.run("trace f.toml dsp0:1 0x40").exits(1).prints("lost: `dsp1` drops 0x40");
    let header = folder.run("compile f.toml --format header --endpoint dsp1").exits(0);
    header.prints("#define RIOROUTE_FORWARDING { \\\n    0xffffffffu, 0x00001010u,");
    folder.run("route f.toml --avoid dsp1:1").exits(0).prints("dsp1 -> dsp2: dsp1:0 dsp0:0 dsp5:0");
    let report = folder.run("report f.toml --json").exits(0).json();
    assert_eq!([&report["diameter"], &report["diameter_all_links"]], [3, 3]);
    // Shortest paths would have 54 links in all, and two routes go the long way round.
    let lengths = &report["route_lengths"];
    assert_eq!([&lengths["max"], &lengths["detours"]], [4, 2]);
    assert_eq!((lengths["mean"].as_f64().unwrap() * 30.0).round(), 58.0);
    // No switch can mend a ring of DSPs, so exactly the routes that cross a link are lost.
    let study = folder.run("failures f.toml --json").exits(0).json();
    assert_eq!(study["routes"], 30);
    for failure in study["failures"].as_array().unwrap() {
        assert_eq!(failure["pairs_lost"], failure["pairs_cut"], "{failure}");
    }
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock send m dsp0:1 dsp2").exits(0).prints("crosses dsp0:1 dsp1:1\nreaches dsp2");
    folder.run("mock check m").exits(0);
    for command in ["trace f.toml dsp0:1 dsp2", "verify f.toml"] {
        folder.run(&format!("{command} --target mock:m")).exits(0).says("were not checked");
    }
}

#[test]
fn a_degraded_fabric_keeps_exactly_the_pairs_that_the_ranges_still_carry() {
    let mut builder = chain("cpu", &[0x10, 0x11, 0x12, 0x13]);
    builder.switch("sw", "cps1848");
    builder.endpoint("cpu").id(0);
    for (port, end) in [("cpu", 0), ("d0", 0), ("d3", 1)].into_iter().enumerate() {
        builder.link(("sw", port as u8), end);
    }
    let folder = Folder::new().with("f.toml", builder.to_string());
    folder.run("mock new f.toml -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock cut m sw:2").exits(0);
    let said = folder.run("apply f.toml --target mock:m").exits(4).stderr;
    let mock = Mock::load(folder.path("m")).unwrap();
    let endpoints = Vec::from_iter(mock.fabric().endpoint_ids());
    let pairs = endpoints.iter().flat_map(|from| endpoints.iter().map(move |to| (from.0, *to)));
    let is_lost = |&(from, (to, id)): &(&str, (&str, u16))| {
        from != to
            && (from == "d3" || to == "d3" || mock.send(from, id).unwrap().receivers() != [(to, 1)])
    };
    let lost = pairs.filter(is_lost).count();
    assert!(lost < 20 && said.contains(&format!("lost: {lost} of 20 pairs")), "{lost}\n{said}");
}

#[test]
fn a_failover_script_needs_no_other_ranges_than_the_dsps_hold() {
    let mut builder = chain("cpu", &[0x10, 0x11, 0x12]);
    builder.switch("a", "cps1848");
    builder.switch("b", "cps1848");
    builder.endpoint("cpu").id(0);
    builder.link(("cpu", 0), ("a", 0));
    builder.link(("a", 1), ("b", 1));
    builder.link(("a", 2), ("b", 2));
    builder.link(("b", 3), ("d0", 0));
    builder.link(("d2", 1), ("a", 3));
    let folder = Folder::new().with("f.toml", builder.to_string());
    for (link, is_mended) in [("a:1", true), ("d1:1", false)] {
        folder.run("mock new f.toml -o m").exits(0);
        folder.run("apply f.toml --target mock:m").exits(0);
        folder.run(&format!("mock cut m {link}")).exits(0);
        let script = format!("failures f.toml --script {link} -o s --routes-out -");
        let outcome = folder.run(&script).exits(0);
        assert_eq!(outcome.stderr.contains("warning[unrouted]"), !is_mended, "{}", outcome.stderr);
        folder.run("run s --target mock:m").exits(0);
        let routes = Vec::from_iter(outcome.stdout.lines().filter(|it| !it.starts_with('#')));
        assert_eq!(routes.len() == 12, is_mended);
        for route in routes {
            let words = Vec::from_iter(route.split(' '));
            let (to, port) = (words[2].trim_end_matches(':'), words[3]);
            folder.run(&format!("mock send m {port} {to}")).exits(0);
        }
    }
}

#[test]
fn what_a_dsp_cannot_forward_is_refused() {
    let mut builder = chain("d0", &[1, 2, 3]);
    let plain = builder.to_string();
    builder.group(0x80).from(["d0"]).to(["d2"]);
    let run = |text: String| Folder::new().with("f.toml", text).run("check f.toml");
    run(builder.to_string()).exits(1).says("passes on only unicast packets");
    run(plain.replace("keystone", "qoriq")).exits(2).says("is not a KeyStone");
    run(plain.replace("d1:1", "d1:4")).exits(2).says("its ports are 0-3");
}
