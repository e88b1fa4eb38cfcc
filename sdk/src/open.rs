//! Picks the [`Store`] behind a target. Each connection gets one that is its own to close.

use std::path::Path;
use std::sync::Arc;

use crate::{Engine, Error, Options, Result, Store, Target};

pub(crate) fn open(target: &Target, options: &Options) -> Result<Arc<dyn Store>> {
    match target {
        Target::Folder(path) => open_folder(path, options),
        Target::Memory => open_memory(options),
        Target::Thrift(address) => open_thrift(address, options),
    }
}

fn open_folder(path: &Path, options: &Options) -> Result<Arc<dyn Store>> {
    Ok(Arc::new(Engine::open(path, options.engine())?))
}

fn open_memory(options: &Options) -> Result<Arc<dyn Store>> {
    Ok(Arc::new(Engine::memory(options.engine())?))
}

fn open_thrift(address: &str, _options: &Options) -> Result<Arc<dyn Store>> {
    Err(Error::unsupported(format!("cannot open thrift://{address}: there is no Thrift client")))
}
