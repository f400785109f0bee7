//! The command, run as users run it.

mod buses;
mod console;
mod control;
mod formats;
mod live;
mod process_bus;
mod report;
mod run;
mod support;
mod sweep;
mod trace;
