//! Which files are applied to the same cluster.

use std::collections::{BTreeSet, HashMap};

use coreplan_syntax::path;

use crate::carriers::config_map::{CUSTOM, corefile_keys};
use crate::document::Node;
use crate::library::Objects;

pub(super) struct Member<'a> {
    pub file: &'a str,
    pub objects: Objects,
}

fn holds_corefile(object: &Node) -> bool {
    !corefile_keys(object).is_empty()
}

fn is_custom(object: &Node) -> bool {
    object.kind() == "ConfigMap" && object.name() == CUSTOM
}

/// For each member, whether another defines one of its objects of which `matters` holds.
fn clashes(members: &[Member], matters: fn(&Node) -> bool) -> Vec<bool> {
    let mut holders: HashMap<_, BTreeSet<usize>> = HashMap::new();
    for (at, member) in members.iter().enumerate() {
        for object in member.objects.iter().filter(|object| matters(object)) {
            holders
                .entry((object.kind(), object.name()))
                .or_default()
                .insert(at);
        }
    }
    let mut clashes = vec![false; members.len()];
    for at in holders
        .into_values()
        .filter(|files| files.len() > 1)
        .flatten()
    {
        clashes[at] = true;
    }
    clashes
}

/// The files that each stand for a cluster of their own.
fn rivals(members: &[Member], are_named: bool) -> Vec<usize> {
    let any = |member: &Member, matters: fn(&Node) -> bool| member.objects.iter().any(matters);
    let matters = if members.iter().any(|member| any(member, holds_corefile)) {
        holds_corefile
    } else {
        is_custom
    };
    let clashes = clashes(members, matters);
    (0..members.len())
        .filter(|at| clashes[*at] || are_named && any(&members[*at], matters))
        .collect()
}

/// Splits the files of one folder, or those that were named, into sets that are applied together.
///
/// A file without a Corefile goes with the Corefiles in its own folder, or else with all. Where two such files define
/// the same object, each goes with the Corefiles whose paths share the most words with its own.
pub(super) fn split<'a, 'b>(
    members: &'a [Member<'b>],
    are_named: bool,
) -> Vec<Vec<&'a Member<'b>>> {
    let rivals = rivals(members, are_named);
    if rivals.len() < 2 {
        return vec![members.iter().collect()];
    }
    let words = |at: usize| {
        members[at]
            .file
            .split(['/', '.', '-', '_'])
            .collect::<BTreeSet<_>>()
    };
    let rivals_words: Vec<_> = rivals.iter().map(|rival| words(*rival)).collect();
    let clashes = clashes(members, |object| !object.name().is_empty());
    let mut pools: Vec<Vec<&Member>> = rivals.iter().map(|at| vec![&members[*at]]).collect();
    for (at, member) in members
        .iter()
        .enumerate()
        .filter(|(at, _)| rivals.binary_search(at).is_err())
    {
        let own = if clashes[at] {
            words(at)
        } else {
            BTreeSet::new()
        };
        let nearness = |(rival, words): (&usize, &BTreeSet<&str>)| {
            (
                path::parent(members[*rival].file) == path::parent(member.file),
                own.intersection(words).count(),
            )
        };
        let nearness: Vec<_> = rivals.iter().zip(&rivals_words).map(nearness).collect();
        let best = nearness.iter().max();
        pools
            .iter_mut()
            .zip(&nearness)
            .filter(|(_, score)| Some(*score) == best)
            .for_each(|(pool, _)| pool.push(member));
    }
    pools
}
