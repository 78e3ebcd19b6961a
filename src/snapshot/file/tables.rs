//! The lines of a snapshot that give one switch's settings. `restore` writes these into registers,
//! so each is checked against what the chip has.

use super::UNKNOWN;
use super::read::{Parsed, at_line};
use super::words::{first_word, parse_ports, parse_range, parse_value, setting_of, setting_parts};
use crate::chip::{Chip, Image, Setting, Value};
use crate::error::Diagnostic;
use crate::fabric::PortSet;
use crate::text::Line;

/// One line, which gives a value to a range of settings.
struct Assignment<'a> {
    line: Line<'a>,
    first: Setting,
    /// The number of the last setting.
    last: Option<u16>,
    /// None stands for all inputs.
    inputs: Option<PortSet>,
    value: Value,
}

/// The lines below one `switch` line.
pub(super) struct Section<'a> {
    heading: Line<'a>,
    assignments: Vec<Assignment<'a>>,
    /// It holds only the `other` lines until `into_image` adds the assignments.
    image: Image,
    /// Whether a setting that serves the whole chip is unknown. If one is, they all are.
    pub hides_shared_registers: bool,
    pub unconfirmed_inputs: PortSet,
}

impl<'a> Section<'a> {
    pub fn new(heading: Line<'a>) -> Self {
        Self {
            heading,
            assignments: Vec::new(),
            image: Image::default(),
            hides_shared_registers: false,
            unconfirmed_inputs: PortSet::default(),
        }
    }

    /// Takes `SETTING [NUMBER[-NUMBER]] [from PORTS]: VALUE`. Returns how many values that stands for.
    pub fn add(&mut self, chip: &Chip, line: Line<'a>) -> Parsed<usize> {
        let syntax = |cause: String| {
            Diagnostic::error("syntax", cause)
                .help("write it as `default: drop` or `entry 0x10-0x1f from 2, 4-6: port 3`")
        };
        let text = line.code().to_lowercase();
        let (key, value) =
            text.split_once(':').ok_or_else(|| syntax("the line has no `:`".into()))?;
        let (settings, inputs) =
            key.split_once("from").map_or((key, None), |it| (it.0, Some(it.1)));
        let (word, numbers) = first_word(settings);
        let value = match (value.trim(), word, inputs.and_then(parse_ports)) {
            (UNKNOWN, "table", Some(inputs))
                if chip.facts.hides_port_tables && numbers.is_empty() =>
            {
                self.unconfirmed_inputs = self.unconfirmed_inputs.union(inputs);
                return Ok(0);
            }
            (UNKNOWN, "default" | "group", _) if chip.default_entry_may_drop() => {
                self.hides_shared_registers = true;
                if word == "default" { Value::Drop } else { Value::Off }
            }
            (value, ..) => {
                parse_value(value).ok_or_else(|| syntax(format!("`{value}` is not a value")))?
            }
        };
        if numbers == "other" && inputs.is_none() {
            return self.add_rest(chip, word, value).map(|()| 0);
        }
        let range = parse_range(numbers);
        let [first, last] = [range.map(|it| it.0), range.map(|it| it.1)];
        let is_well_formed = range.is_some() || numbers.is_empty();
        let setting =
            if is_well_formed { setting_of(word, last).and(setting_of(word, first)) } else { None };
        let setting = setting
            .ok_or_else(|| syntax(format!("`{}` is not a setting of a switch", settings.trim())))?;
        let ports = |text: &str| {
            let ports = parse_ports(text).filter(|ports| !ports.is_empty());
            ports.ok_or_else(|| syntax(format!("`{}` is not a list of ports", text.trim())))
        };
        let inputs = inputs.map(ports).transpose()?;
        inputs.map_or(Ok(()), |inputs| require_own_copies(chip, setting, inputs))?;
        self.assignments.push(Assignment { line, first: setting, last, inputs, value });
        let count = range.map_or(1, |(first, last)| usize::from(last - first) + 1);
        Ok(count * inputs.map_or(1, |inputs| inputs.len()))
    }

    fn add_rest(&mut self, chip: &Chip, word: &str, value: Value) -> Parsed<()> {
        let has_associations = chip.has_setting(&self.image, 0, Setting::Association(0));
        let rest = &mut self.image.defaults;
        match (word, value) {
            ("entry", Value::Drop) if chip.facts.has_entry_for_every_id => {
                rest.entries = Some(value)
            }
            ("association", Value::Off) if has_associations => rest.associations = Some(value),
            _ => {
                return Err(Diagnostic::error("bad-slot", "this switch has no such `other` line").help(
                    "generic-a has `entry other: drop`; it and CPS Gen1 have `association other: off`",
                ));
            }
        }
        Ok(())
    }

    pub fn into_image(mut self, chip: &Chip) -> Parsed<Image> {
        // The modes come first, as the entries that a Tsi57x has depend on them.
        self.assignments.sort_by_key(|it| it.first);
        let rest = std::mem::take(&mut self.image.defaults);
        for assignment in &self.assignments {
            assignment.enter(chip, &mut self.image).map_err(|it| at_line(it, assignment.line))?;
        }
        self.image.defaults = rest;
        for input in chip.linked.iter() {
            let mut settings = chip.reachable_settings(&self.image, input).into_iter();
            if let Some(setting) =
                settings.find(|&setting| self.image.get(setting, input).is_none())
            {
                let cause = format!("no line gives `{}` from input {input}", key(setting));
                let fault = Diagnostic::error("incomplete", cause)
                    .help("packets can use it, so add its line, or dump the fabric again");
                return Err(at_line(fault, self.heading));
            }
        }
        chip.generalise(&mut self.image, &Image::default());
        Ok(self.image)
    }
}

impl Assignment<'_> {
    fn enter(&self, chip: &Chip, image: &mut Image) -> Parsed<()> {
        let ((word, first), value) = (setting_parts(self.first), self.value);
        let others =
            first.zip(self.last).into_iter().flat_map(|(first, last)| (first..=last).skip(1));
        for setting in
            [self.first].into_iter().chain(others.filter_map(|it| setting_of(word, Some(it))))
        {
            for input in self.inputs.unwrap_or(chip.linked).iter() {
                if !chip.has_setting(image, input, setting) {
                    let cause = format!("this switch has no `{}`", key(setting));
                    return Err(Diagnostic::error("bad-slot", cause)
                        .help("remove it, or check the switch's model and its `mode` and `home`"));
                } else if !chip.can_hold(image, input, setting, value) {
                    let cause = format!("`{}` of this switch cannot hold `{value}`", key(setting));
                    let remedy =
                        format!("docs/auditing.md lists the values; its ports are {}", chip.ports);
                    return Err(Diagnostic::error("bad-value", cause).help(remedy));
                } else if image.get(setting, input).is_some() {
                    let cause = format!("`{}` from input {input} is given twice", key(setting));
                    return Err(Diagnostic::error("duplicate", cause)
                        .help("split the range or the list of inputs, so that one line gives it"));
                }
            }
            match self.inputs {
                Some(inputs) => {
                    inputs.iter().for_each(|it| image.set(setting, Some(it), Some(value)))
                }
                None => image.set(setting, None, Some(value)),
            }
        }
        Ok(())
    }
}

fn require_own_copies(chip: &Chip, setting: Setting, inputs: PortSet) -> Parsed<()> {
    if !chip.is_per_input(setting) {
        let cause = format!("this switch has one `{}` for all its inputs", key(setting));
        return Err(Diagnostic::error("bad-slot", cause).help("remove `from` and its ports"));
    }
    inputs.minus(chip.linked).iter().next().map_or(Ok(()), |port| {
        Err(Diagnostic::error("unlinked-port", format!("port {port} of this switch has no link"))
            .help(format!("its linked ports are {}", chip.linked)))
    })
}

fn key(setting: Setting) -> String {
    match (setting, setting_parts(setting)) {
        (_, (word, None)) => word.to_owned(),
        (Setting::Mask(_) | Setting::GroupId(_), (word, Some(mask))) => format!("{word} {mask}"),
        (_, (word, Some(number))) => format!("{word} {number:#04x}"),
    }
}
