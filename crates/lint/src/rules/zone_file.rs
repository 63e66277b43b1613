use coreplan_analysis::Loaded;
use coreplan_coredns::dns::{RData, Record, name};
use coreplan_coredns::plugins::auto::Auto;
use coreplan_coredns::plugins::file::{Placed, Records, Zone};
use coreplan_coredns::server::Block;
use coreplan_syntax::{Edit, Span};

use super::evidence::{claims, shown};
use super::reading::{byte_order_mark, refusal, settings};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "zone-file",
    severity: Severity::Error,
    summary: "A zone file that CoreDNS cannot use.",
    explanation: "The file does not parse, or has no SOA record. From 1.15.0 the SOA record must also be that of the \
        zone which the file is loaded for. Before, another zone's is a warning; most often `file` took the block's zone \
        for its own. It is a warning too if an old release stops reading at the error in silence, if `auto` skips the \
        file, or if a full name lacks its final dot and so gets the zone's name appended.",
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
    let mut problems = Vec::new();
    for (_, zone) in known_zones(loaded) {
        let Some(records) = zone.records() else {
            continue;
        };
        problems.extend(cut_short(loaded, zone, records));
        if is_misplaced(zone, records) {
            let cause = lost_dot(loaded, &zone.origin, records, &records.soa);
            problems.push(cause.unwrap_or_else(|| misplaced(loaded, zone, records)));
        }
        let all = records
            .nodes
            .values()
            .flat_map(|node| &node.records)
            .chain(&records.name_servers);
        problems.extend(all.filter_map(|placed| lost_dot(loaded, &zone.origin, records, placed)));
    }
    let skipped = settings::<Auto>(loaded).flat_map(|(_, auto)| &auto.skipped);
    problems.extend(skipped.map(|error| {
        let problem = refusal(loaded, error).severity(Severity::Warning);
        problem
            .note("`auto` skips this file with only a line in its log, so the zone is not served")
    }));
    problems
}

/// The zone files whose block and directive hold nothing unknown.
pub(super) fn known_zones(loaded: &Loaded) -> impl Iterator<Item = (&Block, &Zone)> {
    let blocks = loaded
        .servers
        .blocks
        .iter()
        .filter(|block| block.keys.iter().all(|key| key.unknown.is_none()));
    blocks.flat_map(|block| {
        let known = claims::zone_files(block).filter(|(instance, _)| instance.gap.is_none());
        known.map(move |(_, zone)| (block, zone))
    })
}

fn cut_short(loaded: &Loaded, zone: &Zone, records: &Records) -> Option<Problem> {
    let error = records.cut_short.as_ref()?;
    let message = format!(
        "CoreDNS stops reading here in silence, so later records get NXDOMAIN: {}",
        error.message
    );
    let problem =
        lacks_mailbox(loaded, error.span).unwrap_or_else(|| Problem::new(error.span, message));
    Some(
        problem
            .label(zone.span, "loaded here")
            .severity(Severity::Warning),
    )
}

/// Finds the cause of a syntax error at `error` in an SOA record that has a name too few, if that is what it is.
///
/// The reader takes the serial for the mailbox, and notices only at the end of the record that a number is missing.
pub(super) fn lacks_mailbox(loaded: &Loaded, error: Span) -> Option<Problem> {
    let text = &*loaded.servers.sources[error.source].text.content;
    let lines = text
        .lines()
        .map(|line| line.split(';').next().unwrap_or_default());
    let words = lines
        .flat_map(|line| line.split([' ', '\t', '(', ')']))
        .filter(|word| !word.is_empty());
    let mut record = words.skip_while(|word| !word.eq_ignore_ascii_case("SOA"));
    let (kind, server, mailbox) = (record.next()?, record.next()?, record.next()?);
    let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    if mailbox.parse::<u32>().is_err() || offset(kind) > error.range().end {
        return None;
    }
    let message = format!(
        "this SOA record has no mailbox after its name server, so its serial {mailbox} is read as one"
    );
    let span = Span::new(error.source, offset(kind)..offset(server) + server.len());
    let problem = Problem::new(span, message)
        .note("an SOA record has a name server, a mailbox and five numbers");
    Some(problem.help(format!(
        "write the mailbox of the responsible person after `{server}`, such as `hostmaster`"
    )))
}

/// The name that a record points to.
pub(super) fn target(record: &Record) -> Option<String> {
    let target = match &record.data {
        RData::CNAME(alias) => &alias.0,
        RData::NS(server) => &server.0,
        RData::PTR(pointer) => &pointer.0,
        RData::MX(mail) => &mail.exchange,
        RData::SRV(service) => &service.target,
        _ => return None,
    };
    Some(name::key(target))
}

/// A full name in the record that lacks its final dot, and so had the zone's name appended.
pub(super) fn lost_dot(
    loaded: &Loaded,
    origin: &str,
    records: &Records,
    placed: &Placed,
) -> Option<Problem> {
    let names = std::iter::once(name::key(&placed.record.name)).chain(target(&placed.record));
    let line = loaded.servers.sources.slice(placed.span);
    let mut edits = Vec::new();
    let mut first = None;
    for read in names.filter(|read| seems_doubled(read, origin, records)) {
        let bare = &read[..read.len() - origin.len() - 1];
        for word in line
            .split_whitespace()
            .filter(|word| word.eq_ignore_ascii_case(bare))
        {
            let start = placed.span.range().start + word.as_ptr().addr() - line.as_ptr().addr();
            edits.push(Edit::insert(start + word.len(), "."));
            first.get_or_insert((word, read.clone()));
        }
    }
    edits.dedup_by_key(|edit| edit.range.start);
    let (word, read) = first?;
    let message = format!(
        "`{word}` has no final dot, so it is read as {}",
        shown(&read)
    );
    let problem = Problem::new(placed.span, message).severity(Severity::Warning);
    Some(problem.fix(
        format!("write `{word}.`"),
        Safety::Unsafe,
        placed.span.source,
        edits,
    ))
}

/// Whether the part of `read` in front of `origin` looks like a full name itself.
fn seems_doubled(read: &str, origin: &str, records: &Records) -> bool {
    let Some(word) = read
        .strip_suffix(origin)
        .and_then(|front| front.strip_suffix('.'))
    else {
        return false;
    };
    if name::is_in(&name::fqdn(word), origin) && origin.matches('.').count() > 1 {
        return true;
    }
    let is_full = word.rsplit_once('.').is_some_and(|(_, last)| {
        TOP_LEVEL.contains(&last)
            || name::is_reverse(origin) && last.bytes().all(|byte| byte.is_ascii_alphabetic())
    });
    let mut below_apex = name::ancestors(read).take_while(|ancestor| *ancestor != origin);
    is_full && !below_apex.any(|ancestor| records.nodes.contains_key(ancestor))
}

/// Whether the file's SOA record is that of another zone than the one it is loaded for.
pub(super) fn is_misplaced(zone: &Zone, records: &Records) -> bool {
    !name::key(&records.soa.record.name).eq_ignore_ascii_case(&zone.origin)
}

fn misplaced(loaded: &Loaded, zone: &Zone, records: &Records) -> Problem {
    let effect = "CoreDNS reads another name as the owner of the SOA record";
    if let Some(problem) = byte_order_mark(loaded, records.soa.span, effect) {
        return problem.severity(Severity::Warning);
    }
    let owner = name::key(&records.soa.record.name);
    let meant = shown(&owner);
    let origin = shown(&zone.origin);
    let is_narrower = name::is_in(&owner, &zone.origin);
    // Part of a zone may be served on purpose.
    let is_part = name::is_in(&zone.origin, &owner)
        && records
            .nodes
            .keys()
            .any(|name| name::is_in(name, &zone.origin));
    let effect = if origin == "." {
        "every name outside it gets NXDOMAIN".into()
    } else if is_narrower {
        format!("other names in `{origin}` get NXDOMAIN")
    } else if is_part {
        "its negative answers name the wrong zone".into()
    } else {
        format!("the records of `{meant}` are not served")
    };
    let message =
        format!("the file of the zone `{meant}` is loaded as the zone `{origin}`, so {effect}");
    let problem = Problem::new(zone.span, message)
        .severity(if is_part {
            Severity::Note
        } else {
            Severity::Warning
        })
        .label(
            records.soa.span,
            format!("the SOA record is that of `{meant}`"),
        );
    let names_no_zone = loaded
        .node(zone.span)
        .is_some_and(|(_, node)| node.name() == "file" && node.arguments().len() == 1);
    if !names_no_zone || !is_narrower {
        return problem.help(format!(
            "load it for `{meant}` alone, or give the SOA record the owner `@`"
        ));
    }
    let edit = Edit::insert(zone.span.range().end, format!(" {meant}"));
    problem.fix(
        format!("add the zone `{meant}` after the file's name"),
        Safety::Unsafe,
        zone.span.source,
        [edit],
    )
}
