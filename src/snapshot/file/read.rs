//! Reading a snapshot file.

use std::collections::BTreeMap;

use super::tables::Section;
use super::words::{CONDITIONS, SETTING_WORDS, first_word};
use super::{FORMAT, MAGIC};
use crate::error::{Diagnostic, Error, ErrorKind, Result, suggest};
use crate::fabric::{Device, Fabric};
use crate::limits;
use crate::live::Gap;
use crate::snapshot::Snapshot;
use crate::text::{Line, Source, newer_format, parse_number, without_byte_order_mark};

const KEYWORDS: [&str; 7] = ["switch", "absent", "unread", "port", "id", "mute", "end"];

pub(super) type Parsed<T> = std::result::Result<T, Diagnostic>;

/// Whether a file says that it is a snapshot, and not a fabric file or devicetree.
pub(crate) fn is_snapshot(bytes: &[u8]) -> bool {
    let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let first = lines("", without_byte_order_mark(text)).next();
    first.is_some_and(|line| first_word(line.code()).0.eq_ignore_ascii_case(MAGIC))
}

fn all_lines<'a>(file: &'a str, text: &'a str) -> impl Iterator<Item = Line<'a>> {
    (1..).zip(text.lines()).map(move |(number, text)| Line { file, number, text })
}

/// The lines that are more than a comment.
fn lines<'a>(file: &'a str, text: &'a str) -> impl Iterator<Item = Line<'a>> {
    all_lines(file, text).filter(|line| !line.code().trim().is_empty())
}

fn fabric_part<'a>(line: &Line<'a>) -> Option<&'a str> {
    line.text.trim_start().strip_prefix('|')
}

pub(in crate::snapshot) fn read(source: &Source) -> Result<Snapshot> {
    let clean = all_lines(&source.name, &source.text).try_for_each(|it| it.refuse_inner_return());
    clean.map_err(Diagnostic::into_input_error)?;
    let mut lines = lines(&source.name, &source.text);
    read_header(source, lines.next()).map_err(Diagnostic::into_input_error)?;
    let is_end = |line: &Line<'_>| line.code().trim().eq_ignore_ascii_case("end");
    // Whatever else is wrong with a file that was cut short follows from that.
    if !all_lines(&source.name, &source.text).any(|line| is_end(&line)) {
        return Err(Diagnostic::error("truncated", "the snapshot has no `end` line")
            .at(source.excerpt(source.text.trim_end().len()..source.text.len()), "it stops here")
            .help("the file was cut short: copy or dump it again")
            .into_input_error());
    }
    let mut reader = Reader {
        snapshot: Snapshot::empty(read_fabric(source)?),
        sections: BTreeMap::new(),
        current: None,
        values: 0,
    };
    let mut faults = Vec::new();
    let mut lines = lines.filter(|line| fabric_part(line).is_none());
    let mut has_end = false;
    for line in lines.by_ref() {
        has_end = is_end(&line);
        if has_end || faults.len() == limits::FAULTS_SHOWN {
            break;
        }
        faults.extend(reader.read_line(line).err().map(|fault| at_line(fault, line)));
    }
    if has_end && let Some(line) = lines.next() {
        let fault = Diagnostic::error("syntax", "the snapshot goes on after its `end`");
        faults.push(at_line(fault.help("a file holds one snapshot; `end` is its last line"), line));
    }
    Error::unless_empty(ErrorKind::Input, faults)?;
    reader.finish()
}

pub(super) fn at_line(fault: Diagnostic, line: Line<'_>) -> Diagnostic {
    fault.at(line.excerpt(line.code().trim()), "")
}

fn read_header(source: &Source, line: Option<Line<'_>>) -> Parsed<()> {
    let words = line.map(|line| first_word(line.code()));
    let format =
        words.filter(|it| it.0.eq_ignore_ascii_case(MAGIC)).and_then(|it| parse_number(it.1));
    let fault = match format {
        Some(1..=FORMAT) => return Ok(()),
        Some(other) => newer_format("snapshot", other, FORMAT),
        None => Diagnostic::error("format", format!("{} is not a snapshot", source.name))
            .help(format!("`rioroute dump` writes one; it starts with `{MAGIC} 1`")),
    };
    Err(fault.at(line.map(|line| line.excerpt(line.text)), ""))
}

/// Parses the lines behind `|`. Each keeps its line number, so that diagnostics point into this file.
fn read_fabric(source: &Source) -> Result<Fabric> {
    let (mut text, mut number) = (String::new(), 1);
    for line in lines(&source.name, &source.text) {
        let Some(part) = fabric_part(&line) else { continue };
        text.extend((number..line.number).map(|_| '\n').chain([' ']).chain(part.chars()));
        number = line.number;
    }
    if text.is_empty() {
        return Err(Diagnostic::error("syntax", format!("{} holds no fabric", source.name))
            .help("put the lines of its fabric file after the first line, each behind a `|`")
            .into_input_error());
    }
    Fabric::parse(&source.name, &text)
}

struct Reader<'a> {
    snapshot: Snapshot,
    sections: BTreeMap<Device, Section<'a>>,
    /// The switch of the last `switch` line; the inner none if that line was faulty.
    current: Option<Option<Device>>,
    /// How many values the lines so far stand for.
    values: usize,
}

impl<'a> Reader<'a> {
    fn read_line(&mut self, line: Line<'a>) -> Parsed<()> {
        let (fabric, inventory) = (&self.snapshot.fabric, &mut self.snapshot.inventory);
        let (word, rest) = first_word(line.code());
        let (subject, last) = rest.rsplit_once(char::is_whitespace).unwrap_or((rest, ""));
        let word = word.to_lowercase();
        let is_new = match word.as_str() {
            "switch" => {
                self.current = Some(None);
                let switch = fabric.switch_named(rest)?;
                self.current = Some(Some(switch));
                self.sections.insert(switch, Section::new(line)).is_none()
            }
            "absent" | "unread" => {
                let gap = if word == "absent" { Gap::Absent } else { Gap::Unread };
                inventory.gaps.insert(fabric.device_named(rest)?, gap).is_none()
            }
            "mute" => inventory.cannot_send.insert(fabric.endpoint_named(rest)?),
            "id" => {
                let endpoint = fabric.endpoint_named(subject.trim())?;
                let id = parse_number(last).filter(|&id| id <= fabric.width.all_ones());
                let id = id.ok_or_else(|| {
                    Diagnostic::error("syntax", format!("`{last}` is not an ID of this fabric"))
                        .help("write `id ENDPOINT ID`, such as `id dsp0 0xff`")
                })?;
                inventory.ids.insert(endpoint, id).is_none()
            }
            "port" => {
                let end = fabric.tail(fabric.channel_named(subject)?);
                let row = CONDITIONS.iter().find(|row| row.1.eq_ignore_ascii_case(last));
                let row = row.ok_or_else(|| unknown(last, CONDITIONS.map(|row| row.1).to_vec()))?;
                inventory.ports.insert(end, row.0).is_none()
            }
            _ => return self.read_settings(line, word.split(':').next().unwrap_or_default()),
        };
        is_new.then_some(()).ok_or_else(|| {
            Diagnostic::error(
                "duplicate",
                "this line repeats an earlier one about the same device or port",
            )
            .help("remove one of them")
        })
    }

    fn read_settings(&mut self, line: Line<'a>, word: &str) -> Parsed<()> {
        if !SETTING_WORDS.contains(&word) {
            return Err(unknown(word, [&KEYWORDS[..], &SETTING_WORDS].concat()));
        }
        let switch = self.current.ok_or_else(|| {
            Diagnostic::error("syntax", "this line belongs to no switch")
                .help("put `switch NAME` above it")
        })?;
        let Some((switch, section)) = switch.and_then(|it| Some((it, self.sections.get_mut(&it)?)))
        else {
            return Ok(());
        };
        self.values =
            self.values.saturating_add(section.add(&self.snapshot.chips[switch.index()], line)?);
        if self.values > limits::SNAPSHOT_VALUES {
            let cause = format!("the snapshot holds more than {} values", limits::SNAPSHOT_VALUES);
            return Err(Diagnostic::error("limit", cause).help("check that this is the right file"));
        }
        Ok(())
    }

    fn finish(self) -> Result<Snapshot> {
        let Self { mut snapshot, mut sections, .. } = self;
        let (mut faults, mut hidden) = (Vec::new(), Vec::new());
        for switch in snapshot.fabric.switches() {
            let (chip, name) = (&snapshot.chips[switch.index()], snapshot.fabric.name(switch));
            let mismatch = |cause: String, remedy: &str| {
                let fault = Diagnostic::error("incomplete", cause).help(remedy);
                Err(fault.at(snapshot.fabric.declaration(switch), ""))
            };
            let image =
                match (sections.remove(&switch), snapshot.inventory.gaps.contains_key(&switch)) {
                    (Some(section), false) => {
                        snapshot.unconfirmed_inputs[switch.index()] = section.unconfirmed_inputs;
                        hidden.extend(section.hides_shared_registers.then_some(switch));
                        section.into_image(chip)
                    }
                    (None, true) => continue,
                    (None, false) => mismatch(
                        format!("the snapshot has no tables for `{name}`"),
                        "dump it again, or add a line that says that it is `absent` or `unread`",
                    ),
                    (Some(_), true) => mismatch(
                        format!("`{name}` has tables, but is said to be absent or unread"),
                        "remove one or the other",
                    ),
                };
            match image {
                Ok(image) => snapshot.images[switch.index()] = image,
                Err(fault) => faults.push(fault),
            }
            if faults.len() == limits::FAULTS_SHOWN {
                break;
            }
        }
        hidden.iter().for_each(|it| snapshot.chips[it.index()].hides_shared_registers = true);
        Error::unless_empty(ErrorKind::Input, faults).map(|()| snapshot)
    }
}

fn unknown(word: &str, known: Vec<&str>) -> Diagnostic {
    let all = format!("use one of: {}", known.join(", "));
    Diagnostic::error("unknown-word", format!("unknown word `{word}`"))
        .help(suggest(word, known, &all))
}
