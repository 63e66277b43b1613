//! Results go to standard output, and everything else to standard error.

use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstream::{AutoStream, ColorChoice};
use coreplan::{Color, Error, FileChange, printable};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn color() -> Color {
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never { Color::Off } else { Color::On }
}

pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// A reader that has gone away wants no more, and the exit status still stands.
pub fn written(result: io::Result<()>) -> Result<(), Error> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Text that the library has made fit for a terminal.
pub fn text(text: &str) -> Result<(), Error> {
    written(AutoStream::always(io::stdout().lock()).write_all(text.as_bytes()))
}

/// The content of a file: exact in a pipe, and printable on a terminal.
pub fn document(content: &str) -> Result<(), Error> {
    let mut out = stdout();
    written(match io::stdout().is_terminal() {
        true => content.lines().try_for_each(|line| writeln!(out, "{}", printable(line))),
        false => out.write_all(content.as_bytes()),
    })?;
    written(out.flush())
}

pub fn diffs(changes: &[FileChange]) -> Result<(), Error> {
    changes.iter().try_for_each(|change| document(&change.diff()))
}

pub fn json(value: &impl serde::Serialize) -> Result<(), Error> {
    let mut out = stdout();
    written(serde_json::to_writer_pretty(&mut out, value).map_err(Into::into))?;
    written(out.write_all(b"\n").and_then(|()| out.flush()))
}

/// One line on standard error, such as "assumed: …".
pub fn remark(kind: &str, message: &str) {
    // With standard error closed, there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

/// Text that the library has made fit for a terminal, when standard output holds a document.
pub fn aside(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn assumptions<'a>(all: impl IntoIterator<Item = &'a String>) {
    let mut seen = HashSet::new();
    all.into_iter().filter(|it| seen.insert(*it)).for_each(|assumption| remark("assumed", assumption));
}

pub fn error(error: &Error) {
    remark("error", error.message());
    error.help().into_iter().for_each(|help| remark("help", help));
}
