//! Conditions that pause a run.

use wiretime_devs::ModelId;

use crate::command::first_word;
use crate::{Host, Sim, help};

pub struct Breakpoint {
    /// As the user would type it.
    pub name: String,
    watch: Watch,
}

enum Watch {
    Incident {
        kind: usize,
        count: u64,
    },
    /// With no `text`, any change is a hit.
    State {
        model: ModelId,
        text: String,
        state: String,
    },
}

impl Breakpoint {
    pub fn new<H: Host>(host: &H, simulation: &Sim<H>, words: &str) -> Result<Breakpoint, String> {
        if let Some(kind) = host.incidents().iter().position(|name| name.eq_ignore_ascii_case(words)) {
            return Ok(Breakpoint { name: host.incidents()[kind].into(), watch: Watch::Incident { kind, count: 0 } });
        }
        let (path, text) = first_word(words);
        // A path may itself hold spaces.
        let found = simulation.find(words).map(|model| (model, "")).or_else(|| Some((simulation.find(path)?, text)));
        let (model, text) = found.ok_or_else(|| {
            let incidents = host.incidents().iter().map(|name| name.to_string());
            let hint = help::near_miss(path, incidents.chain(simulation.ids().map(|id| simulation.path(id))));
            format!("there is no incident or model `{path}`{}", hint.unwrap_or_else(|| "; see `help break`".into()))
        })?;
        Ok(Breakpoint {
            name: words.into(),
            watch: Watch::State { model, text: text.to_lowercase(), state: String::new() },
        })
    }

    /// What has happened since the last call, if it is a hit.
    pub fn check<H: Host>(&mut self, host: &H, simulation: &Sim<H>) -> Option<String> {
        match &mut self.watch {
            Watch::Incident { kind, count } => {
                let before = std::mem::replace(count, host.count(simulation, *kind));
                (*count > before).then(|| host.explain(simulation, *kind))
            }
            Watch::State { model, text, state } => {
                let before = std::mem::replace(state, simulation.state(*model));
                let holds = |state: &str| state.to_lowercase().contains(text.as_str());
                let hit = *state != before && (text.is_empty() || holds(state) && !holds(&before));
                hit.then(|| format!("{} is now {state}", simulation.path(*model)))
            }
        }
    }
}
