//! Fails each link and switch in turn.

use std::cmp::Reverse;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use wiretime_scenario::plan::{Before, Id, PortId, Role, RowId, numbered};
use wiretime_scenario::tables::Fault;
use wiretime_scenario::units::Span;
use wiretime_scenario::{Names, Scenario};

use crate::results::{FlowResult, optional_seconds, seconds};
use crate::{Document, Error, Plan, Refusal, Results, RunOptions, Time, Verdict};

/// What each single failure does.
#[derive(Clone, Debug, Serialize)]
pub struct Failures {
    /// The version of this shape.
    pub format: u32,
    /// `fail` if a deadline is missed without a failure, or under any one.
    pub verdict: Verdict,
    /// Whether the study stopped before its end. Cases that were not finished are left out.
    pub partial: bool,
    /// When each failure begins. It lasts for the rest of the run.
    #[serde(rename = "at_s", serialize_with = "seconds")]
    pub at: Time,
    /// The failures, worst first.
    pub cases: Vec<FailureCase>,
    /// The run without any of them.
    pub intact: Results,
}

/// One run with one link or device down.
#[derive(Clone, Debug, Serialize)]
pub struct FailureCase {
    /// `link`, `switch`, `hub`, `redbox`, `bus` or `gateway`.
    pub kind: &'static str,
    /// What failed.
    pub name: String,
    /// A link's two ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub between: Option<[String; 2]>,
    /// `fail` if a deadline is missed, or the only route of a flow with a deadline is cut.
    pub verdict: Verdict,
    /// How many flows it breaks, for at least one receiver.
    pub broken_flows: usize,
    /// Whether it cuts routes, and the spanning tree later finds another way for all of them.
    pub recovers: bool,
    /// The flows and receivers that it breaks.
    pub broken: Vec<Broken>,
    /// The least time to spare among the rows that have a deadline and are not broken.
    #[serde(rename = "least_margin_s", serialize_with = "optional_seconds")]
    pub least_margin: Option<Time>,
}

/// A flow and receiver that misses more frames under a failure than without it, or whose only route is cut.
#[derive(Clone, Debug, Serialize)]
pub struct Broken {
    /// The flow.
    pub name: String,
    /// The receiver.
    pub to: String,
    /// Its deadline.
    #[serde(rename = "deadline_s", serialize_with = "optional_seconds")]
    pub deadline: Option<Time>,
    /// Whether the failure cuts the last route that it had. Then even a flow that happened to send
    /// nothing is broken.
    pub cut: bool,
    /// Frames lost.
    pub lost: u64,
    /// Frames that arrived late, or are in flight past their deadline.
    pub late: u64,
    /// Sampled values: the most frames in a row that were late or missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub longest_miss: Option<u64>,
    /// GOOSE: the longest time from an event until a copy got through.
    #[serde(rename = "first_copy_s", serialize_with = "optional_seconds", skip_serializing_if = "Option::is_none")]
    pub first_copy: Option<Time>,
}

/// Runs a scenario once as it is, and once with each link, switch, hub, bus, RedBox and gateway down from `at`.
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
        let newly_cut = |epoch| -> Vec<bool> {
            cut_rows(&failed, epoch, at).iter().zip(&already_cut).map(|(&now, &before)| now && !before).collect()
        };
        let cut = newly_cut(failed.epochs.partition_point(|&start| start <= at) - 1);
        let recovers = cut.contains(&true) && !newly_cut(failed.epochs.len() - 1).contains(&true);
        Ok((!results.partial).then(|| judge(FailureCase { recovers, ..case.clone() }, &intact, &results, &cut)))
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
        least_margin: None,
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

fn judge(mut case: FailureCase, intact: &Results, results: &Results, cut: &[bool]) -> FailureCase {
    let missed = |row: &FlowResult| row.lost + row.late + row.overdue;
    case.verdict = results.verdict;
    for ((row, before), &cut) in results.flows.iter().zip(&intact.flows).zip(cut) {
        if cut || missed(row) > missed(before) {
            case.verdict = if row.deadline.is_some() { Verdict::Fail } else { case.verdict };
            case.broken_flows += usize::from(case.broken.last().is_none_or(|last| last.name != row.name));
            case.broken.push(Broken {
                name: row.name.clone(),
                to: row.to.clone(),
                deadline: row.deadline,
                cut,
                lost: row.lost,
                late: row.late + row.overdue,
                longest_miss: row.longest_miss,
                first_copy: row.goose.as_ref().and_then(|goose| goose.first_copy),
            });
        } else if let Some(deadline) = row.deadline.filter(|_| row.received > 0) {
            let margin = deadline.saturating_sub(row.delays.max());
            case.least_margin = Some(case.least_margin.map_or(margin, |least| least.min(margin)));
        }
    }
    case
}
