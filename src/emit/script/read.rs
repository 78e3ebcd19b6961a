//! Reading a script.

use std::io::BufRead;

use super::{FORMAT, FORMAT_WITH_ATTEMPT, Script, Step, too_many_steps};
use crate::device::Access;
use crate::error::{Diagnostic, Result, suggest};
use crate::fabric::IdWidth;
use crate::limits;
use crate::text::{EndMarks, Line, Lines, counted, newer_format, parse_number};
use crate::transport::{Target, is_register_offset};

/// How much text of the checks is kept. Past that, a check that fails is shown by its line number
/// alone.
const KEPT_CHECK_BYTES: usize = 8 << 20;
/// Each keyword, with what follows it.
const FORMS: [(&str, &str); 8] = [
    ("format", "NUMBER"),
    ("id_bits", "BITS"),
    ("write", "TARGET OFFSET VALUE"),
    ("attempt", "TARGET OFFSET VALUE"),
    ("modify", "TARGET OFFSET VALUE MASK"),
    ("expect", "TARGET OFFSET VALUE MASK"),
    ("poll", "TARGET OFFSET VALUE MASK MICROSECONDS"),
    ("delay", "MICROSECONDS"),
];

type Parsed<T> = std::result::Result<T, Diagnostic>;

impl Script {
    /// Reads a script. Diagnostics call the input `name`.
    pub fn read(name: &str, input: impl BufRead) -> Result<Self> {
        let mut script = Self {
            name: name.to_owned(),
            format: 1,
            width: IdWidth::Dev8,
            steps: Vec::new(),
            checks: Vec::new(),
            check_bytes: 0,
        };
        let (mut lines, mut is_empty) = (Lines::new(name, input), true);
        let mut end_marks = EndMarks::default();
        while let Some(line) = lines.next_line()? {
            line.refuse_inner_return().map_err(Diagnostic::into_input_error)?;
            is_empty &= line.code().trim().is_empty();
            end_marks.look_at(line);
            if let Err(fault) = script.add(line) {
                // Half a line at the end is only a symptom of the cut.
                if end_marks.is_due() && matches!(lines.next_line(), Ok(None)) {
                    break;
                }
                return Err(fault.into_input_error());
            }
        }
        end_marks.require_all(name)?;
        // A `compile` that fails in front of a pipe must not look like a fabric that was set up.
        if is_empty {
            return Err(Diagnostic::error("bad-script", format!("{name} holds no script"))
                .help("check the command that wrote it, which may have failed; even a script with no steps has the line `format 1`")
                .into_input_error());
        }
        Ok(script)
    }

    fn add(&mut self, line: Line<'_>) -> Parsed<()> {
        if line.number > limits::SCRIPT_LINES {
            let cause =
                format!("the script has more than the limit of {} lines", limits::SCRIPT_LINES);
            let fault = Diagnostic::error("limit", cause).help("check that this is the right file");
            return Err(fault.at(line.excerpt(line.text), ""));
        }
        let words: Vec<&str> = line.code().split_whitespace().collect();
        let Some((&first, arguments)) = words.split_first() else { return Ok(()) };
        let fault = |word: &str, cause: String, remedy: &str| {
            Diagnostic::error("bad-script", cause).at(line.excerpt(word), "").help(remedy)
        };
        let Some((keyword, form)) = FORMS.into_iter().find(|it| it.0.eq_ignore_ascii_case(first))
        else {
            let all = "a line starts with write, attempt, modify, expect, poll or delay";
            let remedy = suggest(first, FORMS.map(|it| it.0), all);
            return Err(fault(first, format!("unknown keyword `{first}`"), &remedy));
        };
        if arguments.len() != form.split(' ').count() {
            let cause = format!(
                "`{keyword}` takes {form}, but is followed by {}",
                counted(arguments.len(), "word")
            );
            let lacks_target = form.starts_with("TARGET")
                && arguments.first().is_some_and(|word| parse_number::<u32>(word).is_some());
            let remedy = match lacks_target {
                true => {
                    "give `local` or DESTID/HOPS as the target; the output of `compile --switch` or `--out-of-band` has none, and cannot be run"
                }
                false => "correct the line; it may have been cut short, or joined to the next",
            };
            return Err(fault(line.code().trim(), cause, remedy));
        }
        let number = |at: usize| {
            let (word, remedy) = (arguments[at], "write at most 32 bits, in decimal or after 0x");
            parse_number::<u32>(word)
                .ok_or_else(|| fault(word, format!("`{word}` is not a number"), remedy))
        };
        let (target, access) = match keyword {
            "format" if (1..=FORMAT).contains(&number(0)?) => {
                self.format = number(0)?;
                return Ok(());
            }
            "attempt" if self.format < FORMAT_WITH_ATTEMPT => {
                let cause = format!("a script of format {} has no `attempt`", self.format);
                return Err(fault(first, cause, "start the script with `format 2`"));
            }
            "format" => {
                return Err(newer_format("script", number(0)?, FORMAT).at(line.excerpt(first), ""));
            }
            "id_bits" => {
                let is_in_time = |width: &IdWidth| self.steps.is_empty() || *width == self.width;
                let cause = "a script has one width of IDs, 8 or 16 bits".to_owned();
                let width = IdWidth::from_bits(number(0)?).filter(is_in_time);
                self.width = width.ok_or_else(|| {
                    fault(
                        arguments[0],
                        cause,
                        "write `id_bits 8` or `id_bits 16` before the first access",
                    )
                })?;
                return Ok(());
            }
            "delay" => (Target::Local, Access::Delay { micros: number(0)? }),
            _ => {
                let target: Target = (arguments[0].parse()).map_err(|cause| {
                    fault(arguments[0], cause, "write `local` or DESTID/HOPS, as in `0xff/0`")
                })?;
                if matches!(target, Target::Remote { id, .. } if id > self.width.all_ones()) {
                    let cause = format!("the ID in {target} needs 16 bits");
                    return Err(fault(arguments[0], cause, "start the script with `id_bits 16`"));
                }
                let (offset, value) = (number(1)?, number(2)?);
                if !is_register_offset(offset) {
                    let cause = format!("no register is at {offset:#x}");
                    return Err(fault(arguments[1], cause, "use a multiple of 4 below 0x1000000"));
                }
                let access = match keyword {
                    "write" => Access::Write { offset, value },
                    "attempt" => Access::Attempt { offset, value },
                    "modify" => Access::Modify { offset, value, mask: number(3)? },
                    "expect" => Access::Expect { offset, value, mask: number(3)? },
                    _ => Access::Poll { offset, value, mask: number(3)?, micros: number(4)? },
                };
                if !access.is_write() && self.check_bytes < KEPT_CHECK_BYTES {
                    self.check_bytes += line.text.len();
                    self.checks.push((self.steps.len(), line.text.to_owned()));
                }
                (target, access)
            }
        };
        if let Some(fault) = too_many_steps(self.steps.len() + 1) {
            return Err(fault.at(line.excerpt(first), ""));
        }
        self.steps.push(Step { line: line.number as u32, target, access });
        Ok(())
    }
}
