use std::collections::HashMap;

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::forward::{Forward, Route};
use coreplan_coredns::setup::Stanza;
use coreplan_coredns::zones::Transport;
use coreplan_syntax::Edit;

use super::reading::settings;
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "tls-option-unused",
    severity: Severity::Warning,
    summary: "`forward` has TLS options, but no TLS upstream.",
    explanation: "Only the scheme `tls://` or `https://` on an upstream turns encryption on. `tls` and \
        `tls_servername` alone change nothing.",
    cure: "Write each upstream as `tls://ADDRESS`.",
    example: "
. {
    forward . 9.9.9.9 { # fires
        tls_servername dns.quad9.net
    }
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (block, forward) in settings::<Forward>(loaded) {
        let stanzas = block
            .instance("forward")
            .into_iter()
            .flat_map(|instance| &instance.stanzas);
        let stanzas: HashMap<_, _> = stanzas.map(|stanza| (stanza.head(), stanza)).collect();
        problems.extend(
            forward
                .routes
                .iter()
                .filter_map(|route| unused(loaded, route, stanzas.get(&route.span)?)),
        );
    }
    problems
}

fn unused(loaded: &Loaded, route: &Route, stanza: &Stanza) -> Option<Problem> {
    let option = stanza.option("tls_servername").or(stanza.option("tls"))?;
    let is_encrypted = route
        .upstreams
        .iter()
        .any(|upstream| upstream.transport != Transport::Dns);
    if is_encrypted
        || stanza
            .args
            .iter()
            .skip(1)
            .any(|word| word.unknown.is_some())
    {
        return None;
    }
    let problem = Problem::new(
        route.span,
        "no upstream starts with `tls://`, so queries leave unencrypted",
    )
    .label(option.span(), "this has no effect");
    // An upstream with a port of its own, or from a file, needs more than the scheme.
    let edits = route.upstreams.iter().map(|upstream| {
        let address = upstream.address()?;
        let written = loaded.servers.sources.slice(upstream.span);
        let is_bare = written == address.ip().to_string()
            || address.port() == 853 && written == address.to_string();
        if !is_bare {
            return None;
        }
        Some(Edit::insert(upstream.span.range().start, "tls://"))
    });
    let edits = edits.collect::<Option<Vec<_>>>().unwrap_or_default();
    Some(problem.fix(
        "write each upstream as `tls://ADDRESS`",
        Safety::Unsafe,
        route.span.source,
        edits,
    ))
}
