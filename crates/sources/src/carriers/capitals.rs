//! A bare word in capitals is a placeholder only where CoreDNS would refuse it.

use coreplan_coredns::plugins;
use coreplan_coredns::suggest::nearest;
use coreplan_syntax::Grade;

use crate::configuration::Configuration;
use crate::tags::{self, Role};
use crate::text::Located;

/// Words that a Corefile writes in capitals. What is close to one is a slip of the pen.
#[rustfmt::skip]
const MNEMONICS: &[&str] = &[
    "IN", "CH", "ANY", "AAAA", "CNAME", "MX", "NS", "PTR", "SOA", "SRV", "TXT", "HTTPS", "SVCB", "AXFR", "NOERROR",
    "NXDOMAIN", "SERVFAIL", "REFUSED", "NOTIMP", "FORMERR",
];
/// Without one of these in the file's name, `$NAME` is more likely a mistake for `{$NAME}`.
const TEMPLATE_SUFFIXES: &[&str] = &["template", "tmpl", "tpl", "in", "envsubst", "sed"];

fn candidates<'a>(code: &'a str, file: &Located) -> impl Iterator<Item = &'a str> {
    let is_template = file
        .name()
        .split('.')
        .skip(1)
        .any(|part| TEMPLATE_SUFFIXES.contains(&part));
    let words = tags::find(code)
        .into_iter()
        .filter(|tag| tag.role == Role::Word)
        .map(|tag| &code[tag.range]);
    words.filter(move |word| match word.starts_with('$') {
        true => is_template,
        false => !MNEMONICS.contains(word) && plugins::find(&word.to_lowercase()).is_none(),
    })
}

/// Whether it is worth loading a configuration with this text to find such words.
pub(crate) fn may_be_in(text: &Located) -> bool {
    let code = text
        .content()
        .lines()
        .filter_map(|line| line.split('#').next());
    code.filter(|code| code.bytes().any(|byte| byte.is_ascii_uppercase()))
        .any(|code| candidates(code, text).next().is_some())
}

/// The words in capitals that keep `configuration` from loading.
pub(crate) fn refused(configuration: &Configuration) -> Vec<String> {
    let servers = configuration.load();
    let mut words = Vec::new();
    for error in servers
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.grade == Grade::Fatal && diagnostic.suggestion.is_none())
    {
        let Some(file) = configuration
            .container
            .located(&servers.sources[error.span.source].path)
        else {
            continue;
        };
        let found = candidates(servers.sources.slice(error.span), &file);
        let is_slip = |word: &&str| {
            word.len() > 2
                && nearest(
                    word,
                    MNEMONICS
                        .iter()
                        .copied()
                        .filter(|mnemonic| mnemonic.len() > 3),
                )
                .is_some()
        };
        words.extend(found.filter(|word| !is_slip(word)).map(String::from));
    }
    words
}
