//! The forms that `compile` prints, and files on their way in and out.

mod c;
mod cut_short;
mod data;
mod hand_written;
mod header;
mod init;
mod limits;
mod out_of_band;
mod outputs;
mod populations;
mod rig;
mod saved_files;
mod schema;
mod script;
mod sh;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

use rioroute::{Fabric, IdWidth, Maintenance, Mock, Script, Target, TransportError};

use crate::program::support::garbage_for_script;
use crate::support::{Folder, Outcome, bundled};

/// One switch, so that a script is short.
const BOARD: &str = r#"host = "cpu"
links = [["cpu:0", "sw:0"], ["dsp:0", "sw:5"], ["fpga:0", "sw:9"]]
[switches]
sw = { model = "cps1848" }
[endpoints]
cpu = { id = 0x00 }
dsp = { id = 0x1a }
fpga = { id = 0x2b }
[[multicast]]
id = 0x80
from = ["fpga"]
to = ["cpu", "dsp"]
"#;

/// Each is a name that a fabric file may hold, and that means something to C, a shell or a
/// spreadsheet. Run as a command, those for the shell make a file `pwned`.
const HOSTILE_NAMES: [&str; 10] = [
    "=HYPERLINK(\"x\",1);@SUM(A1)",
    "*/pwned/*",
    "ends-in\\",
    "trigraph??/",
    "$(>pwned)",
    "`>pwned`",
    "';>pwned;'",
    "\";>pwned;\"",
    "-%s%n\\c",
    "größe\u{202e}",
];

/// A switch with the first of those names and a hostile label, and an endpoint with each other.
fn hostile_fabric() -> String {
    let [switch, names @ ..] = HOSTILE_NAMES;
    let quoted = |text: &str| serde_json::to_string(text).unwrap();
    let (mut links, mut endpoints) = (String::new(), String::new());
    for (port, name) in names.iter().enumerate() {
        let ends = [format!("{name}:0"), format!("{switch}:{port}")];
        links += &format!("[{}, {}],", quoted(&ends[0]), quoted(&ends[1]));
        endpoints += &format!("{} = {{ id = {port} }}\n", quoted(name));
    }
    let label = quoted("*/\n>pwned\nwrite local 0x6c 1\r'$(>pwned)\0??/");
    format!(
        "host = {}\nlinks = [{links}]\nswitches.{}.model = 'own'\n[endpoints]\n{endpoints}\
         [models.own]\nfamily = 'cps-gen2'\nidentity = 0x03740038\nports = 18\nmasks = 40\n\
         label = {label}\n",
        quoted(names[0]),
        quoted(switch),
    )
}

/// `BOARD` with an endpoint that answers only to the ID that it holds, and says so.
fn board_with_a_model() -> String {
    BOARD.replace("id = 0x1a", "id = 0x1a, model = \"keystone\"")
}

fn chassis() -> String {
    bundled("examples/chassis.toml")
}

/// `fabric.toml`, and `lab.mock` with garbage in it.
fn lab(fabric: &str) -> Folder {
    let folder = Folder::new().with("fabric.toml", fabric);
    folder.run("mock new fabric.toml -o lab.mock --garbage 7 --fresh-ids").exits(0);
    folder
}

/// Runs a program that speaks the `exec:` protocol to `mock serve`. Its requests are `stdout`.
fn run_on_mock(folder: &Folder, program: &mut Command) -> Outcome {
    let piped = |it: &mut Command| it.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut server = piped(&mut folder.command("mock serve lab.mock"));
    let mut client = piped(program.current_dir(folder.path("")).stderr(Stdio::piped()));
    let mut answers = BufReader::new(server.stdout.take().unwrap()).lines();
    let (mut stdout, mut stderr) = (String::new(), String::new());
    for request in BufReader::new(client.stdout.take().unwrap()).lines() {
        let request = request.unwrap() + "\n";
        server.stdin.as_ref().unwrap().write_all(request.as_bytes()).unwrap();
        let answer = answers.next().unwrap().unwrap() + "\n";
        client.stdin.as_ref().unwrap().write_all(answer.as_bytes()).unwrap();
        stdout += &request;
    }
    client.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
    assert!(server.wait().unwrap().success());
    Outcome { status: client.wait().unwrap().code(), stdout, stderr }
}

/// The requests that the script of a `lab` makes.
fn requests_of_the_script(folder: &Folder) -> String {
    let script = folder.run("compile fabric.toml").exits(0).stdout;
    let fabric = Fabric::load(folder.path("fabric.toml")).unwrap();
    let mut recorder = Recorder(garbage_for_script(&fabric, 7), String::new());
    Script::read("script", script.as_bytes()).unwrap().replay(&mut recorder).unwrap();
    recorder.1
}

/// A mock, and each request that it has had, in the words of `exec:`.
pub struct Recorder(pub Mock, pub String);

impl Maintenance for Recorder {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        self.1 += &format!("id_bits {}\n", width.bits());
        self.0.set_id_width(width)
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.1 += &format!("read {target} {offset:#08x}\n");
        self.0.read(target, offset)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.1 += &format!("write {target} {offset:#08x} {value:#010x}\n");
        self.0.write(target, offset, value)
    }
}

/// The words of each access in a script.
fn accesses(script: &str) -> Vec<Vec<&str>> {
    let words = script.lines().map(|line| line.split('#').next().unwrap().split_whitespace());
    words.map(Vec::from_iter).filter(|words| words.len() > 2).collect()
}
