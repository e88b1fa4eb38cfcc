//! One connection: reads requests in whatever format they come, and answers each in the same.

use std::io::{self, Read, Write};

use widerow_core::Error;
use widerow_core::limits::MAX_REQUEST;

use super::dispatch::Service;
use super::session::Session;
use super::{dispatch, http};
use crate::wire::{Format, Inbox, Malformed, Reader, ReceiveError, Writer};

/// A stream, its buffers and its session.
pub(super) struct Connection<'a, S> {
    pub stream: S,
    pub inbox: Inbox,
    pub reply: Writer,
    pub session: Session<'a>,
}

/// How a connection ended.
pub(super) enum Ending {
    Closed,
    /// The peer has been told why, and may still be sending the request that was refused.
    Refused,
}

/// Answers requests until the peer leaves or the server stops. Reads of `stream` should time out.
pub(super) fn serve(session: Session<'_>, stream: impl Read + Write) -> Ending {
    let peer = session.peer;
    let mut connection =
        Connection { stream, inbox: Inbox::default(), reply: Writer::default(), session };
    let (ending, problem) = match connection.run() {
        Ok(ending) => return ending,
        Err(ReceiveError::Io(error)) if timed_out(&error) => {
            (Ending::Closed, "it fell silent in the middle of a request".to_owned())
        }
        Err(ReceiveError::Io(error)) => {
            tracing::debug!("the Thrift connection from {peer} ended: {error}");
            return Ending::Closed;
        }
        Err(ReceiveError::Foreign(guess)) => (Ending::Closed, guess.to_owned()),
        Err(ReceiveError::Malformed(malformed)) => {
            (Ending::Closed, Error::from(malformed).to_string())
        }
        Err(ReceiveError::TooLarge { format, size }) => {
            let error = Error::invalid(format!(
                "the request is at least {size} bytes, past the limit of {MAX_REQUEST}; split it"
            ));
            let _ = connection.refuse_unread(format, &error);
            (Ending::Refused, error.to_string())
        }
    };
    tracing::warn!("closed the Thrift connection from {peer}: {problem}");
    ending
}

impl<S: Read + Write> Connection<'_, S> {
    fn run(&mut self) -> Result<Ending, ReceiveError> {
        if !self.await_request()? {
            return Ok(Ending::Closed);
        }
        // Decided once: else a web page could hide a bare Thrift call in the body of a request.
        let is_http = http::begins(&mut self.stream, &mut self.inbox)?;
        while self.await_request()? {
            if !is_http {
                let (format, message) = self.inbox.receive(&mut self.stream, MAX_REQUEST)?;
                dispatch::answer(&mut self.session, format, message, &mut self.reply)?;
                self.stream.write_all(self.reply.finish())?;
            } else if let Some(ending) = http::exchange(self)? {
                return Ok(ending);
            }
        }
        Ok(Ending::Closed)
    }

    /// Answers a call, of which only the start has been received, with `error`.
    fn refuse_unread(&mut self, format: Format, error: &Error) -> io::Result<()> {
        loop {
            match Reader::new(self.inbox.unread(), format.protocol).header() {
                // Thrift2's choice, the first exception, is one that both services declare.
                Ok(header) => {
                    break dispatch::refuse(&mut self.reply, format, header, Service::Two, error);
                }
                Err(Malformed::Short(size)) => self.inbox.fill(&mut self.stream, size)?,
                Err(_) => return Ok(()),
            }
        }
        self.stream.write_all(self.reply.finish())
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
}

fn timed_out(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}
