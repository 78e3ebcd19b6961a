//! The first page of `--help`, which groups the commands by the job that they do.

use clap::Command;

/// Each job, and its commands with the arguments of an example.
const JOBS: [(&str, &[(&str, &str)]); 7] = [
    (
        "Describe a fabric",
        &[
            ("init", "-o fabric.toml"),
            ("generate", "torus 4x4 -o fabric.toml"),
            ("discover", "--target mport:0 -o fabric.toml"),
            ("import", "fmd.conf -o fabric.toml --routes-out fabric.routes"),
            ("expand", "fabric.toml"),
            ("chips", ""),
        ],
    ),
    ("Route it", &[("check", "fabric.toml"), ("route", "fabric.toml -o fabric.routes")]),
    (
        "Program it",
        &[
            ("apply", "fabric.toml --target mport:0"),
            ("compile", "fabric.toml -o fabric.script"),
            ("run", "fabric.script --target mport:0"),
            ("restore", "before.snapshot --target mport:0"),
        ],
    ),
    (
        "Keep it running",
        &[
            ("status", "fabric.toml --target mport:0"),
            ("monitor", "fabric.toml --target mport:0 --repair"),
            ("verify", "fabric.toml --target mport:0"),
            ("counters", "fabric.toml --target mport:0"),
        ],
    ),
    (
        "Find a fault",
        &[
            ("trace", "fabric.toml cpu dsp0 --target mport:0"),
            ("dump", "fabric.toml --target mport:0 -o before.snapshot"),
            ("read", "--target mport:0 0xff/0 0x00"),
            ("write", "--target mport:0 0xff/0 0x6c 1"),
            ("unlock", "fabric.toml --target mport:0"),
        ],
    ),
    (
        "Study a design",
        &[
            ("report", "fabric.toml --html -o fabric.html"),
            ("failures", "fabric.toml --must-survive"),
            ("simulate", "fabric.toml --load 0.5"),
            ("place", "fabric.toml program.toml --deadline 900"),
        ],
    ),
    (
        "Try things out, and set up a shell",
        &[("mock", "new fabric.toml -o lab.mock"), ("completions", "bash")],
    ),
];

pub(super) const AFTER_HELP: &str = "\
Flags that are easy to confuse:
  --avoid PART          The part is there, but no route may use it, as before maintenance.
  --without PART        The part is not there, such as an empty slot, so nothing is written to it.
  --from FABRIC         `compile` prints only the writes that change that running fabric into this one.
  --reroute-from FILE   The router starts from these routes, and moves as few of them as it can.
  --routes FILE         Use exactly these routes. Only `route` adds the pairs that the file lacks.

Exit status:
  0  What was asked for is done, or is true.
  1  The verdict is negative: for example, the routes can deadlock or the hardware differs.
  2  The usage or an input file is wrong.
  3  The transport or a device failed.
  4  `apply` is done, but a part of the fabric is dead or wrong.

`rioroute COMMAND --help` describes a command, with more examples.";

/// Puts the groups in place of the plain list of commands. A build may lack some of them.
pub(super) fn grouped_by_job(command: Command) -> Command {
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (job, examples) in JOBS {
        template += &format!("\n{job}:\n");
        for (name, arguments) in examples {
            if let Some(about) = command.find_subcommand(name).and_then(Command::get_about) {
                let example = format!("$ rioroute {name} {arguments}");
                template += &format!("  {name:12} {about}\n  {:14} {}\n", "", example.trim_end());
            }
        }
    }
    command.help_template(template + "\nOptions:\n{options}{after-help}")
}
