use roxmltree::{Document, Node};

use super::{generated, one_way_ring};
use crate::support::{Folder, bundled};

const HOSTILE: [&str; 4] = ["</script><b>", "\"];x[a=\"\\", "&lt;\\N'", "]]><!--\u{ffff}"];

/// A switch and three endpoints. The first endpoint sends multicast to the others.
fn fabric_with([switch, a, b, c]: [&str; 4]) -> Folder {
    let fabric = format!(
        "host = '''{a}'''
        links = [['''{a}:0''', '''{switch}:0'''], ['''{b}:0''', '''{switch}:1'''], ['''{c}:0''', '''{switch}:2''']]
        switches = {{ {switch:?} = {{ model = 'cps1848' }} }}
        endpoints = {{ {a:?} = {{ id = 1 }}, {b:?} = {{ id = 2 }}, {c:?} = {{ id = 3 }} }}
        multicast = [{{ id = 9, from = ['''{a}'''], to = ['''{b}''', '''{c}'''] }}]"
    );
    Folder::new().with("fabric.toml", fabric.replace("\\u{ffff}", "\u{ffff}"))
}

fn draw(folder: &Folder, arguments: &str) -> String {
    folder.run(&format!("report fabric.toml {arguments}")).exits(0).stdout
}

fn has_class(node: Node<'_, '_>, class: &str) -> bool {
    node.attribute("class").is_some_and(|classes| classes.split(' ').any(|it| it == class))
}

/// The ports that the highlighted channels leave, sorted.
fn highlighted(svg: &str) -> Vec<String> {
    let svg = Document::parse(svg).unwrap();
    let lit = svg.descendants().filter(|&node| has_class(node, "lit"));
    let title =
        |node: Node<'_, '_>| node.first_child()?.text()?.split(' ').next().map(String::from);
    let mut names: Vec<String> = lit.map(|node| title(node).unwrap()).collect();
    names.sort();
    names
}

#[test]
fn hostile_names_stay_text_in_svg() {
    let svg = draw(&fabric_with(HOSTILE), "--svg");
    let svg = Document::parse(&svg).unwrap();
    let labels = svg.descendants().filter(|node| node.has_tag_name("text"));
    let labels: Vec<&str> = labels.filter_map(|node| node.text()).collect();
    for name in HOSTILE {
        assert!(labels.contains(&&*name.replace('\u{ffff}', "\u{fffd}")), "{name} in {labels:?}");
    }
}

#[test]
fn hostile_names_add_no_markup_to_the_page() {
    let markup = |names: [&str; 4]| {
        let arguments = format!("--html --show-tree 9 {}", shlex::try_quote(names[1]).unwrap());
        let page = draw(&fabric_with(names), &arguments);
        assert!(!page.contains("&lt;\\N"), "an entity in a name is passed on");
        page.replace(|letter| !"<>\"".contains(letter), "")
    };
    assert_eq!(markup(HOSTILE), markup(["s", "a", "b", "c"]));
}

#[test]
fn hostile_names_stay_text_in_dot() {
    let dot = draw(&fabric_with(HOSTILE), "--dot");
    assert!(dot.contains(r#"[label="\"];x[a=\"\\\n0x01, host", shape=ellipse]"#), "{dot}");
    assert!(dot.contains(r#"[label="&amp;lt;\\N'\n0x02", shape=ellipse]"#), "{dot}");
    let outside_strings = |dot: &str| -> String {
        dot.replace("\\\\", "").replace("\\\"", "").split('"').step_by(2).collect()
    };
    let harmless = draw(&fabric_with(["s", "a", "b", "c"]), "--dot");
    assert_eq!(outside_strings(&dot), outside_strings(&harmless));
}

#[test]
fn a_deadlock_is_highlighted_unless_a_route_is_chosen() {
    let folder = one_way_ring("");
    let svg = draw(&folder, "--routes ring.routes --svg");
    assert_eq!(highlighted(&svg), ["sw0:1", "sw1:2", "sw2:2", "sw3:2"]);
    let svg = draw(&folder, "--routes ring.routes --svg --show-route e3 e1");
    assert_eq!(highlighted(&svg), ["e3:0", "sw0:1", "sw1:0", "sw3:2"]);
    assert_eq!(highlighted(&draw(&folder, "--svg")), [""; 0]);
}

#[test]
fn a_multicast_tree_is_highlighted() {
    let folder = fabric_with(["s", "a", "b", "c"]);
    assert_eq!(highlighted(&draw(&folder, "--svg --show-tree 0x09 a")), ["a:0", "s:1", "s:2"]);
    folder
        .run("report fabric.toml --svg --show-tree 9 b")
        .exits(2)
        .says("`b` sends to no multicast");
    folder
        .run("report fabric.toml --svg --show-route a a")
        .exits(2)
        .says("no route from `a` to `a`");
    folder.run("report fabric.toml --show-route a b").exits(2).says("--svg");
}

/// The colour and the figures of the channel that leaves a port.
fn channel(svg: &str, port: &str) -> (String, String) {
    let svg = Document::parse(svg).unwrap();
    let start = format!("{port} → ");
    let title = svg.descendants().find(|it| it.is_text() && it.text().unwrap().starts_with(&start));
    let colour = title.unwrap().ancestors().find_map(|node| node.attribute("color")).unwrap();
    (colour.to_owned(), title.unwrap().text().unwrap().split_once(": ").unwrap().1.to_owned())
}

#[test]
fn without_rates_channels_are_blue_by_their_load() {
    let svg = draw(&one_way_ring(""), "--routes ring.routes --svg");
    for (port, colour, figures) in [
        ("sw0:1", "#0b3a75", "6 routes, load 6, 100% of the busiest"),
        ("e0:0", "#4292d0", "3 routes, load 3, 50% of the busiest"),
        ("sw1:1", "#a9b0b8", "0 routes, load 0, 0% of the busiest"),
    ] {
        assert_eq!(channel(&svg, port), (colour.to_owned(), figures.to_owned()));
    }
}

#[test]
fn multicast_counts_and_only_an_overload_is_red() {
    let colours = |flow: &str, group: &str| {
        let fabric = format!(
            "host = 'a'
            link_rate = '4x 5.0 Gbaud'
            links = [['a:0', 's:0'], ['b:0', 's:1'], ['c:0', 's:2']]
            switches.s.model = 'cps1848'
            endpoints = {{ a.id = 1, b.id = 2, c.id = 3 }}
            flows = [{{ from = 'b', to = 'a' {flow} }}]
            multicast = [{{ id = 9, from = ['a'], to = ['b', 'c'] {group} }}]"
        );
        let svg = draw(&Folder::new().with("fabric.toml", fabric), "--svg");
        ["b:0", "s:2", "c:0"].map(|port| channel(&svg, port).0)
    };
    let [slow, fast, too_fast] = [1, 9, 20].map(|it| format!(", rate = '{it} Gbit/s'"));
    assert_eq!(colours(&slow, &fast), ["#5b9bd5", "#c9a800", "#a9b0b8"]);
    assert_eq!(colours(&slow, &too_fast), ["#5b9bd5", "#c4262e", "#a9b0b8"]);
    assert_eq!(colours(&slow, ""), ["#5b9bd5", "#3e4c59", "#a9b0b8"]);
    assert_eq!(colours("", ""), ["#0b3a75", "#0b3a75", "#a9b0b8"]);
}

#[test]
fn a_dual_star_is_drawn_as_a_shelf_with_its_slots_in_natural_order() {
    let fabric = bundled("examples/dual-star.toml").replace("rx1", "rx10").replace("rx?", "rx*");
    let svg = draw(&Folder::new().with("fabric.toml", fabric), "--svg --no-routes");
    let svg = Document::parse(&svg).unwrap();
    let labels = svg.descendants().filter(|&node| has_class(node, "slot"));
    let mut slots = Vec::from_iter(labels.map(|it| (extent(it), it.text().unwrap())));
    slots.sort_by_key(|([left, _, top, _], _)| (*top as i64, *left as i64));
    let names = Vec::from_iter(slots.iter().map(|it| it.1)).join(" ");
    assert_eq!(names, "swa bf1 bf2 bf3 bf4 bf5 rx2 rx3 rx4 rx5 rx10 swb");
    assert_eq!(svg.descendants().filter(|&node| has_class(node, "optional")).count(), 1);
}

/// Cards of two switches each, in a ring.
fn ring_of_cards() -> Folder {
    let slots = Vec::from_iter((1..=5).map(|it| format!("s{it}.card = 'dsp'")));
    let links = Vec::from_iter((1..=5).map(|it| format!("['s{it}:east', 's{}:west']", it % 5 + 1)));
    let fabric = format!(
        "host = 's1.a'
        links = [{}]
        slots = {{ {} }}
        [cards.dsp]
        switches = {{ x.model = 'cps1848', y.model = 'cps1848' }}
        endpoints = {{ a = {{}}, b = {{}} }}
        links = [['a:0', 'x:0'], ['b:0', 'y:0'], ['x:1', 'y:1']]
        connectors = {{ west = 'x:2', east = 'y:2' }}",
        links.join(", "),
        slots.join(", ")
    );
    Folder::new().with("fabric.toml", fabric)
}

#[test]
fn no_two_labels_overlap_and_every_port_has_one() {
    let chassis = Folder::new().with("fabric.toml", bundled("examples/chassis.toml"));
    let shelf = Folder::new().with("fabric.toml", bundled("examples/dual-star.toml"));
    let with_cards = [("shelf", shelf), ("ring of cards", ring_of_cards())];
    let shapes = [
        "torus 8x8 --endpoints 2",
        "fat-tree 12x2",
        "ring 9 --links 2",
        "dual-star 8",
        "full-mesh 8",
        "chain 3 --links 3",
        "tree 3x3",
    ];
    for (name, folder) in shapes
        .map(|it| (it, generated(it)))
        .into_iter()
        .chain(with_cards)
        .chain([("chassis", chassis)])
    {
        let svg = draw(&folder, "--svg --no-routes");
        let svg = Document::parse(&svg).unwrap();
        let with_class = |class| svg.descendants().filter(|&node| has_class(node, class)).count();
        assert_eq!(with_class("port"), with_class("wire"), "{name}");
        let labels = svg.descendants().filter(|node| node.has_tag_name("text"));
        let boxes: Vec<[f64; 4]> = labels.map(extent).collect();
        for (at, a) in boxes.iter().enumerate() {
            let overlaps = |b: &&[f64; 4]| a[0] < b[1] && b[0] < a[1] && a[2] < b[3] && b[2] < a[3];
            assert_eq!(boxes[..at].iter().find(overlaps), None, "{name}: {a:?}");
        }
    }
}

/// Left, right, top and bottom, in a monospaced font.
fn extent(text: Node<'_, '_>) -> [f64; 4] {
    let [x, y] = ["x", "y"].map(|key| text.attribute(key).unwrap().parse::<f64>().unwrap());
    let size = if has_class(text, "name") { 13.0 } else { 11.0 };
    let width = 0.6 * size * text.text().unwrap().chars().count() as f64;
    let left = match text.attribute("class").unwrap() {
        "name" | "name slot" | "kind" | "port" => x - width / 2.0,
        "row-port" => x - width,
        _ => x,
    };
    [left, left + width, y - 0.8 * size, y + 0.2 * size]
}

#[test]
fn a_fabric_too_large_to_draw_still_gets_a_page_and_dot() {
    let folder = generated("mesh 33x32");
    folder.run("report fabric.toml --no-routes --svg").exits(2).says("report --dot`");
    folder.run("report fabric.toml --no-routes --dot").exits(0).prints("sw1055");
    let page = folder.run("report fabric.toml --no-routes --html").exits(0).says("warning[limit]");
    page.prints("This report is incomplete").prints("report --dot</code>").prints("diameter");
}

#[test]
fn the_page_lists_the_table_of_each_switch_by_action() {
    // At sw0, packets for e2 go on round the ring from e3, and the other way from e0.
    let split = "e0 -> e2: e0:0 sw0:2 sw3:1 sw2:0\ne3 -> e2: e3:0 sw3:2 sw0:1 sw1:2 sw2:0\n";
    let folder = one_way_ring("--model cps1848").with("split.routes", split);
    let row = |cells: [&str; 3]| cells.map(|cell| format!("<td>{cell}</td>")).concat();
    let page = draw(&folder, "--routes split.routes --html");
    let sw0 = page.split("<details").nth(1).unwrap();
    assert!(sw0.contains(&row(["port 2", "0", "0x02\u{a0}e2"])), "{sw0}");
    assert!(sw0.contains(&row(["port 1", "2", "0x02\u{a0}e2"])), "{sw0}");
    let page = draw(&folder, "--routes ring.routes --html");
    assert!(page.contains(&row(["port 1", "any", "0x01\u{a0}e1, 0x02\u{a0}e2, 0x03\u{a0}e3"])));
}

#[test]
fn the_picture_in_the_manual_is_current() {
    let folder = Folder::new()
        .with("fabric.toml", bundled("examples/chassis.toml"))
        .with("fabric.routes", bundled("tests/fixtures/chassis.routes"));
    assert!(
        draw(&folder, "--routes fabric.routes --svg") == bundled("docs/fabric.svg"),
        "run: rioroute report examples/chassis.toml --routes tests/fixtures/chassis.routes --svg -o docs/fabric.svg"
    );
}
