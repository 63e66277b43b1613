//! Carries edits from a derived text back to the user's files, one layer at a time.

use std::collections::BTreeMap;

use coreplan_syntax::edit::{self, Edit};

use crate::error::Error;
use crate::text::{Located, Lowered, narrow};

/// The new content of each file that `edits` reach. The same edit, given twice, is made once.
pub fn lower(mut pending: Lowered) -> Result<BTreeMap<String, String>, Error> {
    let mut files = BTreeMap::new();
    // The deepest text goes first, so that each parent sees all its edits together.
    while let Some(text) = pending
        .iter()
        .map(|(text, _)| text)
        .max_by_key(|text| depth(text))
        .cloned()
    {
        let own = pending.extract_if(.., |(other, _)| *other == text);
        let mut edits: Vec<Edit> = own.map(|(_, edit)| edit).collect();
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        edits.dedup();
        let declined = |why: &str| {
            Error::at(
                &text.place(edits[0].range.clone()),
                format!("cannot edit here: {why}"),
            )
        };
        let edited =
            edit::apply(text.content(), &edits).ok_or_else(|| declined("two edits overlap"))?;
        match text.codec() {
            _ if edited == text.content() => {}
            None if text.is_preset() => return Err(declined("the platform supplies this text")),
            None => {
                files.insert(text.name().to_string(), edited);
            }
            Some(codec) => {
                let lowered = codec.lower(&text, &edits).map_err(|why| declined(&why))?;
                pending.extend(lowered.into_iter().map(|(parent, edit)| {
                    let edit = narrow(parent.content(), &edit);
                    (parent, edit)
                }));
            }
        }
    }
    Ok(files)
}

fn depth(text: &Located) -> usize {
    let runs = text.pieces().chunk_by(|a, b| a.parent.is_same(&b.parent));
    runs.map(|run| depth(&run[0].parent) + 1).max().unwrap_or(0)
}
