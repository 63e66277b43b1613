//! From a file's text to a zone's records, or to the reason why CoreDNS refuses it.

use coreplan_syntax::{Code, Diagnostic, Lookup, Need, SourceId, Span, Text, path};

use super::answers::{SOA_OWNER_CHECKED, ZONE_ERRORS_FATAL};
use super::records::{Placed, Records};
use super::zone::Content;
use crate::dns::zonefile::{self, Entry};
use crate::dns::{RData, RecordType, name};
use crate::setup::{File, Result, Setup};

/// In one configuration, since one file can be loaded for many zones.
const MAX_RECORDS: usize = zonefile::MAX_RECORDS;

/// Reads `file` as the zone `origin`. The word at `span` names the file.
pub fn load(setup: &mut Setup, file: &File, origin: &str, span: Span) -> Result<Content> {
    let File::Text(source, text) = file else {
        let error = Diagnostic::fatal(Code::ZoneFile, span, "this is a folder, not a zone file");
        return Err(error.help("name a file in it, or use `auto`"));
    };
    let too_many = || format!("these zones pass coreplan's limit of {MAX_RECORDS} records in all");
    if setup.load.records > MAX_RECORDS {
        return Ok(too_large(setup, span, too_many()));
    }
    let mut sources = vec![*source];
    let mut missing = first_hole(text);
    let release = setup.release;
    let mut include = |from: usize, written: &str| {
        let path = path::join(
            path::parent(&setup.load.sources[sources[from]].path),
            written,
        );
        match setup.read(&path, span) {
            Lookup::Known(File::Text(source, text)) => {
                sources.push(source);
                missing = missing.take().or_else(|| first_hole(&text));
                return Ok(text.content.to_string());
            }
            Lookup::Known(File::Directory) => return Err(format!("{path} is a folder")),
            Lookup::Unknown(need) => drop(missing.get_or_insert(need)),
            Lookup::Absent => {}
        }
        Err(format!("{path} does not exist"))
    };
    let (entries, error) = zonefile::read(&text.content, origin, release, &mut include);
    setup.load.records += entries.len();
    if let Some(need) = missing {
        return Ok(Content::Unknown(need));
    }
    let place = |error: &zonefile::ZoneError| Span::new(sources[error.file], error.range.clone());
    if let Some(error) = error.as_ref().filter(|error| error.is_too_large) {
        return Ok(too_large(setup, place(error), error.message.clone()));
    }
    if setup.load.records > MAX_RECORDS {
        return Ok(too_large(setup, span, too_many()));
    }
    let error = error.map(|error| Diagnostic::fatal(Code::ZoneFile, place(&error), error.message));
    let records = assemble(setup, entries, &sources, error, (origin, span));
    let named = |error: Diagnostic| {
        if error.span == span {
            error
        } else {
            error.label(span, "loaded here")
        }
    };
    records
        .map(|records| Content::Loaded(Box::new(records)))
        .map_err(named)
}

fn first_hole(text: &Text) -> Option<Need> {
    text.holes.first().map(|hole| hole.need.clone())
}

fn too_large(setup: &mut Setup, span: Span, message: String) -> Content {
    setup.report(Diagnostic::too_large(span, message));
    Content::Unknown(Need::remote("a zone of this size"))
}

fn assemble(
    setup: &Setup,
    entries: Vec<Entry>,
    sources: &[SourceId],
    error: Option<Diagnostic>,
    (origin, span): (&str, Span),
) -> Result<Records> {
    if let Some(error) = error.as_ref().filter(|_| setup.has(&ZONE_ERRORS_FATAL)) {
        return Err(error.clone());
    }
    let place = |entry: &Entry| Span::new(sources[entry.file], entry.range.clone());
    let Some(first) = entries
        .iter()
        .find(|entry| entry.record.record_type() == RecordType::SOA)
    else {
        let path = &setup.load.sources[sources[0]].path;
        let missing = Diagnostic::fatal(Code::ZoneFile, span, format!("{path} has no SOA record"));
        return Err(error.unwrap_or(
            missing.help("start it with `@ 3600 IN SOA ns hostmaster 1 7200 1800 86400 30`"),
        ));
    };
    if matches!(&first.record.data, RData::SOA(soa) if soa.serial == 0) {
        let message =
            "CoreDNS takes an SOA serial of 0 for an unchanged zone, and refuses to load it";
        return Err(Diagnostic::fatal(Code::ZoneFile, place(first), message)
            .help("use a serial of 1 or more"));
    }
    let mut records = Records::new(Placed {
        record: first.record.clone(),
        span: place(first),
    });
    let origin = name::fqdn(origin);
    let naming = span;
    for entry in entries {
        let span = place(&entry);
        if matches!(
            entry.record.record_type(),
            RecordType::NSEC3 | RecordType::NSEC3PARAM
        ) {
            let error = Diagnostic::fatal(
                Code::ZoneFile,
                span,
                "CoreDNS cannot serve a zone that is signed with NSEC3",
            );
            return Err(error.help("sign it with NSEC"));
        }
        if setup.has(&SOA_OWNER_CHECKED) && entry.record.record_type() == RecordType::SOA {
            check_owner(setup, &name::key(&entry.record.name), &origin, span, naming)?;
        }
        records.insert(
            Placed {
                record: entry.record,
                span,
            },
            &entry.owner,
            &origin,
            setup.release,
        );
    }
    records.cut_short = error;
    Ok(records)
}

/// Refuses the SOA `record` unless its `owner` is the zone that the word at `naming` loads the file for.
fn check_owner(setup: &Setup, owner: &str, origin: &str, record: Span, naming: Span) -> Result<()> {
    if owner.eq_ignore_ascii_case(origin) {
        return Ok(());
    }
    let releases = SOA_OWNER_CHECKED.releases;
    let bare = origin.trim_end_matches('.');
    let written = setup.load.sources.slice(record).split_whitespace().next();
    if written.is_some_and(|word| word.eq_ignore_ascii_case(bare)) {
        let start = record.range().start;
        let word = Span::new(record.source, start..start + bare.len());
        let message = format!(
            "`{bare}` has no final dot, so this is the SOA record of {owner}, which CoreDNS refuses {releases}"
        );
        return Err(Diagnostic::fatal(Code::ZoneFile, word, message).suggest(origin));
    }
    let message = format!(
        "the file of the zone `{owner}` is loaded as the zone `{origin}`, which CoreDNS refuses {releases}"
    );
    Err(Diagnostic::fatal(Code::ZoneFile, naming, message)
        .label(record, format!("the SOA record is that of `{owner}`"))
        .help(format!("name only the zone `{owner}` after the file's name, or give the SOA record the owner `@` with no `$ORIGIN` above it")))
}
