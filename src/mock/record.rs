//! The text of a mock file (docs/mock.md).

use std::io::{self, BufRead, Write};

use super::Mock;
use super::counters::{Counted, Tick};
use super::event::{Event, Stop};
use super::links::Condition;
use super::loss::port_name;
use super::maintenance::Leg;
use super::port::LinkState;
use super::{forwarding, garbage};
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::Fabric;
use crate::limits::{LINE_BYTES, TOML_BYTES};
use crate::text::{Line, Lines, newer_format, parse_number};
use crate::transport::is_register_offset;

const FORMAT: u32 = 1;
const MAGIC: &str = "rioroute-mock";
/// Starts each line of the fabric's description.
const MARGIN: char = '|';

pub(super) fn write_header(
    out: &mut dyn Write,
    fabric: &Fabric,
    garbage: Option<u64>,
) -> io::Result<()> {
    writeln!(out, "{MAGIC} {FORMAT}")?;
    for line in fabric.description().to_string().lines() {
        // Only a group's list of names can be too long for a line, and names hold no spaces.
        if line.len() < LINE_BYTES / 2 {
            writeln!(out, "{MARGIN}{line}")?;
        } else {
            line.split_inclusive(", ").try_for_each(|part| writeln!(out, "{MARGIN}{part}"))?;
        }
    }
    let Some(seed) = garbage else { return writeln!(out, "start reset") };
    writeln!(out, "start garbage {seed}")?;
    garbage::writes(fabric, seed).into_iter().try_for_each(|write| write_event(out, fabric, write))
}

pub(super) fn write_event(out: &mut dyn Write, fabric: &Fabric, event: Event) -> io::Result<()> {
    let port = |end| port_name(fabric, end);
    match event {
        Event::Write { device, offset, value } => {
            writeln!(out, "write {} {offset:#x} {value:#x}", fabric.name(device))
        }
        Event::Read { device, offset } => writeln!(out, "read {} {offset:#x}", fabric.name(device)),
        Event::Link(end, Condition::Sound) => writeln!(out, "mend {}", port(end)),
        Event::Link(end, Condition::Cut) => writeln!(out, "cut {}", port(end)),
        Event::Link(end, Condition::Training(polls)) => {
            writeln!(out, "train {} {polls}", port(end))
        }
        Event::Stop(end, Stop::Output) => writeln!(out, "stop {}", port(end)),
        Event::Stop(end, Stop::Input) => writeln!(out, "stop {} input", port(end)),
        Event::Stop(end, Stop::PortError) => writeln!(out, "stop {} port-error", port(end)),
        Event::AckIds(end, link) => writeln!(out, "link {} {}", port(end), link_words(link)),
        Event::Tick(Tick { end, is_sent, what, times }) => {
            let (_, what) = Counted::WORDS[what as usize];
            let direction = if is_sent { "sent" } else { "received" };
            writeln!(out, "count {} {direction} {what} {times}", port(end))
        }
        Event::Power(end, true) => writeln!(out, "power-up {}", port(end)),
        Event::Power(end, false) => writeln!(out, "power-down {}", port(end)),
        Event::Reboot(device) => writeln!(out, "reboot {}", fabric.name(device)),
        Event::Lose(Leg::Request, later) => writeln!(out, "lose request {later}"),
        Event::Lose(Leg::Response, later) => writeln!(out, "lose response {later}"),
        Event::Request => writeln!(out, "request"),
        Event::Swap(one, other) => writeln!(out, "swap {} {}", port(one), port(other)),
        Event::Reset(device) => writeln!(out, "reset {}", fabric.name(device)),
        Event::Remove(device) => writeln!(out, "remove {}", fabric.name(device)),
        Event::Forward { device, entry, words: [wide, narrow] } => {
            writeln!(out, "forward {} {entry} {wide:#x} {narrow:#x}", fabric.name(device))
        }
        Event::SetUp => writeln!(out, "set-up"),
    }
}

fn link_words(link: LinkState) -> String {
    let LinkState { inbound, outstanding, errors, detected, captured, .. } = link;
    let [kept, halted] = [link.has_unacknowledged, link.is_halted].map(u8::from);
    format!("{inbound} {outstanding} {kept} {halted} {errors:#x} {detected:#x} {captured:#x}")
}

fn read_link(words: [&str; 7]) -> Option<LinkState> {
    let [inbound, outstanding, kept, halted, errors, detected, captured] = words;
    let ack_id = |word| parse_number(word).filter(|&it: &u16| it <= 0xfff);
    Some(LinkState {
        inbound: ack_id(inbound)?,
        outstanding: ack_id(outstanding)?,
        has_unacknowledged: parse_number::<u8>(kept)? != 0,
        is_halted: parse_number::<u8>(halted)? != 0,
        errors: parse_number(errors)?,
        detected: parse_number(detected)?,
        captured: parse_number(captured)?,
    })
}

pub(super) fn read_file(name: &str, text: impl BufRead) -> Result<Mock> {
    let mut lines = Lines::new(name, text);
    require_format(name, lines.next_line()?)?;
    let mut mock = read_start(name, &mut lines)?;
    replay_events(&mut mock, name, &mut lines).map(|()| mock)
}

pub(super) fn replay_events(
    mock: &mut Mock,
    name: &str,
    lines: &mut Lines<impl BufRead>,
) -> Result<()> {
    while let Some(line) = lines.next_line()? {
        if !line.text.trim().is_empty() {
            mock.happen(read_event(mock, line.text).ok_or_else(|| damaged(name, Some(line)))?);
        }
    }
    Ok(())
}

/// Judges what follows the last line end of a file. A killed process can leave half a line, whose
/// access was never answered, so that is dropped. But a fault such as `cut a:1` may have been typed
/// in an editor, and it could also be the start of `cut a:10`.
pub(super) fn check_unfinished_line(name: &str, text: &str) -> Result<()> {
    let text = text.trim();
    let is_from_access = |word: &&str| text.starts_with(word) || word.starts_with(text);
    if ["write", "read", "request", "link", "count"].iter().any(is_from_access) {
        if !text.is_empty() {
            log::warn!("the last line of {name} is ignored, because it is unfinished: {text}");
        }
        return Ok(());
    }
    let cause = format!("the last line of the mock file {name} has no line end: `{text}`");
    Err(Diagnostic::error("damaged-mock", cause)
        .help("add a line end if the line is complete, and otherwise delete the line")
        .into_input_error())
}

fn require_format(name: &str, line: Option<Line<'_>>) -> Result<()> {
    let format = line.and_then(|line| parse_number(line.text.trim().strip_prefix(MAGIC)?.trim()));
    let fault = match format {
        Some(FORMAT) => return Ok(()),
        Some(other) => newer_format("mock file", other, FORMAT),
        None => Diagnostic::error("not-a-mock", format!("{name} is not a mock file"))
            .help("`rioroute mock new FABRIC -o FILE` makes one from a fabric file"),
    };
    Err(fault.at(line.map(|line| line.excerpt(line.text)), "").into_input_error())
}

fn read_start(name: &str, lines: &mut Lines<impl BufRead>) -> Result<Mock> {
    // The empty lines keep the line numbers of a diagnostic right.
    let mut description = String::from("\n");
    loop {
        let line = lines.next_line()?.ok_or_else(|| damaged(name, None))?;
        let text = line.text.trim();
        if (text.is_empty() || text.starts_with(MARGIN)) && description.len() <= TOML_BYTES {
            description.extend([text.trim_start_matches(MARGIN), "\n"]);
            continue;
        }
        let words: Vec<&str> = text.split_whitespace().collect();
        let fabric = || Fabric::parse(name, &description);
        return match (&words[..], words.last().and_then(|seed| parse_number(seed))) {
            (["start", "reset"], _) => Ok(Mock::new(&fabric()?)),
            (["start", "garbage", _], Some(seed)) => {
                fabric().map(|it| Mock::of(&it, garbage::chips(&it, seed)))
            }
            _ => Err(damaged(name, Some(line))),
        };
    }
}

fn read_event(mock: &Mock, text: &str) -> Option<Event> {
    let device = |name: &str| mock.fabric.find(name);
    let port = |name: &str| mock.port_named(name).ok();
    let offset = |word: &str| parse_number(word).filter(|&it| is_register_offset(it));
    let mut words = text.split_whitespace();
    Some(match std::array::from_fn::<_, 10, _>(|_| words.next().unwrap_or_default()) {
        ["write", name, at, value, "", ..] => {
            Event::Write { device: device(name)?, offset: offset(at)?, value: parse_number(value)? }
        }
        ["read", name, at, "", ..] => Event::Read { device: device(name)?, offset: offset(at)? },
        ["mend", name, "", ..] => Event::Link(port(name)?, Condition::Sound),
        ["cut", name, "", ..] => Event::Link(port(name)?, Condition::Cut),
        ["train", name, polls, "", ..] => {
            Event::Link(port(name)?, Condition::after_polls(parse_number(polls)?))
        }
        ["stop", name, "", ..] => Event::Stop(port(name)?, Stop::Output),
        ["stop", name, "input", "", ..] => Event::Stop(port(name)?, Stop::Input),
        ["stop", name, "port-error", "", ..] => Event::Stop(port(name)?, Stop::PortError),
        ["link", name, state @ .., ""] => {
            Event::AckIds(mock.any_port_named(name).ok()?, read_link(state)?)
        }
        ["count", name, direction @ ("received" | "sent"), what, times, "", ..] => {
            Event::Tick(Tick {
                end: mock.any_port_named(name).ok()?,
                is_sent: direction == "sent",
                what: Counted::WORDS.into_iter().find(|it| it.1 == what)?.0,
                times: parse_number(times)?,
            })
        }
        ["power-up", name, "", ..] => Event::Power(mock.tsi_port_named(name).ok()?, true),
        ["power-down", name, "", ..] => Event::Power(mock.tsi_port_named(name).ok()?, false),
        ["reboot", name, "", ..] => Event::Reboot(mock.present_device(name).ok()?),
        ["lose", "request", later, "", ..] => Event::Lose(Leg::Request, parse_number(later)?),
        ["lose", "response", later, "", ..] => Event::Lose(Leg::Response, parse_number(later)?),
        ["request", "", ..] => Event::Request,
        ["swap", one, other, "", ..] => Event::Swap(port(one)?, port(other)?),
        ["reset", name, "", ..] => Event::Reset(device(name)?),
        ["remove", name, "", ..] => {
            let may_lose_host = mock.fabric.hosts.len() > 1 || !mock.fabric.has_host();
            Event::Remove(device(name).filter(|&it| may_lose_host || it != mock.fabric.host)?)
        }
        ["forward", name, entry, wide, narrow, "", ..] => Event::Forward {
            device: device(name).filter(|&it| mock.fabric.is_forwarder(it))?,
            entry: parse_number(entry).filter(|&entry| entry < forwarding::ENTRIES)?,
            words: [parse_number(wide)?, parse_number(narrow)?],
        },
        ["set-up", "", ..] => Event::SetUp,
        _ => return None,
    })
}

fn damaged(name: &str, line: Option<Line<'_>>) -> Error {
    let (cause, remedy) = match line {
        Some(_) => {
            ("has a line that cannot be understood", "correct or delete that line, or start")
        }
        None => ("is cut short", "start"),
    };
    Diagnostic::error("damaged-mock", format!("the mock file {name} {cause}"))
        .at(line.map(|line| line.excerpt(line.text)), "")
        .help(format!("{remedy} again with `rioroute mock new`"))
        .into_input_error()
}
