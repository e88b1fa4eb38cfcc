//! `widerow check`.

use std::path::PathBuf;

use clap::Args;
use widerow::{CheckReport, Engine, Error, ErrorKind, Result, SalvageReport};

use crate::say;

/// Read every file of a store and verify its checksums, changing nothing
#[derive(Args)]
pub(crate) struct Check {
    /// The store's folder
    folder: PathBuf,
    /// Copy all that is readable into a new store there, and say what was lost
    #[arg(long, value_name = "NEW_FOLDER")]
    salvage: Option<PathBuf>,
}

impl Check {
    pub fn run(self) -> Result<()> {
        if let Some(new_folder) = &self.salvage {
            let SalvageReport { tables, losses } = widerow::salvage(&self.folder, new_folder)?;
            losses.iter().try_for_each(say)?;
            let (new_folder, losses) = (new_folder.display(), losses.len());
            return say(format_args!("saved {tables} tables in {new_folder}; losses: {losses}"));
        }
        let CheckReport { files, bytes, problems } = Engine::check(&self.folder)?;
        problems.iter().try_for_each(say)?;
        say(format_args!("checked {files} files, {bytes} bytes; problems: {}", problems.len()))?;
        if problems.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{} is damaged; restore it from a backup, or use --salvage",
            self.folder.display()
        );
        Err(Error::new(ErrorKind::Corruption, message))
    }
}
