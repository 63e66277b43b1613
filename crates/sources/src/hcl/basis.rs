//! What decides a value that is unknown, so that `diff` can tell whether it may have changed.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Module;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\b(?:local|var)\.[\w-]+|file\(\s*"(?:\$\{path\.\w+\}/)?([^"]+)""#)
        .expect("the pattern is valid")
});

impl Module<'_> {
    /// The text of an expression, and of the locals, variables and files that it names.
    pub(super) fn basis(&self, written: &str) -> String {
        let mut basis = String::new();
        let mut seen = BTreeSet::new();
        let mut pending = vec![written.to_string()];
        while let Some(text) = pending.pop().filter(|text| self.spend(text.len() / 64)) {
            basis.extend(text.split_whitespace());
            for found in REFERENCE.captures_iter(&text) {
                if !seen.insert(found[0].to_string()) {
                    continue;
                }
                if let Some(file) = found.get(1).and_then(|name| self.file(name.as_str())) {
                    pending.push(file.content().into());
                } else if let Some((_, expression)) = self.definition(&found[0]) {
                    pending.push(expression.to_string());
                }
            }
        }
        basis
    }
}
