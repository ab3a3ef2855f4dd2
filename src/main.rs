//! The `hazefield` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    match hazefield::cli::run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("hazefield: {error:#}");
            ExitCode::FAILURE
        }
    }
}
