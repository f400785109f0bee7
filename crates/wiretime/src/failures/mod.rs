//! Fails each link and switch in turn.

mod judge;
mod results;

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use wiretime_scenario::plan::{Before, Id, PortId, Role, RowId, numbered};
use wiretime_scenario::tables::Fault;
use wiretime_scenario::units::Span;
use wiretime_scenario::{Names, Scenario};

use judge::Cuts;
pub use results::{Broken, FailureCase, Failures, TightestBound};

use crate::{Document, Error, Plan, Refusal, RunOptions, Time, Verdict};

/// Runs a scenario once as it is, and once with each link, switch, hub, bus, RedBox and gateway down from `at`.
/// Each failure also gets its bound, which is no part of the verdict.
pub fn failures(document: &Document, at: Time, options: &RunOptions) -> Result<Failures, Error> {
    let scenario = document.scenario()?;
    let plan_of = |scenario: &Scenario| Plan::new(scenario).map(Arc::new).map_err(|problem| document.refuse(problem));
    let plan = plan_of(&scenario)?;
    if at >= plan.duration {
        return Err(Refusal::new(format!("a failure at {at} is not within the run of {}", plan.duration)).into());
    }
    let candidates = candidates(&scenario, &plan);
    let runs = (candidates.len() + 1) as f64;
    let share = |done: f64| options.progress.iter().for_each(|progress| progress(done / runs));
    let options = RunOptions { progress: Some(&share), ..*options };
    let intact = crate::run(&plan, &options, &mut [])?;
    let mut free_name = "failure".to_string();
    while scenario.fault.contains_key(&free_name) {
        free_name.push('+');
    }
    let already_cut = cut_rows(&plan, plan.epochs.len() - 1, at);
    let try_one = |(case, fault): &(FailureCase, Fault)| {
        if options.interrupted() {
            return Ok(None);
        }
        let mut scenario = scenario.clone();
        scenario.fault.insert(free_name.clone(), Fault { at: Some(Span(at)), ..fault.clone() });
        let failed = plan_of(&scenario)?;
        let results = crate::run(&failed, &options, &mut [])?;
        if results.partial {
            return Ok(None);
        }
        let newly_cut = |epoch| -> Vec<bool> {
            cut_rows(&failed, epoch, at).iter().zip(&already_cut).map(|(&now, &before)| now && !before).collect()
        };
        let cuts = Cuts {
            at_first: newly_cut(failed.epochs.partition_point(|&start| start <= at) - 1),
            for_good: newly_cut(failed.epochs.len() - 1),
        };
        let worst_case = judge::tightest_bound(&scenario);
        let mut case = FailureCase { verdict: results.verdict, worst_case, ..case.clone() };
        judge::flows(&mut case, &intact, &results, &cuts);
        judge::control(&mut case, &intact, &results, at);
        Ok(Some(case))
    };
    let cases = candidates.par_iter().map(try_one).collect::<Result<Vec<_>, Error>>()?;
    let mut cases: Vec<FailureCase> = cases.into_iter().flatten().collect();
    cases.sort_by_key(|case| {
        let frames: u64 = case.broken.iter().map(|row| row.lost + row.late).sum();
        (
            case.verdict != Verdict::Fail,
            case.recovers,
            Reverse((case.broken_flows, case.broken.len(), frames)),
            case.least_margin,
        )
    });
    let partial = intact.partial || cases.len() < candidates.len();
    let verdict = cases.iter().map(|case| case.verdict).fold(intact.verdict, Verdict::and);
    let verdict = if partial && verdict == Verdict::Pass { Verdict::None } else { verdict };
    Ok(Failures { format: 1, verdict, partial, at, cases, intact })
}

fn candidates(scenario: &Scenario, plan: &Plan) -> Vec<(FailureCase, Fault)> {
    let case = |kind, name: &String, between| FailureCase {
        kind,
        name: name.clone(),
        between,
        verdict: Verdict::None,
        broken_flows: 0,
        recovers: false,
        broken: Vec::new(),
        broken_loops: Vec::new(),
        broken_tasks: Vec::new(),
        least_margin: None,
        worst_case: None,
    };
    let devices = plan.devices.iter().filter(|device| device.role != Role::Node || device.forwards).map(|device| {
        let kind = if device.role == Role::Node { "gateway" } else { device.role.word() };
        (case(kind, &device.name, None), Fault { device: Some(device.name.clone()), ..Fault::default() })
    });
    let links = plan.links.iter().map(|link| {
        let names =
            if scenario.link.contains_key(&link.name) { vec![link.name.clone()] } else { link.between.to_vec() };
        (case("link", &link.name, Some(link.between.clone())), Fault { link: Some(Names(names)), ..Fault::default() })
    });
    devices.chain(links).collect()
}

/// By row, whether every route in an epoch goes through a port that is down at some time from `at`.
fn cut_rows(plan: &Plan, epoch: usize, at: Time) -> Vec<bool> {
    let mut cut = vec![true; plan.rows.len()];
    let mut pending: Vec<Before> = plan.flows.iter().map(|flow| Before::Stop(flow.roots[epoch])).collect();
    while let Some(reached) = pending.pop() {
        let next = match reached {
            Before::Hop(hop) => {
                pending.extend(plan[hop].stop.map(Before::Stop));
                plan[hop].next
            }
            Before::Stop(stop) => {
                plan[stop].row.into_iter().for_each(|row| cut[row.index()] = false);
                plan[stop].next
            }
        };
        let works = |port: PortId| !plan[port].outages.during(at, plan.duration);
        pending.extend(next.iter().filter(|&hop| works(plan[hop].port)).map(Before::Hop));
    }
    let causes = |row: RowId| {
        std::iter::successors(Some(row), |&row| plan[plan[row].flow].timing.trigger.map(|trigger| trigger.row))
    };
    numbered(&plan.rows).map(|(row, _)| causes(row).any(|row| cut[row.index()])).collect()
}
