//! A set of one device's ports.

use std::fmt;

use super::Port;

/// Kept as the 32-bit words of a multicast mask: port `p` is bit `p % 32` of word `p / 32`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PortSet(pub [u32; 8]);

impl PortSet {
    /// Ports 0 to 31, as the bits of a register.
    pub fn from_word(bits: u32) -> Self {
        Self([bits, 0, 0, 0, 0, 0, 0, 0])
    }

    pub fn insert(&mut self, port: Port) {
        self.0[usize::from(port / 32)] |= 1 << (port % 32);
    }

    pub fn without(mut self, port: Port) -> Self {
        self.0[usize::from(port / 32)] &= !(1 << (port % 32));
        self
    }

    pub fn contains(&self, port: Port) -> bool {
        self.0[usize::from(port / 32)] >> (port % 32) & 1 == 1
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn minus(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    pub fn intersection(self, other: Self) -> Self {
        self.minus(self.minus(other))
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The port count of a device with these ports: one more than the highest, gaps included.
    pub fn port_count(self) -> Port {
        self.iter().last().map_or(0, |highest| highest + 1)
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// In rising order.
    pub fn iter(self) -> impl Iterator<Item = Port> + Clone {
        (0..).zip(self.0).flat_map(|(word, bits): (u32, u32)| {
            let lowest_cleared = |&bits: &u32| Some(bits & bits.wrapping_sub(1));
            std::iter::successors(Some(bits), lowest_cleared)
                .take_while(|&bits| bits != 0)
                .map(move |bits| (32 * word + bits.trailing_zeros()) as Port)
        })
    }
}

impl FromIterator<Port> for PortSet {
    fn from_iter<I: IntoIterator<Item = Port>>(ports: I) -> Self {
        let mut set = Self::default();
        ports.into_iter().for_each(|port| set.insert(port));
        set
    }
}

/// `0-7, 10, 11`, or `none`.
impl fmt::Display for PortSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ports: Vec<Port> = self.iter().collect();
        let runs: Vec<String> = ports
            .chunk_by(|&low, &high| low + 1 == high)
            .map(|run| match run {
                [first, _, .., last] => format!("{first}-{last}"),
                short => short.iter().map(Port::to_string).collect::<Vec<_>>().join(", "),
            })
            .collect();
        out.write_str(&if runs.is_empty() { "none".to_owned() } else { runs.join(", ") })
    }
}
