//! One connection: reads requests in whatever format they come, and answers each in the same.

use std::fmt;
use std::io::{self, Read, Write};
use std::net::SocketAddr;

use widerow_core::Error;
use widerow_core::limits::{self, MAX_REQUEST};

use super::dispatch::Service;
use super::session::Session;
use super::{dispatch, http};
use crate::wire::{Inbox, Reader, ReceiveError, Writer};

/// A connection's two ends. A Unix socket has no addresses.
#[derive(Debug, Clone, Copy)]
pub(super) struct Peer {
    pub remote: Option<SocketAddr>,
    pub local: Option<SocketAddr>,
}

impl fmt::Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.remote {
            Some(address) => address.fmt(f),
            None => f.write_str("a local process"),
        }
    }
}

/// A stream, its buffers and its session.
pub(super) struct Connection<'a, S> {
    pub stream: S,
    pub inbox: Inbox,
    pub reply: Writer,
    pub session: Session<'a>,
}

/// Answers requests until the peer leaves or the server stops. Reads of `stream` should time out.
pub(super) fn serve(session: Session<'_>, stream: impl Read + Write) {
    let peer = session.peer;
    let mut connection =
        Connection { stream, inbox: Inbox::default(), reply: Writer::default(), session };
    let problem = match connection.run() {
        Ok(()) => return,
        Err(ReceiveError::Io(error)) if timed_out(&error) => {
            "it fell silent in the middle of a request".to_owned()
        }
        Err(ReceiveError::Io(error)) => {
            return tracing::debug!("the Thrift connection from {peer} ended: {error}");
        }
        Err(ReceiveError::Foreign(guess)) => guess.to_owned(),
        Err(ReceiveError::Malformed(malformed)) => Error::from(malformed).to_string(),
        Err(ReceiveError::TooLarge { format, size }) => {
            let Err(error) = limits::check_size("the request", size, MAX_REQUEST) else { return };
            tracing::warn!("closing the Thrift connection from {peer}: {error}");
            if let Ok(header) = Reader::new(connection.inbox.unread(), format.protocol).header() {
                // Thrift2's choice, the first exception, is one that both services declare.
                dispatch::refuse(&mut connection.reply, format, header, Service::Two, &error);
                let _ = connection.stream.write_all(connection.reply.finish());
                connection.discard(size);
            }
            return;
        }
    };
    tracing::warn!("closed the Thrift connection from {peer}: {problem}");
}

impl<S: Read + Write> Connection<'_, S> {
    fn run(&mut self) -> Result<(), ReceiveError> {
        if !self.await_request()? {
            return Ok(());
        }
        // Decided once: else a web page could hide a bare Thrift call in the body of a request.
        self.inbox.fill(&mut self.stream, http::PREFIX)?;
        let is_http = http::is_request(self.inbox.unread());
        while self.await_request()? {
            if !is_http {
                let (format, message) = self.inbox.receive(&mut self.stream, MAX_REQUEST)?;
                dispatch::answer(&mut self.session, format, message, &mut self.reply)?;
                self.stream.write_all(self.reply.finish())?;
            } else if !http::exchange(self)? {
                break;
            }
        }
        Ok(())
    }

    /// Waits, however long, for a request's first byte; false if the server is stopping.
    fn await_request(&mut self) -> io::Result<bool> {
        while !self.session.shared.stopping.is_cancelled() {
            match self.inbox.fill(&mut self.stream, 1) {
                Err(error) if timed_out(&error) => {
                    self.inbox = Inbox::default();
                    self.reply = Writer::default();
                    self.session.release_buffers();
                }
                filled => return filled.map(|()| true),
            }
        }
        Ok(false)
    }

    /// Reads and drops about `size` bytes of a refused request. Closing with them unread would
    /// reset the connection before the client, still writing, could read why.
    pub fn discard(&mut self, size: usize) {
        self.inbox = Inbox::default();
        let most = size.saturating_add(MAX_REQUEST) as u64;
        let _ = io::copy(&mut (&mut self.stream).take(most), &mut io::sink());
    }
}

fn timed_out(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}
