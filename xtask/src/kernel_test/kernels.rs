//! The guests' kernels and modules, from Debian's packages. No kernel source is changed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::guest_file;
use crate::debian::{current, dependencies, linux_source, rigs_directory, unpacked};
use crate::workspace::{fresh_directory, output_of, run};

pub struct Kernel {
    pub image: PathBuf,
    pub modules: Vec<PathBuf>,
}

/// Debian's own kernel. It leaves RapidIO out, so the whole stack is built as modules.
pub fn x86() -> Result<Kernel> {
    const STACK: [(&str, &str); 5] = [
        ("RAPIDIO", "rapidio"),
        ("RAPIDIO_ENUM_BASIC", "rio-scan"),
        ("RAPIDIO_MPORT_CDEV", "devices/rio_mport_cdev"),
        ("RAPIDIO_CPS_GEN2", "switches/idt_gen2"),
        ("RAPIDIO_RXS_GEN3", "switches/idt_gen3"),
    ];
    const SETTINGS: &str =
        "KCFLAGS=-DCONFIG_RAPIDIO_DISC_TIMEOUT=30 -DCONFIG_RAPIDIO_ENABLE_RX_TX_PORTS";

    let image = current("linux-image-amd64", "linux-image-")?;
    let release = image.trim_start_matches("linux-image-");
    let headers = format!("linux-headers-{release}");
    let common = current(&headers, "linux-headers-")?;
    let mut packages = vec![image.clone(), headers.clone(), common.clone()];
    packages.extend(dependencies(&headers, "linux-kbuild-")?);
    let files = unpacked(&packages, |files| {
        // The shipped Makefile expects to be installed.
        let sources = files.join("usr/src");
        let include = format!("include {}/Makefile\n", sources.join(&common).display());
        Ok(fs::write(sources.join(&headers).join("Makefile"), include)?)
    })?;

    let work = module_sources("x86", "rapidio/")?;
    run(Command::new("cp").arg("-r").arg(linux_source()?.join("drivers/rapidio")).arg(&work))?;
    run(make(&files.join("usr/src").join(headers))
        .args(STACK.map(|(option, _)| format!("CONFIG_{option}=m")))
        .args([SETTINGS, &format!("M={}", work.display()), "modules"]))?;
    let stack = STACK.map(|(_, module)| work.join(format!("rapidio/{module}.ko")));
    let i2c_dev = files.join(format!("lib/modules/{release}/kernel/drivers/i2c/i2c-dev.ko"));
    Ok(Kernel {
        image: files.join(format!("boot/vmlinuz-{release}")),
        modules: stack.into_iter().chain([work.join("vmport.ko"), i2c_dev]).collect(),
    })
}

/// Debian has no kernel for 32-bit PowerPC, so this is the least that runs the backends.
pub fn powerpc() -> Result<Kernel> {
    let (source, output) = (linux_source()?, rigs_directory().join("powerpc-kernel"));
    let make = |goal: &str| {
        let mut make = make(&source);
        make.args(["ARCH=powerpc", "CROSS_COMPILE=powerpc-linux-gnu-", goal]);
        make.arg(format!("O={}", output.display()));
        make
    };
    println!("Building the PowerPC kernel");
    output_of(&mut make("tinyconfig"))?;
    let (config, ours) =
        (output.join(".config"), fs::read_to_string(guest_file("powerpc.config"))?);
    fs::write(&config, fs::read_to_string(&config)? + &ours)?;
    // It warns of each default that we override.
    ensure!(make("olddefconfig").output()?.status.success(), "`make olddefconfig` failed");
    let settled = fs::read_to_string(&config)?;
    for option in ours.lines().filter(|line| line.ends_with("=y")) {
        ensure!(settled.lines().any(|line| line == option), "this kernel does not take {option}");
    }
    run(make("vmlinux").arg("modules"))?;
    let work = module_sources("powerpc", "")?;
    run(make("modules").arg(format!("M={}", work.display())))?;
    Ok(Kernel { image: output.join("vmlinux"), modules: vec![work.join("vmport.ko")] })
}

fn module_sources(machine: &str, more: &str) -> Result<PathBuf> {
    let work = fresh_directory(rigs_directory().join(format!("{machine}-modules")))?;
    fs::copy(guest_file("vmport.c"), work.join("vmport.c"))?;
    fs::write(work.join("Kbuild"), format!("obj-m += vmport.o {more}\n"))?;
    Ok(work)
}

fn make(directory: &Path) -> Command {
    let jobs = std::thread::available_parallelism().map_or(1, usize::from);
    let mut make = Command::new("make");
    make.args(["--silent", &format!("--jobs={jobs}"), "-C"]).arg(directory);
    make
}
