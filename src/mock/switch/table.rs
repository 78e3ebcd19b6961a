//! A table for each input port, which takes memory only where it has been written.

use crate::fabric::Port;

const PAGE_ENTRIES: usize = 256;
const UNWRITTEN: u16 = u16::MAX;

type Entries = [u16; PAGE_ENTRIES];

#[derive(Clone, Debug)]
struct Page {
    broadcast: Entries,
    /// By port: what was written to it alone since the last broadcast.
    own: Vec<Option<Box<Entries>>>,
}

/// Entries are below 0xffff.
#[derive(Clone, Debug, Default)]
pub(super) struct Tables {
    pages: Vec<Option<Box<Page>>>,
}

impl Tables {
    /// None if the entry has never been written.
    pub fn get(&self, port: Port, index: u32) -> Option<u16> {
        let page = self.pages.get(index as usize / PAGE_ENTRIES)?.as_ref()?;
        let at = index as usize % PAGE_ENTRIES;
        let entry = match page.own.get(usize::from(port)) {
            Some(Some(own)) if own[at] != UNWRITTEN => own[at],
            _ => page.broadcast[at],
        };
        (entry != UNWRITTEN).then_some(entry)
    }

    /// Writes one port's entry, or every port's.
    pub fn set(&mut self, port: Option<Port>, index: u32, entry: u16) {
        let page = slot(&mut self.pages, index as usize / PAGE_ENTRIES).get_or_insert_with(|| {
            Box::new(Page { broadcast: [UNWRITTEN; PAGE_ENTRIES], own: Vec::new() })
        });
        let at = index as usize % PAGE_ENTRIES;
        if let Some(port) = port {
            let own = slot(&mut page.own, port.into());
            own.get_or_insert_with(|| Box::new([UNWRITTEN; PAGE_ENTRIES]))[at] = entry;
        } else {
            page.broadcast[at] = entry;
            page.own.iter_mut().flatten().for_each(|own| own[at] = UNWRITTEN);
        }
    }
}

fn slot<T>(slots: &mut Vec<Option<T>>, index: usize) -> &mut Option<T> {
    if slots.len() <= index {
        slots.resize_with(index + 1, || None);
    }
    &mut slots[index]
}
