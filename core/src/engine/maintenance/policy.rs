//! Which of a family's files to compact. Only neighbours in age are ever merged.
//!
//! Files of like size merge once there are four, so a byte's file grows at least 2.5 times with
//! each rewrite. A family is rewritten whole when much of it is deleted or expired.

use std::collections::HashMap;
use std::ops::Range;

use crate::engine::catalog::FileRef;
use crate::engine::retention::Retention;

const FEWEST_MERGED: usize = 4;
/// From this many files on, some are merged even if their sizes differ.
const CROWDED_FILES: usize = 12;
/// From this many files on, writers wait.
pub(crate) const STALL_FILES: usize = 32;
/// Files below this size count as this size, so that tiny ones do not pile up.
const SMALL_FILE: u64 = 64 << 10;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Work {
    Merge(Range<usize>),
    /// The file has wholly expired, and goes unread.
    Drop(usize),
}

/// `in_use` has, for each file, the bytes of it that all regions and snapshots use together.
pub(crate) fn choose(
    files: &[FileRef],
    retention: &Retention,
    in_use: &HashMap<u64, u64>,
) -> Option<Work> {
    let expired = |used: &FileRef| {
        let info = &used.file.info;
        let all_by_own_ttl = info.expiring_cells == info.cells && info.last_expiry < retention.now;
        !info.has_markers()
            && retention.min_versions == 0
            && (info.max_timestamp < retention.cutoff || all_by_own_ttl)
    };
    if let Some(at) = files.iter().position(expired) {
        return Some(Work::Drop(at));
    }
    if is_largely_dead(files, retention) {
        return Some(Work::Merge(0..files.len()));
    }
    let sizes: Vec<u64> = files.iter().map(|used| used.size.max(SMALL_FILE)).collect();
    let mostly_unused = |used: &FileRef| {
        let info = &used.file.info;
        used.clip.is_some() && in_use.get(&info.id).is_some_and(|&bytes| bytes < info.size / 4 * 3)
    };
    by_size(&sizes)
        .or_else(|| files.iter().position(mostly_unused).map(|at| at..at + 1))
        .map(Work::Merge)
}

/// The longest run of files of like size or, among too many, the cheapest run.
fn by_size(sizes: &[u64]) -> Option<Range<usize>> {
    let total = |run: &Range<usize>| sizes[run.clone()].iter().sum::<u64>();
    let runs = |len: usize| (len..=sizes.len()).map(move |end| end - len..end);
    let alike = |run: &Range<usize>| {
        let total = total(run);
        sizes[run.clone()].iter().all(|size| size * 5 <= total * 2)
    };
    let longest = (FEWEST_MERGED..=sizes.len().min(2 * STALL_FILES)).rev();
    let best = longest.into_iter().find_map(|len| runs(len).filter(alike).min_by_key(total));
    best.or_else(|| runs(FEWEST_MERGED).filter(|_| sizes.len() >= CROWDED_FILES).min_by_key(total))
}

/// Whether about a quarter of the rows or cells is deleted or expired. A rewrite makes it false.
fn is_largely_dead(files: &[FileRef], retention: &Retention) -> bool {
    let (mut rows, mut cells, mut dead_rows, mut dead_cells) = (0, 0, 0, 0);
    for used in files {
        let info = &used.file.info;
        rows += used.share_of(info.rows);
        cells += used.share_of(info.cells);
        dead_rows += used.share_of(info.family_markers);
        dead_cells += used.share_of(info.column_markers);
        if info.last_expiry < retention.now {
            dead_cells += used.share_of(info.expiring_cells);
        }
        if retention.min_versions == 0
            && info.min_timestamp.midpoint(info.max_timestamp) < retention.cutoff
        {
            dead_cells += used.share_of(info.cells / 2);
        }
    }
    dead_rows * 4 > rows || dead_cells * 4 > cells
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_of_like_size_merge_and_a_much_larger_one_is_left() {
        assert_eq!(by_size(&[10, 10, 10]), None);
        assert_eq!(by_size(&[1000, 10, 12, 9, 10]), Some(1..5));
        assert_eq!(by_size(&[1000, 100, 10, 10]), None);
    }

    #[test]
    fn steady_flushes_keep_files_few_and_rewrites_logarithmic() {
        let (mut sizes, mut rewritten, flushes) = (Vec::new(), 0, 4096);
        for _ in 0..flushes {
            sizes.push(1);
            while let Some(run) = by_size(&sizes) {
                let merged: u64 = sizes[run.clone()].iter().sum();
                rewritten += merged;
                sizes.splice(run, [merged]);
            }
            assert!(sizes.len() < CROWDED_FILES);
        }
        assert!(rewritten <= 9 * flushes, "each byte was rewritten {} times", rewritten / flushes);
    }
}
