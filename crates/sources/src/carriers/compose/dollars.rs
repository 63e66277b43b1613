//! What Compose makes of the dollar signs in a config's `content`, and how new ones are written back.
//!
//! `$$` becomes `$`, and `$NAME` becomes a variable of the host, even inside CoreDNS's own `{$NAME}`.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use coreplan_syntax::Edit;
use regex::{Captures, Regex};

use crate::text::{Builder, Codec, Located, Lowered, narrow};

static DOLLAR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$(?:\$|[A-Za-z_][A-Za-z0-9_]*)").expect("the pattern is valid"));
static NEW_DOLLAR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$\{?(?:[A-Za-z_][A-Za-z0-9_]*)?").expect("the pattern is valid")
});

/// The text as the container gets it, once its variables have been filled.
pub(super) fn unescaped(text: &Located) -> Located {
    let mut builder = Builder::default();
    let mut copied = 0;
    for (start, _) in text.content().match_indices("$$") {
        builder.copy(text, copied..start);
        copied = start + 2;
        builder.stand_for("$", text, start..copied);
    }
    builder.copy(text, copied..text.content().len());
    builder.finish(Arc::new(Doubled))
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
