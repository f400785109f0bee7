//! Searches many rows in turn, within one budget of work, and writes the scenario of what it finds.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use wiretime_bounds::Analysis;
use wiretime_scenario::plan::{Id, RowId};

use super::script::{Freedom, Script};
use super::search::{Effort, Search};
use super::trial::Finds;
use crate::{Bounds, Document, Error, Plan, RunOptions};

/// Rows are searched so many at a time, whatever the number of threads.
const BATCH: usize = 4;
/// One row gets at least this part of all the work.
const LEAST_SHARE: u64 = 16;

pub struct Hunt<'a> {
    document: &'a Document,
    analysis: &'a Analysis<'a>,
    bounds: &'a Bounds,
    freedom: Freedom<'a>,
    /// The hunt ends at the first run in which a frame is late, overdue or lost on one of these rows.
    suspects: &'a [RowId],
}

/// What a hunt has found.
pub struct Catch {
    pub finds: Finds,
    /// The suspect that missed its deadline, and how.
    pub miss: Option<(RowId, Arc<Script>)>,
    /// How many rows were searched.
    pub searched: usize,
}

impl<'a> Hunt<'a> {
    pub fn new(
        document: &'a Document,
        plan: &'a Plan,
        analysis: &'a Analysis<'a>,
        bounds: &'a Bounds,
        suspects: &'a [RowId],
    ) -> Hunt<'a> {
        Hunt { document, analysis, bounds, freedom: Freedom::new(plan), suspects }
    }

    /// `effort` has the most trials for one row, and the work for all. The first rows are served first.
    pub fn run(&self, rows: &[RowId], effort: Effort, options: &RunOptions) -> Result<Catch, Error> {
        let mut catch = Catch { finds: vec![None; self.bounds.flows.len()], miss: None, searched: 0 };
        let (mut left, mut shown) = (effort.work, 0.0);
        for batch in rows.chunks(BATCH) {
            if left == 0 || catch.miss.is_some() || options.interrupted() {
                break;
            }
            let work = (left / (rows.len() - catch.searched) as u64).max(effort.work / LEAST_SHARE);
            for search in self.search_batch(batch, Effort { work, ..effort }, options)? {
                left = left.saturating_sub(search.work);
                catch.add(search);
            }
            let done = (catch.searched as f64 / rows.len() as f64).max(1.0 - left as f64 / effort.work as f64);
            options.progress.inspect(|progress| progress(done - std::mem::replace(&mut shown, done)));
        }
        Ok(catch)
    }

    /// The searches up to the first with a miss. Later ones are dropped, as how far they got depends on the machine.
    fn search_batch(&self, rows: &[RowId], effort: Effort, options: &RunOptions) -> Result<Vec<Search<'_>>, Error> {
        let first_miss = AtomicUsize::new(rows.len());
        let search = |(position, &row): (usize, &RowId)| {
            let bound = self.bounds.flows[row.index()].worst.bound;
            let mut search = Search::new(&self.freedom, row, self.analysis.meetings(row), bound, self.suspects);
            search.run(effort, || options.interrupted() || first_miss.load(Ordering::Relaxed) < position)?;
            if search.miss.is_some() {
                first_miss.fetch_min(position, Ordering::Relaxed);
            }
            Ok(search)
        };
        let searches: Vec<Result<Search, Error>> = rows.par_iter().enumerate().map(search).collect();
        searches.into_iter().take(first_miss.into_inner() + 1).collect()
    }

    /// The scenario that follows a script, or with `None` the scenario as it is.
    pub fn scenario(&self, script: Option<&Script>) -> Result<Document, Error> {
        let mut document = Document::from_table(self.document.origin(), self.document.expanded()?);
        script.inspect(|script| self.freedom.write(script, &mut document));
        Ok(document)
    }
}

impl Catch {
    fn add(&mut self, search: Search) {
        let delay = |find: &Option<(_, _)>| find.as_ref().map(|(delay, _)| *delay);
        for (best, find) in self.finds.iter_mut().zip(search.runner.finds) {
            if delay(&find) > delay(best) {
                *best = find;
            }
        }
        self.miss = search.miss;
        self.searched += 1;
    }
}

/// Says at the top of a scenario's results what its run shows.
pub fn label(scenario: &mut Document, what: &str) {
    let notes = scenario.table_mut().entry("notes").or_insert(toml::Value::Array(Vec::new()));
    if let Some(notes) = notes.as_array_mut() {
        notes.insert(0, format!("This scenario is a witness: in its run, {what}.").into());
    }
}
