//! The command, run as users run it.

mod control;
mod report;
mod run;
mod support;
mod trace;
