//! Radio channels: 802.11b/g and 802.15.4 over one model of propagation and interference.

mod air;
mod battery;
mod channel;
mod station;

pub use air::{Path, PathLoss, decoding_probability};
pub use battery::{Battery, Consumer};
pub(crate) use {air::Air, channel::Channel};
