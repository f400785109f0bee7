//! VLAN membership, and the ports to which multicast frames are flooded.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::cabling::Directory;
use super::spanning::Forest;
use super::{DeviceId, Flood, FloodId, HopId, Id, Ids, Place, Plan, PortId, Role, numbered};
use crate::{KeyPath, Problem, Scenario};

/// The nodes and switches in each VLAN but 0, which holds them all.
#[derive(Default)]
pub(super) struct Vlans(BTreeMap<u16, BTreeSet<DeviceId>>);

pub(super) fn check_vlan(vlan: u16, path: impl FnOnce() -> KeyPath) -> Result<u16, Problem> {
    if vlan > 4094 { Err(path().problem("VLANs run from 0 to 4094")) } else { Ok(vlan) }
}

impl Vlans {
    /// Those that the scenario lists, and those of each flow's sender and receivers.
    pub fn new(scenario: &Scenario, directory: &Directory, plan: &Plan) -> Result<Vlans, Problem> {
        let mut vlans = Vlans::default();
        let nodes = scenario.node.iter().map(|(name, node)| ("node", name, node.vlans.as_deref().unwrap_or_default()));
        for (kind, name, listed) in
            nodes.chain(scenario.switch.iter().map(|(name, it)| ("switch", name, &it.vlans[..])))
        {
            for &vlan in listed {
                let vlan = check_vlan(vlan, || [kind, name, "vlans"].into())?;
                vlans.0.entry(vlan).or_default().insert(directory.0[name.as_str()]);
            }
        }
        for flow in &plan.flows {
            for device in flow.receivers().iter().map(|row| plan[row].to).chain([flow.from]) {
                vlans.admit(scenario, plan, device, flow)?;
            }
        }
        Ok(vlans)
    }

    /// Puts a node in a flow's VLAN, unless its own list leaves that out.
    pub fn admit(
        &mut self,
        scenario: &Scenario,
        plan: &Plan,
        device: DeviceId,
        flow: &super::Flow,
    ) -> Result<(), Problem> {
        let (name, vlan) = (&plan[device].name, flow.vlan);
        if vlan == 0 {
            return Ok(());
        }
        if scenario.node.get(name).and_then(|node| node.vlans.as_ref()).is_some_and(|listed| !listed.contains(&vlan)) {
            let message = format!("`{name}` is not in VLAN {vlan}, which carries `{}`", flow.name);
            return Err(Problem::new(["node", name, "vlans"], message).help(format!("add {vlan} to its vlans")));
        }
        self.0.entry(vlan).or_default().insert(device);
        Ok(())
    }

    pub fn holds(&self, vlan: u16, device: DeviceId) -> bool {
        vlan == 0 || self.0.get(&vlan).is_some_and(|members| members.contains(&device))
    }

    /// Points each of `hops` that brings a multicast frame to a flooding device at that device's ports in the VLAN.
    pub fn flood(&self, plan: &mut Plan, forest: &Forest, hops: Ids<HopId>) {
        let mut floods: HashMap<u16, BTreeMap<DeviceId, FloodId>> = HashMap::new();
        for hop in hops.iter() {
            let (flow, device) = (&plan[plan[hop].flow], plan.beyond(plan[hop].port));
            if flow.multicast && plan[device].floods && plan[device].role.is_bridged() {
                let vlan = flow.vlan;
                let by_device =
                    floods.entry(vlan).or_insert_with(|| add_floods(self.ports_in(vlan, plan, forest), plan));
                plan[hop].flood = by_device.get(&device).copied();
            }
        }
    }

    /// The ports of switches and collision domains that lead to a member. RedBoxes are in every VLAN.
    fn ports_in(&self, vlan: u16, plan: &Plan, forest: &Forest) -> BTreeSet<PortId> {
        let bridged = |port: &PortId| plan[plan[*port].device].role.is_bridged();
        if vlan == 0 {
            return (0..plan.ports.len())
                .map(PortId::new)
                .filter(|it| bridged(it) && !forest.blocks(plan, *it))
                .collect();
        }
        let redboxes = numbered(&plan.devices).filter(|(_, device)| device.role == Role::RedBox).map(|(id, _)| id);
        let (mut ports, mut with_members) = (BTreeSet::new(), BTreeSet::new());
        for member in self.0[&vlan].iter().copied().chain(redboxes) {
            if plan[member].role.is_bridged() {
                with_members.insert(member);
            } else {
                ports.extend(plan[member].ports.iter().map(|port| plan[port].peer).filter(bridged));
            }
        }
        with_members.extend(ports.iter().map(|&port| plan[port].device));
        // A link of the tree is in the VLAN if there are members on both of its sides.
        let mut below: BTreeMap<DeviceId, usize> = BTreeMap::new();
        for member in with_members {
            for device in std::iter::successors(Some(member), |it| forest.up[it.index()].map(|up| plan.beyond(up))) {
                *below.entry(device).or_default() += 1;
            }
        }
        for (device, &count) in &below {
            if let Some(up) = forest.up[device.index()].filter(|_| count < below[&forest.root[device.index()]]) {
                ports.extend([up, plan[up].peer]);
            }
        }
        ports
    }
}

fn add_floods(mut ports: BTreeSet<PortId>, plan: &mut Plan) -> BTreeMap<DeviceId, FloodId> {
    ports.retain(|&port| plan[plan[port].device].floods);
    let mut floods = BTreeMap::new();
    for &port in &ports {
        floods.entry(plan[port].device).or_insert_with(|| {
            plan.floods.push(Flood::default());
            FloodId::new(plan.floods.len() - 1)
        });
    }
    for port in ports {
        let onward = floods.get(&plan.beyond(port)).map_or(Place::NOWHERE, |&flood| flood.into());
        let flood = floods[&plan[port].device];
        plan[flood].0.push((port, onward));
    }
    floods
}
