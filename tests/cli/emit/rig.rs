//! Building the C with a compiler, and running it against a mock in this process.

use std::io::BufReader;
use std::process::{Command, Stdio};

use rioroute::{Fabric, Maintenance};

use crate::support::Folder;

/// The values of `enum rioroute_cause`.
pub const NOT_AS_DESCRIBED: u8 = 1;
pub const NO_LINK: u8 = 2;
pub const NO_ANSWER: u8 = 3;
pub const NOT_KEPT: u8 = 5;
pub const CUT_OFF: u8 = 6;

/// Runs `cc` in a folder, with no warning allowed.
#[track_caller]
pub fn cc(folder: &Folder, arguments: &str) {
    let built = Command::new("cc")
        .args("-std=c99 -Wall -Wextra -pedantic -Werror -Wconversion -Wshadow".split(' '))
        .args(arguments.split_whitespace())
        .current_dir(folder.path(""))
        .output()
        .expect("this test needs a C compiler, `cc`");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
}

/// `job.c`, linked with the C of a fabric.
pub struct Board {
    pub folder: Folder,
    pub fabric: Fabric,
    /// What `compile` has said on standard error.
    pub warnings: String,
}

#[derive(Debug)]
pub struct Run {
    pub status: i32,
    /// The devices, with their causes.
    pub skipped: Vec<(String, u8)>,
    /// The device, the cause and the step.
    pub failure: Option<(String, u8, usize)>,
}

impl Board {
    pub fn new(fabric: &str, flags: &str) -> Self {
        let folder = Folder::new().with("fabric.toml", fabric);
        let command = format!(
            "compile fabric.toml --format c -o fabric.c --wait 0.002 --effort fast {flags}"
        );
        let warnings = folder.run(&command).exits(0).stderr;
        folder.write("firmware.c", include_str!("firmware.c"));
        folder.write("job.c", include_str!("job.c"));
        let define = match flags {
            _ if flags.contains("--switch") => "-DONE_SWITCH",
            _ if flags.contains("--out-of-band") => "-DOUT_OF_BAND",
            _ => "",
        };
        cc(&folder, &format!("{define} fabric.c job.c -o job"));
        Self { fabric: Fabric::load(folder.path("fabric.toml")).unwrap(), folder, warnings }
    }

    pub fn run(&self, hardware: &mut dyn Maintenance, reads_back: bool) -> Run {
        let mut child = Command::new(self.folder.path("job"))
            .args(reads_back.then_some("read-back"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let requests = BufReader::new(child.stdout.take().unwrap());
        rioroute::serve(hardware, requests, child.stdin.take().unwrap()).unwrap();
        let output = child.wait_with_output().unwrap();
        let status = output.status.code().expect("the firmware does not crash");
        let mut run = Run { status, skipped: Vec::new(), failure: None };
        for line in String::from_utf8(output.stderr).unwrap().lines() {
            let words: Vec<&str> = line.splitn(4, ' ').collect();
            let (device, cause) = (words[3].to_owned(), words[1].parse().unwrap());
            match words[0] {
                "skipped" => run.skipped.push((device, cause)),
                _ => run.failure = Some((device, cause, words[2].parse().unwrap())),
            }
        }
        run
    }

    /// The line of the C that has this step.
    pub fn step(&self, number: usize) -> String {
        let (text, mark) = (self.folder.read("fabric.c"), format!("), /* {number}: "));
        text.lines().find(|line| line.contains(&mark)).unwrap().to_owned()
    }
}

impl Run {
    /// Sorted.
    pub fn skipped_names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.skipped.iter().map(|it| it.0.as_str()).collect();
        names.sort_unstable();
        names
    }

    pub fn cause_of(&self, device: &str) -> u8 {
        self.skipped.iter().find(|it| it.0 == device).unwrap().1
    }
}
