//! Checks the plugins' tables against each other and against the list of releases.

use std::collections::BTreeSet;

use coreplan_coredns::core_changes::CORE;
use coreplan_coredns::release::{Change, Releases};
use coreplan_coredns::spec::{Args, OptionSpec, PluginSpec};
use coreplan_coredns::{Release, plugins};

fn options() -> impl Iterator<Item = (&'static PluginSpec, &'static OptionSpec)> {
    plugins::ALL
        .iter()
        .flat_map(|spec| spec.options.iter().map(move |option| (*spec, option)))
}

fn changes() -> impl Iterator<Item = (&'static str, &'static Change)> {
    let owned = plugins::ALL
        .iter()
        .map(|spec| (spec.name, spec.changes))
        .chain(CORE.iter().map(|(list, _)| ("core", *list)));
    owned.flat_map(|(owner, list)| list.iter().map(move |change| (owner, *change)))
}

fn assert_none(faults: impl Iterator<Item = String>) {
    assert_eq!(faults.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_plugin_of_every_release_has_one_table() {
    let released: BTreeSet<&str> = Release::all().flat_map(Release::plugins).collect();
    let mut tabled: Vec<&str> = plugins::ALL.iter().map(|spec| spec.name).collect();
    tabled.sort();
    assert_eq!(tabled, Vec::from_iter(released));
}

/// A bare `PluginSpec::new` is a placeholder, and has no summary.
#[test]
fn every_table_has_a_summary() {
    assert_none(
        plugins::ALL
            .iter()
            .filter(|spec| !spec.summary.ends_with('.'))
            .map(|spec| spec.name.into()),
    );
}

#[test]
fn options_and_changes_are_described_in_sentences() {
    let options = options().map(|(spec, option)| (spec.name, option.name, option.summary));
    let described =
        options.chain(changes().map(|(owner, change)| (owner, change.id, change.summary)));
    assert_none(
        described
            .filter(|(.., text)| !text.ends_with('.'))
            .map(|(owner, name, _)| format!("{owner} {name}")),
    );
}

#[test]
fn rows_of_one_option_never_overlap() {
    for (spec, release) in plugins::ALL
        .iter()
        .flat_map(|spec| Release::all().map(move |release| (spec, release)))
    {
        let mut seen = BTreeSet::new();
        let repeated = spec
            .options_in(release)
            .filter(|option| !seen.insert(option.name));
        assert_none(repeated.map(|option| format!("{} {} in {release}", spec.name, option.name)));
    }
}

#[test]
fn every_boundary_names_a_release() {
    let is_real = |life: &Releases| {
        let mut bounds = life.first.into_iter().chain(life.last);
        bounds.all(|version| Release::of(version).is_some())
            && Release::all().any(|release| life.contains(release))
    };
    let options = options().map(|(spec, option)| (spec.name, option.name, option.life));
    let lives = options.chain(changes().map(|(owner, change)| (owner, change.id, change.releases)));
    assert_none(
        lives
            .filter(|(.., life)| !is_real(life))
            .map(|(owner, name, life)| format!("{owner} {name}: {life}")),
    );
}

#[test]
fn every_option_lives_while_its_plugin_does() {
    let is_usable = |spec: &PluginSpec, option: &OptionSpec| {
        Release::all().any(|release| release.has_plugin(spec.name) && option.life.contains(release))
    };
    let dead = options().filter(|(spec, option)| !is_usable(spec, option));
    assert_none(dead.map(|(spec, option)| format!("{} {}", spec.name, option.name)));
}

#[test]
fn every_secret_is_an_argument_that_its_option_takes() {
    let most = |option: &OptionSpec| match &option.args {
        Args::Take(kinds) => kinds.len(),
        Args::Line(count, _) => *count.end(),
        Args::Custom => usize::MAX,
    };
    let unreachable = options().filter(|(_, option)| {
        option
            .first_secret
            .is_some_and(|first| first >= most(option))
    });
    assert_none(unreachable.map(|(spec, option)| format!("{} {}", spec.name, option.name)));
}
