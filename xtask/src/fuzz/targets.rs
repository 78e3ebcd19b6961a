//! Each parser: its seeds, and what is done with a file that it accepts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use rioroute::{
    Effort, Fabric, LiveOptions, Mock, PlaceOptions, PlanOptions, Program, RegisterFile,
    RouteOptions, Routes, Script, Snapshot, check, compile, place, route,
};

use crate::workspace::root;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Fabric,
    Routes,
    Script,
    Mock,
    Snapshot,
    Registers,
    Daemon,
    Devicetree,
    Program,
}

pub struct Bench {
    target: Target,
    binary: PathBuf,
    folder: PathBuf,
    /// What the routes are for.
    chassis: Fabric,
}

impl Bench {
    pub fn new(target: Target, binary: PathBuf, folder: PathBuf) -> Result<Self> {
        let chips = "chips-format-1.toml";
        fs::copy(root().join("tests/fixtures").join(chips), folder.join(chips))?;
        let chassis = Fabric::load(root().join("examples/chassis.toml"))?;
        Ok(Self { target, binary, folder, chassis })
    }

    pub fn seeds(&self) -> Result<Vec<Vec<u8>>> {
        let files: &[&str] = match self.target {
            Target::Fabric => &[
                "examples/chassis.toml",
                "examples/starter.toml",
                "tests/fixtures/fabric-format-1.toml",
            ],
            Target::Routes => {
                let mut text = Vec::new();
                route(&self.chassis, &RouteOptions::default())?.write(&self.chassis, &mut text)?;
                return Ok(vec![text]);
            }
            Target::Script => &["tests/fixtures/script-format-1.script"],
            Target::Mock => &["tests/fixtures/format-1.mock"],
            Target::Snapshot => &["tests/fixtures/format-1.snapshot"],
            Target::Program => {
                &["examples/radar-program.toml", "tests/fixtures/program-format-1.toml"]
            }
            Target::Registers => {
                let (routes, mut writes) =
                    (route(&self.chassis, &RouteOptions::default())?, Vec::new());
                let scheme = check(&self.chassis, routes).accept()?;
                compile(&scheme, &PlanOptions::default())?.write_dump(&mut writes)?;
                let values = "Offset,Value\n0x78,0xdf # default\ne10000: 00000008 00000008\nf38000 = 3h /* mask */\n";
                return Ok(vec![writes, values.into()]);
            }
            Target::Daemon => &["examples/daemon.conf"],
            Target::Devicetree => &["tests/fixtures/fabric-1.dtb"],
        };
        files.iter().map(|file| Ok(fs::read(root().join(file))?)).collect()
    }

    /// An error is a finding.
    pub fn accepts(&self, input: &Path) -> Result<bool> {
        let bytes = fs::read(input)?;
        let outcome = match self.target {
            Target::Fabric | Target::Devicetree => Fabric::load(input).and_then(|fabric| {
                check_and_compile(&fabric, route(&fabric, &RouteOptions::default())?)
            }),
            Target::Routes => Routes::read(&self.chassis, "input", &bytes[..])
                .and_then(|routes| check_and_compile(&self.chassis, routes)),
            // A script may rightly wait for an hour, so it is not replayed.
            Target::Script => Script::read("input", &bytes[..]).map(drop),
            Target::Mock => Mock::load(input).map(|mock| drop(mock.audit())),
            Target::Snapshot => Snapshot::load(input).map(|it| drop(it.audit(None))),
            Target::Program => Program::load(input).and_then(|program| place_briefly(&program)),
            Target::Registers => RegisterFile::load(input).and_then(|file| {
                let routes = route(&self.chassis, &RouteOptions::default())?;
                let scheme = check(&self.chassis, routes).accept()?;
                let switches = self.chassis.list_switches().map(|it| it.name);
                let outcomes = switches.map(|it| file.verify(&scheme, it, &LiveOptions::default()));
                outcomes.reduce(rioroute::Result::or).expect("the chassis has switches").map(drop)
            }),
            Target::Daemon => return self.command_accepts("import input --routes-out routes"),
        };
        // Showing a fault cuts into the input's lines, which can go wrong too.
        Ok(outcome.map_err(|error| error.to_string()).is_ok())
    }

    /// For a parser that only the command reaches. `timeout` ends a child that hangs.
    fn command_accepts(&self, arguments: &str) -> Result<bool> {
        let mut command = Command::new("timeout");
        command.arg((super::PATIENCE.as_secs() - 1).to_string()).arg(&self.binary);
        let output = command.args(arguments.split(' ')).current_dir(&self.folder).output()?;
        match output.status.code() {
            Some(0 | 1) => Ok(true),
            Some(2) => Ok(false),
            _ => bail!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)),
        }
    }
}

fn check_and_compile(fabric: &Fabric, routes: Routes) -> rioroute::Result<()> {
    compile(&check(fabric, routes).accept()?, &PlanOptions::default()).map(drop)
}

/// The fabric has the names and the kinds that the seeds ask for.
fn place_briefly(program: &Program) -> rioroute::Result<()> {
    const FABRIC: &str = r#"
        host = "cpu"
        link_rate = "4x 5.0 Gbaud"
        links = [["cpu:0", "sw:0"], ["dsp:0", "sw:1"], ["fpga:0", "sw:2"], ["rx1.fpga:0", "sw:3"]]
        switches.sw.model = "cps1848"
        endpoints = { cpu.kind = "cpu", dsp.kind = "dsp", fpga.kind = "fpga", "rx1.fpga".kind = "fpga" }
    "#;
    let fabric = Fabric::parse("fabric", FABRIC)?;
    let scheme = check(&fabric, route(&fabric, &RouteOptions::default())?).accept()?;
    let mut options = PlaceOptions::default();
    options.effort = Effort::Fast;
    let placement = place(&scheme, program, &options)?;
    placement.html("input");
    placement.header()?;
    placement.fabric_with_flows(None).map(drop)
}
