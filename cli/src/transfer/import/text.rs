//! A file's text: decoded, and with its beginning open to inspection.

use std::io::{self, Cursor, Read};
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8};
use widerow::{Error, Result, limits};

use crate::transfer::decoded;
use crate::wording::quoted;

/// The header and the delimiter are looked for in this much.
const HEAD_BYTES: u64 = 256 << 10;
/// The longest record. It bounds the memory that a lost quote or line break can take.
pub(super) const MAX_RECORD: usize = limits::MAX_REQUEST;

#[derive(Clone, Copy)]
pub(super) enum Charset {
    Utf8,
    Binary,
    Other(&'static Encoding),
}

impl FromStr for Charset {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match Encoding::for_label_no_replacement(name.as_bytes()) {
            Some(encoding) if encoding == UTF_8 => Ok(Charset::Utf8),
            Some(encoding) => Ok(Charset::Other(encoding)),
            None if name == "binary" => Ok(Charset::Binary),
            None => Err(Error::invalid("use a name such as utf-8, windows-1252 or utf-16le")),
        }
    }
}

impl Charset {
    /// Fails if a decoded record was not in this encoding.
    pub fn check(self, record: &[u8]) -> Result<()> {
        match self {
            Charset::Utf8 => utf8(record).map(drop),
            Charset::Other(encoding) if utf8(record)?.contains(char::REPLACEMENT_CHARACTER) => Err(
                Error::invalid(format!("it is not {}; give another --encoding", encoding.name())),
            ),
            Charset::Other(_) | Charset::Binary => Ok(()),
        }
    }
}

pub(super) fn utf8(record: &[u8]) -> Result<&str> {
    str::from_utf8(record).map_err(|error| {
        Error::invalid(format!(
            "{} is not UTF-8; name the file's encoding, as in --encoding windows-1252",
            quoted(&record[error.valid_up_to().saturating_sub(20)..])
        ))
    })
}

pub(super) fn read_error(cause: impl Into<io::Error>) -> Error {
    Error::io("read the file", cause.into())
}

pub(super) struct Text(io::Chain<Cursor<Vec<u8>>, Box<dyn Read + Send>>);

impl Text {
    pub fn new(input: impl Read + Send + 'static, charset: Charset) -> Result<Text> {
        let mut rest: Box<dyn Read + Send> = match charset {
            Charset::Utf8 => Box::new(decoded(input, None)),
            Charset::Other(encoding) => Box::new(decoded(input, Some(encoding))),
            Charset::Binary => Box::new(input),
        };
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(read_error)?;
        if (head.len() as u64) < HEAD_BYTES {
            // A terminal would wait for a second end of file.
            rest = Box::new(io::empty());
        }
        Ok(Text(Cursor::new(head).chain(rest)))
    }

    pub fn head(&self) -> &[u8] {
        self.0.get_ref().0.get_ref()
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}
