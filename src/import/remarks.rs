//! What is wrong with a configuration. One statement can spoil hundreds of routes, so each
//! kind of fault is told once for its cause.

use super::conf::{Conf, Place};
use crate::error::Diagnostic;
use crate::limits;
use crate::text::counted;

/// Remarks of one kind on one thing, such as routes, by their cause.
pub(super) struct Remarks<Cause> {
    noun: &'static str,
    firsts: Vec<(Cause, Diagnostic, u64)>,
    untold: u64,
}

impl<Cause: PartialEq> Remarks<Cause> {
    pub fn on(noun: &'static str) -> Self {
        Self { noun, firsts: Vec::new(), untold: 0 }
    }

    pub fn add(&mut self, cause: Cause, remark: impl FnOnce() -> Diagnostic) {
        if let Some((.., more)) = self.firsts.iter_mut().find(|(known, ..)| *known == cause) {
            *more += 1;
        } else if self.firsts.len() < limits::FAULTS_SHOWN {
            self.firsts.push((cause, remark(), 0));
        } else {
            self.untold += 1;
        }
    }

    pub fn finish(self) -> Vec<Diagnostic> {
        let more = |count| counted(count, &format!("more {}", self.noun));
        let mut told: Vec<Diagnostic> = (self.firsts.into_iter())
            .map(|(_, first, count)| match count {
                0 => first,
                count => first.note(format!("the same goes for {}", more(count))),
            })
            .collect();
        told.sort_by_key(Diagnostic::line);
        if self.untold > 0 {
            told.push(
                Diagnostic::warning("limit", format!("the list leaves out {}", more(self.untold)))
                    .help("correct those above, and import the file again"),
            );
        }
        told
    }
}

impl Remarks<(Place, String)> {
    /// `remark` has no place yet. Its statement and its code make its cause.
    pub fn add_at(&mut self, conf: &Conf, place: Place, remark: Diagnostic) {
        self.add((place, remark.code().to_owned()), || remark.at(conf.excerpt(place), ""));
    }
}
