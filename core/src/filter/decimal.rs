//! Exact decimals, as far as comparing them goes.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::str::FromStr;

use smallvec::SmallVec;

use crate::model::text::quoted;
use crate::{Error, Result};

/// Finding the digits takes quadratic time, so longer values are not read as numbers.
const MAX_STORED: usize = 1024;
const BILLION: u64 = 1_000_000_000;

/// A decimal of any precision: `0.digits` times ten to the power `exponent`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decimal {
    negative: bool,
    /// With no zero at either end, and so empty for zero.
    digits: String,
    exponent: i64,
}

impl Decimal {
    /// Reads HBase's stored form: a four-byte scale, then a two's complement integer.
    pub fn from_bytes(bytes: &[u8]) -> Result<Decimal> {
        let mut digits = String::new();
        let (negative, exponent) = decode(bytes, &mut digits).ok_or_else(|| {
            Error::invalid(format!("a BigDecimal has 5 to {MAX_STORED} bytes, not {}", bytes.len()))
        })?;
        Ok(Decimal::new(negative, &digits, exponent))
    }

    fn new(negative: bool, digits: &str, exponent: i64) -> Decimal {
        let significant = digits.trim_start_matches('0');
        let exponent = exponent - (digits.len() - significant.len()) as i64;
        match significant.trim_end_matches('0') {
            "" => Decimal { negative: false, digits: String::new(), exponent: 0 },
            digits => Decimal { negative, digits: digits.to_owned(), exponent },
        }
    }

    /// How the number in `stored` compares with this one.
    pub(super) fn compare_stored(&self, stored: &[u8], digits: &mut String) -> Option<Ordering> {
        let (negative, exponent) = decode(stored, digits)?;
        let digits = digits.trim_end_matches('0');
        let sign = |negative, digits: &str| if negative { -1 } else { digits.len().min(1) as i8 };
        let size = (exponent, digits).cmp(&(self.exponent, &self.digits));
        Some(match (sign(negative, digits), sign(self.negative, &self.digits)) {
            (1, 1) => size,
            (-1, -1) => size.reverse(),
            (left, right) => left.cmp(&right),
        })
    }
}

/// Writes the digits, with no leading zero; returns whether it is negative, and the exponent.
fn decode(bytes: &[u8], digits: &mut String) -> Option<(bool, i64)> {
    let (scale, integer) = bytes.split_first_chunk().filter(|_| bytes.len() <= MAX_STORED)?;
    let negative = *integer.first()? >= 0x80;
    let mut billions = SmallVec::<[u32; 16]>::new();
    for (index, &byte) in integer.iter().enumerate() {
        let last = index + 1 == integer.len();
        let mut carry = if negative { u64::from(!byte) + u64::from(last) } else { byte.into() };
        for limb in &mut billions {
            carry += u64::from(*limb) << 8;
            *limb = (carry % BILLION) as u32;
            carry /= BILLION;
        }
        billions.extend((carry > 0).then_some(carry as u32));
    }
    digits.clear();
    for limb in billions.iter().rev() {
        let width = if digits.is_empty() { 0 } else { 9 };
        write!(digits, "{limb:0width$}").ok()?;
    }
    Some((negative, digits.len() as i64 - i64::from(i32::from_be_bytes(*scale))))
}

impl FromStr for Decimal {
    type Err = Error;

    fn from_str(text: &str) -> Result<Decimal> {
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = [whole, fraction].concat();
        let legal = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        match power.parse::<i64>() {
            Ok(power) if legal && power.unsigned_abs() < 1 << 40 => {
                Ok(Decimal::new(text.starts_with('-'), &digits, whole.len() as i64 + power))
            }
            _ => Err(Error::invalid(format!("{} is not a decimal", quoted(text.as_bytes())))),
        }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.negative { "-" } else { "" };
        let digits = if self.digits.is_empty() { "0" } else { &self.digits };
        write!(f, "{sign}{digits}e{}", self.exponent - self.digits.len() as i64)
    }
}
