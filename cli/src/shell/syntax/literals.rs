//! Strings and numbers, by Ruby's rules, and times as `scan` prints them.

use super::reader::{Parsed, Parser, is_word_byte};
use super::{Expression, Piece};
use crate::shell::value::Value;

const UNCLOSED: &str = "this string has no closing quote";

impl Parser<'_> {
    /// Only `\\` and `\'` are escapes.
    pub fn single_quoted(&mut self) -> Parsed<Expression> {
        let start = self.at;
        self.at += 1;
        let mut text = Vec::new();
        loop {
            let (byte, length) = match *self.rest() {
                [] => return Err(self.unfinished(start, UNCLOSED)),
                [b'\'', ..] => break,
                [b'\\', byte @ (b'\\' | b'\''), ..] | [b'\r', byte @ b'\n', ..] => (byte, 2),
                [byte, ..] => (byte, 1),
            };
            text.push(byte);
            self.at += length;
        }
        self.at += 1;
        Ok(Expression::Literal(Value::Text(text)))
    }

    pub fn double_quoted(&mut self) -> Parsed<Expression> {
        let start = self.at;
        self.at += 1;
        let (mut pieces, mut text) = (Vec::new(), Vec::new());
        loop {
            match *self.rest() {
                [] | [b'\\'] => return Err(self.unfinished(start, UNCLOSED)),
                [b'"', ..] => break,
                [b'\\', ..] => self.escape(&mut text)?,
                [b'#', b'{', ..] => {
                    pieces.extend([Piece::Bytes(std::mem::take(&mut text)), self.interpolation()?]);
                }
                [b'\r', b'\n', ..] => self.at += 1,
                [byte, ..] => {
                    text.push(byte);
                    self.at += 1;
                }
            }
        }
        self.at += 1;
        if pieces.is_empty() {
            return Ok(Expression::Literal(Value::Text(text)));
        }
        pieces.push(Piece::Bytes(text));
        Ok(Expression::Text(pieces))
    }

    fn interpolation(&mut self) -> Parsed<Piece> {
        let start = self.at;
        self.at += 2;
        let name = self.word();
        if name.is_empty() || !self.eat("}") {
            return Err(self.ruby(start, "an expression inside #{}"));
        }
        if !self.variables.contains(name) {
            let message = format!("{name} is not a variable; for the text itself, write \\#{{");
            return Err(self.mistake(start, message));
        }
        Ok(Piece::Variable(name.to_owned()))
    }

    fn escape(&mut self, text: &mut Vec<u8>) -> Parsed<()> {
        let start = self.at;
        let letter = self.rest().get(1).copied().unwrap_or_default();
        self.at += 2;
        match letter {
            b'x' => match self.digits(16, 1, 2) {
                Some(byte) => text.push(byte as u8),
                None => return Err(self.mistake(start, "\\x needs one or two hex digits")),
            },
            b'0'..=b'7' => {
                self.at -= 1;
                text.extend(self.digits(8, 1, 3).map(|byte| byte as u8));
            }
            b'u' => {
                let code = match self.take_while(1, |byte| byte == b'{') {
                    [] => self.digits(16, 4, 4),
                    _ => self.digits(16, 1, 6).filter(|_| self.eat("}")),
                };
                let Some(c) = code.and_then(char::from_u32) else {
                    return Err(self.mistake(start, "\\u needs a character's code, as in \\u00E9"));
                };
                text.extend(c.to_string().bytes());
            }
            b'c' | b'C' | b'M' => {
                return Err(self.mistake(start, "write a byte as \\xHH, and a backslash as \\\\"));
            }
            b'\r' => drop(self.take_while(1, |byte| byte == b'\n')),
            b'\n' => {}
            _ => {
                let known = b"abtnvfres".iter().position(|&known| known == letter);
                text.push(known.map_or(letter, |at| b"\x07\x08\t\n\x0B\x0C\r\x1B "[at]));
            }
        }
        Ok(())
    }

    fn digits(&mut self, radix: u32, least: usize, most: usize) -> Option<u32> {
        let digits = self.take_while(most, |byte| char::from(byte).is_digit(radix));
        let digits = str::from_utf8(digits).ok().filter(|digits| digits.len() >= least)?;
        u32::from_str_radix(digits, radix).ok()
    }

    pub fn number(&mut self) -> Parsed<Expression> {
        let start = self.at;
        if let [_, _, _, _, b'-', _, _, b'-', _, _, b'T', ..] = self.rest() {
            let time =
                self.take_while(40, |byte| byte.is_ascii_digit() || b"-+:.TZ".contains(&byte));
            return Ok(Expression::Literal(Value::text(time)));
        }
        let negative = self.take_while(1, |byte| b"+-".contains(&byte)) == b"-";
        let digits = String::from_utf8_lossy(self.take_while(usize::MAX, is_word_byte));
        let digits = digits.replace('_', "");
        let fraction = matches!(self.rest(), [b'.', b'0'..=b'9', ..]);
        if fraction {
            self.at += 1;
            self.take_while(usize::MAX, is_word_byte);
        }
        let written = String::from_utf8_lossy(&self.text[start..self.at]);
        let sign = if negative { "-" } else { "" };
        let number = match digits.strip_prefix("0x") {
            // A fraction is only ever stored, and Ruby would print this one just as it is written.
            _ if written.parse().is_ok_and(|x: f64| fraction && format!("{x:?}") == written) => {
                return Ok(Expression::Literal(Value::text(&*written)));
            }
            _ if fraction => None,
            Some(hex) => i64::from_str_radix(&format!("{sign}{hex}"), 16).ok(),
            // Ruby reads 010 as eight, which nobody means.
            None => (format!("{sign}{digits}").parse().ok())
                .filter(|number: &i64| !digits.starts_with('0') || number.unsigned_abs() < 8),
        };
        number.map(|number| Expression::Literal(Value::Integer(number))).ok_or_else(|| {
            self.mistake(start, "this is not a plain 64-bit number; put it in quotes to keep it")
        })
    }
}
