//! `cargo xtask devicetree`

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::debian::{linux_source, rigs_directory};
use crate::workspace::{self, build_rioroute, fresh_directory, output_of, root};

/// Compile devicetree/ with dtc, and try it and the command on Linux's trees of real boards
#[derive(clap::Args)]
pub struct Args {}

/// Boards of `arch/powerpc/boot/dts/fsl` whose controllers are at the same addresses.
struct Family {
    boards: &'static [&'static str],
    overlay: &'static str,
    registers: u64,
    ranges: &'static [u64],
}

const FAMILIES: [Family; 2] = [
    Family {
        boards: &["p2041rdb", "p4080ds", "t2080qds", "t4240qds"],
        overlay: "qoriq-uio",
        registers: 0xf_fe0c_0000,
        ranges: &[0xc_2000_0000, 0xc_3000_0000],
    },
    Family {
        boards: &["mpc8548cds_32b", "mpc8568mds", "mpc8569mds"],
        overlay: "mpc85xx-uio",
        registers: 0xe00c_0000,
        ranges: &[0xc000_0000],
    },
];

pub fn run(_: &Args) -> Result<()> {
    let (rioroute, linux) = (build_rioroute("dev")?, linux_source()?);
    let work = fresh_directory(rigs_directory().join("devicetree"))?;
    let script = |fabric: &Path| output_of(Command::new(&rioroute).arg("compile").arg(fabric));
    let expected = script(&root().join("devicetree/fabric-example.toml"))?;
    for family in &FAMILIES {
        for board in family.boards {
            let tree = compile_board(&linux, board, &work)?;
            apply_overlays(&tree, &[family.overlay, "fabric-example"])?;
            require_uio_addresses(&tree, family)?;
            require_window(&rioroute, &tree, family)?;
            ensure!(script(&tree)? == expected, "{board} does not describe the example's fabric");
            println!("{board}: the overlays apply, and the window and the fabric are found");
        }
    }
    check_binding(&rioroute, &work)
}

/// Applies overlays of devicetree/ to a blob, in place. They must compile without a warning.
pub fn apply_overlays(tree: &Path, names: &[&str]) -> Result<()> {
    for name in names {
        let overlay = tree.with_file_name(format!("{name}.dtbo"));
        // An overlay repeats its target's cell sizes, which this check takes for needless.
        without_complaint(
            (Command::new("dtc").args(["-Wno-avoid_unnecessary_addr_size", "-O", "dtb", "-o"]))
                .args([&overlay, &root().join(format!("devicetree/{name}.dtso"))]),
        )?;
        workspace::run(
            Command::new("fdtoverlay").arg("-i").arg(tree).arg("-o").args([tree, &overlay]),
        )?;
    }
    Ok(())
}

fn compile_board(linux: &Path, board: &str, work: &Path) -> Result<PathBuf> {
    let (source, tree) = (work.join(format!("{board}.dts")), work.join(format!("{board}.dtb")));
    let boards = linux.join("arch/powerpc/boot/dts/fsl");
    workspace::run(
        (Command::new("cpp").args(["-nostdinc", "-undef", "-x", "assembler-with-cpp", "-I"]))
            .args([&linux.join("include"), &boards.join(format!("{board}.dts")), &source]),
    )?;
    workspace::run(
        Command::new("dtc").args(["-q", "-i"]).arg(boards).arg("-o").args([&tree, &source]),
    )?;
    Ok(tree)
}

fn require_uio_addresses(tree: &Path, family: &Family) -> Result<()> {
    let ports = family.ranges.iter().zip(1..).map(|(&start, port)| (format!("port{port}"), start));
    for (name, start) in ports.chain([("regs".to_owned(), family.registers)]) {
        let node = format!("/srio-uio/srio-uio-{name}");
        let reg = output_of(Command::new("fdtget").arg("-tx").arg(tree).args([&node, "reg"]))?;
        let expected = format!("{:x} {:x} ", start >> 32, start as u32);
        ensure!(reg.starts_with(&expected), "{node} is at {reg}, not {start:#x}");
    }
    Ok(())
}

/// Writes through each port, with a sparse file for the board's memory.
fn require_window(rioroute: &Path, tree: &Path, family: &Family) -> Result<()> {
    let file = tempfile::NamedTempFile::new()?;
    let memory = Memory(file.reopen()?);
    memory.0.set_len(1 << 36)?;
    memory.add_controller(family.registers)?;
    for (range, port) in family.ranges.iter().zip(1_u32..) {
        let (tree, file) = (tree.display(), file.path().display());
        let target = format!("--target=window:port={port},tree={tree},memory={file}");
        let write = ["write", "--id-bits=16", "0xff/0", "0x6c", &port.to_string(), &target];
        workspace::run(Command::new(rioroute).args(write))?;
        ensure!(memory.word(range + 0x6c)? == port, "{tree}: port {port} is not at {range:#x}");
    }
    Ok(())
}

fn check_binding(rioroute: &Path, work: &Path) -> Result<()> {
    let folder = root().join("devicetree");
    let binding = folder.join("rioroute,fabric.yaml");
    without_complaint(Command::new("dt-doc-validate").arg("-u").arg(&folder).arg(&binding))?;
    let (source, tree) = (work.join("example.dts"), work.join("example.dtb"));
    fs::write(&source, output_of(Command::new("dt-extract-example").arg(&binding))?)?;
    workspace::run(Command::new("dtc").args(["-q", "-o"]).args([&tree, &source]))?;
    workspace::run(Command::new(rioroute).arg("check").arg(&tree))?;
    let released = ["fabric-1.dtb", "fabric-1-rest.dtb"];
    for tree in
        released.map(|name| root().join("tests/fixtures").join(name)).into_iter().chain([tree])
    {
        without_complaint(
            Command::new("dt-validate").args(["-l", "rioroute", "-s"]).args([&folder, &tree]),
        )?;
    }
    println!("the binding is a valid schema, and the examples keep to it");
    Ok(())
}

/// These tools report faults, and yet exit with status 0.
fn without_complaint(command: &mut Command) -> Result<()> {
    let output = command.output().map_err(|fault| anyhow::anyhow!("{command:?}: {fault}"))?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    ensure!(output.status.success() && said.is_empty(), "{command:?} complains:\n{said}");
    Ok(())
}

/// A file that stands for a big-endian board's physical memory.
pub struct Memory(pub File);

impl Memory {
    /// Just enough of a controller: 16-bit IDs, and an LP-Serial block with both links up.
    pub fn add_controller(&self, registers: u64) -> Result<()> {
        let words = [(0x0c, 0x100), (0x10, 0x18), (0x100, 1), (0x158, 2), (0x178, 2)];
        words.into_iter().try_for_each(|(offset, value)| self.set_word(registers + offset, value))
    }

    pub fn word(&self, address: u64) -> Result<u32> {
        let mut bytes = [0; 4];
        self.0.read_exact_at(&mut bytes, address)?;
        Ok(u32::from_be_bytes(bytes))
    }

    pub fn set_word(&self, address: u64, value: u32) -> Result<()> {
        Ok(self.0.write_all_at(&value.to_be_bytes(), address)?)
    }
}
