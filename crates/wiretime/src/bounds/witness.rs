//! Searches for runs that come close to the bounds. The true worst case lies between a witness and its bound.

use std::sync::Arc;

use wiretime_bounds::Analysis;
use wiretime_scenario::plan::{Id, RowId};

use super::hunt::{Hunt, label};
use super::script::Freedom;
use super::search::Effort;
use crate::{Bounds, Document, Error, RunOptions, Time};

/// How to search. The same options give the same witnesses on any machine.
#[derive(Clone, Copy)]
pub struct WitnessOptions<'a> {
    /// Only the flows with this name are searched, in which `*` matches any text. All by default.
    pub flows: Option<&'a str>,
    /// The most runs for one flow and receiver.
    pub trials: u64,
    /// About how many steps of simulation all runs together may take. The bounds closest to their deadline go first.
    pub work: u64,
    /// Progress and interruption.
    pub run: RunOptions<'a>,
}

impl Default for WitnessOptions<'_> {
    fn default() -> Self {
        WitnessOptions { flows: None, trials: 3000, work: 60_000_000, run: RunOptions::default() }
    }
}

/// Bounds, with the longest delays that were really produced beside them.
pub struct Witness {
    /// Each row has its [`witness`](super::FlowBound::witness), unless none of its frames arrived in any run.
    pub bounds: Bounds,
    /// How many rows were searched. The others show what happened to them meanwhile.
    pub searched: usize,
    /// The most urgent row that has a witness, and the scenario whose run produces that.
    pub scenario: Option<(usize, Document)>,
}

/// Bounds a scenario, and searches its offsets, random events and jitter for the longest delays.
pub fn witness(document: &Document, options: &WitnessOptions) -> Result<Witness, Error> {
    let plan = super::plan_with_all_faults(document)?;
    let analysis = Analysis::new(&plan).map_err(|problem| document.refuse(problem))?;
    let mut bounds = super::judged(&plan, &analysis);
    let mut rows: Vec<RowId> = bounds.most_urgent().into_iter().map(RowId::new).collect();
    rows.retain(|&row| options.flows.is_none_or(|name| wiretime_scenario::matches(name, &plan[plan[row].flow].name)));
    rows.sort_by_key(|row| bounds.flows[row.index()].worst.bound.is_none());
    // A search cannot move tasks, so the scenario's own run may hold the worst of what they send.
    let freedom = Freedom::new(&plan);
    let mut delays = match rows.iter().any(|&row| freedom.knob(plan[row].flow).is_none()) {
        true => delays_as_written(document, &options.run)?,
        false => vec![None; plan.rows.len()],
    };
    let hunt = Hunt::new(document, &plan, &rows, &[]);
    let catch = hunt.run(&analysis, &bounds, Effort { trials: options.trials, work: options.work }, &options.run)?;
    let mut scripts = vec![None; plan.rows.len()];
    for (row, (delay, script)) in catch.finds.into_iter().enumerate().filter_map(|(row, find)| Some((row, find?))) {
        if Some(delay) > delays[row] {
            (delays[row], scripts[row]) = (Some(delay), Some(script));
        }
    }
    let mut scenario = None;
    if let Some((row, delay)) = rows.iter().find_map(|row| Some((row.index(), delays[row.index()]?))) {
        let (mut document, found) = (hunt.scenario(RowId::new(row), scripts[row].as_deref())?, &bounds.flows[row]);
        label(&mut document, &format!("`{}` takes {delay} to reach `{}`", found.name, found.to));
        scenario = Some((row, document));
    }
    bounds.flows.iter_mut().zip(delays).for_each(|(row, delay)| row.witness = delay);
    bounds.partial = options.run.interrupted();
    Ok(Witness { bounds, searched: catch.searched, scenario })
}

/// By row, the longest delay in the scenario's own run.
fn delays_as_written(document: &Document, options: &RunOptions) -> Result<Vec<Option<Time>>, Error> {
    let options = RunOptions { replications: 1, progress: None, ..*options };
    let results = crate::run(&Arc::new(document.plan()?), &options, &mut [])?;
    Ok(results.flows.iter().map(|row| (row.received > 0).then(|| row.delays.max())).collect())
}
