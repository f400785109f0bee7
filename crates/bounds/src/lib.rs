//! Worst-case analysis of a [`Plan`]: delays that no run can exceed, whatever the offsets.
//!
//! Each copy of a flow's frame makes *legs* through *servers*: Ethernet ports, shared fabrics and buses. A server's
//! analysis takes how many frames each leg can bring in a window of any length, and gives the longest wait. That
//! wait bunches the frames up for the next server, so servers and processors are analysed until nothing grows any
//! more. `docs/bounds.md` has the argument.

mod arrivals;
mod bus;
mod curve;
mod explain;
mod graph;
mod level;
mod port;
mod reasons;
mod response;
mod results;
mod solve;
mod sources;
mod tasks;

pub use results::*;
use wiretime_scenario::{Plan, Problem};

/// Picoseconds. Sums that may involve [`NEVER`] saturate.
type Ps = u64;
/// No bound.
const NEVER: Ps = u64::MAX;
/// A delay or busy period longer than this, about 2.8 hours, counts as having no bound.
const LONGEST: Ps = 10_000 * 1_000_000_000_000;

/// Bounds every flow and task of a plan. Fails only if the plan is too large to analyse.
pub fn bound(plan: &Plan) -> Result<Bounds, Problem> {
    Ok(explain::results(&solve::Analysis::solved(plan, graph::Graph::new(plan)?)))
}
