//! Writes a commented scenario. Text from the imported file stays text, in keys, strings and comments alike.

use std::fmt::Display;

use indexmap::IndexMap;
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use crate::text::counted;

/// The kind and name of a table, and a key in it. `[ethernet]` has no name.
pub type Place = [String; 3];

/// An imported scenario.
#[derive(Clone, Debug, Default)]
pub struct Draft {
    title: String,
    duration: String,
    tables: String,
    /// The lines of `[deadlines]`, by their keys.
    deadlines: IndexMap<String, String>,
    /// The key that was written last.
    place: Place,
    assumptions: IndexMap<String, Vec<Place>>,
    notes: Vec<String>,
}

impl Draft {
    /// The commented text of the scenario.
    pub fn to_toml(&self) -> String {
        let mut text =
            String::from("# Imported by wiretime. Check each line marked \"assumed\": the file does not say.\n");
        text += &format!("title = {}\nduration = {}", quoted(&self.title), quoted(&self.duration));
        for (key, items) in [("assumptions", &self.assumptions(|_| true)), ("notes", &self.notes)] {
            if !items.is_empty() {
                let lines: String = items.iter().map(|item| format!("  {},\n", quoted(item))).collect();
                text += &format!("\n\n{key} = [\n{lines}]");
            }
        }
        text += &self.tables;
        if !self.deadlines.is_empty() {
            text += "\n\n[deadlines]  # of streams with no subscriber: each counts once its `to` names one";
            text.extend(self.deadlines.values().map(String::as_str));
        }
        text + "\n"
    }

    /// The entries of the `assumptions` list, counting only the keys that still `stand`.
    pub fn assumptions(&self, stand: impl Fn(&Place) -> bool) -> Vec<String> {
        let entry = |(assumption, places): (&String, &Vec<Place>)| {
            let places: Vec<_> = places.iter().filter(|place| stand(place)).collect();
            Some(match places.first()?[0].as_str() {
                "flow" => format!("{assumption} ({})", counted(places.len(), "flow")),
                _ => assumption.clone(),
            })
        };
        self.assumptions.iter().filter_map(entry).collect()
    }

    /// Starts the table `[kind.name]`, or `[kind]` if `name` is empty.
    pub(crate) fn table(&mut self, kind: &str, name: &str) -> &mut Draft {
        self.place = [kind.to_owned(), name.to_owned(), String::new()];
        self.tables += &match name {
            "" => format!("\n\n[{kind}]"),
            _ => format!("\n\n[{kind}.{}]", name.to_toml_key()),
        };
        self
    }

    /// Adds a key whose value is already TOML.
    pub(crate) fn value(&mut self, key: &str, value: impl Display) -> &mut Draft {
        key.clone_into(&mut self.place[2]);
        self.tables += &format!("\n{key} = {value}");
        self
    }

    /// Adds a key whose value is a string.
    pub(crate) fn text(&mut self, key: &str, text: impl Display) -> &mut Draft {
        self.value(key, quoted(&text.to_string()))
    }

    /// Adds a key whose value is a list of strings.
    pub(crate) fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Draft {
        let items: Vec<String> = items.into_iter().map(|item| quoted(item.as_ref())).collect();
        self.value(key, format_args!("[{}]", items.join(", ")))
    }

    /// Comments on the line just written.
    pub(crate) fn remark(&mut self, remark: impl Display) -> &mut Draft {
        self.tables += "  # ";
        self.tables += &remark.to_string().replace(char::is_control, " ");
        self
    }

    /// Marks the line just written as an assumption, and lists it.
    pub(crate) fn assumed(&mut self, assumption: &str) -> &mut Draft {
        self.assumptions.entry(assumption.to_owned()).or_default().push(self.place.clone());
        self.remark(format_args!("assumed: {assumption}"))
    }

    /// Assumes a deadline for the flow being written, which holds only once the flow has a receiver.
    pub(crate) fn assumed_deadline_if_subscribed(&mut self, deadline: &str, assumption: &str) {
        // The keys of `[deadlines]` are patterns, and `?` is the narrowest that matches a star.
        let pattern = self.place[1].replace('*', "?");
        let line = format!("\n{} = {}  # assumed: {assumption}", pattern.to_toml_key(), quoted(deadline));
        self.deadlines.insert(pattern, line);
        "deadline".clone_into(&mut self.place[2]);
        self.assumptions.entry(assumption.to_owned()).or_default().push(self.place.clone());
    }

    /// Marks the line just written as an assumption, if there is one.
    pub(crate) fn assumed_if(&mut self, assumption: Option<&str>) -> &mut Draft {
        match assumption {
            Some(assumption) => self.assumed(assumption),
            None => self,
        }
    }

    /// Lists something about the imported file that its user should know.
    pub(crate) fn note(&mut self, note: impl Display) {
        self.notes.push(note.to_string().replace(char::is_control, " "));
    }

    /// Puts the notes that `write` adds before the others.
    pub(crate) fn lead_with(&mut self, write: impl FnOnce(&mut Draft)) {
        let earlier = self.notes.len();
        write(self);
        self.notes.rotate_left(earlier);
    }

    /// Ends the scenario.
    pub(crate) fn finish(self, title: &str, duration: &str) -> Draft {
        Draft { title: title.to_owned(), duration: duration.to_owned(), ..self }
    }
}

fn quoted(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

/// Hands out names that differ from each other.
#[derive(Default)]
pub(crate) struct Names(IndexMap<String, usize>);

impl Names {
    /// `wanted`, with a number after it if it is taken.
    pub(crate) fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            self.0[wanted] += 1;
            name = format!("{wanted}~{}", self.0[wanted]);
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
