//! Carries edits from a derived text back to the user's files, one layer at a time.

use coreplan_syntax::edit::{self, Edit};

use crate::document::yaml;
use crate::error::Error;
use crate::text::{Located, Lowered, narrow};

/// Each file that the edits reach, as it was read, with its new content. The same edit, given twice, is made once.
pub fn lower(mut pending: Lowered) -> Result<Vec<(Located, String)>, Error> {
    let mut files: Vec<(Located, String)> = Vec::new();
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
                text.require_unsigned()?;
                files.push((text.clone(), edited));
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
    files.sort_by(|(one, _), (other, _)| one.name().cmp(other.name()));
    Ok(files)
}

impl Located {
    /// An error if this file is signed by sops, whose checksum covers the values that are not encrypted too.
    pub fn require_unsigned(&self) -> Result<(), Error> {
        if !self.content().contains("sops") {
            return Ok(());
        }
        let documents = yaml::parse(self).unwrap_or_default();
        match documents
            .iter()
            .find_map(|document| document.get("sops")?.entry("mac"))
        {
            Some((key, _)) => Err(Error::at(
                &key.place(),
                "sops has signed this file, and could not decrypt it after an edit",
            )
            .with_help("decrypt it first, or make the edit with `sops edit`")),
            None => Ok(()),
        }
    }
}

fn depth(text: &Located) -> usize {
    let runs = text.pieces().chunk_by(|a, b| a.parent.is_same(&b.parent));
    runs.map(|run| depth(&run[0].parent) + 1).max().unwrap_or(0)
}
