//! Printing the result of `rioroute apply --preview`.

use serde_json::{Value, json};

use super::apply::{applied_json, tell_diagnostics};
use super::result_args::ResultArgs;
use crate::error::Result;
use crate::fabric::Fabric;
use crate::live::{MovedFlow, Preview, PreviewedWrite};
use crate::scheme::RouteHop;
use crate::text::counted;

pub(super) fn print(preview: &Preview<'_>, fabric: &Fabric, result: &ResultArgs) -> Result<()> {
    tell_diagnostics(&preview.outcome);
    result.print(&text(preview, fabric), &|| {
        let write = |it: &PreviewedWrite| json!({ "device": it.device, "change": it.change });
        let flow = |it: &MovedFlow<'_>| {
            let (before, after) = (words(&it.before), words(&it.after));
            json!({ "from": it.from, "to": it.to, "id": it.id, "before": before, "after": after })
        };
        let mut object = applied_json(&preview.outcome);
        object["writes"] = preview.writes.iter().map(write).collect::<Value>();
        object["moves"] = preview.moves.iter().map(flow).collect::<Value>();
        object
    })
}

fn text(preview: &Preview<'_>, fabric: &Fabric) -> String {
    let count = preview.writes.iter().filter(|it| it.device.is_some()).count();
    let (changes, flows) = (counted(count, "change"), counted(preview.moves.len(), "working flow"));
    let mut text = format!("apply would make {changes}, and move {flows}; nothing was changed\n");
    if !preview.writes.is_empty() {
        text += "\nWrites, in order:\n";
    }
    for PreviewedWrite { device, change } in &preview.writes {
        text += &match device {
            Some(device) => format!("  {device}: {change}\n"),
            None => format!("  ({change})\n"),
        };
    }
    if !preview.moves.is_empty() {
        text += "\nFlows that would move:\n";
    }
    for MovedFlow { from, to, id, before, after } in &preview.moves {
        let to = to.map_or_else(|| format!("multicast {}", fabric.width.show(*id)), str::to_owned);
        let (before, after) = (words(before).join(" "), words(after).join(" "));
        text += &format!("  {from} -> {to}: from {before} to {after}\n");
    }
    text
}

fn words(hops: &[RouteHop<'_>]) -> Vec<String> {
    hops.iter().map(RouteHop::to_string).collect()
}
