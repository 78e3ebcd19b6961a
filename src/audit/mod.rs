//! Saved and live routing state.
