//! Faults in a fabric file: each names its line, its cause and a remedy.

use rioroute::{ErrorKind, Fabric};

const FABRIC: &str = r#"host = "cpu"
links = [
  ["cpu:0", "sw0:0"],
  ["dsp:0", "sw1:2"],
  ["sw0:4", "sw1:0"],
]
[switches]
sw0 = { model = "cps1432" }
sw1 = { model = "generic-a", ports = 8 }
[endpoints]
cpu = { id = 0x00 }
dsp = { id = 0x10 }
[[multicast]]
id = 0x80
from = ["cpu"]
to = ["dsp"]
"#;

#[test]
fn each_slip_is_reported_at_its_line_with_a_remedy() {
    let slips = [
        ("host =", "hots =", "unknown-key", 1, "did you mean `host`?"),
        ("ports = 8", "prots = 8", "unknown-key", 9, "did you mean `ports`?"),
        ("\"dsp:0\"", "\"dps:0\"", "unknown-name", 4, "did you mean `dsp`?"),
        ("cps1432", "CPS-1423", "unknown-model", 8, "did you mean `cps1432`?"),
        ("0x10", "0x00", "duplicate-id", 12, "an ID of its own"),
        ("0x80", "0x10", "duplicate-id", 14, "an ID of its own"),
        ("0x10", "0xff", "reserved-id", 12, "0 to 0xfe"),
        ("0x10", "0x100", "id-too-wide", 12, "id_bits = 16"),
        ("sw0:4", "sw0:0", "port-linked-twice", 5, "one link"),
        ("sw0:4", "sw0:8", "no-such-port", 5, "0-7, 10-15"),
        ("sw1:2", "sw1:8", "no-such-port", 4, "0-7"),
        ("sw1:2", "sw1.2", "bad-port", 4, "DEVICE:PORT"),
        ("[\"sw0:4\", \"sw1:0\"],", "", "disconnected", 9, "add its link"),
        (", ports = 8", "", "missing-key", 9, "ports = N"),
        ("to = [\"dsp\"]", "to = [\"sw1\"]", "not-an-endpoint", 16, "an endpoint"),
        ("host =", "format = 2\nfuture = 1\nhost =", "format", 1, "a later one"),
        ("\"sw1:0\"]", "\"sw1:0\", \"3x 5 Gbaud\"]", "bad-rate", 5, "4x 5.0 Gbaud"),
    ];
    for (right, wrong, code, line, remedy) in slips {
        let error = Fabric::parse("f.toml", &FABRIC.replace(right, wrong)).unwrap_err();
        let fault = &error.diagnostics()[0];
        assert_eq!(
            (error.kind(), fault.code(), fault.line()),
            (ErrorKind::Input, code, Some(line)),
            "{error}"
        );
        assert!(fault.remedy().unwrap().contains(remedy), "{error}");
        assert!(error.to_string().contains(&format!("f.toml:{line}:")), "{error}");
    }
}

#[test]
fn all_faults_of_one_stage_are_reported_together() {
    let text = FABRIC.replace("sw0:4", "sw0:9").replace("dsp:0", "nobody:0");
    let error = Fabric::parse("f.toml", &text).unwrap_err();
    let codes: Vec<_> = error.diagnostics().iter().map(|fault| fault.code()).collect();
    assert_eq!(codes, ["unknown-name", "no-such-port"]);
}

#[test]
fn a_missing_id_is_the_lowest_free_one() {
    let fabric = Fabric::parse("f.toml", &FABRIC.replace("id = 0x10", "")).unwrap();
    assert_eq!(fabric.endpoint_ids().collect::<Vec<_>>(), [("cpu", 0), ("dsp", 1)]);
}

#[test]
fn a_missing_16_bit_id_gets_its_switchs_own_domain_when_one_domain_will_not_do() {
    let text = format!("id_bits = 16\n{FABRIC}").replace("id = 0x10", "").replace("0x80", "0x8000");
    let fabric = Fabric::parse("f.toml", &text).unwrap();
    assert_eq!(fabric.endpoint_ids().collect::<Vec<_>>(), [("cpu", 0), ("dsp", 0x0101)]);
}
