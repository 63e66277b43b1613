//! Turns `proxy` into `forward`, or into `grpc` where it spoke that, and back.

use coreplan_coredns::plugins::proxy::DEPRECATED;
use coreplan_coredns::plugins::rewrites::without_options;
use coreplan_syntax::{Edit, Node, Span, Tree};

use super::work::{Rewrite, Work, Written, directives};

/// What becomes of an option, and why.
enum Fate {
    Stays,
    Becomes(String),
    Goes(&'static str),
}

pub(super) fn speaks_grpc(proxy: &Node) -> bool {
    let protocol = proxy
        .children()
        .iter()
        .rfind(|line| line.name() == "protocol");
    protocol
        .and_then(|line| line.arguments().first())
        .is_some_and(|word| word.text == "grpc")
}

/// The lines that have to be converted, with the reasons.
pub(super) fn conversions(work: &Work) -> Vec<Rewrite> {
    let proxies = directives(&work.loaded)
        .into_iter()
        .filter(|directive| directive.name() == "proxy" && work.to.has(&DEPRECATED));
    proxies.flat_map(|proxy| rewrites(work, &proxy)).collect()
}

/// For the first releases, which have no `forward`.
pub(super) fn restore(work: &mut Work) {
    let rewrite = |&Written { at, tree, node, .. }: &Written| {
        let over_tcp = node
            .children()
            .iter()
            .filter(|line| line.name() == "force_tcp");
        let edits = over_tcp.map(|line| tree.replace(line, "protocol dns force_tcp"));
        let reason = format!("`forward` becomes `proxy`. It is not in {}.", work.to);
        Rewrite::new(at, reason, edits.chain([Edit::new(at.range(), "proxy")]))
    };
    if !work.to.has_plugin("forward") {
        work.apply(
            directives(&work.loaded)
                .iter()
                .filter(|directive| directive.name() == "forward")
                .map(rewrite)
                .collect(),
        );
    }
}

fn rewrites(work: &Work, &Written { at, tree, node, .. }: &Written) -> Vec<Rewrite> {
    let heir = if speaks_grpc(node) { "grpc" } else { "forward" };
    let last = |name: &str| {
        node.children()
            .iter()
            .rfind(|line| line.name() == name)
            .map(|line| line.range.start)
    };
    let protocol = last("protocol");
    let except = last("except");
    let fate = |line: &Node| match line.name() {
        "protocol" if protocol != Some(line.range.start) => Fate::Goes("Only the last one counted"),
        "except" if except != Some(line.range.start) => Fate::Goes("Only the last one counted"),
        _ => fate(tree, line, heir),
    };
    let mut edits = without_options(tree, node, |line| matches!(fate(line), Fate::Goes(_)));
    edits.push(Edit::new(at.range(), heir));
    let why = if work.to.has_plugin("proxy") {
        "is deprecated in"
    } else {
        "is not in"
    };
    let mut rewrites = vec![Rewrite::new(
        at,
        format!("`proxy` becomes `{heir}`. It {why} {}.", work.to),
        edits,
    )];
    for line in node.children() {
        let at = Span::new(at.source, line.range.clone());
        let name = line.name();
        rewrites.push(match fate(line) {
            Fate::Stays => continue,
            Fate::Goes(why) => Rewrite::new(at, format!("`{name}` is removed. {why}."), []),
            Fate::Becomes(new) => Rewrite::new(
                at,
                format!("`{name}` is written `{new}` in `{heir}`."),
                [tree.replace(line, &new)],
            ),
        });
    }
    rewrites
}

fn fate(tree: &Tree, line: &Node, heir: &str) -> Fate {
    let words: Vec<&str> = line.words.iter().map(|word| word.text.as_str()).collect();
    let written_from = |at: usize| {
        line.words[at..]
            .iter()
            .flat_map(|word| [" ", &tree.content()[word.range.clone()]])
            .collect::<String>()
    };
    match words[..] {
        ["policy", "first"] => Fate::Becomes("policy sequential".into()),
        ["policy", "least_conn"] => {
            Fate::Goes("There is no `least_conn`, so upstreams are chosen at random")
        }
        ["protocol", "dns", "force_tcp", ..] | ["protocol", "force_tcp", ..] => {
            Fate::Becomes("force_tcp".into())
        }
        ["protocol", "dns"] | ["protocol", "grpc", "insecure"] => Fate::Goes("That is the default"),
        ["protocol", "grpc", ..] => Fate::Becomes(format!("tls{}", written_from(2))),
        ["protocol", "https_google", ..] => {
            Fate::Goes("Queries go to the upstreams on the line, not to Google")
        }
        ["max_fails" | "health_check" | "fail_timeout" | "spray", ..] if heir == "grpc" => {
            Fate::Goes("`grpc` does not track its upstreams' health")
        }
        ["health_check", _, _] => Fate::Becomes(format!("health_check{}", written_from(2))),
        ["health_check", _] => Fate::Goes("`forward` probes with DNS queries, not over HTTP"),
        ["fail_timeout", ..] => Fate::Goes("`forward` probes a failed upstream until it answers"),
        ["spray", ..] => Fate::Goes("`forward` always tries an upstream when all are down"),
        _ => Fate::Stays,
    }
}
