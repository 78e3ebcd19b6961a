//! A register-level fabric.
