//! Finds where a value ends, though its bytes arrive in pieces.
//!
//! An unframed message does not say how long it is. Parsing it afresh after each read would take
//! quadratic time, so the walk keeps its own stack and goes on from where the bytes ran out.

use super::{Decoded, MAX_DEPTH, Malformed, Reader, Type};

#[derive(Clone, Copy)]
enum Open {
    Struct,
    /// A container with `left` values to go, whose types alternate.
    Values {
        types: [Type; 2],
        left: usize,
    },
}

/// A walk over one value.
#[derive(Default)]
pub(super) struct Extent {
    open: Vec<Open>,
}

impl Extent {
    pub fn of(kind: Type) -> Self {
        let mut extent = Extent::default();
        extent.restart(kind);
        extent
    }

    pub fn restart(&mut self, kind: Type) {
        self.open.clear();
        self.open.push(Open::Values { types: [kind; 2], left: 1 });
    }

    /// Moves `reader` to the value's end. After [`Malformed::Short`] it stands at the last whole
    /// part, and the walk may go on from there with more bytes.
    pub fn advance(&mut self, reader: &mut Reader<'_>) -> Decoded<()> {
        while let Some(innermost) = self.open.last_mut() {
            let mut ahead = reader.clone();
            let next = match *innermost {
                Open::Struct => ahead.field(0)?.map(|(_, kind)| kind),
                Open::Values { left: 0, .. } => None,
                Open::Values { types, left } => Some(types[left % 2]),
            };
            match next {
                None => drop(self.open.pop()),
                Some(kind) => {
                    let opened = enter(&mut ahead, kind)?;
                    if let Open::Values { left, .. } = innermost {
                        *left -= 1;
                    }
                    if let Some(opened) = opened {
                        if self.open.len() > MAX_DEPTH {
                            return Err(Malformed::Invalid("values nested over 64 deep"));
                        }
                        self.open.push(opened);
                    }
                }
            }
            *reader = ahead;
        }
        Ok(())
    }
}

/// Passes over a scalar, or over the start of a struct or container.
#[inline]
fn enter(reader: &mut Reader<'_>, kind: Type) -> Decoded<Option<Open>> {
    if reader.skip_scalar(kind)? {
        return Ok(None);
    }
    let (types, left) = match kind {
        Type::Struct => return Ok(Some(Open::Struct)),
        Type::Map => match reader.map_header()? {
            Some((types, length)) => (types, length * 2),
            None => return Ok(None),
        },
        _ => reader.list_header().map(|(element, length)| ([element; 2], length))?,
    };
    // Each value takes at least a byte, so an absurd length is known before its values come.
    if left > reader.remaining() {
        return Err(reader.short(left));
    }
    Ok(Some(Open::Values { types, left }))
}
