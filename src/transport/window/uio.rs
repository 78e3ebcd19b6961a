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
        // From Linux 6.10, `uio_pdrv_genirq_probe` adds the node's `@address` to the name.
        attribute("name").filter(|found| found.trim().split('@').next() == Some(name))?;
        Some(Device {
            path: Path::new("/dev").join(folder.file_name()),
            region: Region { start: number("maps/map0/addr")?, bytes: number("maps/map0/size")? },
        })
    };
    let mut folders = fs::read_dir(sysfs.join("class/uio")).into_iter().flatten().flatten();
    folders.find_map(describe).ok_or_else(|| {
        Diagnostic::error("window", format!("no UIO device with a memory map is named `{name}`"))
            .help(
                "boot with rioroute's UIO overlay for the board, then run \
                 `modprobe uio_pdrv_genirq of_id=generic-uio`",
            )
            .into_device_error()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_found_with_or_without_the_address_in_its_name() {
        let sysfs = tempfile::tempdir().unwrap();
        let names = ["srio-uio-regs@ffe0c0000", "srio-uio-port1", "srio-uio-port22@0"];
        for (number, name) in names.iter().enumerate() {
            let folder = sysfs.path().join(format!("class/uio/uio{number}"));
            fs::create_dir_all(folder.join("maps/map0")).unwrap();
            for (file, text) in
                [("name", *name), ("maps/map0/addr", "0x1000"), ("maps/map0/size", "0x1000")]
            {
                fs::write(folder.join(file), format!("{text}\n")).unwrap();
            }
        }
        let path = |name| find(sysfs.path(), name).ok().map(|it| it.path);
        assert_eq!(path("srio-uio-regs"), Some("/dev/uio0".into()));
        assert_eq!(path("srio-uio-port1"), Some("/dev/uio1".into()));
        assert_eq!(path("srio-uio-port2"), None);
    }
}
