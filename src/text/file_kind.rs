//! Naming a file that was given in place of one of another kind.

use std::io::BufRead;
use std::path::Path;

use super::{Source, display_name, open, without_byte_order_mark};
use crate::error::{Diagnostic, Error, ErrorKind, Result};

/// The kinds of file that rioroute reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Fabric,
    Chips,
    Program,
    Routes,
    Script,
    Snapshot,
    Mock,
    Daemon,
    Json,
}

impl FileKind {
    /// Reads a text that should be of this kind. Its kind is asked only if that fails.
    pub fn read<'s, T>(
        self,
        source: &'s Source,
        read: impl FnOnce(&'s Source) -> Result<T>,
    ) -> Result<T> {
        read(source).map_err(|error| self.explain(&source.name, Self::of(&source.text), error))
    }

    /// As `read`, for a file that is not held whole.
    pub fn read_stream<R: BufRead, T>(
        self,
        name: &str,
        mut reader: R,
        read: impl FnOnce(R) -> Result<T>,
    ) -> Result<T> {
        // A failure to read comes again, and is reported then.
        let found = Self::of(&String::from_utf8_lossy(reader.fill_buf().unwrap_or_default()));
        read(reader).map_err(|error| self.explain(name, found, error))
    }

    /// As `read_stream`, with the file opened. `read` gets its name too.
    pub fn read_file<T>(
        self,
        path: &Path,
        read: impl FnOnce(&str, Box<dyn BufRead>) -> Result<T>,
    ) -> Result<T> {
        let name = display_name(path);
        self.read_stream(&name, open(path)?, |reader| read(&name, reader))
    }

    /// The first line that is more than a comment tells most kinds. Those in TOML are told by a key.
    pub fn of(text: &str) -> Option<Self> {
        let lines = without_byte_order_mark(text).lines().map(str::trim);
        let mut lines =
            lines.filter(|it| !it.is_empty() && !it.starts_with('#') && !it.starts_with("//"));
        let first = lines.clone().next()?;
        if first.contains("->") && !first.contains('=') {
            return Some(Self::Routes);
        }
        match first.split_whitespace().next()?.to_lowercase().as_str() {
            "rioroute-snapshot" => return Some(Self::Snapshot),
            "rioroute-mock" => return Some(Self::Mock),
            "mport" | "master_info" => return Some(Self::Daemon),
            "format" | "id_bits" if !first.contains('=') => return Some(Self::Script),
            word if word.starts_with('{') => return Some(Self::Json),
            _ => {}
        }
        let keys = lines
            .by_ref()
            .filter_map(|it| it.trim_start_matches('[').split([' ', '=', '.', ']']).next());
        let mut kind = None;
        for key in keys {
            match key {
                "host" | "links" | "switches" | "endpoints" => return Some(Self::Fabric),
                "tasks" | "messages" => return Some(Self::Program),
                // A fabric file can have models too.
                "models" => kind = Some(Self::Chips),
                _ => {}
            }
        }
        kind
    }

    fn explain(self, name: &str, found: Option<Self>, error: Error) -> Error {
        let Some(found) = found.filter(|&it| it != self && error.kind() == ErrorKind::Input) else {
            return error;
        };
        let [(found, use_of_found), (wanted, _)] = [found, self].map(Self::in_words);
        Diagnostic::error("wrong-file", format!("{name} is {found}, but {wanted} is needed here"))
            .note(use_of_found)
            .help("check the name of the file and the order of the arguments")
            .into_input_error()
    }

    /// What it is called, and where it belongs.
    fn in_words(self) -> (&'static str, &'static str) {
        match self {
            Self::Fabric => {
                ("a fabric file", "a fabric file is the first argument of most commands")
            }
            Self::Chips => ("a chip file", "a chip file is named in a fabric file's `chips`"),
            Self::Program => ("a program file", "a program file is the second argument of `place`"),
            Self::Routes => ("a routes file", "a routes file goes after --routes"),
            Self::Script => ("a script", "`rioroute run` replays a script"),
            Self::Snapshot => {
                ("a snapshot", "`check`, `trace`, `verify` and `restore` read a snapshot")
            }
            Self::Mock => ("a mock file", "a mock file is reached with `--target mock:FILE`"),
            Self::Daemon => ("a configuration of IDT's daemon", "`rioroute import` converts it"),
            Self::Json => ("JSON", "JSON is for other programs to read"),
        }
    }
}
