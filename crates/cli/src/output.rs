//! Results go to standard output, and everything else to standard error.

use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstream::{AutoStream, ColorChoice};
use coreplan::change::FileChange;
use coreplan::text::{Color, printable};
use coreplan::{Error, Project};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// Follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn color() -> Color {
    if AutoStream::choice(&io::stdout()) == ColorChoice::Never {
        Color::Off
    } else {
        Color::On
    }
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
    if io::stdout().is_terminal() {
        for line in content.lines() {
            written(writeln!(out, "{}", printable(line)))?;
        }
    } else {
        written(out.write_all(content.as_bytes()))?;
    }
    written(out.flush())
}

/// Prints a project's changes as diffs. They are for reading, so they are made printable in a pipe too, which may be a CI log.
pub fn diffs(project: &Project, changes: &[FileChange]) -> Result<(), Error> {
    let mut out = String::new();
    for preview in project.preview(changes) {
        let file = printable(&preview.change.file);
        out += &format!("--- {file}\n+++ {file}\n");
        for line in preview.hunks.lines() {
            out += &printable(line);
            out.push('\n');
        }
    }
    text(&out)
}

/// A project's changes as JSON reports give them, with only the lines that change and no secrets.
pub fn changed_lines(project: &Project, changes: &[FileChange]) -> Vec<FileChange> {
    project
        .preview(changes)
        .into_iter()
        .map(|preview| preview.change)
        .collect()
}

/// What could steer a terminal or a CI runner can stand only in strings, where an escape changes no value.
pub fn json(value: &impl serde::Serialize) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(value)
        .map_err(|error| Error::new(format!("cannot write JSON: {error}")))?;
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        let opens_command =
            character == '[' && (escaped.ends_with("##") || escaped.ends_with("##vso"));
        if opens_command || character > '~' && printable(&character.to_string()).starts_with('\\') {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    text(&(escaped + "\n"))
}

/// One line on standard error, such as "assumed: …".
pub fn remark(kind: &str, message: &str) {
    // With standard error closed, there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(message));
}

/// A line on standard error for each changed file, such as "wrote: Corefile".
pub fn files(kind: &str, changes: &[FileChange]) {
    for change in changes {
        remark(kind, &change.file);
    }
}

/// Text that the library has made fit for a terminal, when standard output holds a document.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub fn assumptions<'a>(all: impl IntoIterator<Item = &'a String>) {
    let mut seen = HashSet::new();
    for assumption in all
        .into_iter()
        .filter(|assumption| seen.insert(*assumption))
    {
        remark("assumed", assumption);
    }
}

pub fn error(error: &Error) {
    remark("error", error.message());
    if let Some(help) = error.help() {
        remark("help", help);
    }
}
