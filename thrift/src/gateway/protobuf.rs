//! As much of protobuf as filters and REST need: numbered fields that hold a number or bytes.

use widerow_core::{Error, Result};

use crate::wire::{Decoded, Malformed, Protocol, Reader};

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const BYTES: u64 = 2;
const FIXED_32: u64 = 5;

/// What a field holds.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// A varint.
    Number(u64),
    /// Bytes, text, a message or a fixed-width number.
    Bytes(&'a [u8]),
}

/// The fields of a message with their numbers, one at a time.
pub fn fields(bytes: &[u8]) -> impl Iterator<Item = Result<(u64, Value<'_>)>> {
    read_each(bytes, |reader| {
        let tag = reader.varint()?;
        let value = match tag & 7 {
            VARINT => Value::Number(reader.varint()?),
            BYTES => Value::Bytes(reader.binary()?),
            FIXED_64 => Value::Bytes(reader.take(8)?),
            FIXED_32 => Value::Bytes(reader.take(4)?),
            _ => return Err(Malformed::Invalid("an unknown wire type")),
        };
        Ok((tag >> 3, value))
    })
}

/// A parsed message. An absent field reads as zero or empty; of a repeated one the last counts.
pub struct Message<'a>(Vec<(u64, Value<'a>)>);

#[expect(missing_docs, reason = "each reads the field `id` as its name says")]
impl<'a> Message<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        fields(bytes).collect::<Result<_>>().map(Message)
    }

    fn values(&self, id: u64) -> impl Iterator<Item = Value<'a>> {
        self.0.iter().filter(move |field| field.0 == id).map(|field| field.1)
    }

    pub fn has(&self, id: u64) -> bool {
        self.values(id).next().is_some()
    }

    pub fn number(&self, id: u64) -> u64 {
        match self.values(id).last() {
            Some(Value::Number(number)) => number,
            _ => 0,
        }
    }

    pub fn flag(&self, id: u64) -> bool {
        self.number(id) != 0
    }

    /// A repeated number, packed or not.
    pub fn numbers(&self, id: u64) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        for value in self.values(id) {
            match value {
                Value::Number(number) => numbers.push(number),
                Value::Bytes(packed) => {
                    for number in read_each(packed, Reader::varint) {
                        numbers.push(number?);
                    }
                }
            }
        }
        Ok(numbers)
    }

    pub fn repeated(&self, id: u64) -> impl Iterator<Item = &'a [u8]> {
        self.values(id).filter_map(|value| match value {
            Value::Bytes(bytes) => Some(bytes),
            Value::Number(_) => None,
        })
    }

    pub fn bytes(&self, id: u64) -> &'a [u8] {
        self.repeated(id).last().unwrap_or_default()
    }

    pub fn text(&self, id: u64) -> Result<&'a str> {
        str::from_utf8(self.bytes(id)).map_err(|_| damaged())
    }

    pub fn message(&self, id: u64) -> Result<Message<'a>> {
        Message::parse(self.bytes(id))
    }
}

/// Thrift's compact protocol spells numbers and lengths as protobuf does.
fn read_each<'a, T>(
    bytes: &'a [u8],
    read: impl Fn(&mut Reader<'a>) -> Decoded<T>,
) -> impl Iterator<Item = Result<T>> {
    let mut reader = Reader::new(bytes, Protocol::Compact);
    let mut failed = false;
    std::iter::from_fn(move || {
        let next = (!failed && reader.position() < bytes.len()).then(|| read(&mut reader))?;
        failed = next.is_err();
        Some(next.map_err(|_| damaged()))
    })
}

/// The error for bytes that are not the message expected.
pub fn damaged() -> Error {
    Error::invalid("the protobuf message is malformed")
}

/// A message under construction.
#[derive(Default)]
pub struct Builder(Vec<u8>);

#[expect(missing_docs, reason = "each adds the field `id` as its name says")]
impl Builder {
    pub fn new() -> Self {
        Builder::default()
    }

    /// Goes on writing at the end of `bytes`.
    pub fn after(bytes: Vec<u8>) -> Self {
        Builder(bytes)
    }

    pub fn double(self, id: u64, number: f64) -> Self {
        self.varint(id << 3 | FIXED_64).raw(&number.to_le_bytes())
    }

    pub fn number(self, id: u64, number: impl Into<u64>) -> Self {
        self.varint(id << 3 | VARINT).varint(number.into())
    }

    pub fn float(self, id: u64, number: f32) -> Self {
        self.varint(id << 3 | FIXED_32).raw(&number.to_le_bytes())
    }

    pub fn bytes(self, id: u64, bytes: &[u8]) -> Self {
        self.varint(id << 3 | BYTES).varint(bytes.len() as u64).raw(bytes)
    }

    pub fn message(self, id: u64, message: Builder) -> Self {
        self.bytes(id, &message.0)
    }

    pub fn finish(self) -> Vec<u8> {
        self.0
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn varint(mut self, number: u64) -> Self {
        crate::wire::push_varint(&mut self.0, number);
        self
    }
}
