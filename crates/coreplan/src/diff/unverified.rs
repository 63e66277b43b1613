//! Changes to what feeds a configuration and was not evaluated.

use std::collections::{BTreeMap, HashMap, HashSet};

use coreplan_analysis::Location;
use coreplan_sources::{Feed, Gap, GapKind, Located, Place};
use coreplan_syntax::path;

use super::pairs::{Projects, shared};
use super::unread::Unread;
use super::{Cause, ChangeClass, Diff, Difference, NEW, OLD, Sides};
use crate::text::count;

const MAX_ROWS_A_FILE: usize = 3;

/// Adds a change for each gap of a configuration whose feeds differ between the two sides.
pub fn add_changed_gaps(projects: Projects, sides: Sides, diff: &mut Diff) {
    let gaps = [OLD, NEW].map(|side| {
        projects[side]
            .found
            .gaps_of(&sides[side].configuration, &sides[side].servers)
    });
    let mut changes = changed(projects, &gaps);
    // A change of the release is already told, in so far as it is not known.
    if sides[OLD].configuration.release.is_guess() != sides[NEW].configuration.release.is_guess()
        || sides[OLD].servers.release != sides[NEW].servers.release
    {
        let is_custom = sides.iter().any(|side| side.servers.world.image.custom);
        changes.retain(|(kind, _)| *kind != GapKind::Release || is_custom);
    }
    let changes = without_told(changes, diff);
    diff.changes.extend(changes);
}

/// The changed gaps that belong to no configuration. `told` has what the configurations gave.
pub fn loose(projects: Projects, unread: &Unread, told: &Diff) -> Vec<Difference> {
    // What is left of a broken configuration would be reported field by field, and nothing could declare it.
    if told.is_broken() {
        return Vec::new();
    }
    let gaps = [OLD, NEW].map(|side| {
        let mut gaps = projects[side].found.loose_gaps();
        gaps.retain(|gap| !unread.is_repaired(side, gap.place.file()));
        gaps
    });
    let mut changes = changed(projects, &gaps);
    // A workload that lost its ConfigMap is reported as that, and not by each of its fields.
    let grave = told
        .changes
        .iter()
        .filter(|change| change.class <= ChangeClass::Unverified);
    let files: HashSet<&str> = grave
        .filter_map(|change| Some(change.cause.location.as_ref()?.file.as_str()))
        .collect();
    changes.retain(|(_, change)| {
        change
            .cause
            .location
            .as_ref()
            .is_none_or(|location| !files.contains(location.file.as_str()))
    });
    without_told(changes, told)
}

pub fn unavailable(path: &str) -> Difference {
    let location = Location::new(Located::file(path, "".into()).first_line());
    let cause = Cause::new(
        "this submodule moved, and its two commits are not both here",
        location,
    );
    Difference::unverified(cause.note("check out the submodules with their history"))
}

/// One row for each line is enough, and a few for each file, since a file is declared as a whole.
fn without_told(changes: Vec<(GapKind, Difference)>, told: &Diff) -> Vec<Difference> {
    let line = |change: &Difference| change.cause.location.as_ref().map(ToString::to_string);
    let unverified = told
        .changes
        .iter()
        .filter(|change| change.class == ChangeClass::Unverified);
    let mut seen: HashSet<_> = unverified.map(line).collect();
    let mut by_file: BTreeMap<Option<String>, Vec<Difference>> = BTreeMap::new();
    for (_, change) in changes
        .into_iter()
        .filter(|(_, change)| seen.insert(line(change)))
    {
        let file = change
            .cause
            .location
            .as_ref()
            .map(|location| location.file.clone());
        by_file.entry(file).or_default().push(change);
    }
    let mut kept = Vec::new();
    for mut rows in by_file.into_values() {
        if rows.len() > MAX_ROWS_A_FILE {
            let further = count(rows.len() - MAX_ROWS_A_FILE, "further edit");
            rows.truncate(MAX_ROWS_A_FILE);
            rows[MAX_ROWS_A_FILE - 1]
                .cause
                .notes
                .push(format!("this file has {further} of the kind"));
        }
        kept.extend(rows);
    }
    kept
}

/// Compares the feeds of the two sides as multisets, and gives one change for each subject in each file.
fn changed(projects: Projects, gaps: &[Vec<Gap>; 2]) -> Vec<(GapKind, Difference)> {
    let mut told = HashSet::new();
    let mut changes = Vec::new();
    for side in [NEW, OLD] {
        let mut others: HashMap<&str, usize> = HashMap::new();
        for (_, feed) in feeds(&gaps[1 - side]) {
            *others.entry(&feed.content).or_default() += 1;
        }
        for (gap, feed) in feeds(&gaps[side]) {
            if let Some(count @ 1..) = others.get_mut(feed.content.as_str()) {
                *count -= 1;
                continue;
            }
            // An edit to a placeholder can make a candidate of a file that has not changed itself.
            if gap.kind == GapKind::Candidate && is_unchanged(projects, side, &feed.place) {
                continue;
            }
            // A placeholder that gives way to another has another name, and is still one edit.
            let subject = if gap.kind == GapKind::Placeholder && side == OLD {
                ""
            } else {
                gap.what.as_str()
            };
            let file = shared(projects, side, feed.place.file());
            if !told.insert((file, subject)) {
                continue;
            }
            if gap.kind == GapKind::Placeholder {
                told.insert((file, ""));
            }
            let verb = if side == NEW {
                "changed"
            } else {
                "removed or changed"
            };
            let mut cause = Cause::new(
                format!("{verb}: {}", gap.what),
                Location::new(feed.place.clone()),
            );
            cause.notes.push(gap.help.clone());
            changes.push((gap.kind, Difference::unverified(cause)));
        }
    }
    changes
}

/// Whether the other side has the file of `place` with the same text.
fn is_unchanged(projects: Projects, side: usize, place: &Place) -> bool {
    let other = projects[1 - side];
    let file = match [&projects[side].paths[..], &other.paths[..]] {
        [[own], [theirs]] if own != theirs => {
            path::join(theirs, shared(projects, side, place.file()))
        }
        _ => place.file().into(),
    };
    other
        .files
        .text(&file)
        .is_ok_and(|text| *text == *place.content())
}

fn feeds(gaps: &[Gap]) -> impl Iterator<Item = (&Gap, &Feed)> {
    gaps.iter()
        .flat_map(|gap| gap.feeds.iter().map(move |feed| (gap, feed)))
}
