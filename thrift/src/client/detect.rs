//! Finds out what is listening: widerow, or an HBase gateway and in which format.

use std::sync::Arc;
use std::time::Duration;

use widerow_core::{Call, Error, ErrorKind, Result, blocking};

use super::dial::Dial;
use super::link::{Exchange, Fault};
use super::native;
use super::pool::{Effect, Pool};
use super::rpc::{self, Answer};
use crate::wire::{Format, Protocol};

/// A gateway speaks one format, and hangs up on the others. HBase's default comes first.
const FORMATS: [Format; 4] = [
    Format { framed: false, protocol: Protocol::Binary },
    Format { framed: true, protocol: Protocol::Binary },
    Format { framed: false, protocol: Protocol::Compact },
    Format { framed: true, protocol: Protocol::Compact },
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Peer {
    Widerow,
    HBase(Format),
}

/// Asks without retries, so that a wrong address fails at once.
pub(super) fn detect(dial: &Arc<dyn Dial>, timeout: Duration, call: &Call) -> Result<Peer> {
    blocking::announce();
    let pool = Pool::new(dial.clone(), Box::new(|_| Ok(())), timeout);
    let peer = pool.peer();
    for format in FORMATS {
        let identify = |exchange: &mut Exchange<'_>| identify(exchange, format, &peer);
        match pool.attempt(call, Effect::READ, identify) {
            Ok(found) => return Ok(found),
            Err((Fault::Broken(_), true)) => {}
            Err((fault, _)) => return Err(pool.unavailable(fault)),
        }
    }
    let message = format!(
        "{peer} accepts connections but answers no Thrift call; check the port, and that it is \
         widerow or an HBase Thrift2 gateway without HTTP, TLS or SASL"
    );
    Err(Error::new(ErrorKind::Unavailable, message))
}

fn identify(exchange: &mut Exchange<'_>, format: Format, peer: &str) -> Result<Peer, Fault> {
    if native::hello(exchange, format)? {
        return Ok(Peer::Widerow);
    }
    let found = match service(exchange, format)? {
        Some(2) => return Ok(Peer::HBase(format)),
        Some(_) => "HBase's Thrift1 gateway",
        None if has_thrift2_admin(exchange, format)? => return Ok(Peer::HBase(format)),
        None => {
            "a Thrift1 gateway, a Thrift2 one too old to manage tables, or another Thrift service"
        }
    };
    Err(Fault::Stopped(Error::unsupported(format!(
        "{peer} is {found}, and widerow's client needs Thrift2; start a gateway for it with \
         `hbase thrift2 start -p 9091 --infoport 9096` and connect to that port"
    ))))
}

/// 1 or 2, if the gateway is new enough to say. It answers without asking the cluster.
pub(super) fn service(exchange: &mut Exchange<'_>, format: Format) -> Result<Option<i32>, Fault> {
    let mut request = rpc::request(format, "getThriftServerType", |_| {})?;
    match rpc::answer(exchange.round_trip(request.finish())?)? {
        Answer::Value(mut value) => Ok(Some(value.i32()?)),
        _ => Ok(None),
    }
}

fn has_thrift2_admin(exchange: &mut Exchange<'_>, format: Format) -> Result<bool, Fault> {
    let mut request = rpc::request(format, "listNamespaceDescriptors", |_| {})?;
    Ok(!matches!(rpc::answer(exchange.round_trip(request.finish())?)?, Answer::UnknownMethod))
}
