//! The words of a snapshot file. They are part of its format.

use crate::chip::{Setting, Value};
use crate::device::Condition;
use crate::fabric::{Port, PortSet};
use crate::text::parse_number;

/// Each condition of a port, with its word in the file.
pub(super) const CONDITIONS: [(Condition, &str); 11] = [
    (Condition::Down, "down"),
    (Condition::Disabled, "disabled"),
    (Condition::LockedOut, "locked-out"),
    (Condition::ErrorStopped, "error-stopped"),
    (Condition::PortError, "port-error"),
    (Condition::Silent, "silent"),
    (Condition::Miswired, "miswired"),
    (Condition::InputOff, "input-off"),
    (Condition::OutputOff, "output-off"),
    (Condition::DataOff, "data-off"),
    (Condition::MaintenanceOff, "maintenance-off"),
];

pub(super) fn condition_word(condition: Condition) -> &'static str {
    CONDITIONS.iter().find(|row| row.0 == condition).expect("each condition has a row").1
}

pub(super) const SETTING_WORDS: [&str; 11] = [
    "mode",
    "home",
    "default",
    "filter",
    "echo",
    "mask",
    "group",
    "entry",
    "domain",
    "association",
    "table",
];

/// A setting's word, and its number if there are many of its kind.
pub(super) fn setting_parts(setting: Setting) -> (&'static str, Option<u16>) {
    match setting {
        Setting::Mode => ("mode", None),
        Setting::LocalDomain => ("home", None),
        Setting::Default => ("default", None),
        Setting::Filter => ("filter", None),
        Setting::SelfMulticast => ("echo", None),
        Setting::Mask(mask) => ("mask", Some(mask)),
        Setting::GroupId(mask) => ("group", Some(mask)),
        Setting::Entry(at) => ("entry", Some(at)),
        Setting::Domain(high) => ("domain", Some(high.into())),
        Setting::Association(id) => ("association", Some(id)),
    }
}

pub(super) fn setting_of(word: &str, number: Option<u16>) -> Option<Setting> {
    let at = number.unwrap_or_default();
    let plain = [
        Setting::Mode,
        Setting::LocalDomain,
        Setting::Default,
        Setting::Filter,
        Setting::SelfMulticast,
    ];
    let numbered = [Setting::Mask, Setting::GroupId, Setting::Entry, Setting::Association]
        .map(|kind| kind(at));
    let mut settings =
        plain.into_iter().chain(numbered).chain(at.try_into().ok().map(Setting::Domain));
    settings.find(|&setting| setting_parts(setting) == (word, number))
}

/// `0x10`, or `0x10-0x1f` for a range.
pub(super) fn parse_range(text: &str) -> Option<(u16, u16)> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let (first, last) = (parse_number(first.trim())?, parse_number(last.trim())?);
    (first <= last).then_some((first, last))
}

/// What `PortSet` prints.
pub(super) fn parse_ports(text: &str) -> Option<PortSet> {
    let mut ports = PortSet::default();
    if text.trim() == "none" {
        return Some(ports);
    }
    for part in text.split(',') {
        let (first, last) = parse_range(part)?;
        (Port::try_from(first).ok()?..=Port::try_from(last).ok()?).for_each(|it| ports.insert(it));
    }
    Some(ports)
}

/// What `Value` prints.
pub(super) fn parse_value(text: &str) -> Option<Value> {
    Some(match first_word(text) {
        ("port", port) => Value::Port(parse_number(port)?),
        ("mask", mask) => Value::Mask(parse_number(mask)?),
        ("table", table) => Value::Table(parse_number(table)?),
        ("ports", ports) => Value::Ports(parse_ports(ports)?),
        ("domain", domain) => Value::Domain(parse_number(domain)?),
        ("id", id) => Value::Id(parse_number(id)?),
        ("raw", raw) => Value::Raw(parse_number(raw)?),
        ("drop", "") => Value::Drop,
        ("default", "") => Value::Default,
        ("flat", "") => Value::Flat,
        ("hierarchical", "") => Value::Hierarchical,
        ("on", "") => Value::On,
        ("off", "") => Value::Off,
        _ => return None,
    })
}

/// The first word and the rest, both trimmed.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    (word, rest.trim_start())
}
