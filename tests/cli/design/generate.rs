use super::{generated, report};
use crate::support::Folder;

#[test]
fn each_shape_has_its_own_counts_and_can_be_routed() {
    // Switches, endpoints, links between switches, diameter.
    for (shape, expected) in [
        ("chain 1", [1, 1, 0, 0]),
        ("chain 5", [5, 5, 4, 4]),
        ("ring 2", [2, 2, 1, 1]),
        ("ring 7", [7, 7, 7, 3]),
        ("mesh 3x4", [12, 12, 17, 5]),
        ("torus 3x4x2", [24, 24, 60, 4]),
        ("hypercube 4", [16, 16, 32, 4]),
        ("full-mesh 6", [6, 6, 15, 1]),
        ("tree 3x3", [13, 27, 12, 4]),
        ("tree 8", [7, 8, 6, 4]),
        ("fat-tree 4", [20, 16, 32, 4]),
        ("fat-tree 8x2", [12, 32, 32, 2]),
        ("dual-star 5", [7, 5, 11, 2]),
        ("butterfly 8", [12, 16, 16, 4]),
        ("omega 3x2", [6, 18, 9, 2]),
        ("ring 4 --endpoints 3 --links 2", [4, 12, 8, 2]),
    ] {
        let figures = report(&generated(shape), "--effort fast");
        let found = ["switches", "endpoints", "switch_links", "diameter"].map(|key| &figures[key]);
        assert_eq!(found.map(|it| it.as_u64().unwrap()), expected, "{shape}");
        assert_eq!(figures["routes"], expected[1] * (expected[1] - 1), "{shape}");
        assert_eq!(figures["deadlock_free"], true, "{shape}");
    }
}

#[test]
fn ids_widen_only_when_they_must() {
    let folder = Folder::new();
    folder.run("generate mesh 15x17").exits(0).prints("id_bits = 8").prints("e254 = { id = 0xfe }");
    folder.run("generate mesh 16x16").exits(0).prints("id_bits = 16");
    folder.run("generate ring 3 --id-bits 16").exits(0).prints("id_bits = 16");
    folder.run("generate mesh 16x16 --id-bits 8").exits(2).says("enough for 255 endpoints");
}

#[test]
fn shapes_and_sizes_may_be_typed_in_any_usual_way() {
    let folder = Folder::new();
    let usual = folder.run("generate fat-tree 4x2").exits(0).stdout;
    for other in ["FatTree 4X2", "fat_tree '4 x 2'", "fattree 4×2"] {
        assert_eq!(folder.run(&format!("generate {other}")).exits(0).stdout, usual, "{other}");
    }
}

#[test]
fn what_cannot_be_built_is_refused_with_its_cause() {
    for (arguments, cause) in [
        ("tours 4x4", "did you mean `torus`?"),
        ("torus 4x", "`4x` is not a size"),
        ("mesh 0x4", "`0x4` is not a size"),
        ("ring 4x4", "the number of switches"),
        ("fat-tree 5", "an even port count"),
        ("omega 12", "RADIXxSTAGES"),
        ("chain 257", "RapidIO allows 256"),
        ("hypercube 99999999999999999999", "more than 16384 switches"),
        ("tree 2x99999999999", "more than 16384 switches"),
        ("butterfly 99999999x99999999", "more than 255 ports"),
        ("mesh 100x100 --endpoints 4", "more than 32768 endpoints"),
        ("full-mesh 19 --model cps1848", "needs 19 ports, and a cps1848 has 18"),
        ("ring 4 --model cps1884", "did you mean `cps1848`?"),
    ] {
        let outcome = Folder::new().run(&format!("generate {arguments}")).exits(2).says(cause);
        assert_eq!(outcome.stdout, "", "{arguments}");
    }
}

#[test]
#[cfg_attr(target_arch = "powerpc", ignore = "too slow under emulation")]
fn wide_ids_fit_real_chips() {
    for shape in ["mesh 3x3 --id-bits 16", "mesh 6x5 --endpoints 9"] {
        for model in ["cps1848", "rxs2448", "tsi578", "tsi568"] {
            let figures = report(&generated(&format!("{shape} --model {model}")), "--effort fast");
            let switches = figures["table_use"].as_array().unwrap();
            assert!(
                switches.iter().all(|it| it["model"] == model && it["fits"] == true),
                "{shape} {model}"
            );
        }
    }
    let too_many = Folder::new().run("generate mesh 8x8 --endpoints 9 --model tsi568");
    assert_eq!(too_many.exits(1).says("no numbering of this fabric").stdout, "");
}
