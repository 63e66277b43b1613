//! What Compose makes of the dollar signs in a config's `content`, and how new ones are written back.
//!
//! `$$` becomes `$`, and `$NAME` becomes a variable of the host, even inside CoreDNS's own `{$NAME}`.
//! `${NAME}` is left for the placeholders that every carrier has.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, LazyLock};

use coreplan_syntax::{Edit, Hole, Need};
use regex::{Captures, Regex};

use crate::tags::united;
use crate::text::{Builder, Codec, Located, Lowered, narrow};

static DOLLAR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\$|[A-Za-z_][A-Za-z0-9_]*)").expect("the pattern is valid"));
static NEW_DOLLAR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{?(?:[A-Za-z_][A-Za-z0-9_]*)?").expect("the pattern is valid")
});

/// The text as the container gets it. A variable that is not among `values` becomes a hole.
pub(super) fn interpolated(content: &Located, values: &BTreeMap<String, String>) -> Located {
    let known: Vec<_> = DOLLAR
        .find_iter(content.content())
        .filter_map(|found| Some((found.range(), values.get(&found.as_str()[1..])?.as_str())))
        .collect();
    let text = if known.is_empty() {
        content.clone()
    } else {
        content.filled(known)
    };
    let mut builder = Builder::default();
    let mut holes = Vec::new();
    let mut copied = 0;
    for found in DOLLAR.find_iter(text.content()) {
        builder.copy(&text, copied..found.start());
        copied = found.end();
        if found.as_str() == "$$" {
            builder.stand_for("$", &text, found.range());
            continue;
        }
        let name = &found.as_str()[1..];
        let start = builder.content().len();
        builder.copy(&text, found.range());
        let what = format!(
            "the host's variable {name}, which Compose puts here unless the `$` is doubled,"
        );
        holes.push(Hole {
            range: start..builder.content().len(),
            need: Need::new(what, format!("--var {name}=VALUE")),
        });
    }
    builder.copy(&text, copied..text.content().len());
    let interpolated = builder.finish(Arc::new(Doubled));
    holes.extend(interpolated.text().holes.iter().cloned());
    interpolated.with_holes(united(holes))
}

struct Doubled;

impl Codec for Doubled {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        let parent = &text.pieces()[0].parent;
        let source = |offset: usize| {
            text.source_of(offset..offset)
                .map_or(0, |(_, range)| range.start)
        };
        let edits: Vec<Edit> = edits
            .iter()
            .map(|edit| narrow(text.content(), edit))
            .collect();
        let ranges: Vec<_> = edits
            .iter()
            .map(|edit| source(edit.range.start)..source(edit.range.end))
            .collect();
        // A variable of the host that an edit only moves stays one.
        let moved: HashSet<&str> = ranges
            .iter()
            .flat_map(|range| DOLLAR.find_iter(&parent.content()[range.clone()]))
            .map(|found| found.as_str())
            .collect();
        let escape = |found: &Captures| match &found[0] {
            word if moved.contains(word) || word.starts_with("${") && word.len() > 2 => {
                word.to_string()
            }
            word => format!("${word}"),
        };
        let lowered = edits.iter().zip(ranges).map(|(edit, range)| {
            (
                parent.clone(),
                Edit::new(range, NEW_DOLLAR.replace_all(&edit.text, escape)),
            )
        });
        Ok(lowered.collect())
    }
}
