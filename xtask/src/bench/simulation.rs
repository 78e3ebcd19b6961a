//! The speed and memory of `simulate`.

use std::fs;

use anyhow::Result;

use super::measure::{Usage, best_of};
use super::{Bench, print_heading};
use crate::workspace::output_of;

const LEAST_PACKETS_A_SECOND: f64 = 600_000.0;
/// What still counts as flat.
const SLACK: f64 = 1.25;

pub fn measure(bench: &mut Bench) -> Result<()> {
    fs::write(bench.path("fabric.toml"), output_of(&mut bench.rioroute("generate mesh 8x8"))?)?;
    print_heading("8x8 mesh at load 0.2, packets | CPU seconds | Packets a CPU second | Peak MB");
    let mut first_megabytes = None;
    for packets in [1_000_000, 4_000_000] {
        let command =
            bench.rioroute(&format!("simulate fabric.toml --load 0.2 --packets {packets}"));
        let Usage { cpu_seconds, megabytes, .. } = best_of(3, &command)?;
        let speed = f64::from(packets) / cpu_seconds;
        println!("| {packets} | {cpu_seconds:.2} | {speed:.0} | {megabytes:.0} |");
        bench.expect(
            speed >= LEAST_PACKETS_A_SECOND,
            format!("{LEAST_PACKETS_A_SECOND} packets a CPU second"),
        );
        let is_flat = megabytes <= SLACK * *first_megabytes.get_or_insert(megabytes);
        bench.expect(is_flat, "memory that does not grow with the packets".to_owned());
    }
    Ok(())
}
