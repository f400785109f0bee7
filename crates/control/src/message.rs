//! What jobs, frames and mailboxes carry.

use smallvec::SmallVec;
use wiretime_devs::Time;

/// A scalar or an array. A few values need no allocation.
pub type Values = SmallVec<[f64; 4]>;

/// Values, and how old they are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    /// The values.
    pub values: Values,
    /// When a plant was sampled for them, if one was.
    pub origin: Option<Time>,
}

impl Message {
    /// Values that stem from no sample.
    pub fn new(values: &[f64]) -> Message {
        Message { values: Values::from_slice(values), origin: None }
    }

    /// Keeps the older origin.
    pub(crate) fn stem_from(&mut self, origin: Option<Time>) {
        self.origin = self.origin.into_iter().chain(origin).min();
    }
}
