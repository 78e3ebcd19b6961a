//! The lines of a routes file, however they are spaced.

use super::FORMAT;
use crate::error::Diagnostic;
use crate::fabric::{Channel, Device, Fabric};
use crate::scheme::MulticastTree;
use crate::scheme::rules::Pair;
use crate::scheme::words::channel_words;
use crate::text::{Line, newer_format, parse_number};

const FORM: &str = "write one route a line, as `cpu -> dsp0: cpu:0 sw0:4 sw1:2`";

pub(super) enum Statement {
    Nothing,
    /// The channels are in the caller's buffer.
    Route(Pair),
    Tree(MulticastTree),
    /// An endpoint that the groups do without, and a warning that says so.
    LeftOut(Device, Diagnostic),
    /// A saved tree with a name that the fabric no longer has, and its group if that is left.
    StaleTree(Option<usize>, Diagnostic),
}

pub(super) fn statement(
    fabric: &Fabric,
    line: Line,
    channels: &mut Vec<Channel>,
) -> Result<Statement, Diagnostic> {
    line.refuse_inner_return()?;
    if let Some(directive) = line.text.trim_start().strip_prefix("#!") {
        return self::directive(fabric, line, directive.split('#').next().unwrap_or_default());
    }
    if line.code().trim().is_empty() {
        return Ok(Statement::Nothing);
    }
    route(fabric, line, channels).map(Statement::Route)
}

pub(in crate::scheme) fn route(
    fabric: &Fabric,
    line: Line,
    channels: &mut Vec<Channel>,
) -> Result<Pair, Diagnostic> {
    let code = line.code().trim();
    let malformed = |cause: &str, part: &str| {
        Diagnostic::error("syntax", cause).at(line.excerpt(part), "").help(FORM)
    };
    let is_one_word = |text: &str| text.split_whitespace().count() == 1;
    let (source, rest) = (code.split_once("->").filter(|(source, _)| is_one_word(source)))
        .ok_or_else(|| malformed("a route starts with its source and `->`", code))?;
    let (destination, words) = (rest.split_once(':').filter(|(name, _)| is_one_word(name)))
        .ok_or_else(|| malformed("the destination and `:` must follow `->`", rest.trim()))?;
    let endpoint =
        |name: &str| fabric.endpoint_named(name).map_err(|it| it.at(line.excerpt(name), ""));
    let pair =
        Pair { source: endpoint(source.trim())?, destination: endpoint(destination.trim())? };
    if pair.source == pair.destination {
        let message = format!("this route leads from `{}` to itself", fabric.name(pair.source));
        return Err(Diagnostic::error("self-route", message)
            .at(line.excerpt(destination.trim()), "")
            .help("a route joins two different endpoints: remove the line"));
    }
    read_channels(fabric, line, words, channels)?;
    Ok(pair)
}

fn read_channels(
    fabric: &Fabric,
    line: Line,
    words: &str,
    channels: &mut Vec<Channel>,
) -> Result<(), Diagnostic> {
    channels.clear();
    for word in channel_words(words) {
        channels.push(fabric.channel_named(word).map_err(|it| it.at(line.excerpt(word), ""))?);
    }
    Ok(())
}

/// Reads a line that starts with `#!`. One that has the form of no known directive is a comment.
fn directive(fabric: &Fabric, line: Line, text: &str) -> Result<Statement, Diagnostic> {
    let (head, channels) = text.split_once(':').unwrap_or((text, ""));
    let is = |word: &str, keyword| word.eq_ignore_ascii_case(keyword);
    match *head.split_whitespace().collect::<Vec<_>>() {
        [keyword, number] if is(keyword, "format") => match parse_number(number) {
            Some(found) if found != FORMAT => {
                Err(newer_format("routes file", found, FORMAT).at(line.excerpt(number), ""))
            }
            _ => Ok(Statement::Nothing),
        },
        [keyword, without, name] if is(keyword, "multicast") && is(without, "without") => {
            Ok(left_out(fabric, line, name).unwrap_or(Statement::Nothing))
        }
        [keyword, id, from, sender] if is(keyword, "multicast") && is(from, "from") => {
            Ok(parse_number(id)
                .map_or(Statement::Nothing, |id| tree(fabric, line, id, sender, channels)))
        }
        _ => Ok(Statement::Nothing),
    }
}

fn left_out(fabric: &Fabric, line: Line, name: &str) -> Option<Statement> {
    let endpoint = fabric.find(name).filter(|&it| fabric.groups.iter().any(|g| g.includes(it)))?;
    let warning =
        Diagnostic::warning("left-out", format!("the multicast trees leave out `{name}`"))
            .at(line.excerpt(name), "")
            .help("this is no fault while it is out of service; once its links are back, `rioroute route --routes FILE` adds it to the trees again");
    Some(Statement::LeftOut(endpoint, warning))
}

fn tree(fabric: &Fabric, line: Line, id: u16, sender: &str, words: &str) -> Statement {
    let stale = |group, cause: &str| {
        Statement::StaleTree(group, stale_trees(fabric, id, cause).at(line.excerpt(line.text), ""))
    };
    let Ok(group) = fabric.groups.binary_search_by_key(&id, |group| group.id) else {
        return stale(None, "the fabric has no such group");
    };
    let senders = &fabric.groups[group].senders;
    let Some(sender) = fabric.find(sender).filter(|it| senders.binary_search(it).is_ok()) else {
        return stale(Some(group), &format!("`{sender}` is not one of its senders"));
    };
    let mut channels = Vec::new();
    match read_channels(fabric, line, words, &mut channels) {
        Ok(()) => Statement::Tree(MulticastTree { group, sender, channels }),
        Err(fault) => stale(Some(group), fault.message()),
    }
}

pub(super) fn stale_trees(fabric: &Fabric, id: u16, cause: &str) -> Diagnostic {
    let id = fabric.width.show(id);
    Diagnostic::warning(
        "stale-tree",
        format!("the saved trees of multicast {id} are not used: {cause}"),
    )
    .help("this is no fault, as the trees that are needed are computed anew; save the routes again to keep them")
}
