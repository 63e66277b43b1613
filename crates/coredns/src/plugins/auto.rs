//! `auto`: a zone for each matching file in a folder.
//!
//! Models CoreDNS's `plugin/auto/setup.go` and `auto.go`.

use std::collections::HashSet;
use std::sync::LazyLock;

use coreplan_syntax::{Code, Diagnostic, Entry, Lookup, Need, Span, Token, path};
use regex::{Captures, Regex};

use super::file::{self, Content, Zone, ZoneSet, answers};
use super::transfer::{self, Peer};
use crate::dns::{ResponseCode, name};
use crate::go;
use crate::go::regex::Pattern;
use crate::plugin::{self, Choice, Claim, Matcher, Plugin, Role};
use crate::release::{between, since, until};
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Result, Setup, Value};
use crate::spec::{Input, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves every zone file in a folder, taking each zone's name from the file's name.",
    usage: "[ZONE…]",
    repeat: Repeat::Merged,
    options: OPTIONS,
    changes: all_changes![answers::CHANGES, CHANGES],
    asks_server: true,
    ..PluginSpec::new("auto", &[Input::File], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("directory", "FOLDER [REGEX TEMPLATE]", "Where to look, and how a file's name gives its zone; `db.ZONE` by default.", &[Input::File])
        .custom(),
    option("reload", "DURATION", RELOAD, NOTHING).line(1..=MANY, &[Kind::ANY_DURATION, Kind::Word]).life(between("1.2.3", "1.8.6")),
    option("reload", "DURATION", RELOAD, NOTHING).line(1..=MANY, &[Kind::DURATION, Kind::Word]).life(since("1.8.7")),
    file::NO_RELOAD,
    transfer::TO_OPTION,
    file::UPSTREAM.line(1..=MANY, &[Kind::Word]),
    file::IGNORED_UPSTREAM,
];

changes! {
    RELOAD_OPTION: since("1.2.3"), with ["reload"], migrate file::migrate::reload
        => "`reload` sets how often zone files are read again.";
    NO_RELOAD_OPTION: until("1.4.0"), with ["no_reload"], migrate file::migrate::no_reload
        => "`no_reload` stops zone files from being read again.";
    DIRECTORY_TIMEOUT: until("1.4.0"), migrate file::migrate::scan_interval, is spelling
        => "`directory` takes a fourth argument: the seconds between scans.";
    TEMPLATE_REQUIRED: since("1.5.1") => "A regular expression after `directory` needs a template.";
    ZERO_RELOAD_PANICS: between("1.5.0", "1.8.6"), with ["reload"] => "`reload 0` makes CoreDNS panic as it starts.";
    MISSES_GO_ON: since("1.8.0") => "A name with no zone file goes to the next plugin, instead of getting SERVFAIL.";
    PATTERNS_BOUNDED: since("1.13.2") => "The regular expression after `directory` may have at most 10,000 bytes.";
    SCANS_WORKING_DIRECTORY: since("1.14.3") => "Without `directory`, the working directory is scanned.";
    FIRST_FILE_WINS: since("1.14.6") => "Of several files for one zone only the first is tried, even if it does not load.";
}

const RELOAD: &str = "How often to look for new and changed files; 1m by default.";
const DEFAULT_PATTERN: &str = r"db\.(.*)";
const LONGEST_PATTERN: usize = 10_000;
/// The most files and folders scanned.
const MAX_PATHS: usize = 100_000;
/// The interval by which CoreDNS marks `reload` as not given.
const UNSET: i64 = -go::SECOND;

#[derive(Debug, Default)]
pub struct Auto {
    /// The names that it looks at.
    pub zones: Zones,
    pub zone_set: ZoneSet,
    /// Why each file that CoreDNS skips, with only a line in its log, does not load.
    pub skipped: Vec<Diagnostic>,
    /// Set when the folder may hold further zones.
    unlisted: Option<(Span, Need)>,
}

#[derive(Default)]
struct Settings<'a> {
    folder: Option<&'a Token>,
    pattern: Option<Pattern>,
    template: Option<String>,
    reload: Option<&'a Token>,
    transfer_to: Vec<Peer>,
    upstream: Option<(Span, usize)>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut auto = Auto::default();
    let mut settings = Settings::default();
    setup.stanzas(|setup| {
        let zones = setup.cursor.args();
        (auto.zones, auto.zone_set.span) = (setup.zones_or_block(&zones), setup.span());
        setup.options(|setup, option| {
            match option.name {
                "directory" => settings.read_directory(setup)?,
                "transfer" => settings
                    .transfer_to
                    .extend(transfer::read_option(setup, false)?.to),
                "upstream" => settings.upstream = Some((option.span(), option.args.len())),
                "reload" => settings.reload = Some(option.args[0]),
                _ => {}
            }
            for word in option.args.iter() {
                setup.handles_unknown(word);
            }
            Ok(())
        });
        Ok(())
    });
    let panics = |word: &&Token| {
        word.duration()
            .is_some_and(|interval| interval <= 0 && interval != UNSET)
    };
    if let Some(word) = settings
        .reload
        .filter(panics)
        .filter(|_| setup.has(&ZERO_RELOAD_PANICS))
    {
        let message = format!("`reload {word}` makes this release panic as it starts");
        setup.report(
            Diagnostic::crash(Code::PluginArguments, word.span, message)
                .help("use a long interval, such as `24h`"),
        );
    }
    auto.zone_set.disowns_referrals = true;
    auto.scan(setup, &settings);
    Box::new(auto)
}

impl<'a> Settings<'a> {
    fn read_directory(&mut self, setup: &mut Setup<'a>) -> Result<()> {
        let folder = setup.arg("directory", Kind::Path)?;
        self.folder = Some(folder);
        setup.handles_unknown(folder);
        let path = setup.rooted(&folder.text);
        let mut parents = path
            .match_indices('/')
            .skip(1)
            .map(|(slash, _)| &path[..slash]);
        if let Some(file) = parents
            .find(|path| matches!(setup.world.host.read(path), Lookup::Known(Entry::File(_))))
        {
            return Err(setup.error(
                folder,
                format!("`directory` cannot reach `{folder}`, since {file} is a file"),
            ));
        }
        let Some(pattern) = setup.cursor.arg() else {
            return Ok(());
        };
        let refuse = |setup: &Setup, why: &str| {
            setup.error(pattern, format!("this regular expression {why}"))
        };
        if pattern.text.len() > LONGEST_PATTERN && setup.has(&PATTERNS_BOUNDED) {
            return Err(refuse(setup, "is longer than 10,000 bytes"));
        }
        let compiled =
            Pattern::new(&pattern.text, setup.release).map_err(|error| error.at(pattern))?;
        if compiled.groups() == 0 {
            return Err(refuse(
                setup,
                "needs a group in parentheses, to pick out the zone",
            ));
        }
        self.pattern = Some(compiled);
        match setup.cursor.arg() {
            Some(template) => self.template = Some(template.text.replace('{', "${")),
            None if setup.has(&TEMPLATE_REQUIRED) => {
                return Err(refuse(setup, "needs a template after it, such as `{1}`"));
            }
            None => {}
        }
        match setup.cursor.arg() {
            Some(seconds) if setup.has(&DIRECTORY_TIMEOUT) => {
                setup.check("directory", seconds, Kind::ANY_INT)
            }
            Some(extra) if extra.int().is_some() => {
                let refused =
                    setup.require(&DIRECTORY_TIMEOUT, extra, "the interval after `directory`");
                refused.map_err(|error| {
                    error.help(format!("write `reload {extra}s` on a line of its own"))
                })
            }
            Some(extra) => Err(setup.error(
                extra,
                format!("`directory` takes three arguments, so `{extra}` is one too many"),
            )),
            None => Ok(()),
        }
    }
}

impl Auto {
    fn scan(&mut self, setup: &mut Setup, settings: &Settings) {
        let span = settings.folder.map_or(self.zone_set.span, |word| word.span);
        if let Some(need) = settings.folder.and_then(|word| word.unknown.clone()) {
            return self.unlisted = Some((span, need));
        }
        let folder = match settings.folder {
            Some(word) if !word.is("") || setup.block.root.is_some() => setup.rooted(&word.text),
            _ if setup.has(&SCANS_WORKING_DIRECTORY) => setup.absolute("."),
            _ => return,
        };
        let default = || Pattern::new(DEFAULT_PATTERN, setup.release).expect("it is valid");
        let pattern = settings.pattern.clone().unwrap_or_else(default);
        let mut tried = HashSet::new();
        for path in self.files_under(setup, folder, span) {
            let Some(groups) = pattern.captures(path::file_name(&path)) else {
                continue;
            };
            let origin = expand(
                settings.template.as_deref().unwrap_or("${1}"),
                &pattern,
                &groups,
            );
            if name::validate(&origin, setup.release).is_err() {
                continue;
            }
            let (origin, key) = (name::fqdn(&origin), name::normalize(&origin));
            if self.zone_set.zones.contains_key(&key)
                || !tried.insert(origin.clone()) && setup.has(&FIRST_FILE_WINS)
            {
                continue;
            }
            let content = match setup.read(&path, span) {
                Lookup::Known(file) => file::load(setup, &file, &origin, span),
                Lookup::Unknown(need) => Ok(Content::Unknown(need)),
                Lookup::Absent => continue,
            };
            match content {
                Ok(content) => {
                    let transfer_to = settings.transfer_to.clone();
                    let upstream = settings.upstream;
                    self.zone_set.zones.insert(
                        key,
                        Zone {
                            transfer_to,
                            upstream,
                            ..Zone::new(&origin, span, content)
                        },
                    );
                }
                Err(error) => self.skipped.push(error),
            }
        }
    }

    /// Depth first and in order of name, as CoreDNS walks.
    fn files_under(&mut self, setup: &Setup, folder: String, span: Span) -> Vec<String> {
        let mut pending = vec![folder.clone()];
        let mut files = Vec::new();
        let mut seen = 0;
        while let Some(path) = pending.pop() {
            seen += 1;
            let listing = match setup.world.host.read(&path) {
                _ if seen > MAX_PATHS => {
                    Lookup::Unknown(Need::remote(format!("a folder of over {MAX_PATHS} files")))
                }
                Lookup::Known(Entry::Directory) => {
                    setup.world.host.glob(&path::join(&literal(&path), "*"))
                }
                Lookup::Unknown(need) if path == folder => Lookup::Unknown(need),
                Lookup::Absent => Lookup::Absent,
                _ => {
                    files.push(path);
                    continue;
                }
            };
            match listing {
                Lookup::Known(children) => pending.extend(children.into_iter().rev()),
                Lookup::Absent => {}
                Lookup::Unknown(need) => {
                    self.unlisted = Some((span, need));
                    break;
                }
            }
        }
        files
    }
}

/// Fills in `$1`, `${1}` and `${name}` as Go does.
fn expand(template: &str, pattern: &Pattern, groups: &[&str]) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$(?:\$|\{([[:word:]]+)\}|([[:word:]]+))").expect("it is valid")
    });
    let value = |found: &Captures| {
        let Some(name) = found.get(1).or(found.get(2)).map(|name| name.as_str()) else {
            return "$";
        };
        let named = || {
            pattern
                .named_groups()
                .iter()
                .find(|(known, _)| known == name)
                .map(|(_, number)| *number)
        };
        name.parse()
            .ok()
            .or_else(named)
            .and_then(|number: usize| groups.get(number))
            .copied()
            .unwrap_or_default()
    };
    REFERENCE.replace_all(template, value).into()
}

/// A glob that matches only `path`.
fn literal(path: &str) -> String {
    path.chars()
        .map(|character| {
            if "*?[]".contains(character) {
                format!("[{character}]")
            } else {
                character.into()
            }
        })
        .collect()
}

impl Plugin for Auto {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        self.zone_set.claims()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        if !self.zones.covers(request.name()) {
            exchange.step(Act::Skipped, self.zone_set.span, "not in its zones");
            return next.serve(exchange, request);
        }
        if let Some((span, need)) = &self.unlisted {
            return Err(exchange.unknown(*span, need));
        }
        if self.zone_set.zone_of(request.name()).is_none() {
            if exchange.explains() {
                for error in self.skipped.iter() {
                    exchange.step(Act::Skipped, error.span, &error.message);
                }
            }
            if !exchange.has(&MISSES_GO_ON) {
                exchange.step(
                    Act::Failed,
                    self.zone_set.span,
                    "no zone file holds this name, so SERVFAIL",
                );
                return Ok(Response::code(ResponseCode::ServFail));
            }
        }
        self.zone_set.serve(exchange, request, next)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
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
