//! Names a socket in a folder, however long the folder's path.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use socket2::{Domain, SockAddr, Socket, Type};
use widerow_thrift::fork::Uninherited;

pub(super) const SOCKET: &str = "SOCKET";

/// A socket that never waits: a stopped owner's full backlog would hold a `connect` for ever.
pub(super) fn socket() -> io::Result<Uninherited<Socket>> {
    let socket = Uninherited::open(|| Socket::new(Domain::UNIX, Type::STREAM, None))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

pub(super) fn connect(path: &Path, folder: &File) -> io::Result<Uninherited<Socket>> {
    let socket = socket()?;
    with_address(path, folder, SOCKET, |address| socket.connect(address))?;
    Ok(socket)
}

/// An address holds about 100 bytes, so a longer path goes through a short link to the folder.
pub(super) fn with_address(
    path: &Path,
    folder: &File,
    name: &str,
    action: impl FnOnce(&SockAddr) -> io::Result<()>,
) -> io::Result<()> {
    match SockAddr::unix(path.join(name)) {
        Ok(address) => action(&address),
        Err(_) if cfg!(target_os = "linux") => {
            action(&SockAddr::unix(format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()))?)
        }
        Err(_) => through_link(path, name, action),
    }
}

fn through_link(
    path: &Path,
    name: &str,
    action: impl FnOnce(&SockAddr) -> io::Result<()>,
) -> io::Result<()> {
    let link = format!("/tmp/widerow-{}-{:x}", std::process::id(), fastrand::u64(..));
    std::os::unix::fs::symlink(path, &link)?;
    let done = SockAddr::unix(format!("{link}/{name}")).and_then(|address| action(&address));
    done.and(std::fs::remove_file(link))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_reaches_a_socket_at_a_long_path() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("long".repeat(50));
        std::fs::create_dir(&path).unwrap();
        let (listener, client) = (socket().unwrap(), socket().unwrap());
        through_link(&path, SOCKET, |address| listener.bind(address)).unwrap();
        listener.listen(1).unwrap();
        through_link(&path, SOCKET, |address| client.connect(address)).unwrap();
        assert!(path.join(SOCKET).exists());
    }
}
