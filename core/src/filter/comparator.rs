//! How a filter compares stored bytes with its operand.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::{Decimal, Pattern};
use crate::{Error, Result};

/// A comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CompareOp {
    /// `<`
    Less,
    /// `<=`
    LessOrEqual,
    /// `=`
    Equal,
    /// `!=`
    NotEqual,
    /// `>=`
    GreaterOrEqual,
    /// `>`
    Greater,
}

impl CompareOp {
    /// Whether `left op right` holds, given how `left` compares with `right`.
    pub fn holds(self, ordering: Ordering) -> bool {
        match self {
            CompareOp::Less => ordering.is_lt(),
            CompareOp::LessOrEqual => ordering.is_le(),
            CompareOp::Equal => ordering.is_eq(),
            CompareOp::NotEqual => ordering.is_ne(),
            CompareOp::GreaterOrEqual => ordering.is_ge(),
            CompareOp::Greater => ordering.is_gt(),
        }
    }

    /// The operator as the filter language writes it.
    pub fn symbol(self) -> &'static str {
        match self {
            CompareOp::Less => "<",
            CompareOp::LessOrEqual => "<=",
            CompareOp::Equal => "=",
            CompareOp::NotEqual => "!=",
            CompareOp::GreaterOrEqual => ">=",
            CompareOp::Greater => ">",
        }
    }

    /// The operator that the filter language writes as `symbol`.
    pub fn from_symbol(symbol: &[u8]) -> Option<CompareOp> {
        use CompareOp::*;
        let all = [Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater];
        all.into_iter().find(|op| op.symbol().as_bytes() == symbol)
    }
}

/// How [`Comparator::Bit`] combines its operand with the stored bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BitOp {
    /// `&`
    And,
    /// `|`
    Or,
    /// `^`
    Xor,
}

/// An operand, and the way stored bytes are compared with it.
///
/// Bytes that a numeric or component comparator cannot read pass no operator, not even `!=`.
#[derive(Debug, Clone, PartialEq)]
pub enum Comparator {
    /// Unsigned bytewise order.
    Binary(Vec<u8>),
    /// The same, after cutting the stored bytes to the operand's length.
    BinaryPrefix(Vec<u8>),
    /// Equal if the pattern is found anywhere.
    Regex(Pattern),
    /// Equal if the text is found anywhere, in any case.
    Substring(Substring),
    /// Equal if the lengths agree and the operation leaves some bit set.
    Bit(BitOp, Vec<u8>),
    /// Never equal, since no stored value is null. With it, a column test finds missing columns.
    Null,
    /// The order of signed eight-byte big-endian integers.
    Long(i64),
    /// The order of decimals as HBase's `Bytes.toBytes(BigDecimal)` stores them.
    BigDecimal(Decimal),
    /// Bytewise order of the part of the stored bytes that lines up with `value`.
    BinaryComponent {
        /// The operand.
        value: Vec<u8>,
        /// Where the part starts.
        offset: u32,
    },
}

/// Text to look for, with its case folded.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Substring(String);

impl Substring {
    /// The text, in lower case.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Comparator {
    /// HBase's `substring` comparator.
    pub fn substring(text: impl AsRef<[u8]>) -> Comparator {
        let mut folded = String::new();
        fold_case(text.as_ref(), &mut folded);
        Comparator::Substring(Substring(folded))
    }

    /// HBase's `regexstring` comparator, in which a dot also matches a line end.
    pub fn regex(pattern: &str) -> Result<Comparator> {
        Pattern::new(pattern, Pattern::DOTALL, "UTF-8").map(Comparator::Regex)
    }

    /// How `stored` compares with the operand. `scratch` only saves allocations.
    #[inline]
    fn compare(&self, stored: &[u8], scratch: &mut String) -> Option<Ordering> {
        let equal_if = |found| if found { Ordering::Equal } else { Ordering::Less };
        Some(match self {
            Comparator::Binary(operand) => stored.cmp(operand),
            Comparator::BinaryPrefix(operand) => {
                stored[..stored.len().min(operand.len())].cmp(operand)
            }
            Comparator::Regex(pattern) => equal_if(pattern.is_found(stored, scratch)),
            Comparator::Substring(text) => {
                fold_case(stored, scratch);
                equal_if(scratch.contains(text.as_str()))
            }
            Comparator::Bit(op, operand) => {
                let leaves_a_bit = |(a, b): (&u8, &u8)| match op {
                    BitOp::And => a & b != 0,
                    BitOp::Or => a | b != 0,
                    BitOp::Xor => a != b,
                };
                let same_length = stored.len() == operand.len();
                equal_if(same_length && stored.iter().zip(operand).any(leaves_a_bit))
            }
            Comparator::Null => equal_if(false),
            Comparator::Long(operand) => i64::from_be_bytes(stored.try_into().ok()?).cmp(operand),
            Comparator::BigDecimal(operand) => operand.compare_stored(stored, scratch)?,
            Comparator::BinaryComponent { value, offset } => {
                stored.get(*offset as usize..)?.get(..value.len())?.cmp(value)
            }
        })
    }
}

fn fold_case(bytes: &[u8], out: &mut String) {
    out.clear();
    for chunk in bytes.utf8_chunks() {
        if chunk.valid().is_ascii() {
            out.push_str(chunk.valid());
        } else {
            // A capital sigma has two lower cases, so both fold to one.
            let lower = chunk.valid().chars().flat_map(char::to_lowercase);
            out.extend(lower.map(|c| if c == 'ς' { 'σ' } else { c }));
        }
        if !chunk.invalid().is_empty() {
            out.push(char::REPLACEMENT_CHARACTER);
        }
    }
    out.make_ascii_lowercase();
}

/// The test `stored op operand`.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// The operator. Regex, substring, bit and null comparators take only `=` and `!=`.
    pub op: CompareOp,
    /// The operand.
    pub comparator: Comparator,
}

impl Comparison {
    /// The test `stored op comparator`.
    pub fn new(op: CompareOp, comparator: Comparator) -> Self {
        Comparison { op, comparator }
    }

    /// Whether `stored` passes.
    pub fn matches(&self, stored: &[u8]) -> bool {
        self.holds(stored, &mut String::new())
    }

    #[inline]
    pub(super) fn holds(&self, stored: &[u8], scratch: &mut String) -> bool {
        self.comparator.compare(stored, scratch).is_some_and(|ordering| self.op.holds(ordering))
    }

    pub(super) fn validate(&self) -> Result<()> {
        let unordered = match self.comparator {
            _ if matches!(self.op, CompareOp::Equal | CompareOp::NotEqual) => return Ok(()),
            Comparator::Regex(_) => "regexstring",
            Comparator::Substring(_) => "substring",
            Comparator::Bit(..) => "bit",
            Comparator::Null => "null",
            _ => return Ok(()),
        };
        let op = self.op.symbol();
        Err(Error::invalid(format!("a {unordered} comparator takes only = and !=, not {op}")))
    }
}
