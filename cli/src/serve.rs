//! `widerow serve`.

use std::ffi::OsString;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use clap::Args;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use tracing::level_filters::LevelFilter;
use widerow::{Error, Result, ServeOptions};

use crate::say;
use crate::store_options::StoreOptions;

const STOP_SIGNALS: [i32; 2] = [SIGINT, SIGTERM];

/// Serve a store to HBase's Thrift and REST clients, until SIGINT or SIGTERM
#[derive(Args)]
pub(crate) struct Serve {
    /// A folder (created if absent), memory: or thrift://host:port
    target: OsString,
    /// Where Thrift1 and Thrift2 clients connect, or "off". Port 0 takes a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9090")]
    thrift: String,
    /// Where the REST gateway, the status page (/ui) and metrics (/metrics) are served, or "off"
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080")]
    http: String,
    #[command(flatten)]
    store: StoreOptions,
    /// How much to log to standard error: off, error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log: LevelFilter,
}

impl Serve {
    pub fn run(self) -> Result<()> {
        let log = tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(self.log);
        // It fails only if the host program has its own logger, which then gets our lines.
        let _ = log.with_target(false).log_internal_errors(false).try_init();

        // The usual soft limit, 1,024, is too few for a server's connections and files.
        let _ = rlimit::increase_nofile_limit(u64::MAX);
        let db = self.store.options().connect(&self.target)?;
        let mut signals =
            Signals::new(STOP_SIGNALS).map_err(|error| Error::io("watch for signals", error))?;
        let listeners =
            ServeOptions { thrift: unless_off(self.thrift), http: unless_off(self.http) };
        let server = db.serve(&listeners)?;
        announce("thrift", server.thrift_address())?;
        announce("http", server.http_address())?;

        signals.forever().next();
        tracing::info!("stopping; a second signal ends the process at once");
        for signal in STOP_SIGNALS {
            let _ = signal_hook::flag::register_conditional_default(
                signal,
                Arc::new(AtomicBool::new(true)),
            );
        }
        db.close()
    }
}

fn unless_off(address: String) -> Option<String> {
    (address != "off").then_some(address)
}

/// Prints the line that tells scripts that a listener is ready, and on which port.
fn announce(scheme: &str, address: Option<SocketAddr>) -> Result<()> {
    let Some(address) = address else { return Ok(()) };
    if !address.ip().to_canonical().is_loopback() {
        tracing::warn!(
            "{address} is open beyond this machine, and there is no authentication: anyone who \
             can reach it can read, change and delete every table"
        );
    }
    say(format_args!("listening on {scheme}://{address}"))
}
