//! Device memory in this process.
#![expect(unsafe_code, reason = "volatile access to mapped registers")]

use std::fs::File;
use std::io;
use std::sync::atomic::{Ordering, fence};

use memmap2::{MmapOptions, MmapRaw};

use super::controller::Words;

pub(super) struct Mapping {
    pages: MmapRaw,
    /// Where offset 0 is in `pages`.
    skipped: usize,
}

impl Mapping {
    /// Maps `bytes` of a device such as /dev/mem. memmap2 takes a 64-bit offset on every target,
    /// which a 32-bit program needs for 36-bit addresses.
    pub fn at(device: &File, start: u64, bytes: u32) -> io::Result<Self> {
        let metadata = device.metadata()?;
        // Touching a page past the end of a plain file would be SIGBUS.
        if metadata.is_file() && metadata.len().saturating_sub(start) < bytes.into() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let pages = MmapOptions::new().offset(start).len(bytes as usize).map_raw(device)?;
        Ok(Self { pages, skipped: 0 })
    }

    /// As `at`, for UIO, which maps a region only from its beginning.
    pub fn within(device: &File, start: u64, bytes: u32) -> io::Result<Self> {
        let end = u32::try_from(start + u64::from(bytes)).map_err(io::Error::other)?;
        Ok(Self { skipped: (end - bytes) as usize, ..Self::at(device, 0, end)? })
    }

    fn word(&self, offset: u32) -> *mut u32 {
        let (offset, room) = (offset as usize, self.pages.len() - self.skipped);
        let word = self.pages.as_mut_ptr().wrapping_add(self.skipped + offset).cast::<u32>();
        assert!(offset / 4 < room / 4 && word.is_aligned(), "callers check offsets");
        word
    }
}

/// Volatile access orders nothing in the processor. On PowerPC the fences are `sync`, which also
/// orders uncached accesses; Linux puts the same around its own (`asm/io.h`).
impl Words for Mapping {
    fn load(&self, offset: u32) -> u32 {
        fence(Ordering::SeqCst);
        // SAFETY: `word` checks that the pointer is aligned and within the mapping, which lives as
        // long as `self`. No reference to this memory exists, and any bits are a valid `u32`.
        let value = unsafe { self.word(offset).read_volatile() };
        fence(Ordering::SeqCst);
        u32::from_be(value)
    }

    fn store(&self, offset: u32, value: u32) {
        fence(Ordering::SeqCst);
        // SAFETY: as for `load`; the mapping is writable.
        unsafe { self.word(offset).write_volatile(value.to_be()) };
        fence(Ordering::SeqCst);
    }
}
