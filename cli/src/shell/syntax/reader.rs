//! The parser's place in the text: spaces, words, and mistakes.

use std::collections::HashSet;

use super::{MAX_DEPTH, Mistake};

pub(super) type Parsed<T> = Result<T, Mistake>;

const NOT_RUBY: &str = "this shell is not Ruby: it has commands, variables, \
                        for i in 1..10 do ... end, and \"#{name}\" in strings";

pub(super) struct Parser<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub variables: HashSet<String>,
    /// Open loops and brackets.
    depth: usize,
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a [u8], variables: HashSet<String>) -> Self {
        Parser { text, at: 0, variables, depth: 0 }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    pub fn take_while(&mut self, most: usize, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = self.rest();
        let length = rest.iter().take(most).take_while(|&&byte| wanted(byte)).count();
        self.at += length;
        &rest[..length]
    }

    /// Passes spaces, a comment, and line ends that follow a backslash.
    pub fn skip_spaces(&mut self) {
        loop {
            self.at += match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => 1,
                // Text copied from a web page has no-break spaces.
                [0xC2, 0xA0, ..] | [b'\\', b'\n', _, ..] => 2,
                [b'\\', b'\r', b'\n', _, ..] => 3,
                [b'#', comment @ ..] => 1 + comment.iter().take_while(|&&b| b != b'\n').count(),
                _ => return,
            };
        }
    }

    pub fn skip_lines(&mut self) {
        while self.eat("\n") {}
    }

    /// Passes spaces, and then `symbol` if it is next.
    pub fn eat(&mut self, symbol: &str) -> bool {
        self.skip_spaces();
        let found = self.rest().starts_with(symbol.as_bytes());
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, symbol: &str, wanted: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected(wanted)) }
    }

    /// The name that comes next, or an empty one.
    pub fn peek_word(&mut self) -> &'a str {
        self.skip_spaces();
        let rest = self.rest();
        let word = &rest[..rest.iter().take_while(|&&byte| is_word_byte(byte)).count()];
        let word = str::from_utf8(word).unwrap_or_default();
        if word.starts_with(|c: char| c.is_ascii_digit()) { "" } else { word }
    }

    pub fn word(&mut self) -> &'a str {
        let word = self.peek_word();
        self.at += word.len();
        word
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    /// Runs `test` and comes back.
    pub fn ahead<T>(&mut self, test: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.at;
        let found = test(self);
        self.at = start;
        found
    }

    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.mistake(self.at, super::too_deep()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn mistake(&self, at: usize, message: impl Into<String>) -> Mistake {
        const SHOWN: usize = 60;
        let (before, after) = self.text.split_at(at.min(self.text.trim_ascii_end().len()));
        let in_line = |byte: &&u8| **byte != b'\n';
        let head =
            &before[before.len() - before.iter().rev().take(SHOWN).take_while(in_line).count()..];
        let tail = after[..after.iter().take(SHOWN).take_while(in_line).count()].trim_ascii_end();
        let shown = |text| String::from_utf8_lossy(text).replace('\t', " ");
        let (head, tail) = (shown(head), shown(tail));
        let indent = unicode_width::UnicodeWidthStr::width(head.as_str());
        Mistake {
            line: 1 + before.iter().filter(|&&byte| byte == b'\n').count(),
            message: message.into(),
            excerpt: format!("  {head}{tail}\n  {:indent$}^", ""),
            unfinished: None,
        }
    }

    /// A mistake that more lines could mend.
    pub fn unfinished(&self, at: usize, message: impl Into<String>) -> Mistake {
        Mistake { unfinished: Some(self.depth), ..self.mistake(at, message) }
    }

    pub fn ruby(&self, at: usize, what: &str) -> Mistake {
        self.mistake(at, format!("{what} is not supported; {NOT_RUBY}"))
    }

    /// Explains what stands where `wanted` should be.
    pub fn unexpected(&mut self, wanted: &str) -> Mistake {
        let word = self.peek_word();
        if super::statements::is_ruby_word(word) {
            return self.ruby(self.at, &format!("`{word}`"));
        }
        let next = self.rest().utf8_chunks().next().and_then(|text| text.valid().chars().next());
        match next {
            _ if matches!(self.rest().trim_ascii(), b"" | b"\\") && self.peek() != Some(b'\n') => {
                self.unfinished(self.at, format!("the text ends where {wanted} should be"))
            }
            Some(quote @ ('‘' | '’' | '“' | '”')) => {
                self.mistake(self.at, format!("{quote} is a curly quote; type ' or \" instead"))
            }
            Some('=') if !self.rest().starts_with(b"==") => {
                self.mistake(self.at, format!("expected {wanted}; an option reads NAME => value"))
            }
            Some(operator) if "+-*/%<>=!&|?".contains(operator) => {
                self.ruby(self.at, &format!("the operator {operator}"))
            }
            Some('$' | '@' | '`' | ':') => self.ruby(self.at, "this syntax"),
            _ => self.mistake(self.at, format!("expected {wanted}")),
        }
    }
}
