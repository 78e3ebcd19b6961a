//! Ordering transactions.
