//! How many seeds a test tries, and how many of them have to count.

use std::ops::Range;

/// For a slow test, which gets a tenth of its seeds under emulation.
pub fn seeds(count: u64) -> Range<u64> {
    seeds_on_any_processor(if cfg!(target_arch = "powerpc") { count.div_ceil(10) } else { count })
}

/// `RIOROUTE_TEST_SEEDS` multiplies the seeds, for a longer search.
pub fn seeds_on_any_processor(count: u64) -> Range<u64> {
    let factor = std::env::var("RIOROUTE_TEST_SEEDS").map_or(Ok(1), |it| it.parse());
    let factor = factor.ok().filter(|&factor: &u64| factor > 0);
    0..count * factor.expect("RIOROUTE_TEST_SEEDS is a whole number from 1")
}

/// A count of the cases that a test has tried, and of those that reached what it is there to test.
#[derive(Default)]
pub struct Tally {
    tried: u64,
    reached: u64,
}

impl Tally {
    /// Counts a case, and passes `is_reached` on.
    pub fn count(&mut self, is_reached: bool) -> bool {
        self.tried += 1;
        self.reached += u64::from(is_reached);
        is_reached
    }

    /// Fails below a floor, which is a share so that it holds for any number of seeds.
    #[track_caller]
    pub fn require_percent(&self, percent: u64, what: &str) {
        let Self { tried, reached } = *self;
        let floor = (tried * percent + 50) / 100;
        assert!(tried > 0 && reached >= floor, "{reached} of {tried} {what}; the floor is {floor}");
    }
}

#[test]
#[should_panic(expected = "6 of 10 seeds count; the floor is 7")]
fn a_tally_below_its_floor_fails() {
    let mut tally = Tally::default();
    for seed in 0..10 {
        tally.count(seed < 6);
    }
    tally.require_percent(60, "seeds pass");
    tally.require_percent(70, "seeds count");
}
