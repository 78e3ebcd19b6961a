//! Percentiles of any number of times, in little memory.

use super::model::Time;

/// Counts of times in bins whose width grows with the time. The mean and the extremes are exact.
#[derive(Clone, Debug)]
pub(super) struct Histogram {
    /// Each doubling of the time has two to the power of this many bins.
    precision: u32,
    first_bin: u32,
    counts: Vec<u64>,
    pub count: u64,
    sum: u128,
    pub least: Time,
    pub most: Time,
}

impl Histogram {
    pub fn new(precision: u32) -> Self {
        Self {
            precision,
            first_bin: 0,
            counts: Vec::new(),
            count: 0,
            sum: 0,
            least: Time::MAX,
            most: 0,
        }
    }

    pub fn add(&mut self, time: Time) {
        let shift = (time | 1).ilog2().saturating_sub(self.precision);
        let bin = (shift << self.precision) + (time >> shift) as u32;
        if self.counts.is_empty() {
            self.first_bin = bin;
        } else if bin < self.first_bin {
            self.counts.splice(..0, (bin..self.first_bin).map(|_| 0));
            self.first_bin = bin;
        }
        let index = (bin - self.first_bin) as usize;
        if index >= self.counts.len() {
            self.counts.resize(index + 1, 0);
        }
        self.counts[index] += 1;
        self.count += 1;
        self.sum += u128::from(time);
        (self.least, self.most) = (self.least.min(time), self.most.max(time));
    }

    pub fn mean(&self) -> Time {
        (self.sum / u128::from(self.count.max(1))) as Time
    }

    /// The middle of the bin in which that many of a hundred times have been counted.
    pub fn percentile(&self, percent: u64) -> Time {
        let (wanted, mut counted) = ((self.count * percent).div_ceil(100), 0);
        let index = self.counts.iter().position(|count| {
            counted += count;
            counted >= wanted
        });
        let bin = self.first_bin + index.unwrap_or(0) as u32;
        let shift = (bin >> self.precision).saturating_sub(1);
        let start = Time::from(bin - (shift << self.precision)) << shift;
        (start + (1 << shift) / 2).max(self.least).min(self.most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_percentile_is_within_half_a_bin() {
        let mut histogram = Histogram::new(5);
        (1..=10_000).rev().for_each(|time| histogram.add(time * 1000));
        assert_eq!(histogram.mean(), 5_000_500);
        for percent in [1, 50, 99, 100] {
            assert!(
                histogram.percentile(percent).abs_diff(percent * 100_000) <= percent * 100_000 / 64
            );
        }
    }
}
