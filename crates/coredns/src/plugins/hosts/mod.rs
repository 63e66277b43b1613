//! `hosts`: addresses from a hosts file and from inline entries.
//!
//! Models CoreDNS's `plugin/hosts/setup.go`, `hosts.go` and `hostsfile.go`.

mod table;

use coreplan_syntax::{Diagnostic, Lookup, Obstacle, Span, Token};

use crate::dns::{RData, Record, RecordType, ResponseCode, name, rdata, record};
use crate::plugin::{self, Claim, Coverage, Matcher, Plugin, Role};
use crate::release::{between, since, until};
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{File, Kind, Opt, Result, Setup, Value};
use crate::spec::{
    FALLTHROUGH, Input, MANY, Merge, NOTHING, OTHER, OptionSpec, PluginSpec, option,
};
use crate::zones::Zones;

pub use table::{Entry, Table};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers A, AAAA and PTR queries from a hosts file and from entries in the Corefile.",
    usage: "[FILE [ZONE…]]",
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("hosts", &[Input::File], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option(OTHER, "ADDRESS NAME…", "An entry, as in a hosts file. Entries must come before `fallthrough`.", NOTHING)
        .line(0..=MANY, &[Kind::Word]).merge(Merge::HostsEntry),
    option("ttl", "SECONDS", "The TTL of every answer; 3600 by default.", NOTHING)
        .line(1..=MANY, &[Kind::Int(1, 65535), Kind::Word]).life(since("1.4.0")),
    option("no_reverse", "", "Make no PTR records.", NOTHING).take(&[]).life(since("1.4.0")),
    option("reload", "DURATION", "How often to read the file again; 5s by default, and 0 for never.", NOTHING)
        .line(1..=1, &[Kind::DURATION]).life(since("1.4.0")),
    FALLTHROUGH,
    option("fallthrough_unsupported", "", "Also pass on listed names for types other than A, AAAA and PTR.", NOTHING)
        .life(since("1.14.7")),
];

changes! {
    MISSES_GET_NO_REPLY: until("1.6.0") => "A name that is not listed gets no reply at all, instead of SERVFAIL.";
    LISTED_NAMES_STOP: since("1.6.8"), with ["fallthrough"]
        => "A listed name with no record of the type asked gets an empty answer, even with `fallthrough`.";
    OTHER_TYPES_FALL: between("1.14.5", "1.14.6"), with ["fallthrough"]
        => "With `fallthrough`, types other than A, AAAA and PTR are passed on even for listed names.";
    WILDCARDS: since("1.14.5") => "An entry that starts with `*.` matches any one label.";
}

const SYSTEM_FILE: &str = "/etc/hosts";

#[derive(Debug, Default)]
pub struct Hosts {
    pub span: Span,
    pub zones: Zones,
    pub fallthrough: Zones,
    pub fallthrough_unsupported: bool,
    pub ttl: u32,
    pub no_reverse: bool,
    pub file: Table,
    pub inline: Table,
    /// What is taken for granted about a file that was not supplied.
    assumption: Option<String>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn read(setup: &mut Setup) -> Result<Hosts> {
    let args = setup.cursor.args();
    let zones = setup.zones_or_block(args.get(1..).unwrap_or_default());
    let mut hosts = Hosts {
        span: setup.span(),
        zones,
        ttl: 3600,
        ..Hosts::default()
    };
    hosts.read_file(setup, args.first().copied());
    let mut unsupported = None;
    setup.options(|setup, option| {
        match option.name {
            "fallthrough" => hosts.fallthrough = setup.fallthrough(&option),
            "fallthrough_unsupported" => unsupported = Some(option.token),
            "no_reverse" => hosts.no_reverse = true,
            "ttl" => hosts.ttl = option.args[0].int().map_or(hosts.ttl, |ttl| ttl as u32),
            "reload" => setup.handles_unknown(option.args[0]),
            _ => hosts.add_inline(setup, &option)?,
        }
        Ok(())
    });
    if let Some(word) = unsupported.filter(|_| hosts.fallthrough.is_empty()) {
        setup.report(setup.error(word, "`fallthrough_unsupported` needs `fallthrough` too"));
    }
    hosts.fallthrough_unsupported = unsupported.is_some();
    Ok(hosts)
}

impl Hosts {
    fn read_file(&mut self, setup: &mut Setup, word: Option<&Token>) {
        let path = word.map_or(SYSTEM_FILE.into(), |word| setup.rooted(&word.text));
        let obstacle = word.and_then(|word| {
            let is_joined = setup
                .block
                .root
                .as_ref()
                .is_some_and(|root| !root.is_empty())
                && !word.text.starts_with('/');
            setup.obstacle(if is_joined { &path } else { &word.text })
        });
        if let (Some(word), Some(Obstacle::Refused(why))) = (word, &obstacle) {
            return setup
                .report(setup.error(word, format!("`hosts` cannot reach `{word}`, since {why}")));
        }
        match setup.read(&path, word.map_or(self.span, |word| word.span)) {
            _ if obstacle.is_some() => {}
            Lookup::Known(File::Text(source, text)) if table::is_too_large(&text.content) => {
                let message = format!("this hosts file has more than {} words", table::MAX_WORDS);
                setup.report(Diagnostic::too_large(Span::new(source, 0..0), message));
            }
            Lookup::Known(File::Text(source, text)) => {
                self.file
                    .add_file(source, &text, &self.zones, setup.release)
            }
            Lookup::Known(File::Directory) | Lookup::Absent => {}
            Lookup::Unknown(need) => {
                let flag = need
                    .flag()
                    .map(|flag| format!(" ({flag})"))
                    .unwrap_or_default();
                self.assumption = Some(format!("{path} does not list this name{flag}"));
            }
        }
    }

    fn add_inline(&mut self, setup: &mut Setup, line: &Opt) -> Result<()> {
        if let Some(fallthrough) = self.fallthrough.0.first() {
            if crate::go::ip(&line.token.text, setup.release).is_none() {
                return Err(setup.unknown_option(line.token));
            }
            let error = setup.error(line.token, "an entry may not come after `fallthrough`");
            return Err(error
                .label(fallthrough.span, "entries end here")
                .help("make `fallthrough` the last line"));
        }
        // An unknown address affects only the names on its line.
        let unknown = line
            .token
            .unknown
            .as_ref()
            .filter(|_| !line.args.is_empty());
        if unknown.is_some() {
            setup.handles_unknown(line.token);
        }
        let words = std::iter::once(line.token)
            .chain(line.args.iter().copied())
            .map(|word| word.text.as_str());
        match unknown {
            Some(need) => self.inline.add(
                Err(need.clone()),
                words.skip(1),
                line.span(),
                &self.zones,
                setup.release,
            ),
            None => {
                let text = words.collect::<Vec<_>>().join(" ");
                for (_, words) in crate::world::hosts_lines(&text) {
                    self.inline
                        .add_line(words, line.span(), &self.zones, setup.release);
                }
            }
        }
        Ok(())
    }

    /// The file's entries, then the inline ones.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.file.entries.iter().chain(&self.inline.entries)
    }

    fn find<'a>(
        &'a self,
        name: &str,
        kind: RecordType,
    ) -> impl Iterator<Item = &'a Entry> + use<'a> {
        self.file
            .find(name, kind)
            .chain(self.inline.find(name, kind))
    }

    fn serve_reverse<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let address = name::address_of(request.name()).filter(|_| !self.no_reverse);
        let entries = || {
            address.into_iter().flat_map(|address| {
                self.file
                    .reverse(address)
                    .chain(self.inline.reverse(address))
            })
        };
        let Some(first) = entries().next() else {
            exchange.step(Act::Passed, self.span, "no such address, goes on");
            return next.serve(exchange, request);
        };
        exchange.step(
            Act::Answered,
            first.span,
            format_args!("entry for {}", first.name),
        );
        let mut reply = request.authoritative_reply();
        let owner = request.qname().to_lowercase();
        let pointer = |entry: &Entry| match name::parse(&entry.name) {
            Some(target) => RData::PTR(rdata::PTR(target)),
            None => RData::Unsendable(RecordType::PTR),
        };
        reply.answers.extend(
            entries().map(|entry| Record::from_rdata(owner.clone(), self.ttl, pointer(entry))),
        );
        Ok(Response::write(reply))
    }

    fn miss<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        if let Some(assumption) = &self.assumption {
            exchange.assume(assumption);
        }
        if self.fallthrough.covers(request.name()) {
            exchange.step(Act::Passed, self.span, "no such name, falls through");
            return next.serve(exchange, request);
        }
        exchange.step(
            Act::Failed,
            self.span,
            "no such name, and no `fallthrough` for it",
        );
        let is_silent = exchange.has(&MISSES_GET_NO_REPLY);
        Ok(Response::code(if is_silent {
            ResponseCode::NXDomain
        } else {
            ResponseCode::ServFail
        }))
    }
}

impl Plugin for Hosts {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        vec![Claim::new(
            self,
            self.span,
            Coverage::Listed,
            &self.zones,
            &self.fallthrough,
        )]
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let name = request.name();
        let kind = request.record_type();
        if kind == RecordType::PTR {
            return self.serve_reverse(exchange, request, next);
        }
        if !self.zones.covers(name) {
            exchange.step(Act::Skipped, self.span, "not in its zones");
            return next.serve(exchange, request);
        }
        let mut reply = request.authoritative_reply();
        for entry in self.find(name, kind) {
            let address = entry
                .address
                .as_ref()
                .map_err(|need| exchange.unknown(entry.span, need))?;
            exchange.step(
                Act::Answered,
                entry.span,
                format_args!("entry for {}", entry.name),
            );
            reply.answers.push(record::address(
                request.qname().to_lowercase(),
                self.ttl,
                *address,
            ));
        }
        if reply.answers.is_empty() {
            let Some(listed) = self
                .find(name, RecordType::A)
                .chain(self.find(name, RecordType::AAAA))
                .next()
            else {
                return self.miss(exchange, request, next);
            };
            let other_types_fall = self.fallthrough_unsupported || exchange.has(&OTHER_TYPES_FALL);
            let falls = !exchange.has(&LISTED_NAMES_STOP) || other_types_fall && !kind.is_ip_addr();
            if falls && self.fallthrough.covers(name) {
                exchange.step(
                    Act::Passed,
                    listed.span,
                    "no record of this type, falls through",
                );
                return next.serve(exchange, request);
            }
            exchange.step(
                Act::Answered,
                listed.span,
                "the name is listed, but has no record of this type",
            );
        }
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
        self.fallthrough.matchers(found);
        for kind in [RecordType::A, RecordType::AAAA, RecordType::PTR] {
            found(Matcher::Type(kind), self.span);
        }
        for entry in Hosts::entries(self).filter(|entry| entry.is_wildcard) {
            let parent = name::parent(&entry.name).unwrap_or(".");
            found(Matcher::Zone(parent.into()), entry.span);
            let child = format!("^[^.]+{}$", regex::escape(&name::join("", parent)));
            found(Matcher::Form(child), entry.span);
        }
    }

    fn entries(&self, _: &Servers, found: &mut dyn FnMut(plugin::Entry)) {
        self.file.list(self.span, found);
        self.inline.list(self.span, found);
    }
}
