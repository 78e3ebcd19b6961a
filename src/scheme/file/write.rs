//! Writes a routes file.

use std::io::{self, Write};

use super::{FORMAT, NO_ROUTES};
use crate::fabric::Fabric;
use crate::scheme::Routes;
use crate::scheme::rules::MOST_CHANNELS;
use crate::text::EndMarks;

impl Routes {
    /// Writes a routes file: grouped by destination, each route's channels in order, and then
    /// the multicast trees, in lines no longer than those of routes. The last line is an end mark.
    pub fn write(&self, fabric: &Fabric, out: &mut dyn Write) -> io::Result<()> {
        self.write_up_to_end_mark(fabric, out)?;
        EndMarks::write(out)
    }

    pub(crate) fn write_up_to_end_mark(
        &self,
        fabric: &Fabric,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        if !self.has_shape_of(fabric) {
            let cause = "the routes were made for another fabric";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, cause));
        }
        let words: Vec<String> =
            fabric.channels().map(|channel| format!(" {}", fabric.channel_name(channel))).collect();
        writeln!(out, "#! format {FORMAT}")?;
        EndMarks::announce(out)?;
        let (mut text, mut has_routes) = (String::new(), false);
        for destination in fabric.endpoints() {
            let funnel = self.to(fabric, destination);
            let arrow = format!(" -> {}:", fabric.name(destination));
            text.clear();
            for source in fabric.endpoints().filter(|&source| funnel.has_start(fabric, source)) {
                text.push_str(fabric.name(source));
                text.push_str(&arrow);
                funnel.path(fabric, source).for_each(|it| text.push_str(&words[it.index()]));
                text.push('\n');
            }
            has_routes |= !text.is_empty();
            out.write_all(text.as_bytes())?;
        }
        if !has_routes {
            writeln!(out, "#! {NO_ROUTES}")?;
        }
        for &endpoint in &self.left_out {
            writeln!(out, "#! multicast without {}", fabric.name(endpoint))?;
        }
        for tree in &self.trees {
            for part in tree.channels.chunks(MOST_CHANNELS) {
                let channels: String = part.iter().map(|it| &*words[it.index()]).collect();
                writeln!(out, "#! {}:{channels}", tree.name(fabric))?;
            }
        }
        Ok(())
    }
}
