//! The command, run as users run it.

mod run;
mod support;
