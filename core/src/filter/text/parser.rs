//! The grammar. Parentheses bind first, then `SKIP` and `WHILE`, then `AND`, then `OR`.

use std::fmt::Display;

use super::arguments::{Argument, Arguments};
use super::terms;
use crate::filter::validate::{Budget, too_deep};
use crate::limits::MAX_FILTER_DEPTH;
use crate::model::text::quoted;
use crate::{Error, Filter, Result};

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    budget: Budget,
}

/// How many groups, and how many of `SKIP` and `WHILE`, enclose a place in the text.
#[derive(Clone, Copy, Default)]
struct Nesting {
    groups: usize,
    prefixes: usize,
}

pub(super) fn parse(text: &[u8]) -> Result<Filter> {
    let mut parser = Parser { text, at: 0, budget: Budget::default() };
    let filter = parser.any(Nesting::default())?;
    match parser.peek() {
        None => Ok(filter),
        Some(b')') => Err(parser.error(parser.at, "Mismatched parenthesis: this ) closes nothing")),
        Some(_) => Err(parser.error(parser.at, "expected AND or OR, in capitals")),
    }
}

fn list(mut filters: Vec<Filter>, combine: fn(Vec<Filter>) -> Filter) -> Filter {
    if filters.len() == 1 { filters.remove(0) } else { combine(filters) }
}

impl<'a> Parser<'a> {
    fn error(&self, at: usize, problem: impl Display) -> Error {
        let place = match &self.text[at..] {
            [] => "its end".to_owned(),
            rest => quoted(&rest[..rest.len().min(40)]),
        };
        Error::invalid(format!("Incorrect filter string at byte {at} ({place}): {problem}"))
    }

    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let rest = &self.text[self.at..];
        let count = rest.iter().take_while(|byte| wanted(byte)).count();
        self.at += count;
        &rest[..count]
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.take_while(u8::is_ascii_whitespace);
        self.text.get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn word(&mut self) -> &'a [u8] {
        self.peek();
        self.take_while(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte))
    }

    fn keyword(&mut self, keyword: &[u8]) -> bool {
        let before = self.at;
        let found = self.word() == keyword;
        if !found {
            self.at = before;
        }
        found
    }

    fn any(&mut self, nesting: Nesting) -> Result<Filter> {
        let mut alternatives = Vec::new();
        loop {
            let mut all = vec![self.operand(nesting)?];
            while self.keyword(b"AND") {
                all.push(self.operand(nesting)?);
            }
            alternatives.push(list(all, Filter::And));
            if !self.keyword(b"OR") {
                return Ok(list(alternatives, Filter::Or));
            }
        }
    }

    fn operand(&mut self, nesting: Nesting) -> Result<Filter> {
        self.peek();
        let start = self.at;
        if nesting.groups.max(nesting.prefixes) > MAX_FILTER_DEPTH {
            return Err(self.error(start, too_deep()));
        }
        if self.eat(b'(') {
            let filter = self.any(Nesting { groups: nesting.groups + 1, ..nesting })?;
            return match self.eat(b')') {
                true => Ok(filter),
                false => Err(self.error(self.at, "expected AND, OR or a closing parenthesis")),
            };
        }
        let wrap = match self.word() {
            b"SKIP" => Filter::Skip,
            b"WHILE" => Filter::While,
            b"" | b"AND" | b"OR" => {
                return Err(self.error(start, "expected a filter, such as PrefixFilter('a')"));
            }
            name => return self.term(start, name),
        };
        Ok(wrap(Box::new(self.operand(Nesting { prefixes: nesting.prefixes + 1, ..nesting })?)))
    }

    fn term(&mut self, start: usize, name: &[u8]) -> Result<Filter> {
        if !self.eat(b'(') {
            return Err(self.error(start, "a filter's name must be followed by parentheses"));
        }
        let mut arguments = Vec::new();
        let separates = |byte: &u8| byte.is_ascii_whitespace() || *byte == b',';
        loop {
            self.take_while(separates);
            arguments.push(match self.peek() {
                None => return Err(self.error(start, "its closing parenthesis is missing")),
                Some(b')') => break,
                Some(b'\'') => Argument::Quoted(self.string()?),
                Some(_) => Argument::Bare(self.take_while(|b| !separates(b) && *b != b')')),
            });
        }
        self.at += 1;
        // Checking each term as it is read stops a run of costly patterns early.
        terms::build(name, Arguments::new(arguments))
            .and_then(|filter| self.budget.add(&filter).map(|()| filter))
            .map_err(|error| self.error(start, error))
    }

    fn string(&mut self) -> Result<Vec<u8>> {
        let start = self.at;
        let mut bytes = Vec::new();
        loop {
            self.at += 1;
            bytes.extend_from_slice(self.take_while(|&byte| byte != b'\''));
            if self.at == self.text.len() {
                return Err(self.error(start, "this quote is never closed; write '' for a quote"));
            }
            self.at += 1;
            if self.text.get(self.at) != Some(&b'\'') {
                return Ok(bytes);
            }
            bytes.push(b'\'');
        }
    }
}
