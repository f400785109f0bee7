//! Results as text for people. It is all ASCII but for users' own names, so any terminal shows it.

pub mod bounds;
mod control;
mod failures;
mod flows;
mod network;
mod sweep;
mod table;
mod worst_frame;

use std::collections::BTreeMap;

pub use wiretime::scenario::wording::counted;
use wiretime::scenario::wording::first_of;
use wiretime::{Results, Time, Verdict};

pub use failures::failures;
pub use sweep::sweep;
pub use table::Table;

pub use crate::options::ViewArgs;

/// What `wiretime run` prints.
pub fn run(results: &Results, view: &ViewArgs) -> String {
    let rows: Vec<_> = results.most_urgent().into_iter().filter(|row| view.shows(&row.name)).collect();
    sections([
        verdict(results) + &bounds::verdict_beside(results),
        control::loops(results, view),
        control::tasks(results, view),
        flows::table(&rows, results, view),
        bounds::beside(results, view),
        worst_frame::worst_frame(&rows, results),
        flows::substation(&rows, results, view),
        network::links(results, view),
        network::media(results, view),
        network::batteries(results, view),
        list("Assumptions", &results.assumptions, view.limit(12)),
        list("Notes", &results.notes, view.limit(8)),
    ])
}

/// Joins the sections that are not empty, with a blank line between them.
pub fn sections(sections: impl IntoIterator<Item = String>) -> String {
    sections.into_iter().filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The first line of any result, which mentions the assumptions.
pub fn headline(verdict: Verdict, title: Option<&str>, assumptions: &[String]) -> String {
    let title = title.map(|title| format!("  {}", plain(title))).unwrap_or_default();
    let assuming = match assumptions.len() {
        0 => String::new(),
        number => format!("  (under {}, listed below)", counted(number, "assumption")),
    };
    format!("Verdict: {}{title}{assuming}\n", verdict.word().to_uppercase())
}

fn verdict(results: &Results) -> String {
    let mut text = headline(results.verdict, results.title.as_deref(), &results.assumptions);
    let judged = || results.flows.iter().filter(|row| row.deadline.is_some());
    let total = |field: fn(&wiretime::results::FlowResult) -> u64| judged().map(field).sum::<u64>();
    let runs = if results.replications > 1 { format!("{} runs of ", results.replications) } else { String::new() };
    let scope = format!("{runs}{}, seed {}", time(results.duration), results.seed);
    if results.partial {
        text += &format!("PARTIAL: stopped early, after {scope}.\n");
    }
    if let Some(reason) = results.reason {
        text += &format!("There is no verdict: {reason}.\n");
    }
    text += &control::verdict(results);
    let failing = judged().filter(|row| row.verdict() == Verdict::Fail).count();
    if failing > 0 {
        text += &format!(
            "{failing} of {} failed: {} late, {} lost, {} in flight past the deadline ({scope}).\n",
            counted(judged().count(), "path"),
            total(|row| row.late),
            total(|row| row.lost),
            total(|row| row.overdue),
        );
        let causes = judged().flat_map(|row| &row.losses).fold(BTreeMap::new(), |mut causes, (cause, frames)| {
            *causes.entry(cause).or_insert(0) += frames;
            causes
        });
        if !causes.is_empty() {
            let causes: Vec<_> = causes.iter().map(|(cause, frames)| format!("{cause} {frames}")).collect();
            text += &format!("Losses by cause: {}.\n", causes.join(", "));
        }
    } else if results.verdict == Verdict::Pass {
        if total(|row| row.sent) > 0 {
            text +=
                &format!("{} with a deadline, none late or lost.\n", counted(total(|row| row.received), "reception"));
        }
        let pointer = if results.bounds.is_some() { "" } else { "; `wiretime bound` gives the worst case" };
        text += &format!("A pass speaks of this run only ({scope}){pointer}.\n");
    }
    let mut untested: Vec<&str> =
        judged().filter(|row| row.received + row.lost + row.overdue == 0).map(|row| &*row.name).collect();
    untested.dedup();
    if !untested.is_empty() && !results.partial {
        text += &format!("Not tested, as no frame of theirs arrived or was due: {}.\n", names(&untested, 5));
    }
    text += &unreached(results);
    let overloaded = results.links.iter().filter(|link| link.offered_load > 1.0);
    let overloaded: Vec<String> = overloaded.map(|link| format!("{} -> {}", link.from, link.to)).collect();
    if !overloaded.is_empty() {
        text += &format!("OVERLOADED, so a longer run may be worse: {}.\n", names(&overloaded, 3));
    }
    text + &load_only(&results.unsubscribed.iter().map(|flow| &flow.name).collect::<Vec<_>>())
}

fn unreached(results: &Results) -> String {
    match &results.unreached[..] {
        [] => String::new(),
        later => format!("Not tested, as the run ends first: {}.\n", names(later, 5)),
    }
}

fn load_only(flows: &[impl AsRef<str>]) -> String {
    if flows.is_empty() { String::new() } else { format!("Load only, with no subscriber: {}.\n", names(flows, 2)) }
}

/// A heading and its items, up to a limit. Empty if there are none.
pub fn list(heading: &str, items: &[String], limit: usize) -> String {
    let lines: String = items.iter().take(limit).map(|item| format!("  - {}\n", plain(item))).collect();
    if items.is_empty() { lines } else { format!("{heading}\n{lines}{}", more(items.len(), limit)) }
}

/// The line that says how many rows were left out, if any were.
pub fn more(total: usize, shown: usize) -> String {
    if total > shown { format!("  ... and {} more (--all prints them)\n", total - shown) } else { String::new() }
}

/// The first few names, and how many more there are.
pub fn names(names: &[impl AsRef<str>], limit: usize) -> String {
    plain(&first_of(limit, names))
}

/// A user's text, without the characters that a terminal would act on.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A time in a unit that suits it, to three decimals.
pub fn time(time: Time) -> String {
    seconds(time.as_secs_f64())
}

/// The same for seconds, which may be negative.
pub fn seconds(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")];
    let (unit, name) =
        units.into_iter().find(|&(unit, _)| seconds.abs() >= unit || seconds == 0.0).unwrap_or((1e-9, "ns"));
    format!("{} {name}", format!("{:.3}", seconds / unit).trim_end_matches('0').trim_end_matches('.'))
}

/// A figure, or a dash where there is none.
fn or_dash(figure: Option<impl ToString>) -> String {
    figure.map_or("-".into(), |figure| figure.to_string())
}

/// Four significant digits.
fn number(value: f64) -> String {
    let short = format!("{value:.3e}");
    match short.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs()) => rounded.to_string(),
        _ => short,
    }
}

/// A share as a percentage.
pub fn percent(share: f64) -> String {
    format!("{:.1} %", share * 100.0)
}
