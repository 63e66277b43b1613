//! Sets the version that a carrier states, such as an image's tag.

use coreplan_analysis::Location;
use coreplan_sources::release::version_in;
use coreplan_sources::{Configuration, Located};
use coreplan_syntax::Edit;

use super::MigrationNote;
use super::work::Work;

/// `target` is a version or an image reference. What follows its version, a build or a digest, is carried over.
pub(super) fn set(
    configuration: &Configuration,
    target: &str,
    work: &mut Work,
    assumptions: &mut Vec<String>,
) -> Option<(Located, Edit)> {
    let stated = configuration
        .release
        .stated
        .as_ref()
        .filter(|stated| !stated.is_preset())?;
    let (content, (new, given)) = (stated.content().trim_end(), version_in(target)?);
    let is_literal = |range: &std::ops::Range<usize>| {
        let place = stated.place(range.clone());
        place.content()[place.range.clone()] == content[range.clone()]
    };
    let Some((old, range)) = version_in(content).filter(|(_, range)| is_literal(range)) else {
        assumptions.push(format!(
            "you will set the version at {} yourself",
            Location::new(stated.first_line())
        ));
        return None;
    };
    let old_tail = &content[range.end..];
    let new_tail = target[given.end..].trim_end();
    if old == new && (new_tail.is_empty() || new_tail == old_tail) {
        return None;
    }
    let note = |message: String| MigrationNote {
        location: Location::new(stated.place(range.clone())),
        message,
    };
    if old_tail.contains('@') && !new_tail.contains('@') {
        let why = format!(
            "a digest pins the image to {old}; give the new one, as in --to {new}@sha256:DIGEST"
        );
        work.obstacles.push(note(why));
        return None;
    }
    let tail = if new_tail.is_empty() {
        old_tail
    } else {
        new_tail
    };
    let is_guess = new_tail.is_empty() && (!old_tail.is_empty() || content.contains(':'));
    let advice = if is_guess {
        " Check that the registry has this tag."
    } else {
        ""
    };
    work.reasons
        .push(note(format!("The version becomes {new}{tail}.{advice}")));
    Some((
        stated.clone(),
        Edit::new(range.start..content.len(), format!("{new}{tail}")),
    ))
}
