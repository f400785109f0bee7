//! A Parallel DEVS simulation kernel.

mod atomic;
mod bag;
mod context;
mod coupled;
mod error;
mod inspect;
mod observe;
mod port;
mod queue;
mod random;
mod round;
mod simulation;
mod statistics;
mod structure;
mod time;

pub use atomic::{Atomic, Schedule, TryClone};
pub use bag::Bag;
pub use context::{Context, Outbox};
pub use coupled::{Child, Coupled, Destination, Source};
pub use error::Error;
pub use inspect::{Emitted, Pending};
pub use observe::{Cause, Sent, Transition};
pub use port::{Input, Output, Payload, PortName};
pub use random::Random;
pub use simulation::{Settings, Simulation, Ties};
pub use statistics::{Estimate, StateTimes};
pub use structure::{Coupling, ModelId};
pub use time::Time;
