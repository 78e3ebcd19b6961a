//! Tables to registers and back.
