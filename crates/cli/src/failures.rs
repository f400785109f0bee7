//! `wiretime failures`.

use wiretime::Error;
use wiretime::scenario::units::Span;

use crate::options::{ResultArgs, ScenarioArgs};
use crate::output::{Output, Outputs};
use crate::text::ViewArgs;
use crate::{Status, progress, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    #[command(flatten)]
    results: ResultArgs,
    /// When each failure begins. It lasts for the rest of the run
    #[arg(long, value_name = "TIME", default_value = "0s")]
    at: Span,
    /// Print every case, not only the worst few
    #[arg(long)]
    all: bool,
}

pub fn failures(args: &Args) -> Result<Status, Error> {
    let loaded = args.scenario.load()?;
    let mut outputs = Outputs::new(&loaded.inputs);
    let mut json = outputs.optional(&args.results.json)?;
    let study =
        progress::watch(args.results.replications, |options| wiretime::failures(&loaded.document, args.at.0, options))?;
    Output::json(&mut json, &study)?;
    Output::keep_all([json])?;
    outputs.print(|| text::failures(&study, &ViewArgs { all: args.all, flow: None }))?;
    Ok(Status::of(study.verdict, study.partial))
}
