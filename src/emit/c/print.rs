//! Filling in the template.
//!
//! In `template.c`, a line `//put NAME` stands for generated text. The lines from `//if FEATURE` to
//! `//end`, and a line that ends in `//FEATURE`, are printed only if the procedure has that feature.

use std::io::{self, Write};

use super::Firmware;
use super::fold::{Manner, Source, Strand};
use super::forms::{Form, NAMES_IN_A_STRING};
use super::rows::{Line, Row};
use super::steps::Guard;
use crate::chip::PortField;
use crate::emit::printable::{c_comment, c_string};
use crate::plan::Member;
use crate::transport::Target;

const TEMPLATE: &str = include_str!("template.c");

impl Firmware {
    pub(super) fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let has = |feature: &str| match feature {
            "targets" => self.procedure.has_targets || self.procedure.names_switches,
            "packets" => self.procedure.has_targets,
            "switches" => self.procedure.names_switches,
            "checks" => self.procedure.can_read_back,
            "skips" => self.procedure.can_skip(),
            _ => unreachable!("the template names no other feature"),
        };
        let mut is_wanted = true;
        for line in TEMPLATE.lines() {
            if let Some(feature) = line.strip_prefix("//if ") {
                is_wanted = has(feature);
            } else if line == "//end" {
                is_wanted = true;
            } else if let (true, Some(name)) = (is_wanted, line.strip_prefix("//put ")) {
                self.put(name, out)?;
            } else if is_wanted {
                match line.rsplit_once(" //") {
                    Some((_, feature)) if !has(feature) => {}
                    Some((code, _)) => writeln!(out, "{code}")?,
                    None => writeln!(out, "{line}")?,
                }
            }
        }
        Ok(())
    }

    fn put(&self, name: &str, out: &mut dyn Write) -> io::Result<()> {
        let (procedure, table, layout) = (&self.procedure, &self.table, &self.layout);
        match name {
            "id_bits" => writeln!(out, "#define RIOROUTE_ID_BITS {}", procedure.width.bits()),
            "wait" => writeln!(out, "#define RIOROUTE_POLL_MICROSECONDS {}ul", table.wait),
            "widths" => {
                for (name, bytes) in [("INDEX", layout.index_bytes), ("PLACE", layout.place_bytes)]
                {
                    writeln!(out, "#define RR_{name} RR_{bytes}\n#define RR_{name}_BYTES {bytes}")?;
                }
                writeln!(out, "#define RR_ID RR_{}", procedure.width.bits() / 8)?;
                writeln!(out, "#define RR_DEVICE_COUNT {}", procedure.members.len())?;
                writeln!(out, "typedef uint{}_t rioroute_index;", 8 * layout.index_bytes)
            }
            "switch_list" => {
                let members = procedure.members.iter().enumerate();
                for (number, _) in members.filter(|it| it.1.chip.is_some()) {
                    writeln!(out, " *   {number}: {}", self.name(number))?;
                }
                Ok(())
            }
            "addresses" => {
                for (number, member) in procedure.members.iter().enumerate() {
                    let (bus, address) = member.i2c.map_or((0, 0), |it| (it.bus, it.address));
                    writeln!(out, "    {{{bus}, {address:#04x}}}, /* {} */", self.name(number))?;
                }
                writeln!(out, "    {{0, 0}}")
            }
            "devices" => self.put_devices(out),
            "ports" => {
                for member in &procedure.members {
                    for &(port, device) in &member.doubtful_ports {
                        let (own, other) = (c_comment(&member.name), self.name(device));
                        writeln!(out, "    {{{device}, {port}}}, /* {own} to {other} */")?;
                    }
                }
                writeln!(out, "    {{0, 0}}")
            }
            "names" => {
                for (number, member) in procedure.members.iter().enumerate() {
                    let comma = if (number + 1) % NAMES_IN_A_STRING == 0 { "," } else { "" };
                    writeln!(out, "    \"{}\\0\"{comma} /* {number} */", c_string(&member.name))?;
                }
                writeln!(out, "    \"\"")
            }
            "tags" => {
                for (device, tag) in table.tags.iter().enumerate() {
                    writeln!(out, "    {:#010x}, /* {} */", tag.unwrap_or(0), self.name(device))?;
                }
                writeln!(out, "    0")
            }
            "forms" => {
                for (number, form) in layout.forms.iter().enumerate() {
                    put_form(number, form, out)?;
                }
                writeln!(out, "    {{.kind = RR_WRITE}}")
            }
            "form_macros" => {
                layout.forms.iter().enumerate().try_for_each(|(at, it)| put_form_macro(at, it, out))
            }
            "lists" => writeln!(out, "{}    0", table.lists.text.trim_start_matches('\n')),
            "steps" => self.put_steps(out),
            _ => unreachable!("the template asks for nothing else"),
        }
    }

    fn name(&self, device: usize) -> std::borrow::Cow<'_, str> {
        c_comment(&self.procedure.members[device].name)
    }

    fn put_devices(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut ports = 0;
        for (device, member) in self.procedure.members.iter().enumerate() {
            let Member { is_optional, is_needed, shares_fate, .. } = *member;
            let flags = flags(&[
                (is_optional, "OPTIONAL"),
                (is_needed, "NEEDED"),
                (shares_fate, "ON_CARD"),
            ]);
            let (behind, name) = (member.behind.unwrap_or(device), self.name(device));
            writeln!(out, "    {{{behind}, {ports}, {flags}}}, /* {device}: {name} */")?;
            ports += member.doubtful_ports.len();
        }
        writeln!(out, "    {{0, {ports}, 0}}")
    }

    fn put_steps(&self, out: &mut dyn Write) -> io::Result<()> {
        let (lines, places) = (&self.table.lines, &self.layout.places);
        let mut stage = "";
        for (number, line) in lines.iter().enumerate() {
            if !line.stage.is_empty() && std::mem::replace(&mut stage, line.stage) != line.stage {
                writeln!(out, "\n    /* {stage} */")?;
            }
            let end_of_way = || {
                let length =
                    lines[number..].iter().take_while(|it| it.row != Row::EndOfWay).count();
                places[number + length]
            };
            let (code, remark) = match line.row {
                Row::Accesses { manner, ref strands } => {
                    self.put_accesses(places[number], line, manner, strands, out)?;
                    continue;
                }
                Row::EndOfWay => {
                    writeln!(out, "    /* The way ends here. */")?;
                    continue;
                }
                Row::Site { device, target } => {
                    writeln!(out)?;
                    (self.site(device, target), self.name(device).into_owned())
                }
                Row::AsBefore { from, to } => {
                    let (from, to) = (places[from], places[to]);
                    (
                        format!("AS_BEFORE({from}, {to})"),
                        format!("the steps from {from} up to {to}, again"),
                    )
                }
                Row::Await(it) => (format!("AWAIT({it})"), self.name(it).into_owned()),
                Row::Settle(it) => (format!("SETTLE({it})"), self.name(it).into_owned()),
                Row::Through(it) => (
                    format!("THROUGH({it}, {})", end_of_way()),
                    format!("through {}", self.name(it)),
                ),
                Row::Way(it) => {
                    (format!("WAY({it}, {})", end_of_way()), format!("a way to {}", self.name(it)))
                }
                Row::Checkpoint => (
                    "CHECKPOINT".to_owned(),
                    "start again if a table leads to a skipped device".to_owned(),
                ),
            };
            writeln!(out, "    RR_{code}, /* {}: {remark} */", places[number])?;
        }
        writeln!(out, "\n    RR_END")
    }

    fn site(&self, device: usize, target: Target) -> String {
        let width = self.procedure.width;
        match target {
            Target::Local => format!("LOCAL({device})"),
            Target::Remote { id, hops } if id == width.all_ones() => {
                format!("BY_SPARE_ID({device}, {hops})")
            }
            Target::Remote { id, hops } => format!("BY_ID({device}, {}, {hops})", width.show(id)),
        }
    }

    fn put_accesses(
        &self,
        place: usize,
        line: &Line,
        manner: Manner,
        strands: &[Strand],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let prefix = match manner {
            Manner::Once => None,
            Manner::Guarded(Guard::Link(it)) => {
                Some(format!("OVER_LINK({}, {})", it.other_end, it.blamed))
            }
            Manner::Guarded(Guard::IfSkipped(it)) => Some(format!("IF_SKIPPED({it})")),
            Manner::Repeat { rounds } => Some(format!("REPEAT({}, {rounds})", strands.len())),
            Manner::Tables { rounds, count, distance } => {
                Some(format!("REPEAT_ON_TABLES({rounds}, {count}, {distance:#x})"))
            }
            Manner::Series => Some(format!("SERIES({})", strands.len())),
        };
        if let Some(prefix) = &prefix {
            writeln!(out, "    RR_{prefix}, /* {place} */")?;
        }
        let indent = if prefix.is_some() { "    " } else { "" };
        let mut place = place + self.layout.prefix_bytes(manner);
        for (index, (strand, meaning)) in strands.iter().zip(&line.meanings).enumerate() {
            let value = match strand.source {
                Source::Number => format!("{:#010x}", strand.value),
                Source::Tag => "RR_TAG".to_owned(),
                Source::List { .. } => format!("/* list */ {}", strand.value),
            };
            let name = match manner.has_form(index) {
                true => macro_name(self.layout.form_number(strand), strand),
                false => "RR_LIKEWISE".to_owned(),
            };
            let (offset, meaning) = (strand.offset, c_comment(meaning));
            writeln!(out, "    {indent}{name}({offset:#08x}, {value}), /* {place}: {meaning} */")?;
            place += self.layout.strand_bytes(manner, strands, index);
        }
        Ok(())
    }
}

/// `RR_OPTIONAL | RR_NEEDED`, or `0`.
fn flags(all: &[(bool, &str)]) -> String {
    let names: Vec<String> =
        all.iter().filter(|it| it.0).map(|it| format!("RR_{}", it.1)).collect();
    if names.is_empty() { "0".to_owned() } else { names.join(" | ") }
}

fn macro_name(number: usize, strand: &Strand) -> String {
    let verb = match (strand.shape.is_check, strand.shape.keyword) {
        (true, "expect") => "check",
        (true, _) => "ask",
        (false, keyword) => keyword,
    };
    format!("RR_{}_{number}", verb.to_uppercase())
}

fn put_form(number: usize, form: &Form, out: &mut dyn Write) -> io::Result<()> {
    let Form { base, offset_bytes, value_bytes, shift } = form;
    let (shape, offset, value) = (base.shape, base.offset, base.value);
    let flags = flags(&[
        (shape.reads_back, "READ_BACK"),
        (shape.is_check, "CHECK"),
        (shape.gives_id, "GIVES_ID"),
    ]);
    let source = match base.source {
        Source::Number => "NUMBER".to_owned(),
        Source::Tag => "TAG".to_owned(),
        Source::List { bytes } => format!("LIST_{bytes}"),
    };
    let (ports, code) = match shape.ports {
        Some(PortField::Entries { per_word: 1, drop }) => ("ENTRY", drop),
        Some(PortField::Entries { drop, .. }) => ("FOUR_ENTRIES", drop),
        // The template adds this to a port's number modulo 1024.
        Some(PortField::Bits { first_bit }) => ("PORT_BITS", first_bit.rem_euclid(0x400) as u32),
        _ => ("NO_PORTS", 0),
    };
    let strides = format!("{}, {}", base.offset_stride / 4, base.value_stride >> shift);
    writeln!(out, "    /* {number}: {} */", shape.register)?;
    writeln!(out, "    {{{offset:#08x}, {value:#010x}, {:#010x}, {strides},", shape.mask)?;
    write!(out, "     RR_{}, {flags}, RR_{source}, ", shape.keyword.to_uppercase())?;
    writeln!(out, "{offset_bytes}, {value_bytes}, RR_{ports}, {shift}, {code:#x}}},")
}

fn put_form_macro(number: usize, form: &Form, out: &mut dyn Write) -> io::Result<()> {
    let Form { base, offset_bytes, value_bytes, shift } = form;
    let name = macro_name(number, base);
    write!(out, "#define {name}(offset, value) RR_INDEX(RR_FIRST_FORM + {number})")?;
    if *offset_bytes > 0 {
        write!(out, ", RR_{offset_bytes}(((offset) - {:#x}ul) / 4)", base.offset)?;
    }
    if *value_bytes > 0 {
        write!(out, ", RR_{value_bytes}(((value) - {:#x}ul) >> {shift})", base.value)?;
    }
    writeln!(out)
}
