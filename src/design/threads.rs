//! Sharing work among threads.

/// Fixed, so that sums are taken in the same order whatever the number of threads.
const SHARES: usize = 16;

/// The results for consecutive shares of `items`, in order.
pub(super) fn in_shares<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&[T]) -> R + Send + Sync,
) -> Vec<R> {
    let size = items.len().div_ceil(SHARES).max(1);
    #[cfg(feature = "parallel")]
    {
        use rayon::prelude::*;
        items.par_chunks(size).map(work).collect()
    }
    #[cfg(not(feature = "parallel"))]
    items.chunks(size).map(work).collect()
}
