//! A TCP relay on loopback that can change or lose what passes.

use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

/// Sees each piece with its position in its direction of the connection; false cuts the connection.
type Edit = dyn Fn(&mut [u8], usize) -> bool + Send + Sync;

pub struct Relay {
    pub address: SocketAddr,
    server: Arc<Mutex<SocketAddr>>,
    stopped: Arc<AtomicBool>,
}

impl Relay {
    pub fn start(
        server: SocketAddr,
        requests: impl Fn(&mut [u8], usize) -> bool + Send + Sync + 'static,
        replies: impl Fn(&mut [u8], usize) -> bool + Send + Sync + 'static,
    ) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let relay =
            Relay { address, server: Arc::new(Mutex::new(server)), stopped: Arc::default() };
        let (server, stopped) = (relay.server.clone(), relay.stopped.clone());
        let (requests, replies): (Arc<Edit>, Arc<Edit>) = (Arc::new(requests), Arc::new(replies));
        thread::spawn(move || {
            for client in listener.incoming().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let (client, server) =
                    (client.unwrap(), TcpStream::connect(*server.lock().unwrap()));
                if let Ok(server) = server {
                    pump(&client, &server, requests.clone());
                    pump(&server, &client, replies.clone());
                }
            }
        });
        relay
    }

    /// A relay that, each time the flag is set, loses the next reply and its connection.
    pub fn lossy(server: SocketAddr) -> (Relay, Arc<AtomicBool>) {
        let lose = Arc::new(AtomicBool::new(false));
        let flag = lose.clone();
        (Relay::start(server, |_, _| true, move |_, _| !flag.swap(false, Ordering::SeqCst)), lose)
    }

    pub fn point_at(&self, server: SocketAddr) {
        *self.server.lock().unwrap() = server;
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn pump(from: &TcpStream, to: &TcpStream, edit: Arc<Edit>) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    thread::spawn(move || {
        let (mut buffer, mut position) = (vec![0; 64 << 10], 0);
        while let Ok(size @ 1..) = from.read(&mut buffer)
            && edit(&mut buffer[..size], position)
            && to.write_all(&buffer[..size]).is_ok()
        {
            position += size;
        }
        let _ = [from, to].map(|socket| socket.shutdown(Shutdown::Both));
    });
}
