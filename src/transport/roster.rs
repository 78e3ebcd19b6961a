//! What the copies of rioroute on one machine tell each other about their use of a host ID.
//!
//! Each statement is a lock on a byte of /dev/zero (fcntl(2), "Open file description locks").
//! Every user can open that device, also in an initramfs. Nothing is left to clean up, since the
//! kernel frees the locks of a process however it ends.

use std::fs::File;
use std::io;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};
use nix::libc::{F_UNLCK, F_WRLCK, SEEK_SET, flock};

const DEVICE: &str = "/dev/zero";
/// The bytes of one `State`, and of one host ID. All offsets fit a 32-bit `off_t`.
const STATE_BYTES: u32 = 1 << 12;
const ID_BYTES: u32 = 8 * STATE_BYTES;
/// The last byte stays free, as the kernel would merge it with an adjacent lock.
const MOST_COPIES: u32 = STATE_BYTES - 1;

/// What a copy may say of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    /// It owns its number.
    Member,
    /// It holds or is taking its host's own lock.
    HasHost,
    /// It holds or is taking other locks without that one.
    HasOnlyOthers,
    /// It has met a lock with this ID, and waits to learn whose that is.
    Waiting,
    /// It has read its host's lock as free, and has not yet written it.
    SawFree,
    /// It alone may take a lock now.
    HasTurn,
}

/// One copy's entry. Dropping it withdraws all that the copy has said.
pub(crate) struct Roster {
    file: File,
    base: u32,
    number: u32,
}

impl Roster {
    pub fn join(host_id: u16) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(DEVICE)?;
        let mut roster = Self { file, base: u32::from(host_id) * ID_BYTES, number: 0 };
        // Starting from the process ID keeps a number from being used again soon.
        for step in 0..MOST_COPIES {
            roster.number = (std::process::id() + step) % MOST_COPIES;
            if roster.say(State::Member)? {
                return Ok(roster);
            }
        }
        Err(Errno::ENOLCK.into())
    }

    /// False if another copy is in the way, as it can be for `HasTurn`.
    pub fn say(&self, state: State) -> io::Result<bool> {
        match fcntl(&self.file, FcntlArg::F_OFD_SETLK(&self.own(state, F_WRLCK))) {
            Err(Errno::EAGAIN | Errno::EACCES) => Ok(false),
            outcome => Ok(outcome.map(|_| true)?),
        }
    }

    pub fn withdraw(&self, state: State) -> io::Result<()> {
        Ok(fcntl(&self.file, FcntlArg::F_OFD_SETLK(&self.own(state, F_UNLCK))).map(drop)?)
    }

    /// The numbers of the other copies that are in a state.
    pub fn others(&self, state: State) -> io::Result<Vec<u32>> {
        let first = self.start(state);
        let (mut numbers, mut unsearched) = (Vec::new(), vec![(first, first + MOST_COPIES)]);
        // The kernel names any one lock in a range, so both sides of it are searched again.
        while let Some((start, end)) = unsearched.pop() {
            let mut found = range(F_WRLCK, start, end - start);
            fcntl(&self.file, FcntlArg::F_OFD_GETLK(&mut found))?;
            let (at, length) = (found.l_start as u32, found.l_len as u32);
            if i32::from(found.l_type) != F_UNLCK && length > 0 && (start..end).contains(&at) {
                let after = at.saturating_add(length);
                numbers.push(after - 1 - first);
                unsearched.extend([(start, at), (after, end)].into_iter().filter(|it| it.0 < it.1));
            }
        }
        Ok(numbers)
    }

    fn start(&self, state: State) -> u32 {
        self.base + state as u32 * STATE_BYTES
    }

    /// A lock ends at the byte of its owner's number. Those for the turn all overlap.
    fn own(&self, state: State, kind: i32) -> flock {
        match state {
            State::HasTurn => range(kind, self.start(state), self.number + 1),
            _ => range(kind, self.start(state) + self.number, 1),
        }
    }
}

fn range(kind: i32, start: u32, length: u32) -> flock {
    flock {
        l_type: kind as _,
        l_whence: SEEK_SET as _,
        l_start: start as _,
        l_len: length as _,
        l_pid: 0,
    }
}
