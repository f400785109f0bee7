//! The command, run as users run it.

mod control;
mod run;
mod support;
