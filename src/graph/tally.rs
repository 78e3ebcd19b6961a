//! The mean and the greatest of many numbers.

/// A running count, sum and maximum.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub count: u64,
    pub sum: u64,
    pub max: u64,
}

impl Tally {
    pub fn add(&mut self, value: u64, times: u64) {
        if times > 0 {
            self.merge(Self { count: times, sum: value * times, max: value });
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.max = self.max.max(other.max);
    }

    /// Zero if nothing was counted.
    pub fn mean(self) -> f64 {
        self.sum as f64 / self.count.max(1) as f64
    }
}
