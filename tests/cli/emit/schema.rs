//! The JSON Schema and the manual, held to the parser of the fabric file.

use std::collections::BTreeSet;

use rioroute::Fabric;
use serde_json::Value;

use crate::support::bundled;

/// Each table of the schema, and a header that leads to it.
const TABLES: [(&str, &str); 10] = [
    ("", ""),
    ("/definitions/card", "[cards.c]"),
    ("/definitions/slot", "[slots.s]"),
    ("/definitions/switch", "[switches.s]"),
    ("/definitions/endpoint", "[endpoints.e]"),
    ("/definitions/group", "[[multicast]]"),
    ("/definitions/flow", "[[flows]]"),
    // With no other key, the text would be taken for a chip file.
    ("/definitions/model", "host = 'h'\n[models.m]"),
    ("/definitions/layout", "[switches.s.layout]"),
    ("/definitions/addresses", "[switches.s.layout.port0]"),
];

fn table_of_the_schema(pointer: &str) -> Value {
    let schema: Value = serde_json::from_str(&bundled("docs/fabric.schema.json")).unwrap();
    schema.pointer(pointer).unwrap().clone()
}

/// The parser lists them when a key is like none of them.
fn keys_of_the_parser(header: &str) -> BTreeSet<String> {
    let error = Fabric::parse("f", &format!("{header}\nzzzzzzzzzzzz = 1")).unwrap_err();
    let keys = error.diagnostics()[0].remedy().unwrap().strip_prefix("use one of: ").unwrap();
    keys.split(", ").map(String::from).collect()
}

#[test]
fn the_schema_and_the_manual_have_the_parsers_keys() {
    let manual = bundled("docs/fabric-file.md");
    for (pointer, header) in TABLES {
        let table = table_of_the_schema(pointer);
        let keys: BTreeSet<_> = table["properties"].as_object().unwrap().keys().cloned().collect();
        assert_eq!(keys, keys_of_the_parser(header));
        keys.iter().for_each(|key| assert!(manual.contains(&format!("`{key}`")), "{key}"));
    }
}

#[test]
fn the_schema_gives_each_key_the_type_that_the_parser_takes() {
    let samples = [("integer", "1"), ("boolean", "true"), ("string", "'x'"), ("array", "[]")];
    for (pointer, header) in TABLES {
        for (key, rule) in table_of_the_schema(pointer)["properties"].as_object().unwrap() {
            let Some(kind @ ("integer" | "boolean" | "string")) = rule["type"].as_str() else {
                continue;
            };
            for (sample_kind, sample) in samples {
                let error = Fabric::parse("f", &format!("{header}\n{key} = {sample}")).unwrap_err();
                let is_refused = error.diagnostics()[0].code() == "syntax";
                assert_eq!(is_refused, sample_kind != kind, "{error}");
            }
        }
    }
}
