//! The command, run as users run it.

mod console;
mod control;
mod formats;
mod live;
mod report;
mod run;
mod support;
mod trace;
