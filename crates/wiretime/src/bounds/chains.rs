//! A bound promises that nothing is lost, so it needs a bound at every step before it in its chain.

use wiretime_bounds::{NoBound, Reason};
use wiretime_scenario::control::TaskIndex;
use wiretime_scenario::plan::{ChainStep, Id, RowId, numbered};

use super::Bounds;
use crate::verdict::Kind;

/// Takes back the bounds of the flows and tasks that follow a frame which can be lost, or a job which may not end.
pub(super) fn void_broken(bounds: &mut Bounds) {
    let basis = bounds.basis.clone();
    // The last segments of such a message are never released, which the analysis does not see.
    for defect in basis.defects.iter().filter(|defect| defect.kind == Kind::Unfinished) {
        for step in &defect.strikes {
            if let ChainStep::Row(row) = step {
                let reason = Reason { text: defect.text.as_str().into(), kind: NoBound::NotAnalysed };
                bounds.flows[row.index()].worst.void(reason);
            }
        }
    }
    let flows = numbered::<RowId, _>(&bounds.flows).map(|(row, it)| (ChainStep::Row(row), &it.name, &it.worst.reason));
    let tasks = bounds.tasks.iter().enumerate();
    let tasks = tasks.map(|(task, it)| (ChainStep::Task(TaskIndex(task)), &it.name, &it.worst.reason));
    let in_chains = flows.chain(tasks).filter(|&(step, _, _)| !basis.chains.effects(step).is_empty());
    let breaks = in_chains.filter_map(|(step, name, reason)| {
        let Reason { text, kind } = reason.as_ref()?;
        Some((step, Reason { text: format!("its chain can break at `{name}`: {text}").into(), kind: *kind }))
    });
    for (step, reason) in basis.chains.downstream(breaks.collect::<Vec<_>>()) {
        let worst = match step {
            ChainStep::Row(row) => &mut bounds.flows[row.index()].worst,
            ChainStep::Task(task) if !basis.may_lose_triggers(task) => &mut bounds.tasks[task.0].worst,
            _ => continue,
        };
        if worst.bound.is_some() {
            worst.void(reason);
        }
    }
}
