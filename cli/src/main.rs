//! The `widerow` command.

fn main() {
    std::process::exit(widerow_cli::run(std::env::args_os()));
}
