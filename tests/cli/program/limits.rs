//! Schemes that are too much for their chips.

use std::fmt::Write;

use crate::support::Folder;

/// Endpoint `n` is on port `n` of one switch.
fn star(switch: &str, ids: &[u16], groups: impl Iterator<Item = Vec<usize>>) -> Folder {
    let bits = if ids.iter().any(|&id| id > 0xff) { 16 } else { 8 };
    let mut text =
        format!("host = \"e0\"\nid_bits = {bits}\nswitches.sw = {{ {switch} }}\nlinks = [");
    (0..ids.len()).for_each(|it| write!(text, "[\"e{it}:0\", \"sw:{it}\"], ").unwrap());
    text += "]\n[endpoints]\n";
    ids.iter().enumerate().for_each(|(it, id)| writeln!(text, "e{it}.id = {id}").unwrap());
    for (id, members) in (0x80..).zip(groups) {
        let names: Vec<String> = members.iter().map(|it| format!("e{it}")).collect();
        writeln!(text, "[[multicast]]\nid = {id}\nfrom = [{:?}]\nto = {:?}", names[0], &names[1..])
            .unwrap();
    }
    Folder::new().with("f.toml", text)
}

fn works(folder: &Folder) {
    folder.run("mock new f.toml --garbage 1 -o m").exits(0);
    folder.run("apply f.toml --target mock:m").exits(0);
    folder.run("mock check m").exits(0);
}

/// From `sender` to a different pair of endpoints each.
fn distinct_groups(sender: usize, count: usize) -> impl Iterator<Item = Vec<usize>> {
    (2..12).flat_map(move |one| (2..one).map(move |other| vec![sender, one, other])).take(count)
}

const IDS: [u16; 12] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];

#[test]
fn the_switch_that_runs_out_of_masks_is_named() {
    works(&star("model = 'tsi578'", &IDS, distinct_groups(0, 8)));
    let folder = star("model = 'tsi578'", &IDS, distinct_groups(0, 9));
    folder.run("compile f.toml").exits(1).says("`sw` needs 9 multicast masks, and a tsi578 has 8");
    star("model = 'cps1848'", &IDS, distinct_groups(0, 41))
        .run("compile f.toml")
        .exits(1)
        .says("on input port 0");
}

#[test]
fn equal_masks_are_shared_and_each_input_has_its_own() {
    works(&star("model = 'cps1848'", &IDS, std::iter::repeat_n(vec![0, 1, 2], 100)));
    let from_two_ports = distinct_groups(0, 40).chain(distinct_groups(1, 45).skip(5));
    works(&star("model = 'cps1848'", &IDS, from_two_ports));
}

#[test]
fn colliding_ids_are_named_with_a_numbering_that_fits() {
    let ids = [0x0101, 0x0102, 0x0201, 0x0202, 0x0103, 0x0203];
    let refusal = star("model = 'cps1848'", &ids, [].into_iter()).run("compile f.toml").exits(1);
    refusal.says("do not fit `sw`").says("0x0102 (e1) and 0x0202 (e3) collide").says("e3 = 0x0003");
    star("model = 'tsi578'", &ids, [].into_iter())
        .run("compile f.toml")
        .exits(1)
        .says("only one domain");
    works(&star("model = 'rxs1632'", &ids, [].into_iter()));
}

#[test]
fn an_rxs_shares_its_four_tables_where_low_bytes_allow() {
    let ids = |step: u16| -> Vec<u16> {
        (0..12).map(|it| (1 + it / 2) << 8 | (it % 2 + step * (it / 2))).collect()
    };
    star("model = 'rxs1632'", &ids(0), [].into_iter())
        .run("compile f.toml")
        .exits(1)
        .says("has 4 tables");
    star("model = 'rxs1632'", &ids(2), [].into_iter())
        .run("apply f.toml --target mock")
        .exits(0)
        .says("stray-id");
}

#[test]
fn chips_without_confirmed_16_bit_tables_say_so() {
    star("model = 'cps16'", &[0, 0x100], [].into_iter())
        .run("compile f.toml")
        .exits(1)
        .says("id_bits = 8");
    star("model = 'tsi568'", &[0, 0x200], [].into_iter())
        .run("compile f.toml")
        .exits(1)
        .says("below 0x0200");
    works(&star("model = 'tsi568'", &[0, 0x1ff], [].into_iter()));
}
