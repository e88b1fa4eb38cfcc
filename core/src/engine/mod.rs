//! The storage engine.

/// File access.
pub mod fs {}

/// A source of time.
pub trait Clock: Send + Sync {
    /// Milliseconds since 1970.
    fn now(&self) -> i64;
}

/// The system's clock.
pub struct SystemClock;

/// What a check of a folder found.
pub struct CheckReport;

/// How to open an engine.
pub struct EngineOptions;

/// A store in a folder or in memory.
pub struct Engine;
