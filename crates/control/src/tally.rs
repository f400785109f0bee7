//! Exact statistics of spans.

use wiretime_devs::Time;

/// The count, least, mean and greatest of some spans.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    count: u64,
    sum: u128,
    range: Option<(Time, Time)>,
}

impl Tally {
    pub(crate) fn add(&mut self, span: Time) {
        self.count += 1;
        self.sum += u128::from(span.as_ps());
        self.range = Some(self.range.map_or((span, span), |(min, max)| (min.min(span), max.max(span))));
    }

    /// How many.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The least.
    pub fn min(&self) -> Option<Time> {
        self.range.map(|range| range.0)
    }

    /// The mean, to the picosecond below.
    pub fn mean(&self) -> Option<Time> {
        self.sum.checked_div(self.count.into()).map(|mean| Time::ps(mean as u64))
    }

    /// The greatest.
    pub fn max(&self) -> Option<Time> {
        self.range.map(|range| range.1)
    }
}
