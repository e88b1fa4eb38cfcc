//! Random names and values, from pools small enough that operations keep colliding.

use fastrand::Rng;
use widerow_core::{Column, CompareOp, RowRange, TimeRange};

/// Only `m` has MIN_VERSIONS and only `f` has cell TTLs, since one family may not have both.
pub const FAMILIES: [&[u8]; 3] = [b"f", b"g", b"m"];

pub fn one_in(rng: &mut Rng, times: u32) -> bool {
    rng.u32(..times) == 0
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

pub fn sometimes<T>(rng: &mut Rng, times: u32, make: impl FnOnce(&mut Rng) -> T) -> Option<T> {
    one_in(rng, times).then(|| make(rng))
}

pub fn several<T>(
    rng: &mut Rng,
    least: usize,
    most: usize,
    mut make: impl FnMut(&mut Rng) -> T,
) -> Vec<T> {
    (0..rng.usize(least..=most)).map(|_| make(rng)).collect()
}

pub fn name(rng: &mut Rng, least: usize, most: usize) -> Vec<u8> {
    several(rng, least, most, |rng| pick(rng, b"\0aab\xFF"))
}

pub fn row_key(rng: &mut Rng) -> Vec<u8> {
    name(rng, 1, 3)
}

pub fn row_range(rng: &mut Rng) -> RowRange {
    let mut ends = [name(rng, 0, 3), name(rng, 0, 3)];
    ends.sort();
    let [start, stop] = ends;
    RowRange::new(start, if one_in(rng, 4) { Vec::new() } else { stop })
}

pub fn family(rng: &mut Rng) -> Vec<u8> {
    pick(rng, &FAMILIES).to_vec()
}

pub fn wide_qualifier(number: u32) -> Vec<u8> {
    format!("a{number:03}").into()
}

pub fn qualifier(rng: &mut Rng) -> Vec<u8> {
    match rng.u32(..10) {
        0 => wide_qualifier(rng.u32(..120)),
        1 | 2 => name(rng, 2, 2),
        _ => name(rng, 0, 1),
    }
}

pub fn column(rng: &mut Rng) -> Column {
    Column::new(&family(rng), Some(qualifier(rng)).filter(|_| !one_in(rng, 3)).as_deref())
}

pub fn value(rng: &mut Rng) -> Vec<u8> {
    match rng.u32(..10) {
        0 => rng.i64(-2..3).to_be_bytes().into(),
        1 => several(rng, 20, 200, |rng| rng.u8(b'a'..b'e')),
        2..5 => format!("v{}", rng.u32(..1000)).into(),
        _ => indexed_value(rng),
    }
}

/// Sometimes long, and then alike in all the bytes that an index holds.
pub fn indexed_value(rng: &mut Rng) -> Vec<u8> {
    [vec![b'a'; if one_in(rng, 8) { 127 } else { 0 }], name(rng, 0, 2)].concat()
}

/// An index's name and column.
pub fn index(rng: &mut Rng) -> (String, Column) {
    let family = pick(rng, &["f", "g", "m"]);
    (format!("by_{family}"), Column::parse(format!("{family}:a")))
}

/// Long expired, about to expire, now, or in the future. The clock moves in steps of 250.
pub fn timestamp(rng: &mut Rng, now: i64) -> i64 {
    match rng.u32(..4) {
        0 => rng.i64(0..4),
        1 => now,
        _ => (now + 250 * rng.i64(-8..3)).max(0),
    }
}

pub fn time_range(rng: &mut Rng, now: i64) -> TimeRange {
    let (a, b) = (timestamp(rng, now), timestamp(rng, now));
    TimeRange { min: a.min(b), max: a.max(b) + rng.i64(0..2) }
}

pub fn operator(rng: &mut Rng) -> CompareOp {
    CompareOp::from_symbol(pick(rng, &["<", "<=", "=", "=", "!=", "!=", ">=", ">"]).as_bytes())
        .unwrap()
}
