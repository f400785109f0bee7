//! The command, run as users run it.

mod bound;
mod buses;
mod console;
mod control;
mod failures;
mod formats;
mod live;
mod manual;
mod process_bus;
mod report;
mod run;
mod support;
mod sweep;
mod trace;
