//! The arguments that choose a scheme.
