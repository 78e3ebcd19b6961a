//! Small changes to a valid file, so that most results get past the first line of its parser.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: &str = "0 1 2 3 7 8 16 17 31 32 33 64 127 128 254 255 256 0xff 0x100 0x200 0xfffe \
    0xffff 65536 0xfffffc 0x1000000 0x7fffffff 0xffffffff 4294967296 18446744073709551616 -1 1e308";
const ODDITIES: [&str; 16] = [
    "\r", "\n", "\0", "\t", "\u{feff}", "\u{a0}", "é", "設", "#", "\"", ":", "->", "[", "{", "//",
    "\\",
];
/// For the big-endian words of a devicetree.
const WORDS: [u32; 10] = [0, 1, 2, 3, 4, 9, 0xff, 0xffff, 0x7fff_ffff, u32::MAX];

pub fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    if bytes.is_empty() {
        return;
    }
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let in_line = |byte: u8| byte != b'\n';
    let at = rng.usize(..bytes.len());
    let number = rng.choice(NUMBERS.split(' ').collect::<Vec<_>>()).unwrap_or_default();
    let (place, with): (Range<usize>, Vec<u8>) = match rng.u8(..12) {
        0 => (at..at + 1, vec![rng.u8(..)]),
        1 => (at..bytes.len().min(at + rng.usize(1..200)), Vec::new()),
        2 => (at..at, ODDITIES[rng.usize(..ODDITIES.len())].into()),
        3 => (at..at, bytes[at..bytes.len().min(at + 4)].repeat(rng.usize(2..3000))),
        4 => (
            at & !3..bytes.len().min((at & !3) + 4),
            WORDS[rng.usize(..WORDS.len())].to_be_bytes().into(),
        ),
        5 => (run(bytes, rng, in_line), Vec::new()),
        6 => {
            let start = run(bytes, rng, in_line).start;
            (start..start, [&bytes[run(bytes, rng, in_line)], b"\n"].concat())
        }
        7 | 8 => (run(bytes, rng, in_word), bytes[run(bytes, rng, in_word)].into()),
        _ => {
            let mut words = (0..20).map(|_| run(bytes, rng, in_word));
            let is_number =
                |it: &Range<usize>| bytes[it.clone()].first().is_some_and(u8::is_ascii_digit);
            (words.find(is_number).unwrap_or(at..at), number.into())
        }
    };
    bytes.splice(place, with);
}

/// The run of such bytes around a random place.
fn run(bytes: &[u8], rng: &mut Rng, belongs: impl Fn(u8) -> bool) -> Range<usize> {
    let at = rng.usize(..bytes.len());
    let before = bytes[..at].iter().rev().take_while(|&&byte| belongs(byte)).count();
    at - before..at + bytes[at..].iter().take_while(|&&byte| belongs(byte)).count()
}
