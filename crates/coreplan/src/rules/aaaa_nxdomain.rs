use coreplan_coredns::dns::{RecordType, ResponseCode};
use coreplan_coredns::plugins::template::Template;
use coreplan_coredns::server::Block;
use coreplan_syntax::Edit;

use super::evidence::{MOST_TRIALS, Trial, claims, cluster, names, shown};
use super::{Check, Rule};
use crate::check::Problem;
use crate::loaded::Loaded;
use crate::{Safety, Severity};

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

const MOST_LISTED: usize = 8;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let denies = |it: &&Template| it.record_type == RecordType::AAAA && it.rcode == ResponseCode::NXDomain;
    let in_block = |block| {
        let templates = names::templates_of(block).iter().filter(denies).take(MOST_TRIALS);
        templates.filter_map(move |template| denial(loaded, block, template))
    };
    loaded.servers.blocks.iter().flat_map(in_block).collect()
}

fn denial(loaded: &Loaded, block: &Block, template: &Template) -> Option<Problem> {
    let rcode = template.rcode_span?;
    let listed = claims::entries(block).chain(claims::records(block)).take(MOST_TRIALS);
    let listed = listed.filter(|it| it.kind == RecordType::A).map(|it| it.name.to_string());
    let others = names::templates_of(block).iter().filter(|it| it.record_type == RecordType::A).take(MOST_LISTED);
    let known = block.plugin().and_then(cluster::domain_of).map(names::api_service).into_iter();
    let known = known.chain(listed).chain(others.flat_map(names::of_template));
    let known = known.filter(|name| template.zones.covers(name)).take(MOST_LISTED);
    let trial = names::of_template(template).into_iter().chain(known).find_map(|name| {
        Trial::inside(loaded, block, &name, RecordType::A).filter(|trial| !trial.answers().is_empty())?;
        let trial = Trial::inside(loaded, block, &name, RecordType::AAAA)?;
        let stanza = block.instance("template")?.stanzas.iter().find(|stanza| stanza.span.contains(rcode))?;
        (trial.ends_at(stanza.span) && trial.rcode() == Some(ResponseCode::NXDomain)).then_some(trial)
    })?;
    let message = format!(
        "AAAA queries are told that names such as {} do not exist, so musl fails the whole lookup",
        shown(&trial.name())
    );
    let edit = Edit::new(rcode.range(), "rcode NOERROR");
    Some(Problem::new(rcode, message).witness(&trial.probe).fix(
        "write `rcode NOERROR`",
        Safety::Unsafe,
        rcode.source,
        [edit],
    ))
}
