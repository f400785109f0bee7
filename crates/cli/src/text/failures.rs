//! What `wiretime failures` prints.

use wiretime::{FailureCase, Failures, Verdict};

use super::{Table, ViewArgs, count, headline, list, more, names, plain, sections, time};

/// The verdict, and the single points of failure, worst first.
pub fn failures(study: &Failures, view: &ViewArgs) -> String {
    let (harmful, harmless): (Vec<_>, Vec<_>) = study.cases.iter().partition(|case| !case.broken.is_empty());
    let assumptions = list("Assumptions", &study.intact.assumptions, view.limit(12));
    sections([summary(study, harmful.len()), table(&harmful, view), survived(&harmless), assumptions])
}

fn summary(study: &Failures, harmful: usize) -> String {
    let intact = &study.intact;
    let mut text = headline(study.verdict, intact.title.as_deref(), &intact.assumptions);
    if study.partial {
        text += "PARTIAL: stopped before every failure was tried.\n";
    }
    if intact.verdict == Verdict::Fail {
        text += "Deadlines are missed even with nothing failed; `wiretime run` says where.\n";
    } else if let Some(reason) = intact.reason.filter(|_| study.verdict == Verdict::None) {
        text += &format!("There is no verdict: {reason}.\n");
    }
    let (tried, from, until) =
        (count(study.cases.len() as u64, "single failure"), time(study.at), time(intact.duration));
    text += &format!("{harmful} of {tried} broke a flow (each from {from} to {until}, seed {}).\n", intact.seed);
    if study.verdict == Verdict::Pass {
        text += "A pass speaks of these runs only.\n";
    }
    text + &super::unreached(intact)
}

fn table(cases: &[&FailureCase], view: &ViewArgs) -> String {
    let mut table =
        Table::new(["fails", "", ">flows", ">lost", ">late", ">samples in a row", ">GOOSE after", "broken"]);
    for case in cases.iter().take(view.limit(15)) {
        let mut flows: Vec<&str> = case.broken.iter().map(|row| &*row.name).collect();
        flows.dedup();
        table.row([
            case.kind.into(),
            case.name.clone(),
            case.broken_flows.to_string(),
            case.broken.iter().map(|row| row.lost).sum::<u64>().to_string(),
            case.broken.iter().map(|row| row.late).sum::<u64>().to_string(),
            case.broken.iter().filter_map(|row| row.longest_miss).max().map_or("-".into(), |run| run.to_string()),
            case.broken.iter().filter_map(|row| row.first_copy).max().map_or("-".into(), time),
            names(&flows, view.limit(3)) + if case.recovers { ", until the spanning tree recovers" } else { "" },
        ]);
    }
    let rest = more(cases.len(), view.limit(15));
    if cases.is_empty() { String::new() } else { format!("Single points of failure, worst first\n{table}{rest}") }
}

fn survived(cases: &[&FailureCase]) -> String {
    let tightest = cases.iter().filter_map(|case| Some((case.least_margin?, case))).min_by_key(|it| it.0);
    tightest.map_or(String::new(), |(margin, case)| {
        let (survived, name) = (count(cases.len() as u64, "failure"), plain(&case.name));
        format!("{survived} broke nothing. The least margin left was {}, without {} {name}.\n", time(margin), case.kind)
    })
}
