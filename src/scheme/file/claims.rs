//! What the routes read so far have settled, for each destination.
//!
//! Any later line may return to any destination, so nothing can be forgotten. To keep memory
//! flat, a destination's claims go to a temporary file when its first run of lines ends. They
//! come back for good if another line names it, which in a grouped file never happens.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

use crate::error::{Diagnostic, Error, Result};
use crate::fabric::Port;
use crate::scheme::slots::Slot;

/// Below this, which holds some 80,000 routes, there is no temporary file.
const BYTES_KEPT_IN_MEMORY: usize = 1 << 20;
const RECORD_BYTES: usize = 12;

/// The exit chosen at a slot, and the first route that took it.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub port: Port,
    /// The index of the route's source among the endpoints.
    pub source: u16,
    /// The line of that route, which is never zero.
    pub line: u32,
}

const _: () = assert!(crate::limits::ENDPOINTS <= 1 << u16::BITS);
const _: () = assert!(crate::limits::ROUTES <= u32::MAX as u64);

impl Claim {
    fn pack(self) -> u64 {
        u64::from(self.line) << 32 | u64::from(self.source) << 8 | u64::from(self.port)
    }

    fn unpack(bits: u64) -> Self {
        Self { port: bits as Port, source: (bits >> 8) as u16, line: (bits >> 32) as u32 }
    }
}

/// One destination's claims.
#[derive(Default)]
pub(super) struct Claims {
    /// Zero is free, so that pages which a sparse file never touches take no memory.
    by_slot: Vec<u64>,
    taken: Vec<Slot>,
}

impl Claims {
    fn new(slots: usize) -> Self {
        Self { by_slot: vec![0; slots], taken: Vec::new() }
    }

    pub fn get(&self, slot: Slot) -> Option<Claim> {
        Some(self.by_slot[slot.index()]).filter(|&bits| bits != 0).map(Claim::unpack)
    }

    /// Claims a slot that is free.
    pub fn insert(&mut self, slot: Slot, claim: Claim) {
        self.by_slot[slot.index()] = claim.pack();
        self.taken.push(slot);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Slot, Claim)> + '_ {
        self.taken.iter().map(|&slot| (slot, Claim::unpack(self.by_slot[slot.index()])))
    }

    pub fn len(&self) -> usize {
        self.taken.len()
    }

    /// Frees all but the first `count` slots taken.
    pub fn truncate(&mut self, count: usize) {
        self.taken.drain(count..).for_each(|slot| self.by_slot[slot.index()] = 0);
    }
}

enum Place {
    Unseen,
    /// Bytes of the spool.
    Spooled(Range<u64>),
    Resident(Claims),
}

/// The claims of all destinations, by endpoint index.
pub(super) struct Ledger {
    places: Vec<Place>,
    /// The destination that is in its first run of lines, or being visited.
    working: Claims,
    first_run: Option<usize>,
    spool: SpooledTempFile,
    buffer: Vec<u8>,
}

impl Ledger {
    pub fn new(destinations: usize, slots: usize) -> Self {
        Self {
            places: (0..destinations).map(|_| Place::Unseen).collect(),
            working: Claims::new(slots),
            first_run: None,
            spool: SpooledTempFile::new(BYTES_KEPT_IN_MEMORY),
            buffer: Vec::new(),
        }
    }

    /// A destination's claims, to add to.
    pub fn open(&mut self, destination: usize) -> Result<&mut Claims> {
        if self.first_run != Some(destination) {
            self.turn_to(destination).map_err(unusable_spool)?;
        }
        Ok(self.loaded(destination))
    }

    /// A destination's claims, if it has had a line. Whatever the caller adds, it must remove.
    pub fn visit(&mut self, destination: usize) -> Result<Option<&mut Claims>> {
        self.end_first_run().map_err(unusable_spool)?;
        match &self.places[destination] {
            Place::Unseen => return Ok(None),
            Place::Spooled(bytes) => self.load(bytes.clone()).map_err(unusable_spool)?,
            Place::Resident(_) => {}
        }
        Ok(Some(self.loaded(destination)))
    }

    fn loaded(&mut self, destination: usize) -> &mut Claims {
        match &mut self.places[destination] {
            Place::Resident(claims) => claims,
            _ => &mut self.working,
        }
    }

    fn turn_to(&mut self, destination: usize) -> io::Result<()> {
        self.end_first_run()?;
        match &self.places[destination] {
            Place::Unseen => {
                self.working.truncate(0);
                self.first_run = Some(destination);
            }
            Place::Spooled(bytes) => {
                self.load(bytes.clone())?;
                let spare = Claims::new(self.working.by_slot.len());
                let claims = std::mem::replace(&mut self.working, spare);
                self.places[destination] = Place::Resident(claims);
            }
            Place::Resident(_) => {}
        }
        Ok(())
    }

    fn end_first_run(&mut self) -> io::Result<()> {
        let Some(destination) = self.first_run.take() else { return Ok(()) };
        self.buffer.resize(self.working.len() * RECORD_BYTES, 0);
        let records = self.buffer.as_chunks_mut::<RECORD_BYTES>().0;
        for (record, (slot, claim)) in records.iter_mut().zip(self.working.iter()) {
            record[..4].copy_from_slice(&slot.0.to_ne_bytes());
            record[4..].copy_from_slice(&claim.pack().to_ne_bytes());
        }
        let start = self.spool.seek(SeekFrom::End(0))?;
        self.spool.write_all(&self.buffer)?;
        self.places[destination] = Place::Spooled(start..start + self.buffer.len() as u64);
        Ok(())
    }

    fn load(&mut self, bytes: Range<u64>) -> io::Result<()> {
        self.buffer.resize((bytes.end - bytes.start) as usize, 0);
        self.spool.seek(SeekFrom::Start(bytes.start))?;
        self.spool.read_exact(&mut self.buffer)?;
        self.working.truncate(0);
        for &[a, b, c, d, claim @ ..] in self.buffer.as_chunks::<RECORD_BYTES>().0 {
            let slot = Slot(u32::from_ne_bytes([a, b, c, d]));
            self.working.insert(slot, Claim::unpack(u64::from_ne_bytes(claim)));
        }
        Ok(())
    }
}

fn unusable_spool(fault: io::Error) -> Error {
    Diagnostic::error("unwritable", format!("cannot use a temporary file: {fault}"))
        .help("a large routes file needs one: set TMPDIR to a folder that has room")
        .into_input_error()
}
