//! From text to a [`Fabric`]: it is parsed into a description, and that is built.

use std::path::Path;

use super::build::build;
use super::{Description, Fabric, binding};
use crate::error::Result;
use crate::text::{FileKind, Source, display_name};

impl Fabric {
    /// Reads a fabric file, or a devicetree that describes a fabric: a blob, or a folder such as
    /// `/proc/device-tree`. `-` is standard input.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_source(binding::read_source(path)?, path.parent().unwrap_or(Path::new("")))
    }

    /// As `load`, for a file that has been read.
    pub(crate) fn from_bytes(path: &Path, bytes: &[u8]) -> Result<Self> {
        let source = binding::source_of(display_name(path), bytes)?;
        Self::from_source(source, path.parent().unwrap_or(Path::new("")))
    }

    /// Parses the text of a fabric file. Diagnostics call it `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        Self::from_source(Source::new(name, text), Path::new(""))
    }

    fn from_source(source: Source, directory: &Path) -> Result<Self> {
        let description = FileKind::Fabric.read(&source, Description::parse)?;
        build(description, source, directory)
    }
}

impl Description {
    /// Builds a description that was made in code. It is printed and read back, so that
    /// diagnostics, which call it `name`, have lines to show.
    pub fn build(&self, name: &str) -> Result<Fabric> {
        Fabric::parse(name, &self.to_string())
    }
}
