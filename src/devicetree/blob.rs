//! The flattened form (Devicetree Specification 0.4, chapter 5).
//!
//! Read here, not by a crate: boards' trees have names longer than the specification allows,
//! which the validating crate refuses, and a damaged blob must not panic.

use std::ffi::CStr;

const MAGIC: u32 = 0xd00d_feed;
const VERSION: u32 = 17;
/// Many properties can share one name, so its length is not bounded by the size of the blob.
const NAME_BYTES: usize = 1024;

const BEGIN_NODE: u32 = 1;
const END_NODE: u32 = 2;
const PROPERTY: u32 = 3;
const NOTHING: u32 = 4;

const CUT_SHORT: &str = "it is cut short";

pub(crate) fn is_blob(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_be_bytes())
}

pub(super) enum Token<'a> {
    Begin(&'a str),
    Property(&'a str, &'a [u8]),
    End,
}

pub(super) struct Blob<'a> {
    unread: &'a [u8],
    names: &'a [u8],
}

impl<'a> Blob<'a> {
    /// The first token is the first one inside the root node.
    pub fn open(bytes: &'a [u8]) -> Result<Self, &'static str> {
        if !is_blob(bytes) {
            return Err("it does not begin with 0xd00dfeed");
        }
        let header = bytes.as_chunks().0.first_chunk().ok_or(CUT_SHORT)?;
        let [_, size, structure, names, _, version, oldest] = header.map(u32::from_be_bytes);
        // Version 16 differs only by a shorter header.
        if version < VERSION - 1 || oldest > VERSION {
            return Err("its version is not 16 or 17");
        }
        // A blob copied out of flash has padding behind it.
        let bytes = bytes.get(..size as usize).ok_or(CUT_SHORT)?;
        let block = |start: u32| bytes.get(start as usize..).ok_or("a block lies outside it");
        let mut blob = Self { unread: block(structure)?, names: block(names)? };
        match blob.next_token()? {
            Token::Begin("") => Ok(blob),
            _ => Err("it has no root node"),
        }
    }

    pub fn next_token(&mut self) -> Result<Token<'a>, &'static str> {
        loop {
            return Ok(match self.word()? {
                NOTHING => continue,
                END_NODE => Token::End,
                BEGIN_NODE => {
                    let name = name_at(self.unread, 0)?;
                    self.take(name.len() + 1)?;
                    Token::Begin(name)
                }
                PROPERTY => {
                    let (length, name) = (self.word()?, self.word()?);
                    Token::Property(name_at(self.names, name)?, self.take(length as usize)?)
                }
                _ => return Err("its structure is damaged"),
            });
        }
    }

    fn word(&mut self) -> Result<u32, &'static str> {
        let (word, rest) = self.unread.split_first_chunk().ok_or(CUT_SHORT)?;
        self.unread = rest;
        Ok(u32::from_be_bytes(*word))
    }

    /// Also skips the padding to the next word.
    fn take(&mut self, length: usize) -> Result<&'a [u8], &'static str> {
        let taken = self.unread.get(..length).ok_or(CUT_SHORT)?;
        self.unread = self.unread.get(length.next_multiple_of(4)..).ok_or(CUT_SHORT)?;
        Ok(taken)
    }
}

fn name_at(bytes: &[u8], start: u32) -> Result<&str, &'static str> {
    let bytes = bytes.get(start as usize..).unwrap_or_default();
    let name = CStr::from_bytes_until_nul(&bytes[..bytes.len().min(NAME_BYTES)]).ok();
    name.and_then(|name| name.to_str().ok()).ok_or("a name in it is damaged")
}
