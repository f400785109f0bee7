//! A Parallel DEVS simulation kernel.

mod time;

pub use time::Time;
