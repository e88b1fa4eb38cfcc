//! The filter language: HBase's, and a text form of our own for what only its Java API reaches.

mod arguments;
mod parser;
mod printer;
mod terms;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::Filter;
use crate::limits::{self, MAX_FILTER};
use crate::{Error, Result};

impl Filter {
    /// Reads the filter language. Quoted strings may hold any bytes.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Filter> {
        limits::check_size("the filter", text.as_ref().len(), MAX_FILTER)?;
        let filter = parser::parse(text.as_ref())?;
        filter.validate()?;
        Ok(filter)
    }

    /// The text that [`Filter::parse`] reads as this filter. A list of fewer than two filters has
    /// no text of its own, and is written as a filter that does the same.
    pub fn to_text(&self) -> Result<Vec<u8>> {
        Ok(self.print()?.text)
    }

    /// Like [`Filter::to_text`], but fails with [`crate::ErrorKind::Unsupported`], naming the
    /// part, unless Apache HBase's own parser accepts the text.
    pub fn to_hbase_text(&self) -> Result<Vec<u8>> {
        let printed = self.print()?;
        match printed.extension {
            None => Ok(printed.text),
            Some(name) => Err(Error::unsupported(format!(
                "Apache HBase's filter language has no {name}; leave it out or use a widerow server"
            ))),
        }
    }

    fn print(&self) -> Result<printer::Printer> {
        self.validate()?;
        let mut printer = printer::Printer::default();
        printer.filter(self);
        limits::check_size("the filter", printer.text.len(), MAX_FILTER)?;
        Ok(printer)
    }
}

impl std::str::FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Filter> {
        Filter::parse(text)
    }
}

// Going through the text holds a filter from the network to the parser's limits.
impl Serialize for Filter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_text().map_err(ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Filter {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Filter, D::Error> {
        Filter::parse(serde_bytes::ByteBuf::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
