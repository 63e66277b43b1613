//! Finds configurations in files that are held in memory.
#![allow(dead_code, reason = "each test file uses some of these")]

use std::sync::Arc;

use coreplan_sources::{Configuration, Files, MemoryFiles, Settings, discover};
use coreplan_syntax::Grade;
use serde_json::Value;

/// `settings` has the fields of [`Settings`].
pub fn all(files: &[(&str, &str)], settings: Value) -> Vec<Configuration> {
    let settings: Settings = serde_json::from_value(settings).unwrap();
    let paths: Vec<String> = files.iter().map(|(path, _)| path.to_string()).collect();
    let files: Arc<dyn Files> = Arc::new(files.iter().copied().collect::<MemoryFiles>());
    discover(&files, &paths, &settings).unwrap().configurations
}

pub fn one(files: &[(&str, &str)], settings: Value) -> Configuration {
    let mut found = all(files, settings);
    assert_eq!(found.len(), 1, "{files:?}");
    found.remove(0)
}

/// The text as it is, and as Windows saves it.
pub fn as_saved(text: &str) -> [String; 2] {
    [
        text.into(),
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
    ]
}

/// The user's own text under each diagnostic of `grade`.
pub fn marked(configuration: &Configuration, grade: Grade) -> Vec<String> {
    let servers = configuration.load();
    let spans = servers
        .diagnostics
        .iter()
        .filter(|it| it.grade == grade)
        .map(|it| it.span);
    let places = spans.map(|span| {
        configuration
            .container
            .located(&servers.sources[span.source].path)
            .unwrap()
            .place(span.range())
    });
    places
        .map(|place| place.content()[place.range.clone()].replace('\r', ""))
        .collect()
}

/// The keys of its server blocks, with their ports.
pub fn zones(configuration: &Configuration) -> Vec<String> {
    configuration
        .load()
        .blocks
        .iter()
        .flat_map(|block| &block.keys)
        .map(ToString::to_string)
        .collect()
}

/// The file after the first `old` in its Corefile has become `new`.
pub fn rewritten(name: &str, file: &str, old: &str, new: &str) -> String {
    let text = one(&[(name, file)], serde_json::json!({})).text();
    let at = text.content().find(old).unwrap();
    let edit = coreplan_syntax::Edit::new(at..at + old.len(), new);
    coreplan_sources::lower(vec![(text, edit)])
        .unwrap()
        .pop()
        .map_or(file.into(), |(_, after)| after)
}

/// What a search of the folder that holds these files finds.
pub fn searched(files: &[(&str, &str)]) -> Vec<Configuration> {
    let files: Arc<dyn Files> = Arc::new(files.iter().copied().collect::<MemoryFiles>());
    discover(&files, &[".".into()], &Settings::default())
        .unwrap()
        .configurations
}
