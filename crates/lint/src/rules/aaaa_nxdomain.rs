use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RecordType, ResponseCode};
use coreplan_coredns::plugins::template::Template;
use coreplan_coredns::server::Block;
use coreplan_syntax::Edit;

use super::evidence::{MAX_TRIALS, Trial, claims, cluster, names, shown};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "aaaa-nxdomain",
    severity: Severity::Warning,
    summary: "A template answers AAAA queries with NXDOMAIN for names that exist.",
    explanation: "NXDOMAIN says that a name has no records of any type. musl, and caches that believe it, then fail \
        the whole lookup although the A query succeeds.",
    cure: "Write `rcode NOERROR`, which says only that there is no IPv6 address.",
    example: "
. {
    template IN AAAA {
        rcode NXDOMAIN # fires
    }
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

const MAX_LISTED: usize = 8;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let denies = |template: &&Template| {
        template.record_type == RecordType::AAAA && template.rcode == ResponseCode::NXDomain
    };
    let in_block = |block| {
        let templates = names::templates_of(block)
            .iter()
            .filter(denies)
            .take(MAX_TRIALS);
        templates.filter_map(move |template| denial(loaded, block, template))
    };
    loaded.servers.blocks.iter().flat_map(in_block).collect()
}

/// Names that the template may take, and that have an address.
fn names_to_try(block: &Block, template: &Template) -> Vec<String> {
    let service = block
        .plugin()
        .and_then(cluster::domain_of)
        .map(names::api_service);
    let listed = claims::entries(block)
        .chain(claims::records(block))
        .take(MAX_TRIALS);
    let listed = listed
        .filter(|record| record.kind == RecordType::A)
        .map(|record| record.name.to_string());
    let others = names::templates_of(block)
        .iter()
        .filter(|other| other.record_type == RecordType::A);
    let known = service
        .into_iter()
        .chain(listed)
        .chain(others.take(MAX_LISTED).flat_map(names::of_template));
    let mut names = names::of_template(template);
    names.extend(
        known
            .filter(|name| template.zones.covers(name))
            .take(MAX_LISTED),
    );
    names
}

fn denial(loaded: &Loaded, block: &Block, template: &Template) -> Option<Problem> {
    let rcode = template.rcode_span?;
    let stanzas = &block.instance("template")?.stanzas;
    let stanza = stanzas.iter().find(|stanza| stanza.span.contains(rcode))?;
    let is_denied =
        |trial: &Trial| trial.ends_at(stanza.span) && trial.rcode() == Some(ResponseCode::NXDomain);
    let trial = names_to_try(block, template).into_iter().find_map(|name| {
        Trial::inside(loaded, block, &name, RecordType::A)
            .filter(|trial| !trial.answers().is_empty())?;
        Trial::inside(loaded, block, &name, RecordType::AAAA).filter(is_denied)
    })?;
    let message = format!(
        "AAAA queries are told that names such as {} do not exist, so musl fails the whole lookup",
        shown(&trial.name())
    );
    let edit = Edit::new(rcode.range(), "rcode NOERROR");
    let problem = Problem::new(rcode, message).witness(&trial.probe);
    Some(problem.fix(
        "write `rcode NOERROR`",
        Safety::Unsafe,
        rcode.source,
        [edit],
    ))
}
