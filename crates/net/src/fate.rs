//! Which receivers depend on a copy of a frame.

use std::collections::VecDeque;

use wiretime_scenario::Plan;
use wiretime_scenario::plan::{Before, FlowId, Id, RowId, StopId};

use crate::Frame;
use crate::frame::Step;

/// At each stop that two copies make for: the frames of which one has ended, and whether that one got through.
#[derive(Clone, Default)]
pub(crate) struct Twins(Vec<VecDeque<(u32, bool)>>);

impl Twins {
    /// Notes that a copy has ended. If its twin ended before it, tells whether that got through.
    pub fn end(&mut self, stop: StopId, seq: u32, arrived: bool) -> Option<bool> {
        if self.0.len() <= stop.index() {
            self.0.resize_with(stop.index() + 1, VecDeque::new);
        }
        let open = &mut self.0[stop.index()];
        match open.binary_search_by_key(&seq, |entry| entry.0) {
            Ok(position) => open.remove(position).map(|entry| entry.1),
            Err(position) => {
                open.insert(position, (seq, arrived));
                None
            }
        }
    }
}

/// Something that cannot happen without a certain copy.
#[derive(Clone, Copy)]
pub(crate) enum Dependent {
    /// The frame's reception, and what that sets off.
    Reception(RowId),
    /// The release of a frame that it triggers, and all that follows from that.
    Release(FlowId),
}

/// Ends a copy where it is, and lists what no other copy can still bring about.
pub(crate) fn dependents(plan: &Plan, twins: &mut Twins, frame: &Frame, found: &mut Vec<Dependent>) {
    let mut pending = Vec::new();
    match (frame.step, frame.place.hop()) {
        (Step::React, _) => found.push(Dependent::Release(frame.flow)),
        (_, None) => {}
        (Step::Send, Some(hop)) => pending.push(Before::Hop(hop)),
        (Step::Forward | Step::LeaveFabric, Some(hop)) => pending.extend(plan[hop].next.iter().map(Before::Hop)),
        (Step::Accept, Some(hop)) => pending.extend(plan[hop].stop.map(Before::Stop)),
    }
    while let Some(place) = pending.pop() {
        match place {
            Before::Hop(hop) => {
                pending.extend(plan[hop].next.iter().map(Before::Hop).chain(plan[hop].stop.map(Before::Stop)));
            }
            Before::Stop(stop) if plan[stop].arrivals.len() > 1 && twins.end(stop, frame.seq, false) != Some(false) => {
            }
            Before::Stop(stop) => {
                pending.extend(plan[stop].next.iter().map(Before::Hop));
                if let Some(row) = plan[stop].row {
                    found.push(Dependent::Reception(row));
                }
            }
        }
    }
}

/// The flows that an event's first frame, numbered `seq`, sets off when it arrives.
pub(crate) fn triggered(plan: &Plan, row: RowId, seq: u32) -> impl Iterator<Item = FlowId> {
    let counts = move |&flow: &FlowId| plan[flow].timing.trigger.is_some_and(|it| seq.is_multiple_of(it.every));
    plan[row].triggers.iter().copied().filter(counts)
}
