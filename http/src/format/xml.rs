//! Reading XML as a series of steps, and writing text into it.

use std::borrow::Cow;
use std::fmt::Display;

use quick_xml::escape::{escape, resolve_xml_entity};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use widerow_core::{Error, Result};

pub const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
/// No model is half as deep.
const MAX_DEPTH: usize = 16;

pub enum Step<'a> {
    Open(&'a str, Tag<'a>),
    /// The innermost open element ends, having held this text since its last child.
    Close(&'a str),
}

pub struct Tag<'a>(&'a BytesStart<'a>);

impl<'a> Tag<'a> {
    /// The attributes, without those that belong to XML itself.
    pub fn attributes(&self) -> impl Iterator<Item = Result<(&'a str, Cow<'a, str>)>> {
        let read = self.0.attributes().map(|attribute| {
            let attribute = attribute.map_err(malformed)?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(malformed)?;
            Ok((attribute.key.0, value))
        });
        read.filter(|pair| !pair.as_ref().is_ok_and(|(name, _)| name.starts_with("xml")))
    }
}

/// Visits what lies in the element `root`, itself included, with the depth of each step.
pub fn walk(
    body: &[u8],
    root: &str,
    mut visit: impl FnMut(usize, Step<'_>) -> Result<()>,
) -> Result<()> {
    let mut reader = Reader::from_str(str::from_utf8(body).map_err(malformed)?);
    reader.config_mut().expand_empty_elements = true;
    let (mut depth, mut opened, mut text) = (0, false, String::new());
    loop {
        match reader.read_event().map_err(malformed)? {
            Event::Start(start) => {
                let name = start.local_name();
                if depth == 0 && (opened || name.as_ref() != root) {
                    return Err(malformed(format!("it must be one <{root}> element")));
                } else if depth == MAX_DEPTH {
                    return Err(malformed("it nests too deeply"));
                }
                visit(depth, Step::Open(name.as_ref(), Tag(&start)))?;
                (depth, opened) = (depth + 1, true);
                text.clear();
            }
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                visit(depth, Step::Close(&text))?;
                text.clear();
            }
            Event::Text(part) => text.push_str(&part),
            Event::CData(part) => text.push_str(&part),
            Event::GeneralRef(name) => match name.resolve_char_ref().map_err(malformed)? {
                Some(character) => text.push(character),
                None => {
                    text += resolve_xml_entity(&name).ok_or_else(|| malformed("unknown entity"))?
                }
            },
            Event::DocType(_) => return Err(malformed("it may have no DOCTYPE")),
            Event::Eof if depth > 0 || !opened => return Err(malformed("it ends too soon")),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

pub fn malformed(cause: impl Display) -> Error {
    Error::invalid(format!("the XML is malformed: {:.300}", cause.to_string()))
}

/// `text` fit for an attribute or an element. What XML cannot hold becomes U+FFFD.
pub fn quote(text: &str) -> String {
    let illegal = |c| matches!(c, '\0'..='\x08' | '\x0B' | '\x0C' | '\x0E'..='\x1F' | '\u{FFFE}' | '\u{FFFF}');
    let escaped = escape(text.replace(illegal, "\u{FFFD}")).into_owned();
    escaped.replace('\t', "&#9;").replace('\n', "&#10;").replace('\r', "&#13;")
}

/// Whether `name` can be an attribute's, and means nothing to XML itself.
pub fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && !name.starts_with("xml")
}
