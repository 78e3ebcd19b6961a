//! `docs/command-line.md` has every key of the objects that it describes.

use serde_json::Value;

use crate::support::{Folder, bundled};

/// The keys of an object, and those of the objects in its lists.
fn keys(value: &Value) -> Vec<&String> {
    match value {
        Value::Object(object) => object.keys().chain(object.values().flat_map(keys)).collect(),
        Value::Array(list) => list.iter().flat_map(keys).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn each_key_is_in_the_section_of_its_command() {
    let page = bundled("docs/command-line.md");
    let folder = Folder::new()
        .with("f.toml", bundled("examples/chassis.toml"))
        .with("daemon.conf", bundled("examples/daemon.conf"))
        .with("gap.routes", "cpu -> disk: cpu:0\n");
    let require_documented = |heading: &str, command: &str, status: i32| {
        let section = page.split("\n### ").find(|section| section.starts_with(heading)).unwrap();
        let object = folder.run(&format!("{command} --json")).exits(status).json();
        assert_eq!(object["format"], 1, "{command}");
        for key in keys(&object).into_iter().filter(|&key| key != "format") {
            assert!(section.contains(&format!("`{key}`")), "`{command}` has the key `{key}`");
        }
    };
    folder.run("mock new f.toml -o lab").exits(0);
    require_documented("When a command", "apply f.toml --routes gap.routes --target mock:lab", 1);
    require_documented("apply and restore", "apply f.toml --target mock:lab", 0);
    folder.run("dump f.toml --target mock:lab -o snapshot").exits(0);
    require_documented("apply and restore", "restore snapshot --target mock:lab", 0);
    require_documented("route", "route f.toml", 0);
    require_documented("trace", "trace f.toml cpu disk", 0);
    for command in [
        "init",
        "generate ring 3",
        "expand f.toml",
        "import daemon.conf",
        "discover --target mock:lab",
    ] {
        require_documented("Commands that print a fabric file", command, 0);
    }
    require_documented("dump", "dump f.toml --target mock:lab", 0);
    require_documented("chips", "chips", 0);
    require_documented("mock send", "mock send lab cpu disk", 0);
    require_documented("mock send", "mock check lab", 0);
    folder.run("write f.toml left HostLock 7 --target mock:lab").exits(0);
    require_documented("unlock", "unlock f.toml --target mock:lab", 0);
}
