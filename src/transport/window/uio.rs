//! Finding a UIO device by its name (Linux `driver-api/uio-howto.rst`).

use std::fs;
use std::path::{Path, PathBuf};

use crate::devicetree::Region;
use crate::error::{Diagnostic, Result};
use crate::text::parse_number;

pub(super) struct Device {
    pub path: PathBuf,
    /// Its first map.
    pub region: Region,
}

pub(super) fn find(sysfs: &Path, name: &str) -> Result<Device> {
    let describe = |folder: fs::DirEntry| {
        let attribute = |file: &str| fs::read_to_string(folder.path().join(file)).ok();
        let number = |file: &str| parse_number(attribute(file)?.trim());
        attribute("name").filter(|found| found.trim() == name)?;
        Some(Device {
            path: Path::new("/dev").join(folder.file_name()),
            region: Region { start: number("maps/map0/addr")?, bytes: number("maps/map0/size")? },
        })
    };
    let mut folders = fs::read_dir(sysfs.join("class/uio")).into_iter().flatten().flatten();
    folders.find_map(describe).ok_or_else(|| {
        Diagnostic::error("window", format!("no UIO device with a map is named `{name}`"))
            .help(
                "boot with rioroute's UIO overlay for the board, then run \
                 `modprobe uio_pdrv_genirq of_id=generic-uio`",
            )
            .into_device_error()
    })
}
