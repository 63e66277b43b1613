use coreplan_analysis::Loaded;
use coreplan_coredns::server::Block;
use coreplan_syntax::{Edit, edit};

use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "view-order",
    severity: Severity::Error,
    summary: "A block with a `view` follows one without.",
    explanation: "Blocks for one zone are tried in file order. Up to 1.14.2 this stops the start; from 1.14.3 the \
        view is never chosen.",
    cure: "Put the block without a view last.",
    example: r#"
=== {"coredns": "1.12.1"}
. {
    whoami
}
. { # fires
    view office {
        expr incidr(client_ip(), '10.1.0.0/16')
    }
    whoami
}
"#,
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut pairs = Vec::new();
    for rivals in loaded
        .servers
        .listeners
        .iter()
        .flat_map(|listener| listener.zones.values())
    {
        let mut blocks = rivals
            .iter()
            .map(|(block, _)| &loaded.servers.blocks[*block]);
        if let Some(plain) =
            blocks.find(|block| block.view.is_none() && block.written.gaps.is_empty())
        {
            pairs.extend(
                blocks
                    .filter(|block| block.view.is_some())
                    .map(|view| (view, plain)),
            );
        }
    }
    pairs.sort_by_key(|(view, plain)| (view.index, plain.index));
    pairs.dedup_by_key(|(view, _)| view.index);
    pairs
        .into_iter()
        .map(|(view, plain)| never_chosen(loaded, view, plain))
        .collect()
}

fn never_chosen(loaded: &Loaded, view: &Block, plain: &Block) -> Problem {
    let message = "this view comes after a block that takes all its queries, so it is never chosen";
    let problem = Problem::new(view.head(), message)
        .label(plain.head(), "this block has no `view`")
        .severity(Severity::Warning);
    let source = view.head().source;
    let mut edits = Vec::new();
    if let Some((tree, node)) = loaded.node(view.head())
        && plain.head().source == source
    {
        let removal = tree.remove(node);
        let lines = tree.content()[removal.range.clone()].trim_matches(['\r', '\n']);
        let above = edit::line_start(tree.content(), plain.head().range().start);
        edits.push(Edit::insert(
            above,
            format!("{lines}{}", edit::line_ending(tree.content())),
        ));
        edits.push(removal);
    }
    problem.fix(
        "move the view above the plain block",
        Safety::Unsafe,
        source,
        edits,
    )
}
