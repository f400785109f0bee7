//! The short way from a flow's source to a bus.

use wiretime_devs::{Input, Output, Time};
use wiretime_scenario::Plan;
use wiretime_scenario::plan::{DeviceId, FlowId, Id, Role};

use crate::Frame;
use crate::frame::{RX, TX};
use crate::station::new_frame;
use crate::world::Net;

/// How many frames of a flow are sent ahead at a time.
const BATCH: usize = 6;

/// The sending side of a node that is on one bus and whose frames depend on nothing but the time.
///
/// Nobody can look before the horizon, so it sends several frames at once, each with the delay after which it is
/// ready. Every flow has a coupling of its own, so that frames which are ready together still come in file order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Feeder {
    send_delay: Time,
    pub bus: DeviceId,
}

impl Feeder {
    pub fn new(plan: &Plan, node: DeviceId, flows: &[FlowId]) -> Option<Feeder> {
        let device = &plan[node];
        let bus = device.ports.iter().next().map(|port| plan.beyond(port)).filter(|&it| plan[it].role == Role::Bus)?;
        let is_timed = flows.iter().all(|&flow| plan[flow].timing.trigger.is_none());
        let is_plain = device.ports.len() == 1 && device.outages.is_empty() && is_timed;
        is_plain.then_some(Feeder { send_delay: device.send_delay, bus })
    }

    /// The node's output for the flow at this position among its own.
    pub fn output(position: usize) -> Output<Frame> {
        Output::new(TX.index() + 1, "flow").nth(position)
    }

    /// The bus's input for a flow.
    pub fn input(self, plan: &Plan, flow: FlowId) -> Input<Frame> {
        Input::new(RX.index() + plan[self.bus].ports.len(), "flow").nth(flow.index())
    }

    /// Releases what is due now, and a few more frames.
    pub fn release(self, net: &mut Net, flow: FlowId, position: usize) {
        let (plan, horizon) = (net.plan, net.out.horizon());
        for count in 0.. {
            let source = &mut net.books.sources[flow.index()];
            let due = source.due();
            if due > net.now && (due >= horizon || count >= BATCH) {
                return;
            }
            if let Some(release) = source.take(&plan[flow].timing) {
                let hop = source.first_hops(plan, flow, due).nth(0);
                let frame = Frame { place: hop.into(), bytes: plan[hop].bytes, ..new_frame(net, flow, release) };
                net.out.send(Feeder::output(position), due - net.now + self.send_delay, frame);
            }
        }
    }
}
