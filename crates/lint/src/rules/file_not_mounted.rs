use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::hosts::Hosts;
use coreplan_coredns::server::{Block, Instance};

use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "file-not-mounted",
    severity: Severity::Error,
    summary: "A file that CoreDNS needs is not in its container.",
    explanation: "The rule fires only where the container's files are known: from the workload's mounts, `--mount` or \
        `--closed-world`. Otherwise the file is unchecked. It is a warning for a hosts or zone file, without which \
        CoreDNS starts. A `hosts` that has entries of its own may name any file.",
    cure: "Add the key to the ConfigMap and to the volume's `items`, or correct the path.",
    example: r#"
=== {"closed_world": true}
. {
    import extra.conf # fires
}
"#,
    check: Check::IfItStarts(check),
};

const ALWAYS_THERE: [&str; 2] = ["/etc/hosts", "/dev/null"];

fn check(loaded: &Loaded) -> Vec<Problem> {
    let blocks = loaded.servers.blocks.iter();
    blocks
        .flat_map(|block| {
            block
                .plugins
                .iter()
                .flat_map(|instance| missing(block, instance))
        })
        .collect()
}

fn missing(block: &Block, instance: &Instance) -> Vec<Problem> {
    let has_entries = || {
        block
            .plugin::<Hosts>()
            .is_some_and(|hosts| !hosts.inline.entries.is_empty())
    };
    let effect = match instance.spec.name {
        "hosts" if instance.gap.is_none() && !has_entries() => "`hosts` lists no name",
        "file" => "every query for its zone gets SERVFAIL",
        _ => return Vec::new(),
    };
    let files = instance
        .stanzas
        .iter()
        .filter_map(|stanza| stanza.files.first());
    let problems = files
        .filter(|file| file.exists == Some(false) && !ALWAYS_THERE.contains(&&*file.path))
        .map(|file| {
            Problem::new(
                file.span,
                format!(
                    "there is no file {} in the container, so {effect}",
                    file.path
                ),
            )
            .help("add its key to the ConfigMap and to the volume's `items`, or correct the path")
            .severity(Severity::Warning)
        });
    problems.collect()
}
