//! All the ports of one switch or station.

use wiretime_devs::{Bag, Input, Time};
use wiretime_scenario::Plan;
use wiretime_scenario::plan::{DeviceId, HEADER_BYTES, Id, Ids, PortId};

use super::transmitter::Transmitter;
use crate::frame::{RX, Step, TX, Wake};
use crate::world::Net;
use crate::{Frame, Loss, Message, Survey};

const WAKE: Input<Wake> = Input::new(2, "wake");

/// Takes all the frames that one instant brings, and only then serves the ports, so that they all compete.
#[derive(Clone)]
pub(crate) struct Ports {
    ids: Ids<PortId>,
    device: DeviceId,
    /// Whether this instant brings one frame only.
    alone: bool,
    /// Whether frames come in before they are whole, or the device can fail while it holds them.
    watchful: bool,
    /// `None` on a shared medium, which has the transmitters of all its stations.
    ports: Vec<Option<Transmitter>>,
    to_serve: Vec<u32>,
}

impl Ports {
    pub fn new(plan: &Plan, device: DeviceId, priorities: &[u8]) -> Ports {
        let ids = plan[device].ports;
        let port = |id: PortId| {
            let shared = plan[plan.beyond(id)].role.is_medium();
            (!shared).then(|| Transmitter::new(plan, id, priorities[id.index()]))
        };
        let watchful = !plan[device].outages.is_empty() || ids.iter().any(|id| plan[plan[id].peer].cut_through);
        Ports { ids, device, alone: false, watchful, ports: ids.iter().map(port).collect(), to_serve: Vec::new() }
    }

    /// Sets a reminder to empty each port's queues as it goes down.
    pub fn init(&self, net: &mut Net) {
        for (position, id) in self.ids.iter().enumerate() {
            for outage in &net.plan[id].outages.0 {
                net.out.remind(outage.from, WAKE, Wake(position as u32));
            }
        }
    }

    /// Whether every frame that can be offered has its start fixed at once, given the priorities by port.
    pub fn never_wait(&self, priorities: &[u8]) -> bool {
        let eager = |port: &Transmitter| priorities[port.wire.port.index()] & !port.unrivalled == 0;
        self.ports.iter().all(|port| port.as_ref().is_some_and(eager))
    }

    #[inline]
    pub fn nothing_waits(&self) -> bool {
        self.transmitters().all(|port| !port.backlogged)
    }

    /// After the inputs for frames that come in, and those for frames that join a port's queue later.
    #[inline]
    pub fn first_free_input(&self) -> usize {
        RX.index() + 2 * self.ports.len()
    }

    /// The port behind one of the inputs for frames that come in.
    #[inline]
    pub fn ingress(&self, input: usize) -> PortId {
        self.ids.nth(input - RX.index())
    }

    #[inline]
    pub fn begin(&mut self, bag: Bag<Message>) {
        self.alone = bag.iter().len() == 1;
    }

    /// Says that this instant's one message may lead to frames of several flows.
    pub fn expect_more(&mut self) {
        self.alone = false;
    }

    #[inline(always)]
    pub fn handle(&mut self, net: &mut Net, input: usize, message: &Message) {
        match message {
            Message::Frame(frame) if frame.step != Step::Send => self.forward(net, *frame, self.ingress(input)),
            _ => self.handle_reminder(net, input, message),
        }
    }

    #[inline(never)]
    fn handle_reminder(&mut self, net: &mut Net, input: usize, message: &Message) {
        match *message {
            Message::Frame(frame) => self.offer(net, frame, input - RX.index() - self.ports.len()),
            Message::Wake(Wake(position)) => {
                if let Some(port) = &mut self.ports[position as usize] {
                    port.wake_at = if port.wake_at == net.now { Time::NEVER } else { port.wake_at };
                    self.to_serve.push(position);
                }
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn forward(&mut self, net: &mut Net, frame: Frame, ingress: PortId) {
        let (plan, mut incomplete) = (net.plan, Time::ZERO);
        if self.watchful {
            let (device, upstream) = (&plan[self.device], &plan[plan[ingress].peer]);
            if device.outages.during(net.now.saturating_sub(device.latency), net.now) {
                return net.lose(frame, self.device, Loss::Fault);
            }
            if upstream.cut_through {
                let time_for = |bytes| upstream.rate.time_for((plan.profile.lead_bytes() + bytes) * 8);
                incomplete = time_for(frame.bytes.into()) - time_for(HEADER_BYTES);
            }
        }
        plan.fan_out(
            frame.place,
            ingress,
            #[inline(always)]
            |port, place| {
                let whole_first = incomplete > Time::ZERO && !plan.cuts_through(plan[ingress].peer, port);
                let copy = net.copy(&frame, place);
                self.send(net, copy, port, if whole_first { incomplete } else { Time::ZERO });
            },
        );
        net.discard(&frame);
    }

    /// Offers a frame to a port, `after` from now.
    #[inline(always)]
    pub fn send(&mut self, net: &mut Net, frame: Frame, port: PortId, after: Time) {
        let position = self.ids.position(port);
        if after == Time::ZERO {
            self.offer(net, frame, position);
        } else {
            self.offer_later(net, frame, position, after);
        }
    }

    #[inline(never)]
    fn offer_later(&self, net: &mut Net, frame: Frame, position: usize, after: Time) {
        net.out.remind(after, Input::new(RX.index() + self.ports.len(), "queue").nth(position), frame);
    }

    #[inline(always)]
    fn offer(&mut self, net: &mut Net, frame: Frame, position: usize) {
        match &mut self.ports[position] {
            Some(transmitter) => {
                transmitter.offer(net, frame, self.alone);
                if transmitter.backlogged {
                    self.to_serve.push(position as u32);
                }
            }
            None => net.out.emit(TX.nth(position), frame),
        }
    }

    #[inline(always)]
    pub fn serve(&mut self, net: &mut Net) {
        if !self.to_serve.is_empty() {
            self.serve_waiting(net);
        }
    }

    #[inline(never)]
    fn serve_waiting(&mut self, net: &mut Net) {
        while let Some(position) = self.to_serve.pop() {
            let Some(port) = &mut self.ports[position as usize] else { continue };
            let again = port.serve(net);
            if again < port.wake_at {
                port.wake_at = again;
                net.out.remind(again - net.now, WAKE, Wake(position));
            }
        }
    }

    fn transmitters(&self) -> impl Iterator<Item = &Transmitter> {
        self.ports.iter().flatten()
    }

    pub fn survey(&self, survey: &mut Survey) {
        for transmitter in self.transmitters() {
            survey.ports[transmitter.wire.port.index()] = transmitter.load(survey.now);
            transmitter.held().for_each(|frame| survey.hold(&frame));
        }
    }

    /// The frames that wait at each port, for the console.
    pub fn state(&self, plan: &Plan) -> String {
        let describe = |transmitter: &Transmitter| {
            format!(", {} waiting for {}", transmitter.held().count(), plan[plan.beyond(transmitter.wire.port)].name)
        };
        self.transmitters().filter(|transmitter| transmitter.backlogged).map(describe).collect()
    }
}
