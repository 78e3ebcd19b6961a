//! Sharing work among threads, with results that do not depend on their number.

/// Fixed, so that sums are taken in the same order whatever the number of threads.
const SHARES: usize = 16;

/// The result for each of `items`, in order.
pub(crate) fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    map: impl Fn(&T) -> R + Send + Sync,
) -> Vec<R> {
    #[cfg(feature = "parallel")]
    if items.len() > 1 {
        use rayon::prelude::*;
        return items.par_iter().map(map).collect();
    }
    items.iter().map(map).collect()
}

/// The results for consecutive shares of `items`, in order.
pub(crate) fn in_shares<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&[T]) -> R + Send + Sync,
) -> Vec<R> {
    let shares: Vec<&[T]> = items.chunks(items.len().div_ceil(SHARES).max(1)).collect();
    map_in_parallel(&shares, |share| work(share))
}
