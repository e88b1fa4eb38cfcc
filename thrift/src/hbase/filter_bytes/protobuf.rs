//! As much of protobuf as filters need: numbered fields that hold a number or bytes.

use widerow_core::{Error, Result};

use crate::wire::{Decoded, Malformed, Protocol, Reader};

const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const BYTES: u64 = 2;
const FIXED_32: u64 = 5;

#[derive(Clone, Copy)]
enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

/// A parsed message. An absent field reads as zero or empty; of a repeated one the last counts.
pub(super) struct Message<'a>(Vec<(u64, Value<'a>)>);

impl<'a> Message<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let field = |reader: &mut Reader<'a>| {
            let tag = reader.varint()?;
            let value = match tag & 7 {
                VARINT => Value::Number(reader.varint()?),
                BYTES => Value::Bytes(reader.binary()?),
                FIXED_64 => Value::Bytes(reader.take(8)?),
                FIXED_32 => Value::Bytes(reader.take(4)?),
                _ => return Err(Malformed::Invalid("an unknown wire type")),
            };
            Ok((tag >> 3, value))
        };
        read_all(bytes, field).map(Message)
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
                Value::Bytes(packed) => numbers.extend(read_all(packed, Reader::varint)?),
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
fn read_all<'a, T>(
    bytes: &'a [u8],
    read: impl Fn(&mut Reader<'a>) -> Decoded<T>,
) -> Result<Vec<T>> {
    let mut reader = Reader::new(bytes, Protocol::Compact);
    let mut all = Vec::new();
    while reader.position() < bytes.len() {
        all.push(read(&mut reader).map_err(|_| damaged())?);
    }
    Ok(all)
}

pub(super) fn damaged() -> Error {
    Error::invalid("filterBytes is not one of HBase's protobuf filters; text goes in filterString")
}

/// A message under construction.
pub(super) struct Builder(Vec<u8>);

impl Builder {
    pub fn new() -> Self {
        Builder(Vec::new())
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
