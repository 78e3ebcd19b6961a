//! One node of a tree, and its properties as typed values.

use super::tree::{Entry, Tree};
use crate::error::{Diagnostic, Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Node<'t> {
    pub(super) tree: &'t Tree,
    pub(super) index: usize,
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index]
    }

    pub fn name(self) -> &'t str {
        &self.entry().name
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| Self { index, ..self })
    }

    /// This node, its parent, and so on to the root.
    pub fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |node| node.parent())
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.entry().children.values().map(move |&index| Self { index, ..self })
    }

    pub fn child(self, name: &str) -> Option<Self> {
        self.entry().children.get(name).map(|&index| Self { index, ..self })
    }

    pub fn path(self) -> String {
        let mut names: Vec<&str> = self.ancestry().map(Self::name).collect();
        names.pop();
        names.reverse();
        format!("/{}", names.join("/"))
    }

    pub fn property_names(self) -> impl Iterator<Item = &'t str> {
        self.entry().properties.keys().map(String::as_str)
    }

    pub fn bytes(self, property: &str) -> Option<&'t [u8]> {
        self.entry().properties.get(property).map(Vec::as_slice)
    }

    pub fn cells(self, property: &str) -> Result<Option<Vec<u32>>> {
        let Some(bytes) = self.bytes(property) else { return Ok(None) };
        match bytes.as_chunks() {
            (cells, []) => Ok(Some(cells.iter().copied().map(u32::from_be_bytes).collect())),
            _ => Err(self.misshapen(property, "a list of cells", " = <1 2 3>")),
        }
    }

    /// One cell, which must fit `T`.
    pub fn number<T: TryFrom<u32>>(self, property: &str) -> Result<Option<T>> {
        let Some(bytes) = self.bytes(property) else { return Ok(None) };
        let cell = bytes.try_into().map_err(|_| self.misshapen(property, "one cell", " = <1>"))?;
        self.narrow(property, u32::from_be_bytes(cell)).map(Some)
    }

    pub fn narrow<T: TryFrom<u32>>(self, property: &str, cell: u32) -> Result<T> {
        T::try_from(cell).map_err(|_| {
            let remedy = format!("give a number of at most {} bits", 8 * size_of::<T>());
            self.fault(format!("{cell:#x} is too large for `{property}`"), remedy)
        })
    }

    pub fn text(self, property: &str) -> Result<Option<&'t str>> {
        let Some(bytes) = self.bytes(property) else { return Ok(None) };
        let text = std::ffi::CStr::from_bytes_with_nul(bytes).ok().and_then(|it| it.to_str().ok());
        text.map(Some).ok_or_else(|| self.misshapen(property, "one string", " = \"text\""))
    }

    /// A value is refused, since `optional = <0>` would otherwise mean yes.
    pub fn flag(self, property: &str) -> Result<bool> {
        match self.bytes(property) {
            Some([_, ..]) => Err(self.misshapen(property, "without a value", "")),
            value => Ok(value.is_some()),
        }
    }

    /// Insists on a property that `read` finds.
    pub fn required<T>(
        self,
        property: &str,
        read: impl FnOnce(Self, &str) -> Result<Option<T>>,
    ) -> Result<T> {
        read(self, property)?
            .ok_or_else(|| self.fault(format!("`{property}` is missing"), "add the property"))
    }

    pub fn is_enabled(self) -> bool {
        self.ancestry().all(|node| matches!(node.bytes("status"), None | Some(b"okay\0" | b"ok\0")))
    }

    pub fn is_compatible(self, model: &str) -> bool {
        let mut models = self.bytes("compatible").unwrap_or_default().split(|&byte| byte == 0);
        models.any(|it| it.eq_ignore_ascii_case(model.as_bytes()))
    }

    pub fn fault(self, cause: impl AsRef<str>, remedy: impl Into<String>) -> Error {
        let message = format!("{}: {}: {}", self.tree.name, self.path(), cause.as_ref());
        Diagnostic::error("devicetree", message).help(remedy).into_input_error()
    }

    fn misshapen(self, property: &str, shape: &str, example: &str) -> Error {
        self.fault(format!("`{property}` must be {shape}"), format!("write `{property}{example};`"))
    }
}
