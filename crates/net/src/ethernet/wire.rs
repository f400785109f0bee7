//! A full-duplex link, seen from its sending end.

use wiretime_devs::{Random, Time};
use wiretime_scenario::Plan;
use wiretime_scenario::plan::{GAP_BYTES, HEADER_BYTES, PortId};
use wiretime_scenario::units::Rate;

use crate::frame::TX;
use crate::world::Net;
use crate::{Detail, Frame, Loss, Record};

/// What a port needs to know of its link and the device beyond, copied out of the plan to be near at hand.
#[derive(Clone)]
pub(super) struct Wire {
    pub rate: Rate,
    /// From a frame's last bit until the far end can pass it on, and until the far end has it.
    to_forward: Time,
    to_accept: Time,
    pub port: PortId,
    pub position: u32,
    lead_bytes: u8,
    cut_through: bool,
    pub fallible: bool,
    noise: Noise,
}

impl Wire {
    pub fn new(plan: &Plan, id: PortId) -> Wire {
        let (port, beyond) = (&plan[id], &plan[plan.beyond(id)]);
        Wire {
            rate: port.rate,
            to_forward: port.propagation + beyond.latency,
            to_accept: port.propagation + beyond.receive_delay,
            port: id,
            position: plan[port.device].ports.position(id) as u32,
            lead_bytes: plan.profile.lead_bytes() as u8,
            cut_through: port.cut_through,
            fallible: !port.outages.is_empty() || !port.noise.is_empty(),
            noise: Noise::default(),
        }
    }

    /// From when the port takes a frame until its last bit has left.
    #[inline(always)]
    pub fn sending_time(&self, bytes: u16) -> Time {
        self.rate.time_for_bytes(u32::from(self.lead_bytes) + u32::from(bytes))
    }

    /// From when the port takes a frame until it can take the next.
    #[inline(always)]
    pub fn holding_time(&self, bytes: u16) -> Time {
        self.rate.time_for_bytes(u32::from(self.lead_bytes) + u32::from(bytes) + GAP_BYTES as u32)
    }

    /// When the station at the far end has a frame whose last bit leaves at `end`.
    #[inline]
    pub fn accept_at(&self, end: Time) -> Time {
        end + self.to_accept
    }

    /// Carries a frame that the port takes at `start` and whose last bit leaves at `end`.
    #[inline(always)]
    pub fn carry(&mut self, net: &mut Net, frame: Frame, start: Time, end: Time) {
        if (self.fallible || net.books.log.detail == Detail::All) && !self.survives(net, frame, start, end) {
            return;
        }
        let readable = if self.cut_through { start + self.sending_time(HEADER_BYTES as u16) } else { end };
        net.hand_over(frame, TX.nth(self.position as usize), readable + self.to_forward, end + self.to_accept);
    }

    /// Logs a frame, and loses it if the link does.
    #[inline(never)]
    fn survives(&mut self, net: &mut Net, frame: Frame, start: Time, end: Time) -> bool {
        let (plan, port) = (net.plan, self.port);
        let (from, propagation) =
            (start + self.rate.time_for(plan.profile.sensing_bytes() * 8), plan[port].propagation);
        net.log(|| Record::Sent { frame, port, from, until: end, propagation });
        let damage = self.noise.damage(net, port, &frame, start, end + propagation);
        damage.inspect(|&reason| net.lose(frame, plan[port].device, reason)).is_none()
    }
}

/// The draws that decide which frames a port's bit errors hit.
#[derive(Clone, Default)]
pub(super) struct Noise(Option<Box<Random>>);

impl Noise {
    /// What destroys a frame that is on a port's link from `from` until `until`, if anything does.
    pub fn damage(&mut self, net: &Net, id: PortId, frame: &Frame, from: Time, until: Time) -> Option<Loss> {
        let (plan, port) = (net.plan, &net.plan[id]);
        if port.outages.during(from, until) {
            return Some(Loss::Fault);
        }
        let mut rates = port.noise.iter().filter(|(window, _)| window.overlaps(from, until));
        let hit = rates.any(|&(_, rate)| {
            let name = || {
                format!("bit errors from {} on link {:?}", plan[port.device].name, port.link.map(|it| &plan[it].name))
            };
            let random = self.0.get_or_insert_with(|| Box::new(net.random(&name())));
            random.chance(-libm::expm1(f64::from(frame.bytes) * 8.0 * libm::log1p(-rate)))
        });
        hit.then_some(Loss::Corrupted)
    }
}
