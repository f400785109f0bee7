//! From a sweep's finished cases to its results.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::{Case, Limit, Outcome, Place, Search, Sweep, SweepResults, search, value_of};
use crate::{Error, Refusal, Verdict};

/// The fields of a case's results that the sweep's own repeat.
#[derive(serde::Deserialize)]
struct Prose {
    title: Option<String>,
    assumptions: Vec<String>,
}

impl Sweep {
    pub(super) fn conclude(&self, done: BTreeMap<Place, Outcome>, partial: bool) -> Result<SweepResults, Error> {
        if !partial && done.values().all(|outcome| outcome.error.is_some()) {
            let (&place, outcome) = done.first_key_value().expect("a sweep has a case");
            self.job(place).plan(&self.imports)?;
            return Err(Refusal::new(outcome.cause().unwrap_or_default()).into());
        }
        let (limits, verdicts): (Vec<Limit>, Vec<Verdict>) = match &self.search {
            Some(search) => (0..self.combinations).map(|combination| self.limit(search, combination, &done)).unzip(),
            None => (Vec::new(), done.values().map(|outcome| outcome.verdict).collect()),
        };
        let unsettled = match self.search {
            Some(_) => verdicts.contains(&Verdict::None),
            None => partial || done.values().any(|outcome| outcome.error.is_some()),
        };
        let verdict = verdicts.into_iter().fold(Verdict::None, Verdict::and);
        let prose: Vec<Prose> = done.par_iter().filter_map(|(&place, outcome)| self.prose(place, outcome)).collect();
        let mut seen = HashSet::new();
        Ok(SweepResults {
            format: 1,
            verdict: if unsettled && verdict == Verdict::Pass { Verdict::None } else { verdict },
            partial,
            title: prose
                .first()
                .and_then(|first| first.title.clone())
                .filter(|title| prose.iter().all(|other| other.title.as_ref() == Some(title))),
            version: crate::VERSION,
            replications: self.replications,
            guaranteed: self.guaranteed,
            assumptions: prose.iter().flat_map(|it| &it.assumptions).filter(|it| seen.insert(*it)).cloned().collect(),
            keys: self.keys.clone(),
            search_assumes: self.search.as_ref().map(|_| search::ASSUMES),
            limits,
            cases: done.into_iter().map(|(place, outcome)| Case { values: self.values(place), outcome }).collect(),
        })
    }

    fn prose(&self, place: Place, outcome: &Outcome) -> Option<Prose> {
        let mut prose: Prose = outcome.read()?;
        // The first assumption lists the settings, and would otherwise count as another one in each case.
        if let Some(first) = prose.assumptions.first_mut() {
            for setting in self.job(place).settings {
                if let Some((before, after)) = first.rsplit_once(&setting.to_string()) {
                    *first = format!("{before}{} as varied{after}", setting.dotted_key());
                }
            }
        }
        Some(prose)
    }

    fn limit(&self, search: &Search, combination: u64, done: &BTreeMap<Place, Outcome>) -> (Limit, Verdict) {
        let mut values = self.values((combination, 0));
        values.shift_remove(&search.key());
        let value = |position| value_of(&search.setting(position));
        search::limit((search.key(), values), search.last(), value, |position| done.get(&(combination, position)))
    }
}
