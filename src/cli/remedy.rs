//! The `apply` command that mends what a diagnosis has found, ready to be pasted.

use std::fmt;

use clap::parser::ValueSource;
use serde_json::Value;

use crate::health::Diagnosis;

/// The flags that are about a command's output, and so do not carry over to `apply`.
const OUTPUT_FLAGS: [&str; 4] = ["json", "output", "verbose", "quiet"];

/// A diagnosis with the command that mends its causes.
pub(super) struct WithRemedy<'a> {
    diagnosis: &'a Diagnosis,
    shows_all: bool,
    command: Option<String>,
}

impl<'a> WithRemedy<'a> {
    pub fn new(diagnosis: &'a Diagnosis, shows_all: bool) -> Self {
        let command = diagnosis.advice().map(|_| apply_command(diagnosis.needs_repair()));
        Self { diagnosis, shows_all, command }
    }

    /// Adds the keys of the diagnosis, and `remedy`, to a command's object.
    pub fn add_to(&self, mut object: Value) -> Value {
        if let (Value::Object(object), Value::Object(keys)) =
            (&mut object, self.diagnosis.to_json())
        {
            object.extend(keys);
        }
        object["remedy"] = self.command.clone().into();
        object
    }
}

impl fmt::Display for WithRemedy<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnosis.write(out, self.shows_all)?;
        match self.diagnosis.advice().zip(self.command.as_ref()) {
            Some((advice, command)) => writeln!(out, "{advice}: {command}"),
            None => Ok(()),
        }
    }
}

/// `apply` with each argument of the running command that it takes too.
fn apply_command(repairs: bool) -> String {
    let mut words = vec!["rioroute".to_owned(), "apply".to_owned()];
    let mut flags = Vec::new();
    let command = super::command();
    let matches = command.clone().try_get_matches().unwrap_or_default();
    if let (Some((name, given)), Some(apply)) =
        (matches.subcommand(), command.find_subcommand("apply"))
    {
        let running = command.find_subcommand(name).into_iter().flat_map(|it| it.get_arguments());
        for argument in running {
            let id = argument.get_id().as_str();
            if OUTPUT_FLAGS.contains(&id)
                || given.value_source(id) != Some(ValueSource::CommandLine)
                || apply.get_arguments().all(|it| it.get_id() != id)
            {
                continue;
            }
            let values =
                given.get_raw(id).into_iter().flatten().map(|it| it.to_string_lossy().into_owned());
            match argument.get_long().map(|long| format!("--{long}")) {
                None => words.extend(values),
                Some(flag) if argument.get_action().takes_values() => {
                    flags.extend(values.flat_map(|value| [flag.clone(), value]));
                }
                Some(flag) => flags.push(flag),
            }
        }
    }
    words.append(&mut flags);
    words.extend(repairs.then(|| "--repair".to_owned()));
    shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" "))
}
