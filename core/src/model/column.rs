//! A column, or a whole family, as a read names it.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// One column, or every column of a family.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Column {
    family: SmallVec<[u8; 16]>,
    qualifier: Option<SmallVec<[u8; 16]>>,
}

impl Column {
    /// A column, or with no qualifier the whole family.
    pub fn new(family: &[u8], qualifier: Option<&[u8]>) -> Self {
        Column {
            family: SmallVec::from_slice(family),
            qualifier: qualifier.map(SmallVec::from_slice),
        }
    }

    /// Reads `family:qualifier`; see [`Column::split`].
    pub fn parse(text: impl AsRef<[u8]>) -> Self {
        let (family, qualifier) = Column::split(text.as_ref());
        Column::new(family, qualifier)
    }

    /// Splits at the first colon: `d` is the family, `d:` its empty qualifier, `d:x:y` is `x:y`.
    #[inline]
    pub fn split(text: &[u8]) -> (&[u8], Option<&[u8]>) {
        match text.iter().position(|&byte| byte == b':') {
            Some(colon) => (&text[..colon], Some(&text[colon + 1..])),
            None => (text, None),
        }
    }

    /// Splits text that must name one column, as in a put.
    #[inline]
    pub fn split_qualified(text: &[u8]) -> crate::Result<(&[u8], &[u8])> {
        match Column::split(text) {
            (family, Some(qualifier)) => Ok((family, qualifier)),
            (family, None) => Err(crate::Error::invalid(format!(
                "{} names a family where a column is needed; write it as family:qualifier",
                super::text::quoted(family)
            ))),
        }
    }

    /// The family's name.
    pub fn family(&self) -> &[u8] {
        &self.family
    }

    /// The qualifier, or `None` for the whole family.
    pub fn qualifier(&self) -> Option<&[u8]> {
        self.qualifier.as_deref()
    }
}
