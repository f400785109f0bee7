//! Control loops, tasks, and the story of the worst job.

use wiretime::results::{LoopResult, TaskResult};
use wiretime::{Results, Time, Verdict};

use super::{Table, ViewArgs, counted, more, names, number, or_dash, percent, plain, seconds, time};

/// The lines under the verdict.
pub fn verdict(results: &Results) -> String {
    let (control, mut lines) = (&results.control, Vec::new());
    let failed: Vec<_> = control.loops.iter().filter(|each| each.verdict == Verdict::Fail).collect();
    for each in failed.iter().take(3) {
        let runs = match results.replications {
            1 => String::new(),
            runs => format!(" in {} of {runs} runs", each.failed_runs),
        };
        lines.push(format!("Loop {} failed{runs}: {}.", each.name, failure(each)));
    }
    if failed.len() > 3 {
        lines.push(format!("{} failed in all.", counted(failed.len(), "loop")));
    }
    let passed = control.loops.iter().filter(|each| each.verdict == Verdict::Pass).count();
    if passed > 0 {
        lines.push(format!("{} within limits.", counted(passed, "loop")));
    }
    let unsettled = control.loops.iter().filter(|each| each.verdict != Verdict::Fail && each.settled == Some(false));
    let unsettled: Vec<_> = unsettled.map(|each| &each.name).collect();
    if !unsettled.is_empty() && !results.partial {
        lines.push(format!("Did not settle, which fails only under a max_settling_time: {}.", names(&unsettled, 5)));
    }
    let unjudged = control.loops.iter().filter(|each| each.verdict == Verdict::None && each.settled != Some(false));
    let unjudged: Vec<_> = unjudged.map(|each| &each.name).collect();
    if !unjudged.is_empty() && !results.partial {
        lines.push(format!("Measured only, as no [loop] table sets a limit: {}.", names(&unjudged, 5)));
    }
    let diverged = control.plants.iter().filter_map(|plant| Some((plant.diverged_at?, &plant.name)));
    if let Some((at, plant)) = diverged.min() {
        lines.push(format!("Plant {plant} overflowed at {}, and was stopped there.", time(at)));
    }
    let deadlocked: Vec<_> = control.tasks.iter().filter(|task| task.deadlocked).map(|task| &task.name).collect();
    if !deadlocked.is_empty() {
        lines.push(format!("DEADLOCK, so these tasks can never go on: {}.", names(&deadlocked, 5)));
    }
    let total = |field: fn(&TaskResult) -> u64| control.tasks.iter().map(field).sum::<u64>();
    let late: Vec<_> = control.tasks.iter().filter(|task| task.missed > 0).map(|task| &task.name).collect();
    let (met, missed) = (total(|task| task.met), total(|task| task.missed));
    if missed > 0 {
        lines.push(format!("{missed} of {} missed the deadline: {}.", counted(met + missed, "job"), names(&late, 5)));
    } else if met > 0 {
        lines.push(format!("{} with a deadline, none late.", counted(met, "job")));
    }
    let untested = control.tasks.iter().filter(|task| task.deadline.is_some() && task.verdict() == Verdict::None);
    let untested: Vec<_> = untested.map(|task| &task.name).collect();
    if !untested.is_empty() && !results.partial {
        lines.push(format!("Not tested, as no job of theirs finished or was due: {}.", names(&untested, 5)));
    }
    lines.iter().map(|line| plain(line) + "\n").collect()
}

fn failure(each: &LoopResult) -> String {
    if each.diverged {
        return "it diverged".into();
    }
    fn over<T: PartialOrd + Copy>(
        what: &str,
        value: Option<T>,
        limit: Option<T>,
        show: fn(T) -> String,
    ) -> Option<String> {
        let (value, limit) = value.zip(limit).filter(|(value, limit)| value > limit)?;
        Some(format!("{what} {} is over {}", show(value), show(limit)))
    }
    let (limits, broke) = (&each.limits, |key| each.broken.contains(&key));
    let needs_step = broke("max_overshoot") || broke("max_settling_time");
    let reasons = [
        over("latency", Some(each.latencies.max()), limits.max_latency, time),
        over("gap", Some(each.max_gap), limits.max_gap, time),
        over("overshoot", each.overshoot, limits.max_overshoot, percent),
        over("settling time", each.settling_time, limits.max_settling_time, time),
        over("error", Some(each.max_error), limits.max_error, number),
        (broke("max_settling_time") && each.settled == Some(false)).then(|| "it did not settle".into()),
        (needs_step && each.settled.is_none()).then(|| "its reference had no step to measure".into()),
    ];
    let reasons: Vec<_> = reasons.into_iter().flatten().collect();
    if reasons.is_empty() { "no sample led to an actuation".into() } else { reasons.join("; ") }
}

pub fn loops(results: &Results, view: &ViewArgs) -> String {
    let mut rows: Vec<_> = results.control.loops.iter().collect();
    if rows.is_empty() {
        return String::new();
    }
    rows.sort_by_key(|each| (each.verdict != Verdict::Fail, each.settled != Some(false)));
    let mut table = Table::new([
        "loop",
        ">mean latency",
        ">max",
        ">longest gap",
        ">overshoot",
        ">settling",
        ">IAE",
        ">max error",
        "",
    ]);
    for each in rows.iter().take(view.limit(10)) {
        let settling = each.settled.map(|_| each.settling_time.map_or("never".into(), time));
        let figures = [each.overshoot.map(percent), settling, Some(number(each.iae)), Some(number(each.max_error))];
        let [overshoot, settling, iae, max_error] = figures.map(|figure| or_dash(figure.filter(|_| !each.diverged)));
        let remark = match each.verdict {
            Verdict::Fail if each.diverged => "FAIL, diverged",
            Verdict::Fail => "FAIL",
            _ => "",
        };
        table.row([
            each.name.clone(),
            or_dash(each.latency.as_ref().map(|latency| seconds(latency.mean))),
            or_dash(each.latency.as_ref().map(|latency| seconds(latency.max))),
            time(each.max_gap),
            overshoot,
            settling,
            iae,
            max_error,
            remark.into(),
        ]);
    }
    format!("Loops, with the latency from sensor to actuator\n{table}{}", more(rows.len(), view.limit(10)))
}

pub fn tasks(results: &Results, view: &ViewArgs) -> String {
    let mut rows: Vec<_> = results.control.tasks.iter().collect();
    if rows.is_empty() {
        return String::new();
    }
    let slack =
        |task: &TaskResult| task.deadline.unwrap_or(Time::ZERO).as_ps() as i64 - task.responses.max().as_ps() as i64;
    rows.sort_by_key(|task| (task.missed == 0, task.verdict() == Verdict::None, slack(task)));
    let headings = ["task", "node", ">jobs", ">missed", ">mean", ">max", ">deadline", ">margin", ">load", ""];
    let mut table = Table::new(headings);
    for task in rows.iter().take(view.limit(15)) {
        let margin = task.deadline.zip(task.response.as_ref()).map(|(deadline, it)| deadline.as_secs_f64() - it.max);
        let piled_up = if task.unfinished > results.replications || task.missed > 0 { task.unfinished } else { 0 };
        let counts = [
            (task.killed, "killed"),
            (task.dropped, "dropped"),
            (piled_up, "unfinished"),
            (task.overruns, "over budget"),
        ];
        let remarks = counts.iter().filter(|it| it.0 > 0).map(|(number, what)| format!("{number} {what}"));
        table.row([
            task.name.clone(),
            task.node.clone(),
            task.jobs.to_string(),
            task.missed.to_string(),
            or_dash(task.response.as_ref().map(|response| seconds(response.mean))),
            or_dash(task.response.as_ref().map(|response| seconds(response.max))),
            or_dash(task.deadline.map(time)),
            or_dash(margin.map(seconds)),
            percent(task.utilisation),
            (task.missed > 0).then(|| "FAIL".to_owned()).into_iter().chain(remarks).collect::<Vec<_>>().join(", "),
        ]);
    }
    let mut processors: Vec<_> = results.control.processors.iter().collect();
    processors.sort_by(|a, b| b.utilisation.total_cmp(&a.utilisation));
    let loads: Vec<_> = processors.iter().map(|it| format!("{} {}", it.name, percent(it.utilisation))).collect();
    format!(
        "Tasks and their response times, closest to their deadline first\n{table}{}{}Processor load: {}.\n",
        more(rows.len(), view.limit(15)),
        rows.iter().find_map(|task| worst_job(task, results)).unwrap_or_default(),
        names(&loads, view.limit(4)),
    )
}

fn worst_job(task: &TaskResult, results: &Results) -> Option<String> {
    let worst = task.worst.as_ref().filter(|_| task.responses.max() > Time::ZERO)?;
    let parts = [
        (worst.queued, "behind its own jobs"),
        (worst.preempted, "waiting for the processor"),
        (worst.blocked, "blocked"),
    ];
    let waits: String = parts
        .iter()
        .filter(|part| part.0 > Time::ZERO)
        .map(|(span, what)| format!(", {} {what}", time(*span)))
        .collect();
    let run = if results.replications > 1 { format!(" in run {}", worst.replication + 1) } else { String::new() };
    let (name, arrived) = (plain(&task.name), worst.arrived.decimal_secs());
    Some(format!("Worst job: {name}, arrived at {arrived} s{run}: {} executing{waits}.\n", time(worst.executed)))
}
