use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::autopath::Autopath;
use coreplan_coredns::plugins::kubernetes::{Kubernetes, Pods};
use coreplan_coredns::server::Block;
use coreplan_syntax::Edit;

use super::reading::{add_inside, settings};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "needs-pods-verified",
    severity: Severity::Warning,
    summary: "`autopath @kubernetes` cannot tell which pod is asking.",
    explanation: "It finds a client's namespace among the pods that the block's `kubernetes` watches, and that \
        watches them only with `pods verified`. Otherwise `autopath` does nothing.",
    cure: "Set `pods verified`, and let the service account list and watch pods.",
    example: "
. {
    autopath @kubernetes # fires
    kubernetes cluster.local {
        pods insecure
    }
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    settings::<Autopath>(loaded)
        .filter_map(|(block, autopath)| idle(loaded, block, autopath))
        .collect()
}

fn idle(loaded: &Loaded, block: &Block, autopath: &Autopath) -> Option<Problem> {
    autopath
        .source
        .as_ref()
        .filter(|(plugin, _)| plugin == "kubernetes" && block.written.gaps.is_empty())?;
    let problem = |lack: &str| {
        Problem::new(
            autopath.span,
            format!("`autopath` does nothing {lack}, so pods still walk their search path"),
        )
    };
    let Some(instance) = block.instance("kubernetes") else {
        return Some(
            problem("in a block without `kubernetes`")
                .help("move it to the block that has `kubernetes`"),
        );
    };
    block
        .plugin::<Kubernetes>()
        .filter(|kubernetes| kubernetes.pods != Pods::Verified && instance.gap.is_none())?;
    let problem = problem("without `pods verified`")
        .note("`pods verified` watches every pod, which takes more memory");
    Some(
        match instance.stanzas[0]
            .option("pods")
            .map(|option| option.span())
        {
            Some(line) => {
                let edit = Edit::new(line.range(), "pods verified");
                problem.label(line, "this watches no pods").fix(
                    "write `pods verified`",
                    Safety::Unsafe,
                    line.source,
                    [edit],
                )
            }
            None => add_inside(
                problem,
                loaded,
                instance.head(),
                "pods verified",
                Safety::Unsafe,
            ),
        },
    )
}
