//! HBase's converters: how stored bytes are shown, as in `'d:visits:toLong'`.

use widerow::{Error, Escaped, Result};

use crate::wording::{closest, quoted};

/// `None` for bytes that are not of its type.
type Show = fn(&[u8]) -> Option<String>;

const CONVERTERS: &[(&str, Show)] = &[
    ("toStringBinary", |_| None),
    ("toString", |bytes| {
        let chunks = bytes.utf8_chunks();
        Some(chunks.map(|chunk| format!("{}{}", chunk.valid(), Escaped(chunk.invalid()))).collect())
    }),
    ("toLong", |bytes| Some(i64::from_be_bytes(bytes.try_into().ok()?).to_string())),
    ("toInt", |bytes| Some(i32::from_be_bytes(bytes.try_into().ok()?).to_string())),
    ("toShort", |bytes| Some(i16::from_be_bytes(bytes.try_into().ok()?).to_string())),
    ("toDouble", |bytes| Some(format!("{:?}", f64::from_be_bytes(bytes.try_into().ok()?)))),
    ("toFloat", |bytes| Some(format!("{:?}", f32::from_be_bytes(bytes.try_into().ok()?)))),
    ("toBoolean", |bytes| Some((u8::from_be_bytes(bytes.try_into().ok()?) != 0).to_string())),
    ("toHex", |bytes| Some(bytes.iter().map(|byte| format!("{byte:02x}")).collect())),
];

pub(super) const BYTES_CLASS: &str = "org.apache.hadoop.hbase.util.Bytes";

#[derive(Clone, Copy)]
pub(super) struct Converter(Show);

impl Converter {
    pub const ESCAPED: Converter = Converter(CONVERTERS[0].1);

    /// Reads `toLong` or `c(org.apache.hadoop.hbase.util.Bytes).toLong`.
    pub fn named(name: &str) -> Result<Converter> {
        let method = name.strip_prefix(&format!("c({BYTES_CLASS}).")).unwrap_or(name);
        let found = CONVERTERS.iter().find(|known| known.0 == method);
        found.map(|known| Converter(known.1)).ok_or_else(|| {
            let names = CONVERTERS.iter().map(|known| known.0);
            let hint = match closest(method, names.clone()) {
                Some(name) => format!("did you mean {name}?"),
                None => format!("use one of {}", Vec::from_iter(names).join(", ")),
            };
            Error::invalid(format!("unknown converter {}; {hint}", quoted(name)))
        })
    }

    /// Splits `family:qualifier:converter`. Anything else after a second colon is the qualifier's.
    pub fn split(column: &[u8]) -> Result<(&[u8], Option<Converter>)> {
        let last_colon = column.iter().rposition(|&byte| byte == b':');
        let Some(at) = last_colon.filter(|&at| column[..at].contains(&b':')) else {
            return Ok((column, None));
        };
        let name = String::from_utf8_lossy(&column[at + 1..]);
        match Converter::named(&name) {
            Ok(converter) => Ok((&column[..at], Some(converter))),
            Err(unknown) if name.starts_with("c(") => Err(unknown),
            Err(_) => Ok((column, None)),
        }
    }

    /// Bytes of another type, such as three under `toLong`, are shown escaped.
    pub fn show(self, bytes: &[u8]) -> String {
        self.0(bytes).unwrap_or_else(|| Escaped(bytes).to_string())
    }
}
