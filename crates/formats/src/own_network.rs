//! Carries what an import read or assumed of the network over to the switches and links that a scenario gives itself.

use std::collections::HashSet;

use toml::{Table, Value};
use wiretime_scenario::{Document, KeyPath, Revision, Scenario, Setting};

use crate::draft::Draft;
use crate::merge::merged;
use crate::tables::{append, strings, tables};
use crate::text::some_of;
use crate::topology;

/// A scenario with one of these tables has an Ethernet network of its own.
const ETHERNET: [&str; 5] = ["switch", "link", "hub", "coax", "redbox"];

/// Whether a scenario has a network of its own, which takes the place of the imported one.
pub(crate) fn is_given(own: &Table) -> bool {
    has_ethernet(own) || names(own, "bus").next().is_some()
}

fn has_ethernet(own: &Table) -> bool {
    ETHERNET.iter().any(|kind| names(own, kind).next().is_some())
}

/// The names of the tables of one kind, without those that are patterns.
fn names<'a>(own: &'a Table, kind: &str) -> impl Iterator<Item = &'a String> + use<'a> {
    tables(own, kind).map(|(name, _)| name).filter(|name| !name.contains(['*', '?']))
}

/// Assumes of the scenario's own switches what an import assumes of any.
pub(crate) fn assume_of_switches(own: &Table, draft: &mut Draft) {
    if !draft.has_table("ethernet", "") {
        return;
    }
    for name in names(own, "switch").filter(|name| !name.is_empty()) {
        if !draft.has_table("switch", name) {
            topology::switch_settings(draft.table("switch", name));
        }
    }
}

/// Takes out of an import what the scenario's own network has no place for.
pub(crate) fn fit(imported: &mut Table, own: &Table) {
    let mut unused: Vec<KeyPath> = Vec::new();
    if !has_ethernet(own) {
        unused.extend(["ethernet", "node"].map(|kind| [kind].into()));
        imported.retain(|kind, _| kind != "ethernet" && kind != "node");
    } else if redundant_nodes(imported).next().is_some() {
        // A scenario that cannot be read is refused later, at its line.
        let whole = merged(imported.clone(), own.clone()).ok();
        let whole = whole.and_then(|table| Document::from_table("", table).scenario().ok());
        let nodes = whole.map_or(Vec::new(), |whole| without_two_links(imported, &whole));
        if !nodes.is_empty() {
            unused.extend(nodes.iter().map(|node| KeyPath::table("node", node)));
            leave_out_redundancy(&nodes, imported);
        }
    }
    let emptied: Vec<Setting> = unused.into_iter().map(|key| Setting { key, value: Table::new().into() }).collect();
    Revision::new(&emptied, imported).apply(imported);
}

/// The nodes that use PRP or HSR in the `imported` file, but lack the two links for it in the `merged` scenario.
fn without_two_links(imported: &Table, merged: &Scenario) -> Vec<String> {
    redundant_nodes(imported).filter(|node| links_of(node, merged) != 2).cloned().collect()
}

fn redundant_nodes(imported: &Table) -> impl Iterator<Item = &String> {
    tables(imported, "node").filter(|(_, node)| node.contains_key("redundancy")).map(|(name, _)| name)
}

fn links_of(node: &String, scenario: &Scenario) -> usize {
    let cables: Vec<_> = scenario.link.values().filter(|link| link.between.contains(node)).collect();
    let lists = (scenario.switch.iter().map(|(name, switch)| (name, &switch.ports)))
        .chain(scenario.hub.iter().map(|(name, hub)| (name, &hub.ports)))
        .chain(scenario.coax.iter().map(|(name, coax)| (name, &coax.ports)))
        .chain(scenario.redbox.iter().flat_map(|(name, redbox)| [(name, &redbox.pair), (name, &redbox.ports)]));
    let neighbours: HashSet<_> = lists.filter(|(_, ports)| ports.contains(node)).map(|(name, _)| name).collect();
    // A `[link]` takes the place of the default link between its ends.
    let has_cable = |neighbour: &String| cables.iter().any(|link| link.between.contains(neighbour));
    cables.len() + neighbours.into_iter().filter(|neighbour| !has_cable(neighbour)).count()
}

/// Makes plain nodes of `nodes`. The flows that their redundancy was to protect must still survive a failure.
fn leave_out_redundancy(nodes: &[String], imported: &mut Table) {
    let redundant: HashSet<String> = redundant_nodes(imported).cloned().collect();
    let lost: HashSet<&str> = nodes.iter().map(String::as_str).collect();
    let was_protected = |flow: &Table| {
        let sender = strings(flow.get("from")).find(|sender| redundant.contains(*sender));
        let mut receivers = strings(flow.get("to")).filter(|receiver| redundant.contains(*receiver));
        sender.is_some_and(|sender| receivers.any(|receiver| lost.contains(sender) || lost.contains(receiver)))
    };
    if let Some(Value::Table(flows)) = imported.get_mut("flow") {
        for flow in flows.iter_mut().filter_map(|(_, flow)| flow.as_table_mut()).filter(|flow| was_protected(flow)) {
            flow.insert("survive".into(), true.into());
        }
    }
    if let Some(Value::Table(tables)) = imported.get_mut("node") {
        tables.retain(|name, _| !lost.contains(name));
    }
    let note = format!(
        "PRP or HSR takes two links, so it is left out of {}; their flows must still survive a failure, unless you \
         give them survive = false",
        some_of(nodes)
    );
    append(imported, "notes", [note.into()].into_iter());
}
