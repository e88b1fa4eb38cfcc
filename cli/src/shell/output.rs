//! Everything the shell prints passes through here, where control characters are escaped.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};

use unicode_width::UnicodeWidthChar;
use widerow::{Error, Escaped, Result};

use crate::wording::is_control;

/// Below this, two columns would be unreadable.
const NARROWEST: usize = 20;

pub(super) struct Output {
    stdout: BufWriter<Stdout>,
    /// The terminal's width, if it is one.
    width: Option<usize>,
    closed: bool,
}

impl Output {
    pub fn new() -> Self {
        Output { stdout: BufWriter::new(io::stdout()), width: None, closed: false }
    }

    /// Whether the reader has gone away.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    pub fn line(&mut self, text: impl Display) -> Result<()> {
        let written = writeln!(self.stdout, "{}", harmless(&text.to_string()));
        self.check(written)?;
        if self.width.is_some() { self.flush() } else { Ok(()) }
    }

    pub fn lines(&mut self, text: &str) -> Result<()> {
        text.lines().try_for_each(|line| self.line(line))
    }

    /// Starts a table of two columns, as wide as the terminal is now.
    pub fn header(&mut self, left: &str, right: &str) -> Result<()> {
        let size = terminal_size::terminal_size_of(io::stdout());
        self.width = size.map(|size| usize::from(size.0.0)).filter(|&width| width >= NARROWEST);
        let pad = self.width.map_or(0, |width| width / 4);
        self.line(format_args!("{left:pad$}  {right}"))
    }

    pub fn row(&mut self, left: &str, right: &str) -> Result<()> {
        match self.width {
            None => self.line(format_args!(" {left} {right}")),
            Some(width) => side_by_side(&harmless(left), &harmless(right), width)
                .try_for_each(|l| self.line(l)),
        }
    }

    pub fn footer(&mut self, rows: impl Display) -> Result<()> {
        self.line(format_args!("{rows} row(s)"))
    }

    pub fn flush(&mut self) -> Result<()> {
        let flushed = self.stdout.flush();
        self.check(flushed)
    }

    fn check(&mut self, written: io::Result<()>) -> Result<()> {
        written.map_err(|error| {
            self.closed |= error.kind() == io::ErrorKind::BrokenPipe;
            Error::io("write to standard output", error)
        })
    }
}

fn harmless(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    let shown = |c: char| match is_control(c) {
        true => Escaped(c.to_string().as_bytes()).to_string(),
        false => c.to_string(),
    };
    text.chars().map(shown).collect()
}

/// HBase's layout: a quarter of the width on the left, and both columns cut hard.
fn side_by_side<'a>(
    mut left: &'a str,
    mut right: &'a str,
    width: usize,
) -> impl Iterator<Item = String> {
    let left_width = width / 4;
    std::iter::from_fn(move || {
        (!left.is_empty() || !right.is_empty()).then(|| {
            let (left, spare) = cut(&mut left, left_width);
            let (right, _) = cut(&mut right, width - left_width - 2);
            format!(" {left}{:spare$} {right}", "")
        })
    })
}

/// Takes what fits in `room` terminal columns, and returns it with the room left over.
fn cut<'a>(text: &mut &'a str, mut room: usize) -> (&'a str, usize) {
    let too_wide = |c: char| room.checked_sub(c.width().unwrap_or(0)).map(|r| room = r).is_none();
    let head;
    (head, *text) = text.split_at(text.find(too_wide).unwrap_or(text.len()));
    (head, room)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_columns_wrap_by_their_width_on_screen() {
        let lines = Vec::from_iter(side_by_side("東京都港区", "column=d:a, value=0123456789", 20));
        assert_eq!(lines, [" 東京  column=d:a, v", " 都港  alue=01234567", " 区    89"]);
    }
}
