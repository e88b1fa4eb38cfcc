//! Rewrites a Java regular expression in the syntax of Rust's regex crates.
//!
//! The two look alike and differ quietly: Java's classes and case folding are ASCII, and its `$`
//! also matches before a final line end. So nothing is passed through unread. Flags are applied
//! here, and every literal is written as a code point.

use std::mem;
use std::str::Chars;

type Result<T> = std::result::Result<T, String>;

const LINE_ENDS: &str = r"\n\r\x{85}\x{2028}\x{2029}";
const MAX_CLASS_DEPTH: usize = 64;

/// Java's POSIX classes: the name, its ASCII members, and its members under the flag `U`.
const POSIX: &[(&str, &str, &str)] = &[
    ("Lower", "a-z", r"\p{Lowercase}"),
    ("Upper", "A-Z", r"\p{Uppercase}"),
    ("ASCII", "[:ascii:]", "[:ascii:]"),
    ("Alpha", "[:alpha:]", r"\p{Alphabetic}"),
    ("Digit", "0-9", r"\d"),
    ("Alnum", "[:alnum:]", r"\p{Alphabetic}\d"),
    ("Punct", "[:punct:]", r"\p{P}"),
    ("Graph", "[:graph:]", r"[^\s\p{Cc}\p{Cn}]"),
    ("Print", "[:print:]", r"[^\p{Zl}\p{Zp}\p{Cc}\p{Cn}]"),
    ("Blank", "[:blank:]", r"\t\p{Zs}"),
    ("Cntrl", "[:cntrl:]", r"\p{Cc}"),
    ("XDigit", "[:xdigit:]", r"\d\p{Hex_Digit}"),
    ("Space", "[:space:]", r"\s"),
];

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    unicode_case: bool,
    unicode_classes: bool,
    dot_all: bool,
    multiline: bool,
    unix_lines: bool,
    comments: bool,
}

enum Token {
    /// A character that was escaped or quoted.
    Literal(char),
    /// A character that may be syntax.
    Plain(char),
    /// A set of characters, already translated.
    Class(String),
    /// Any other escape, already translated.
    Other(String),
}

struct Translator<'a> {
    rest: Chars<'a>,
    flags: Flags,
    /// The flags to go back to as each open group closes.
    outer: Vec<Flags>,
    quoting: bool,
}

/// Translates a pattern that Java would compile with DOTALL, or says what is wrong with it.
pub(super) fn translate(source: &str) -> Result<String> {
    let flags = Flags { dot_all: true, ..Flags::default() };
    let mut translator = Translator { rest: source.chars(), flags, outer: vec![], quoting: false };
    let mut out = String::new();
    while let Some(token) = translator.token()? {
        out += &translator.item(token)?;
    }
    Ok(out)
}

fn refused<T>(what: &str) -> Result<T> {
    Err(format!("{what} is not supported, since matching must take linear time; rewrite it"))
}

impl<'a> Translator<'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest.as_str().strip_prefix(text).map(|rest| self.rest = rest.chars()).is_some()
    }

    fn until(&mut self, end: char) -> Result<&'a str> {
        let split = self.rest.as_str().split_once(end);
        let (inside, rest) = split.ok_or_else(|| format!("a closing {end} is missing"))?;
        self.rest = rest.chars();
        Ok(inside)
    }

    fn token(&mut self) -> Result<Option<Token>> {
        loop {
            if self.eat(if self.quoting { r"\E" } else { r"\Q" }) {
                self.quoting = !self.quoting;
                continue;
            }
            return Ok(Some(match self.rest.next() {
                None => return Ok(None),
                Some(c) if self.quoting => Token::Literal(c),
                Some(' ' | '\t'..='\r') if self.flags.comments => continue,
                Some('#') if self.flags.comments => {
                    self.rest.find(|&c| c == '\n');
                    continue;
                }
                Some('\\') => self.escape()?,
                Some(c) => Token::Plain(c),
            }));
        }
    }

    fn item(&mut self, token: Token) -> Result<String> {
        let flags = self.flags;
        let lines = if flags.unix_lines { "m" } else { "mR" };
        Ok(match token {
            Token::Plain('(') => self.group()?.to_owned(),
            Token::Plain(')') => {
                self.flags = self.outer.pop().ok_or("a ) closes no group")?;
                ")".to_owned()
            }
            Token::Plain('|') => "|".to_owned(),
            Token::Plain('[') => self.class(0).map(|class| self.folded(class))?,
            Token::Plain('.') if flags.dot_all => "(?s:.)".to_owned(),
            Token::Plain('.') if flags.unix_lines => r"[^\n]".to_owned(),
            Token::Plain('.') => format!("[^{LINE_ENDS}]"),
            Token::Plain(c @ ('^' | '$')) if flags.multiline => format!("(?{lines}:{c})"),
            Token::Plain('^') => r"\A".to_owned(),
            Token::Plain('$') => self.end_of_text(),
            Token::Plain(c @ ('*' | '+' | '?' | '{')) => self.quantifier(c)?,
            Token::Plain(c) | Token::Literal(c) if flags.ignore_case => {
                self.folded(format!("[{}]", self.range(c, c)))
            }
            Token::Plain(c) | Token::Literal(c) => code_point(c),
            Token::Class(text) | Token::Other(text) => text,
        })
    }

    /// With no lookahead the final line end is consumed, which a search cannot tell apart unless
    /// the pattern goes on to match that line end too.
    fn end_of_text(&self) -> String {
        let ends =
            if self.flags.unix_lines { r"\n".into() } else { format!(r"\r\n|[{LINE_ENDS}]") };
        format!(r"(?:(?:{ends})?\z)")
    }

    fn folded(&self, class: String) -> String {
        if self.flags.ignore_case && self.flags.unicode_case {
            format!("(?i:{class})")
        } else {
            class
        }
    }

    /// The inside of a class for `low` to `high`, and their other ASCII case if that is ignored.
    fn range(&self, low: char, high: char) -> String {
        let mut out = format!("{}-{}", code_point(low), code_point(high));
        for (first, last) in [('a', 'z'), ('A', 'Z')] {
            let (from, to) = (low.max(first), high.min(last));
            if self.flags.ignore_case && from <= to {
                out.extend([char::from(from as u8 ^ 0x20), '-', char::from(to as u8 ^ 0x20)]);
            }
        }
        out
    }

    fn quantifier(&mut self, first: char) -> Result<String> {
        let text = if first == '{' { format!("{{{}}}", self.until('}')?) } else { first.into() };
        if first == '{' && !text[1..].starts_with(|c: char| c.is_ascii_digit()) {
            return Err(r"a { starts no repetition; write \{ to match it".to_owned());
        }
        if self.eat("+") {
            return refused("a possessive quantifier");
        }
        // Whether a match exists does not depend on how greedy the search is.
        self.eat("?");
        Ok(text)
    }

    fn group(&mut self) -> Result<&'static str> {
        let before = self.flags;
        if self.eat("?=") || self.eat("?!") {
            return refused("lookahead");
        } else if self.eat("?<=") || self.eat("?<!") {
            return refused("lookbehind");
        } else if self.eat("?>") {
            return refused("an atomic group");
        } else if self.eat("?<") {
            self.until('>')?;
        } else if self.eat("?") && self.inline_flags()? == ')' {
            return Ok("");
        }
        self.outer.push(before);
        Ok("(?:")
    }

    /// Applies the letters after `(?`, and returns the `)` or `:` that ends them.
    fn inline_flags(&mut self) -> Result<char> {
        let (flags, mut on) = (&mut self.flags, true);
        loop {
            match self.rest.next().ok_or("a closing ) is missing")? {
                end @ (')' | ':') => return Ok(end),
                '-' => on = false,
                'i' => flags.ignore_case = on,
                'u' => flags.unicode_case = on,
                'U' => (flags.unicode_classes, flags.unicode_case) = (on, on),
                's' => flags.dot_all = on,
                'm' => flags.multiline = on,
                'd' => flags.unix_lines = on,
                'x' => flags.comments = on,
                other => return Err(format!("(?{other} is not a flag or group that Java knows")),
            }
        }
    }

    fn class(&mut self, depth: usize) -> Result<String> {
        if depth == MAX_CLASS_DEPTH {
            return Err(format!("classes nest past the limit of {MAX_CLASS_DEPTH} levels"));
        }
        let mut out = String::from(if self.eat("^") { "[^" } else { "[" });
        let mut first = true;
        loop {
            let first = mem::take(&mut first);
            out += &match self.token()?.ok_or("a closing ] is missing")? {
                Token::Plain(']') if !first => return Ok(out + "]"),
                Token::Plain('[') => self.class(depth + 1)?,
                Token::Plain('&') if self.eat("&") => "&&".to_owned(),
                Token::Plain(low) | Token::Literal(low) => {
                    let high = self.range_end()?.unwrap_or(low);
                    self.range(low, high)
                }
                Token::Class(class) => class,
                Token::Other(_) => return Err("a class holds an anchor".to_owned()),
            };
        }
    }

    fn range_end(&mut self) -> Result<Option<char>> {
        let rest = self.rest.as_str();
        if self.quoting || rest.starts_with("-]") || rest.starts_with("-[") || !self.eat("-") {
            return Ok(None);
        }
        match self.token()? {
            Some(Token::Plain(high) | Token::Literal(high)) => Ok(Some(high)),
            _ => Err("a range must end in a character".to_owned()),
        }
    }

    fn escape(&mut self) -> Result<Token> {
        let letter = self.rest.next().ok_or("it ends in a backslash")?;
        let unicode = self.flags.unicode_classes;
        let class = |members: &str| {
            let not = if letter.is_ascii_uppercase() { "^" } else { "" };
            Token::Class(format!("[{not}{members}]"))
        };
        Ok(match letter {
            'd' | 'D' => class(if unicode { r"\d" } else { "0-9" }),
            'w' | 'W' => class(if unicode { r"\w" } else { "[:word:]" }),
            's' | 'S' => class(if unicode { r"\s" } else { "[:space:]" }),
            'h' | 'H' => class(r"\t\p{Zs}\x{180E}"),
            'v' | 'V' => class(&format!(r"\x0B\f{LINE_ENDS}")),
            'p' | 'P' => class(&self.property()?),
            'R' => Token::Other(format!(r"(?:\r\n|[\x0B\f{LINE_ENDS}])")),
            'A' | 'z' | 'b' | 'B' => Token::Other(format!(r"(?:\{letter})")),
            // Only the first match is sought, so the previous one ended at the start.
            'G' => Token::Other(r"\A".to_owned()),
            'Z' => Token::Other(self.end_of_text()),
            '1'..='9' | 'k' => return refused("a backreference"),
            _ => Token::Literal(self.escaped_char(letter)?),
        })
    }

    fn escaped_char(&mut self, letter: char) -> Result<char> {
        let code = match letter {
            't' => Some(0x09),
            'n' => Some(0x0A),
            'r' => Some(0x0D),
            'f' => Some(0x0C),
            'a' => Some(0x07),
            'e' => Some(0x1B),
            'c' => self.rest.next().map(|c| u32::from(c) ^ 0x40),
            '0' => {
                let longest = if self.rest.as_str() < "4" { 3 } else { 2 };
                (1..=longest).rev().find_map(|count| self.digits(count, 8))
            }
            'x' if self.eat("{") => u32::from_str_radix(self.until('}')?, 16).ok(),
            'x' => self.digits(2, 16),
            'u' => match self.digits(4, 16) {
                Some(high @ 0xD800..0xDC00) if self.eat(r"\u") => self
                    .digits(4, 16)
                    .and_then(|low| char::decode_utf16([high as u16, low as u16]).next()?.ok())
                    .map(u32::from),
                code => code,
            },
            _ if letter.is_ascii_alphabetic() => {
                return Err(format!(r"\{letter} is not supported"));
            }
            _ => Some(letter.into()),
        };
        code.and_then(char::from_u32).ok_or_else(|| format!(r"a \{letter} escape is malformed"))
    }

    fn digits(&mut self, count: usize, radix: u32) -> Option<u32> {
        let (digits, rest) = self.rest.as_str().split_at_checked(count)?;
        let code = digits.chars().try_fold(0, |code, c| Some(code * radix + c.to_digit(radix)?))?;
        self.rest = rest.chars();
        Some(code)
    }

    fn property(&mut self) -> Result<String> {
        let name = match self.rest.next().ok_or(r"\p needs a name")? {
            '{' => self.until('}')?.to_owned(),
            letter => letter.into(),
        };
        let bare = name.strip_prefix("Is");
        let unicode = self.flags.unicode_classes || bare.is_some();
        let name = match bare.unwrap_or(&name) {
            "Lower" | "Upper" if self.flags.ignore_case => "Alpha",
            "Ll" | "Lu" | "Lt" if self.flags.ignore_case => "LC",
            "javaLowerCase" => "Lowercase",
            "javaUpperCase" => "Uppercase",
            "javaLetter" => "L",
            "javaDigit" => "Nd",
            name => name,
        };
        match POSIX.iter().find(|(known, ..)| *known == name) {
            Some(&(_, ascii, wide)) => Ok(if unicode { wide } else { ascii }.to_owned()),
            None if bare.is_none() && ["In", "java", "bl"].iter().any(|p| name.starts_with(p)) => {
                Err(format!(r"\p{{{name}}} is not supported; use a script, category or range"))
            }
            None => Ok(format!(r"\p{{{name}}}")),
        }
    }
}

fn code_point(c: char) -> String {
    format!(r"\x{{{:X}}}", u32::from(c))
}
