//! One line of the console. It is only read, since a command may write a file or wait.
#![no_main]
#![allow(dead_code)]

#[path = "../../crates/console/src/command.rs"]
mod command;
#[path = "../../crates/console/src/help.rs"]
mod help;

libfuzzer_sys::fuzz_target!(|line: &str| {
    if let Err(cause) = command::parse(line) {
        assert!(!cause.is_empty());
    }
});
