//! Go's regular expressions, run by the `regex` crate.

use crate::Release;

/// Compiles `pattern` as `regexp.Compile` would, or says what is wrong with it.
pub fn compile(pattern: &str, _release: Release) -> Result<regex::Regex, String> {
    regex::Regex::new(pattern).map_err(|error| error.to_string())
}
