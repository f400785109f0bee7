//! `wiretime completions`.

use clap::CommandFactory;
use clap_complete::Shell;
use wiretime::Error;

use crate::{Cli, Status, output};

#[derive(clap::Args)]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

pub fn completions(args: &Args) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "wiretime", &mut script);
    output::print(&String::from_utf8_lossy(&script)).map(|()| Status::Done)
}
