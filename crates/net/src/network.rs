//! Couples the models of a plan.

use std::sync::Arc;

use wiretime_devs::{Child, Coupled, Error, Input, Settings, Time};
use wiretime_scenario::Plan;
use wiretime_scenario::plan::{DeviceId, Id, PortId, Role, numbered};

use crate::bus::Feeder;
use crate::frame::{RX, TX};
use crate::{Bus, Command, Message, Post, Segment, Station, Switch, World};

/// A network in motion.
pub type Simulation = wiretime_devs::Simulation<Message, World>;

/// The root's inputs, one for each device.
const POST: Input<Arc<Post>> = Input::new(0, "post");
const COMMAND: Input<Command> = Input::new(0, "command");

/// The coupled model of a plan, to which further models can be added before it starts.
pub struct Network {
    /// Holds a model for each device, under the device's name.
    pub root: Coupled<Message, World>,
    plan: Arc<Plan>,
    children: Vec<Child<()>>,
    attended: Vec<bool>,
}

impl Network {
    /// Makes and couples a model for each device.
    pub fn new(plan: Arc<Plan>) -> Network {
        let (mut root, priorities) = (Coupled::new("network"), plan.priorities_by_port());
        let mut flows = vec![Vec::new(); plan.devices.len()];
        numbered(&plan.flows).for_each(|(id, flow)| flows[flow.from.index()].push(id));
        let mut buses = Bus::all(&plan).into_iter();
        let mut children = Vec::with_capacity(plan.devices.len());
        for ((id, device), flows) in numbered::<DeviceId, _>(&plan.devices).zip(&flows) {
            let (name, sends) = (device.name.as_str(), !flows.is_empty());
            let child = match device.role {
                Role::Node | Role::RedBox => {
                    root.add(name, Station::new(&plan, id, flows.clone(), &priorities)).untyped()
                }
                Role::Switch => root.add(name, Switch::new(&plan, id, &priorities)).untyped(),
                Role::Segment => root.add(name, Segment::new(&plan, id)).untyped(),
                Role::Bus => root.add(name, buses.next().expect("each bus has a plan")).untyped(),
            };
            if sends {
                root.connect_input(POST.nth(id.index()), child.input(Station::POST));
            } else if device.role == Role::Bus {
                root.connect_input(COMMAND.nth(id.index()), child.input(Bus::COMMAND));
            }
            children.push(child);
        }
        let end = |port: PortId| (children[plan[port].device.index()], plan[plan[port].device].ports.position(port));
        for (id, port) in numbered(&plan.ports) {
            let ((from, output), (to, input)) = (end(id), end(port.peer));
            root.connect(from.output(TX.nth(output)), to.input(RX.nth(input)));
        }
        for (node, flows) in numbered::<DeviceId, _>(&flows) {
            let Some(feeder) = Feeder::new(&plan, node, flows) else { continue };
            let (from, to) = (children[node.index()], children[feeder.bus.index()]);
            for (position, &flow) in flows.iter().enumerate() {
                root.connect(from.output(Feeder::output(position)), to.input(feeder.input(&plan, flow)));
            }
        }
        Network { root, attended: vec![false; plan.devices.len()], plan, children }
    }

    /// The plan that it was made from.
    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// A node's model, to couple an application to [`Station::POST`] and [`Station::DELIVERED`].
    pub fn attend(&mut self, node: DeviceId) -> Child<()> {
        self.attended[node.index()] = true;
        self.children[node.index()]
    }

    /// A bus's model, to couple an application to [`Bus::COMMAND`].
    pub fn bus(&self, bus: DeviceId) -> Child<()> {
        self.children[bus.index()]
    }

    /// Makes a node's deliveries leave the simulation on the root's own [`Station::DELIVERED`].
    pub fn expose(&mut self, node: DeviceId) {
        let child = self.attend(node);
        self.root.connect_output(child.output(Station::DELIVERED), Station::DELIVERED);
    }

    /// Starts a replication, counted from 0.
    pub fn start(self, replication: u64) -> Result<Simulation, Error> {
        let settings = Settings { seed: self.plan.seed, run: replication, ..Settings::default() };
        Simulation::with_settings(self.root, World::new(self.plan, replication, self.attended), settings)
    }
}

/// Releases a frame from outside the simulation, now or later.
pub fn post(simulation: &mut Simulation, at: Time, post: Post) -> Result<(), Error> {
    let sender = simulation.world().plan[post.flow].from;
    simulation.world_mut().books.posted = true;
    simulation.inject(POST.nth(sender.index()), at, Arc::new(post))
}

/// Sends a command to a bus from outside the simulation, now or later.
pub fn command(simulation: &mut Simulation, at: Time, bus: DeviceId, command: Command) -> Result<(), Error> {
    simulation.inject(COMMAND.nth(bus.index()), at, command)
}
