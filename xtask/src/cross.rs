//! Static builds for users' processors, which `dist`, `cross-test` and `kernel-test` share.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::workspace::{self, output_of, root, run, target_directory};
use crate::zig;

pub const STATIC: &str = "-Ctarget-feature=+crt-static";

/// Inlining the smallest functions saves more of PowerPC's long prologues than it costs.
const SMALLER_POWERPC: &str = "-Cllvm-args=--inline-threshold=10";

pub struct Processor {
    pub name: &'static str,
    triple: &'static str,
    /// None for the build machine's own.
    foreign: Option<Foreign>,
}

struct Foreign {
    linker: Linker,
    emulator: &'static str,
    flags: &'static str,
}

enum Linker {
    /// Debian's cross compiler with this prefix, and glibc.
    Gcc(&'static str),
    /// Zig with these arguments, and musl. On PowerPC, glibc would take a fifth of a board's 4 MB.
    Zig(&'static str),
}

const POWERPC_EMULATOR: &str = "qemu-ppc -cpu e500mc";

/// What the tests run on. They are not shipped, so they need not be small.
pub const POWERPC_FOR_TESTS: Processor = Processor {
    name: "powerpc",
    triple: "powerpc-unknown-linux-gnu",
    foreign: Some(Foreign {
        linker: Linker::Gcc("powerpc-linux-gnu"),
        emulator: POWERPC_EMULATOR,
        flags: "",
    }),
};

pub const POWERPC: Processor = Processor {
    name: "powerpc",
    triple: "powerpc-unknown-linux-musl",
    foreign: Some(Foreign {
        linker: Linker::Zig("-target powerpc-linux-musleabihf"),
        emulator: POWERPC_EMULATOR,
        flags: "-Zunstable-options -Cpanic=immediate-abort",
    }),
};

pub const PROCESSORS: [Processor; 5] = [
    Processor { name: "x86_64", triple: "x86_64-unknown-linux-gnu", foreign: None },
    Processor {
        name: "aarch64",
        triple: "aarch64-unknown-linux-gnu",
        foreign: Some(Foreign {
            linker: Linker::Gcc("aarch64-linux-gnu"),
            emulator: "qemu-aarch64",
            flags: "",
        }),
    },
    Processor {
        name: "armv7",
        triple: "armv7-unknown-linux-gnueabihf",
        foreign: Some(Foreign {
            linker: Linker::Gcc("arm-linux-gnueabihf"),
            emulator: "qemu-arm",
            flags: "",
        }),
    },
    POWERPC,
    Processor {
        name: "powerpc64",
        triple: "powerpc64-unknown-linux-musl",
        foreign: Some(Foreign {
            linker: Linker::Zig("-target powerpc64-linux-musl -mcpu=e5500"),
            emulator: "qemu-ppc64 -cpu e5500",
            // The default processor has AltiVec, and the e5500 has not. Without the messages of
            // panics, the binary stays within a board's 4 MB.
            flags: "-Ctarget-cpu=e5500 -Zunstable-options -Cpanic=immediate-abort",
        }),
    },
];

impl Processor {
    /// A board's build is small, and has no optional features.
    pub fn is_board(&self) -> bool {
        self.foreign.is_some()
    }

    /// The words that go before a program for this processor.
    pub fn emulator(&self) -> &'static str {
        self.foreign.as_ref().map_or("", |foreign| foreign.emulator)
    }

    /// `cargo ACTION` for this processor, statically linked, with more `flags` for rustc.
    pub fn cargo(&self, action: &str, flags: &str) -> Result<Command> {
        let triple = self.triple.to_uppercase().replace('-', "_");
        let setting = |name| format!("CARGO_TARGET_{triple}_{name}");
        let mut cargo = workspace::cargo();
        cargo.args([action, "--quiet", "--locked", "--target", self.triple]);
        cargo.arg("--target-dir").arg(build_directory());
        let mut flags = format!("{STATIC} {flags}");
        if let Some(foreign) = &self.foreign {
            // Built from `rust-src`, the standard library gets our flags, and loses its backtraces.
            // Its small sorts keep the powerpc64 binary within a board's 4 MB.
            cargo
                .args([
                    "-Zbuild-std=std,panic_abort",
                    "-Zbuild-std-features=panic-unwind,optimize_for_size",
                ])
                .env("RUSTC_BOOTSTRAP", "1");
            cargo.arg("--no-default-features");
            match foreign.linker {
                Linker::Gcc(prefix) => cargo.env(setting("LINKER"), format!("{prefix}-gcc")),
                Linker::Zig(arguments) => {
                    flags += " -Clink-self-contained=no";
                    cargo.env(
                        setting("LINKER"),
                        zig::linker(&build_directory(), self.name, arguments)?,
                    )
                }
            };
            cargo.env(setting("RUNNER"), foreign.emulator);
            flags = format!("{flags} {}", foreign.flags);
        }
        // A general RUSTFLAGS would replace the target's.
        cargo.env_remove("RUSTFLAGS").env(setting("RUSTFLAGS"), flags);
        Ok(cargo)
    }

    /// The binary that is shipped.
    pub fn build(&self) -> Result<PathBuf> {
        println!("Building rioroute for {}", self.name);
        let (profile, flags) = if self.is_board() {
            ("board", "-Cforce-unwind-tables=no -Crelocation-model=static")
        } else {
            ("release", "")
        };
        let mut cargo = self.cargo("rustc", flags)?;
        cargo.args(["--profile", profile, "--bin", "rioroute", "--"]);
        if self.name.starts_with("powerpc") {
            cargo.arg(SMALLER_POWERPC);
        }
        run(&mut cargo)?;
        Ok(build_directory().join(self.triple).join(profile).join("rioroute"))
    }

    /// Fails unless `binary` prints, byte for byte, the scripts of an ordinary build.
    pub fn require_same_scripts(&self, binary: &Path) -> Result<()> {
        let native = workspace::build_rioroute("dev")?;
        let folder = tempfile::tempdir()?;
        let fabrics = sample_fabrics(&native, folder.path())?;
        for fabric in &fabrics {
            let mut words = self.emulator().split_whitespace().map(Path::new).chain([binary]);
            let mut ours = Command::new(words.next().unwrap_or(binary));
            let [script, expected] = [ours.args(words), &mut Command::new(&native)]
                .map(|command| output_of(command.arg("compile").arg(fabric)));
            ensure!(script? == expected?, "{} compiles {fabric:?} differently", self.name);
        }
        println!("{}: {} scripts are those of the native build", self.name, fabrics.len());
        Ok(())
    }
}

fn build_directory() -> PathBuf {
    target_directory().join("cross")
}

/// Between them: every chip family, both ID widths, multicast, weighted flows and a devicetree.
fn sample_fabrics(native: &Path, folder: &Path) -> Result<Vec<PathBuf>> {
    const BUNDLED: [&str; 2] = ["examples/chassis.toml", "tests/fixtures/fabric-1.dtb"];
    const GENERATED: [&str; 2] =
        ["torus 4x3 --model generic-b --id-bits 16", "hypercube 4 --endpoints 2"];
    let mut fabrics = BUNDLED.map(|path| root().join(path)).to_vec();
    for (index, arguments) in GENERATED.iter().enumerate() {
        let path = folder.join(format!("{index}.toml"));
        fs::write(
            &path,
            output_of(Command::new(native).arg("generate").args(arguments.split(' ')))?,
        )?;
        fabrics.push(path);
    }
    Ok(fabrics)
}
