//! The values that a key takes in a sweep: a list, or a range.

use std::str::FromStr;

use toml::Value;
use wiretime_scenario::units::{Frequency, Length, Rate, Size, Span};

use super::MOST_CASES;
use crate::Setting;

/// A range has at most this many values, so that each is exact in the digits that are kept.
const MOST_STEPS: f64 = 1e11;

/// A key and the values that it takes, as `--vary` gives them.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) settings: Vec<Setting>,
    /// As `--vary` takes it.
    pub(super) written: String,
}

impl Axis {
    /// Varies the dotted `key` over `values`.
    pub fn new(key: &str, values: impl IntoIterator<Item = Value>) -> Result<Axis, String> {
        let settings = values.into_iter().map(|value| Setting::new(key, value)).collect::<Result<Vec<_>, _>>()?;
        let values: Vec<String> = settings.iter().map(|setting| setting.value.to_string()).collect();
        let written = format!("{key}={}", values.join(","));
        if settings.is_empty() { Err(format!("`{key}` has no values")) } else { Ok(Axis { settings, written }) }
    }

    pub(super) fn key(&self) -> String {
        self.settings[0].dotted_key()
    }
}

impl FromStr for Axis {
    type Err = String;

    fn from_str(text: &str) -> Result<Axis, String> {
        let (key, list) = text.split_once('=').ok_or("write KEY=A,B,C, as in ethernet.rate=10Mbit/s,100Mbit/s")?;
        let mut values = Vec::new();
        for item in items(list) {
            if item.is_empty() {
                return Err(format!("`{list}` has an empty value"));
            }
            if !(item.contains("..") && item.starts_with(|c: char| c.is_ascii_digit() || c == '-')) {
                values.push(Setting::read_value(item));
                continue;
            }
            let scale = Scale::read(item, false)?;
            if values.len() as u64 + scale.last >= MOST_CASES {
                return Err(format!("`{item}` is past the limit of {MOST_CASES} cases"));
            }
            values.extend((0..=scale.last).map(|position| scale.value(position)));
        }
        Ok(Axis { written: text.into(), ..Axis::new(key, values)? })
    }
}

/// Splits at the commas that are outside brackets and quotes.
fn items(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut quote) = (0, None);
    let is_separator = move |c: char| {
        match (c, quote) {
            (_, Some(open)) if c == open => quote = None,
            ('"' | '\'', None) => quote = Some(c),
            ('[' | '{', None) => depth += 1,
            (']' | '}', None) => depth -= 1,
            _ => {}
        }
        c == ',' && depth == 0 && quote.is_none()
    };
    list.split(is_separator).map(str::trim)
}

/// A key and the range in which to seek its limit, as `--find-limit` gives them.
#[derive(Clone, Debug)]
pub struct Search {
    first: Setting,
    scale: Scale,
    /// As `--find-limit` takes it.
    pub(super) written: String,
}

impl Search {
    pub(super) fn key(&self) -> String {
        self.first.dotted_key()
    }

    /// The position of the range's far end.
    pub(super) fn last(&self) -> u64 {
        self.scale.last
    }

    pub(super) fn setting(&self, position: u64) -> Setting {
        Setting { key: self.first.key.clone(), value: self.scale.value(position) }
    }
}

impl FromStr for Search {
    type Err = String;

    fn from_str(text: &str) -> Result<Search, String> {
        let (key, range) = text.split_once('=').ok_or("write KEY=LOW..HIGH, as in count.unit=1..50")?;
        let scale = Scale::read(range, true)?;
        Ok(Search { first: Setting::new(key, scale.value(0))?, scale, written: text.into() })
    }
}

/// Evenly spaced values, from `LOW..HIGH` or `LOW..HIGH:STEP`.
#[derive(Clone, Debug)]
struct Scale {
    start: f64,
    end: f64,
    step: f64,
    last: u64,
    unit: String,
    whole: bool,
}

impl Scale {
    /// A search has a default step, and always reaches the far end.
    fn read(text: &str, is_search: bool) -> Result<Scale, String> {
        let (ends, step) = text.split_once(':').map_or((text, None), |(ends, step)| (ends, Some(step)));
        let (start, end) = ends.split_once("..").ok_or_else(|| format!("`{text}` is not a range such as 1..50"))?;
        let parts = [Some(start), Some(end), step].into_iter().flatten().map(str::trim).collect::<Vec<_>>();
        let whole = parts.iter().all(|part| part.parse::<i64>().is_ok());
        let (numbers, unit) = in_one_unit(&parts).ok_or_else(|| {
            format!("`{text}` is not a range of numbers, or of quantities of one kind, such as 1..50 or 100us..2ms")
        })?;
        let (start, end) = (numbers[0], numbers[1]);
        let step = match numbers.get(2) {
            Some(&step) if step > 0.0 => step,
            Some(_) => return Err(format!("the step of `{text}` must be above zero")),
            None if whole => 1.0,
            None if is_search => fine_step(start, end, unit),
            None => return Err(format!("`{text}` needs a step, as in 100B..500B:100B")),
        };
        let steps = rounded((end - start).abs() / step);
        if steps > MOST_STEPS || start.abs().max(end.abs()) / step > MOST_STEPS {
            return Err(format!("`{text}` has too many steps; give a larger one after a colon"));
        }
        let last = if is_search { steps.ceil() } else { steps.floor() } as u64;
        Ok(Scale { start, end, step: step.copysign(end - start), last, unit: unit.into(), whole })
    }

    fn value(&self, position: u64) -> Value {
        let number = self.start + position as f64 * self.step;
        let number = if number.abs() < self.step.abs() * 1e-9 { 0.0 } else { rounded(number) };
        let number = number.clamp(self.start.min(self.end), self.start.max(self.end));
        match self.unit.as_str() {
            "" if self.whole => Value::Integer(number as i64),
            "" => Value::Float(number),
            unit => Value::String(format!("{number}{unit}")),
        }
    }
}

/// Takes away the error of binary fractions, so that three steps of 0.1 are 0.3.
fn rounded(number: f64) -> f64 {
    format!("{number:.13e}").parse().unwrap_or(number)
}

/// A power of ten that gives three digits of the smaller end. Frames grow by whole bytes.
fn fine_step(start: f64, end: f64, unit: &str) -> f64 {
    let sizes = [start, end, end - start].map(f64::abs);
    let smallest = sizes.into_iter().filter(|&size| size > 0.0).reduce(f64::min).unwrap_or(1.0);
    match format!("1{unit}").parse::<Size>() {
        Ok(size) => (8.0 / size.bits() as f64).min(1.0),
        Err(_) => rounded(libm::pow(10.0, libm::log10(smallest).floor() - 2.0)),
    }
}

/// The numbers of `parts`, in the finest of their units.
fn in_one_unit<'a>(parts: &[&'a str]) -> Option<(Vec<f64>, &'a str)> {
    let split = |part: &&'a str| {
        let longest = (1..=part.len().min(40)).rev().filter(|&at| part.is_char_boundary(at));
        let mut numbers = longest.filter_map(|at| Some((part[..at].parse::<f64>().ok()?, part[at..].trim())));
        numbers.next().filter(|(number, unit)| number.is_finite() && !unit.starts_with(['.', ',']))
    };
    let amounts: Vec<(f64, &str)> = parts.iter().map(split).collect::<Option<_>>()?;
    if amounts.iter().all(|&(_, unit)| unit == amounts[0].1) {
        return Some((amounts.iter().map(|&(number, _)| number).collect(), amounts[0].1));
    }
    let kinds: [fn(&str) -> Option<f64>; 5] = [
        |one| one.parse().ok().map(|Span(time)| time.as_ps() as f64),
        |one| one.parse().ok().map(|size: Size| size.bits() as f64),
        |one| one.parse().ok().map(|rate: Rate| rate.bits_per_second() as f64),
        |one| one.parse().ok().map(|frequency: Frequency| frequency.cycles as f64 / frequency.ps as f64),
        |one| one.parse().ok().map(Length::metres),
    ];
    let weigh = |kind: &fn(&str) -> Option<f64>| amounts.iter().map(|(_, unit)| kind(&format!("1{unit}"))).collect();
    let weights: Vec<f64> = kinds.iter().find_map(weigh)?;
    let finest = (0..weights.len()).min_by(|&a, &b| weights[a].total_cmp(&weights[b]))?;
    let numbers = amounts.iter().zip(&weights).map(|(&(number, _), weight)| rounded(number * weight / weights[finest]));
    Some((numbers.collect(), amounts[finest].1))
}
