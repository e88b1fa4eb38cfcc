//! Where an export goes. A file appears, or replaces an older one, only once it is whole.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use widerow::{Error, Result};

use crate::transfer::is_standard_stream;

pub(super) enum Destination {
    File { draft: NamedTempFile, path: PathBuf },
    Stream { out: Box<dyn Write + Send>, started: bool, closed: bool },
}

impl Destination {
    pub fn open(path: &Path) -> Result<Destination> {
        Destination::try_open(path).map_err(|error| cannot_write(path, error))
    }

    fn try_open(path: &Path) -> io::Result<Destination> {
        let stream = |out| Ok(Destination::Stream { out, started: false, closed: false });
        if is_standard_stream(path) {
            return stream(Box::new(io::stdout()));
        }
        let (path, permissions) = match fs::metadata(path) {
            Ok(old) if !old.is_file() || path.starts_with("/dev") => {
                return stream(Box::new(File::options().append(true).open(path)?));
            }
            Ok(old) if old.permissions().readonly() => {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            Ok(old) => (path.canonicalize()?, old.permissions()),
            Err(_) => (std::path::absolute(path)?, Permissions::from_mode(0o666)),
        };
        let mut draft = tempfile::Builder::new();
        let draft = draft.prefix(".widerow-export-").permissions(permissions);
        // The error would name the draft, which means nothing to the user.
        let draft =
            draft.tempfile_in(path.parent().unwrap_or(&path)).map_err(|e| match e.kind() {
                io::ErrorKind::NotFound => io::Error::other("its folder does not exist"),
                kind => kind.into(),
            })?;
        Ok(Destination::File { draft, path })
    }

    pub fn commit(self) -> Result<()> {
        let Destination::File { draft, path } = self else { return Ok(()) };
        let synced = draft.as_file().sync_all();
        let moved = synced.and_then(|()| draft.persist(&path).map_err(|failed| failed.error));
        moved.map(drop).map_err(|error| cannot_write(&path, error))
    }

    pub fn reader_has_left(&self) -> bool {
        matches!(self, Destination::Stream { closed: true, .. })
    }

    /// What a failed export has left behind.
    pub fn state(&self) -> &'static str {
        match self {
            Destination::Stream { started: true, .. } => "The output so far is incomplete.",
            _ => "Nothing was written.",
        }
    }

    fn with<T>(&mut self, call: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        match self {
            Destination::File { draft, .. } => call(draft.as_file_mut()),
            Destination::Stream { out, started, closed } => {
                *started = true;
                call(out).inspect_err(|error| *closed |= error.kind() == io::ErrorKind::BrokenPipe)
            }
        }
    }
}

impl Write for Destination {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.with(|out| out.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.with(|out| out.flush())
    }
}

fn cannot_write(path: &Path, error: io::Error) -> Error {
    Error::io(format_args!("write {}", path.display()), error)
}
