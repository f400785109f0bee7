//! Guaranteed worst cases, and runs that come close to them.
//!
//! ```
//! use wiretime::{Document, Time};
//!
//! let document = Document::parse("two senders", r#"
//!     ethernet.length = "0m"
//!     switch.bay = { ports = ["mu", "pc", "relay"], latency = "0s" }
//!     flow.sv = { from = "mu", to = "relay", size = "130B", frequency = "4000Hz", priority = 4 }
//!     flow.file = { from = "pc", to = "relay", size = "1522B", period = "1ms" }
//! "#)?;
//! assert_eq!(wiretime::bound(&document)?.flows[0].worst.bound, Some(Time::ns(145_440)));
//! # Ok::<(), wiretime::Error>(())
//! ```

#[allow(dead_code)]
mod counterexample;
mod hunt;
mod script;
mod search;
mod trial;
mod watch;
mod witness;

#[allow(unused_imports)]
pub(crate) use counterexample::{Counterexample, counterexample};
use serde::Serialize;
pub use wiretime_bounds::{Bounds, FlowBound, Guarantee, Queue, Share, Stage, TaskBound, WorstCase};
pub use witness::{Witness, WitnessOptions, witness};

use crate::results::optional_seconds;
use crate::{Document, Plan, Refusal, Results, Time, Verdict};
use wiretime_bounds::Analysis;

/// The delays that no run of a scenario can exceed, whatever its offsets, seed and duration.
pub fn bound(document: &Document) -> Result<Bounds, Refusal> {
    let plan = plan_with_all_faults(document)?;
    Ok(judged(&plan, &Analysis::new(&plan).map_err(|problem| document.refuse(problem))?))
}

/// The bounds of a finished analysis, with their verdict.
fn judged(_plan: &Plan, analysis: &Analysis) -> Bounds {
    analysis.bounds()
}

/// A plan leaves out the faults and spanning trees that its run does not reach, and a bound must not.
fn plan_with_all_faults(document: &Document) -> Result<Plan, Refusal> {
    Plan::with_all_faults(&document.scenario()?).map_err(|problem| document.refuse(problem))
}

impl From<Guarantee> for Verdict {
    fn from(guarantee: Guarantee) -> Verdict {
        match guarantee {
            Guarantee::None => Verdict::None,
            Guarantee::Pass => Verdict::Pass,
            Guarantee::Fail => Verdict::Fail,
        }
    }
}

/// A bound in a row of a run's results.
#[derive(Clone, Debug, Serialize)]
pub struct RowBound {
    /// `None` if there is no bound.
    #[serde(rename = "bound_s", serialize_with = "optional_seconds")]
    pub bound: Option<Time>,
}

impl Results {
    /// Puts the scenario's bounds beside what this run of it saw. The verdict remains the run's.
    pub fn add_bounds(&mut self, mut bounds: Bounds) {
        self.void_exceeded(&mut bounds);
        for (row, found) in self.flows.iter_mut().zip(&bounds.flows) {
            row.bound = Some(RowBound { bound: found.worst.bound });
        }
        self.bounds = Some(bounds);
    }

    /// Takes back each bound that this run has exceeded, as frames sent from outside the scenario can make it do.
    pub fn void_exceeded(&self, bounds: &mut Bounds) {
        let flows = self
            .flows
            .iter()
            .map(|row| (row.delays.max(), row.lost))
            .zip(bounds.flows.iter_mut().map(|it| &mut it.worst));
        let tasks = self
            .control
            .tasks
            .iter()
            .map(|task| (task.responses.max(), 0))
            .zip(bounds.tasks.iter_mut().map(|it| &mut it.worst));
        for ((longest, lost), worst) in flows.chain(tasks) {
            if worst.bound.is_some_and(|bound| longest > bound || lost > 0) {
                let reason = "this run exceeded it, and a bound covers only the traffic that the scenario describes";
                (worst.bound, worst.reason, worst.stages) = (None, Some(reason.into()), Vec::new());
                bounds.verdict = if worst.deadline.is_some() { Guarantee::Fail } else { bounds.verdict };
            }
        }
    }
}
