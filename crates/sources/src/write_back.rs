//! Carries edits from a derived text back to the user's files, one layer at a time.

use std::collections::BTreeMap;

use coreplan_syntax::edit::{self, Edit};

use crate::document::yaml;
use crate::error::Error;
use crate::text::{Located, Lowered, narrow};

/// Each file that the edits reach, as it was read, with its new content. The same edit, given twice, is made once.
pub fn lower(edits: Lowered) -> Result<Vec<(Located, String)>, Error> {
    let mut files: Vec<(Located, String)> = Vec::new();
    let mut pending = Pending::default();
    pending.extend(edits);
    while let Some((text, mut edits)) = pending.take_deepest() {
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

/// The edits that have yet to be made, by the depth and the file of their text.
#[derive(Default)]
struct Pending(BTreeMap<(usize, String), Vec<EditedText>>);

type EditedText = (Located, Vec<Edit>);

impl Pending {
    fn extend(&mut self, edits: impl IntoIterator<Item = (Located, Edit)>) {
        let edits: Lowered = edits.into_iter().collect();
        for run in edits.chunk_by(|(one, _), (next, _)| one.is_same(next)) {
            let text = &run[0].0;
            let run = run.iter().map(|(_, edit)| edit.clone());
            let texts = self.0.entry((depth(text), text.name().into())).or_default();
            match texts.iter_mut().find(|(known, _)| known == text) {
                Some((_, own)) => own.extend(run),
                None => texts.push((text.clone(), run.collect())),
            }
        }
    }

    /// The deepest text goes first, so that each parent sees all its edits together.
    fn take_deepest(&mut self) -> Option<EditedText> {
        let mut deepest = self.0.last_entry()?;
        let taken = deepest.get_mut().pop();
        if deepest.get().is_empty() {
            deepest.remove();
        }
        taken
    }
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

/// How many texts lie between this one and a file.
fn depth(text: &Located) -> usize {
    let runs = text.pieces().chunk_by(|a, b| a.parent.is_same(&b.parent));
    runs.map(|run| depth(&run[0].parent) + 1).max().unwrap_or(0)
}
