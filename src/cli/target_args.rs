//! `--target`
