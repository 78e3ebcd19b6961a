//! `exec:`: a child process that answers one line with one line.

mod pipes;

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use self::pipes::{Breakdown, Patience, receive, send};
use super::signals::{PAUSE, is_signalled};
use super::{Maintenance, Target};
use crate::error::{Diagnostic, Error, TransportError};
use crate::fabric::IdWidth;
use crate::limits::LINE_BYTES;
use crate::text::parse_number;

/// How long a child that has failed gets to tidy up, before it is killed.
const GRACE: Duration = Duration::from_secs(1);

pub(super) struct Exec {
    program: String,
    child: Child,
    /// None once the conversation is over.
    input: Option<ChildStdin>,
    output: ChildStdout,
    timeout: Duration,
    /// From the first write on there may be something to undo, so the child is needed to the end.
    has_written: bool,
}

impl Exec {
    pub fn start(program: &str, arguments: &[String], timeout: Duration) -> Result<Self, Error> {
        let cannot_start = |fault: io::Error| {
            Diagnostic::error("exec", format!("cannot start `{program}`: {fault}"))
                .help("name a program and its arguments; for pipes or variables use `exec:sh -c '...'`")
                .caused_by(TransportError::unusable(&fault))
                .into_device_error()
        };
        // In its own process group the child outlives a terminal's Ctrl-C, and carries our rollback.
        let mut child = Command::new(program)
            .args(arguments)
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(cannot_start)?;
        let input = child.stdin.take().expect("piped above");
        let output = child.stdout.take().expect("piped above");
        // A child that never reads must not block us on a full pipe.
        let unblocked = fcntl(&input, FcntlArg::F_SETFL(OFlag::O_NONBLOCK));
        let exec = Self {
            program: program.to_owned(),
            child,
            input: Some(input),
            output,
            timeout,
            has_written: false,
        };
        unblocked.map(|_| exec).map_err(|errno| cannot_start(errno.into()))
    }

    /// Sends a request, which ends in a line end, and returns what `understand` makes of the answer.
    fn ask<T>(
        &mut self,
        request: &str,
        understand: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T, TransportError> {
        let Some(input) = &mut self.input else {
            return Err(TransportError::fatal(format!("`{}` has ended", self.program)));
        };
        let patience =
            Patience { deadline: Instant::now() + self.timeout, ends_on_signal: !self.has_written };
        let answer = send(input, request.as_bytes(), patience)
            .and_then(|()| receive(&mut self.output, patience))
            .map_err(|breakdown| self.give_up(request, breakdown))?;
        let (word, reason) = answer.split_once(char::is_whitespace).unwrap_or((&answer, ""));
        if word.eq_ignore_ascii_case("error") {
            let reason = if reason.is_empty() { "no reason given" } else { reason.trim() };
            // The reason is free text, so it cannot be taken for a kind.
            return Err(TransportError::access(reason.replace(char::is_control, " ")));
        }
        understand(&answer).ok_or_else(|| self.give_up(request, Breakdown::Nonsense(answer)))
    }

    fn command(&mut self, request: &str) -> Result<(), TransportError> {
        self.ask(request, |answer| answer.eq_ignore_ascii_case("ok").then_some(()))
    }

    /// Ends the child: a late answer would be taken for that of the next request.
    fn give_up(&mut self, request: &str, breakdown: Breakdown) -> TransportError {
        let request = request.trim_end();
        let status = self.end(GRACE);
        // Even if it has ended, what it started may still hold our pipes.
        self.kill_group();
        let errno = match &breakdown {
            Breakdown::Pipe(fault) => fault.raw_os_error(),
            _ => None,
        };
        let what = match (breakdown, status) {
            (Breakdown::Silent, _) => format!(
                "did not answer `{request}` within {} s; check that it flushes each line, or \
                 allow it more time with --target-timeout",
                self.timeout.as_secs_f64()
            ),
            (Breakdown::Interrupted, _) => {
                format!(
                    "had not answered `{request}` when a signal stopped the work; nothing was written"
                )
            }
            (Breakdown::Closed, Some(status)) => {
                format!("ended ({status}) before it answered `{request}`")
            }
            (Breakdown::Closed, None) => format!("closed a pipe before it answered `{request}`"),
            (Breakdown::Endless, _) => {
                format!("answered `{request}` with more than {LINE_BYTES} bytes")
            }
            (Breakdown::OutOfTurn(text), _) => format!(
                "answered `{request}` with several lines, {}; all but the answer belongs on \
                 standard error",
                quoted(&text)
            ),
            (Breakdown::Nonsense(text), _) => {
                let due = if request.starts_with("read") { "a 32-bit number" } else { "`ok`" };
                format!("answered `{request}` with {}, not {due} or `error REASON`", quoted(&text))
            }
            (Breakdown::Pipe(fault), _) => format!("could not be asked `{request}`: {fault}"),
        };
        TransportError::fatal(format!("`{}` {what}", self.program)).with_errno(errno)
    }

    /// Closes the child's input and waits for it. None if it had to be killed.
    fn end(&mut self, patience: Duration) -> Option<ExitStatus> {
        self.input = None;
        let status = self.wait(patience);
        if status.is_none() {
            self.kill_group();
            self.wait(GRACE);
        }
        status
    }

    /// Kills the child's own process group, which holds whatever it started and may be empty by now.
    fn kill_group(&self) {
        let _ = killpg(Pid::from_raw(self.child.id().cast_signed()), Signal::SIGKILL);
    }

    fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if is_signalled() && !self.has_written && start.elapsed() >= GRACE => {
                    return None;
                }
                Ok(None) if start.elapsed() < patience => {
                    sleep((Duration::from_micros(200) + start.elapsed() / 8).min(PAUSE));
                }
                outcome => return outcome.ok().flatten(),
            }
        }
    }
}

impl Maintenance for Exec {
    fn set_id_width(&mut self, width: IdWidth) -> Result<(), TransportError> {
        let bits = width.bits();
        self.command(&format!("id_bits {bits}\n")).map_err(|fault| {
            if fault.is_fatal() {
                return fault;
            }
            TransportError::fatal(format!("`{}` refuses {bits}-bit IDs: {fault}", self.program))
        })
    }

    fn read(&mut self, target: Target, offset: u32) -> Result<u32, TransportError> {
        self.ask(&format!("read {target} {offset:#08x}\n"), parse_number)
    }

    fn write(&mut self, target: Target, offset: u32, value: u32) -> Result<(), TransportError> {
        self.has_written = true;
        self.command(&format!("write {target} {offset:#08x} {value:#010x}\n"))
    }

    fn is_shared(&self) -> bool {
        true
    }

    fn finish(&mut self) -> Result<(), TransportError> {
        if self.input.is_none() {
            return Ok(());
        }
        let what = match self.end(self.timeout) {
            Some(status) if status.success() => return Ok(()),
            Some(status) => format!("failed at the end ({status})"),
            None if is_signalled() && !self.has_written => "was killed after a signal".to_owned(),
            None => format!(
                "was killed, because it was still running {} s after its input was closed",
                self.timeout.as_secs_f64()
            ),
        };
        Err(TransportError::fatal(format!("`{}` {what}", self.program)))
    }
}

impl Drop for Exec {
    fn drop(&mut self) {
        if let Err(fault) = self.finish() {
            log::warn!("{fault}");
        }
    }
}

fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let shown = &text[..text.floor_char_boundary(SHOWN)];
    format!("{shown:?}{}", if shown.len() < text.len() { "..." } else { "" })
}
