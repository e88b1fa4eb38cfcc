//! The integers of the stored formats: little-endian, or variable-length with seven bits a byte.

use crate::{Error, ErrorKind, Result};

/// With field names, so that later versions can add fields.
pub(crate) fn to_message_pack(value: &impl serde::Serialize) -> Result<Vec<u8>> {
    let encoded = rmp_serde::to_vec_named(value);
    encoded.map_err(|error| Error::new(ErrorKind::Internal, format!("cannot encode: {error}")))
}

#[inline]
pub(crate) fn put_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// A length, then the bytes.
#[inline]
pub(crate) fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put_varint(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// The `N` bytes at `offset`, or zeros if there are too few.
#[inline(always)]
pub(crate) fn array_at<const N: usize>(bytes: &[u8], offset: usize) -> [u8; N] {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().unwrap_or([0; N])
}

/// The first `N` bytes of `key` after `skip`, padded with zeros. As a big-endian number it sorts
/// as the key does, apart from ties.
#[inline(always)]
pub(crate) fn key_head<const N: usize>(key: &[u8], skip: usize) -> [u8; N] {
    let rest = key.get(skip..).unwrap_or_default();
    rest.first_chunk().copied().unwrap_or_else(|| {
        let mut head = [0; N];
        head[..rest.len()].copy_from_slice(rest);
        head
    })
}

pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// The first number in `range` for which `before` is false. `before` must not turn true again.
#[inline(always)]
pub(crate) fn partition(
    range: std::ops::Range<usize>,
    mut before: impl FnMut(usize) -> bool,
) -> usize {
    let (mut low, mut high) = (range.start, range.end);
    while low < high {
        let middle = low + (high - low) / 2;
        if before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// Reads forward through bytes. Each method gives `None` rather than run off the end.
pub(crate) struct Decoder<'a> {
    pub bytes: &'a [u8],
    pub offset: usize,
}

impl<'a> Decoder<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8], offset: usize) -> Self {
        Decoder { bytes, offset }
    }

    pub fn is_empty(&self) -> bool {
        self.offset >= self.bytes.len()
    }

    #[inline(always)]
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        let taken = self.bytes.get(self.offset..self.offset.checked_add(len)?)?;
        self.offset += len;
        Some(taken)
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Option<u8> {
        let byte = *self.bytes.get(self.offset)?;
        self.offset += 1;
        Some(byte)
    }

    #[inline(always)]
    pub fn u64(&mut self) -> Option<u64> {
        self.take(8).map(|bytes| u64::from_le_bytes(array_at(bytes, 0)))
    }

    #[inline(always)]
    pub fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    /// A varint that fits 32 bits, so sums and small multiples of it cannot overflow.
    #[inline(always)]
    pub fn length(&mut self) -> Option<usize> {
        u32::try_from(self.varint()?).ok().map(|length| length as usize)
    }

    /// What [`put_bytes`] wrote.
    #[inline(always)]
    pub fn sized(&mut self) -> Option<&'a [u8]> {
        let len = self.length()?;
        self.take(len)
    }
}
