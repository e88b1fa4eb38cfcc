//! Scripts, assignments and loops.

use super::reader::{Parsed, Parser};
use super::{Expression, Items, Statement};

/// Words that show that a script needs real Ruby.
const RUBY_WORDS: &[&str] = &[
    "File",
    "Java",
    "Time",
    "and",
    "begin",
    "break",
    "case",
    "class",
    "def",
    "else",
    "elsif",
    "if",
    "import",
    "include",
    "java",
    "java_import",
    "lambda",
    "load",
    "loop",
    "module",
    "next",
    "not",
    "or",
    "org",
    "print",
    "printf",
    "raise",
    "rand",
    "require",
    "rescue",
    "return",
    "sleep",
    "system",
    "unless",
    "until",
    "while",
    "Bytes",
    "ARGV",
    "ENV",
];

pub(super) fn is_ruby_word(word: &str) -> bool {
    RUBY_WORDS.contains(&word)
}

impl Parser<'_> {
    pub fn script(mut self) -> Parsed<Vec<(usize, Statement)>> {
        let mut statements = Vec::new();
        let (mut line, mut counted) = (1, 0);
        while self.skip_to_statement() {
            line += self.text[counted..self.at].iter().filter(|&&byte| byte == b'\n').count();
            counted = self.at;
            statements.push((line, self.statement()?));
        }
        Ok(statements)
    }

    /// Returns whether there is more text.
    fn skip_to_statement(&mut self) -> bool {
        while self.eat("\n") || self.eat(";") {}
        self.peek().is_some()
    }

    pub fn at_statement_end(&mut self) -> bool {
        self.peek_word() == "end" || matches!(self.peek(), None | Some(b'\n' | b';'))
    }

    fn statement(&mut self) -> Parsed<Statement> {
        let start = self.at;
        let assigns = |parser: &mut Self| {
            !parser.word().is_empty() && parser.eat("=") && !parser.eat("=") && !parser.eat(">")
        };
        let mut statement = if self.eat_word("for") {
            self.nested(|parser| parser.for_loop(start))?
        } else if self.ahead(assigns) {
            let name = self.word().to_owned();
            self.eat("=");
            self.skip_lines();
            let value = self.command_or_value()?;
            self.variables.insert(name.clone());
            Statement::Assign(name, value)
        } else {
            Statement::Evaluate(self.command_or_value()?)
        };
        if !self.at_statement_end() {
            return Err(self.unexpected("a comma or the end of the line"));
        }
        if let Statement::Evaluate(Expression::Call(call)) = &mut statement
            && call.command.asks()
        {
            call.answer = self.answer();
        }
        Ok(statement)
    }

    /// HBase reads the answer to `drop_all` from its input, so scripts put it on the next line.
    fn answer(&mut self) -> Option<bool> {
        let (answer, end) = self.ahead(|parser| {
            parser.skip_to_statement();
            let answer = crate::shell::commands::yes_or_no(parser.word());
            (answer.filter(|_| parser.at_statement_end()), parser.at)
        });
        answer.inspect(|_| self.at = end)
    }

    fn for_loop(&mut self, start: usize) -> Parsed<Statement> {
        let name = self.word().to_owned();
        if name.is_empty() || !self.eat_word("in") {
            return Err(self.mistake(self.at, "a loop reads: for i in 1..10 do ... end"));
        }
        let items = self.items()?;
        self.variables.insert(name.clone());
        if !self.eat_word("do") && !self.at_statement_end() {
            return Err(self.unexpected("do"));
        }
        let mut body = Vec::new();
        while self.skip_to_statement() {
            if self.eat_word("end") {
                return Ok(Statement::For(name, items, body));
            }
            body.push(self.statement()?);
        }
        Err(self.unfinished(start, "this for has no end"))
    }

    fn items(&mut self) -> Parsed<Items> {
        let bracketed = self.eat("(");
        let first = self.value()?;
        let items = match self.eat("..") {
            true => Items::Range { first, with_last: !self.eat("."), last: self.value()? },
            false => Items::List(first),
        };
        if bracketed {
            self.expect(")", "a closing )")?;
        }
        Ok(items)
    }
}
