//! The story of the worst frame, stage by stage.

use wiretime::Results;
use wiretime::results::{FlowResult, StageResult};

use super::{Table, counted, names, plain, time};

pub fn worst_frame(rows: &[&FlowResult], results: &Results) -> String {
    let Some((row, worst)) = rows.iter().find_map(|row| Some((row, row.worst.as_ref()?))) else { return String::new() };
    let mut table = Table::new(["at", "stage", ">time", ""]);
    for stage in &worst.stages {
        let place = stage.towards.as_ref().map_or(stage.at.clone(), |next| format!("{} -> {next}", stage.at));
        table.row([place, stage.stage.replace('_', " "), time(stage.duration), behind(stage)]);
    }
    let collisions = match worst.stages.iter().filter(|stage| stage.stage == "collision").count() {
        0 => String::new(),
        number => format!("after {}", counted(number, "collision")),
    };
    table.row([String::new(), "total".into(), time(row.delays.max()), collisions]);
    let run = if results.replications > 1 { format!(" in run {}", worst.replication + 1) } else { String::new() };
    let (name, to, released) = (plain(&row.name), plain(&row.to), worst.released.decimal_secs());
    format!("Worst frame: {name} to {to}, number {}, released at {released} s{run}\n{table}", worst.seq)
}

fn behind(stage: &StageResult) -> String {
    match stage.frames_ahead {
        _ if stage.behind.is_empty() => String::new(),
        0 | 1 => format!("behind {}", names(&stage.behind, 6)),
        frames => format!("behind {frames} frames of {}", names(&stage.behind, 6)),
    }
}
