//! The options of `create` that give a new table its split keys.

use widerow::{Error, Result};

use crate::shell::arguments::Argument;
use crate::wording::quoted;

const MAX_REGIONS: u64 = 100_000;

#[derive(Default)]
pub struct Splits {
    keys: Option<Vec<Vec<u8>>>,
    regions: Option<u64>,
    algorithm: Option<String>,
}

impl Splits {
    pub const OPTIONS: [&str; 4] = ["SPLITS", "SPLITS_FILE", "NUMREGIONS", "SPLITALGO"];

    pub fn set(&mut self, option: Argument) -> Result<()> {
        match option.name.as_str() {
            "SPLITS" => {
                let keys = option.items().into_iter().map(|key| Ok(unescaped(&key.bytes()?)));
                self.keys.get_or_insert_default().extend(keys.collect::<Result<Vec<_>>>()?);
            }
            "SPLITS_FILE" => {
                let path = option.text()?;
                let text = std::fs::File::open(&path).and_then(crate::shell::read_script);
                let text = text.map_err(|error| Error::io(format_args!("read {path}"), error))?;
                let lines = text.split(|byte| b"\r\n".contains(byte)).filter(|l| !l.is_empty());
                self.keys.get_or_insert_default().extend(lines.map(unescaped));
            }
            "NUMREGIONS" => self.regions = Some(option.positive()?),
            _ => self.algorithm = Some(option.text()?),
        }
        Ok(())
    }

    pub fn keys(self) -> Result<Vec<Vec<u8>>> {
        let (regions, algorithm) = match (self.keys, self.regions, self.algorithm) {
            (keys, None, None) => return Ok(keys.unwrap_or_default()),
            (None, Some(regions @ ..=MAX_REGIONS), Some(algorithm)) => (regions, algorithm),
            _ => {
                return Err(Error::invalid(format!(
                    "give either SPLITS, or both NUMREGIONS (at most {MAX_REGIONS}) and SPLITALGO"
                )));
            }
        };
        let (space, key): (u128, fn(u64) -> Vec<u8>) = match algorithm.rsplit('$').next() {
            Some("HexStringSplit") => (1 << 32, |n| format!("{n:08x}").into()),
            Some("DecimalStringSplit") => (100_000_000, |n| format!("{n:08}").into()),
            Some("UniformSplit") => (1 << 64, |n| n.to_be_bytes().into()),
            _ => {
                return Err(Error::invalid(format!(
                    "unknown SPLITALGO {}; use HexStringSplit, DecimalStringSplit or UniformSplit",
                    quoted(&algorithm)
                )));
            }
        };
        let step = (space / u128::from(regions)) as u64;
        Ok((1..regions).map(|region| key(step * region)).collect())
    }
}

/// HBase reads `\xHH` in a split key even between single quotes.
fn unescaped(mut text: &[u8]) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut key = Vec::new();
    while let [first, after @ ..] = text {
        text = if let [b'\\', b'x', high, low, rest @ ..] = text
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            key.push((high * 16 + low) as u8);
            rest
        } else {
            key.push(*first);
            after
        };
    }
    key
}
