//! The `SWITCH` statement, with its ports and tables.

use super::{ID_LIST, Parser};
use crate::error::Diagnostic;
use crate::fabric::{IdWidth, Port, PortSet};
use crate::import::conf::tokens::{self, Parsed, Place};
use crate::import::conf::{Action, ByWidth, Entry, Ids, SwitchPart, Tables};
use crate::limits;

const ITEMS: [&str; 7] = ["PORT", "ROUTING_TABLE", "DESTID", "RANGE", "DFLTPORT", "MCMASK", "END"];
const PORT_FORM: &str = "a port is 0 to 23, and a leading 0 makes it octal";

/// The table that the last `ROUTING_TABLE` named.
#[derive(Clone, Copy)]
struct Selection {
    width: IdWidth,
    input: Option<Port>,
}

impl Parser<'_> {
    pub(super) fn switch(&mut self) -> Parsed<()> {
        let (kind, kind_place) = (self.tokens.word("the type of the switch")?, self.tokens.place);
        let mut switch = self.declaration()?;
        switch.ids = self.switch_ids()?;
        switch.tag = self.tokens.hexadecimal("a component tag")?;
        let mut tables: ByWidth<Tables> = ByWidth::default();
        let mut selection = None;
        loop {
            let item = self.tokens.keyword("an item of the switch or `END`", ITEMS)?;
            match (item, selection) {
                ("END", _) => break,
                ("PORT", _) => {
                    let port = self.tokens.decimal("a port number")?;
                    switch.ports.insert(port, self.port_settings()?);
                }
                ("ROUTING_TABLE", _) => selection = Some(self.select(&mut tables)?),
                (_, Some(chosen)) => self.table_item(item, chosen, &mut tables[chosen.width])?,
                (_, None) => {
                    return Err((self.tokens.fault("syntax", format!("{item} is in no table")))
                        .help("put `ROUTING_TABLE dev08 GLOBAL` before it"));
                }
            }
        }
        switch.switch = Some(SwitchPart { kind, kind_place, tables });
        self.conf.devices.push(switch);
        Ok(())
    }

    /// One ID, or a list closed by `END`, as on the daemon's branch `more_dev16`.
    fn switch_ids(&mut self) -> Parsed<Ids> {
        if self.tokens.has_ahead(0, &["END"]) || self.tokens.has_ahead(3, &ID_LIST) {
            return self.ids();
        }
        // The daemon takes the ID for one of the size that it runs with, whatever stands here.
        self.tokens.keyword("an ID size", ["dev08", "dev16", "dev32"])?;
        let id = (self.tokens.hexadecimal("an ID")?, self.tokens.place);
        self.tokens.decimal::<u8>("a hop count up to 255")?;
        Ok(ByWidth([Some(id); 2]))
    }

    fn select(&mut self, tables: &mut ByWidth<Tables>) -> Parsed<Selection> {
        let start = self.tokens.place;
        let width = self.width()?;
        let input = self.port_or("GLOBAL")?;
        tables[width].open(input, start.through(self.tokens.place));
        Ok(Selection { width, input })
    }

    fn table_item(&mut self, item: &str, chosen: Selection, tables: &mut Tables) -> Parsed<()> {
        let start = self.tokens.place;
        let table = tables.table(chosen.input, start);
        match item {
            "DFLTPORT" => table.default = self.entry(start)?,
            "MCMASK" => {
                let number = self.tokens.decimal("a mask number up to 255")?;
                let mut ports = PortSet::default();
                while let Some(port) = self.port_or("END")? {
                    ports.insert(port);
                }
                table.masks.insert(number, (ports, start.through(self.tokens.place)));
            }
            _ => {
                let one = self.destination(chosen.width)?;
                let other = if item == "RANGE" { self.destination(chosen.width)? } else { one };
                let (ids, entry) = (one.min(other)..=one.max(other), self.entry(start)?);
                if !table.assign(chosen.width, ids.clone(), entry) {
                    self.warn_of_idle_range(entry.place);
                } else if matches!(entry.action, Action::Mask(_)) {
                    tables.multicast_ids.push(ids);
                }
            }
        }
        Ok(())
    }

    fn warn_of_idle_range(&mut self, place: Place) {
        if self.conf.warnings.len() < limits::FAULTS_SHOWN {
            let warning =
                Diagnostic::warning("idle-range", "the daemon sets no entry for this range")
                    .at(self.conf.excerpt(place), "")
                    .note("it fills the low bytes from that of the first ID up to that of the last")
                    .help("this is a fault if those IDs are in use; split the range where the high byte changes");
            self.conf.warnings.push(warning);
        }
    }

    fn destination(&mut self, width: IdWidth) -> Parsed<u16> {
        const WANTED: &str = "an ID or ENDPOINT.0";
        let word = self.tokens.word(WANTED)?;
        let id = if word.contains('.') {
            let device = &self.conf.devices[self.end(word)?.0];
            let id = if device.switch.is_none() { device.ids[width] } else { None };
            let id = id.ok_or_else(|| {
                let message =
                    format!("`{word}` is no endpoint with an ID of {} bits", width.bits());
                self.tokens.fault("missing-id", message).help("give it one, or write the ID here")
            })?;
            id.0
        } else {
            let remedy = "write an ID in hexadecimal, or an endpoint's name with `.0`";
            tokens::hexadecimal(word).ok_or_else(|| self.tokens.unexpected(WANTED, word, remedy))?
        };
        u16::try_from(id).ok().filter(|&id| id <= width.all_ones()).ok_or_else(|| {
            let message = format!("ID {id:#x} does not fit in {} bits", width.bits());
            self.tokens.fault("id-too-wide", message).help("IDs are hexadecimal, even without 0x")
        })
    }

    /// The route at the end of the statement that began at `start`.
    fn entry(&mut self, start: Place) -> Parsed<Entry> {
        const WANTED: &str = "a port, `MC`, `NEXT_BYTE`, `DEFAULT` or `DROP`";
        let plain =
            [("NEXT_BYTE", Action::NextByte), ("DEFAULT", Action::Default), ("DROP", Action::Drop)];
        let word = self.tokens.word(WANTED)?;
        let action = if word.eq_ignore_ascii_case("MC") {
            Action::Mask(self.tokens.decimal("a mask number up to 255")?)
        } else {
            (tokens::meaning(word, &plain).or(tokens::port(word).map(Action::Port)))
                .ok_or_else(|| self.tokens.unexpected(WANTED, word, PORT_FORM))?
        };
        Ok(Entry { action, place: start.through(self.tokens.place) })
    }

    /// None for the keyword.
    fn port_or(&mut self, keyword: &str) -> Parsed<Option<Port>> {
        let wanted = format!("a port or `{keyword}`");
        match self.tokens.word(&wanted)? {
            word if word.eq_ignore_ascii_case(keyword) => Ok(None),
            word => (tokens::port(word).map(Some))
                .ok_or_else(|| self.tokens.unexpected(&wanted, word, PORT_FORM)),
        }
    }
}
