//! What is assumed of SV and GOOSE streams, whichever file they come from.

use crate::draft::Draft;
use crate::text::decimal;

/// Writes the deadline of an SV or GOOSE flow.
pub(crate) fn deadline(draft: &mut Draft) {
    draft.text("deadline", "600us").assumed("the deadline is 600 us, the network's 20 % share of class TT6");
}

/// Writes when a GOOSE flow has events.
pub(crate) fn events(draft: &mut Draft) {
    draft.value("gap", r#"{ exponential = "1s" }"#).assumed("GOOSE events come at random, about once a second");
    draft.text("min_gap", "100ms").assumed("the events of one GOOSE are at least 100 ms apart");
}

/// Writes the gaps between the copies of an event, which double from `first` up to `heartbeat` milliseconds.
pub(crate) fn doubling_repeats(first: f64, heartbeat: f64, draft: &mut Draft) {
    let gaps = std::iter::successors(Some(first), |gap| Some(gap * 2.0)).take_while(|&gap| gap < heartbeat);
    draft.list("repeats", gaps.map(|gap| format!("{}ms", decimal(gap))));
}

/// Writes the storm that sets off every GOOSE flow.
pub(crate) fn storm(draft: &mut Draft) {
    draft.table("storm", "bus-fault").list("flows", ["*"]).list("at", ["0s"]);
    draft.assumed("a bus fault sets off every GOOSE at once, in phase with the merging units");
}
