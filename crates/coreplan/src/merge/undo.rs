//! `--remove`: takes out what stands exactly as the overlay gives it.

use std::collections::HashMap;

use super::braces;
use super::line::Line;
use super::plan::{Plan, Target};

impl Plan<'_> {
    /// `is_whole` means that the directive goes entirely or not at all.
    pub fn undo(&mut self, line: &Line, target: Target, is_whole: bool) {
        if line.stands_as(target.node) && (is_whole || !braces::were_empty(target)) {
            return self.remove(line, target);
        }
        let mut given: HashMap<Vec<&str>, &Line> = line
            .kept()
            .map(|option| (option.words.iter().map(String::as_str).collect(), option))
            .collect();
        let standing = target
            .children()
            .filter_map(|child| Some((given.remove(&child.words())?, child)));
        let standing: Vec<_> = standing
            .filter(|(option, child)| !is_whole && option.stands_as(child.node))
            .collect();
        self.remove_inside(target, &standing);
    }
}
