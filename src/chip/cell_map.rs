//! The cells of an image, stored compactly.
//!
//! A large fabric has millions of route entries, but each switch has only a few different values
//! for them. So the cells are kept in pages of 256 settings, and a page holds each different cell
//! once. Copies of an image share their pages until one is written.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;

use super::{Cell, Setting};

const PAGE_SIZE: usize = 0x100;
/// The kinds of setting that `Setting::position` tells apart.
const KINDS: usize = 6;
const CONTROLS: [Setting; 5] = [
    Setting::Mode,
    Setting::LocalDomain,
    Setting::Default,
    Setting::Filter,
    Setting::SelfMulticast,
];
/// The slot of a setting that has no cell.
const VACANT: u16 = u16::MAX;

/// A map from settings to cells. It iterates in the order of the settings.
#[derive(Clone, Default)]
pub(crate) struct CellMap {
    /// By kind of setting, then by the high byte of its number.
    pages: [Vec<Option<Arc<Page>>>; KINDS],
}

#[derive(Clone)]
struct Page {
    /// By the low byte of a setting's number: the index of its cell, or `VACANT`.
    slots: [u16; PAGE_SIZE],
    /// The different cells, each with the number of slots that name it.
    cells: Vec<(Cell, u16)>,
}

/// A setting as the bytes 0, kind, page and slot. Positions sort as settings do.
type Position = u32;
const END: Position = (KINDS as u32) << 16;

impl Setting {
    fn position(self) -> Position {
        let (kind, number): (u32, u16) = match self {
            Self::Mode => (0, 0),
            Self::LocalDomain => (0, 1),
            Self::Default => (0, 2),
            Self::Filter => (0, 3),
            Self::SelfMulticast => (0, 4),
            Self::Mask(mask) => (1, mask),
            Self::GroupId(mask) => (2, mask),
            Self::Entry(at) => (3, at),
            Self::Domain(high) => (4, high.into()),
            Self::Association(id) => (5, id),
        };
        kind << 16 | u32::from(number)
    }

    fn at(position: Position) -> Self {
        let number = position as u16;
        match position >> 16 {
            0 => CONTROLS[usize::from(number)],
            1 => Self::Mask(number),
            2 => Self::GroupId(number),
            3 => Self::Entry(number),
            4 => Self::Domain(number as u8),
            _ => Self::Association(number),
        }
    }
}

/// The kind, page and slot of a position.
fn parts(position: Position) -> [usize; 3] {
    let [_, kind, page, slot] = position.to_be_bytes();
    [kind.into(), page.into(), slot.into()]
}

impl Page {
    fn get(&self, slot: usize) -> Option<&Cell> {
        self.cells.get(usize::from(self.slots[slot])).map(|(cell, _)| cell)
    }

    fn vacate(&mut self, slot: usize) {
        let index = std::mem::replace(&mut self.slots[slot], VACANT);
        if let Some((_, users)) = self.cells.get_mut(usize::from(index)) {
            *users -= 1;
        }
    }

    fn put(&mut self, slot: usize, cell: Cell) {
        self.vacate(slot);
        let index = self.cells.iter().position(|(known, _)| *known == cell).unwrap_or_else(|| {
            let unused = self.cells.iter().position(|&(_, users)| users == 0);
            match unused {
                Some(index) => self.cells[index].0 = cell,
                None => self.cells.push((cell, 0)),
            }
            unused.unwrap_or(self.cells.len() - 1)
        });
        self.cells[index].1 += 1;
        self.slots[slot] = index as u16;
    }
}

impl CellMap {
    pub fn get(&self, setting: Setting) -> Option<&Cell> {
        let [kind, page, slot] = parts(setting.position());
        self.page(kind, page)?.get(slot)
    }

    pub fn contains(&self, setting: Setting) -> bool {
        self.get(setting).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn insert(&mut self, setting: Setting, cell: Cell) {
        let [kind, page, slot] = parts(setting.position());
        let pages = &mut self.pages[kind];
        if pages.len() <= page {
            pages.resize(page + 1, None);
        }
        let new_page = || Arc::new(Page { slots: [VACANT; PAGE_SIZE], cells: Vec::new() });
        let page = pages[page].get_or_insert_with(new_page);
        // A write that changes nothing leaves the page shared.
        if page.get(slot) != Some(&cell) {
            Arc::make_mut(page).put(slot, cell);
        }
    }

    pub fn retain(&mut self, keeps: &dyn Fn(Setting, &Cell) -> bool) {
        let unwanted = self.iter().filter(|&(setting, cell)| !keeps(setting, cell));
        for setting in unwanted.map(|(setting, _)| setting).collect::<Vec<Setting>>() {
            let [kind, page, slot] = parts(setting.position());
            self.pages[kind][page].iter_mut().for_each(|page| Arc::make_mut(page).vacate(slot));
        }
    }

    pub fn iter(&self) -> Cells<'_> {
        self.range(..)
    }

    pub fn settings(&self) -> impl Iterator<Item = Setting> + Clone + '_ {
        self.iter().map(|(setting, _)| setting)
    }

    pub fn range(&self, settings: impl RangeBounds<Setting>) -> Cells<'_> {
        let next = match settings.start_bound() {
            Bound::Included(first) => first.position(),
            Bound::Excluded(before) => before.position() + 1,
            Bound::Unbounded => 0,
        };
        let end = match settings.end_bound() {
            Bound::Included(last) => last.position() + 1,
            Bound::Excluded(after) => after.position(),
            Bound::Unbounded => END,
        };
        Cells { map: self, next, end }
    }

    /// The settings whose cells differ between two maps. It is quick if one is a recent copy of
    /// the other, since the pages that they share are skipped.
    pub fn differences(&self, other: &Self) -> Vec<Setting> {
        let mut settings = Vec::new();
        for kind in 0..KINDS {
            for page in 0..self.pages[kind].len().max(other.pages[kind].len()) {
                let pages = [self.page(kind, page), other.page(kind, page)];
                if pages[0].map(Arc::as_ptr) == pages[1].map(Arc::as_ptr) {
                    continue;
                }
                let cell = |side: usize, slot: usize| pages[side].and_then(|it| it.get(slot));
                let slots = (0..PAGE_SIZE).filter(|&slot| cell(0, slot) != cell(1, slot));
                settings
                    .extend(slots.map(|slot| Setting::at((kind << 16 | page << 8 | slot) as u32)));
            }
        }
        settings
    }

    fn page(&self, kind: usize, page: usize) -> Option<&Arc<Page>> {
        self.pages[kind].get(page)?.as_ref()
    }
}

/// The cells of a range of settings.
#[derive(Clone)]
pub(crate) struct Cells<'a> {
    map: &'a CellMap,
    next: Position,
    end: Position,
}

impl<'a> Iterator for Cells<'a> {
    type Item = (Setting, &'a Cell);

    fn next(&mut self) -> Option<Self::Item> {
        while self.next < self.end {
            let (position, [kind, page, slot]) = (self.next, parts(self.next));
            match self.map.pages[kind].get(page) {
                None => self.next = (position | 0xffff) + 1,
                Some(None) => self.next = (position | 0xff) + 1,
                Some(Some(page)) => {
                    self.next += 1;
                    if let Some(cell) = page.get(slot) {
                        return Some((Setting::at(position), cell));
                    }
                }
            }
        }
        None
    }
}

impl Extend<(Setting, Cell)> for CellMap {
    fn extend<I: IntoIterator<Item = (Setting, Cell)>>(&mut self, cells: I) {
        cells.into_iter().for_each(|(setting, cell)| self.insert(setting, cell));
    }
}

impl PartialEq for CellMap {
    fn eq(&self, other: &Self) -> bool {
        self.differences(other).is_empty()
    }
}

impl Eq for CellMap {}

impl fmt::Debug for CellMap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_map().entries(self.iter()).finish()
    }
}
