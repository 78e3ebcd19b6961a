//! A devicetree in memory, from a blob or from the folders that Linux unpacks it into.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::Path;

use super::Node;
use super::blob::{Blob, Token};
use crate::error::{Diagnostic, Error, Result};
use crate::limits::{DEVICETREE_DEPTH, DEVICETREE_ITEMS, FILE_BYTES};
use crate::text;

const ROOT: usize = 0;

/// Every root node has this property (Devicetree Specification 0.4, §3.2).
pub(crate) fn is_unpacked(path: &Path) -> bool {
    path.join("#address-cells").is_file()
}

pub(crate) struct Tree {
    /// What diagnostics call it.
    pub name: String,
    pub(super) entries: Vec<Entry>,
    /// Nodes and properties.
    items: usize,
    value_bytes: u64,
}

#[derive(Default)]
pub(super) struct Entry {
    pub name: String,
    pub parent: Option<usize>,
    /// Sorted by name, since folders keep no order.
    pub children: BTreeMap<String, usize>,
    pub properties: BTreeMap<String, Vec<u8>>,
}

impl Tree {
    pub fn load(path: &Path) -> Result<Self> {
        let name = text::display_name(path);
        if !is_unpacked(path) {
            return Self::from_blob(name, &text::read_bytes(path)?);
        }
        let mut tree = Self::new(name);
        tree.add_folder(ROOT, path)?;
        Ok(tree)
    }

    pub fn from_blob(name: String, bytes: &[u8]) -> Result<Self> {
        let damaged = |cause: &str| {
            Diagnostic::error("devicetree", format!("{name} is not a devicetree blob: {cause}"))
                .help("compile the source with `dtc -O dtb`, and copy the whole result")
                .into_input_error()
        };
        let mut blob = Blob::open(bytes).map_err(damaged)?;
        let mut tree = Self::new(name.clone());
        let mut open = Some(ROOT);
        while let Some(node) = open {
            match blob.next_token().map_err(damaged)? {
                Token::Begin(name) => open = Some(tree.add_child(node, name)?),
                Token::Property(name, value) => tree.add_property(node, name, value.to_vec())?,
                Token::End => open = tree.entries[node].parent,
            }
        }
        Ok(tree)
    }

    /// The one enabled node that is compatible with `model`.
    pub fn only_compatible(&self, model: &str, remedy: &str) -> Result<Node<'_>> {
        let nodes = (0..self.entries.len()).map(|index| self.node(index));
        let mut found = nodes.filter(|node| node.is_compatible(model) && node.is_enabled());
        let cause = match (found.next(), found.next()) {
            (Some(node), None) => return Ok(node),
            (None, _) => format!("no enabled node is compatible with `{model}`"),
            (Some(first), Some(second)) => {
                format!("both {} and {} are compatible with `{model}`", first.path(), second.path())
            }
        };
        let message = format!("{}: {cause}", self.name);
        Err(Diagnostic::error("devicetree", message).help(remedy).into_input_error())
    }

    fn new(name: String) -> Self {
        Self { name, entries: vec![Entry::default()], items: 0, value_bytes: 0 }
    }

    fn node(&self, index: usize) -> Node<'_> {
        Node { tree: self, index }
    }

    fn add_folder(&mut self, node: usize, folder: &Path) -> Result<()> {
        let unreadable = |fault: io::Error| text::unreadable(&text::display_name(folder), &fault);
        let items = fs::read_dir(folder).map_err(unreadable)?.take(DEVICETREE_ITEMS + 1);
        let mut items = items.collect::<io::Result<Vec<_>>>().map_err(unreadable)?;
        items.sort_by_key(fs::DirEntry::file_name);
        for item in items {
            let name = item.file_name().to_string_lossy().into_owned();
            let kind = item.file_type().map_err(unreadable)?;
            if kind.is_dir() {
                let child = self.add_child(node, &name)?;
                self.add_folder(child, &item.path())?;
            } else if kind.is_file() && !is_secret(&name) {
                self.add_property(node, &name, text::read_bytes(&item.path())?)?;
            }
        }
        Ok(())
    }

    fn add_child(&mut self, parent: usize, name: &str) -> Result<usize> {
        self.count_item(0)?;
        let (node, index) = (self.node(parent), self.entries.len());
        if node.ancestry().count() >= DEVICETREE_DEPTH {
            return Err(self.beyond_limit(format!("{DEVICETREE_DEPTH} levels")));
        }
        if node.child(name).is_some() {
            return Err(node.fault(format!("two nodes are named `{name}`"), "rename one"));
        }
        self.entries[parent].children.insert(name.to_owned(), index);
        self.entries.push(Entry {
            name: name.to_owned(),
            parent: Some(parent),
            ..Entry::default()
        });
        Ok(index)
    }

    fn add_property(&mut self, node: usize, name: &str, value: Vec<u8>) -> Result<()> {
        self.count_item(value.len())?;
        match self.entries[node].properties.insert(name.to_owned(), value) {
            None => Ok(()),
            Some(_) => Err(self.node(node).fault(format!("`{name}` is given twice"), "remove one")),
        }
    }

    fn count_item(&mut self, bytes: usize) -> Result<()> {
        self.items += 1;
        self.value_bytes += bytes as u64;
        if self.items > DEVICETREE_ITEMS {
            return Err(self.beyond_limit(format!("{DEVICETREE_ITEMS} nodes and properties")));
        }
        if self.value_bytes > FILE_BYTES {
            return Err(self.beyond_limit(format!("{} MiB", FILE_BYTES >> 20)));
        }
        Ok(())
    }

    fn beyond_limit(&self, limit: String) -> Error {
        Diagnostic::error("limit", format!("{} is beyond the limit of {limit}", self.name))
            .help("check that this is the right devicetree")
            .into_input_error()
    }
}

/// Linux shows these properties to root alone (`drivers/of/kobj.c`).
fn is_secret(property: &str) -> bool {
    property.starts_with("security-")
}
