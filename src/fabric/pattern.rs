//! Patterns that stand for several names, with the `*`, `?` and `[...]` of a shell.

use std::ops::RangeInclusive;

use crate::error::Diagnostic;
use crate::limits;

/// The characters that make a word a pattern.
pub(super) const PATTERN_CHARACTERS: [char; 3] = ['*', '?', '['];

#[derive(Debug)]
pub(super) struct Pattern(Vec<Token>);

#[derive(Debug)]
enum Token {
    /// Any number of characters.
    Run,
    /// One character that is in these ranges, or one that is not.
    One { ranges: Vec<RangeInclusive<char>>, is_negated: bool },
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Diagnostic> {
        if text.len() > limits::NAME_BYTES {
            let cause =
                format!("the pattern has more than the limit of {} bytes", limits::NAME_BYTES);
            return Err(Diagnostic::error("limit", cause).help("write several shorter patterns"));
        }
        let mut tokens = Vec::new();
        let mut rest = text.chars();
        while let Some(character) = rest.next() {
            tokens.push(match character {
                '*' => Token::Run,
                '?' => Token::One { ranges: Vec::new(), is_negated: true },
                '[' => {
                    let (inside, after) = rest.as_str().split_once(']').ok_or_else(|| {
                        Diagnostic::error("bad-pattern", format!("`{text}` has a `[` with no `]`"))
                            .help("close the bracket, as in `s[1-5].dsp0`")
                    })?;
                    rest = after.chars();
                    bracket(inside)?
                }
                _ => Token::One { ranges: vec![character..=character], is_negated: false },
            });
        }
        Ok(Self(tokens))
    }

    /// Whether the whole of `name` matches.
    pub fn matches(&self, name: &str) -> bool {
        let (mut tokens, mut rest) = (&self.0[..], name.chars());
        // What follows the last `*`, and the part of the name that it was last tried on.
        let mut retry = None;
        loop {
            if let [Token::Run, after @ ..] = tokens {
                tokens = after;
                retry = Some((after, rest.clone()));
                continue;
            }
            match (tokens, rest.next(), &mut retry) {
                ([], None, _) => return true,
                ([Token::One { ranges, is_negated }, after @ ..], Some(character), _)
                    if ranges.iter().any(|range| range.contains(&character)) != *is_negated =>
                {
                    tokens = after;
                }
                (_, Some(_), Some((after, tried))) => {
                    tried.next();
                    (tokens, rest) = (after, tried.clone());
                }
                _ => return false,
            }
        }
    }
}

/// Reads what is between `[` and `]`.
fn bracket(inside: &str) -> Result<Token, Diagnostic> {
    let negated = inside.strip_prefix(['!', '^']);
    let characters = Vec::from_iter(negated.unwrap_or(inside).chars());
    let mut ranges = Vec::new();
    let mut rest = &characters[..];
    while let [low, '-', high, after @ ..] | [low @ high, after @ ..] = rest {
        ranges.push(*low..=*high);
        rest = after;
    }
    let fault = |cause: &str| Diagnostic::error("bad-pattern", format!("`[{inside}]` {cause}"));
    if is_range_of_numbers(negated.unwrap_or(inside), &ranges) {
        return Err(fault("looks like a range of numbers, but brackets match one character").help(
            "write a pattern for each number of digits, such as `s[1-9].*` and `s1[0-2].*`",
        ));
    }
    if ranges.is_empty() || ranges.iter().any(RangeInclusive::is_empty) {
        return Err(fault("is empty or runs backwards")
            .help("list characters or rising ranges, as in `[135]` or `[1-5]`"));
    }
    Ok(Token::One { ranges, is_negated: negated.is_some() })
}

/// A shell takes `[1-12]` for the digits 1 and 2, and so would quietly leave out ten slots.
/// A list of digits that is meant as one, such as `[1-35]`, rises from each digit to the next.
fn is_range_of_numbers(text: &str, ranges: &[RangeInclusive<char>]) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let Some((low, high)) = text.split_once('-') else { return false };
    let rises = ranges.windows(2).all(|pair| pair[0].end() < pair[1].start())
        && low.bytes().last() < high.bytes().next();
    is_number(low) && is_number(high) && high.len() > 1 && !rises
}
