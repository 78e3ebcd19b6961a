mod avoiding;
mod command;
mod domains;
mod forwarding;
mod loops;
mod needs;
mod planes;
mod properties;
mod rates;
mod responses;
mod routes_text;
mod shapes;

use crate::support::{Folder, Outcome};

/// A fabric file for links such as `a:0-s0:0 s0:1-s1:1`. Names that begin with `s` are switches
/// of that model; the first endpoint named is the host.
fn fabric(model: &str, links: &str) -> String {
    let pairs: Vec<[&str; 2]> =
        links.split_whitespace().map(|link| link.split_once('-').unwrap().into()).collect();
    let mut names: Vec<&str> = Vec::new();
    for (name, _) in pairs.iter().flatten().map(|end| end.split_once(':').unwrap()) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    let (switches, endpoints): (Vec<&str>, Vec<&str>) =
        names.into_iter().partition(|name| name.starts_with('s'));
    let mut text = format!("host = \"{}\"\nlinks = {pairs:?}\n[switches]\n", endpoints[0]);
    text.extend(
        switches.iter().map(|it| format!("{it} = {{ model = \"{model}\", ports = 16 }}\n")),
    );
    text += "[endpoints]\n";
    text.extend(endpoints.iter().zip(0..).map(|(name, id)| format!("{name} = {{ id = {id} }}\n")));
    text
}

/// Four switches in a ring, with an endpoint on each.
const SQUARE: &str = "a:0-s0:0 b:0-s1:0 c:0-s2:0 d:0-s3:0 s0:1-s1:2 s1:1-s2:2 s2:1-s3:2 s3:1-s0:2";

fn route(fabric: &str, flags: &str) -> Outcome {
    Folder::new().with("fabric.toml", fabric).run(&format!("route fabric.toml {flags}"))
}
