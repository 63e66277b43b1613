//! Results go to standard output, and everything else to standard error.

use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstream::{AutoStream, ColorChoice};
use coreplan::Error;
use coreplan::change::FileChange;
use coreplan::text::{Color, printable};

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
    written(match io::stdout().is_terminal() {
        true => content
            .lines()
            .try_for_each(|line| writeln!(out, "{}", printable(line))),
        false => out.write_all(content.as_bytes()),
    })?;
    written(out.flush())
}

/// Masks the secrets in changes that are shown and not made.
pub fn mask(changes: &mut [FileChange], mask: impl Fn(&str) -> String) {
    for change in changes.iter_mut() {
        (change.before, change.after) = (mask(&change.before), mask(&change.after));
    }
}

/// Diffs are for reading, so they are made printable in a pipe too, which may be a CI log.
/// Lines are masked after they are compared, so that a changed secret shows as a change.
pub fn diffs(changes: &[FileChange], mask: impl Fn(&str) -> String) -> Result<(), Error> {
    let line = |line: &str| {
        let words = line
            .strip_suffix('\n')
            .map_or(line, |rest| rest.strip_suffix('\r').unwrap_or(rest));
        format!("{}{}", printable(&mask(words)), &line[words.len()..])
    };
    let named = |change: &FileChange| {
        FileChange::new(&printable(&change.file), &change.before, &change.after)
    };
    text(
        &changes
            .iter()
            .map(|change| {
                named(change)
                    .diff()
                    .split_inclusive('\n')
                    .map(line)
                    .collect::<String>()
            })
            .collect::<String>(),
    )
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
    for help in error.help().into_iter() {
        remark("help", help);
    }
}
