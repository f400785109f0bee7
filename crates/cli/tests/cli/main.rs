//! The command, run as users run it.

mod console;
mod control;
mod live;
mod report;
mod run;
mod support;
mod trace;
