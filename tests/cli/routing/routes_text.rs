//! Routes files as plain text.

use std::collections::BTreeMap;

use rioroute::{Fabric, Routes};

pub fn text_of(fabric: &Fabric, routes: &Routes) -> String {
    let mut text = Vec::new();
    routes.write(fabric, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// By `a -> b`: the route's channels.
pub fn paths(text: &str) -> BTreeMap<&str, Vec<&str>> {
    let routes = text.lines().filter(|line| !line.starts_with('#'));
    let parts = routes.map(|line| line.split_once(':').unwrap());
    parts.map(|(pair, channels)| (pair, channels.split_whitespace().collect())).collect()
}
