//! Lays out an Ethernet network for devices whose cabling is unknown.

use std::str::FromStr;

use crate::draft::{Draft, Names};

/// A way to cable a station.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topology {
    /// A switch in each bay, linked to one station switch.
    Star,
    /// A switch in each bay, in one ring with the station switch.
    Ring,
    /// Two stars, with every device on both.
    Prp,
    /// One ring through every device, bay after bay, with no switch.
    Hsr,
}

impl FromStr for Topology {
    type Err = String;

    fn from_str(name: &str) -> Result<Topology, String> {
        match name.trim().to_ascii_lowercase().as_str() {
            "star" => Ok(Topology::Star),
            "ring" => Ok(Topology::Ring),
            "prp" => Ok(Topology::Prp),
            "hsr" => Ok(Topology::Hsr),
            _ => Err("the topologies are star, ring, prp and hsr".to_owned()),
        }
    }
}

/// Where the devices stand.
#[derive(Default)]
pub(crate) struct Layout<'a> {
    /// The name of each bay, and its devices.
    pub bays: Vec<(&'a str, Vec<&'a str>)>,
    /// The devices that are in no bay.
    pub central: Vec<&'a str>,
}

impl Layout<'_> {
    pub fn write(&self, topology: Topology, draft: &mut Draft) {
        let mut names = Names::default();
        for device in self.devices() {
            names.unique(device);
        }
        let shape = match (topology, self.bays.is_empty()) {
            (Topology::Star | Topology::Ring, true) => "every device is on one switch",
            (Topology::Star, false) => "the network is a star, with a switch in each bay",
            (Topology::Ring, false) => "the network is a ring, with a switch in each bay",
            (Topology::Prp, _) => "the network is two stars under PRP",
            (Topology::Hsr, _) => "the network is one HSR ring through every device, bay after bay",
        };
        match topology {
            Topology::Star | Topology::Ring => self.switches("", topology, shape, &mut names, draft),
            Topology::Prp => {
                self.switches("-A", topology, shape, &mut names, draft);
                self.switches("-B", topology, shape, &mut names, draft);
                self.redundancy("prp", draft);
            }
            Topology::Hsr => {
                let mut members: Vec<String> = self.devices().map(str::to_owned).collect();
                if members.len() == 1 {
                    // A ring needs two.
                    members.push(names.unique("neighbour"));
                    draft.table("node", &members[1]).text("redundancy", "hsr");
                }
                ring(&members, Some(shape), draft);
                self.redundancy("hsr", draft);
            }
        }
    }

    fn devices(&self) -> impl Iterator<Item = &str> {
        self.bays.iter().flat_map(|(_, devices)| devices).chain(&self.central).copied()
    }

    fn switches(&self, lan: &str, topology: Topology, shape: &str, names: &mut Names, draft: &mut Draft) {
        let mut switches = vec![names.unique(&format!("station{lan}"))];
        switches.extend(self.bays.iter().map(|(bay, _)| names.unique(&format!("bay {bay}{lan}"))));
        let spokes = if topology == Topology::Ring { &[] } else { &switches[1..] };
        let ports = spokes.iter().map(String::as_str).chain(self.central.iter().copied());
        draft.table("switch", &switches[0]).list("ports", ports).assumed(shape);
        switch_settings(true, draft);
        for (switch, (_, devices)) in switches[1..].iter().zip(&self.bays) {
            draft.table("switch", switch).list("ports", devices);
            switch_settings(false, draft);
        }
        if topology == Topology::Ring && switches.len() > 1 {
            ring(&switches, None, draft);
        }
    }

    fn redundancy(&self, scheme: &str, draft: &mut Draft) {
        for device in self.devices() {
            draft.table("node", device).text("redundancy", scheme);
        }
    }
}

fn ring(members: &[String], mut assumption: Option<&str>, draft: &mut Draft) {
    for (index, member) in members.iter().enumerate() {
        let next = &members[(index + 1) % members.len()];
        draft
            .table("link", &format!("ring{}", index + 1))
            .list("between", [member, next])
            .assumed_if(assumption.take());
    }
}

/// Writes the length of every cable, in the `[ethernet]` table.
pub(crate) fn cable_length(draft: &mut Draft) {
    draft.text("length", "100m").assumed("cables are 100 m long");
}

/// Writes the settings of a switch, as an assumption if it is the `first`.
pub(crate) fn switch_settings(first: bool, draft: &mut Draft) {
    draft.text("latency", "10us").assumed_if(first.then_some("a switch takes 10 us"));
    draft.text("multicast", "flood").assumed_if(first.then_some("switches flood multicast within its VLAN"));
}
