//! Gathers what a report shows.

use serde::Serialize;
use wiretime::bounds::Bounds;
use wiretime::{Document, Failures, Plan, Results, Verdict};

use crate::flows::{self, Flow, Task};
use crate::inputs::{self, Inputs, Scenario};
use crate::network::Network;
use crate::recorder::Recording;
use crate::{Recorder, page};

/// One HTML page about a scenario. It holds no path and no time of day, so the same study gives the same bytes.
pub struct Report<'a> {
    document: &'a Document,
    plan: &'a Plan,
    run: Option<(&'a Results, &'a Recorder)>,
    bounds: Option<&'a Bounds>,
    failures: Option<&'a Failures>,
}

/// What the page's scripts read. Results have the shape that they have in `--json`.
#[derive(Serialize)]
struct Data<'a> {
    inputs: Inputs<'a>,
    network: Network<'a>,
    flows: Vec<Flow>,
    tasks: Vec<Task>,
    run: Option<&'a Results>,
    recording: Option<Recording<'a>>,
    bounds: Option<&'a Bounds>,
    no_bounds: Option<&'a str>,
    failures: Option<&'a Failures>,
}

impl<'a> Report<'a> {
    /// A report of a scenario and its plan, with no results yet.
    pub fn new(document: &'a Document, plan: &'a Plan) -> Report<'a> {
        Report { document, plan, run: None, bounds: None, failures: None }
    }

    /// Shows a run that `recorder` has observed. Its bounds are worked out, unless they are given.
    pub fn run(self, results: &'a Results, recorder: &'a Recorder) -> Report<'a> {
        Report { run: Some((results, recorder)), bounds: self.bounds.or(results.bounds.as_ref()), ..self }
    }

    /// Shows the scenario's bounds.
    pub fn bounds(self, bounds: &'a Bounds) -> Report<'a> {
        Report { bounds: Some(bounds), ..self }
    }

    /// Shows a study of single failures. Its bounds are worked out, unless they are given.
    pub fn failures(self, failures: &'a Failures) -> Report<'a> {
        Report { failures: Some(failures), ..self }
    }

    /// The page.
    pub fn html(&self) -> String {
        let (plan, run) = (self.plan, self.run.map(|(results, _)| results));
        let observed = run.or(self.failures.map(|study| &study.intact));
        let analysis = (observed.is_some() && self.bounds.is_none()).then(|| {
            let mut bounds = wiretime::bound(self.document)?;
            observed.inspect(|results| results.void_exceeded(&mut bounds));
            Ok::<_, wiretime::Refusal>(bounds)
        });
        let bounds = self.bounds.or(analysis.as_ref().and_then(|it| it.as_ref().ok()));
        let data = Data {
            inputs: self.inputs(observed),
            network: Network::new(plan, observed, bounds),
            flows: flows::flows(plan, observed, bounds),
            tasks: flows::tasks(observed, bounds),
            run,
            recording: self.run.map(|(results, recorder)| recorder.recording(plan, results)),
            bounds,
            no_bounds: analysis.as_ref().and_then(|it| it.as_ref().err()).map(|refusal| refusal.message()),
            failures: self.failures,
        };
        let verdicts =
            [self.failures.map(|it| it.verdict), run.map(|it| it.verdict), bounds.map(|it| it.verdict.into())];
        page::html(&data.inputs.title, verdicts.into_iter().flatten().next().unwrap_or(Verdict::None), &data)
    }

    fn inputs(&self, observed: Option<&Results>) -> Inputs<'a> {
        let plan = self.plan;
        let scenario = Scenario::new(self.document, "scenario.toml".into(), Some((plan.duration, plan.seed)));
        let searched = self.bounds.is_some_and(|bounds| bounds.flows.iter().any(|row| row.witness.is_some()));
        let (verb, option) = match (self.failures, observed) {
            (Some(study), _) => ("failures", Some(format!("--at={}s", study.at.decimal_secs()))),
            (None, Some(_)) => ("run", None),
            (None, None) => ("bound", searched.then(|| "--witness".into())),
        };
        let arguments = [verb.into(), scenario.file.clone()].into_iter().chain(option);
        Inputs {
            title: plan.title.clone().unwrap_or_else(|| scenario.name.clone()),
            version: wiretime::VERSION,
            command: inputs::command(arguments, observed.map_or(1, |results| results.replications)),
            scenarios: vec![scenario],
            assumptions: &plan.assumptions,
            notes: self.bounds.filter(|_| observed.is_none()).map_or(&plan.notes, |bounds| &bounds.notes),
        }
    }
}
