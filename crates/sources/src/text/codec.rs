//! How an edit to a derived text is translated into edits to the texts that it was made from.

use coreplan_syntax::Edit;

use super::Located;

/// Edits, each with the text that it applies to.
pub type Lowered = Vec<(Located, Edit)>;

/// How one kind of derived text is written.
pub trait Codec: Send + Sync {
    /// The edits to the parents of `text` that have the effect of `edits` on it, or why there are none.
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String>;
}

/// For text that is copied from its parents with no quoting. Where an edit moves a filled value, its placeholder moves.
pub struct Verbatim;

impl Codec for Verbatim {
    fn lower(&self, text: &Located, edits: &[Edit]) -> Result<Lowered, String> {
        edits
            .iter()
            .map(|edit| verbatim(text, &narrow(text.content(), edit)))
            .collect()
    }
}

fn verbatim(text: &Located, edit: &Edit) -> Result<(Located, Edit), String> {
    let pieces = text.pieces();
    let range = &edit.range;
    let first =
        pieces.partition_point(|piece| piece.at.end < range.start + usize::from(!range.is_empty()));
    let touched = &pieces[first
        ..pieces
            .partition_point(|piece| piece.at.start < range.end)
            .max(first + 1)
            .min(pieces.len())];
    let is_whole = touched.windows(2).all(|pair| {
        pair[0].at.end == pair[1].at.start
            && pair[0].parent == pair[1].parent
            && pair[0].from.end == pair[1].from.start
    });
    let ends = touched.first().zip(touched.last());
    let Some((head, tail)) = ends.filter(|(head, tail)| {
        is_whole && head.at.start <= range.start && range.end <= tail.at.end
    }) else {
        return Err("this text is generated, and has no one place in the file".into());
    };
    let source = |piece: &super::Piece, offset: usize| match offset {
        _ if offset == piece.at.end => Ok(piece.from.end),
        _ if offset == piece.at.start || is_copied(text, piece) => {
            Ok(piece.from.start + offset - piece.at.start)
        }
        _ => Err("this text is the value of a placeholder".to_string()),
    };
    let mut written = edit.text.clone();
    for piece in touched
        .iter()
        .filter(|piece| !piece.at.is_empty() && !range.is_empty() && !is_copied(text, piece))
    {
        written = written.replacen(
            &text.content()[piece.at.clone()],
            &piece.parent.content()[piece.from.clone()],
            1,
        );
    }
    Ok((
        head.parent.clone(),
        Edit::new(
            source(head, range.start)?..source(tail, range.end)?,
            written,
        ),
    ))
}

fn is_copied(text: &Located, piece: &super::Piece) -> bool {
    text.content()[piece.at.clone()] == piece.parent.content()[piece.from.clone()]
}

/// The edit without the characters at either end that it leaves as they are.
pub(crate) fn narrow(content: &str, edit: &Edit) -> Edit {
    fn shared(ours: impl Iterator<Item = char>, theirs: impl Iterator<Item = char>) -> usize {
        ours.zip(theirs)
            .take_while(|(a, b)| a == b)
            .map(|(a, _)| a.len_utf8())
            .sum()
    }
    let old = &content[edit.range.clone()];
    let new = edit.text.as_str();
    let head = shared(old.chars(), new.chars());
    let tail = shared(old[head..].chars().rev(), new[head..].chars().rev());
    Edit::new(
        edit.range.start + head..edit.range.end - tail,
        &new[head..new.len() - tail],
    )
}
