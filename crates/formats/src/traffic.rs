//! Replaces the keys of a scenario that name other files, `traffic` and `replay`, with what those files hold.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;
use toml::{Table, Value};
use wiretime_scenario::tables::{Replay, Traffic};
use wiretime_scenario::{Document, KeyPath, Problem, Refusal, Reimport, Setting, displaces, matches};

use crate::{Draft, Format, ImportOptions, Place, Topology};

/// A scenario with one of these tables has a network of its own.
const NETWORK: [&str; 6] = ["switch", "link", "hub", "coax", "redbox", "bus"];

/// What settings say of how to import, in place of the scenario's own `traffic` table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choices {
    /// The network to lay out.
    pub topology: Option<Topology>,
    /// Whether to list every frame of a capture.
    pub replay: Option<bool>,
}

/// Makes `document` self-contained. Files are named relative to `folder`. Returns the files that were read.
pub fn include_files(document: &mut Document, folder: &Path) -> Result<Vec<PathBuf>, Refusal> {
    let mut files = include_replays(document, folder)?;
    if document.table().contains_key("traffic") {
        let (written, folder) = (document.clone(), folder.to_owned());
        files.push(include_traffic(document, &folder, &Choices::default())?);
        allow_reimport(document, move |changes| {
            let mut document = written.clone();
            include_traffic(&mut document, &folder, changes).map(|_| document)
        });
    }
    Ok(files)
}

/// Lets settings of `traffic.topology` and `traffic.replay` replace `document` by what `import` gives for them.
pub fn allow_reimport(
    document: &mut Document,
    import: impl Fn(&Choices) -> Result<Document, Refusal> + Send + Sync + 'static,
) {
    document.set_reimport(Reimport(Arc::new(move |settings| import(&chosen(settings)?))));
}

fn chosen(settings: &[Setting]) -> Result<Choices, Refusal> {
    let mut options = Choices::default();
    for setting in settings {
        let refuse = |cause: String| Refusal::new(cause).at(format!("--set {setting}"), None);
        match (setting.key.0[1].as_str(), &setting.value) {
            ("replay", &Value::Boolean(replay)) => options.replay = Some(replay),
            ("replay", _) => return Err(refuse("this is true or false".into())),
            (_, Value::String(name)) => options.topology = Some(name.parse().map_err(refuse)?),
            (_, other) => options.topology = Some(other.to_string().parse().map_err(refuse)?),
        }
    }
    Ok(options)
}

fn include_traffic(document: &mut Document, folder: &Path, changes: &Choices) -> Result<PathBuf, Refusal> {
    let key = KeyPath::from(["traffic"]);
    let (file, topology, replay) = match typed(&document.table()["traffic"], &key, document)? {
        Traffic::File(file) => (file, None, None),
        Traffic::Table { file, topology, replay } => (file, topology, replay),
    };
    let topology = topology.map(|name| name.parse()).transpose();
    let topology = topology.map_err(|cause: String| document.refuse(key.key("topology").problem(cause)))?;
    let (topology, replay) = (changes.topology.or(topology), changes.replay.or(replay));
    let is_own = |kind: &&str| tables(document.table(), kind).any(|(name, _)| !name.contains(['*', '?']));
    let traffic_only = topology.is_none() && NETWORK.iter().any(is_own);
    let path = located(folder, &file);
    let options = ImportOptions { topology, traffic_only, replay: replay.unwrap_or(false) };
    let (draft, imported) = import(&path, &options, &key, document)?;
    let mut own = document.table().clone();
    own.remove("traffic");
    *document.table_mut() = merged(&draft, imported, own).map_err(|problem| document.refuse(problem))?;
    Ok(path)
}

fn include_replays(document: &mut Document, folder: &Path) -> Result<Vec<PathBuf>, Refusal> {
    let replays: Vec<(String, Value)> = tables(document.table(), "flow")
        .filter_map(|(name, flow)| Some((name.clone(), flow.get("replay")?.clone())))
        .collect();
    let mut captures: HashMap<PathBuf, Table> = HashMap::new();
    let mut files = Vec::new();
    for (name, value) in replays {
        let key = KeyPath::from(["flow", &name, "replay"]);
        let (path, stream) = match typed(&value, &key, document)? {
            Replay::File(file) => (located(folder, &file), None),
            Replay::Table { file, stream } => (located(folder, &file), Some(stream)),
        };
        if !captures.contains_key(&path) {
            let options = ImportOptions { topology: None, traffic_only: true, replay: true };
            captures.insert(path.clone(), import(&path, &options, &key, document)?.1);
            files.push(path.clone());
        }
        let capture = &captures[&path];
        let mut flow = recorded(capture, stream.as_deref(), &key).map_err(|problem| document.refuse(problem))?;
        let root = document.table_mut();
        // The import assumes a deadline, which is no part of the recording.
        flow.remove("deadline");
        if let Some(own) = root["flow"][&name].as_table() {
            override_flow(&mut flow, own);
        }
        flow.remove("replay");
        root["flow"][&name] = flow.into();
        if !root.contains_key("traffic") {
            root.entry("duration").or_insert_with(|| capture["duration"].clone());
        }
        let about_the_file = strings(capture.get("notes")).filter(|note| *note != crate::capture::NO_SUBSCRIBERS);
        append(root, "notes", about_the_file.map(Value::from));
    }
    Ok(files)
}

/// The flow of a replayed capture that is called `stream`, or its only one.
fn recorded(capture: &Table, stream: Option<&str>, key: &KeyPath) -> Result<Table, Problem> {
    let names: Vec<&str> = tables(capture, "flow").map(|(name, _)| name.as_str()).collect();
    let wanted = stream.or((names.len() == 1).then(|| names[0]));
    let found = tables(capture, "flow").find(|(name, _)| Some(name.as_str()) == wanted);
    found.map(|(_, flow)| flow.clone()).ok_or_else(|| {
        let listed = crate::text::some_of(&names);
        match stream {
            Some(stream) => {
                key.problem(format!("the capture has no stream `{stream}`")).help(format!("it has {listed}"))
            }
            None => (key.problem(format!("the capture has several streams: {listed}")))
                .help("choose one with replay = { file = \"...\", stream = \"...\" }"),
        }
    })
}

fn typed<T: serde::de::DeserializeOwned>(value: &Value, key: &KeyPath, document: &Document) -> Result<T, Refusal> {
    value.clone().try_into().map_err(|error: toml::de::Error| document.refuse(key.problem(error.message())))
}

/// A scenario that was written on Windows names its files the same way elsewhere.
fn located(folder: &Path, file: &Path) -> PathBuf {
    folder.join(file.to_string_lossy().trim().replace('\\', "/"))
}

fn import(path: &Path, options: &ImportOptions, key: &KeyPath, document: &Document) -> Result<(Draft, Table), Refusal> {
    let refuse = |message: String| document.refuse(key.problem(message));
    let format = Format::of(path)
        .ok_or_else(|| refuse(format!("{} is not an SCL file, a DBC file or a capture", path.display())))?;
    if !path.is_file() {
        return Err(refuse(format!("there is no file {}", path.display())));
    }
    let draft = crate::draft(path, format, options).map_err(|error| error.refusal(path))?;
    let table =
        Document::parse(&path.display().to_string(), &draft.to_toml()).map(|mut it| std::mem::take(it.table_mut()))?;
    Ok((draft, table))
}

/// The imported scenario with the `own` keys of the user's laid over it.
fn merged(draft: &Draft, mut scenario: Table, mut own: Table) -> Result<Table, Problem> {
    let of_devices = take_device_patterns(&mut own);
    let mut given: HashMap<[String; 2], Vec<String>> = HashMap::new();
    let mut give = |kind: &str, name: &str, keys: &Table| {
        given.entry([kind, name].map(str::to_owned)).or_default().extend(keys.keys().cloned());
    };
    let imported: Vec<String> = tables(&scenario, "flow").map(|(name, _)| name.clone()).collect();
    let patterns: Vec<String> =
        own.get("deadlines").and_then(Value::as_table).into_iter().flat_map(Table::keys).cloned().collect();
    scenario.remove("assumptions");
    for name in imported.iter().filter(|name| patterns.iter().any(|pattern| matches(pattern, name))) {
        if let Some(flow) = scenario["flow"][name].as_table_mut() {
            flow.remove("deadline");
        }
        forget_deadline_line(&mut scenario, name);
    }
    for (kind, value) in own {
        match (scenario.get_mut(&kind), value) {
            (Some(Value::Array(notes)), Value::Array(own)) => notes.extend(own),
            (Some(Value::Table(defaults)), Value::Table(own)) if kind == "ethernet" => {
                give(&kind, "", &own);
                defaults.extend(own);
            }
            (Some(Value::Table(named)), Value::Table(own)) => {
                for (name, value) in own {
                    let targets =
                        if kind == "flow" { flows_named(&name, &value, named, &imported)? } else { vec![name] };
                    for target in targets {
                        match (named.get_mut(&target), &value) {
                            (Some(Value::Table(table)), Value::Table(own)) => {
                                give(&kind, &target, own);
                                if kind == "flow" { override_flow(table, own) } else { table.extend(own.clone()) }
                            }
                            _ => drop(named.insert(target, value.clone())),
                        }
                    }
                }
            }
            (_, value) => drop(scenario.insert(kind, value)),
        }
    }
    let gives_deadline = |name: &&String| {
        given.get(&["flow".to_owned(), (*name).clone()]).is_some_and(|keys| keys.iter().any(|key| key == "deadline"))
    };
    for name in imported.iter().filter(gives_deadline).filter(|name| !patterns.contains(name)) {
        forget_deadline_line(&mut scenario, name);
    }
    let by_pattern =
        |[_, name, key]: &Place| key == "deadline" && patterns.iter().any(|pattern| matches(pattern, name));
    let replaced = |[kind, name, key]: &Place| {
        given.get(&[kind.clone(), name.clone()]).is_some_and(|keys| keys.iter().any(|new| displaces(new, key)))
            || of_devices.iter().any(|it| it.key.0[0] == *kind && matches(&it.key.0[1], name) && it.key.0[2] == *key)
    };
    let assumptions = draft.assumptions(|place| !replaced(place) && !by_pattern(place));
    append(&mut scenario, "assumptions", assumptions.into_iter().map(Value::from));
    fill_bus(&mut scenario);
    of_devices.iter().try_for_each(|setting| setting.apply(&mut scenario))?;
    Ok(scenario)
}

/// Removes the line of `[deadlines]` that an import wrote for a stream with no subscriber.
fn forget_deadline_line(scenario: &mut Table, flow: &str) {
    if let Some(Value::Table(deadlines)) = scenario.get_mut("deadlines") {
        deadlines.remove(&flow.replace('*', "?"));
    }
}

/// Takes out tables such as `[node."*"]`, as settings. The tables after one are repeated there, so that they win.
fn take_device_patterns(own: &mut Table) -> Vec<Setting> {
    let (mut settings, is_pattern) = (Vec::new(), |name: &str| name.contains(['*', '?']));
    for kind in ["node", "switch", "link"] {
        let later = tables(own, kind).skip_while(|(name, _)| !is_pattern(name));
        for (name, table) in later.filter(|(name, _)| !name.contains('{')) {
            let setting =
                |(key, value): (&String, &Value)| Setting { key: [kind, name, key].into(), value: value.clone() };
            settings.extend(table.iter().map(setting));
        }
        if let Some(Value::Table(named)) = own.get_mut(kind) {
            named.retain(|name, value| !is_pattern(name) || name.contains('{') || !value.is_table());
        }
    }
    settings
}

/// The flows that the user's table `[flow.pattern]` changes, or its own name if it adds one.
fn flows_named(pattern: &str, own: &Value, flows: &Table, imported: &[String]) -> Result<Vec<String>, Problem> {
    if flows.contains_key(pattern) || own.get("from").is_some() && !pattern.contains('*') {
        return Ok(vec![pattern.to_owned()]);
    }
    let found: Vec<String> = imported.iter().filter(|name| matches(pattern, name)).cloned().collect();
    if found.is_empty() {
        let problem = Problem::new(["flow", pattern], "this matches no flow of the traffic file");
        return Err(problem
            .help("a flow of your own needs `from`")
            .suggest(pattern, imported.iter().map(String::as_str)));
    }
    Ok(found)
}

fn override_flow(flow: &mut Table, own: &Table) {
    flow.retain(|key, _| !own.keys().any(|new| displaces(new, key)));
    flow.extend(own.clone());
}

/// Gives a scenario's only bus, if it lists no nodes, those of the flows.
fn fill_bus(scenario: &mut Table) {
    let ends = tables(scenario, "flow").flat_map(|(_, flow)| strings(flow.get("from")).chain(strings(flow.get("to"))));
    let nodes: Vec<Value> = ends.collect::<IndexSet<_>>().into_iter().map(Value::from).collect();
    if let Some(Value::Table(buses)) = scenario.get_mut("bus")
        && buses.len() == 1
        && let Some((_, Value::Table(bus))) = buses.iter_mut().next()
    {
        bus.entry("nodes").or_insert(nodes.into());
    }
}

/// The tables `[kind.NAME]`.
fn tables<'a>(root: &'a Table, kind: &str) -> impl Iterator<Item = (&'a String, &'a Table)> + use<'a> {
    root.get(kind)
        .and_then(Value::as_table)
        .into_iter()
        .flatten()
        .filter_map(|(name, table)| Some((name, table.as_table()?)))
}

/// A string, or those in a list.
fn strings(value: Option<&Value>) -> impl Iterator<Item = &str> {
    value.into_iter().chain(value.and_then(Value::as_array).into_iter().flatten()).filter_map(Value::as_str)
}

fn append(root: &mut Table, key: &str, items: impl Iterator<Item = Value>) {
    if let Value::Array(list) = root.entry(key).or_insert(Value::Array(Vec::new())) {
        let new: Vec<Value> = items.filter(|item| !list.contains(item)).collect();
        list.extend(new);
    }
}
