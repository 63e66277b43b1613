use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::go::regex::Pattern;
use coreplan_coredns::plugins::rewrite::{self, Match};
use coreplan_coredns::server::Block;
use coreplan_syntax::Edit;

use super::evidence::{Trial, cluster, names, shown};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "rewrite-unanchored",
    severity: Severity::Warning,
    summary: "A rewrite's pattern also matches the name with a search domain behind it.",
    explanation: "A pattern matches anywhere in the name, and a pod first asks for the name with its search domains \
        appended. That query is rewritten too, and its answer comes back under a name that was not asked for. With \
        `answer auto` the reply stays valid, so it is a note.",
    cure: r"End the pattern in `\.$`.",
    example: r"
. {
    rewrite stop {
        name regex (.+)\.example\.test {1}.default.svc.cluster.local # fires
        answer name (.+)\.default\.svc\.cluster\.local {1}.example.test
    }
    kubernetes cluster.local
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let Some(domain) = cluster::domain(loaded) else {
        return Vec::new();
    };
    names::rules(loaded)
        .filter_map(|(block, rule)| unanchored(loaded, block, rule, domain))
        .collect()
}

fn unanchored(
    loaded: &Loaded,
    block: &Block,
    rule: &rewrite::Rule,
    domain: &str,
) -> Option<Problem> {
    let mapping = &rule.rename()?.mapping;
    let Match::Regex(_, written) = &mapping.from else {
        return None;
    };
    let spells_suffix = written
        .replace(['\\', '[', ']'], "")
        .contains(shown(domain));
    let is_open_on_purpose = [".*", ".+"]
        .iter()
        .any(|any| written.trim_end_matches([')', '$']).ends_with(any));
    if spells_suffix || is_open_on_purpose {
        return None;
    }
    let plain = Some(names::taken_by(loaded, block, rule).next()?.name())
        .filter(|name| name.matches('.').count() <= cluster::POD_NDOTS)?;
    let longer = format!("{plain}{}", name::join("default.svc", domain));
    let trial = Trial::inside(loaded, block, &longer, RecordType::A)
        .filter(|trial| trial.rewrites().any(|span| span == rule.span))?;
    let owner = trial
        .answers()
        .first()
        .map(|record| name::key(&record.name));
    let is_valid = owner.map_or(rule.rename()?.auto.is_some(), |owner| owner == longer);
    let fate = if is_valid {
        ""
    } else {
        ", and glibc discards the answer, which has another name"
    };
    let message = format!(
        "this also rewrites {}, which a pod asks for first{fate}",
        shown(&longer)
    );
    let problem = Problem::new(mapping.from_span, message)
        .severity(if is_valid {
            Severity::Note
        } else {
            RULE.severity
        })
        .witness(&trial.probe);
    let anchor = if written.ends_with('.') || written.ends_with("[.]") {
        "$"
    } else {
        r"\.$"
    };
    let keeps_name = Pattern::new(&format!("{written}{anchor}"), loaded.servers.release)
        .is_ok_and(|pattern| pattern.is_match(&plain));
    let source = mapping.from_span.source;
    let end = mapping.from_span.range().end;
    let end = end - usize::from(loaded.tree(source).content()[..end].ends_with('"'));
    let edit = if keeps_name {
        Some(Edit::insert(end, anchor))
    } else {
        None
    };
    Some(problem.fix(
        format!("end the pattern in `{anchor}`"),
        Safety::Unsafe,
        source,
        edit,
    ))
}
