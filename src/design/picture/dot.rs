//! The fabric in Graphviz's language, with an edge for each channel.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::shade::{HIGHLIGHT, Shade};
use super::{Picture, kind, plain};
use crate::fabric::Channel;

impl Picture<'_> {
    /// Writes a Graphviz graph with an edge for each channel. It suits a fabric of any size.
    pub fn write_dot(&self, mut out: impl Write) -> io::Result<()> {
        let fabric = self.fabric;
        let highlight = self.highlight();
        let lit: BTreeSet<&Channel> = highlight.iter().flat_map(|it| &it.channels).collect();
        writeln!(out, "digraph fabric {{")?;
        let title = highlight.as_ref().map_or("", |it| &it.name);
        writeln!(out, "  graph [label=\"{}\", overlap=false]", escaped(title))?;
        writeln!(out, "  node [fontname=monospace]")?;
        writeln!(out, "  edge [fontname=monospace, fontsize=9, arrowsize=0.6]")?;
        for device in fabric.devices() {
            let (name, kind) = (escaped(fabric.name(device)), escaped(&kind(fabric, device)));
            let shape = if fabric.is_switch(device) { "box" } else { "ellipse" };
            writeln!(out, "  n{} [label=\"{name}\\n{kind}\", shape={shape}]", device.0)?;
        }
        for channel in fabric.channels() {
            let (tail, head) = (fabric.tail(channel), fabric.head(channel));
            let Shade { colour, width, .. } =
                if lit.contains(&channel) { HIGHLIGHT } else { self.shade(channel) };
            writeln!(
                out,
                "  n{} -> n{} [taillabel=\"{}\", color=\"{colour}\", penwidth={width}, tooltip=\"{}\"]",
                tail.device.0,
                head.device.0,
                tail.port,
                escaped(&self.about_channel(channel)),
            )?;
        }
        writeln!(out, "}}")
    }
}

/// Text for a quoted string, in which Graphviz expands both backslash escapes and HTML entities.
fn escaped(text: &str) -> String {
    plain(text).replace('&', "&amp;").replace('\\', "\\\\").replace('"', "\\\"")
}
