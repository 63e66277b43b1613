//! What a regular expression costs a template, in the steps that limit it.
//!
//! One search takes time in proportion to its text. A series of them does not, since each may read to the end of the
//! text before it settles for a short match. So each match is charged for all the text that follows it.

use std::ops::Range;

use coreplan_coredns::go::regex::Pattern;

pub(crate) const STEPS_TO_COMPILE: usize = 256;

const BYTES_COPIED_IN_A_STEP: usize = 64;
/// Most searches stop long before the end, so the text that they could read counts for less.
const BYTES_SEARCHED_IN_A_STEP: usize = 128;

/// The steps of finding one match in `text`, and of expanding `replacement` for it.
pub(crate) fn steps_of_match(text: &str, found: Range<usize>, replacement: &str) -> usize {
    let groups = replacement.matches('$').count();
    let longest_expansion = groups
        .saturating_mul(found.len())
        .saturating_add(replacement.len());
    1 + (text.len() - found.start) / BYTES_SEARCHED_IN_A_STEP
        + longest_expansion / BYTES_COPIED_IN_A_STEP
}

/// The replacement with numbers for the names of groups, which the compiled pattern does not keep.
pub(crate) fn numbered(pattern: &Pattern, replacement: &str) -> String {
    let mut numbered = replacement.to_string();
    for (name, number) in pattern.named_groups() {
        for spelling in [format!("${{{name}}}"), format!("${name}")] {
            numbered = numbered.replace(&spelling, &format!("${{{number}}}"));
        }
    }
    numbered
}
