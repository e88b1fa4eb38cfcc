//! The owner's socket, and the file that gives its pid. Only the holder of the lock touches them.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use socket2::Socket;
use widerow_thrift::fork::Uninherited;
use widerow_thrift::{Host, poll};

use super::address::{self, SOCKET};

const SOCKET_DRAFT: &str = "SOCKET.new";
const OWNER: &str = "OWNER";
const BACKLOG: i32 = 1024;
/// The wait after a failed `accept`, which is mostly for want of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);

/// Accepts connections until it is dropped.
pub(super) struct Listener {
    path: PathBuf,
    /// Tells this socket from one in a new folder at the same path.
    inode: u64,
    stop: Uninherited<UnixStream>,
    thread: Option<JoinHandle<()>>,
}

pub(super) fn owner_pid(path: &Path) -> Option<u32> {
    fs::read_to_string(path.join(OWNER)).ok()?.trim().parse().ok()
}

impl Listener {
    pub fn start(path: &Path, folder: &File, host: Arc<Host>) -> io::Result<Listener> {
        // A killed owner leaves these behind. If one cannot be removed, its creation says why.
        let _ = [OWNER, SOCKET_DRAFT].map(|name| fs::remove_file(path.join(name)));
        File::create_new(path.join(OWNER))?
            .write_all(format!("{}\n", std::process::id()).as_bytes())?;
        let (socket, draft) = (address::socket()?, path.join(SOCKET_DRAFT));
        address::with_address(path, folder, SOCKET_DRAFT, |address| socket.bind(address))?;
        let inode = restrict(&draft, &folder.metadata()?, &fs::metadata(path.join("LOCK"))?)?;
        socket.listen(BACKLOG)?;
        fs::rename(draft, path.join(SOCKET))?;
        let [stop, stopped] = Uninherited::pair(UnixStream::pair)?;
        let thread = thread::Builder::new().name("widerow-share".into());
        let thread = Some(thread.spawn(move || accept(&socket, &stopped, &host))?);
        Ok(Listener { path: path.to_owned(), inode, stop, thread })
    }
}

/// Lets only those connect who may write to both the folder and its files, for which the lock file
/// stands. Returns the socket's inode.
fn restrict(socket: &Path, folder: &fs::Metadata, lock: &fs::Metadata) -> io::Result<u64> {
    // Root must not shut out the folder's own user. Others may only pick one of their groups.
    let give = |user| std::os::unix::fs::lchown(socket, user, Some(folder.gid()));
    let _ = give(Some(folder.uid())).or_else(|_| give(None));
    let made = fs::metadata(socket)?;
    let same_group = made.gid() == folder.gid() && lock.gid() == folder.gid();
    let writers = folder.mode() & lock.mode() & if same_group { 0o022 } else { 0o002 };
    fs::set_permissions(socket, Permissions::from_mode(0o600 | writers | writers << 1))?;
    Ok(made.ino())
}

fn accept(socket: &Socket, stopped: &UnixStream, host: &Arc<Host>) {
    while let [_, false] = poll([socket.as_fd(), stopped.as_fd()], libc::POLLIN, None) {
        match Uninherited::open(|| Ok(socket.accept()?.0)).and_then(|client| host.serve(client)) {
            Err(error) if error.kind() != io::ErrorKind::WouldBlock => thread::sleep(ACCEPT_PAUSE),
            _ => {}
        }
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let socket = self.path.join(SOCKET);
        if fs::metadata(&socket).is_ok_and(|found| found.ino() == self.inode) {
            // The next owner replaces whatever is left.
            let _ = [socket, self.path.join(OWNER)].map(fs::remove_file);
        }
        if self.stop.shutdown(Shutdown::Both).is_ok() {
            let _ = self.thread.take().map(JoinHandle::join);
        }
    }
}
