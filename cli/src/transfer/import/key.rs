//! `--key`: one column, or a template of several, such as `{city}#{id:08}`.

use std::str::FromStr;

use widerow::{Error, Result, limits};

use crate::transfer::KEY;
use crate::wording::quoted;

#[derive(Clone)]
pub(super) struct KeyTemplate {
    /// Each column, with the text that stands before it.
    parts: Vec<(String, Part)>,
    ending: String,
    /// Whether the key is simply one column, which then need not be stored again.
    pub is_plain: bool,
}

#[derive(Clone)]
struct Part {
    name: String,
    padding: Padding,
}

#[derive(Clone, Copy)]
enum Padding {
    None,
    Zeros(usize),
    Spaces(usize),
}

impl Default for KeyTemplate {
    fn default() -> Self {
        KeyTemplate::plain(KEY)
    }
}

impl FromStr for KeyTemplate {
    type Err = Error;

    fn from_str(mut rest: &str) -> Result<Self> {
        if !rest.contains('{') {
            return Ok(KeyTemplate::plain(rest));
        }
        let malformed =
            || Error::invalid("a template reads '{city}#{id:08}', with {{ and }} for real braces");
        let (mut parts, mut text) = (Vec::new(), String::new());
        while let Some(brace) = rest.find(['{', '}']) {
            text.push_str(&rest[..brace]);
            rest = &rest[brace..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                text.push_str(&rest[..1]);
                rest = &rest[2..];
                continue;
            }
            let inside;
            (inside, rest) =
                rest.strip_prefix('{').and_then(|r| r.split_once('}')).ok_or_else(malformed)?;
            parts.push((std::mem::take(&mut text), Part::parse(inside).ok_or_else(malformed)?));
        }
        if parts.is_empty() {
            return Err(malformed());
        }
        Ok(KeyTemplate { parts, ending: text + rest, is_plain: false })
    }
}

impl Part {
    fn parse(text: &str) -> Option<Part> {
        let split = text.rsplit_once(':').filter(|(_, w)| w.bytes().all(|b| b.is_ascii_digit()));
        let (name, width) = split.unwrap_or((text, ""));
        let padding = match width.parse().ok().filter(|&width| width <= limits::MAX_ROW_KEY) {
            _ if width.is_empty() => Padding::None,
            size if width.starts_with('0') => Padding::Zeros(size?),
            size => Padding::Spaces(size?),
        };
        (!name.is_empty()).then(|| Part { name: name.to_owned(), padding })
    }

    /// A value that does not fit would sort in the wrong place.
    fn write(&self, value: &[u8], key: &mut Vec<u8>) -> Result<()> {
        let misfit = |why: &str| {
            Err(Error::invalid(format!("{} is {}, {why}", quoted(&self.name), quoted(value))))
        };
        match self.padding {
            Padding::None => key.extend_from_slice(value),
            Padding::Zeros(_) if value.is_empty() || !value.iter().all(u8::is_ascii_digit) => {
                return misfit("but padding with zeros needs digits only");
            }
            Padding::Zeros(width) | Padding::Spaces(width) if value.len() > width => {
                return misfit(&format!("which is wider than {width}; give --key a larger width"));
            }
            Padding::Zeros(width) => {
                key.resize(key.len() + width - value.len(), b'0');
                key.extend_from_slice(value);
            }
            Padding::Spaces(width) => {
                key.extend_from_slice(value);
                key.resize(key.len() + width - value.len(), b' ');
            }
        }
        Ok(())
    }
}

impl KeyTemplate {
    pub fn plain(name: &str) -> Self {
        let parts = vec![(String::new(), Part { name: name.to_owned(), padding: Padding::None })];
        KeyTemplate { parts, ending: String::new(), is_plain: true }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(_, part)| part.name.as_str())
    }

    /// Replaces `key` with the key made from `values`, which are in the order of the names.
    pub fn write<'a>(
        &self,
        values: impl Iterator<Item = &'a [u8]>,
        key: &mut Vec<u8>,
    ) -> Result<()> {
        key.clear();
        let mut blank = true;
        for ((before, part), value) in self.parts.iter().zip(values) {
            key.extend_from_slice(before.as_bytes());
            part.write(value, key)?;
            blank &= value.is_empty();
        }
        key.extend_from_slice(self.ending.as_bytes());
        if blank {
            let name = quoted(self.names().next().unwrap_or_default());
            return Err(Error::invalid(format!("{name} is empty, so the row has no key")));
        }
        Ok(())
    }
}

/// Whether two names differ at most in letter case and in the spaces around them.
pub(super) fn same_name(written: &[u8], wanted: &str) -> bool {
    let folded = |name: &str| name.trim().to_lowercase();
    str::from_utf8(written).is_ok_and(|written| folded(written) == folded(wanted))
}

/// The position of the name `wanted`: spelt exactly so, or else in the only other spelling there is.
pub(super) fn position<'a>(
    names: impl Iterator<Item = &'a [u8]> + Clone,
    wanted: &str,
) -> Result<Option<usize>> {
    if let Some(exact) = names.clone().position(|name| name == wanted.as_bytes()) {
        return Ok(Some(exact));
    }
    let mut alike = names.enumerate().filter(|(_, name)| same_name(name, wanted));
    match (alike.next(), alike.next()) {
        (Some((_, one)), Some((_, other))) => Err(Error::invalid(format!(
            "{} could mean {} or {}; write it exactly",
            quoted(wanted),
            quoted(one),
            quoted(other)
        ))),
        (only, _) => Ok(only.map(|(at, _)| at)),
    }
}
