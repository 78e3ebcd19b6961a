//! What `report --html` says. The drawing has its tests in `pictures.rs`.

use serde_json::Value;

use super::one_way_ring;
use crate::support::{Folder, bundled};

/// Two hosts and a DSP, each linked to both of two switches.
fn redundant(rate: &str) -> Folder {
    let fabric = format!(
        "host = 'a'
        standby_hosts = ['b']
        link_rate = '4x 5.0 Gbaud'
        links = [['a:0', 'x:0'], ['b:0', 'x:1'], ['c:0', 'x:2'], ['a:1', 'y:0'], ['b:1', 'y:1'], ['c:1', 'y:2']]
        switches = {{ x.model = 'cps1848', y.model = 'cps1848' }}
        endpoints = {{ a.id = 7, b.id = 2, c.id = 3 }}
        flows = [{{ from = 'a', to = 'c' {rate} }}]"
    );
    Folder::new().with("fabric.toml", fabric)
}

fn page(folder: &Folder, arguments: &str) -> String {
    folder.run(&format!("report fabric.toml --html {arguments}")).exits(0).stdout
}

fn between<'a>(page: &'a str, start: &str, end: &str) -> &'a str {
    page.split_once(start).unwrap().1.split_once(end).unwrap().0
}

/// Of routes, deadlock, fit, headroom and survival.
fn grades(page: &str) -> String {
    let rest = page.split("class=\"grade ").skip(1);
    Vec::from_iter(rest.map(|it| &it[..4])).join(" ")
}

#[test]
fn only_what_was_checked_in_full_passes() {
    let sound = page(&redundant(", rate = '1 Gbit/s'"), "");
    assert_eq!(grades(&sound), "pass pass pass pass pass");
    assert!(sound.contains("The design passes all five checks."));
    let unrated = page(&redundant(""), "");
    assert_eq!(grades(&unrated), "pass pass pass open pass");
    assert!(unrated.contains("leaves 1 of the five open: headroom."));
    let partial = redundant("").with("one.routes", "a -> c: a:0 x:2\n");
    assert!(grades(&page(&partial, "--routes one.routes")).starts_with("open pass"));
    assert_eq!(grades(&page(&redundant(""), "--no-routes")), "open open open open open");
}

#[test]
fn faults_fail_their_checks() {
    let overloaded = page(&redundant(", rate = '20 Gbit/s'"), "");
    assert_eq!(grades(&overloaded), "pass pass pass fail fail");
    assert!(overloaded.contains("The design fails 2 of the five checks: headroom, survival."));
    let unrouted_flow = redundant("").with("one.routes", "a -> b: a:0 x:1\n");
    assert!(grades(&page(&unrouted_flow, "--routes one.routes")).starts_with("fail pass"));
    let ring = page(&one_way_ring(""), "--routes ring.routes");
    assert_eq!(grades(&ring), "pass fail pass open fail");
}

#[test]
fn the_failure_table_agrees_with_the_verdict_of_failures() {
    let folder = Folder::new().with("fabric.toml", bundled("examples/chassis.toml"));
    let verdict = folder.run("failures fabric.toml --must-survive --json").exits(1).json();
    let page = page(&folder, "--all-failures");
    let rows = Vec::from_iter(page.split("<tr id=\"failure").skip(1));
    let [fatal, survived] = ["failures", "survived"].map(|key| verdict[key].as_array().unwrap());
    assert_eq!(rows.len(), fatal.len() + survived.len());
    for (index, (row, outcome)) in rows.iter().zip(fatal.iter().chain(survived)).enumerate() {
        let word = if index < fatal.len() { "no" } else { "yes" };
        let row = between(row, "<td>", "</tr>");
        assert!(row.contains(outcome["name"].as_str().unwrap()), "{row}");
        assert!(row.contains(&format!(">{word}</td><td>{}</td>", outcome["pairs_lost"])), "{row}");
    }
}

#[test]
fn the_script_is_given_the_detour_of_a_failure() {
    let page = page(&redundant(""), "");
    let data: Value = serde_json::from_str(between(&page, "application/json\">", "<")).unwrap();
    // From `a` to `c`. Switch `x` is device 0, and is on port 0 of both; `y` is 1, and on port 1.
    let port = data["funnels"][2][0].as_u64().unwrap();
    let failures = data["failures"].as_array().unwrap();
    let of_switch = failures.iter().find(|it| it["devices"] == Value::from([port])).unwrap();
    assert!(of_switch["entries"].as_array().unwrap().contains(&Value::from([2, 0, 1 - port])));
}

#[test]
fn the_id_map_is_in_order_of_id() {
    let page = page(&redundant(""), "--no-routes");
    assert_eq!(
        between(between(&page, "ID map", "Multicast groups"), "</thead>", "</table>"),
        "<tr><td>0x02</td><td>b</td><td>x:1, y:1</td><td>standby host</td></tr>\n\
         <tr><td>0x03</td><td>c</td><td>x:2, y:2</td><td></td></tr>\n\
         <tr><td>0x07</td><td>a</td><td>x:0, y:0</td><td>host</td></tr>\n"
    );
}

#[test]
fn the_hashes_follow_what_the_inputs_mean() {
    let hashes = |folder: &Folder, arguments: &str| {
        let page = page(folder, arguments);
        assert!(page.contains(concat!("rioroute ", env!("CARGO_PKG_VERSION"))));
        ["fabric", "routes"]
            .map(|it| between(&page, &format!("hash of the {it}"), "</tr>").to_owned())
    };
    let folder = one_way_ring("");
    let [fabric, routes] = hashes(&folder, "");
    folder.run("route fabric.toml -o saved.routes").exits(0);
    let given = hashes(&folder, "--routes ring.routes");
    assert!(given[0] == fabric && given[1] != routes);
    assert_eq!(hashes(&folder, "--routes saved.routes"), [fabric, routes]);
    let [plain, commented, faster] = ["'1 Gbit/s'", "'1 Gbit/s' }] # {", "'2 Gbit/s'"]
        .map(|rate| hashes(&redundant(&format!(", rate = {rate}")), ""));
    assert!(plain == commented && plain[0] != faster[0]);
}
