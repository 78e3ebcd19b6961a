//! Reading a program file.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Deserializer};

use super::{Graph, Message, Task};
use crate::error::{Diagnostic, Error, ErrorKind, Result, suggest};
use crate::fabric::{Number, Placed, Word, named_entries, require_known_format};
use crate::limits::{FAULTS_SHOWN, NAME_BYTES};
use crate::place::limits::{self, require_at_most};
use crate::place::picoseconds;
use crate::text::{FileKind, Source};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Option<u32>,
    #[serde(default)]
    messages: Vec<MessageEntry>,
    #[serde(deserialize_with = "named")]
    tasks: Vec<(Word, TaskEntry)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a task such as { us = { dsp = 90 } }")]
struct TaskEntry {
    #[serde(deserialize_with = "named")]
    us: Vec<(Word, Placed<f64>)>,
    on: Option<Word>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "a message such as { from = \"a\", to = \"b\", bytes = 64 }"
)]
struct MessageEntry {
    from: Word,
    to: Word,
    bytes: Number,
    produce: Option<Number>,
    consume: Option<Number>,
    initial: Option<Number>,
}

fn named<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> std::result::Result<Vec<(Word, T)>, D::Error> {
    named_entries(input, |name, entry| (name, entry))
}

pub(super) fn read(source: Source) -> Result<Graph> {
    #[derive(Deserialize)]
    struct Version {
        format: Option<Placed<u32>>,
    }
    let Version { format } = FileKind::Program.read(&source, Source::parse_toml)?;
    require_known_format("program file", &source, format.as_ref())?;
    let file: File = FileKind::Program.read(&source, Source::parse_toml)?;
    require_at_most(file.tasks.len() as u64, limits::TASKS, "tasks in the program")?;
    require_at_most(file.messages.len() as u64, limits::MESSAGES, "messages in the program")?;

    let mut reader = Reader { source: &source, by_name: HashMap::new(), faults: Vec::new() };
    if file.tasks.is_empty() {
        let fault = Diagnostic::error("empty", format!("{} has no task", source.name));
        reader
            .faults
            .push(fault.help("add one under [tasks], such as `fft = { us = { dsp = 90 } }`"));
    }
    let tasks: Vec<Task> = file.tasks.into_iter().map(|it| reader.task(it.0, it.1)).collect();
    let messages = file.messages.iter().filter_map(|it| reader.message(it, &tasks)).collect();
    Error::unless_empty(ErrorKind::Input, reader.faults)?;
    Ok(Graph { source, tasks, messages })
}

struct Reader<'a> {
    source: &'a Source,
    /// Each task's index, by its name in lower case.
    by_name: HashMap<String, usize>,
    faults: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn report(&mut self, span: Range<usize>, fault: impl FnOnce() -> Diagnostic) {
        if self.faults.len() < FAULTS_SHOWN {
            self.faults.push(fault().at(self.source.excerpt(span), ""));
        }
    }

    fn task(&mut self, name: Word, entry: TaskEntry) -> Task {
        let is_fit = (1..=NAME_BYTES).contains(&name.value.len());
        if !is_fit || name.value.contains(char::is_control) {
            self.report(name.span(), || {
                Diagnostic::error("bad-name", "this cannot be the name of a task")
                    .help(format!("use 1 to {NAME_BYTES} bytes, and no control character"))
            });
        }
        let index = self.by_name.len();
        if self.by_name.insert(folded(&name), index).is_some() {
            self.report(name.span(), || {
                Diagnostic::error("duplicate-name", format!("two tasks are named `{name}`"))
                    .help("rename one; letter case does not tell tasks apart")
            });
        }
        if entry.us.is_empty() {
            self.report(name.span(), || {
                Diagnostic::error(
                    "missing-key",
                    format!("`{name}` has no time on any kind of endpoint"),
                )
                .help("give one, such as `us = { dsp = 90 }`")
            });
        }
        let mut times = HashMap::new();
        for (kind, time) in &entry.us {
            if !(0.0..=limits::TASK_MICROSECONDS).contains(&time.value) {
                self.report(time.span(), || {
                    Diagnostic::error("out-of-range", format!("a task cannot take {time} us"))
                        .help(format!("use from 0 to {} microseconds", limits::TASK_MICROSECONDS))
                });
            }
            if times.insert(folded(kind), picoseconds(time.value)).is_some() {
                self.report(kind.span(), || {
                    Diagnostic::error(
                        "duplicate-name",
                        format!("`{name}` has two times on `{kind}`"),
                    )
                    .help("remove one; letter case does not tell kinds apart")
                });
            }
        }
        let mut times = Vec::from_iter(times);
        times.sort();
        Task { name, times, pin: entry.on }
    }

    fn message(&mut self, entry: &MessageEntry, tasks: &[Task]) -> Option<Message> {
        let [from, to] = [&entry.from, &entry.to].map(|name| self.task_named(name, tasks));
        let bytes = self.number("bytes", Some(&entry.bytes), 0..=limits::BYTES);
        let produce = self.number("produce", entry.produce.as_ref(), 1..=limits::TOKENS);
        let consume = self.number("consume", entry.consume.as_ref(), 1..=limits::TOKENS);
        let initial = self.number("initial", entry.initial.as_ref(), 0..=limits::TOKENS);
        let span = entry.from.span();
        Some(Message { from: from?, to: to?, bytes, produce, consume, initial, span })
    }

    fn task_named(&mut self, name: &Word, tasks: &[Task]) -> Option<usize> {
        let task = self.by_name.get(&folded(name)).copied();
        if task.is_none() {
            self.report(name.span(), || {
                let names = tasks.iter().map(|task| task.name.value.as_str());
                Diagnostic::error("unknown-name", format!("no task is named `{name}`"))
                    .help(suggest(&name.value, names, "declare it under [tasks]"))
            });
        }
        task
    }

    /// Reads a number that has to be in `range`. Its default is the least value that it may have.
    fn number(&mut self, key: &str, number: Option<&Number>, range: RangeInclusive<u64>) -> u64 {
        let (least, most) = (*range.start(), *range.end());
        let Some(number) = number else { return least };
        u64::try_from(number.value).ok().filter(|it| range.contains(it)).unwrap_or_else(|| {
            self.report(number.span(), || {
                Diagnostic::error("out-of-range", format!("`{key}` cannot be {number}"))
                    .help(format!("use a whole number from {least} to {most}"))
            });
            least
        })
    }
}

fn folded(word: &Word) -> String {
    word.value.trim().to_lowercase()
}
