use super::*;
pub fn check(_tally: &mut Tally, _tool: &Tool, _reference: &Path) {}
