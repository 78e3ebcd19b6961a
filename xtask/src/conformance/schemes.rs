//! Runs `rioroute check` on schemes whose verdicts are known.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::{Tally, Tool, broken_rules, read};

pub fn check(tally: &mut Tally, tool: &Tool, folder: &Path) -> Result<()> {
    let table = read(&folder.join("expected.tsv"))?;
    ensure!(table.lines().count() > 1, "expected.tsv lists no scheme");
    for row in table.lines().skip(1) {
        let [fabric, routes, admissible, deadlock_free, rules] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            bail!("expected.tsv has a row without five columns: {row}");
        };
        tally.check(&format!("scheme {routes} on {fabric}"), || {
            let is_sound = admissible == "true" && deadlock_free == "true";
            let files = [&*folder.join(fabric), &folder.join(routes)];
            let verdict = tool.json(i32::from(!is_sound), "check {} --routes {} --json", &files)?;
            for (key, due) in [("admissible", admissible), ("deadlock_free", deadlock_free)] {
                ensure!(
                    due == "-" || verdict[key].as_bool() == Some(due == "true"),
                    "`{key}` is not {due}"
                );
            }
            let found = broken_rules(&verdict);
            let allowed = if admissible == "true" { "deadlock" } else { rules };
            ensure!(
                found.is_empty() == is_sound
                    && found.iter().all(|rule| allowed.split(',').any(|it| it == *rule)),
                "it is reported under {found:?}, not {allowed}"
            );
            Ok(if is_sound {
                "accepted".to_owned()
            } else {
                format!("refused for {}", found.join(", "))
            })
        });
    }
    Ok(())
}
