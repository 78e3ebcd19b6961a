//! The addresses of a Freescale controller (Linux `bindings/powerpc/fsl/srio.txt`).

use std::path::Path;

use super::{Node, Tree};
use crate::error::Result;

/// Physical addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Region {
    pub start: u64,
    pub bytes: u64,
}

/// One port of a controller, as the processor sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Controller {
    pub registers: Region,
    /// The addresses that the boot loader has routed to the port.
    pub range: Region,
}

impl Controller {
    /// Looks in a blob or an unpacked tree. Ports are counted from 1.
    pub fn find(tree: &Path, port: u8) -> Result<Self> {
        let tree = Tree::load(tree)?;
        let remedy = "a window needs one PowerQUICC or QorIQ controller; if the tree leaves it \
                      out, give its addresses as regs=, base= and size=";
        let node = tree.only_compatible("fsl,srio", remedy)?;
        Ok(Self { registers: registers(node)?, range: range(node, port)? })
    }
}

fn registers(controller: Node) -> Result<Region> {
    let bus = controller.parent().unwrap_or(controller);
    let [start, bytes] = first_row(controller, "reg", [address_cells(bus)?, size_cells(bus)?])?;
    let start = bus.ancestry().try_fold(start, |address, bus| translate(bus, address))?;
    Ok(Region { start, bytes })
}

/// Like Linux's `fsl_rio_setup`, this takes the first entry as a physical address.
fn range(controller: Node, port: u8) -> Result<Region> {
    for node in controller.children().filter(|node| node.is_enabled()) {
        if node.number::<u32>("cell-index")? == Some(port.into()) && node.bytes("ranges").is_some()
        {
            let widths = [address_cells(node)?, address_cells(controller)?, size_cells(node)?];
            let [_, start, bytes] = first_row(node, "ranges", widths)?;
            return Ok(Region { start, bytes });
        }
    }
    Err(controller.fault(
        format!("no enabled child has `cell-index = <{port}>` and `ranges`"),
        "choose the other port with port=, or give this one the range of its local access window",
    ))
}

/// From an address on `bus` to one on its parent (Devicetree Specification 0.4, §2.3.8).
fn translate(bus: Node, address: u64) -> Result<u64> {
    let Some(parent) = bus.parent() else { return Ok(address) };
    // On PowerPC, Linux takes a missing `ranges` for an empty one too.
    if bus.bytes("ranges").is_none_or(<[u8]>::is_empty) {
        return Ok(address);
    }
    let widths = [address_cells(bus)?, address_cells(parent)?, size_cells(bus)?];
    let translated = rows(bus, "ranges", widths)?.into_iter().find_map(|[inner, outer, bytes]| {
        outer.checked_add(address.checked_sub(inner).filter(|&offset| offset < bytes)?)
    });
    translated.ok_or_else(|| {
        let cause = format!("`ranges` does not cover the controller's address {address:#x}");
        bus.fault(cause, "correct it, or the controller's `reg`")
    })
}

fn address_cells(bus: Node) -> Result<usize> {
    cell_count(bus, "#address-cells")
}

fn size_cells(bus: Node) -> Result<usize> {
    cell_count(bus, "#size-cells")
}

/// Inherited, and 1 by default, as in Linux's `of_bus_n_addr_cells`.
fn cell_count(bus: Node, property: &str) -> Result<usize> {
    let Some(node) = bus.ancestry().find(|node| node.bytes(property).is_some()) else {
        return Ok(1);
    };
    match node.required(property, Node::number)? {
        count @ 1..=2 => Ok(count),
        count => Err(node.fault(format!("`{property}` is {count}"), "a memory bus has 1 or 2")),
    }
}

fn first_row<const N: usize>(node: Node, property: &str, widths: [usize; N]) -> Result<[u64; N]> {
    rows(node, property, widths).map(|rows| rows[0])
}

/// One or more rows of numbers, each number as many cells wide as `widths` says.
fn rows<const N: usize>(node: Node, property: &str, widths: [usize; N]) -> Result<Vec<[u64; N]>> {
    let cells = node.required(property, Node::cells)?;
    let row_width: usize = widths.iter().sum();
    if cells.is_empty() || !cells.len().is_multiple_of(row_width) {
        return Err(node.fault(
            format!("`{property}` has {} cells, and an entry takes {row_width}", cells.len()),
            "make it agree with #address-cells and #size-cells",
        ));
    }
    let decode = |row: &[u32]| {
        let mut row = row.iter();
        widths
            .map(|width| row.by_ref().take(width).fold(0, |high, &low| high << 32 | u64::from(low)))
    };
    Ok(cells.chunks(row_width).map(decode).collect())
}
