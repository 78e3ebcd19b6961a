//! A Tsi57x, whose registers do not always read as they act.

use super::support::{chassis, chassis_with};

#[test]
fn the_table_of_a_port_that_was_reset_is_written_again() {
    // One port leads to an endpoint, and the other to a switch.
    for port in [2, 8] {
        let folder = chassis();
        folder.run("apply f.toml --target mock:m").exits(0);
        folder.run(&format!("mock power-down m frontend:{port}")).exits(0);
        folder.run(&format!("mock power-up m frontend:{port}")).exits(0);
        folder.run("mock check m").exits(1);
        folder.run("verify f.toml --target mock:m").exits(1);
        folder.run("apply f.toml --target mock:m --repair").exits(0);
        folder.run("mock check m").exits(0);
    }
}

#[test]
fn a_switch_whose_port_0_is_powered_down_is_programmed_and_said_to_be_unchecked() {
    let folder = chassis_with(&[("frontend:0", "frontend:10")]);
    folder.run("mock power-down m frontend:0").exits(0);
    folder.write("cold", folder.read("m"));
    for _ in 0..2 {
        folder
            .run("apply f.toml --target mock:m --routes-out r")
            .exits(0)
            .says("`frontend` are unchecked");
        folder.run("mock check m").exits(0);
    }
    let verified = folder.run("verify f.toml --target mock:m").exits(0);
    verified.says("`frontend` are unchecked").prints("all that was read is as described");
    folder.run("compile f.toml -o s").exits(0);
    folder.run("run s --target mock:cold").exits(0);
    folder
        .run("compile f.toml --from f.toml --reroute-from r --avoid hub:4 --allow-transient -o s")
        .exits(0);
    folder.run("run s --target mock:cold").exits(0);
    folder.run("mock check cold").exits(0);
}
