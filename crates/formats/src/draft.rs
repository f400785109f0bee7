//! Writes a commented scenario. Text from the imported file stays text, in keys, strings and comments alike.

use std::fmt::Display;

use indexmap::IndexMap;
use toml_writer::{ToTomlKey, ToTomlValue, TomlStringBuilder};

use crate::text::counted;

/// A scenario being written, table by table.
#[derive(Default)]
pub(crate) struct Draft {
    tables: String,
    in_flow: bool,
    /// Each assumption, with the number of flows that it was made for.
    assumptions: IndexMap<String, usize>,
    notes: Vec<String>,
}

impl Draft {
    /// Starts the table `[kind]`.
    pub fn section(&mut self, kind: &str) -> &mut Draft {
        self.in_flow = kind.starts_with("flow.");
        self.tables += &format!("\n\n[{kind}]");
        self
    }

    /// Starts the table `[kind.name]`.
    pub fn table(&mut self, kind: &str, name: &str) -> &mut Draft {
        self.section(&format!("{kind}.{}", name.to_toml_key()))
    }

    /// Adds a key whose value is already TOML.
    pub fn value(&mut self, key: &str, value: impl Display) -> &mut Draft {
        self.tables += &format!("\n{key} = {value}");
        self
    }

    /// Adds a key whose value is a string.
    pub fn text(&mut self, key: &str, text: impl Display) -> &mut Draft {
        self.value(key, quoted(&text.to_string()))
    }

    /// Adds a key whose value is a list of strings.
    pub fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> &mut Draft {
        let items: Vec<String> = items.into_iter().map(|item| quoted(item.as_ref())).collect();
        self.value(key, format_args!("[{}]", items.join(", ")))
    }

    /// Comments on the line just written.
    pub fn remark(&mut self, remark: impl Display) -> &mut Draft {
        self.tables += "  # ";
        self.tables += &remark.to_string().replace(char::is_control, " ");
        self
    }

    /// Marks the line just written as an assumption, and lists it.
    pub fn assumed(&mut self, assumption: &str) -> &mut Draft {
        *self.assumptions.entry(assumption.to_owned()).or_default() += usize::from(self.in_flow);
        self.remark(format_args!("assumed: {assumption}"))
    }

    /// Marks the line just written as an assumption, if there is one.
    pub fn assumed_if(&mut self, assumption: Option<&str>) -> &mut Draft {
        match assumption {
            Some(assumption) => self.assumed(assumption),
            None => self,
        }
    }

    /// Lists something about the imported file that its user should know.
    pub fn note(&mut self, note: impl Display) {
        self.notes.push(note.to_string().replace(char::is_control, " "));
    }

    /// Puts the notes that `write` adds before the others.
    pub fn lead_with(&mut self, write: impl FnOnce(&mut Draft)) {
        let earlier = self.notes.len();
        write(self);
        self.notes.rotate_left(earlier);
    }

    /// The whole scenario.
    pub fn finish(self, title: &str, duration: &str) -> String {
        let mut text =
            String::from("# Imported by wiretime. Check each line marked \"assumed\": the file does not say.\n");
        text += &format!("title = {}\nduration = {}\n", quoted(title), quoted(duration));
        let assumptions = self.assumptions.into_iter().map(|(assumption, flows)| match flows {
            0 => assumption,
            _ => format!("{assumption} ({})", counted(flows, "flow")),
        });
        for (key, items) in [("assumptions", assumptions.collect()), ("notes", self.notes)] {
            if !items.is_empty() {
                let lines: String = items.iter().map(|item| format!("  {},\n", quoted(item))).collect();
                text += &format!("\n{key} = [\n{lines}]\n");
            }
        }
        text.pop();
        text + &self.tables + "\n"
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
    pub fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            self.0[wanted] += 1;
            name = format!("{wanted}~{}", self.0[wanted]);
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
