//! The host's side of the virtual mport, xtask/guest/vmport.c.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::errno::Errno;
use rioroute::{Fabric, I2cAddress, I2cMaster, Maintenance, Mock, Target};
use tempfile::NamedTempFile;

const BYTES: u64 = 1 << 20;
/// Places of little-endian words. The request fills those between the first two.
const ASKED: u64 = 0;
const VALUE: u64 = 24;
const ANSWERED: u64 = 32;
/// Whether the kernel has turned reception on; the port-writes put here, and those that it has
/// taken; and the payload of the last one.
const RECEIVING: u64 = 36;
const SENT: u64 = 40;
const PORT_WRITE: u64 = 48;

/// The value of IS_REMOTE for a transfer on the I2C bus, and the number of that bus.
const OVER_I2C: u32 = 2;
const I2C_BUS: u16 = 1;

/// Whose way of failing the mport copies.
#[derive(Clone, Copy, PartialEq)]
pub enum Driver {
    /// EIO for any failed access.
    Tsi721,
    /// EFAULT for a failed read. A failed write succeeds.
    FslRio,
}

/// All that lies beyond the mport.
pub struct Hardware {
    pub mock: Mock,
    pub driver: Driver,
    /// Remote writes at and above this offset are lost.
    pub deaf_from: u32,
    pub failed_accesses: u64,
    /// Whether the kernel takes in port-writes.
    pub is_receiving: bool,
    /// Whether the switches' I2C slaves have the other byte order than the mock's.
    pub sends_low_byte_first: bool,
}

impl Hardware {
    pub fn new(mock: Mock) -> Self {
        Self {
            mock,
            driver: Driver::Tsi721,
            deaf_from: u32::MAX,
            failed_accesses: 0,
            is_receiving: false,
            sends_low_byte_first: false,
        }
    }

    pub fn with_garbage(fabric: &Fabric) -> Self {
        Self::new(Mock::with_garbage(fabric, 1))
    }

    /// Writes the first bytes of `words` to a slave, and returns those that it then reads.
    fn transfer(&mut self, address: u32, lengths: u32, words: [u32; 2]) -> Result<u32, Errno> {
        let (mut write, mut read) = (words.map(u32::to_le_bytes), [0; 4]);
        let write = &mut write.as_flattened_mut()[..lengths as usize & 0xf];
        let data = &mut read[..lengths as usize >> 4];
        if let (Some(data), true) = (write.get_mut(3..), self.sends_low_byte_first) {
            data.reverse();
        }
        self.mock
            .transfer(I2cAddress::new(I2C_BUS, address as u8), write, data)
            .map_err(|_| Errno::ENXIO)?;
        if self.sends_low_byte_first {
            data.reverse();
        }
        Ok(u32::from_le_bytes(read))
    }

    fn access(&mut self, target: Target, offset: u32, write: Option<u32>) -> Result<u32, Errno> {
        let outcome = match write {
            None => self.mock.read(target, offset).ok(),
            Some(_) if target != Target::Local && offset >= self.deaf_from => None,
            Some(value) => self.mock.write(target, offset, value).ok().map(|()| value),
        };
        self.failed_accesses += u64::from(outcome.is_none());
        match self.driver {
            Driver::Tsi721 => outcome.ok_or(Errno::EIO),
            Driver::FslRio => outcome.or(write).ok_or(Errno::EFAULT),
        }
    }
}

/// Answers the guest from a thread, until it is dropped.
pub struct Mailbox {
    file: NamedTempFile,
    hardware: Arc<Mutex<Hardware>>,
    is_closed: Arc<AtomicBool>,
    server: Option<JoinHandle<()>>,
}

impl Mailbox {
    pub fn open(hardware: Hardware) -> Result<Self> {
        let file = NamedTempFile::new()?;
        file.as_file().set_len(BYTES)?;
        let (hardware, is_closed) = (Arc::new(Mutex::new(hardware)), Arc::<AtomicBool>::default());
        let shared = (file.reopen()?, hardware.clone(), is_closed.clone());
        let server = thread::spawn(move || {
            serve(&shared.0, &shared.1, &shared.2).expect("the mailbox is an open file");
        });
        Ok(Self { file, hardware, is_closed, server: Some(server) })
    }

    pub fn qemu_arguments(&self) -> [String; 4] {
        let path = self.file.path().display();
        let memory =
            format!("memory-backend-file,id=mailbox,share=on,size={BYTES},mem-path={path}");
        ["-object", &memory, "-device", "ivshmem-plain,memdev=mailbox"].map(String::from)
    }

    pub fn hardware(&self) -> MutexGuard<'_, Hardware> {
        self.hardware.lock().expect("the server has not panicked")
    }
}

impl Drop for Mailbox {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::Relaxed);
        self.server.take().map(JoinHandle::join);
    }
}

fn serve(file: &File, hardware: &Mutex<Hardware>, is_closed: &AtomicBool) -> io::Result<()> {
    let (mut next, mut last_busy) = (1, Instant::now());
    while !is_closed.load(Ordering::Relaxed) {
        if words(file, ASKED)? != [next] {
            pass_port_write(file, &mut hardware.lock().expect("the test has not panicked"))?;
            // Sleeping, unlike spinning, gets us the processor back quickly on a busy machine.
            thread::sleep((last_busy.elapsed() / 4).min(Duration::from_millis(5)));
            continue;
        }
        let [is_write, is_remote, id, hops, offset, value] = words(file, ASKED + 4)?;
        let remote = Target::Remote { id: id as u16, hops: hops as u8 };
        let target = if is_remote == 0 { Target::Local } else { remote };
        let mut hardware = hardware.lock().expect("the test has not panicked");
        pass_port_write(file, &mut hardware)?;
        let outcome = match is_remote {
            OVER_I2C => hardware.transfer(id, hops, [offset, value]),
            _ => hardware.access(target, offset, (is_write != 0).then_some(value)),
        };
        let reply = match outcome {
            Ok(value) => [value, 0],
            Err(errno) => [u32::MAX, errno as u32],
        };
        file.write_all_at(reply.map(u32::to_le_bytes).as_flattened(), VALUE)?;
        file.write_all_at(&next.to_le_bytes(), ANSWERED)?;
        (next, last_busy) = (next + 1, Instant::now());
    }
    Ok(())
}

/// Makes the mock's reception follow the kernel's, and hands over a port-write if there is room.
fn pass_port_write(file: &File, hardware: &mut Hardware) -> io::Result<()> {
    let [is_receiving, sent, taken] = words(file, RECEIVING)?;
    hardware.is_receiving =
        hardware.mock.receive_port_writes(is_receiving != 0).map_err(io::Error::other)?;
    if sent == taken
        && let Ok(Some(payload)) = hardware.mock.next_port_write(Duration::ZERO)
    {
        file.write_all_at(payload.map(u32::to_le_bytes).as_flattened(), PORT_WRITE)?;
        file.write_all_at(&(sent + 1).to_le_bytes(), SENT)?;
    }
    Ok(())
}

fn words<const N: usize>(file: &File, place: u64) -> io::Result<[u32; N]> {
    let mut words = [[0; 4]; N];
    file.read_exact_at(words.as_flattened_mut(), place)?;
    Ok(words.map(u32::from_le_bytes))
}
