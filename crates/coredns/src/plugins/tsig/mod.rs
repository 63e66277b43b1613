//! `tsig`: checks signed queries, and refuses unsigned ones where told to. Simulated queries are never signed.
//!
//! Models CoreDNS's `plugin/tsig/setup.go` and `tsig.go`.

mod key_file;

use std::collections::HashSet;

use coreplan_syntax::{Code, Lookup, Span, Token};

use crate::dns::{RecordType, ResponseCode, codes, name};
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{File, Kind, Opt, Result, Setup};
use crate::spec::{Input, MANY, Merge, NOTHING, OptionSpec, PluginSpec, option};
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Checks TSIG signatures on queries, signs their replies, and can refuse unsigned queries.",
    usage: "[ZONE…]",
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("tsig", &[Input::Client], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("secret", "NAME KEY", "A key, in Base64.", NOTHING).line(2..=2, &[Kind::Word]).merge(Merge::Keyed(1)).secret_from(1),
    option("secrets", "FILE", "A file of keys, as `tsig-keygen` writes them.", &[Input::File])
        .line(1..=1, &[Kind::Path]).merge(Merge::Keyed(1)),
    option("require", "all|none|TYPE…", "Refuse unsigned queries of these types; none by default.", &[Input::Client])
        .line(1..=MANY, &[Kind::Word]),
    option("require_opcode", "all|none|OPCODE…", "Refuse unsigned messages with these opcodes; none by default.", NOTHING)
        .line(1..=MANY, &[Kind::Word]).life(since("1.14.3")),
];

const OPCODES: Kind = Kind::OneOf(&["QUERY", "IQUERY", "STATUS", "NOTIFY", "UPDATE"]);

changes! {
    REFUSALS_KEEP_EDNS: since("1.14.5"), with ["require", "require_opcode"]
        => "The refusal of an unsigned query keeps its EDNS record.";
}

#[derive(Debug, Default)]
pub struct Tsig {
    pub span: Span,
    pub zones: Zones,
    /// The line that requires every query to be signed. No later line undoes it.
    pub requires_all: Option<Span>,
    /// The last `require_opcode`, if it lists QUERY.
    pub requires_queries: Option<Span>,
    /// The types of the last `require`.
    pub types: Vec<(RecordType, Span)>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let read = |setup: &mut Setup| {
        let words = setup.cursor.args();
        let mut tsig = Tsig {
            span: setup.span(),
            zones: setup.zones_or_block(&words),
            ..Tsig::default()
        };
        let mut keys = HashSet::new();
        setup.options(|setup, option| match option.name {
            "secret" | "secrets" => read_keys(setup, &option, &mut keys),
            _ => read_requirement(setup, &option, &mut tsig),
        });
        Ok(tsig)
    };
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn read_keys(setup: &mut Setup, option: &Opt, keys: &mut HashSet<String>) -> Result<()> {
    for word in option.args.iter() {
        setup.handles_unknown(word);
    }
    let word = option.args[0];
    let names = match option.name {
        _ if word.unknown.is_some() => Vec::new(),
        "secret" => vec![name::normalize(&word.text)],
        _ => names_in_file(setup, word)?,
    };
    match names.into_iter().find(|name| !keys.insert(name.clone())) {
        Some(name) => Err(setup.error(word, format!("the key {name} is defined twice"))),
        None => Ok(()),
    }
}

fn names_in_file(setup: &mut Setup, word: &Token) -> Result<Vec<String>> {
    let path = setup.absolute(&word.text);
    match setup.read(&path, word.span) {
        Lookup::Known(File::Text(_, text))
            if text.holes.is_empty() || key_file::names(&text.content).is_ok() =>
        {
            let names = key_file::names(&text.content);
            return names
                .map_err(|(line, why)| setup.error(word, format!("line {line} of {path} {why}")));
        }
        Lookup::Known(File::Text(_, text)) => setup.unchecked(word.span, &text.holes[0].need),
        // A folder opens, and reads as empty.
        Lookup::Known(File::Directory) if !word.is("") => {}
        Lookup::Unknown(need) => setup.unchecked(word.span, &need),
        _ => {
            return Err(setup
                .error(word, format!("there is no file {path}"))
                .code(Code::FileNotMounted));
        }
    }
    Ok(Vec::new())
}

fn read_requirement(setup: &Setup, option: &Opt, tsig: &mut Tsig) -> Result<()> {
    // After `all` or `none`, the rest of the line is not looked at.
    let listed = if option.args[0].is("all") || option.args[0].is("none") {
        &[]
    } else {
        &option.args[..]
    };
    if option.args[0].is("all") {
        tsig.requires_all = Some(option.span());
    }
    if option.name == "require" {
        let typed = |word: &&Token| {
            Ok((
                setup.mnemonic(word, "record type", codes::TYPES)?.into(),
                option.span(),
            ))
        };
        tsig.types = listed.iter().map(typed).collect::<Result<_>>()?;
    } else {
        listed
            .iter()
            .try_for_each(|word| setup.check(option.name, word, OPCODES))?;
        tsig.requires_queries = listed
            .iter()
            .any(|word| word.is("QUERY"))
            .then(|| option.span());
    }
    Ok(())
}

impl Plugin for Tsig {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        if !self.zones.covers(request.name()) {
            exchange.step(Act::Skipped, self.span, "not in its zones");
            return next.serve(exchange, request);
        }
        let by_type = self
            .types
            .iter()
            .find(|(kind, _)| *kind == request.record_type())
            .map(|(_, span)| *span);
        let Some(span) = self.requires_all.or(self.requires_queries).or(by_type) else {
            exchange.step(Act::Skipped, self.span, "this query needs no signature");
            return next.serve(exchange, request);
        };
        exchange.step(Act::Failed, span, "the query is not signed, so REFUSED");
        if !exchange.has(&REFUSALS_KEEP_EDNS) {
            request.edns = None;
        }
        Ok(Response::write(request.reply_with(ResponseCode::Refused)))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
        for (kind, span) in self.types.iter() {
            found(Matcher::Type(*kind), *span);
        }
    }
}
