//! Reads from the log of a run what happened at one meeting.

use std::cmp::Ordering;

use wiretime_bounds::Meeting;
use wiretime_net::{Frame, Record};
use wiretime_scenario::plan::{FlowId, Id, PortId};

use crate::{Plan, Time};

/// Times this close count as equal, as ties are broken by single picoseconds.
pub const CLOSE_ENOUGH: Time = Time::ns(1);

pub fn signed(time: Time) -> i64 {
    time.as_ps() as i64
}

/// A frame's release, or its last bit on a port.
pub struct Sighting {
    flow: FlowId,
    port: Option<PortId>,
    released: Time,
    at: Time,
}

impl Sighting {
    pub fn of(record: &Record) -> Option<Sighting> {
        let (frame, port, at) = match *record {
            Record::Released { ref frame, at } => (frame, None, at),
            Record::Sent { ref frame, port, until, .. } => (frame, Some(port), until),
            _ => return None,
        };
        Some(Sighting { flow: frame.flow, port, released: frame.released, at })
    }
}

pub struct Watch {
    flow: FlowId,
    earliest: Time,
    /// By flow, if it comes to the meeting and is not less urgent.
    approaches: Vec<Option<Approach>>,
}

#[derive(Clone, Copy)]
struct Approach {
    /// The port that brings its frames, unless they are released there.
    feed: Option<PortId>,
    /// From the release, or from the last bit on that port, until the meeting.
    remaining: i64,
    cost: i64,
}

impl Watch {
    pub fn new(plan: &Plan, meeting: &Meeting) -> Watch {
        let mut approaches = vec![None; plan.flows.len()];
        for it in meeting.others.iter().chain([&meeting.own]).filter(|it| it.urgency != Ordering::Less) {
            let remaining = signed(it.earliest) - it.feed.map_or(0, |feed| signed(feed.1));
            approaches[it.flow.index()] =
                Some(Approach { feed: it.feed.map(|feed| feed.0), remaining, cost: signed(it.cost) });
        }
        Watch { flow: meeting.own.flow, earliest: meeting.own.earliest, approaches }
    }

    /// How late `frame`, or the one before it in its chain, comes to the meeting, and how long the work that is not
    /// less urgent has then been keeping the port busy.
    pub fn observe(&self, sightings: &[Sighting], frame: &Frame) -> (i64, i64) {
        let (mut arrivals, mut own) = (Vec::new(), None);
        for seen @ &Sighting { port, at, .. } in sightings {
            let Some(approach) = self.approaches[seen.flow.index()].filter(|it| it.feed == port) else { continue };
            let arrives = signed(at) + if port.is_none() && at > seen.released { 0 } else { approach.remaining };
            arrivals.push((arrives, approach.cost));
            own = own.or((seen.flow == self.flow && seen.released == frame.released).then_some(arrives));
        }
        let Some(own) = own else { return (0, 0) };
        arrivals.retain(|it| it.0 <= own);
        arrivals.sort_unstable();
        let (mut busy_from, mut free_at) = (own, i64::MIN);
        for (arrives, cost) in arrivals {
            busy_from = if arrives > free_at.saturating_add(signed(CLOSE_ENOUGH)) { arrives } else { busy_from };
            free_at = free_at.max(arrives) + cost;
        }
        (own - signed(frame.released + self.earliest), own - busy_from)
    }
}
