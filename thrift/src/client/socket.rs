//! The few socket calls that TCP and Unix sockets share here.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::{Duration, Instant};

use socket2::Socket;
use widerow_core::Cancel;
use widerow_core::sync::Mutex;

/// A connection keeps buffers of up to about this size from one message to the next.
pub(crate) const KEPT_BUFFER: usize = 4 << 20;

/// Sends without raising SIGPIPE, which would end a C host. On macOS the socket has that option.
pub(crate) fn send(socket: &Socket, bytes: &[u8]) -> io::Result<usize> {
    #[cfg(target_vendor = "apple")]
    return socket.send(bytes);
    #[cfg(not(target_vendor = "apple"))]
    socket.send_with_flags(bytes, libc::MSG_NOSIGNAL)
}

/// Whether a send or receive only timed out or was interrupted, and may be repeated.
pub(crate) fn is_pause(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}

#[derive(PartialEq)]
pub(crate) enum Peek {
    Nothing,
    Data,
    Ended,
}

/// What a read would find now.
pub(crate) fn peek(socket: &Socket) -> Peek {
    let flags = libc::MSG_PEEK | libc::MSG_DONTWAIT;
    match socket.recv_with_flags(&mut [MaybeUninit::uninit()], flags) {
        Ok(1..) => Peek::Data,
        Err(error) if is_pause(&error) => Peek::Nothing,
        _ => Peek::Ended,
    }
}

/// A token for a server's calls, cancelled once `hung_up` holds: hanging up is how a client cancels.
/// Looking takes a system call, so it looks only now and then.
pub(crate) fn watch(hung_up: impl Fn() -> bool + Send + Sync + 'static) -> Cancel {
    const INTERVAL: Duration = Duration::from_millis(10);
    let last = Mutex::new((Instant::now(), false));
    Cancel::polling(move || {
        let (looked, cancelled) = &mut *last.lock();
        if !*cancelled && looked.elapsed() >= INTERVAL {
            (*looked, *cancelled) = (Instant::now(), hung_up());
        }
        *cancelled
    })
}

/// Waits until one of `sockets` has one of `events` or has failed, and says which have. A signal
/// ends the wait early.
#[expect(unsafe_code, reason = "poll is a call into C")]
pub fn poll<const N: usize>(
    sockets: [BorrowedFd<'_>; N],
    events: libc::c_short,
    timeout: Option<Duration>,
) -> [bool; N] {
    let mut polled = sockets.map(|fd| libc::pollfd { fd: fd.as_raw_fd(), events, revents: 0 });
    let timeout = timeout.map_or(-1, |timeout| timeout.as_millis().try_into().unwrap_or(i32::MAX));
    // SAFETY: `polled` holds N entries, whose descriptors are borrowed for the call.
    unsafe { libc::poll(polled.as_mut_ptr(), N as libc::nfds_t, timeout) };
    polled.map(|entry| entry.revents != 0)
}
