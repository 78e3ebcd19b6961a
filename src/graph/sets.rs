//! Union-find.

/// Disjoint sets of the numbers below some count.
pub(crate) struct Sets(Vec<usize>);

impl Sets {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.lowest(a), self.lowest(b));
        self.0[a.max(b)] = a.min(b);
    }

    /// By member: its set. Sets are numbered from 0 in the order of their lowest members.
    pub fn numbered(self) -> Vec<usize> {
        let (mut numbers, mut count) = (Vec::with_capacity(self.0.len()), 0);
        for (member, parent) in self.0.into_iter().enumerate() {
            numbers.push(if parent == member { count } else { numbers[parent] });
            count += usize::from(parent == member);
        }
        numbers
    }

    /// The lowest member of the same set.
    pub fn lowest(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }
}
