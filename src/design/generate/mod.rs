//! Fabrics of the well-known shapes.

mod options;
mod shape;
mod wiring;

pub use options::GenerateOptions;
pub use shape::Shape;
use wiring::Wiring;

use crate::chip::require_fit;
use crate::error::{Diagnostic, Error, Result};
use crate::fabric::{
    Catalog, Description, EndpointEntry, Fabric, FabricBuilder, IdWidth, LinkEntry, Model, Number,
    Port, SwitchEntry, WideIds,
};
use crate::limits;
use crate::routing::{Effort, RouteOptions, route};

/// What diagnostics call the fabric.
const NAME: &str = "the generated fabric";

/// Describes a fabric of a regular shape, with every ID given. `size` is a number, or several
/// joined by `x`; each [`Shape`] says what they count. The endpoints are `e0`, `e1` and so on,
/// and `e0` is the host.
///
/// The result prints as a fabric file, and can be added to before it is built.
///
/// ```
/// use rioroute::{GenerateOptions, Shape};
///
/// let mut torus = rioroute::generate(Shape::Torus, "4x4", &GenerateOptions::default())?;
/// torus.flow("e1", "e10").load(5.0);
/// assert_eq!(torus.build()?.list_switches().count(), 16);
/// # Ok::<(), rioroute::Error>(())
/// ```
pub fn generate(shape: Shape, size: &str, options: &GenerateOptions) -> Result<FabricBuilder> {
    options.refuse_zero_counts()?;
    let model = Catalog::built_in().named(&options.model).map_err(Diagnostic::into_input_error)?;
    let mut wiring = shape.wiring(size)?;
    for site in wiring.switches.iter_mut().filter(|site| site.endpoints > 0) {
        site.endpoints = options.endpoints.map_or(site.endpoints, usize::from);
    }
    let width = id_width(wiring.switches.iter().map(|site| site.endpoints).sum(), options.width)?;
    let ports = choose_ports(&wiring, options, model)?;
    let mut description = connect(&wiring, options, model, ports, width);
    // Write out the IDs that the fabric is given without any.
    let fabric = description.build(NAME)?;
    for (entry, endpoint) in description.endpoints.iter_mut().zip(fabric.endpoints()) {
        entry.id = Some(Number::of(fabric.id(endpoint)));
    }
    if width == IdWidth::Dev16 && model.facts().wide_ids != WideIds::Any {
        require_ids_to_fit(&fabric, model)?;
    }
    Ok(FabricBuilder { description })
}

fn id_width(endpoints: usize, wanted: Option<IdWidth>) -> Result<IdWidth> {
    if endpoints > limits::ENDPOINTS {
        return Err(too_many("endpoints", limits::ENDPOINTS));
    }
    let narrow_ids = usize::from(IdWidth::Dev8.all_ones());
    match wanted {
        None if endpoints > narrow_ids => Ok(IdWidth::Dev16),
        Some(IdWidth::Dev8) if endpoints > narrow_ids => Err(Diagnostic::error(
            "out-of-ids",
            format!("8-bit IDs are enough for {narrow_ids} endpoints, not for {endpoints}"),
        )
        .help("use `--id-bits 16`, or leave that option out")
        .into_input_error()),
        _ => Ok(wanted.unwrap_or_default()),
    }
}

/// By switch: the ports that it will use, rising.
fn choose_ports(
    wiring: &Wiring,
    options: &GenerateOptions,
    model: &Model,
) -> Result<Vec<Vec<Port>>> {
    let mut needs: Vec<usize> = wiring.switches.iter().map(|site| site.endpoints).collect();
    for &switch in wiring.links.as_flattened() {
        needs[switch] += usize::from(options.parallel_links);
    }
    let mut preferred: Vec<Port> = model.port_set(model.most_ports()).iter().collect();
    if model.facts().odd_ports_share_lanes {
        preferred.sort_by_key(|port| port % 2);
    }
    if let Some(rate) = options.rate {
        preferred.sort_by_key(|&port| !model.may_give_lanes(port, rate.lanes));
    }
    let most = needs.iter().copied().max().unwrap_or(0);
    if most > preferred.len() {
        let message =
            format!("a switch needs {most} ports, and a {} has {}", model.name, preferred.len());
        return Err(Diagnostic::error("too-few-ports", message)
            .help("choose a smaller size, fewer endpoints or links, or a model with more ports")
            .into_input_error());
    }
    // Each link is a list, and so are `links` itself and the two headings.
    let most_links = limits::TOML_LISTS - 3;
    if needs.iter().sum::<usize>() / 2 > most_links {
        return Err(too_many("links", most_links));
    }
    let lowest_first = |&need: &usize| {
        let mut ports = preferred[..need].to_vec();
        ports.sort_unstable();
        ports
    };
    Ok(needs.iter().map(lowest_first).collect())
}

/// Describes the switches, endpoints and links. Endpoints take a switch's lowest ports.
fn connect(
    wiring: &Wiring,
    options: &GenerateOptions,
    model: &Model,
    ports: Vec<Vec<Port>>,
    width: IdWidth,
) -> Description {
    let mut description = Description::new("e0", width);
    for (site, ports) in wiring.switches.iter().zip(&ports) {
        description.switches.push(SwitchEntry {
            name: site.name.as_str().into(),
            model: model.name.as_str().into(),
            ports: model.ports.is_none().then(|| Number::of(ports.len().max(2) as Port)),
            ..SwitchEntry::default()
        });
    }
    let mut taken = vec![0; ports.len()];
    let mut next_end = |switch: usize| {
        taken[switch] += 1;
        (wiring.switches[switch].name.clone(), ports[switch][taken[switch] - 1])
    };
    let mut link = |ends| description.links.push(LinkEntry::new(ends, options.rate));
    for (switch, site) in wiring.switches.iter().enumerate() {
        for _ in 0..site.endpoints {
            let name = format!("e{}", description.endpoints.len());
            link([(name.clone(), 0), next_end(switch)]);
            description.endpoints.push(EndpointEntry { name: name.into(), ..<_>::default() });
        }
    }
    for switches in &wiring.links {
        (0..options.parallel_links).for_each(|_| link(switches.map(&mut next_end)));
    }
    description
}

/// Routes the fabric once, to prove that the chips can hold its 16-bit IDs.
fn require_ids_to_fit(fabric: &Fabric, model: &Model) -> Result<()> {
    let routes = route(fabric, &RouteOptions { effort: Effort::Fast, ..RouteOptions::default() })?;
    require_fit(fabric, &routes).map_err(|misfit| {
        let cause = format!(
            "no numbering of this fabric's 16-bit IDs was found that fits the tables of a {}",
            model.name
        );
        let first = misfit.diagnostics().iter().take(1).map(Diagnostic::message);
        first
            .fold(Diagnostic::error("id-collision", cause), Diagnostic::note)
            .help("use fewer switches or endpoints, or another model; see `rioroute chips`")
            .into_verdict()
    })
}

fn too_many(what: &str, limit: usize) -> Error {
    Diagnostic::error(
        "limit",
        format!("the fabric would have more than {limit} {what}, which is the limit"),
    )
    .help("choose a smaller size; `rioroute generate --help` says what a size counts")
    .into_input_error()
}
