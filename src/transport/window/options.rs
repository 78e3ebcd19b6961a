//! What follows `window:`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;

use super::controller::REGISTER_BYTES;
use crate::devicetree::{Controller, Region};
use crate::error::suggest;
use crate::text::parse_number;

const KEYS: [&str; 7] = ["port", "uio", "tree", "memory", "regs", "base", "size"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WindowOptions {
    /// Counted from 1, as Freescale does.
    pub port: u8,
    pub location: Location,
}

/// How the controller is found and mapped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Uio,
    /// With no tree, that of the running system is read.
    Devicetree {
        tree: Option<PathBuf>,
        memory: PathBuf,
    },
    Given {
        controller: Controller,
        memory: PathBuf,
    },
}

impl FromStr for WindowOptions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut options = split(text)?;
        let port = match options.remove("port") {
            None | Some("1") => 1,
            Some("2") => 2,
            Some(_) => return Err("a controller's ports are `port=1` and `port=2`".to_owned()),
        };
        let location = location(&mut options)?;
        match options.keys().next() {
            None => Ok(Self { port, location }),
            Some(key) if location == Location::Uio => {
                Err(format!("`{key}` cannot be combined with `uio`"))
            }
            Some(key) => Err(format!("`{key}` cannot be combined with `regs`, `base` and `size`")),
        }
    }
}

fn split(text: &str) -> Result<BTreeMap<&'static str, &str>, String> {
    let mut options = BTreeMap::new();
    for option in text.split(',').filter(|option| !option.trim().is_empty()) {
        let (word, value) = option.split_once('=').unwrap_or((option, ""));
        let (word, value) = (word.trim(), value.trim());
        let key = KEYS.into_iter().find(|key| key.eq_ignore_ascii_case(word)).ok_or_else(|| {
            let all = format!("use {}", KEYS.join(", "));
            format!("a window has no option `{word}`; {}", suggest(word, KEYS, &all))
        })?;
        match (key, value) {
            ("uio", "") => {}
            ("uio", _) => return Err("`uio` takes no value".to_owned()),
            (_, "") => return Err(format!("`{key}` needs a value after `=`")),
            _ => {}
        }
        if options.insert(key, value).is_some() {
            return Err(format!("`{key}` is given twice"));
        }
    }
    Ok(options)
}

/// Works out how to find the controller, and removes the options that say so.
fn location(options: &mut BTreeMap<&str, &str>) -> Result<Location, String> {
    if options.remove("uio").is_some() {
        return Ok(Location::Uio);
    }
    let memory = options.remove("memory").unwrap_or("/dev/mem").into();
    let number = |word: &str| parse_number(word).ok_or(format!("`{word}` is not a number"));
    match ["regs", "base", "size"].map(|key| options.remove(key)) {
        [None, None, None] => {
            Ok(Location::Devicetree { tree: options.remove("tree").map(PathBuf::from), memory })
        }
        [Some(regs), Some(base), Some(size)] => {
            let registers = Region { start: number(regs)?, bytes: REGISTER_BYTES.into() };
            let range = Region { start: number(base)?, bytes: number(size)? };
            Ok(Location::Given { controller: Controller { registers, range }, memory })
        }
        _ => Err("give `regs`, `base` and `size` together".to_owned()),
    }
}
