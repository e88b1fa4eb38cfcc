//! One connection, and one request and reply on it. Every wait wakes often, to notice a cancelled
//! call, a closed client or a silent server.

use std::io::{self, Read};
use std::net::Shutdown;
use std::time::{Duration, Instant};

use socket2::Socket;
use widerow_core::{Call, Error, ErrorKind};

use super::TICK;
use super::fork::Uninherited;
use super::pool::{Effect, Pool};
use super::socket::{self, KEPT_BUFFER, Peek};
use crate::wire::{Inbox, Malformed, Reader, ReceiveError};

/// How long a cancelled write still waits for the answer that would settle its outcome.
const GRACE: Duration = Duration::from_millis(50);

/// Why an exchange ended without an answer. The connection is not used again.
pub(super) enum Fault {
    /// The connection failed, for the reason given.
    Broken(String),
    Silent,
    /// Trying again would not help.
    Stopped(Error),
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Fault::Broken(cause.to_string())
    }
}

impl From<Malformed> for Fault {
    fn from(malformed: Malformed) -> Self {
        let cause = Error::from(malformed);
        Fault::Stopped(Error::new(
            ErrorKind::Io,
            format!("cannot read the server's answer: {cause}"),
        ))
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Fault::Stopped(error)
    }
}

pub(super) struct Link {
    socket: Uninherited<Socket>,
    inbox: Inbox,
}

impl Link {
    pub fn new(socket: Uninherited<Socket>) -> io::Result<Self> {
        socket.set_nonblocking(false)?;
        socket.set_read_timeout(Some(TICK))?;
        socket.set_write_timeout(Some(TICK))?;
        Ok(Link { socket, inbox: Inbox::default() })
    }

    /// Whether the server has left this idle connection alone.
    pub fn is_sound(&self) -> bool {
        socket::peek(&self.socket) == Peek::Nothing
    }
}

pub(super) struct Exchange<'a> {
    inbox: Inbox,
    stream: Stream<'a>,
    largest_reply: usize,
}

struct Stream<'a> {
    socket: Uninherited<Socket>,
    pool: &'a Pool,
    call: &'a Call,
    effect: Effect,
    /// Whether the server may have the whole request.
    delivered: bool,
    silence: Duration,
    cancelled: Option<Instant>,
    /// Why the last read failed, which an `io::Error` cannot say.
    fault: Option<Fault>,
}

impl<'a> Exchange<'a> {
    pub fn new(
        Link { socket, inbox }: Link,
        pool: &'a Pool,
        call: &'a Call,
        effect: Effect,
    ) -> Self {
        let stream = Stream {
            socket,
            pool,
            call,
            effect,
            delivered: false,
            silence: Duration::ZERO,
            cancelled: None,
            fault: None,
        };
        Exchange { inbox, stream, largest_reply: 0 }
    }

    /// Sends a message and returns the one that answers it.
    pub fn round_trip(&mut self, mut request: &[u8]) -> Result<Reader<'_>, Fault> {
        let stream = &mut self.stream;
        while !request.is_empty() {
            request = &request[stream.wait(|socket| socket::send(socket, request))?..];
        }
        stream.delivered = true;
        match self.inbox.receive(stream, i32::MAX as usize) {
            Ok((format, reply)) => {
                self.largest_reply = self.largest_reply.max(reply.len());
                Ok(Reader::new(reply, format.protocol))
            }
            Err(ReceiveError::Io(_)) => {
                Err(stream.fault.take().unwrap_or(Fault::Broken("it closed the connection".into())))
            }
            Err(_) => Err(Fault::Broken("it does not answer in Thrift".into())),
        }
    }

    /// Whether the server may have run the request.
    pub fn is_delivered(&self) -> bool {
        self.stream.delivered
    }

    /// The fault for a request that the server says it has not run.
    pub fn turned_away(&mut self) -> Fault {
        self.stream.delivered = false;
        Fault::Broken("it is shutting down".into())
    }

    /// The connection, if it is fit for another exchange.
    pub fn finish(self) -> Option<Link> {
        let fit = self.stream.cancelled.is_none() && self.inbox.unread().is_empty();
        let inbox = if self.largest_reply > KEPT_BUFFER { Inbox::default() } else { self.inbox };
        fit.then_some(Link { socket: self.stream.socket, inbox })
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.wait(|mut socket| socket.read(buffer)).map_err(|fault| {
            self.fault = Some(fault);
            io::ErrorKind::Other.into()
        })
    }
}

impl Stream<'_> {
    fn wait(&mut self, mut step: impl FnMut(&Socket) -> io::Result<usize>) -> Result<usize, Fault> {
        loop {
            let started = Instant::now();
            match step(&self.socket) {
                Ok(bytes) => {
                    self.silence = Duration::ZERO;
                    return Ok(bytes);
                }
                // The cap leaves out time for which this process was itself stopped.
                Err(error) if socket::is_pause(&error) => {
                    self.pause(started.elapsed().min(TICK * 4))?
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn pause(&mut self, waited: Duration) -> Result<(), Fault> {
        if !(self.delivered && self.effect.writes) {
            self.pool.check_wanted(self.call)?;
        } else if let Err(cancelled) = self.call.check_cancelled() {
            // Hanging up one way stops the server's work, and still lets it say how far it got.
            let _ = self.socket.shutdown(Shutdown::Write);
            if self.cancelled.get_or_insert_with(Instant::now).elapsed() >= GRACE {
                return Err(cancelled.into());
            }
        }
        self.silence += waited;
        if self.silence >= self.pool.timeout() {
            return Err(Fault::Silent);
        }
        if self.effect.slow && self.delivered && self.silence >= self.pool.timeout() / 2 {
            match self.pool.ping(self.call) {
                Ok(()) => self.silence = Duration::ZERO,
                Err(Fault::Silent) => return Err(Fault::Silent),
                // A server that is shutting down takes no connection, and still finishes its calls.
                Err(_) => {}
            }
        }
        Ok(())
    }
}
