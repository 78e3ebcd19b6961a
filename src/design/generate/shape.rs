//! The shapes, and what a size means for each.

use std::str::FromStr;

use super::wiring::Wiring;
use crate::error::{Diagnostic, Error, Result, suggest};

/// A regular shape of fabric, for [`generate`](crate::generate). It is parsed from the names
/// that `rioroute generate` takes, such as `fat-tree`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// `N` switches in a line.
    Chain,
    /// `N` switches in a circle.
    Ring,
    /// `AxB...` switches along the sides, in any number of dimensions.
    Mesh,
    /// A mesh whose sides wrap round.
    Torus,
    /// A cube of `D` dimensions.
    Hypercube,
    /// `N` switches, each joined to all the others.
    FullMesh,
    /// `RxL` is `L` levels of switches with `R` children; `N` is a binary tree with `N` endpoints.
    Tree,
    /// `PxL` is `L` levels of switches with `P` ports; `P` alone has 3 levels.
    FatTree,
    /// `N` cards, each joined to both of two hubs.
    DualStar,
    /// `RxS` is `S` stages of `R`-by-`R` switches; `N` is a binary network with `N` inputs.
    /// Links are two-way, and each input and each output has an endpoint.
    Butterfly,
    /// As a butterfly, with a perfect shuffle between the stages.
    Omega,
}

/// Each shape's own name, then its other names.
const NAMES: [(Shape, &str, &[&str]); 11] = [
    (Shape::Chain, "chain", &["line", "linear", "linear-array", "daisy-chain"]),
    (Shape::Ring, "ring", &["cycle", "loop"]),
    (Shape::Mesh, "mesh", &["grid"]),
    (Shape::Torus, "torus", &[]),
    (Shape::Hypercube, "hypercube", &["cube", "n-cube"]),
    (Shape::FullMesh, "full-mesh", &["full", "complete", "fully-connected", "all-to-all"]),
    (Shape::Tree, "tree", &[]),
    (Shape::FatTree, "fat-tree", &["folded-clos"]),
    (Shape::DualStar, "dual-star", &["double-star"]),
    (Shape::Butterfly, "butterfly", &[]),
    (Shape::Omega, "omega", &[]),
];

impl FromStr for Shape {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let spelling = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
        let is_meant = |name: &&str| spelling(name) == spelling(word);
        let found =
            NAMES.iter().find(|(_, name, others)| is_meant(name) || others.iter().any(is_meant));
        found.map(|&(shape, ..)| shape).ok_or_else(|| {
            let names = NAMES.map(|(_, name, _)| name);
            Diagnostic::error("unknown-shape", format!("unknown shape `{word}`"))
                .help(suggest(word, names, &format!("use one of: {}", names.join(", "))))
                .into_input_error()
        })
    }
}

impl Shape {
    fn name(self) -> &'static str {
        NAMES.iter().find(|&&(shape, ..)| shape == self).map_or("", |&(_, name, _)| name)
    }

    /// The wiring of this shape in that `size`, which is numbers joined by `x`.
    pub(super) fn wiring(self, size: &str) -> Result<Wiring> {
        let numbers: Option<Vec<usize>> =
            size.split(['x', 'X', '×', '*', ',']).map(count).collect();
        match (self, numbers.as_deref().ok_or_else(|| self.bad_size(size))?) {
            (Self::Hypercube, &[0]) => Wiring::grid(&[1], false),
            (_, numbers) if numbers.contains(&0) => Err(self.bad_size(size)),
            (Self::Chain, sides @ [_]) | (Self::Mesh, sides) => Wiring::grid(sides, false),
            (Self::Ring, sides @ [_]) | (Self::Torus, sides) => Wiring::grid(sides, true),
            // Far fewer than 32 dimensions are too many already.
            (Self::Hypercube, &[dimensions]) => Wiring::grid(&vec![2; dimensions.min(32)], false),
            (Self::FullMesh, &[switches]) => Wiring::full_mesh(switches),
            (Self::DualStar, &[cards]) => Wiring::dual_star(cards),
            (Self::FatTree, &[ports @ (4..)]) if ports % 2 == 0 => Wiring::fat_tree(ports / 2, 3),
            (Self::FatTree, &[ports @ (4..), levels]) if ports % 2 == 0 => {
                Wiring::fat_tree(ports / 2, levels)
            }
            (Self::Tree | Self::Butterfly | Self::Omega, numbers) => {
                let (radix, levels) = match *numbers {
                    [leaves @ (2..)] if leaves.is_power_of_two() => (2, leaves.ilog2() as usize),
                    [radix @ (2..), levels] => (radix, levels),
                    _ => return Err(self.bad_size(size)),
                };
                match self {
                    Self::Tree => Wiring::tree(radix, levels),
                    Self::Butterfly => Wiring::butterfly(radix, levels),
                    _ => Wiring::omega(radix, levels),
                }
            }
            _ => Err(self.bad_size(size)),
        }
    }

    fn bad_size(self, size: &str) -> Error {
        let form = match self {
            Self::Chain | Self::Ring | Self::FullMesh => "the number of switches, such as `8`",
            Self::Mesh | Self::Torus => "the switches along each side, such as `8x8` or `4x4x4`",
            Self::Hypercube => "the number of dimensions, such as `5`",
            Self::DualStar => "the number of cards, such as `8`",
            Self::FatTree => "PORTSxLEVELS with an even port count from 4 up, such as `16x3`",
            Self::Tree => "RADIXxLEVELS, such as `4x3`, or a binary tree's endpoints, such as `16`",
            Self::Butterfly | Self::Omega => {
                "RADIXxSTAGES, such as `4x2`, or the inputs of a binary network, such as `8`"
            }
        };
        Diagnostic::error("bad-size", format!("`{size}` is not a size for `{}`", self.name()))
            .help(format!("give {form}"))
            .into_input_error()
    }
}

/// One number of a size. A huge one is capped far above the limits, so that every machine refuses
/// it alike.
fn count(word: &str) -> Option<usize> {
    const FAR_TOO_MANY: usize = 1 << 30;
    let word = word.trim();
    (!word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| word.parse().map_or(FAR_TOO_MANY, |count: usize| count.min(FAR_TOO_MANY)))
}
