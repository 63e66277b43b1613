//! `file`: zones from zone files. `auto` and `secondary` serve theirs with the same parts.
//!
//! Models CoreDNS's `plugin/file/setup.go`, `file.go` and `lookup.go`.

pub mod answers;
mod load;
mod lookup;
pub(super) mod migrate;
mod records;
mod zone;

use std::collections::{BTreeMap, HashSet};

use coreplan_syntax::{Code, Diagnostic, Lookup, Span, Token};

use super::transfer;
use crate::plugin::{self, Choice, Claim, Matcher, Plugin, Role};
use crate::release::{between, since, until};
use crate::server::{Exchange, Next, Request, Served, Servers};
use crate::setup::{self, Kind, Result, Setup, Value};
use crate::spec::{
    FALLTHROUGH, Input, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, Status, option,
};

pub(super) use load::load;
pub use records::{Node, Placed, Records};
pub use zone::{Content, Zone, ZoneSet};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers with authority from a zone file.",
    usage: "FILE [ZONE…]",
    repeat: Repeat::Each(|args, _| transfer::zones_identity(args.get(1..).unwrap_or_default())),
    options: OPTIONS,
    changes: all_changes![answers::CHANGES, CHANGES],
    asks_server: true,
    ..PluginSpec::new("file", &[Input::File], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("reload", "DURATION", "How often to look for a new SOA serial; 1m by default, and 0 for never.", NOTHING)
        .line(1..=MANY, &[Kind::ANY_DURATION, Kind::Word]).life(since("1.2.3")),
    option("reload_by_mtime", "", "Reload when the file's time changes, whatever its serial.", NOTHING)
        .take(&[]).life(since("1.14.4")),
    FALLTHROUGH.life(since("1.12.2")),
    NO_RELOAD,
    transfer::TO_OPTION,
    UPSTREAM,
    IGNORED_UPSTREAM,
];

pub(super) const NO_RELOAD: OptionSpec =
    option("no_reload", "", "Never read a zone file again.", NOTHING)
        .take(&[])
        .life(until("1.4.0"));
pub(super) const UPSTREAM: OptionSpec = option(
    "upstream",
    "[ADDRESS…]",
    "Follow aliases that leave the zone, through these servers or through CoreDNS.",
    NOTHING,
)
.line(0..=MANY, &[Kind::Word])
.life(until("1.3.1"));
pub(super) const IGNORED_UPSTREAM: OptionSpec = option(
    "upstream",
    "[ADDRESS…]",
    "Does nothing: aliases are always followed through CoreDNS.",
    NOTHING,
)
.line(0..=MANY, &[Kind::Word])
.life(since("1.4.0"))
.status(Status::Ignored);

changes! {
    RELOAD_OPTION: since("1.2.3"), with ["reload"], migrate migrate::reload
        => "`reload` sets how often zone files are read again.";
    NO_RELOAD_OPTION: until("1.4.0"), with ["no_reload"], migrate migrate::no_reload
        => "`no_reload` stands for `reload 0`.";
    MISSING_FILES_AWAITED: since("1.6.0")
        => "A missing zone file gets SERVFAIL until it appears, instead of stopping the start.";
    LAST_RELOAD_WINS: between("1.6.0", "1.8.6"), with ["reload"] => "A block's last `reload` holds for all its zone files.";
}

#[derive(Debug, Default)]
pub struct File(pub ZoneSet);

/// What one use of the plugin leaves for the next.
#[derive(Default)]
struct Reading<'a> {
    zone_set: ZoneSet,
    /// The first file that is missing. CoreDNS opens none after it until the first reload.
    missing: Option<(&'a Token, String)>,
    reload: Option<&'a Token>,
    /// The zones whose reload interval is negative.
    backwards: BTreeMap<String, &'a Token>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut reading = Reading::default();
    reading.zone_set.span = setup
        .stanzas(|setup| reading.stanza(setup))
        .first()
        .copied()
        .unwrap_or_default();
    let never = reading.reload.filter(|word| word.duration() == Some(0));
    if let Some((word, path)) = reading
        .missing
        .filter(|_| never.is_some() || !setup.has(&MISSING_FILES_AWAITED))
    {
        let error = Diagnostic::fatal(
            Code::FileNotMounted,
            word.span,
            format!("the zone file {path} does not exist"),
        );
        setup.report(never.into_iter().fold(error, |error, word| {
            error.label(word.span, "so it is not waited for")
        }));
    }
    let backwards = match setup.has(&LAST_RELOAD_WINS) {
        true => reading
            .reload
            .filter(|word| is_negative(word) && !reading.zone_set.zones.is_empty()),
        false => reading.backwards.into_values().next(),
    };
    if let Some(word) = backwards {
        setup.report(setup.error(word, "a negative `reload` makes CoreDNS panic as it starts"));
    }
    Box::new(File(reading.zone_set))
}

fn is_negative(word: &Token) -> bool {
    word.duration().is_some_and(|interval| interval < 0)
}

impl<'a> Reading<'a> {
    fn stanza(&mut self, setup: &mut Setup<'a>) -> Result<Span> {
        let word = setup.arg("file", Kind::Path)?;
        let origins = setup.cursor.args();
        let origins = setup.zones_or_block(&origins);
        let span = setup.span();
        let path = setup.rooted(&word.text);
        setup.handles_unknown(word);
        let file = word
            .unknown
            .clone()
            .map_or_else(|| setup.read(&path, word.span), Lookup::Unknown);
        if matches!(file, Lookup::Absent) {
            self.missing.get_or_insert((word, path.clone()));
        }
        let mut transfer_to = Vec::new();
        let mut upstream = None;
        setup.options(|setup, option| {
            match option.name {
                "fallthrough" => self.zone_set.fallthrough = setup.fallthrough(&option),
                "transfer" => transfer_to.extend(transfer::read_option(setup, false)?.to),
                "upstream" => upstream = Some((option.span(), option.args.len())),
                "reload" => self.reload = Some(option.args[0]),
                _ => {}
            }
            if option.name != "fallthrough" {
                for word in option.args.iter() {
                    setup.handles_unknown(word);
                }
            }
            Ok(())
        });
        let mut reported = HashSet::new();
        for origin in origins.names() {
            let content = self.content(setup, &file, (word, &path), origin);
            let problem = match &content {
                Ok(Content::Unknown(need)) if word.unknown.is_none() => {
                    Some(Diagnostic::unchecked(word.span, need))
                }
                other => other.as_ref().err().cloned(),
            };
            if let Some(problem) = problem.filter(|problem| !reported.contains(&problem.message)) {
                reported.insert(problem.message.clone());
                setup.report(problem);
            }
            let content =
                content.unwrap_or_else(|_| Content::Empty(format!("{path} does not load")));
            let zone = Zone {
                transfer_to: transfer_to.clone(),
                upstream,
                ..Zone::new(origin, span, content)
            };
            self.zone_set.zones.insert(origin.into(), zone);
            match self.reload.filter(|word| is_negative(word)) {
                Some(word) => self.backwards.insert(origin.into(), word),
                None => self.backwards.remove(origin),
            };
        }
        Ok(span)
    }

    fn content(
        &mut self,
        setup: &mut Setup,
        file: &Lookup<setup::File>,
        (word, path): (&Token, &str),
        origin: &str,
    ) -> Result<Content> {
        Ok(match (file, &self.missing) {
            (Lookup::Absent, _) => Content::Empty(format!("{path} does not exist")),
            (_, Some((_, earlier))) => Content::Empty(format!(
                "{path} is not read until the first reload, because {earlier} does not exist"
            )),
            (Lookup::Unknown(need), _) => Content::Unknown(need.clone()),
            (Lookup::Known(file), _) => load(setup, file, origin, word.span)?,
        })
    }
}

impl Plugin for File {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        self.0.claims()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        self.0.serve(exchange, request, next)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.0.matchers(found);
    }

    fn entries(&self, _: &Servers, found: &mut dyn FnMut(plugin::Entry)) {
        self.0.entries(found);
    }

    fn choices(&self, _: &Servers) -> Vec<Choice<'_>> {
        self.0.choices()
    }

    fn may_look_up(&self, _: &Servers, zone: &str) -> bool {
        self.0.may_look_up(zone)
    }

    fn preimages(&self, name: &str) -> Vec<String> {
        self.0.preimages(name)
    }
}
