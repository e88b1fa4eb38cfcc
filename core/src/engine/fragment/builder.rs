//! Encoding a fragment.

use super::*;
use crate::engine::encoding::{put_bytes, put_varint};
use crate::slices::same;

/// Collects entries, which must arrive in fragment order. Reusing one allocates nothing.
#[derive(Default)]
pub(crate) struct FragmentBuilder {
    pub family_marker: Option<i64>,
    /// Whether the previous fragment from this builder was the start of the same row.
    continued: bool,
    entries: Vec<Pending>,
    qualifiers: Vec<u8>,
    values: Vec<u8>,
    last_qualifier: usize,
    repeats_column: bool,
}

#[derive(Clone, Copy)]
struct Pending {
    timestamp: i64,
    ttl: u64,
    qualifier_end: u32,
    value_end: u32,
    kind: Kind,
}

fn width_for(total: usize) -> u8 {
    match total {
        0..=0xFF => 0,
        0x100..=0xFFFF => 1,
        _ => 2,
    }
}

#[inline(always)]
fn put_ends(out: &mut Vec<u8>, width: u8, ends: impl Iterator<Item = u32>) {
    match width {
        0 => out.extend(ends.map(|end| end as u8)),
        1 => out.extend(ends.flat_map(|end| (end as u16).to_le_bytes())),
        _ => out.extend(ends.flat_map(u32::to_le_bytes)),
    }
}

impl FragmentBuilder {
    #[inline(always)]
    pub fn push(&mut self, entry: Entry<'_>) {
        self.repeats_column |=
            self.last_qualifier().is_some_and(|last| same(last, entry.qualifier));
        self.push_new_column(entry);
    }

    /// Like `push`, for an entry known to be its column's first.
    #[inline(always)]
    pub fn push_new_column(&mut self, entry: Entry<'_>) {
        self.last_qualifier = self.qualifiers.len();
        self.qualifiers.extend_from_slice(entry.qualifier);
        self.values.extend_from_slice(entry.value);
        self.entries.push(Pending {
            timestamp: entry.timestamp,
            ttl: entry.ttl.unwrap_or(NO_TTL),
            qualifier_end: self.qualifiers.len() as u32,
            value_end: self.values.len() as u32,
            kind: entry.kind,
        });
    }

    #[inline]
    pub fn push_marker(&mut self, qualifier: &[u8], kind: Kind, timestamp: i64) {
        self.push(Entry { qualifier, timestamp, kind, ttl: None, value: &[] });
    }

    pub fn set_last_kind(&mut self, kind: Kind) {
        if let Some(last) = self.entries.last_mut() {
            last.kind = kind;
        }
    }

    #[inline(always)]
    pub fn last_qualifier(&self) -> Option<&[u8]> {
        self.entries.last().map(|_| &self.qualifiers[self.last_qualifier..])
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.family_marker.is_none()
    }

    /// Roughly the bytes that the entries will take.
    #[inline]
    pub fn size(&self) -> usize {
        self.qualifiers.len() + self.values.len() + 8 * self.entries.len()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.family_marker = None;
        self.continued = false;
        self.repeats_column = false;
        self.entries.clear();
        self.qualifiers.clear();
        self.values.clear();
    }

    /// Appends the fragment to `out` and starts afresh. `continues` says that the row goes on.
    pub fn finish(&mut self, key: &[u8], continues: bool, out: &mut Vec<u8>) {
        let entries = &self.entries[..];
        let mut flags = if self.repeats_column { 0 } else { PLAIN };
        let mut set = |flag, on: bool| flags |= if on { flag } else { 0 };
        set(FAMILY_MARKER, self.family_marker.is_some());
        set(CONTINUES, continues);
        set(CONTINUED, self.continued);
        let mut has_marker = false;
        for entry in entries {
            set(TIMESTAMP_EACH, entry.timestamp != entries[0].timestamp);
            set(KIND_EACH, entry.kind != entries[0].kind);
            set(TTL_EACH, entry.ttl != NO_TTL);
            has_marker |= entry.kind.is_marker();
        }
        if has_marker || flags & TTL_EACH != 0 {
            flags &= !PLAIN;
        }
        let each = |flag| entries.iter().take(if flags & flag != 0 { entries.len() } else { 1 });
        let (qualifier_width, value_width) =
            (width_for(self.qualifiers.len()), width_for(self.values.len()));

        out.push(flags);
        put_bytes(out, key);
        if let Some(up_to) = self.family_marker {
            out.extend(up_to.to_le_bytes());
        }
        put_varint(out, entries.len() as u64);
        out.push(qualifier_width | value_width << 2);
        put_ends(out, qualifier_width, entries.iter().map(|entry| entry.qualifier_end));
        out.extend_from_slice(&self.qualifiers);
        each(TIMESTAMP_EACH).for_each(|entry| out.extend(entry.timestamp.to_le_bytes()));
        out.extend(each(KIND_EACH).map(|entry| entry.kind as u8));
        if flags & TTL_EACH != 0 {
            out.extend(entries.iter().flat_map(|entry| entry.ttl.to_le_bytes()));
        }
        put_ends(out, value_width, entries.iter().map(|entry| entry.value_end));
        out.extend_from_slice(&self.values);

        self.clear();
        self.continued = continues;
    }
}
