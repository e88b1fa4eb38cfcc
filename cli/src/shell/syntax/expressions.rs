//! Commands, their arguments, lists and hashes.

use super::reader::{Parsed, Parser};
use super::statements::is_ruby_word;
use super::{Call, Expression, Mistake};
use crate::shell::commands::{self, Command, Subject};
use crate::shell::value::Value;
use crate::wording::closest;

impl Parser<'_> {
    /// At the start of a statement, a command's arguments need no brackets.
    pub fn command_or_value(&mut self) -> Parsed<Expression> {
        self.expression(true)
    }

    pub fn value(&mut self) -> Parsed<Expression> {
        self.expression(false)
    }

    fn expression(&mut self, bare: bool) -> Parsed<Expression> {
        let receiver = self.primary(bare)?;
        if self.peek() != Some(b'.') || self.rest().starts_with(b"..") {
            return Ok(receiver);
        }
        let dot = self.at;
        self.at += 1;
        let name = self.word();
        let may_be_table = matches!(receiver, Expression::Variable(_) | Expression::Call(_));
        let call = match commands::find(name) {
            Some(command) if may_be_table && command.subject == Subject::Table => {
                self.call(command, vec![receiver], bare)?
            }
            _ => {
                let methods = commands::methods();
                return Err(match closest(name, methods).filter(|_| may_be_table) {
                    Some(method) => {
                        self.mistake(dot, format!("a table has no {name}; did you mean {method}?"))
                    }
                    None => self.ruby(dot, &format!("the method .{name}")),
                });
            }
        };
        if self.peek() == Some(b'.') && !self.rest().starts_with(b"..") {
            return Err(self.ruby(self.at, "a chain of methods"));
        }
        Ok(call)
    }

    fn primary(&mut self, bare: bool) -> Parsed<Expression> {
        let word = self.peek_word();
        let start = self.at;
        if !word.is_empty() {
            self.at += word.len();
            return match word {
                "true" | "false" => Ok(Expression::Literal(Value::Bool(word == "true"))),
                "nil" => Ok(Expression::Literal(Value::Nil)),
                _ if self.is_variable(word) => Ok(Expression::Variable(word.to_owned())),
                _ => match commands::find(word) {
                    Some(command) if bare || self.peek() == Some(b'(') || word == "list" => {
                        self.call(command, Vec::new(), bare)
                    }
                    _ => Err(self.unknown_name(start, word, bare)),
                },
            };
        }
        match self.rest() {
            [b'\'', ..] => self.single_quoted(),
            [b'"', ..] => self.double_quoted(),
            [b'0'..=b'9', ..] | [b'-' | b'+', b'0'..=b'9', ..] => self.number(),
            [b'[', ..] => self.bracketed("]").map(Expression::List),
            [b'{', ..] => match &mut self.bracketed("}")?[..] {
                [] => Ok(Expression::Hash(Vec::new())),
                [Expression::Hash(entries)] => Ok(Expression::Hash(std::mem::take(entries))),
                _ => Err(self.mistake(start, "braces hold options: {NAME => value, ...}")),
            },
            [b'(', ..] if self.is_range_in_brackets() => {
                Err(self.ruby(start, "a range outside a for"))
            }
            [b'(', ..] => self.nested(|parser| {
                parser.at += 1;
                let inner = parser.command_or_value()?;
                parser.expect(")", "a closing )").map(|()| inner)
            }),
            _ => Err(self.unexpected(if bare { "a command" } else { "a value" })),
        }
    }

    fn is_range_in_brackets(&self) -> bool {
        self.rest()[1..].iter().find(|byte| !byte.is_ascii_alphanumeric()) == Some(&b'.')
            && self.rest().windows(2).take(24).any(|pair| pair == b"..")
    }

    /// As in Ruby, `count 't'` is still the command after `count = 1`.
    fn is_variable(&mut self, word: &str) -> bool {
        let has_argument = |parser: &mut Self| {
            parser.skip_spaces();
            matches!(parser.peek(), Some(b'\'' | b'"' | b'('))
                || !matches!(parser.peek_word(), "" | "do" | "end")
        };
        self.variables.contains(word)
            && !(commands::find(word).is_some() && self.ahead(has_argument))
    }

    fn unknown_name(&self, start: usize, word: &str, is_command: bool) -> Mistake {
        if is_ruby_word(word) {
            return self.ruby(start, &format!("`{word}`"));
        }
        let message = if word == "end" {
            "this end closes no for".to_owned()
        } else if self.peek() == Some(b':') && !is_command {
            format!("write an option as {word} => value, and put a column in quotes")
        } else if !is_command {
            format!("{word} is not a variable; for the text, write '{word}'")
        } else if let Some(why) = commands::why_absent(word) {
            format!("{word} is not supported: {why}")
        } else {
            let known = commands::names().chain(self.variables.iter().map(String::as_str));
            match closest(word, known) {
                Some(known) => format!("unknown command {word}; did you mean {known}?"),
                None => format!("unknown command {word}; \"help\" lists the commands"),
            }
        };
        self.mistake(start, message)
    }

    fn call(
        &mut self,
        command: &'static Command,
        mut arguments: Vec<Expression>,
        bare: bool,
    ) -> Parsed<Expression> {
        if self.peek() == Some(b'(') || (bare && self.ahead(|parser| parser.eat("("))) {
            self.skip_spaces();
            arguments.extend(self.bracketed(")")?);
        } else if bare && !self.at_statement_end() && !matches!(self.peek(), Some(b')' | b'.')) {
            let word = self.peek_word();
            if command.subject == Subject::Command && !word.is_empty() {
                arguments.push(Expression::Literal(Value::text(self.word())));
            } else {
                arguments.extend(self.sequence(None)?);
            }
        }
        Ok(Expression::Call(Call { command, arguments, answer: None }))
    }

    /// The items between the bracket that comes next and `close`.
    fn bracketed(&mut self, close: &str) -> Parsed<Vec<Expression>> {
        self.nested(|parser| {
            parser.at += 1;
            parser.sequence(Some(close))
        })
    }

    /// Values with commas between them. Each run of `NAME => value` is one hash.
    fn sequence(&mut self, close: Option<&str>) -> Parsed<Vec<Expression>> {
        let mut items = Vec::new();
        let mut entries = Vec::new();
        loop {
            self.skip_lines();
            if close.is_some_and(|close| self.eat(close)) {
                break;
            }
            let item = self.option_name().map_or_else(|| self.value(), Ok)?;
            if self.eat("=>") {
                self.skip_lines();
                entries.push((item, self.value()?));
            } else {
                items.extend(hash_of(&mut entries));
                items.push(item);
            }
            if close.is_some() {
                self.skip_lines();
            }
            if !self.eat(",") {
                if let Some(close) = close {
                    self.expect(close, &format!("a comma or {close}"))?;
                }
                break;
            }
        }
        items.extend(hash_of(&mut entries));
        Ok(items)
    }

    /// A bare word before `=>` stands for itself. Before `=`, it is left for a better message.
    fn option_name(&mut self) -> Option<Expression> {
        let word = self.peek_word();
        let is_variable = self.variables.contains(word) && word != word.to_ascii_uppercase();
        let is_name = self.ahead(|parser| !parser.word().is_empty() && parser.eat("="));
        (is_name && !is_variable).then(|| Expression::Literal(Value::text(self.word())))
    }
}

fn hash_of(entries: &mut Vec<(Expression, Expression)>) -> Option<Expression> {
    (!entries.is_empty()).then(|| Expression::Hash(std::mem::take(entries)))
}
