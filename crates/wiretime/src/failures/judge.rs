//! Sets a run with a failure against the run without it.

use wiretime_bounds::Analysis;
use wiretime_scenario::Scenario;

use super::{Broken, FailureCase, TightestBound};
use crate::results::{FlowResult, LoopResult};
use crate::{Plan, Results, Time, Verdict};

/// By row, whether the failure takes away its last route.
pub struct Cuts {
    pub at_first: Vec<bool>,
    /// Also after the spanning tree has recovered.
    pub for_good: Vec<bool>,
}

pub fn flows(case: &mut FailureCase, intact: &Results, results: &Results, cuts: &Cuts) {
    let missed = |row: &FlowResult| row.lost + row.late + row.overdue;
    let cuts_any = cuts.at_first.contains(&true);
    case.recovers = cuts_any && !cuts.for_good.contains(&true);
    for (position, (row, before)) in results.flows.iter().zip(&intact.flows).enumerate() {
        let cut = cuts.at_first[position];
        // A task whose trigger is cut off sends nothing, so its own flow loses nothing.
        let unsent = if cuts_any { before.sent.saturating_sub(row.sent) } else { 0 };
        if cut || missed(row) + unsent > missed(before) {
            case.verdict = if row.deadline.is_some() { Verdict::Fail } else { case.verdict };
            case.broken_flows += usize::from(case.broken.last().is_none_or(|last| last.name != row.name));
            case.broken.push(Broken {
                name: row.name.clone(),
                to: row.to.clone(),
                deadline: row.deadline,
                cut,
                lost: row.lost + unsent,
                late: row.late + row.overdue,
                longest_miss: row.longest_miss,
                first_copy: row.goose.as_ref().and_then(|goose| goose.first_copy).filter(|_| !cuts.for_good[position]),
            });
        } else if let Some(deadline) = row.deadline.filter(|_| row.received > 0) {
            let margin = deadline.saturating_sub(row.delays.max());
            case.least_margin = Some(case.least_margin.map_or(margin, |least| least.min(margin)));
        }
    }
}

pub fn control(case: &mut FailureCase, intact: &Results, results: &Results, at: Time) {
    // A loop that had settled may keep within its limits with no feedback at all.
    let is_open = |it: &LoopResult, before: &LoopResult| {
        it.max_gap > before.max_gap && at + it.latencies.max() + it.max_gap >= results.duration
    };
    let loops = results.control.loops.iter().zip(&intact.control.loops).filter(|(it, before)| match it.verdict {
        Verdict::None => false,
        Verdict::Fail if before.verdict != Verdict::Fail => true,
        _ => !case.broken.is_empty() && is_open(it, before),
    });
    case.broken_loops = loops.map(|(it, _)| it.name.clone()).collect();
    let tasks = results.control.tasks.iter().zip(&intact.control.tasks);
    let tasks = tasks.filter(|(it, before)| {
        it.missed > before.missed || it.verdict() == Verdict::Fail && before.verdict() != Verdict::Fail
    });
    case.broken_tasks = tasks.map(|(it, _)| it.name.clone()).collect();
    if !case.broken_loops.is_empty() {
        case.verdict = Verdict::Fail;
    }
}

pub fn tightest_bound(scenario: &Scenario) -> Option<TightestBound> {
    let plan = Plan::with_all_faults(scenario).ok()?;
    let bounds = Analysis::new(&plan).ok()?.bounds();
    let flows = bounds.flows.iter().map(|flow| (&flow.name, Some(&flow.to), &flow.worst));
    let tasks = bounds.tasks.iter().map(|task| (&task.name, None, &task.worst));
    let (name, to, worst) = flows.chain(tasks).min_by_key(|(_, _, worst)| worst.urgency())?;
    Some(TightestBound {
        verdict: bounds.verdict.into(),
        name: name.to_string(),
        to: to.map(|to| to.to_string()),
        bound: worst.bound,
        deadline: worst.deadline?,
    })
}
