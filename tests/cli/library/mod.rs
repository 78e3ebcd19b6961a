//! What a Rust program can do with the public items.

mod design;
mod fabric;
mod live;

use crate::support::bundled;

#[test]
fn the_code_in_the_manual_is_that_of_the_examples() {
    let page = bundled("docs/library.md");
    let mut checked = 0;
    for section in page.split("\n## ").filter(|section| section.contains("```rust")) {
        let name = section.split("--example ").nth(1).unwrap().split('`').next().unwrap();
        let program = bundled(&format!("examples/{name}.rs"));
        for block in section.split("```rust\n").skip(1) {
            for line in block.lines().take_while(|&line| line != "```") {
                assert!(program.contains(line), "examples/{name}.rs has no `{line}`");
            }
        }
        checked += 1;
    }
    assert_eq!(checked, 3);
}
