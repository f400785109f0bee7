//! Searches for runs that come close to the bounds. The true worst case lies between a witness and its bound.

use std::sync::Arc;

use rayon::prelude::*;
use wiretime_bounds::{Analysis, Bounds};
use wiretime_scenario::plan::{Id, RowId};

use super::script::Freedom;
use super::search::Search;
use crate::{Document, Error, Plan, RunOptions};

/// Rows are searched so many at a time, whatever the number of threads.
const BATCH: usize = 4;
/// One row gets at least this part of all the work.
const LEAST_SHARE: u64 = 16;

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
    let (mut bounds, freedom) = (super::judged(&plan, &analysis), Freedom::new(&plan));
    let mut rows = bounds.most_urgent();
    rows.retain(|&row| options.flows.is_none_or(|name| wiretime_scenario::matches(name, &bounds.flows[row].name)));
    rows.sort_by_key(|&row| bounds.flows[row].worst.bound.is_none());
    let mut scripts = vec![None; plan.rows.len()];
    if rows.iter().any(|&row| freedom.knob(plan.rows[row].flow).is_none()) {
        // Tasks decide when these are sent, so the scenario is its own witness.
        let plan: Arc<Plan> = Arc::new(document.plan()?);
        let results = crate::run(&plan, &RunOptions { replications: 1, progress: None, ..options.run }, &mut [])?;
        for (row, seen) in bounds.flows.iter_mut().zip(results.flows) {
            row.witness = seen.delay.map(|_| seen.delays.max());
        }
    }
    let (mut left, mut searched, mut shown) = (options.work, 0, 0.0);
    for batch in rows.chunks(BATCH) {
        if left == 0 || options.run.interrupted() {
            break;
        }
        let allowance = (left / (rows.len() - searched) as u64).max(options.work / LEAST_SHARE);
        let search = |&row: &usize| {
            let id = RowId::new(row);
            let search = Search::new(&plan, &freedom, id, analysis.meetings(id), bounds.flows[row].worst.bound);
            let Some(mut search) = search else { return Ok((Vec::new(), 0)) };
            search.run(options.trials, allowance, || options.run.interrupted())?;
            Ok((search.finds, search.work))
        };
        for (finds, work) in batch.par_iter().map(search).collect::<Result<Vec<_>, Error>>()? {
            left = left.saturating_sub(work);
            for (row, (delay, script)) in finds.into_iter().enumerate().filter_map(|(row, find)| Some((row, find?))) {
                if Some(delay) > bounds.flows[row].witness {
                    (bounds.flows[row].witness, scripts[row]) = (Some(delay), Some(script));
                }
            }
        }
        searched += batch.len();
        let done = (searched as f64 / rows.len() as f64).max(1.0 - left as f64 / options.work as f64);
        options.run.progress.inspect(|progress| progress(done - std::mem::replace(&mut shown, done)));
    }
    bounds.partial = options.run.interrupted();
    let expanded = Document::from_table(document.origin(), document.expanded()?);
    let scenario = rows.iter().find_map(|&row| {
        let (found, delay) = (&bounds.flows[row], bounds.flows[row].witness?);
        let mut document = expanded.clone();
        scripts[row].as_ref().inspect(|script| freedom.write(script, &mut document));
        let note =
            format!("This scenario is a witness: in its run, `{}` takes {delay} to reach `{}`.", found.name, found.to);
        let notes = document.table_mut().entry("notes").or_insert(toml::Value::Array(Vec::new()));
        notes.as_array_mut()?.insert(0, note.into());
        Some((row, document))
    });
    Ok(Witness { bounds, searched, scenario })
}
