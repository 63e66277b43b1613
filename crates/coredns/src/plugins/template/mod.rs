//! `template`: replies made from Go templates, for names that match a pattern.
//!
//! Models CoreDNS's `plugin/template/setup.go` and `template.go`.

mod choices;
mod data;
mod expressions;
mod serve;

use std::sync::OnceLock;

use coreplan_syntax::{Diagnostic, Need, Span, Token};

use self::expressions::Expressions;
use crate::dns::{DNSClass, RecordType, ResponseCode, codes};
use crate::go::{self, template as language};
use crate::plugin::Plugin;
use crate::release::{since, until};
use crate::setup::{Kind, Opt, Result, Setup, mnemonic};
use crate::spec::{
    FALLTHROUGH, MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, Status, option,
};
use crate::text_index::Index;
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers queries that match a pattern with records made from templates.",
    usage: "CLASS TYPE [ZONE…]",
    repeat: Repeat::Each(identity),
    options: OPTIONS,
    changes: all_changes![CHANGES, language::CHANGES, mnemonic::CHANGES],
    asks_server: true,
    ..PluginSpec::new("template", NOTHING, setup)
};

const fn list(name: &'static str, usage: &'static str, summary: &'static str) -> OptionSpec {
    option(name, usage, summary, NOTHING)
        .line(1..=MANY, &[Kind::Word])
        .merge(Merge::SameName)
}

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    list("match", "REGEX…", "Patterns for the name, of which one must match; any name by default."),
    list("answer", "\"RECORD\"…", "Records for the answer section, each a Go template in quotes."),
    list("additional", "\"RECORD\"…", "Records for the additional section."),
    list("authority", "\"RECORD\"…", "Records for the authority section."),
    option("rcode", "CODE", "The response code, in capitals; NOERROR by default.", NOTHING).take(&[Kind::Rcode]),
    option("ederror", "CODE [\"REASON\"]", "An extended DNS error to attach.", NOTHING)
        .line(1..=2, &[Kind::Uint(65535), Kind::Word]).life(since("1.10.1")),
    option("var", "NAME EXPRESSION", "Compute a value, which records read as `.Var.NAME`.", NOTHING)
        .line(2..=MANY, &[Kind::Word]).merge(Merge::Keyed(1)).life(EXPRESSIONS.releases),
    list("expr", "EXPRESSION", "A condition that must be true, as if it were a further `match`.").life(EXPRESSIONS.releases),
    FALLTHROUGH,
    option("upstream", "[ADDRESS…]", "Look up the targets of CNAME records.", NOTHING)
        .line(0..=MANY, &[Kind::Word]).life(until("1.5.1")),
    option("upstream", "", "Once needed to look up the targets of CNAME records.", NOTHING)
        .line(0..=MANY, &[Kind::Word]).life(since("1.5.2")).status(Status::Ignored),
];

changes! {
    OFFERS_RECURSION: until("1.3.0") => "Its replies say that recursion is available.";
    EMPTY_SUCCESS: since("1.5.1"), is spelling => "A NOERROR template needs no `answer` or `authority`.";
    ALWAYS_CHASES: since("1.5.2"), with ["answer"] => "The target of a CNAME record is looked up without `upstream`.";
    META: since("1.5.2"), with ["Meta"] => "Templates can read metadata with `.Meta`.";
    END_OF_CHAIN_FAILS: since("1.6.8"), with ["fallthrough"]
        => "Falling through with no plugin left gives SERVFAIL without a panic.";
    REMOTE: since("1.7.1"), with ["Remote"] => "Templates can read the client's address as `.Remote`.";
    SILENT_TARGETS_SKIPPED: since("1.9.0"), with ["answer"]
        => "A CNAME whose target gets no reply is sent alone, instead of causing a panic.";
    MISSES_FAIL: since("1.9.3"), with ["match"]
        => "Without `fallthrough`, a name that no `match` takes gets SERVFAIL instead of no reply at all.";
    PATTERNS_LIMITED: since("1.14.0"), with ["match"], is spelling => "A pattern may have at most 10,000 bytes.";
    EXPRESSIONS: since("1.15.0"), with ["Var"] => "Templates can read the values of `var` as `.Var`.";
}

const LONGEST_PATTERN: usize = 10_000;

fn identity(args: &[&str], _: &[&str]) -> String {
    let (kinds, zones) = args.split_at(args.len().min(2));
    let mut zones: Vec<_> = zones
        .iter()
        .map(|zone| crate::dns::name::normalize(zone))
        .collect();
    zones.sort();
    format!("{} {}", kinds.join(" "), zones.join(" "))
        .trim_end()
        .into()
}

#[derive(Debug)]
pub struct Templates {
    pub templates: Vec<Template>,
    by_name: OnceLock<Index>,
}

#[derive(Debug)]
pub struct Template {
    /// The directive's own line.
    pub span: Span,
    pub class: DNSClass,
    pub record_type: RecordType,
    pub zones: Zones,
    /// None means any name.
    pub patterns: Vec<Pattern>,
    pub expressions: Expressions,
    pub answer: Vec<RecordTemplate>,
    pub additional: Vec<RecordTemplate>,
    pub authority: Vec<RecordTemplate>,
    pub rcode: ResponseCode,
    pub rcode_span: Option<Span>,
    pub extended_error: Option<(u16, String)>,
    pub fallthrough: Zones,
    pub chases_aliases: bool,
}

#[derive(Debug)]
pub struct Pattern {
    pub word: Token,
    pub regex: std::result::Result<go::regex::Pattern, Need>,
}

#[derive(Debug)]
pub struct RecordTemplate {
    pub word: Token,
    compiled: std::result::Result<language::Template, Need>,
}

impl Template {
    pub fn records(&self) -> impl Iterator<Item = &RecordTemplate> {
        self.answer
            .iter()
            .chain(&self.additional)
            .chain(&self.authority)
    }

    fn apply(&mut self, setup: &mut Setup, option: &Opt) -> Result<()> {
        match option.name {
            "match" => self.patterns.extend(each(setup, option, pattern)?),
            "var" | "expr" => self.expressions.read(setup, option)?,
            "answer" => self.answer.extend(each(setup, option, record)?),
            "additional" => self.additional.extend(each(setup, option, record)?),
            "authority" => self.authority.extend(each(setup, option, record)?),
            "rcode" => {
                self.rcode = setup
                    .mnemonic(option.args[0], "response code", codes::RCODES)?
                    .into();
                self.rcode_span = Some(option.span());
            }
            "ederror" => {
                let reason = option
                    .args
                    .get(1)
                    .map(|word| word.text.clone())
                    .unwrap_or_default();
                self.extended_error =
                    go::uint(&option.args[0].text).map(|code| (code as u16, reason));
            }
            "fallthrough" => self.fallthrough = setup.fallthrough(option),
            _ => self.chases_aliases = true,
        }
        Ok(())
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(Templates {
        templates: setup.stanzas(read),
        by_name: OnceLock::new(),
    })
}

fn read(setup: &mut Setup) -> Result<Template> {
    let mut code = |what, table| match setup.cursor.arg() {
        Some(word) => setup
            .mnemonic(word, what, table)
            .map_err(|error| match error.help {
                Some(_) => error,
                None => error.help(setup.usage()),
            }),
        None => Err(setup
            .error(setup.cursor.current(), format!("`template` needs a {what}"))
            .help(setup.usage())),
    };
    let class = code("class", codes::CLASSES)?.into();
    let record_type = code("record type", codes::TYPES)?.into();
    let zones = setup.cursor.args();
    let mut template = Template {
        span: setup.span(),
        class,
        record_type,
        zones: setup.zones_or_block(&zones),
        patterns: Vec::new(),
        expressions: Expressions::default(),
        answer: Vec::new(),
        additional: Vec::new(),
        authority: Vec::new(),
        rcode: ResponseCode::NoError,
        rcode_span: None,
        extended_error: None,
        fallthrough: Zones::default(),
        chases_aliases: setup.has(&ALWAYS_CHASES),
    };
    let reported = setup.load.diagnostics.len();
    setup.options(|setup, option| template.apply(setup, &option));
    let is_empty = template.answer.is_empty() && template.authority.is_empty();
    if is_empty
        && template.rcode == ResponseCode::NoError
        && reported == setup.load.diagnostics.len()
    {
        let name = setup.stanza().name.clone();
        setup.require(
            &EMPTY_SUCCESS,
            &name,
            "a NOERROR `template` without `answer` or `authority`",
        )?;
    }
    Ok(template)
}

fn each<T>(
    setup: &mut Setup,
    option: &Opt,
    read: fn(&mut Setup, &Opt, &Token) -> Result<T>,
) -> Result<Vec<T>> {
    for word in option.args.iter() {
        setup.handles_unknown(word);
    }
    option
        .args
        .iter()
        .map(|word| read(setup, option, word))
        .collect()
}

fn pattern(setup: &mut Setup, _: &Opt, word: &Token) -> Result<Pattern> {
    if word.text.len() > LONGEST_PATTERN && setup.has(&PATTERNS_LIMITED) {
        return Err(setup.error(
            word,
            format!("a pattern may have at most {LONGEST_PATTERN} bytes"),
        ));
    }
    let regex =
        match &word.unknown {
            Some(need) => Err(need.clone()),
            None => Ok(go::regex::Pattern::new(&word.text, setup.release)
                .map_err(|error| error.at(word))?),
        };
    Ok(Pattern {
        word: word.clone(),
        regex,
    })
}

fn record(setup: &mut Setup, option: &Opt, word: &Token) -> Result<RecordTemplate> {
    let compiled = match (
        &word.unknown,
        language::Template::parse(option.name, &word.text, setup.release),
    ) {
        (Some(need), _) => Err(need.clone()),
        (None, Ok(template)) => Ok(template),
        (None, Err(language::Fault::Unmodelled(what))) => {
            setup.report(Diagnostic::too_large(
                word.span,
                format!("coreplan does not read {what}"),
            ));
            Err(Need::remote(format!("the result of {what}")))
        }
        (None, Err(language::Fault::Error(reason))) => {
            let error = setup.error(word, format!("this is not a valid template: {reason}"));
            return Err(match option.args.len() {
                1 => error,
                _ => error.help(
                    "each word is a record of its own: put the whole record in double quotes",
                ),
            });
        }
    };
    Ok(RecordTemplate {
        word: word.clone(),
        compiled,
    })
}
