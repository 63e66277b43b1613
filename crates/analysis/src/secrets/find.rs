//! Finds the words of a Corefile that are, or may be, secret.

use std::ops::Range;
use std::sync::LazyLock;

use coreplan_coredns::plugins;
use coreplan_coredns::spec::OptionSpec;
use coreplan_syntax::Token;

/// Parts of a name that give away a secret, where no table says what the name means.
const SECRET_NAMES: [&str; 6] = ["pass", "secret", "token", "key", "credential", "auth"];

pub(super) fn options() -> impl Iterator<Item = &'static OptionSpec> {
    plugins::ALL.iter().flat_map(|spec| spec.options)
}

/// The options that hold a secret in whichever plugin they stand.
static ALWAYS_SECRET: LazyLock<Vec<&OptionSpec>> = LazyLock::new(|| {
    let is_ever_plain =
        |name| options().any(|other| other.name == name && other.first_secret.is_none());
    options()
        .filter(|option| option.first_secret.is_some() && !is_ever_plain(option.name))
        .collect()
});

/// The words of a directive that reports must mask, given all its `tokens`.
///
/// Nothing is known about the options of an out-of-tree plugin, so all their arguments count.
pub fn secret_words(tokens: &[Token]) -> Vec<&Token> {
    let Some(name) = tokens.first() else {
        return Vec::new();
    };
    if let Some(spec) = plugins::find(&name.text) {
        return spec.secrets(tokens);
    }
    let is_brace = |token: &Token| token.is("{") || token.is("}");
    let mut lines = tokens
        .split(is_brace)
        .flat_map(|run| run.chunk_by(|word, next| next.shares_line_with(word)));
    let head = lines.next().unwrap_or_default();
    // An option stands where a plugin should if a brace is missing.
    let is_stray_option = sounds_secret(&name.text);
    let in_head = head
        .iter()
        .skip(1)
        .filter(|word| is_stray_option || holds_credentials(&word.text));
    in_head
        .chain(lines.flat_map(|line| &line[1..]))
        .filter(|word| word.unknown.is_none())
        .collect()
}

fn sounds_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_NAMES.iter().any(|part| name.contains(part))
}

/// Whether a word is a connection string, such as `user:password@host` or `host=db password=…`.
fn holds_credentials(word: &str) -> bool {
    word.contains('@') || word.contains('=') && sounds_secret(word)
}

/// Secrets that no plugin reads: in comments and unused snippets, and after a misspelt name or a missing brace.
pub(super) fn strays(content: &str) -> Vec<Range<usize>> {
    if !content.contains("password")
        && !ALWAYS_SECRET
            .iter()
            .any(|option| content.contains(option.name))
    {
        return Vec::new();
    }
    let range = |word: &&str| {
        let start = word.as_ptr().addr() - content.as_ptr().addr();
        start..start + word.len()
    };
    let mut found = Vec::new();
    for line in content.lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        for phrase in words.split(|word| word.ends_with('{') || *word == "}") {
            found.extend(secret_arguments(phrase).iter().map(range));
        }
    }
    found
}

/// The secret words of one option, which may be commented out.
fn secret_arguments<'a, 'w>(phrase: &'a [&'w str]) -> &'a [&'w str] {
    let is_comment = phrase.first().is_some_and(|word| word.starts_with('#'));
    let [name, rest @ ..] = phrase.strip_prefix(&["#"]).unwrap_or(phrase) else {
        return &[];
    };
    let name = name.trim_start_matches('#');
    let arguments = rest
        .split(|word| word.starts_with('#'))
        .next()
        .unwrap_or_default();
    if name == "password" && arguments.len() == 1 {
        return arguments;
    }
    // Prose may start with `secret` or `token` too, but seldom has just the option's number of words.
    let first_secret = ALWAYS_SECRET
        .iter()
        .filter(|option| option.name == name)
        .filter(|option| !is_comment || option.usage.split(' ').count() == arguments.len())
        .filter_map(|option| option.first_secret)
        .filter(|first| *first < arguments.len())
        .max();
    &arguments[first_secret.unwrap_or(arguments.len())..]
}
