//! Chooses a run that is long enough for the storms and faults.

use wiretime_scenario::plan::Flow;

use crate::static_checks::frames_per_second;
use crate::verdict::Basis;
use crate::{Document, Setting, Time};

/// A run is not lengthened past this many frames on links, which take a few seconds. The bounds cover what it misses.
const MOST_FRAMES: f64 = 50e6;
/// Time for what an event sets off: repeats, chains and the queues that they fill.
const AFTERMATH: Time = Time::ms(100);

/// The scenario, with a longer run if something in it comes after the end. A duration that was set stays as it is.
pub fn lengthened(document: &Document, basis: &Basis) -> Document {
    let plan = &basis.plan;
    let is_set = document.settings().iter().any(|setting| setting.dotted_key() == "duration");
    let storms = plan.flows.iter().flat_map(|flow| flow.timing.storms.iter().copied());
    let noise = plan.ports.iter().flat_map(|port| port.noise.iter().map(|noise| &noise.0));
    let faults = plan.ports.iter().flat_map(|port| &port.outages.0).chain(noise).map(|window| window.from);
    // The limits of a loop speak of the scenario's own experiment, which a flow that starts later is no part of.
    let limited = || plan.control.loops.iter().filter(|it| it.limits().next().is_some());
    let has_limits = limited().next().is_some();
    let starts = plan.flows.iter().filter(|flow| flow.babble || !has_limits).filter_map(first_message_ends);
    // A loop gets as long to answer its last step as it may take to settle, or else as long as the scenario's run.
    let steps = limited().filter_map(|it| {
        let (step, _) = plan.control.last_step(it)?;
        let is_late =
            step > Time::ZERO && step.saturating_add(it.max_settling_time.unwrap_or_default()) >= plan.duration;
        is_late.then(|| step.saturating_add(it.max_settling_time.unwrap_or(plan.duration)))
    });
    let events = storms.chain(faults).chain(plan.epochs.iter().copied()).chain(starts).chain(steps);

    let affordable = Time::from_secs_f64((MOST_FRAMES / frames_per_second(plan, &basis.chains)).min(1e6));
    let last = events.filter(|&event| event <= affordable).max();
    let Some(last) = last.filter(|&last| last >= plan.duration && !is_set) else { return document.clone() };
    let longest_deadline = plan.flows.iter().filter_map(|flow| flow.deadline).max().unwrap_or_default();
    let duration = last.saturating_add(longest_deadline.min(affordable).max(AFTERMATH));
    let mut longer = document.clone();
    let setting = Setting::new("duration", duration.to_string()).expect("a plain key");
    // The longer run may be past a limit.
    if longer.set(&setting).is_ok() && longer.plan().is_ok() { longer } else { document.clone() }
}

/// When the last frame of a flow's first message is released, if the scenario says.
fn first_message_ends(flow: &Flow) -> Option<Time> {
    let timing = &flow.timing;
    let periodic = timing.periodic.map(|_| timing.offset);
    let first = periodic.into_iter().chain(timing.listed.first().copied()).min()?;
    Some(first.saturating_add(flow.sending_time()))
}
