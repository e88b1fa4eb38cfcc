//! Two things that reads do often enough for the usual way to show in a profile.

use std::cmp::Ordering;

/// Compares as `[u8]::cmp` does. Keys and names are mostly short, and calling `memcmp` costs more
/// than comparing them; on an empty slice's dangling pointer it can cost a hundred nanoseconds.
#[inline(always)]
pub(crate) fn compare(mut a: &[u8], mut b: &[u8]) -> Ordering {
    while let (Some((x, rest_a)), Some((y, rest_b))) =
        (a.split_first_chunk(), b.split_first_chunk())
    {
        if x != y {
            return u64::from_be_bytes(*x).cmp(&u64::from_be_bytes(*y));
        }
        (a, b) = (rest_a, rest_b);
    }
    a.iter().zip(b).find(|(x, y)| x != y).map_or(a.len().cmp(&b.len()), |(x, y)| x.cmp(y))
}

#[inline(always)]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && compare(a, b).is_eq()
}

#[inline(always)]
pub(crate) fn below(a: &[u8], b: &[u8]) -> bool {
    compare(a, b).is_lt()
}

/// Starts fetching `bytes` from memory, so that their cache misses overlap.
#[inline(always)]
#[allow(unsafe_code, reason = "a random read is mostly waiting for one miss after another")]
pub(crate) fn prefetch(bytes: &[u8]) {
    for byte in bytes.iter().step_by(64) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(byte).cast());
        }
        #[cfg(not(target_arch = "x86_64"))]
        std::hint::black_box(*byte);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn compare_agrees_with_the_standard_library() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut text = || -> Vec<u8> {
            (0..rng.usize(..20)).map(|_| if rng.u8(..12) == 0 { 0xFF } else { 0 }).collect()
        };
        for _ in 0..10_000 {
            let (a, b) = (text(), text());
            assert_eq!(super::compare(&a, &b), a.cmp(&b), "{a:?} {b:?}");
        }
    }
}
