//! Signals that ask the command to stop, and the waits that end on them.
#![expect(unsafe_code, reason = "a system call")]

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::sleep;
use std::time::Duration;
use std::{io, ptr};

use nix::libc;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::error::{Diagnostic, Result};

/// How long a wait may go without looking for a signal.
pub(super) const PAUSE: Duration = Duration::from_millis(20);

/// Signals come to the whole process, so there is one flag.
static STOP: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From here on, SIGHUP, SIGINT and SIGTERM set the flag that is returned, and end each wait of a
/// transport that has written nothing. Under `nohup`, SIGHUP stays ignored.
pub(crate) fn catch_signals() -> io::Result<Arc<AtomicBool>> {
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        if signal != SIGHUP || !is_ignored(signal) {
            signal_hook::flag::register(signal, Arc::clone(&STOP))?;
        }
    }
    Ok(Arc::clone(&STOP))
}

pub(super) fn is_signalled() -> bool {
    STOP.load(Ordering::Relaxed)
}

/// One step of a wait for a target.
pub(super) fn pause() -> Result<()> {
    sleep(PAUSE);
    if is_signalled() {
        let cause = "the command was stopped by a signal while it waited for the target";
        let remedy = "nothing was changed; run it again to do the work";
        return Err(Diagnostic::error("interrupted", cause).help(remedy).into_device_error());
    }
    Ok(())
}

fn is_ignored(signal: i32) -> bool {
    let mut action = MaybeUninit::<libc::sigaction>::zeroed();
    // SAFETY: with no new action the call changes nothing. It writes at most one `sigaction`
    // through a pointer to one, and keeps no pointer. All zeros are a valid `sigaction` too.
    let action = unsafe {
        libc::sigaction(signal, ptr::null(), action.as_mut_ptr());
        action.assume_init()
    };
    action.sa_sigaction == libc::SIG_IGN
}
