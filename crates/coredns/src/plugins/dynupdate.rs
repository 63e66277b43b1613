//! `dynupdate`: one zone that signed updates can change. The model serves the zone as its file has it.
//!
//! Models CoreDNS's `plugin/dynupdate/setup.go`, `zone.go` and `dynupdate.go`, as they stood in the pull request that
//! added them.

use std::collections::BTreeSet;

use coreplan_syntax::{Code, Diagnostic, Lookup, Need, Span, Token};

use super::file::{self, Content, Placed, Records, Zone, ZoneSet};
use crate::dns::{RecordType, codes, name};
use crate::go;
use crate::plugin::{self, Choice, Claim, Matcher, Plugin, Role};
use crate::server::{Exchange, Next, Request, Served, Servers};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{Input, MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves one zone, and takes updates to it that are signed with a TSIG key.",
    usage: "[ZONE]",
    repeat: Repeat::FirstOnly,
    options: OPTIONS,
    asks_server: true,
    ..PluginSpec::new("dynupdate", &[Input::File], setup)
};

const fn limit(name: &'static str, summary: &'static str) -> OptionSpec {
    option(name, "COUNT", summary, NOTHING).line(1..=1, &[Kind::POSITIVE])
}

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("file", "FILE", "The zone file that the zone starts from. It is required.", &[Input::File]).line(1..=1, &[Kind::Path]),
    option("allow", "KEY NAME|@|* TYPE…|*", "What a key may change. At least one is required.", NOTHING)
        .line(3..=MANY, &[Kind::Word]).merge(Merge::Keyed(2)),
    option("database", "FILE", "Keep updates here. Once this file exists, the zone file is no longer read.", &[Input::File])
        .line(1..=1, &[Kind::Path]),
    limit("max_records", "The most records that the zone may hold."),
    limit("max_bytes", "The most bytes that the zone's records may take."),
    limit("max_update_records", "The most records in one update."),
];

/// The types that an update would make stale, which neither the zone nor `allow` may have.
#[rustfmt::skip]
const SIGNING_TYPES: &[&str] = &[
    "SIG", "KEY", "NXT", "DS", "RRSIG", "NSEC", "DNSKEY", "NSEC3", "NSEC3PARAM", "TALINK", "CDS", "CDNSKEY", "ZONEMD",
    "TA", "DLV",
];
/// The types that only questions have.
const QUESTION_TYPES: &[&str] = &["AXFR", "IXFR", "MAILA", "MAILB", "OPT", "TKEY", "TSIG"];

#[derive(Debug, Default)]
pub struct DynUpdate {
    /// It holds one zone, or none after an error.
    pub zone_set: ZoneSet,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut plugin = DynUpdate::default();
    for zone in setup.stanzas(read).into_iter().flatten() {
        plugin.zone_set.span = zone.span;
        plugin.zone_set.zones.insert(zone.origin.clone(), zone);
    }
    Box::new(plugin)
}

/// Gives `None` if an option was wrong, which has been reported.
fn read(setup: &mut Setup) -> Result<Option<Zone>> {
    let head = setup.cursor.current();
    let args = setup.args(0..=1)?;
    let span = setup.span();
    let zones = setup.zones_or_block(&args);
    let mut origins: BTreeSet<&str> = zones.names().collect();
    let (Some(origin), true) = (origins.pop_first(), origins.is_empty()) else {
        let error = setup.error(head, "`dynupdate` serves exactly one zone");
        return Err(error.help("name the zone after `dynupdate`"));
    };
    let reported = setup.load.diagnostics.len();
    let mut seed = None;
    setup.options(|setup, option| {
        if option.name == "allow" {
            return check_permission(setup, &option, origin);
        }
        if option.name == "file" {
            seed = Some(option.args[0]);
        }
        setup.refuse_repeat(&option)
    });
    if reported < setup.load.diagnostics.len() {
        return Ok(None);
    }
    let Some(seed) = seed else {
        return Err(setup.error(head, "`dynupdate` needs a `file` to start the zone from"));
    };
    if setup.stanza().option("allow").is_none() {
        let error = setup.error(head, "`dynupdate` needs at least one `allow`");
        return Err(error.help("write `allow KEY NAME TYPE…`, with a key of the `tsig` plugin"));
    }
    let content = match content(setup, seed, origin) {
        // A database that exists takes the place of the zone file, whatever is wrong with that.
        Err(_) if setup.stanza().option("database").is_some() => Content::Unknown(Need::remote(
            "whether the database of `dynupdate` exists, without which its zone file must load",
        )),
        other => other?,
    };
    if let Content::Unknown(need) = &content
        && seed.unknown.is_none()
    {
        setup.unchecked(seed.span, need);
    }
    Ok(Some(Zone::new(origin, span, content)))
}

fn check_permission(setup: &mut Setup, option: &Opt, origin: &str) -> Result<()> {
    for word in &option.args {
        setup.handles_unknown(word);
    }
    let [key, owner, types @ ..] = &option.args[..] else {
        return Ok(());
    };
    if key.is("*") || key.is("@") || key.is("") {
        return Err(setup.error(key, "`allow` starts with the name of one TSIG key"));
    }
    if !owner.is("*") && !owner.is("@") && !name::is_in(&name::normalize(&owner.text), origin) {
        let error = setup.error(owner, format!("`{owner}` is outside the zone {origin}"));
        return Err(
            error.help("write the name in full, or `@` for the zone's own name, or `*` for any")
        );
    }
    match types
        .iter()
        .find(|word| !(is_updatable(word) || word.is("*") && types.len() == 1))
    {
        Some(word) if word.is("*") => Err(setup.error(
            word,
            "`*` stands for every type, so it must be the only one",
        )),
        Some(word) => Err(setup.error(
            word,
            format!("`{word}` is not a type that an update can change"),
        )),
        None => Ok(()),
    }
}

fn is_updatable(word: &Token) -> bool {
    let upper = word.text.to_uppercase();
    let number = upper.strip_prefix("TYPE").and_then(go::uint);
    let mut known = codes::TYPES.iter();
    let found = known.find(|(name, code)| *name == upper || number == Some(u64::from(*code)));
    found.is_some_and(|(name, _)| !SIGNING_TYPES.contains(name) && !QUESTION_TYPES.contains(name))
}

fn content(setup: &mut Setup, seed: &Token, origin: &str) -> Result<Content> {
    if let Some(need) = &seed.unknown {
        return Ok(Content::Unknown(need.clone()));
    }
    let path = setup.rooted(&seed.text);
    let content = match setup.read(&path, seed.span) {
        Lookup::Known(text) => file::load(setup, &text, origin, seed.span)?,
        Lookup::Unknown(need) => Content::Unknown(need),
        Lookup::Absent => {
            let error = setup.error(seed, format!("the zone file {path} does not exist"));
            return Err(error.code(Code::FileNotMounted));
        }
    };
    if let Content::Loaded(records) = &content {
        check_records(records, origin).map_err(|error| error.label(seed.span, "loaded here"))?;
    }
    Ok(content)
}

/// Refuses what `file` would serve, but an update could not keep sound.
fn check_records(records: &Records, origin: &str) -> Result<()> {
    let refuse = |placed: &Placed, why: String| {
        Err(Diagnostic::fatal(
            Code::ZoneFile,
            placed.span,
            format!("`dynupdate` refuses {why}"),
        ))
    };
    for (owner, node) in &records.nodes {
        for placed in &node.records {
            let kind = codes::type_text(placed.record.record_type());
            if !name::is_in(owner, origin) {
                return refuse(placed, format!("a record outside the zone {origin}"));
            }
            if SIGNING_TYPES.contains(&kind.as_str()) {
                return refuse(placed, format!("a zone with {kind} records"));
            }
        }
        if let Some(alias) = node.of(RecordType::CNAME).next()
            && (node.records.len() > 1 || owner == origin)
        {
            return refuse(
                alias,
                "a CNAME record beside other records of its name".into(),
            );
        }
    }
    Ok(())
}

impl Plugin for DynUpdate {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        let claims = self.zone_set.claims().into_iter();
        claims
            .map(|claim| Claim {
                fallthrough: None,
                ..claim
            })
            .collect()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let Some(zone) = self.zone_set.zone_of(request.name()) else {
            return next.serve(exchange, request);
        };
        exchange.assume(format_args!(
            "no update has changed the zone {}",
            zone.origin
        ));
        self.zone_set.serve(exchange, request, next)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zone_set.matchers(found);
    }

    fn entries(&self, _: &Servers, found: &mut dyn FnMut(plugin::Entry)) {
        self.zone_set.entries(found);
    }

    fn choices(&self, _: &Servers) -> Vec<Choice<'_>> {
        self.zone_set.choices()
    }

    fn may_look_up(&self, _: &Servers, zone: &str) -> bool {
        self.zone_set.may_look_up(zone)
    }

    fn preimages(&self, name: &str) -> Vec<String> {
        self.zone_set.preimages(name)
    }
}
