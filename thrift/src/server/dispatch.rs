//! Routes a call to its method, and turns a failure into the exception that the method declares.

use widerow_core::{Error, ErrorKind, Result};

use super::session::Session;
use crate::hbase::errors::{TApplicationException, TIOError, UNKNOWN_METHOD, class_of};
use crate::wire::{Encode, Format, Header, Kind, Reader, ReceiveError, Writer};

/// One of HBase's two services, numbered as `TThriftServerType` does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Service {
    One = 1,
    Two = 2,
}

/// Reads a method's arguments, and writes its result, if any, as field 0 of the reply.
pub(super) type Method = fn(&mut Session<'_>, &mut Reader<'_>, &mut Writer) -> Result<()>;

fn route(name: &str) -> Option<Method> {
    Some(match name {
        "getThriftServerType" => server_type,
        _ => return None,
    })
}

/// Runs the call in `message` and leaves the answer in `reply`. Fails only if it is not a call.
pub(super) fn answer(
    session: &mut Session<'_>,
    format: Format,
    message: &[u8],
    reply: &mut Writer,
) -> Result<(), ReceiveError> {
    let mut arguments = Reader::new(message, format.protocol);
    let header = arguments.header().map_err(ReceiveError::Malformed)?;
    let Some(method) = route(header.method) else {
        let message = Some(format!("Invalid method name: '{}'", header.method));
        reply.begin(format, Header { kind: Kind::Exception, ..header });
        TApplicationException { message, kind: Some(UNKNOWN_METHOD) }.encode(reply);
        return Ok(());
    };
    reply.begin(format, Header { kind: Kind::Reply, ..header });
    if let Err(error) = reply.structure(|reply| method(session, &mut arguments, reply)) {
        refuse(reply, format, header, &error);
    }
    Ok(())
}

/// Replaces `reply` with an exception.
pub(super) fn refuse(reply: &mut Writer, format: Format, header: Header<'_>, error: &Error) {
    let message = Some(format!("{}: {error}", class_of(error.kind())));
    let can_retry = Some(error.kind() == ErrorKind::Unavailable);
    reply.begin(format, Header { kind: Kind::Reply, ..header });
    reply.structure(|reply| reply.field(1, &TIOError { message, can_retry }));
}

fn server_type(session: &mut Session<'_>, _: &mut Reader<'_>, reply: &mut Writer) -> Result<()> {
    reply.field(0, &(session.service as i32));
    Ok(())
}
