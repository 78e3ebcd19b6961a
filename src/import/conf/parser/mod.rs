//! The statements of the file, apart from what stands inside a `SWITCH`.

mod switch;

use std::collections::BTreeMap;

use super::tokens::{self, Parsed, Place, Tokens};
use super::{ByWidth, Conf, Connection, Declaration, Ids, PortSettings};
use crate::error::{Diagnostic, Result, suggest};
use crate::fabric::{IdWidth, Port};
use crate::limits;
use crate::text::Source;

const STATEMENTS: [&str; 10] = [
    "ENDPOINT",
    "SWITCH",
    "CONNECT",
    "MPORT",
    "MASTER_INFO",
    "DEV_DIR",
    "DEV_DIR_MTX",
    "AUTO",
    "AUTO16",
    "EOF",
];
/// What may come next in a list of IDs.
const ID_LIST: [&str; 4] = ["dev08", "dev16", "dev32", "END"];
const LANES: [(&str, u32); 6] =
    [("1x", 1), ("2x", 2), ("4x", 4), ("1x_l0", 1), ("1x_l1", 1), ("1x_l2", 1)];
const MEGABAUD: [(&str, u32); 7] = [
    ("1p25", 1250),
    ("2p5", 2500),
    ("3p125", 3125),
    ("5p0", 5000),
    ("6p25", 6250),
    ("10p3", 10_312),
    ("12p5", 12_500),
];
const IDLE_SEQUENCES: [(&str, Option<u8>); 4] =
    [("IDLE1", Some(1)), ("IDLE2", Some(2)), ("IDLE3", Some(3)), ("DFLT", None)];

/// Stops at the first fault, since without line structure the rest has no sure meaning.
pub(in crate::import) fn parse(source: &Source) -> Result<Conf<'_>> {
    if source.holds_nothing("//") {
        let cause = format!("{} is empty, apart from any comments", source.name);
        let fault = Diagnostic::error("empty", cause).help("check that this is the right file");
        return Err(fault.into_input_error());
    }
    let (host_ids, devices, connections, warnings) = Default::default();
    let conf = Conf { source, width: IdWidth::Dev8, host_ids, devices, connections, warnings };
    let mut parser = Parser { tokens: Tokens::new(source), conf, linked: BTreeMap::new() };
    parser.statements().map_err(Diagnostic::into_input_error)?;
    Ok(parser.conf)
}

struct Parser<'s> {
    tokens: Tokens<'s>,
    conf: Conf<'s>,
    linked: BTreeMap<(usize, Port), Place>,
}

impl<'s> Parser<'s> {
    fn statements(&mut self) -> Parsed<()> {
        loop {
            match self.tokens.keyword("a statement or `EOF`", STATEMENTS)? {
                "ENDPOINT" => self.endpoint()?,
                "SWITCH" => self.switch()?,
                "CONNECT" => self.connection()?,
                "MPORT" => self.mport()?,
                "MASTER_INFO" => self.master_info()?,
                "DEV_DIR" | "DEV_DIR_MTX" => _ = self.tokens.word("a name")?,
                "AUTO16" => self.conf.width = IdWidth::Dev16,
                "AUTO" => {}
                _ => return Ok(()),
            }
        }
    }

    fn mport(&mut self) -> Parsed<()> {
        self.tokens.decimal::<u32>("the number of the mport")?;
        let is_master = self.tokens.keyword("a role", ["master", "slave"])? == "master";
        // The daemon's own sample `fmd.conf` has no memory size, and routing needs none.
        if !self.tokens.has_ahead(0, &ID_LIST) {
            self.tokens.keyword("a memory size", ["mem34", "mem50", "mem66"])?;
        }
        let ids = self.ids()?;
        self.refuse_more_than(limits::DAEMON_DEVICES, self.conf.host_ids.len(), "mports")?;
        let rank = if is_master { 0 } else { self.conf.host_ids.len() };
        self.conf.host_ids.insert(rank, ids);
        Ok(())
    }

    /// Its ID is that of the master daemon, which `MPORT` gives again if that is this one.
    fn master_info(&mut self) -> Parsed<()> {
        self.conf.width = self.width()?;
        self.tokens.hexadecimal("the master's ID")?;
        self.tokens.decimal::<u32>("a message channel").map(drop)
    }

    fn endpoint(&mut self) -> Parsed<()> {
        let mut endpoint = self.declaration()?;
        while self.tokens.keyword("`PORT` or `PEND`", ["PORT", "PEND"])? == "PORT" {
            if !endpoint.ports.is_empty() {
                let message = format!("`{}` has a second port", endpoint.name);
                let remedy = "the daemon allows one: add the other to the fabric file afterwards";
                return Err(self.tokens.fault("syntax", message).help(remedy));
            }
            // The daemon calls it port 0, whatever stands here.
            self.tokens.decimal::<u32>("a port number")?;
            endpoint.tag = self.tokens.hexadecimal("a component tag")?;
            endpoint.ports.insert(0, self.port_settings()?);
            endpoint.ids = self.ids()?;
        }
        self.conf.devices.push(endpoint);
        Ok(())
    }

    fn declaration(&mut self) -> Parsed<Declaration<'s>> {
        let (name, place) = (self.tokens.word("a name")?, self.tokens.place);
        self.refuse_more_than(limits::DAEMON_DEVICES, self.conf.devices.len(), "devices")?;
        if let Some(first) = self.conf.devices.iter().find(|device| device.name == name) {
            return Err((self
                .tokens
                .fault("duplicate-name", format!("`{name}` is declared twice")))
            .at(self.conf.excerpt(first.place), "first declared here")
            .help("rename one of them"));
        }
        let (ids, ports) = Default::default();
        Ok(Declaration { name, place, ids, tag: 0, ports, switch: None })
    }

    fn refuse_more_than(&self, limit: usize, count: usize, what: &str) -> Parsed<()> {
        if count < limit {
            return Ok(());
        }
        let message = format!("the file has more than the limit of {limit} {what}");
        Err(self.tokens.fault("limit", message).help("the daemon itself takes far fewer"))
    }

    fn port_settings(&mut self) -> Parsed<PortSettings> {
        self.tokens.one_of("the most lanes", &LANES)?;
        let lanes = self.tokens.one_of("the lanes in use", &LANES)?;
        let start = self.tokens.place;
        let megabaud = self.tokens.one_of("a lane speed", &MEGABAUD)?;
        let idle_sequence = self.tokens.one_of("an idle sequence", &IDLE_SEQUENCES)?;
        let place = start.through(self.tokens.place);
        self.tokens.keyword("`EM_OFF` or `EM_ON`", ["EM_OFF", "EM_ON"])?;
        Ok(PortSettings { lanes, megabaud, idle_sequence, place })
    }

    fn ids(&mut self) -> Parsed<Ids> {
        let mut ids: Ids = ByWidth::default();
        loop {
            let width = match self.tokens.keyword("an ID size or `END`", ID_LIST)? {
                "dev08" => Some(IdWidth::Dev8),
                "dev16" => Some(IdWidth::Dev16),
                "dev32" => None,
                _ => return Ok(ids),
            };
            let id = (self.tokens.hexadecimal("an ID")?, self.tokens.place);
            if width.is_some_and(|width| ids[width].replace(id).is_some()) {
                let fault = self.tokens.fault("syntax", "a second ID of one size".to_owned());
                return Err(fault.help("give each size once"));
            }
            self.tokens.decimal::<u8>("a hop count up to 255")?;
        }
    }

    fn width(&mut self) -> Parsed<IdWidth> {
        self.tokens.one_of("an ID size", &[("dev08", IdWidth::Dev8), ("dev16", IdWidth::Dev16)])
    }

    fn connection(&mut self) -> Parsed<()> {
        let start = self.tokens.place;
        let ends = [self.free_end()?, self.free_end()?];
        self.conf.connections.push(Connection { ends, place: start.through(self.tokens.place) });
        Ok(())
    }

    fn free_end(&mut self) -> Parsed<(usize, Port)> {
        let word = self.tokens.word("NAME.PORT")?;
        let end = self.end(word)?;
        let Some(first) = self.linked.insert(end, self.tokens.place) else { return Ok(end) };
        Err((self.tokens.fault("port-linked-twice", format!("`{word}` is connected twice")))
            .at(self.conf.excerpt(first), "first connected here")
            .help("a port has one link, and a link is listed once, in either direction"))
    }

    /// The device and declared port that `NAME.PORT` stands for.
    fn end(&self, word: &str) -> Parsed<(usize, Port)> {
        let parts =
            word.rsplit_once('.').and_then(|(name, port)| Some((name, tokens::port(port)?)));
        let (name, port) = parts.ok_or_else(|| {
            self.tokens.unexpected("NAME.PORT", word, "write it as `sw0.4`, with a port up to 23")
        })?;
        let device = self.device_named(name)?;
        if !self.conf.devices[device].ports.contains_key(&port) {
            let message = format!("`{name}` declares no port {port}");
            return Err((self.tokens.fault("no-such-port", message))
                .help("declare it with PORT; an endpoint's port is always `.0`"));
        }
        Ok((device, port))
    }

    /// Letter case matters only where two names differ by nothing else.
    fn device_named(&self, name: &str) -> Parsed<usize> {
        let names = || self.conf.devices.iter().map(|device| device.name);
        let mut alike = names().enumerate().filter(|(_, it)| it.eq_ignore_ascii_case(name));
        let only_alike = || match (alike.next(), alike.next()) {
            (Some((index, _)), None) => Some(index),
            _ => None,
        };
        names().position(|it| it == name).or_else(only_alike).ok_or_else(|| {
            (self.tokens.fault("unknown-name", format!("no device is named `{name:.60}`")))
                .help(suggest(name, names(), "declare it before this statement"))
        })
    }
}
