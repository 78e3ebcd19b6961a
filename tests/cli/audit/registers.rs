//! `dump --switch --list`, and `verify` of register values, of one switch and of a snapshot.

use rioroute::{
    Fabric, IdWidth, LiveOptions, Maintenance, Mock, PlanOptions, RegisterFile, Target,
    TransportError, compile, verify_directly,
};

use crate::program::support::{running, scheme};
use crate::random::{Design, EVERY_KIND, Numbering, Tally, WIDE_FAMILIES, scheme_that_fits, seeds};
use crate::support::Folder;

const FABRIC: &str = r#"host = "cpu"
links = [["cpu:0", "a:0"], ["dsp:0", "a:5"], ["a:2", "b:3"], ["fpga:0", "b:1"]]
switches = { a = { model = "cps1848" }, b = { model = "tsi578" } }
endpoints = { cpu = { id = 0 }, dsp = { id = 0x1a, optional = true }, fpga = { id = 0x2b } }
multicast = [{ id = 0x80, from = ["fpga"], to = ["cpu", "dsp"] }]
"#;
/// The entry for `dsp` at input 0 of `a`.
const ENTRY: u32 = 0xe10068;

fn started() -> Folder {
    let folder = Folder::new().with("fabric.toml", FABRIC);
    folder.run("mock new fabric.toml -o lab.mock --garbage 3").exits(0);
    folder.run("apply fabric.toml --target mock:lab.mock").exits(0);
    folder
}

/// The listed registers of `a`.
fn values(folder: &Folder) -> Vec<(u32, u32)> {
    let mock = Mock::load(folder.path("lab.mock")).unwrap();
    let list = folder.run("dump fabric.toml --switch a --list").exits(0).stdout;
    let offsets = list.lines().map(|line| u32::from_str_radix(&line[2..], 16).unwrap());
    offsets.map(|offset| (offset, mock.peek("a", offset).unwrap())).collect()
}

fn plain(values: &[(u32, u32)]) -> String {
    values.iter().map(|(offset, value)| format!("{offset:#x} {value:#x}\n")).collect()
}

fn verify(folder: &Folder, text: &str) -> crate::support::Outcome {
    folder.run_with_input("verify fabric.toml --switch a --registers -", text)
}

#[test]
fn every_usual_spelling_of_the_values_is_read() {
    let folder = started();
    let values = values(&folder);
    type Spelling = fn(u32, u32) -> String;
    let spellings: [(&str, Spelling); 9] = [
        ("Value,Offset\n", |offset, value| format!("{value:x},{offset:x}\n")),
        ("Name\tAddress\tValue\n", |offset, value| format!("Add\t{offset:x}\t{value:x}\n")),
        ("", |offset, value| format!("{offset:x} {value:x}\n")),
        ("\u{feff}Offset,Value\r\n", |offset, value| {
            format!("\"0x{offset:X}\",\"0X{value:X}\"\r\n")
        }),
        ("Dump of a, 12 May\naddr | data\n---- | ----\n", |it, value| {
            format!("{it:08x} | {value:08x}\n")
        }),
        ("/* two\nlines */\n", |offset, value| format!("  {offset:#x}: {value:#010x} // read\n\n")),
        ("; comment\n", |offset, value| format!("{offset:X}h = {value:X}h ; Entry\n")),
        ("# comment\n", |it, value| {
            format!("{it:x}\t{:04x}_{:04x} # a\n", value >> 16, value & 0xffff)
        }),
        ("offset;value\n", |offset, value| format!("{offset:x}={value:x}\n{offset:x};{value:x}\n")),
    ];
    for (heading, line) in spellings {
        let lines = values.iter().rev().map(|&(offset, value)| line(offset, value));
        verify(&folder, &(heading.to_owned() + &lines.collect::<String>()))
            .exits(0)
            .prints("`a` is as described");
    }
    let runs = values.chunk_by(|one, next| one.0 + 4 == next.0).flat_map(|run| run.chunks(4));
    let line = |run: &[(u32, u32)]| {
        let words: String = run.iter().map(|it| format!(" {:08x}", it.1)).collect();
        format!("{:08x}:{words}    ....\n", run[0].0)
    };
    verify(&folder, &runs.map(line).collect::<String>()).exits(0);
}

#[test]
fn a_wrong_value_differs_and_a_missing_one_is_unchecked() {
    let folder = started();
    let mut values = values(&folder);
    let at = values.iter().position(|it| it.0 == ENTRY).unwrap();
    values[at].1 = 2;
    verify(&folder, &plain(&values)).exits(1).prints("0x1a (dsp) from input port 0");
    values.remove(at);
    let outcome = verify(&folder, &plain(&values)).exits(1).prints("unchecked").prints("0xe10068");
    assert!(!outcome.stdout.contains("as described"));
    // The broadcast register says nothing about the inputs' own copies.
    verify(&folder, &(plain(&values) + "0xe00068 5\n")).exits(1).prints("unchecked");
    verify(&folder, &(plain(&values) + "0 0x03750038\n")).exits(1).prints("chip: `a`");
}

#[test]
fn assigned_only_needs_only_the_registers_that_assigned_ids_use() {
    let folder = started();
    let mut values = values(&folder);
    values.retain(|it| it.0 != ENTRY + 4);
    let command = "verify fabric.toml --switch a --registers - --assigned-only";
    folder.run_with_input(command, &plain(&values)).exits(0).prints("all that was read");
    values.retain(|it| it.0 != ENTRY);
    folder.run_with_input(command, &plain(&values)).exits(1).prints("0xe10068");
}

#[test]
fn a_bad_line_is_named() {
    let folder = Folder::new().with("fabric.toml", FABRIC);
    for (text, cause) in [
        ("78 df\ntimeout\n", "expected an offset"),
        ("78 df\n0x7c\n", "has no value"),
        ("\n0x78 dg\n", "expected a value"),
        ("78 df\n7a 0\n", "a multiple of 4"),
        ("78 df\n80000078 0\n", "a multiple of 4"),
        ("78 df\n7c 100000000\n", "more than 32 bits"),
        ("78 df\n78 de\n", "on line 1"),
        ("78 df\n7c 0x1 0x2\n", "expected one value"),
    ] {
        verify(&folder, text).exits(2).says(cause).says("<stdin>:2");
    }
    verify(&folder, "Offset Value\n").exits(2).says("no register values");
}

#[test]
fn tables_behind_selectors_are_refused_with_the_way_that_works() {
    let folder = started();
    let listed = folder.run("dump fabric.toml --switch b --list").exits(2);
    assert!(listed.says("selector").says("--switch b --target").stdout.is_empty());
    folder
        .run_with_input("verify fabric.toml --switch b --registers -", "78 ff\n")
        .exits(2)
        .says("selector");
    folder.run("verify fabric.toml --switch b --target mock:lab.mock").exits(0);
}

#[test]
fn a_dump_of_writes_is_compared_by_what_it_leaves_in_the_switch() {
    let folder = Folder::new().with("fabric.toml", FABRIC);
    for flags in ["", "--switch a", "--plain-writes"] {
        let dump =
            folder.run(&format!("compile fabric.toml --format dump {flags}")).exits(0).stdout;
        verify(&folder, &dump).exits(0).prints("the list of writes to `a` is as described");
        let lines = dump.lines().filter(|line| !line.contains(" 0xc4"));
        verify(&folder, &lines.collect::<Vec<_>>().join("\n")).exits(1).prints("unchecked");
        verify(
            &folder,
            &dump.replace("0x000000df", "0x00000005").replace("0xdfdfdfdf", "0xdfdf05df"),
        )
        .exits(1)
        .prints("route");
    }
    let other = folder.run("compile fabric.toml --format dump --switch b").stdout;
    verify(&folder, &other).exits(2).says("lists no writes to `a`");
}

/// A bridge that ends at one switch of a mock.
struct Probe<'a>(&'a mut Mock, &'a str);

impl Maintenance for Probe<'_> {
    fn set_id_width(&mut self, _: IdWidth) -> Result<(), TransportError> {
        Ok(())
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        assert_eq!(target, Target::Local);
        Ok(self.0.peek(self.1, offset).unwrap())
    }

    fn write(&mut self, _: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.0.poke(self.1, offset, value).unwrap();
        Ok(())
    }
}

/// Each way agrees with the fabric that it was made from, and not with one whose last ID has moved.
#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn every_family_can_be_compared_without_the_fabric() {
    let (options, mut tally) = (LiveOptions::default(), Tally::default());
    for seed in seeds(10) {
        let mut design = match seed % 5 {
            4 => Design::random(seed, &WIDE_FAMILIES, Numbering::DomainPerSwitch),
            _ => Design::random(seed, &EVERY_KIND, Numbering::Narrow),
        };
        let (fabric, text) = (design.fabric(), design.text());
        let Some(right) = scheme_that_fits(&design, &fabric) else { continue };
        let (old_id, at) = design.endpoints.last().map(|it| (it.1, it.2[0].0)).unwrap();
        let free = (1..0xff)
            .map(|low| old_id ^ low)
            .find(|&id| id & 0xff != 0xff && design.ids().all(|it| it != id));
        design.endpoints.last_mut().unwrap().1 = free.unwrap();
        let moved = design.fabric();
        let (wrong, mut mock, mut dump) =
            (scheme(&moved).unwrap(), running(&right, seed), Vec::new());
        compile(&right, &PlanOptions::default()).unwrap().write_dump(&mut dump).unwrap();
        let writes = RegisterFile::parse("dump", str::from_utf8(&dump).unwrap()).unwrap();
        for switch in (0..design.switch_count()).filter(|&it| it == at || seed % 5 != 4) {
            let name = format!("s{switch}");
            let read = RegisterFile::offsets(&fabric, &name).ok().map(|offsets| {
                let values = offsets.into_iter().map(|it| (it, mock.peek(&name, it).unwrap()));
                RegisterFile::parse("values", &plain(&values.collect::<Vec<_>>())).unwrap()
            });
            tally.count(read.is_some());
            for (scheme, matches) in
                [(&right, true), (&wrong, false)].into_iter().take(1 + usize::from(switch == at))
            {
                let files =
                    read.iter().chain([&writes]).map(|it| it.verify(scheme, &name, &options));
                for found in files.chain([verify_directly(
                    scheme,
                    &name,
                    &mut Probe(&mut mock, &name),
                    &options,
                )]) {
                    let differences = found.unwrap().differences;
                    assert_eq!(
                        differences.is_empty(),
                        matches,
                        "seed {seed}, {name}: {differences:?}\n{text}"
                    );
                }
            }
        }
    }
    tally.require_percent(30, "switches can be read without selectors");
}

#[test]
fn a_direct_read_of_another_chip_writes_nothing() {
    let fabric = Fabric::parse("fabric.toml", FABRIC).unwrap();
    let mut mock = Mock::new(&fabric);
    let (before, scheme) = (mock.peek("a", 0x10070).unwrap(), scheme(&fabric).unwrap());
    let found = verify_directly(&scheme, "b", &mut Probe(&mut mock, "a"), &LiveOptions::default());
    assert_eq!(Vec::from_iter(found.unwrap().differences.iter().map(|it| it.kind)), ["chip"]);
    assert_eq!(mock.peek("a", 0x10070).unwrap(), before);
}

#[test]
fn with_a_target_only_the_named_switch_is_compared_or_saved() {
    let folder = started();
    folder.run(&format!("write --target mock:lab.mock 0xff/0 {ENTRY:#x} 2")).exits(0);
    folder.run("verify fabric.toml --switch b --target mock:lab.mock").exits(0).prints("`b` is as");
    folder
        .run("verify fabric.toml --switch a --target mock:lab.mock")
        .exits(1)
        .prints("0x1a (dsp)");
    folder.run("dump fabric.toml --switch b --target mock:lab.mock -o b.snapshot").exits(0);
    let saved = folder.read("b.snapshot");
    assert!(saved.contains("\nswitch b\n") && saved.contains("\nunread a\n"));
    folder.run("verify fabric.toml --switch b --snapshot b.snapshot").exits(0);
    folder.run("verify fabric.toml --snapshot b.snapshot").exits(1).prints("unread: `a`");
    folder.run("mock cut lab.mock a:2").exits(0);
    folder.run("verify fabric.toml --switch b --target mock:lab.mock").exits(1).prints("`b`");
    folder.run("dump fabric.toml --switch b --target mock:lab.mock").exits(3).says("`b` could not");
}

#[test]
fn a_snapshot_is_compared_with_a_description_and_the_hardware_with_a_snapshot() {
    let folder = started();
    folder.run("dump fabric.toml --target mock:lab.mock -o good.snapshot").exits(0);
    folder
        .run("verify fabric.toml --snapshot good.snapshot")
        .exits(0)
        .prints("the snapshot is as described");
    folder.run("verify good.snapshot").exits(0);
    folder
        .run("verify good.snapshot --target mock:lab.mock")
        .exits(0)
        .prints("the hardware is as saved");

    folder.run(&format!("write --target mock:lab.mock 0xff/0 {:#x} 2", ENTRY + 4)).exits(0);
    folder.run("dump fabric.toml --target mock:lab.mock -o bad.snapshot").exits(0);
    for command in [
        "verify fabric.toml --snapshot bad.snapshot",
        "verify bad.snapshot",
        "verify good.snapshot --target mock:lab.mock",
        "verify good.snapshot --snapshot bad.snapshot",
    ] {
        let object = folder.run(&format!("{command} --json")).exits(1).json();
        assert_eq!(object["differences"][0]["ids"][0], 0x1b, "{command}");
    }
    folder.run("verify bad.snapshot --target mock:lab.mock").exits(0);
    folder.run("verify fabric.toml").exits(2).says("nothing to compare");
}

#[test]
fn a_snapshot_may_lack_an_optional_device_but_no_other() {
    let folder = started();
    for (device, status) in [("dsp", 0), ("fpga", 1)] {
        folder.run(&format!("mock remove lab.mock {device}")).exits(0);
        folder.run("dump fabric.toml --target mock:lab.mock -o now.snapshot").exits(0);
        folder
            .run("verify fabric.toml --snapshot now.snapshot")
            .exits(status)
            .says("`dsp` is absent");
    }
}
