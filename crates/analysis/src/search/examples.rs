//! Picks the name that stands for each class.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::names::{Entry, Origin};
use super::sample::is_name;
use super::scope::{Purpose, Scope};
use crate::sets::{Budget, Class, Extents, Partition, Style, TooLarge};

/// The text of the longest name that a query can have.
const LONGEST_NAME: usize = 254;

/// For each class that has any, a name which is not spelt out anywhere, and so is treated as the rest of the class is.
pub fn examples_of(
    classes: &Partition,
    natural: &[Entry],
    scope: &Scope,
    is_literal: &dyn Fn(&str) -> bool,
) -> Result<Vec<(Class, String)>, TooLarge> {
    let mut chosen = HashMap::new();
    let style = match scope.purpose {
        Purpose::Comparison => Style::Natural,
        Purpose::Proof { .. } => Style::Shortest,
    };
    if style == Style::Natural {
        let made_up = natural
            .iter()
            .filter(|entry| entry.origin <= Origin::Sampled);
        for entry in made_up.filter(|entry| !is_literal(&entry.name) && is_name(&entry.name)) {
            chosen
                .entry(classes.class_of(&entry.name))
                .or_insert(&entry.name);
        }
    }
    let mut budget = Budget::default();
    let extents = LazyCell::new(|| Extents::new(classes));
    let mut examples = Vec::new();
    for (example, class) in classes.examples(style).into_iter().zip(0..) {
        let example = match (chosen.get(&Some(class)), example) {
            (_, None) => None,
            (Some(natural), _) => Some(natural.to_string()),
            (None, Some(example)) if is_name(&example) && !is_literal(&example) => Some(example),
            (None, Some(_)) => other_example(
                extents.set(classes, class, &mut budget)?,
                is_literal,
                &mut budget,
            )?,
        };
        examples.extend(example.map(|example| (class, example)));
    }
    Ok(examples)
}

/// The shortest name of `set` that is not spelt out, if it has one.
fn other_example(
    mut set: Partition,
    is_literal: &dyn Fn(&str) -> bool,
    budget: &mut Budget,
) -> Result<Option<String>, TooLarge> {
    // The one class of a search that gave up holds texts that are no names.
    set = set.and(&Partition::names(), budget)?;
    while let Some(example) = set.example(Style::Shortest) {
        if example.len() > LONGEST_NAME {
            break;
        }
        if !is_name(&example) {
            // One of its labels is too long, which may not be so for every other name of the set.
            return Err(TooLarge);
        }
        if !is_literal(&example) {
            return Ok(Some(example));
        }
        set = set.and(&Partition::name(&example).complement(), budget)?;
    }
    Ok(None)
}
