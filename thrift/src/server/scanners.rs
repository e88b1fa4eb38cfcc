//! Open scanners.

use std::time::Duration;

#[derive(Default)]
pub(super) struct Scanners {}

impl Scanners {
    pub fn sweep(&self, _idle: Duration, _lease: Duration) {}
}
