//! Files as people save them give the same result as clean ones, or a message with the cause.

use crate::support::{Folder, Outcome, bundled};

const FILES: [&str; 4] = ["fabric.toml", "chips-format-1.toml", "fabric.routes", "fabric.script"];

/// A folder with one of each file, which go together.
fn clean_files() -> Folder {
    let folder = Folder::new()
        .with(FILES[0], bundled("tests/fixtures/fabric-format-1.toml"))
        .with(FILES[1], bundled("tests/fixtures/chips-format-1.toml"));
    folder.run("compile fabric.toml --routes-out fabric.routes -o whole.script").exits(0);
    folder.with(FILES[3], bundled("tests/fixtures/script-format-1.script")).with("b", super::BOARD)
}

/// Runs a command that reads `file`, and whose `stdout` shows all that it made of it.
fn read(folder: &Folder, file: &str) -> Outcome {
    if file != "fabric.script" {
        return folder.run("compile fabric.toml --routes fabric.routes");
    }
    folder.run("mock new b -o lab.mock --ports-set-up").exits(0);
    let outcome = folder.run("run fabric.script --target mock:lab.mock");
    Outcome { stdout: folder.read("lab.mock"), ..outcome }
}

fn upper_case_hex(text: &str) -> String {
    let raise = |part: &str| {
        let end = part.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(part.len());
        part[..end].to_uppercase() + &part[end..]
    };
    text.split("0x").map(raise).collect::<Vec<_>>().join("0x")
}

#[test]
fn each_way_of_saving_a_file_gives_the_same_result() {
    let folder = clean_files();
    for file in FILES {
        let (text, clean) = (folder.read(file), read(&folder, file).exits(0).stdout);
        let saved = [
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
            text.replace('\n', " \t\n\n\t# größe 設定 данные\n\t"),
            text.replace(" = ", "\t=\t").replace(" 0x", "\t 0x").trim_end().to_owned(),
            upper_case_hex(&text).replace("\"cps-gen2\"", "\"CPS-Gen2\"").replace("write", "WRITE"),
        ];
        for variant in saved {
            folder.write(file, &variant);
            assert!(read(&folder, file).exits(0).stdout == clean, "{variant}");
        }
        folder.write(file, text);
    }
}

#[test]
fn routes_in_any_order_give_the_same_script() {
    let folder = clean_files();
    let text = folder.read("fabric.routes");
    let (header, routes): (Vec<&str>, Vec<&str>) = text.lines().partition(|it| it.starts_with('#'));
    let reversed: Vec<&str> = header.into_iter().chain(routes.into_iter().rev()).collect();
    folder.write("fabric.routes", reversed.join("\n"));
    assert!(read(&folder, "fabric.routes").exits(0).stdout == folder.read("whole.script"));
}

#[test]
fn another_encoding_or_line_end_is_named_as_the_cause() {
    let folder = clean_files();
    for file in FILES {
        let text = folder.read(file);
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let variants: [(Vec<u8>, &str); 2] =
            [(utf16, "not UTF-8"), (text.replace('\n', "\r").into(), "LF or CRLF")];
        for (variant, cause) in variants {
            folder.write(file, variant);
            read(&folder, file).exits(2).says(cause).says(file);
        }
        folder.write(file, text);
    }
}

#[test]
fn a_near_miss_in_toml_is_named_as_the_cause() {
    let board = super::BOARD;
    for (text, cause) in [
        (board.replace("host =", "host\u{a0}="), "invisible character U+00A0"),
        (format!("```toml\n{board}```\n"), "Markdown code fence"),
        (board.replace("0x1a", "\"0x1a\""), "with no quotes"),
        (board.replace("\"cpu\"\n", "“cpu”\n"), "straight quotes"),
        ("\n".to_owned(), "is empty"),
    ] {
        Folder::new().run_with_input("check -", &text).exits(2).says(cause);
    }
}
