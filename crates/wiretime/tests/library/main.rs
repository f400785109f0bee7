//! The library as a whole, through its public interface.

mod bounds;
mod captures;
mod ethernet;
mod no_receiver;
mod long_sessions;
mod loss_causes;
mod session;
mod value_age;
