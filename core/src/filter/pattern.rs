//! Regular expressions in Java's syntax, matched in time linear in the input.

use std::fmt;
use std::sync::Arc;

use regex_automata::meta::Regex;

use super::java_regex;
use crate::limits::{self, MAX_FILTER};
use crate::model::text::quoted;
use crate::{Error, Result};

/// The most memory that one pattern's automaton may take.
const MAX_AUTOMATON: usize = 4 << 20;

/// A compiled regular expression. Clones share it.
#[derive(Clone)]
pub struct Pattern(Arc<Compiled>);

struct Compiled {
    source: String,
    latin1: bool,
    regex: Regex,
}

impl Pattern {
    /// Java's `Pattern.CASE_INSENSITIVE`.
    pub const CASE_INSENSITIVE: u32 = 2;
    /// Java's `Pattern.DOTALL`, which is HBase's default.
    pub const DOTALL: u32 = 32;
    const LITERAL: u32 = 16;
    /// The flags that Java can also write inside a pattern, DOTALL apart.
    const LETTERS: [(u32, char); 6] =
        [(1, 'd'), (2, 'i'), (4, 'x'), (8, 'm'), (64, 'u'), (256, 'U')];

    /// Compiles `pattern` with the `flags` of `java.util.regex.Pattern`. Stored bytes are read in
    /// `charset`: UTF-8, or ISO-8859-1 to match any byte by its value.
    pub fn new(pattern: &str, flags: u32, charset: &str) -> Result<Pattern> {
        limits::check_size("the regular expression", pattern.len(), MAX_FILTER)?;
        let latin1 = match charset.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "UTF8" => false,
            "ISO88591" | "LATIN1" => true,
            _ => {
                let charset = quoted(charset.as_bytes());
                let message =
                    format!("charset {charset} is not supported; use UTF-8 or ISO-8859-1");
                return Err(Error::unsupported(message));
            }
        };
        let source = with_flags(pattern, flags)?;
        let illegal = |problem: &dyn fmt::Display| {
            Error::invalid(format!("regular expression {}: {problem}", quoted(pattern.as_bytes())))
        };
        let translated = java_regex::translate(&source).map_err(|problem| illegal(&problem))?;
        let config = Regex::config().nfa_size_limit(Some(MAX_AUTOMATON));
        let regex = Regex::builder().configure(config).build(&translated).map_err(|error| {
            // The last line gives the cause; those above quote the translation, not the user's text.
            let syntax = error.syntax_error().map(|syntax| syntax.to_string());
            illegal(&match syntax.as_deref().and_then(|text| text.rsplit_once("error: ")) {
                Some((_, cause)) => cause,
                None => "it compiles to more than the limit of 4 MiB; repeat less",
            })
        })?;
        Ok(Pattern(Arc::new(Compiled { source, latin1, regex })))
    }

    /// The pattern with its flags written into it, for compiling with [`Pattern::DOTALL`] alone.
    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// Whether stored bytes are read as ISO-8859-1 rather than UTF-8.
    pub fn is_latin1(&self) -> bool {
        self.0.latin1
    }

    pub(super) fn memory(&self) -> usize {
        self.0.regex.memory_usage()
    }

    pub(super) fn is_found(&self, stored: &[u8], decoded: &mut String) -> bool {
        let Compiled { latin1, regex, .. } = &*self.0;
        if stored.is_ascii() {
            return regex.is_match(stored);
        }
        decoded.clear();
        if *latin1 {
            decoded.extend(stored.iter().copied().map(char::from));
        } else {
            for chunk in stored.utf8_chunks() {
                decoded.push_str(chunk.valid());
                decoded.extend(chunk.invalid().first().map(|_| char::REPLACEMENT_CHARACTER));
            }
        }
        regex.is_match(decoded.as_str())
    }
}

fn with_flags(pattern: &str, flags: u32) -> Result<String> {
    let known = Pattern::LETTERS.iter().map(|(bit, _)| bit).sum::<u32>();
    if flags & !(known | Pattern::DOTALL | Pattern::LITERAL) != 0 {
        return Err(Error::unsupported(format!(
            "regular expression flags {flags} hold CANON_EQ or an unknown flag; leave it out"
        )));
    }
    let set = Pattern::LETTERS.iter().filter(|(bit, _)| flags & bit != 0);
    let mut letters: String = set.map(|(_, letter)| letter).collect();
    if flags & Pattern::DOTALL == 0 {
        letters.push_str("-s");
    }
    let prefix = if letters.is_empty() { letters } else { format!("(?{letters})") };
    Ok(match flags & Pattern::LITERAL {
        0 => prefix + pattern,
        _ => format!(r"{prefix}\Q{}\E", pattern.replace(r"\E", r"\E\\E\Q")),
    })
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Pattern) -> bool {
        (self.source(), self.is_latin1()) == (other.source(), other.is_latin1())
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.source()).finish()
    }
}
