//! `widerow check`.

use std::path::PathBuf;

use clap::Args;
use widerow::{CheckReport, Engine, Error, ErrorKind, Result};

use crate::say;

/// Read every file of a store and verify its checksums, changing nothing
#[derive(Args)]
pub(crate) struct Check {
    /// The store's folder
    folder: PathBuf,
}

impl Check {
    pub fn run(self) -> Result<()> {
        let CheckReport { files, bytes, problems } = Engine::check(&self.folder)?;
        problems.iter().try_for_each(say)?;
        say(format_args!("checked {files} files, {bytes} bytes; problems: {}", problems.len()))?;
        if problems.is_empty() {
            return Ok(());
        }
        let message = format!("{} is damaged; restore it from a backup", self.folder.display());
        Err(Error::new(ErrorKind::Corruption, message))
    }
}
