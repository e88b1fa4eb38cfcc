//! Accepts connections, gives each a thread, and ends them all on request.

use std::collections::HashMap;
use std::io::{self, Read};
use std::net::{Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use socket2::{SockAddr, Socket, TcpKeepalive};
use widerow_core::limits::MAX_REQUEST;
use widerow_core::{Cancel, Store, blocking};

use super::ServerOptions;
use super::connection::{self, Ending, Peer};
use super::session::{Session, Shared};
use crate::client::socket::{self, Peek};

const BACKLOG: i32 = 4096;
/// How long calls in progress get to finish when the server stops.
const GRACE: Duration = Duration::from_secs(2);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// Idle connections stay for good, so probes must find those whose peer has vanished.
const KEEPALIVE: TcpKeepalive = TcpKeepalive::new().with_time(Duration::from_secs(300));

pub(super) struct Acceptor {
    running: Mutex<Option<Running>>,
    process: u32,
}

struct Running {
    shared: Arc<Shared>,
    listener: Arc<Socket>,
    connections: Arc<Connections>,
    accepting: JoinHandle<()>,
    sweeping: JoinHandle<()>,
}

#[derive(Default)]
struct Connections {
    open: Mutex<HashMap<u64, Arc<Socket>>>,
    closed: Condvar,
}

impl Acceptor {
    pub fn start(
        listener: Socket,
        store: Arc<dyn Store>,
        options: ServerOptions,
    ) -> io::Result<Acceptor> {
        listener.listen(BACKLOG)?;
        let listener = Arc::new(listener);
        let address = listener.local_addr()?.as_socket();
        let shared = Arc::new(Shared::new(store, options, address));
        let connections = Arc::new(Connections::default());
        let sweeping = spawn("thrift-sweep", {
            let shared = shared.clone();
            move || sweep(&shared)
        })?;
        let accepting = spawn("thrift-accept", {
            let (listener, shared, open) = (listener.clone(), shared.clone(), connections.clone());
            move || accept(&listener, &shared, &open)
        });
        let accepting = accepting.inspect_err(|_| shared.stopping.cancel())?;
        let running = Running { shared, listener, connections, accepting, sweeping };
        Ok(Acceptor { running: Mutex::new(Some(running)), process: std::process::id() })
    }

    pub fn stop(&self) {
        // A forked child has none of the threads, and shares the sockets with its parent.
        if self.process != std::process::id() {
            return;
        }
        blocking::announce();
        let mut running = self.running.lock();
        if let Some(running) = running.take() {
            running.stop();
        }
    }
}

impl Drop for Acceptor {
    fn drop(&mut self) {
        self.stop();
        // Only in a forked child is anything left, and there its thread handles are not valid.
        std::mem::forget(self.running.get_mut().take());
    }
}

impl Running {
    fn stop(self) {
        self.shared.stopping.cancel();
        self.sweeping.thread().unpark();
        let _ = self.sweeping.join();
        // Linux wakes a waiting `accept` on shutdown; other systems need a connection.
        if self.listener.shutdown(Shutdown::Both).is_ok() || knock(&self.listener).is_ok() {
            let _ = self.accepting.join();
        }
        let Connections { open, closed } = &*self.connections;
        let mut open = open.lock();
        open.values().for_each(|socket| drop(socket.shutdown(Shutdown::Read)));
        closed.wait_while_for(&mut open, |open| !open.is_empty(), GRACE);
        self.shared.cancel.cancel();
        open.values().for_each(|socket| drop(socket.shutdown(Shutdown::Both)));
        closed.wait_while(&mut open, |open| !open.is_empty());
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<JoinHandle<()>> {
    thread::Builder::new().name(name.to_owned()).spawn(work)
}

fn knock(listener: &Socket) -> io::Result<()> {
    let bound = listener.local_addr()?;
    let address = match bound.as_socket() {
        Some(SocketAddr::V4(any)) if any.ip().is_unspecified() => {
            SocketAddr::from((Ipv4Addr::LOCALHOST, any.port())).into()
        }
        Some(SocketAddr::V6(any)) if any.ip().is_unspecified() => {
            SocketAddr::from((Ipv6Addr::LOCALHOST, any.port())).into()
        }
        _ => bound,
    };
    Socket::new(address.domain(), socket2::Type::STREAM, None)?.connect_timeout(&address, GRACE)
}

fn sweep(shared: &Shared) {
    let ServerOptions { scanner_idle, scanner_lease, .. } = shared.options;
    while !shared.stopping.is_cancelled() {
        thread::park_timeout((scanner_idle.min(scanner_lease) / 8).max(Duration::from_millis(1)));
        shared.scanners.sweep(scanner_idle, scanner_lease);
    }
}

fn accept(listener: &Socket, shared: &Arc<Shared>, connections: &Arc<Connections>) {
    let mut failing = false;
    for id in 0.. {
        let accepted = listener.accept();
        if shared.stopping.is_cancelled() {
            return;
        }
        match accepted {
            Ok((socket, address)) => {
                failing = false;
                if let Err(error) = admit(id, socket, &address, shared, connections) {
                    tracing::warn!("refused a Thrift connection: {error}");
                }
            }
            Err(error) => {
                if !std::mem::replace(&mut failing, true) {
                    tracing::warn!("cannot accept a Thrift connection, and will retry: {error}");
                }
                thread::sleep(ACCEPT_PAUSE);
            }
        }
    }
}

fn admit(
    id: u64,
    socket: Socket,
    address: &SockAddr,
    shared: &Arc<Shared>,
    connections: &Arc<Connections>,
) -> io::Result<()> {
    let peer = Peer { remote: address.as_socket(), local: socket.local_addr()?.as_socket() };
    if peer.remote.is_some() {
        socket.set_tcp_nodelay(true)?;
        socket.set_tcp_keepalive(&KEEPALIVE)?;
    }
    socket.set_read_timeout(Some(shared.options.request_timeout))?;
    let socket = Arc::new(socket);
    let mut open = connections.open.lock();
    if open.len() >= shared.options.max_connections {
        return Err(io::Error::other(format!("{} are open, which is the limit", open.len())));
    }
    spawn("thrift", {
        let (socket, shared, connections) = (socket.clone(), shared.clone(), connections.clone());
        move || {
            let session = Session::new(&shared, peer, hang_up_watch(&socket, &shared));
            let served = catch_unwind(AssertUnwindSafe(|| connection::serve(session, &*socket)));
            match served {
                Ok(Ending::Closed) => {}
                Ok(Ending::Refused) => linger(&socket),
                Err(_) => tracing::error!("closed the Thrift connection from {peer} after a panic"),
            }
            // Whoever waits in `stop` may count on being the store's last holder.
            drop((shared, socket));
            connections.open.lock().remove(&id);
            connections.closed.notify_all();
        }
    })?;
    open.insert(id, socket);
    Ok(())
}

/// Reads and drops the rest of a refused request. Closing with it unread would reset the
/// connection before the client, still writing, could read why.
fn linger(socket: &Socket) {
    let _ = socket.shutdown(Shutdown::Write);
    let _ = io::copy(&mut socket.take(8 * MAX_REQUEST as u64), &mut io::sink());
}

/// A token that is cancelled once the peer has closed its end, or the server gives up on its calls.
fn hang_up_watch(socket: &Arc<Socket>, shared: &Shared) -> Cancel {
    let (socket, stopping, cancel) =
        (socket.clone(), shared.stopping.clone(), shared.cancel.clone());
    socket::watch(move || match stopping.is_cancelled() {
        // Stopping shuts the reading side, which looks the same as a peer that has left.
        true => cancel.is_cancelled(),
        false => socket::peek(&socket) == Peek::Ended,
    })
}
