use std::fs;
use std::path::Path;

use tempfile::TempDir;

use super::*;

/// Has names longer than the specification allows, as boards' trees do.
const BLOB: &[u8] = include_bytes!("../../tests/fixtures/fabric-1.dtb");

struct Board(TempDir);

impl Board {
    /// Shaped like the trees of Linux's `arch/powerpc/boot/dts/fsl`.
    fn new(reg: &[u32], ranges: &[&[u32]]) -> Self {
        let board = Self(tempfile::tempdir().unwrap())
            .sizes("", 2, 2)
            .sizes("rio", 2, 2)
            .bytes("rio/compatible", b"fsl,srio-v2.0\0fsl,srio\0")
            .cells("rio/reg", reg)
            .cells("rio/ranges", &[]);
        ranges.iter().zip(1..).fold(board, |board, (ranges, port)| {
            board
                .sizes(&format!("rio/port{port}"), 2, 2)
                .cells(&format!("rio/port{port}/cell-index"), &[port])
                .cells(&format!("rio/port{port}/ranges"), ranges)
        })
    }

    fn qoriq() -> Self {
        Self::new(
            &[0xf, 0xfe0c_0000, 0, 0x1_1000],
            &[&[0, 0, 0xc, 0x2000_0000, 0, 0x1000_0000], &[0, 0, 0xc, 0x3000_0000, 0, 0x1000_0000]],
        )
    }

    fn bytes(self, property: &str, value: &[u8]) -> Self {
        let path = self.0.path().join(property.trim_start_matches('/'));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, value).unwrap();
        self
    }

    fn cells(self, property: &str, cells: &[u32]) -> Self {
        self.bytes(property, &cells.iter().flat_map(|it| it.to_be_bytes()).collect::<Vec<_>>())
    }

    fn sizes(self, node: &str, address: u32, size: u32) -> Self {
        self.cells(&format!("{node}/#address-cells"), &[address])
            .cells(&format!("{node}/#size-cells"), &[size])
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn addresses(&self, port: u8) -> [u64; 4] {
        let Controller { registers, range } = Controller::find(self.path(), port).unwrap();
        [registers.start, registers.bytes, range.start, range.bytes]
    }

    #[track_caller]
    fn is_refused_for(&self, port: u8, cause: &str) {
        let message = Controller::find(self.path(), port).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_qoriq_board_has_two_ports_at_36_bit_addresses() {
    let board = Board::qoriq();
    assert_eq!(board.addresses(1), [0xf_fe0c_0000, 0x1_1000, 0xc_2000_0000, 256 << 20]);
    assert_eq!(board.addresses(2), [0xf_fe0c_0000, 0x1_1000, 0xc_3000_0000, 256 << 20]);
}

#[test]
fn an_mpc85xx_board_has_one_port() {
    let board = Board::new(&[0, 0xe00c_0000, 0, 0x2_0000], &[&[0, 0, 0, 0xc000_0000, 0, 1 << 29]]);
    assert_eq!(board.addresses(1), [0xe00c_0000, 0x2_0000, 0xc000_0000, 512 << 20]);
    board.is_refused_for(2, "`cell-index = <2>`");
}

#[test]
fn the_port_is_chosen_by_its_index_not_its_name() {
    let board =
        Board::qoriq().cells("rio/port1/cell-index", &[2]).cells("rio/port2/cell-index", &[1]);
    assert_eq!(board.addresses(1)[2], 0xc_3000_0000);
}

#[test]
fn each_address_is_as_wide_as_its_own_bus_says() {
    let board = Board::new(&[0xe00c_0000, 0x2_0000], &[&[0, 0xc, 0x2000_0000, 1 << 24]])
        .sizes("", 1, 1)
        .sizes("rio/port1", 1, 1);
    assert_eq!(board.addresses(1), [0xe00c_0000, 0x2_0000, 0xc_2000_0000, 1 << 24]);
}

#[test]
fn registers_inside_a_bus_are_translated_by_its_ranges() {
    let board = Board::qoriq()
        .cells("rio/reg", &[0xc_0000, 0x1_1000])
        .sizes("soc", 1, 1)
        .cells("soc/ranges", &[0x100_0000, 0, 0, 0x1000, 0, 0xf, 0xfe00_0000, 0x100_0000]);
    fs::rename(board.path().join("rio"), board.path().join("soc/rio")).unwrap();
    assert_eq!(board.addresses(1)[0], 0xf_fe0c_0000);
    board.cells("soc/ranges", &[0, 0xf, 0xfe00_0000, 0x1000]).is_refused_for(1, "does not cover");
}

#[test]
fn a_tree_that_leaves_doubt_is_refused() {
    Board::qoriq().bytes("rio/status", b"disabled\0").is_refused_for(1, "no enabled node");
    Board::qoriq().bytes("rio/port1/status", b"disabled\0").is_refused_for(1, "no enabled child");
    Board::qoriq()
        .bytes("other/compatible", b"fsl,srio\0")
        .is_refused_for(1, "both /other and /rio");
    Board::qoriq().cells("rio/reg", &[1, 2, 3]).is_refused_for(1, "`reg` has 3 cells");
    Board::qoriq().cells("rio/port1/ranges", &[]).is_refused_for(1, "`ranges` has 0 cells");
    Board::qoriq().sizes("", 3, 2).is_refused_for(1, "`#address-cells` is 3");
}

#[test]
fn nesting_beyond_the_limit_is_refused() {
    let deep = format!("{}name", "a/".repeat(crate::limits::DEVICETREE_DEPTH));
    Board::qoriq().bytes(&deep, b"").is_refused_for(1, "limit of 64 levels");
}

#[test]
fn a_blob_may_be_padded_but_not_cut_short() {
    let read = |bytes: &[u8]| Tree::from_blob(String::new(), bytes);
    let padded = read(&[BLOB, &[0xff; 100]].concat()).unwrap();
    assert_eq!(padded.only_compatible("rioroute,fabric", "").unwrap().path(), "/rapidio-fabric");
    assert!((0..BLOB.len()).all(|length| read(&BLOB[..length]).is_err()));
}

#[test]
fn a_damaged_word_never_panics() {
    let mut refused = 0;
    for place in (0..BLOB.len() - 4).step_by(4) {
        for word in [0_u32, 1, 2, 3, u32::MAX] {
            let mut bytes = BLOB.to_vec();
            bytes[place..place + 4].copy_from_slice(&word.to_be_bytes());
            refused += usize::from(Tree::from_blob(String::new(), &bytes).is_err());
        }
    }
    assert!(refused > BLOB.len() / 4, "{refused}");
}
