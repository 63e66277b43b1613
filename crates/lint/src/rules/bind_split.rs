use std::collections::HashMap;

use coreplan_analysis::Loaded;
use coreplan_coredns::server::{Bind, Block, Key, Listener};

use super::reading::add_inside;
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "bind-split",
    severity: Severity::Warning,
    summary: "Blocks share a port, but only some have `bind`.",
    explanation: "Each bound address gets a socket of its own, which knows only the blocks that bind it. A block \
        without `bind` is not served there. With `bind 0.0.0.0` both sockets take every address, and the kernel \
        shares queries between them at random.",
    cure: "Give all blocks on the port the same `bind`, or none.",
    example: "
. {
    bind 169.254.20.10
    forward . 10.0.0.53
}
corp.internal { # fires
    forward . 10.0.0.54
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut bound = HashMap::new();
    for listener in loaded
        .servers
        .listeners
        .iter()
        .filter(|listener| listener.bind.is_some())
    {
        bound
            .entry((listener.transport, listener.port))
            .or_insert(listener);
    }
    let is_unbound = |block: &&Block| {
        block.instance("bind").is_none()
            && block.written.gaps.is_empty()
            && block.written.keys.iter().all(|key| key.unknown.is_none())
    };
    let problem = |block: &Block| {
        let lacking = |key: &Key| {
            bound
                .get(&(key.transport, key.port))
                .filter(|listener| !listener.zones.contains_key(&key.zone))
        };
        let listener = block.keys.iter().find_map(lacking)?;
        Some(split(loaded, block, listener, listener.bind.as_ref()?))
    };
    loaded
        .servers
        .blocks
        .iter()
        .filter(is_unbound)
        .filter_map(problem)
        .collect()
}

fn split(loaded: &Loaded, block: &Block, listener: &Listener, bind: &Bind) -> Problem {
    let message = match loaded.servers.twins(listener).next() {
        Some(_) => {
            "this block has no `bind`, so it gets a second socket on the port, and only some of its queries".into()
        }
        None => format!("this block has no `bind`, so queries that are sent to {} never reach it", bind.text),
    };
    let problem =
        Problem::new(block.head(), message).label(bind.span, "this has a socket to itself");
    match loaded
        .node(bind.span)
        .filter(|(_, node)| node.name() == "bind" && node.body.is_none())
    {
        Some((tree, line)) => add_inside(
            problem,
            loaded,
            block.head(),
            &tree.content()[line.range.clone()],
            Safety::Unsafe,
        ),
        None => problem.help("give both blocks the same `bind`"),
    }
}
