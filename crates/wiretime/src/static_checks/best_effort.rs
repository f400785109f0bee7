//! Finds the deadlines that share a queue with traffic of which the scenario knows nothing.

use std::collections::BTreeSet;

use wiretime_scenario::plan::ChainStep;

use super::{Certainty, Defect};
use crate::Plan;
use crate::verdict::Kind;

/// A bound allows for one best-effort frame at a port. In that traffic's own queue, a whole upload can be ahead.
pub fn shared_queues(plan: &Plan) -> Option<Defect> {
    if !plan.is_best_effort_assumed {
        return None;
    }
    let mut flows = BTreeSet::new();
    for hop in plan.hops.iter().filter(|hop| plan.is_ethernet(hop.port)) {
        let (flow, port) = (&plan[hop.flow], &plan[hop.port]);
        if flow.deadline.is_some() && port.queue_of(flow.priority.min(7) as u8) <= port.queue_of(0) {
            flows.insert(hop.flow);
        }
    }
    let text = "no more urgent than MMS and the other traffic that the file does not list, so any backlog of that can be \
        ahead; raise the priority, or list that traffic and set ethernet.best_effort";
    Some(Defect {
        kind: Kind::BestEffort,
        certainty: Certainty::Possible,
        subject: plan[*flows.first()?].name.clone(),
        text: text.into(),
        strikes: flows.iter().flat_map(|&flow| plan[flow].rows.iter()).map(ChainStep::Row).collect(),
    })
}
