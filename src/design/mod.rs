//! Generators, figures and failure studies.
