//! Counts of calls by how long they took.

use std::array;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// Bucket `n` ends at 2^n microseconds. The last, from about 17 seconds, has no end.
pub const BUCKETS: usize = 26;

#[derive(Default)]
pub struct Histogram {
    buckets: [AtomicU64; BUCKETS],
    nanoseconds: AtomicU64,
    errors: AtomicU64,
}

/// A [`Histogram`] at one moment.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub buckets: [u64; BUCKETS],
    pub seconds: f64,
    pub errors: u64,
}

/// Where a bucket ends, in seconds.
pub fn upper_bound(bucket: usize) -> f64 {
    (1_u64 << bucket) as f64 / 1e6
}

impl Histogram {
    #[inline]
    pub fn record(&self, took: Duration, failed: bool) {
        let nanoseconds = took.as_nanos() as u64;
        let bucket = nanoseconds.div_ceil(1000).next_power_of_two().ilog2() as usize;
        self.buckets[bucket.min(BUCKETS - 1)].fetch_add(1, Relaxed);
        self.nanoseconds.fetch_add(nanoseconds, Relaxed);
        if failed {
            self.errors.fetch_add(1, Relaxed);
        }
    }

    pub fn counts(&self) -> Counts {
        Counts {
            buckets: array::from_fn(|bucket| self.buckets[bucket].load(Relaxed)),
            seconds: self.nanoseconds.load(Relaxed) as f64 / 1e9,
            errors: self.errors.load(Relaxed),
        }
    }
}

impl Counts {
    pub fn total(&self) -> u64 {
        self.buckets.iter().sum()
    }

    /// The time, in seconds, within which `share` of the calls since `earlier` ended.
    pub fn quantile_since(&self, earlier: &Counts, share: f64) -> Option<f64> {
        let mut rank = (self.total() - earlier.total()) as f64 * share;
        (0..BUCKETS).find_map(|bucket| {
            let calls = (self.buckets[bucket] - earlier.buckets[bucket]) as f64;
            rank -= calls;
            (calls > 0.0 && rank <= 0.0).then(|| upper_bound(bucket) * (rank / calls).exp2())
        })
    }
}
