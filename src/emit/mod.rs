//! The forms that a plan is printed in.

mod script;
