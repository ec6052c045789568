//! Writes text from the input to a terminal or a pipe, safely.

use std::{
    borrow::Cow,
    io::{self, BufWriter, ErrorKind, Write},
};

use anstream::{AutoStream, ColorChoice, stream::RawStream};
use anstyle::Style;

/// Whether a terminal would obey `c`, or a YAML reader would not take it as it stands.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// One line, with its control characters as `\uXXXX`.
pub fn escaped(line: &str) -> Cow<'_, str> {
    if !line.contains(is_control) {
        return line.into();
    }
    let escape = |c| if is_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    line.chars().map(escape).collect()
}

pub fn stdout() -> impl Write {
    BufWriter::new(UntilClosed(io::stdout()))
}

/// Lines for people, in colour where the stream and `NO_COLOR` allow it.
pub struct Screen {
    out: Box<dyn Write>,
    colour: bool,
}

impl Screen {
    pub fn on(stream: impl RawStream + 'static) -> Self {
        let colour = AutoStream::choice(&stream) != ColorChoice::Never;
        Self { out: Box::new(BufWriter::new(UntilClosed(stream))), colour }
    }

    pub fn line(&mut self, style: Style, text: &str) -> io::Result<()> {
        let style = if self.colour { style } else { Style::new() };
        writeln!(self.out, "{style}{}{style:#}", escaped(text))
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// A reader such as `head` may leave early. The run goes on, so that the exit code is right.
struct UntilClosed<W>(W);

impl<W: Write> Write for UntilClosed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        unless_closed(self.0.write(bytes), bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        unless_closed(self.0.flush(), ())
    }
}

fn unless_closed<T>(result: io::Result<T>, done: T) -> io::Result<T> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(done),
        result => result,
    }
}
