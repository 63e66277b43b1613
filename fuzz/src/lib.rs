//! What the fuzz targets share: turning bytes into inputs, and the laws that hold for any project.

use std::collections::BTreeMap;
use std::sync::Arc;

use coreplan::change::FileChange;
use coreplan::format::FormatOptions;
use coreplan::{Files, MemoryFiles, Project, Settings};
use coreplan_coredns::Release;
use coreplan_sources::{Located, lower};
use coreplan_syntax::Edit;

/// Each file's text by its path.
pub type Texts = BTreeMap<String, String>;

/// The input's length picks the release, so that a seed is an ordinary file. Half of all lengths pick the newest.
pub fn release(text: &str) -> Release {
    Release::all()
        .nth(text.len() % (2 * Release::all().count()))
        .unwrap_or_else(Release::newest)
}

/// A line `-- NAME --` starts a file. What precedes any such line is the file `first`.
pub fn split(text: &str, first: &str) -> Texts {
    let mut texts = Texts::new();
    let mut name = first;
    for line in text.split_inclusive('\n') {
        match line
            .strip_prefix("-- ")
            .and_then(|rest| rest.strip_suffix(" --\n"))
        {
            Some(next) => name = next,
            None => texts
                .entry(coreplan_syntax::path::clean(name))
                .or_default()
                .push_str(line),
        }
    }
    texts
}

/// Like [`split`]. If the input has the file `first`, the files `around` it are added, unless it has those too.
///
/// A bare template so reaches its reader, and no mutation is spent on the files that only lead there.
pub fn split_among(bytes: &[u8], first: &str, around: &[(&str, &str)]) -> Texts {
    let mut texts = split(&String::from_utf8_lossy(bytes), first);
    if texts.contains_key(first) {
        for &(name, text) in around {
            texts.entry(name.into()).or_insert_with(|| text.into());
        }
    }
    texts
}

pub fn files(texts: &Texts) -> Arc<dyn Files> {
    Arc::new(texts.iter().collect::<MemoryFiles>())
}

pub fn open(texts: &Texts, settings: &Settings) -> Option<Project> {
    Project::open(files(texts), &[".".into()], settings).ok()
}

/// The project after `changes`, which were verified and so must leave it readable.
pub fn changed(texts: &Texts, settings: &Settings, changes: &[FileChange]) -> Project {
    let mut texts = texts.clone();
    for change in changes {
        let before = texts.insert(change.file.clone(), change.after.clone());
        assert_eq!(
            before.as_ref(),
            Some(&change.before),
            "a change starts from the file as it is"
        );
    }
    open(&texts, settings).expect("a verified edit leaves the files readable")
}

pub fn assert_formatting_settles(project: &Project, texts: &Texts, settings: &Settings) {
    let options = FormatOptions::default();
    let Some(once) = project
        .format(&options)
        .ok()
        .filter(|once| !once.changes.is_empty())
    else {
        return;
    };
    let twice = changed(texts, settings, &once.changes)
        .format(&options)
        .expect("formatted files can be formatted");
    assert!(
        twice.changes.is_empty(),
        "formatting twice differs from formatting once: {:?}",
        twice.changes
    );
}

/// Each word has a place in the user's file, and an edit to it is either lowered or declined.
pub fn assert_maps_back(text: &Located) {
    let content = text.content();
    let words = content.split_whitespace().map(|word| {
        let start = word.as_ptr().addr() - content.as_ptr().addr();
        start..start + word.len()
    });
    let replacements = ["x", "", "a {\n\tb \"c\" # 'é' \\ ${d}\n}\n"];
    for (range, new) in words
        .take(6)
        .chain(std::iter::once(0..content.len()))
        .zip(replacements.iter().cycle())
    {
        let place = text.place(range.clone());
        assert!(
            place.content().get(place.range.clone()).is_some(),
            "{range:?} is placed at {:?}",
            place.range
        );
        let _ = lower(vec![(text.clone(), Edit::new(range, *new))]);
    }
}

/// The laws of every reader: what it finds can be followed back to the user's files, and edited there.
pub fn assert_reads(texts: &Texts) {
    let mut settings = Settings::default();
    settings.var.insert("DOMAIN".into(), "cluster.local".into());
    let Ok(found) = coreplan_sources::discover(&files(texts), &[".".into()], &settings) else {
        return;
    };
    for configuration in &found.configurations {
        assert_maps_back(&configuration.text());
    }
    // Formatting reads the files up to four times more, so it is tried on one input in eight.
    let size: usize = texts.values().map(String::len).sum();
    if size.is_multiple_of(8)
        && !found.configurations.is_empty()
        && let Some(project) = open(texts, &settings)
    {
        assert_formatting_settles(&project, texts, &settings);
    }
}

/// A report cannot steer a terminal.
pub fn assert_printable(text: &str) {
    assert!(
        !text.contains(|letter: char| letter.is_control() && !"\n\t".contains(letter)),
        "a control character in {text:?}"
    );
}
