use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RData, name};
use coreplan_coredns::plugins::file::{File, Placed, Records, Zone};
use coreplan_coredns::server::Block;
use coreplan_syntax::Edit;

use super::evidence::shown;
use super::reading::settings;
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "zone-file",
    severity: Severity::Error,
    summary: "A zone file that CoreDNS cannot use.",
    explanation: "The file does not parse, or has no SOA record. It is a warning if an old release stops reading at \
        the error in silence, or if the SOA record is that of another zone, most often because `file` took the block's \
        zone for its own. So is a full name without its final dot, which gets the zone's name appended. Serving only \
        part of a zone is a note.",
    cure: "Correct the record.",
    example: "
. {
    file db.example.org example.org
}
--- db.example.org
www 60 IN A 10.0.0.999 ; fires
",
    check: Check::IfItStarts(check),
};

/// Last labels that show a name to be a full one.
const TOP_LEVEL: [&str; 6] = ["com", "net", "org", "io", "local", "internal"];

fn check(loaded: &Loaded) -> Vec<Problem> {
    let is_known = |block: &Block| {
        block.keys.iter().all(|key| key.unknown.is_none())
            && block
                .instance("file")
                .is_some_and(|instance| instance.gap.is_none())
    };
    let zones = settings::<File>(loaded)
        .filter(|(block, _)| is_known(block))
        .flat_map(|(_, file)| file.0.zones.values());
    let problems = zones.flat_map(|zone| {
        cut_short(zone)
            .into_iter()
            .chain(misplaced(loaded, zone))
            .chain(lost_dots(loaded, zone))
    });
    problems.collect()
}

fn cut_short(zone: &Zone) -> Option<Problem> {
    let error = zone.records()?.cut_short.as_ref()?;
    let message = format!(
        "CoreDNS stops reading here in silence, so later records get NXDOMAIN: {}",
        error.message
    );
    Some(
        Problem::new(error.span, message)
            .label(zone.span, "loaded here")
            .severity(Severity::Warning),
    )
}

fn lost_dots<'a>(loaded: &'a Loaded, zone: &'a Zone) -> impl Iterator<Item = Problem> + 'a {
    zone.records().into_iter().flat_map(move |records| {
        let all = records
            .nodes
            .values()
            .flat_map(|node| &node.records)
            .chain(&records.name_servers);
        all.filter_map(move |placed| lost_dot(loaded, &zone.origin, records, placed))
    })
}

fn lost_dot(loaded: &Loaded, origin: &str, records: &Records, placed: &Placed) -> Option<Problem> {
    let target = match &placed.record.data {
        RData::CNAME(it) => Some(&it.0),
        RData::NS(it) => Some(&it.0),
        RData::PTR(it) => Some(&it.0),
        RData::MX(it) => Some(&it.exchange),
        RData::SRV(it) => Some(&it.target),
        _ => None,
    };
    std::iter::once(&placed.record.name)
        .chain(target)
        .find_map(|read| {
            let read = name::key(read);
            let word = read.strip_suffix(origin)?.strip_suffix('.')?;
            let is_missing = || {
                !name::ancestors(&read)
                    .take_while(|ancestor| *ancestor != origin)
                    .any(|ancestor| records.nodes.contains_key(ancestor))
            };
            let is_full = word.rsplit_once('.').is_some_and(|(_, last)| {
                TOP_LEVEL.contains(&last)
                    || name::is_reverse(origin)
                        && last.bytes().all(|byte| byte.is_ascii_alphabetic())
            });
            let has_origin =
                name::is_in(&name::fqdn(word), origin) && origin.matches('.').count() > 1;
            let mut written = loaded.servers.sources.slice(placed.span).split_whitespace();
            ((has_origin || is_full && is_missing())
                && written.any(|other| other.eq_ignore_ascii_case(word)))
            .then(|| {
                Problem::new(
                    placed.span,
                    format!(
                        "`{word}` has no final dot, so it is read as {}",
                        shown(&read)
                    ),
                )
                .severity(Severity::Warning)
                .help(format!("write `{word}.`"))
            })
        })
}

fn misplaced(loaded: &Loaded, zone: &Zone) -> Option<Problem> {
    let soa = &zone.records()?.soa;
    let owner = Some(name::key(&soa.record.name)).filter(|owner| *owner != zone.origin)?;
    let meant = shown(&owner);
    let origin = shown(&zone.origin);
    let (effect, severity) = match () {
        _ if origin == "." => (
            "every name outside it gets NXDOMAIN".into(),
            Severity::Warning,
        ),
        _ if name::is_in(&owner, &zone.origin) => (
            format!("other names in `{origin}` get NXDOMAIN"),
            Severity::Warning,
        ),
        // Part of a zone may be served on purpose.
        _ if name::is_in(&zone.origin, &owner)
            && zone
                .records()?
                .nodes
                .keys()
                .any(|owner| name::is_in(owner, &zone.origin)) =>
        {
            (
                "its negative answers name the wrong zone".into(),
                Severity::Note,
            )
        }
        _ => (
            format!("the records of `{meant}` are not served"),
            Severity::Warning,
        ),
    };
    let message =
        format!("the file of the zone `{meant}` is loaded as the zone `{origin}`, so {effect}");
    let problem = Problem::new(zone.span, message)
        .severity(severity)
        .label(soa.span, format!("the SOA record is that of `{meant}`"));
    Some(
        match loaded
            .node(zone.span)
            .filter(|(_, node)| node.arguments().len() == 1)
        {
            Some(_) if name::is_in(&owner, &zone.origin) => {
                let edit = Edit::insert(zone.span.range().end, format!(" {meant}"));
                problem.fix(
                    format!("add the zone `{meant}` after the file's name"),
                    Safety::Unsafe,
                    zone.span.source,
                    [edit],
                )
            }
            _ => problem.help(format!(
                "load it for `{meant}` alone, or give the SOA record the owner `@`"
            )),
        },
    )
}
