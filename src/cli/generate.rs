//! `rioroute generate`

use super::fabric_file_args::{FabricFileArgs, fabric_json};
use super::target_args::id_width;
use crate::design::{GenerateOptions, generate};
use crate::error::{Error, Result};
use crate::fabric::{IdWidth, LinkRate};

/// Print the fabric file of a ring, mesh, torus, tree or other regular shape
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub(super) struct Args {
    /// One of the shapes listed below
    shape: String,
    /// A number, or several joined by `x`
    size: String,
    /// Endpoints on each switch that has any [default: 1; in trees and stages, one per outer port]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    endpoints: Option<u8>,
    /// Parallel links between two switches that are joined
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..))]
    links: u8,
    /// The switch model; a generic one gets just enough ports
    #[arg(long, default_value = "generic-a")]
    model: String,
    /// 8 or 16 [default: 8, or 16 when the endpoints need it]
    #[arg(long, value_name = "BITS", value_parser = id_width)]
    id_bits: Option<IdWidth>,
    /// The rate of every link, such as "4x 5.0 Gbaud"
    #[arg(long, value_parser = link_rate)]
    rate: Option<LinkRate>,
    #[command(flatten)]
    pub file: FabricFileArgs,
}

const AFTER_HELP: &str = "\
Shapes and sizes:
  chain N, ring N, full-mesh N   N switches
  mesh AxB..., torus AxB...      Switches along each side, in any number of dimensions
  hypercube D                    D dimensions
  dual-star N                    N cards, each joined to both hubs
  tree RxL                       L levels of switches with R children; `tree N` is binary, with N endpoints
  fat-tree PxL                   L levels of P-port switches; `fat-tree P` has 3 levels
  butterfly RxS, omega RxS       S stages of R-by-R switches; `omega N` is binary, with N inputs.
                                 Links are two-way, and each input and each output has an endpoint

Examples:
  rioroute generate torus 16x16
  rioroute generate fat-tree 18x2 --model cps1848 --rate \"2x 6.25 Gbaud\" -o fabric.toml
  rioroute generate hypercube 8 | rioroute report -";

fn link_rate(text: &str) -> std::result::Result<LinkRate, String> {
    text.parse().map_err(|error: Error| error.diagnostics()[0].message().to_owned())
}

pub(super) fn run(args: &Args) -> Result<()> {
    args.file.require_replaceable("generate")?;
    let options = GenerateOptions {
        endpoints: args.endpoints,
        parallel_links: args.links,
        model: args.model.clone(),
        width: args.id_bits,
        rate: args.rate,
    };
    let generated = generate(args.shape.parse()?, &args.size, &options)?;
    args.file.write("generate", &generated, &|| Ok(fabric_json(&generated.build()?)))
}
