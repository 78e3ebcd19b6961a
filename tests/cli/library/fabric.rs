//! The library's ways to make a fabric and to list its parts.

use rioroute::{
    Diagnostic, Error, ErrorKind, Evidence, Fabric, FabricBuilder, GenerateOptions, IdWidth,
    ImportOptions, LinkRate, PlanOptions, RouteOptions, Routes, Shape, check, compile, generate,
    import, import_text, route, switch_models,
};

const DAEMON_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/daemon.conf");

const OWN_MODEL: &str = r#"
[models.mine]
family = "cps-gen2"
identity = 0x12340038
ports = 6
missing_ports = [3]
masks = 4
"#;

const LAYOUT: &str = "{ block = 0x9000, level1_groups = 1, level2_groups = 4, mask_count = 16, \
    mask_words = 1, table_stride = 0x10000, mask_stride = 0x10000, \
    broadcast = { level0 = 0x20000, level1 = 0x20400, level2 = 0x21000, masks = 0x28000 }, \
    port0 = { level0 = 0x30000, level1 = 0x30400, level2 = 0x31000, masks = 0x38000 } }";

/// A file that uses every key but `chips`.
fn every_key_as_text() -> String {
    format!(
        r#"
host = "cpu:1"
id_bits = 16
link_rate = "4x 5.0 Gbaud"
links = [
  ["cpu:0", "sw2:0"], ["cpu:1", "sw10:0"], ["sw10:1", "sw2:1", "2x 10.3125 Gbaud"],
  ["dsp:0", "sw2:2"], ["fpga:0", "sw10:2"],
]
[switches]
sw2 = {{ model = "MINE", tables = "shared", optional = true, tag = 0x22 }}
sw10 = {{ model = "generic-b", ports = 4, lp_serial = 0x200, register_map = 1, layout = {LAYOUT} }}
[endpoints]
cpu = {{ id = 0x100, ports = 2, tag = 0x33, lp_serial = 0x1000, register_map = 2 }}
dsp = {{ optional = true, identity = 0x009d0030 }}
fpga = {{ id = 0x105, configure = false }}
[[multicast]]
id = 0x180
from = ["cpu"]
to = ["fpga", "dsp"]
[[flows]]
from = "fpga"
to = "dsp"
load = 2.5
[[flows]]
from = "cpu"
to = "dsp"
{OWN_MODEL}"#
    )
}

fn every_key_in_code() -> Result<FabricBuilder, Error> {
    let mut builder = FabricBuilder::new("cpu:1");
    builder.id_width(IdWidth::Dev16).link_rate("4x 5.0 Gbaud".parse()?).models(OWN_MODEL)?;
    builder.flow("cpu", "dsp");
    builder.flow("fpga", "dsp").load(2.5);
    builder.group(0x180).from(["cpu"]).to(["dsp"]).to(vec!["fpga".to_owned()]);
    builder.switch("sw10", "generic-b").ports(4).lp_serial(0x200).register_map(1).layout(LAYOUT)?;
    builder.switch("sw2", "mine").per_port_tables(false).optional(true).tag(0x22);
    builder.endpoint("fpga").id(0x105).configure(false);
    builder.endpoint("dsp").optional(true).identity(0x009d_0030);
    builder.endpoint("cpu").id(0x100).ports(2).tag(0x33).lp_serial(0x1000).register_map(2);
    builder.link(("sw10", 2), ("fpga", 0));
    builder.link(("sw2", 2), ("dsp", 0));
    let replaced = builder.link(("sw2", 1), ("sw10", 1)).rate("1x 1.25 Gbaud".parse()?);
    replaced.rate("2x 10.3125 Gbaud".parse()?);
    builder.link(("cpu", 1), ("sw10", 0));
    builder.link(("cpu", 0), ("sw2", 0));
    Ok(builder)
}

/// The endpoints `cpu` and `dsp` on ports 0 and 1 of the switch `sw`.
fn small(model: &str) -> FabricBuilder {
    let mut builder = FabricBuilder::new("cpu");
    builder.switch("sw", model);
    for (port, name) in (0..).zip(["cpu", "dsp"]) {
        builder.endpoint(name).id(port.into());
        builder.link((name, 0), ("sw", port));
    }
    builder
}

fn text_of(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn file_of(fabric: &Fabric) -> String {
    text_of(|out| fabric.write(out))
}

fn script_of(fabric: &Fabric) -> String {
    let routes = route(fabric, &RouteOptions::default()).unwrap();
    let scheme = check(fabric, routes).accept().unwrap();
    let plan = compile(&scheme, &PlanOptions::default()).unwrap();
    text_of(|out| plan.write_script(out))
}

fn codes(diagnostics: &[Diagnostic]) -> Vec<&str> {
    diagnostics.iter().map(Diagnostic::code).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, Error>, code: &str) {
    let error = outcome.unwrap_err();
    assert_eq!((error.kind(), codes(error.diagnostics())), (ErrorKind::Input, vec![code]));
}

#[test]
fn a_built_fabric_equals_its_file_and_compiles_to_the_same_script() {
    let read = Fabric::parse("f.toml", &every_key_as_text()).unwrap();
    let built = every_key_in_code().unwrap().build().unwrap();
    assert_eq!(file_of(&built), file_of(&read));
    assert_eq!(script_of(&built), script_of(&read));
}

#[test]
fn a_written_fabric_reads_back_with_its_chosen_ids_given() {
    let fabric = Fabric::parse("f.toml", &every_key_as_text()).unwrap();
    let again = Fabric::parse("again.toml", &file_of(&fabric)).unwrap();
    assert!(again.list_endpoints().all(|endpoint| endpoint.id_is_given));
    assert!(again.list_switches().eq(fabric.list_switches()));
    assert!(again.list_links().eq(fabric.list_links()));
    assert!(again.list_flows().eq(fabric.list_flows()));
    assert_eq!(script_of(&again), script_of(&fabric));
}

#[test]
fn the_lists_give_each_part_by_name_in_natural_order() {
    let fabric = Fabric::parse("f.toml", &every_key_as_text()).unwrap();
    assert_eq!((fabric.host().device, fabric.host().port), ("cpu", 1));

    let switches = fabric.list_switches();
    assert_eq!(
        Vec::from_iter(switches.map(|it| (
            it.name,
            it.model,
            it.ports,
            it.per_port_tables,
            it.optional
        ))),
        [
            ("sw2", "mine", vec![0, 1, 2, 4, 5], false, true),
            ("sw10", "generic-b", vec![0, 1, 2, 3], true, false)
        ]
    );
    assert_eq!(fabric.list_switches().next().unwrap().tag, 0x22);

    let endpoints = fabric.list_endpoints();
    assert_eq!(
        Vec::from_iter(endpoints.map(|it| (
            it.name,
            it.id,
            it.id_is_given,
            it.configure,
            it.optional,
            it.identity
        ))),
        [
            ("cpu", 0x100, true, true, false, None),
            ("dsp", 0x101, false, true, true, Some(0x009d_0030)),
            ("fpga", 0x105, true, false, false, None)
        ]
    );
    assert_eq!(fabric.list_endpoints().next().unwrap().tag, 0x33);

    let links = fabric.list_links();
    assert_eq!(
        Vec::from_iter(links.map(|it| format!(
            "{} {} {}",
            it.ends[0],
            it.ends[1],
            it.rate.unwrap()
        ))),
        [
            "sw2:0 cpu:0 4x 5.0 Gbaud",
            "sw2:1 sw10:1 2x 10.312 Gbaud",
            "sw2:2 dsp:0 4x 5.0 Gbaud",
            "sw10:0 cpu:1 4x 5.0 Gbaud",
            "sw10:2 fpga:0 4x 5.0 Gbaud"
        ]
    );
    assert_eq!(
        Vec::from_iter(fabric.list_groups().map(|it| (it.id, it.from, it.to))),
        [(0x180, vec!["cpu"], vec!["dsp", "fpga"])]
    );
    assert_eq!(
        Vec::from_iter(fabric.list_flows().map(|it| (it.from, it.to, it.load))),
        [("cpu", "dsp", 1.0), ("fpga", "dsp", 2.5)]
    );
}

#[test]
fn names_with_the_punctuation_of_toml_stay_text() {
    for name in [r#"a"b"#, "it's", r#"'"\n"#, r#""""'''"#, "x.y", "[z]", "a={id=9},b", "é"] {
        let mut builder = small("cps1848");
        builder.endpoint(name).id(7);
        builder.link((name, 0), ("sw", 2));
        builder.group(0x80).from([name]).to(["cpu", name]);
        builder.flow(name, "dsp");
        let built = builder.build().unwrap();
        for fabric in [&built, &Fabric::parse("again.toml", &file_of(&built)).unwrap()] {
            assert_eq!(fabric.list_endpoints().count(), 3);
            assert!(fabric.endpoint_ids().any(|endpoint| endpoint == (name, 7)), "{name}");
            assert_eq!(fabric.list_links().last().unwrap().ends[1].device, name);
            assert_eq!(fabric.list_groups().next().unwrap().from, [name]);
            assert_eq!(fabric.list_flows().next().unwrap().from, name);
        }
    }
}

#[test]
fn a_slip_in_code_gets_the_diagnostic_of_the_file_and_its_line() {
    type Slip = fn(&mut FabricBuilder);
    let slips: [(Slip, &str, &str); 14] = [
        (|it| _ = it.endpoint("new").id(1), "duplicate-id", "new = "),
        (|it| _ = it.endpoint("new").id(0x100), "id-too-wide", "0x100"),
        (|it| _ = it.endpoint("new").tag(0), "out-of-range", "tag = 0x0"),
        (|it| _ = it.endpoint("new").ports(0), "out-of-range", "ports = 0"),
        (|it| _ = it.endpoint("new"), "disconnected", "new = "),
        (|it| _ = it.endpoint("a\n[[flows]]"), "bad-name", r"a\n[[flows]]"),
        (|it| _ = it.endpoint("dsp"), "syntax", "dsp = {}"),
        (|it| _ = it.endpoint("sw"), "duplicate-name", "sw = {}"),
        (|it| _ = it.switch("new", "cps1884"), "unknown-model", "cps1884"),
        (
            |it| _ = it.switch("new", "generic-a").ports(4).per_port_tables(true),
            "bad-tables",
            "new",
        ),
        (|it| _ = it.link(("dsp", 1), ("sw", 18)), "no-such-port", "sw:18"),
        (|it| _ = it.link(("dsp", 255), ("sw", 2)), "bad-port", "dsp:255"),
        (|it| _ = it.group(0x80).from(["cpu"]), "empty-group", "to = []"),
        (|it| _ = it.flow("cpu", "dsp").load(f64::NAN), "out-of-range", "load = nan"),
    ];
    for (slip, code, text) in slips {
        let mut builder = small("cps1848");
        slip(&mut builder);
        let (file, error) = (builder.to_string(), builder.build().unwrap_err());
        assert_eq!(error.diagnostics(), Fabric::parse("<built>", &file).unwrap_err().diagnostics());
        let line = file.lines().nth(error.diagnostics()[0].line().unwrap() - 1).unwrap();
        assert!(line.contains(text), "{error}");
        assert_refused(builder.build(), code);
    }
    assert_refused(FabricBuilder::new("cpu").build(), "unknown-name");
}

#[test]
fn text_for_models_or_a_layout_can_set_no_other_key() {
    let mut builder = small("cps1848");
    assert_refused(builder.models(&format!("host = \"dsp\"\n{OWN_MODEL}")), "unknown-key");
    let with_more = format!("{LAYOUT}\noptional = true");
    assert_refused(builder.switch("new", "rxs2448").layout(&with_more), "unknown-key");
}

#[test]
fn a_chip_file_serves_the_builder_and_the_list_of_models() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my \"chips\".toml");
    let mut builder = small("mine");
    builder.chip_file(&path);
    assert_refused(builder.build(), "unreadable");

    std::fs::write(&path, OWN_MODEL).unwrap();
    let fabric = builder.build().unwrap();
    let models = switch_models(std::slice::from_ref(&path)).unwrap();
    assert_eq!(models.len(), switch_models(&[]).unwrap().len() + 1);
    let mine = models.iter().find(|model| model.name == "mine").unwrap();
    assert_eq!((mine.family, mine.identity, mine.masks), ("cps-gen2", Some(0x1234_0038), 4));
    assert_eq!((mine.evidence, mine.most_ports), (Evidence::User, 6));
    assert_eq!(mine.ports, [0, 1, 2, 4, 5]);

    std::fs::write(&path, OWN_MODEL.replace("masks = 4", "masks = 41")).unwrap();
    assert_refused(switch_models(&[path]), "bad-model");
    let standing_alone = Fabric::parse("again.toml", &file_of(&fabric)).unwrap();
    assert_eq!(standing_alone.list_switches().next().unwrap().ports, mine.ports);
}

#[test]
fn each_listed_model_builds_a_switch_with_the_listed_ports() {
    let models = switch_models(&[]).unwrap();
    assert!(models.len() > 10 && models.is_sorted_by_key(|model| model.family));
    for model in models {
        assert_eq!(small(&model.name).build().is_err(), model.needs_port_count, "{}", model.name);
        let mut builder = FabricBuilder::new("cpu");
        builder.endpoint("cpu");
        builder.switch("sw", &model.name).ports(model.most_ports);
        builder.link(("cpu", 0), ("sw", model.ports[0]));
        let fabric = builder.build().unwrap();
        let switch = fabric.list_switches().next().unwrap();
        assert_eq!((switch.ports, switch.per_port_tables), (model.ports, model.per_port_tables));
    }
}

#[test]
fn a_link_rate_knows_what_its_line_code_leaves() {
    let rate: LinkRate = "4X 6.25gbaud".parse().unwrap();
    assert_eq!((rate.lanes(), rate.megabaud(), rate.megabits_per_second()), (4, 6250, 20_000));
    assert_refused("3x 5.0 Gbaud".parse::<LinkRate>(), "bad-rate");
}

#[test]
fn a_generated_fabric_follows_its_options_and_can_be_added_to() {
    let mut options = GenerateOptions::default();
    (options.endpoints, options.parallel_links) = (Some(2), 3);
    options.model = "CPS-1848".to_owned();
    options.width = Some(IdWidth::Dev16);
    options.rate = "2x 2.5 Gbaud".parse().ok();
    let mut ring = generate("cycle".parse().unwrap(), "4", &options).unwrap();
    ring.group(0x80).from(["e0"]).to(["e3", "e7"]);
    let fabric = ring.build().unwrap();
    assert_eq!((fabric.host().to_string().as_str(), fabric.id_width()), ("e0:0", IdWidth::Dev16));
    assert_eq!(Vec::from_iter(fabric.list_switches().map(|it| it.model)), ["cps1848"; 4]);
    assert_eq!(Vec::from_iter(fabric.list_endpoints().map(|it| it.id_is_given)), [true; 8]);
    let lanes = fabric.list_links().map(|link| link.rate.unwrap().lanes());
    assert_eq!(Vec::from_iter(lanes), [2; 8 + 4 * 3]);
    assert_eq!(fabric.list_groups().next().unwrap().to, ["e3", "e7"]);
}

#[test]
fn an_impossible_request_to_generate_is_refused() {
    let ring = |size: &str, change: fn(&mut GenerateOptions)| {
        let mut options = GenerateOptions::default();
        change(&mut options);
        generate(Shape::Ring, size, &options)
    };
    assert_refused(ring("4x4", |_| {}), "bad-size");
    assert_refused(ring("99999999999999999999", |_| {}), "limit");
    assert_refused(ring("4", |it| it.endpoints = Some(0)), "out-of-range");
    assert_refused(ring("4", |it| it.parallel_links = 0), "out-of-range");
    assert_refused(ring("4", |it| it.parallel_links = 255), "too-few-ports");
    assert_refused(ring("4", |it| it.model.clear()), "unknown-model");
    assert_refused("blob".parse::<Shape>(), "unknown-shape");
}

#[test]
fn an_import_writes_the_fabric_and_the_routes_that_it_holds() {
    let imported = import(DAEMON_PATH, &ImportOptions::default()).unwrap();
    assert!(imported.faults().is_empty() && imported.warnings().is_empty());
    assert_eq!((imported.route_count(), imported.refused_routes().len()), (12, 0));

    let fabric = Fabric::parse("f.toml", &text_of(|out| imported.write_fabric(out))).unwrap();
    assert_eq!(file_of(&fabric), file_of(imported.fabric()));
    let written = text_of(|out| imported.write_routes(out));
    assert_eq!(written, text_of(|out| imported.routes().write(&fabric, out)));
    let routes = Routes::read(&fabric, "f.routes", written.as_bytes()).unwrap();
    check(&fabric, routes).accept().unwrap();
}

#[test]
fn an_import_reports_faulty_routes_which_the_router_can_replace() {
    let conf = std::fs::read_to_string(DAEMON_PATH).unwrap();
    let conf = conf.replace("DESTID dsp1.0 1", "DESTID dsp1.0 5").replace("CPS1848", "CPS1884");
    let imported = import_text("d.conf", &conf, &ImportOptions::default()).unwrap();
    assert_eq!(codes(imported.faults()), ["unlinked-port"]);
    assert!(codes(imported.warnings()).contains(&"unknown-model"));
    assert_eq!((imported.route_count(), imported.refused_routes().len()), (9, 3));

    let mut options = RouteOptions::default();
    options.given = Some(imported.routes().clone());
    check(imported.fabric(), route(imported.fabric(), &options).unwrap()).accept().unwrap();
}

#[test]
fn a_model_chosen_by_name_wins_over_one_chosen_by_type() {
    let mut options = ImportOptions::default();
    options.set_model("left", "CPS-1616").unwrap();
    options.set_model("cps1848", "tsi578").unwrap();
    let imported = import(DAEMON_PATH, &options).unwrap();
    let models = imported.fabric().list_switches().map(|switch| switch.model);
    assert_eq!(Vec::from_iter(models), ["cps1616", "rxs2448"]);

    assert_refused(options.set_model("left", "nothing"), "unknown-model");
    options.set_model("middle", "cps1848").unwrap();
    assert_refused(import(DAEMON_PATH, &options), "usage");
}

#[test]
fn a_built_flow_has_the_keys_that_a_simulation_reads() {
    let mut builder = FabricBuilder::new("a");
    builder.endpoint("a");
    builder.endpoint("b");
    builder.link(("a", 0), ("b", 0));
    builder
        .flow("a", "b")
        .kind("stream")
        .priority(2)
        .latency_budget_ns(900)
        .pdu_bytes(4096)
        .class(5)
        .weight(7);
    let mut file = Vec::new();
    builder.build().unwrap().write(&mut file).unwrap();
    let keys = "kind = \"stream\"\npriority = 2\nlatency_budget_ns = 900\npdu_bytes = 4096\nclass = 5\nweight = 7\n";
    assert!(String::from_utf8(file).unwrap().ends_with(keys));
}
