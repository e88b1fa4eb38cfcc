//! The arguments of one term, read in order as the types its filter needs.

use std::str::FromStr;

use crate::filter::{BitOp, Comparator, CompareOp, Comparison, Pattern};
use crate::model::text::quoted;
use crate::{Error, Result};

pub(super) enum Argument<'a> {
    Quoted(Vec<u8>),
    Bare(&'a [u8]),
}

pub(super) struct Arguments<'a> {
    rest: std::vec::IntoIter<Argument<'a>>,
    taken: usize,
}

impl<'a> Arguments<'a> {
    pub fn new(arguments: Vec<Argument<'a>>) -> Self {
        Arguments { rest: arguments.into_iter(), taken: 0 }
    }

    pub fn any_left(&self) -> bool {
        self.rest.len() > 0
    }

    pub fn next_is_string(&self) -> bool {
        matches!(self.rest.as_slice(), [Argument::Quoted(_), ..])
    }

    pub fn finish(self) -> Result<()> {
        match self.any_left() {
            true => Err(Error::invalid(format!("argument {} is one too many", self.taken + 1))),
            false => Ok(()),
        }
    }

    fn next(&mut self) -> Option<Argument<'a>> {
        self.taken += 1;
        self.rest.next()
    }

    fn wrong(&self, expected: &str, found: Option<Argument<'_>>) -> Error {
        let found = match found {
            None => "but is missing".to_owned(),
            Some(Argument::Quoted(bytes)) => format!("not the string {}", quoted(&bytes)),
            Some(Argument::Bare(bytes)) => format!("not {}", quoted(bytes)),
        };
        Error::invalid(format!("argument {} must be {expected}, {found}", self.taken))
    }

    fn bare<T>(&mut self, expected: &str, read: impl Fn(&[u8]) -> Option<T>) -> Result<T> {
        let argument = self.next();
        let value = if let Some(Argument::Bare(bytes)) = argument { read(bytes) } else { None };
        value.ok_or_else(|| self.wrong(expected, argument))
    }

    pub fn string(&mut self) -> Result<Vec<u8>> {
        match self.next() {
            Some(Argument::Quoted(bytes)) => Ok(bytes),
            other => Err(self.wrong("a string in single quotes", other)),
        }
    }

    pub fn flag(&mut self) -> Result<bool> {
        self.bare("true or false", |bytes| parsed(&bytes.to_ascii_lowercase()))
    }

    pub fn count(&mut self) -> Result<u32> {
        let read = |bytes: &[u8]| parsed::<i32>(bytes)?.try_into().ok();
        self.bare("a whole number from 0 to 2147483647", read)
    }

    pub fn long(&mut self) -> Result<i64> {
        let read = |bytes: &[u8]| parsed(bytes).filter(|&number| number >= 0);
        self.bare("a whole number from 0 to 9223372036854775807", read)
    }

    pub fn fraction(&mut self) -> Result<f32> {
        self.bare("a number from 0 to 1", parsed)
    }

    pub fn comparison(&mut self) -> Result<Comparison> {
        let op = self.bare("one of <, <=, =, !=, >= and >", CompareOp::from_symbol)?;
        Ok(Comparison { op, comparator: comparator(&self.string()?)? })
    }

    /// Reads items until no argument is left.
    pub fn all<T>(&mut self, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        std::iter::from_fn(|| self.any_left().then(|| read(self))).collect()
    }
}

fn parsed<T: FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

fn split_colon(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = text.iter().position(|&byte| byte == b':')?;
    Some((&text[..colon], &text[colon + 1..]))
}

fn comparator(text: &[u8]) -> Result<Comparator> {
    let illegal = |rule: &str| Error::invalid(format!("comparator {} {rule}", quoted(text)));
    let (kind, operand) =
        split_colon(text).ok_or_else(|| illegal("needs a type, as in 'binary:abc'"))?;
    let regex = |flags, charset| {
        Pattern::new(&String::from_utf8_lossy(operand), Pattern::DOTALL | flags, charset)
    };
    Ok(match kind {
        b"binary" => Comparator::Binary(operand.to_vec()),
        b"binaryprefix" => Comparator::BinaryPrefix(operand.to_vec()),
        b"regexstring" => Comparator::Regex(regex(0, "UTF-8")?),
        b"regexstringnocase" => Comparator::Regex(regex(Pattern::CASE_INSENSITIVE, "UTF-8")?),
        b"regexbytes" => Comparator::Regex(regex(0, "ISO-8859-1")?),
        b"substring" => Comparator::substring(operand),
        b"bitand" => Comparator::Bit(BitOp::And, operand.to_vec()),
        b"bitor" => Comparator::Bit(BitOp::Or, operand.to_vec()),
        b"bitxor" => Comparator::Bit(BitOp::Xor, operand.to_vec()),
        b"null" if operand.is_empty() => Comparator::Null,
        b"null" => return Err(illegal("takes no operand; write 'null:'")),
        b"long" => {
            Comparator::Long(parsed(operand).ok_or_else(|| illegal("needs a 64-bit integer"))?)
        }
        b"bigdecimal" => Comparator::BigDecimal(String::from_utf8_lossy(operand).parse()?),
        b"binarycomponent" => split_colon(operand)
            .and_then(|(offset, value)| {
                Some(Comparator::BinaryComponent { value: value.to_vec(), offset: parsed(offset)? })
            })
            .ok_or_else(|| illegal("must read 'binarycomponent:OFFSET:BYTES'"))?,
        _ => {
            return Err(illegal(
                "has an unknown type; use binary, binaryprefix, regexstring, regexstringnocase, \
                 regexbytes, substring, bitand, bitor, bitxor, null, long, bigdecimal or \
                 binarycomponent",
            ));
        }
    })
}
