//! Opens the query logs that the user names.

use std::fs::File;
use std::io::{self, Read};

use coreplan::traffic::{LogReader, Traffic};
use coreplan::{Error, Project};
use encoding_rs_io::DecodeReaderBytes;

use crate::decode;
use crate::progress::Stage;

/// Refuses to read both a log and a configuration from standard input.
pub fn refuse_shared_input(logs: &[String], paths: &[String]) -> Result<(), Error> {
    let has_input = |paths: &[String]| paths.iter().any(|path| path == "-");
    if has_input(logs) && has_input(paths) {
        let error = Error::new("standard input cannot hold both the configuration and the log");
        return Err(error.with_help("put one in a file"));
    }
    Ok(())
}

/// The queries of all the `logs`, whose lines may have the formats that `projects` name.
pub fn read(logs: &[String], projects: &[&Project]) -> Result<Traffic, Error> {
    let mut reader = LogReader::new(projects);
    let stage = Stage::start(logs.len());
    for path in logs {
        let name = if path == "-" { "standard input" } else { path };
        reader.read(name, open(path)?)?;
        if let Some(stage) = &stage {
            stage.advance();
        }
    }
    Ok(reader.finish())
}

/// A file of any size, or standard input for `-`. One in UTF-16, as PowerShell's `>` writes it, is read as UTF-8.
pub fn open(path: &str) -> Result<impl Read + use<>, Error> {
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path).map_err(|error| decode::unreadable(path, &error))?)
    };
    Ok(DecodeReaderBytes::new(source))
}
