//! The last line of a generated fabric file, by which its command knows that nobody has edited it.

use super::without_byte_order_mark;

/// The comment that follows `text` when `command` has made it.
pub(crate) fn seal(command: &str, text: &str) -> String {
    // It passes over what an editor changes unasked: line ends and blank space.
    let lines = without_byte_order_mark(text).lines().map(str::trim).filter(|it| !it.is_empty());
    let checksum = checksum(lines.flat_map(|line| line.bytes().chain([b'\n'])));
    format!("# `rioroute {command}` may replace this file until it is edited ({checksum:016x}).")
}

/// Whether `file` is still as `command` made it.
pub(crate) fn is_sealed(command: &str, file: &str) -> bool {
    file.trim_end().rsplit_once('\n').is_some_and(|(text, last)| last.trim() == seal(command, text))
}

/// The 64-bit FNV-1a hash. It tells texts apart, but is no defence against forgery.
pub(crate) fn checksum(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}
