//! A guest, driven through its console: its init runs a line, then prints `@status N`.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::kernels::Kernel;
use crate::debian::rigs_directory;
use crate::workspace::{fresh_directory, run};

/// For one step, on a busy machine.
const PATIENCE: Duration = Duration::from_secs(300);
/// QEMU exits with status 0 even after a panic, so the console is the only witness.
const KERNEL_TROUBLE: [&str; 5] = ["BUG:", "WARNING:", "Oops", "Call Trace", "Kernel panic"];

/// A script that writes a word, and then waits for the host to set the local component tag to 1.
pub fn waiting_script(id_bits: u32, write: &str) -> String {
    format!("format 1\nid_bits {id_bits}\nwrite {write}\npoll local 0x6c 1 0xffffffff 60000000\n")
}

pub fn wait_until(what: &str, mut is_done: impl FnMut() -> Result<bool>) -> Result<()> {
    let start = Instant::now();
    while !is_done()? {
        ensure!(start.elapsed() < PATIENCE / 5, "waited in vain until {what}");
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// An initramfs in the making.
pub struct Files(pub PathBuf);

impl Files {
    pub fn new(machine: &str, kernel: &Kernel, rioroute: &Path) -> Result<Self> {
        let files = Self(fresh_directory(rigs_directory().join(format!("{machine}-files")))?);
        fs::create_dir(files.0.join("bin"))?;
        files.copy(rioroute, "bin/rioroute")?;
        for module in &kernel.modules {
            files.copy(module, module.file_name().unwrap_or_default())?;
        }
        Ok(files)
    }

    pub fn copy(&self, from: &Path, to: impl AsRef<Path>) -> Result<()> {
        fs::copy(from, self.0.join(to)).map(drop).with_context(|| format!("cannot copy {from:?}"))
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        Ok(fs::write(self.0.join(name), text)?)
    }

    /// The command that boots `kernel` with these files, and with no network.
    pub fn qemu(&self, program: &str, kernel: &Kernel) -> Result<Command> {
        const ARGUMENTS: &str =
            "-accel tcg -nodefaults -nic none -display none -no-reboot -serial stdio";
        const COMMAND_LINE: &str =
            "console=ttyS0 loglevel=5 panic=-1 mitigations=off uio_pdrv_genirq.of_id=generic-uio";
        let archive = self.0.with_extension("cpio");
        run(Command::new("sh")
            .args(["-c", "find . | cpio --quiet --create --format=newc --owner=0:0"])
            .current_dir(&self.0)
            .stdout(File::create(&archive)?))?;
        let mut qemu = Command::new(program);
        qemu.args(ARGUMENTS.split(' ')).args(["-append", COMMAND_LINE]);
        qemu.arg("-kernel").arg(&kernel.image).arg("-initrd").arg(archive);
        Ok(qemu)
    }
}

pub struct Guest {
    qemu: Child,
    console: Receiver<String>,
}

impl Guest {
    pub fn boot(title: &str, qemu: &mut Command) -> Result<Self> {
        println!("\n=== {title} ===");
        let started = qemu.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut qemu = started.with_context(|| format!("cannot start {qemu:?}"))?;
        let output = BufReader::new(qemu.stdout.take().expect("piped above"));
        let (sender, console) = channel();
        thread::spawn(move || {
            let mut lines = output.split(b'\n').map_while(Result::ok);
            lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).replace('\r', "")))
        });
        let mut guest = Self { qemu, console };
        guest.outcome()?;
        Ok(guest)
    }

    /// Runs a line that must succeed.
    pub fn run(&mut self, line: &str) -> Result<Outcome> {
        self.expect(0, line)
    }

    pub fn expect(&mut self, status: u8, line: &str) -> Result<Outcome> {
        self.start(line)?;
        self.outcome()?.exits(status)
    }

    pub fn start(&mut self, line: &str) -> Result<()> {
        writeln!(self.qemu.stdin.as_ref().expect("piped at boot"), "{line}")?;
        // The console echoes it.
        print!("# ");
        self.read_until(line).map(drop)
    }

    /// Waits for the line that was started.
    pub fn outcome(&mut self) -> Result<Outcome> {
        let (text, status) = self.read_until("@status ")?;
        Ok(Outcome { text, status: status.parse().context("the status is garbled")? })
    }

    pub fn shut_down(mut self) -> Result<()> {
        self.start("end")?;
        self.read_until("@end").map(drop)
    }

    /// Prints the console, and returns what came before `marker` and the rest of its line.
    fn read_until(&mut self, marker: &str) -> Result<(String, String)> {
        let (mut text, deadline) = (String::new(), Instant::now() + PATIENCE);
        let rest = loop {
            let left = deadline.saturating_duration_since(Instant::now());
            let Ok(line) = self.console.recv_timeout(left) else {
                bail!("the guest ended or fell silent before it printed `{marker}`");
            };
            println!("{line}");
            if let Some((before, rest)) = line.split_once(marker) {
                text += before;
                break rest.to_owned();
            }
            text = text + &line + "\n";
        };
        let trouble = KERNEL_TROUBLE.iter().find(|&sign| text.contains(sign));
        trouble.map_or(Ok((text, rest)), |sign| bail!("the guest's kernel said `{sign}`"))
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        let _ = self.qemu.kill().and_then(|()| self.qemu.wait());
    }
}

pub struct Outcome {
    /// Standard output and standard error.
    pub text: String,
    status: u8,
}

impl Outcome {
    pub fn exits(self, status: u8) -> Result<Self> {
        ensure!(self.status == status, "the last step exited with {}, not {status}", self.status);
        Ok(self)
    }

    pub fn says(self, words: &str) -> Result<Self> {
        ensure!(self.text.contains(words), "the last step did not say `{words}`");
        Ok(self)
    }

    pub fn number(&self) -> Result<u64> {
        self.text.trim().parse().context("the last step did not print a number")
    }
}
