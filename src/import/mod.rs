//! IDT's fabric daemon files.
