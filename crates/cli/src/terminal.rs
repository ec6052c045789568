//! Writes text from the input to a terminal or a pipe, safely.

use std::{
    io::{self, BufWriter, ErrorKind, Write},
    process::ExitCode,
};

use anstream::{AutoStream, ColorChoice, stream::RawStream};
use anstyle::Style;

use crate::escape::escaped;

/// Prints `error`, and gives the exit code for bad input or usage.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    // If standard error is gone too, the exit code is all that is left.
    let _ = writeln!(io::stderr(), "error: {}", escaped(&format!("{error:#}")));
    ExitCode::from(2)
}

/// Standard output, which its reader may close early.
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
