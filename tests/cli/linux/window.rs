//! `window`, with a plain file standing for physical memory.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::support::Folder;

const REGISTERS: u64 = 0x1000;
const RANGE: u64 = 0x40_0000;
const TARGET: &str = "--target window:memory=ram,regs=0x1000,base=0x400000,size=0x400000";

struct Board {
    folder: Folder,
    memory: File,
}

impl Board {
    fn with_link_up() -> Self {
        let folder = Folder::new().with("ram", "");
        let memory = File::options().read(true).write(true).open(folder.path("ram")).unwrap();
        memory.set_len(2 * RANGE).unwrap();
        let board = Self { folder, memory };
        for (offset, value) in [(0x0c, 0x100), (0x100, 1), (0x158, 2)] {
            board.set(REGISTERS + offset, value);
        }
        board
    }

    fn set(&self, address: u64, value: u32) {
        self.memory.write_all_at(&value.to_be_bytes(), address).unwrap();
    }

    fn bytes<const N: usize>(&self, address: u64) -> [u8; N] {
        let mut bytes = [0; N];
        self.memory.read_exact_at(&mut bytes, address).unwrap();
        bytes
    }
}

#[test]
fn words_are_big_endian_and_the_window_is_put_back() {
    let board = Board::with_link_up();
    board.folder.run(&format!("write 5/2 0xe00010 0x01020304 {TARGET}")).exits(0);
    assert_eq!(board.bytes(RANGE + 0x20_0010), [1, 2, 3, 4]);
    assert_eq!(board.bytes(REGISTERS + 0x1_0c00), [0; 0x400]);
    board.set(RANGE + 0x6c, 0xa1b2_c3d4);
    board.folder.run(&format!("read 0xff/0 0x6c {TARGET}")).exits(0).prints("0xa1b2c3d4");
    board.folder.run(&format!("read local 0x0c {TARGET}")).exits(0).prints("0x00000100");
}

#[test]
fn wrong_addresses_are_refused() {
    let board = Board::with_link_up();
    let cases = [
        ("0x1000", "0x2000", "no LP-Serial block"),
        ("0x1000", "0x1004", "cannot be the controller's registers"),
        ("0x1000", "0x7ff000", "cannot map 0x7ff000"),
        ("base=0x400000", "base=0x800000", "cannot map 0x800000"),
        ("size=0x400000", "size=0x1000", "no room"),
        ("=ram", "=absent", "cannot open absent"),
    ];
    for (right, wrong, cause) in cases {
        let target = TARGET.replace(right, wrong);
        board.folder.run(&format!("read 0xff/0 0 {target}")).exits(3).says(cause);
    }
}

#[test]
fn a_controller_in_use_is_waited_for_and_then_refused() {
    let board = Board::with_link_up();
    board.memory.lock().unwrap();
    let read = format!("read local 0 --target-timeout 0.1 {TARGET}");
    board.folder.run(&read).exits(3).says("another program is using ram");
    board.memory.unlock().unwrap();
    board.folder.run(&read).exits(0);
}

#[test]
fn a_given_tree_without_a_controller_is_bad_input() {
    let folder = Folder::new().with("a.dtb", super::devicetree::BLOB).with("b.dtb", "text");
    let read = |tree| folder.run(&format!("read local 0 --target window:memory=ram,tree={tree}"));
    read("a.dtb").exits(2).says("no enabled node is compatible with `fsl,srio`");
    read("b.dtb").exits(2).says("b.dtb is not a devicetree blob");
}
