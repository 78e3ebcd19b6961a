//! Rates and tags that a description asks for, and that chips or Linux cannot give.

use crate::support::Folder;

/// What `check` says of one switch with these links, each as `PORT RATE`.
fn said(model: &str, links: &[&str]) -> String {
    let (mut list, mut endpoints) = (String::new(), String::new());
    for (index, link) in links.iter().enumerate() {
        let (port, rate) = link.split_once(' ').unwrap_or((link, ""));
        let rate = if rate.is_empty() { String::new() } else { format!(", '{rate} Gbaud'") };
        list += &format!("['e{index}:0', 'sw:{port}'{rate}],");
        endpoints += &format!("e{index}.id = {index}\n");
    }
    let text = format!(
        "host = 'e0'\nlinks = [{list}]\nswitches.sw.model = '{model}'\n[endpoints]\n{endpoints}"
    );
    Folder::new().run_with_input("check -", &text).exits(0).stderr
}

#[test]
fn a_rate_that_the_chip_cannot_give_is_a_warning() {
    const LANES: &str = "too few lanes";
    const RATE: &str = "no such width or speed";
    const CLOCK: &str = "share a clock";
    let cases: [(&str, &[&str], &str); 16] = [
        ("cps1848", &["0 4x 5.0", "12 1x 5.0"], LANES),
        ("cps1848", &["1 4x 5.0", "13"], LANES),
        ("cps1848", &["0 2x 5.0", "12 2x 5.0", "8 4x 5.0", "16 1x 5.0"], LANES),
        ("cps1848", &["0 1x 10.3125"], RATE),
        ("cps1848", &["2 2x 5.0", "14 2x 6.25"], CLOCK),
        ("cps1432", &["10 4x 5.0"], LANES),
        ("cps1616", &["4 2x 5.0", "5 1x 5.0", "7 2x 5.0"], LANES),
        ("rxs2448", &["22 4x 12.5", "23 1x 12.5"], LANES),
        ("rxs1632", &["0 1x 1.25"], RATE),
        ("rxs1632", &["0 2x 10.3125", "1 2x 5.0"], CLOCK),
        ("tsi578", &["3 4x 2.5"], LANES),
        ("tsi578", &["0 2x 2.5"], RATE),
        ("tsi574", &["0 1x 2.5", "1 1x 1.25"], CLOCK),
        ("tsi577", &["0 4x 2.5", "8 1x 2.5"], LANES),
        ("tsi568", &["0 4x 5.0"], RATE),
        ("cps16", &["0 4x 6.25"], RATE),
    ];
    for (model, links, cause) in cases {
        let said = said(model, links);
        assert!(said.contains("warning[link-rate]") && said.contains(cause), "{links:?}: {said}");
    }
}

#[test]
fn what_the_chip_can_give_draws_no_warning() {
    let cases: [(&str, &[&str]); 6] = [
        ("cps1848", &["0 2x 5.0", "12 1x 2.5", "16 1x 1.25", "4 4x 6.25", "8 4x 5.0"]),
        ("cps1432", &["2 2x 3.125", "14 2x 6.25", "6 2x 5.0", "10 2x 5.0"]),
        ("cps1616", &["0 4x 6.25", "4 2x 5.0", "6 1x 6.25", "7"]),
        ("rxs2448", &["0 4x 12.5", "2 2x 10.3125", "3 2x 6.25"]),
        ("tsi578", &["0 4x 3.125", "2 1x 2.5", "3 1x 2.5", "8 4x 1.25"]),
        ("tsi577", &["0 1x 2.5", "1", "8", "9 1x 2.5", "2 4x 3.125"]),
    ];
    for (model, links) in cases {
        assert_eq!(said(model, links), "", "{model}");
    }
}

#[test]
fn a_generated_fabric_takes_the_ports_that_can_have_its_rate() {
    let folder = Folder::new();
    for model in ["cps1616", "cps1848", "rxs1632", "tsi577"] {
        let generate =
            format!("generate ring 3 --endpoints 2 --model {model} --rate '4x 2.5 Gbaud'");
        let text = folder.run(&generate).exits(0).stdout;
        assert_eq!(folder.run_with_input("check -", &text).exits(0).stderr, "", "{model}");
    }
}

#[test]
fn tags_that_linux_cannot_match_are_warned_of() {
    let said = |command: &str, switch_tag: u32| {
        let text = format!(
            "host = 'a'\nlinks = [['a:0', 'sw:0']]\nendpoints.a = {{ id = 0, tag = 0x10007 }}
            switches.sw = {{ model = 'cps1848', tag = {switch_tag} }}"
        );
        Folder::new().run_with_input(command, &text).exits(0).stderr
    };
    for command in ["check -", "compile -"] {
        assert!(said(command, 0x3_0007).contains("`sw` and `a` are equal in their low 17 bits"));
        assert_eq!(said(command, 0x2_0007), "");
    }
    assert!(said("compile - --port-writes-to a", 0x2_0000).contains("tags below 0x20000"));
    assert_eq!(said("compile - --port-writes-to a", 0x1_ffff), "");
}
