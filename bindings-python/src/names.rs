//! Reuses the `bytes` objects of column names, whose hashes Python has already computed.

use pyo3::prelude::*;
use pyo3::types::PyBytes;

const SLOT_BITS: u32 = 10;
const MAX_CACHED_LEN: usize = 256;

/// A name's length and its first and last eight bytes: all of a name of up to sixteen.
#[derive(Clone, Copy, PartialEq)]
struct Ends(usize, u64, u64);

impl Ends {
    #[inline]
    fn of(name: &[u8]) -> Ends {
        if let (Some(&head), Some(&tail)) = (name.first_chunk(), name.last_chunk()) {
            Ends(name.len(), u64::from_le_bytes(head), u64::from_le_bytes(tail))
        } else if let (Some(&head), Some(&tail)) = (name.first_chunk(), name.last_chunk()) {
            Ends(name.len(), u32::from_le_bytes(head).into(), u32::from_le_bytes(tail).into())
        } else {
            Ends(name.len(), name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0)
        }
    }

    #[inline]
    fn slot(self) -> usize {
        const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
        let Ends(len, head, tail) = self;
        let mixed = (head ^ len as u64).wrapping_mul(ODD).rotate_left(32) ^ tail;
        (mixed.wrapping_mul(ODD) >> (u64::BITS - SLOT_BITS)) as usize
    }
}

/// A direct-mapped cache, so a table of endless distinct columns costs no memory.
pub struct Names([Option<(Ends, Py<PyBytes>)>; 1 << SLOT_BITS]);

impl Default for Names {
    fn default() -> Self {
        Names([const { None }; 1 << SLOT_BITS])
    }
}

impl Names {
    /// Runs `use_name` on a `bytes` object that holds `name`.
    #[inline]
    pub fn with<'py, T>(
        &mut self,
        py: Python<'py>,
        name: &[u8],
        use_name: impl FnOnce(&Bound<'py, PyBytes>) -> T,
    ) -> T {
        let ends = Ends::of(name);
        let slot = &mut self.0[ends.slot()];
        if let Some((cached, object)) = slot
            && *cached == ends
            && (name.len() <= 16 || object.as_bytes(py) == name)
        {
            return use_name(object.bind(py));
        }
        let object = PyBytes::new(py, name);
        let result = use_name(&object);
        if name.len() <= MAX_CACHED_LEN {
            *slot = Some((ends, object.unbind()));
        }
        result
    }
}
