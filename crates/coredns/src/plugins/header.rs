//! `header`: sets and clears flags in queries and replies.
//!
//! Models CoreDNS's `plugin/header/setup.go`, `header.go` and `handler.go`.

use coreplan_syntax::{Edit, Node, Span, Tree};
use hickory_proto::op::Metadata;

use crate::plugin::{Plugin, Role};
use crate::release::{Direction, between, since, until};
use crate::server::{Act, Exchange, Next, Request, Served};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, Status, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sets or clears the AA, RA and RD flags.",
    usage: "{ … }",
    repeat: Repeat::Merged,
    options: OPTIONS,
    ignores_case: true,
    changes: CHANGES,
    ..PluginSpec::new("header", NOTHING, setup)
};

const FLAG: Kind = Kind::AnyCase(&["aa", "ra", "rd"]);
const ACTION: Kind = Kind::AnyCase(&["set", "clear"]);
const SET: OptionSpec = option("set", "FLAG…", "Set flags in replies.", NOTHING)
    .line(1..=MANY, &[FLAG])
    .merge(Merge::List);
const CLEAR: OptionSpec = OptionSpec {
    name: "clear",
    summary: "Clear flags in replies.",
    ..SET
};

const fn selector(name: &'static str, summary: &'static str) -> OptionSpec {
    option(name, "set|clear FLAG…", summary, NOTHING)
        .line(2..=MANY, &[ACTION, FLAG])
        .merge(Merge::List)
        .life(since("1.9.4"))
}

const OPTIONS: &[OptionSpec] = &[
    selector("query", "Change flags in queries."),
    selector("response", "Change flags in replies."),
    SET.life(until("1.9.3")),
    SET.life(between("1.9.4", "1.12.3"))
        .status(Status::Deprecated("response set")),
    CLEAR.life(until("1.9.3")),
    CLEAR
        .life(between("1.9.4", "1.12.3"))
        .status(Status::Deprecated("response clear")),
];

changes! {
    SELECTORS: since("1.9.4"), with ["query", "response"], migrate drop_selectors, is spelling
        => "A line may start with `query` or `response`.";
    SELECTORS_REQUIRED: since("1.12.4"), with ["set", "clear"], migrate add_selectors, is spelling
        => "Each line must start with `query` or `response`.";
}

fn drop_selectors(
    _: &Tree,
    header: &Node,
    direction: Direction,
) -> std::result::Result<Vec<Edit>, String> {
    let edit = |line: &Node| match (
        line.name().to_lowercase().as_str(),
        line.arguments().first(),
    ) {
        ("query", _) => Some(Err(
            "the flags of a query cannot be changed before 1.9.4".into()
        )),
        ("response", Some(action)) => Some(Ok(Edit::delete(line.range.start..action.range.start))),
        _ => None,
    };
    header
        .children()
        .iter()
        .filter(|_| direction == Direction::OutOf)
        .filter_map(edit)
        .collect()
}

fn add_selectors(
    _: &Tree,
    header: &Node,
    direction: Direction,
) -> std::result::Result<Vec<Edit>, String> {
    let is_bare = |line: &&Node| ["set", "clear"].contains(&line.name().to_lowercase().as_str());
    let lines = header
        .children()
        .iter()
        .filter(|_| direction == Direction::Into)
        .filter(is_bare);
    Ok(lines
        .map(|line| Edit::insert(line.range.start, "response "))
        .collect())
}

#[derive(Debug, Default)]
pub struct Header {
    pub query: Vec<FlagRule>,
    pub response: Vec<FlagRule>,
}

#[derive(Debug)]
pub struct FlagRule {
    /// `AA`, `RA` or `RD`.
    pub flag: String,
    pub value: bool,
    pub span: Span,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut header = Header::default();
    let problems = setup.load.diagnostics.len();
    let mut has_lines = false;
    // Words are skipped until a sub-block with a line in it opens, and all that follows that one is unread.
    setup.stanzas(|setup| {
        while !has_lines {
            let start = setup.cursor.position();
            setup.options(|_, line| header.add(&line));
            has_lines = setup.cursor.position() > start + 2;
            if setup.cursor.peek_arg().is_none() {
                return Ok(());
            }
            setup.cursor.token();
        }
        setup.stanza().is_read = !setup.stanza().options.is_empty();
        while setup.cursor.arg().is_some() || setup.cursor.token().is_some() {}
        Ok(())
    });
    if !has_lines && setup.load.diagnostics.len() == problems {
        let name = setup.stanza().name.clone();
        let line = if setup.has(&SELECTORS) {
            "response set ra"
        } else {
            "set ra"
        };
        setup.report(setup.error(
            &name,
            format!("`header` needs a sub-block with a line such as `{line}`"),
        ));
    }
    Box::new(header)
}

impl Header {
    fn add(&mut self, line: &Opt) -> Result<()> {
        let (action, flags) = match line.name {
            "query" | "response" => (line.args[0], &line.args[1..]),
            _ => (line.token, &line.args[..]),
        };
        let value = action.text.eq_ignore_ascii_case("set");
        let span = line.span();
        let rules = if line.name == "query" {
            &mut self.query
        } else {
            &mut self.response
        };
        rules.extend(flags.iter().map(|flag| FlagRule {
            flag: flag.text.to_uppercase(),
            value,
            span,
        }));
        Ok(())
    }
}

fn apply(rules: &[FlagRule], metadata: &mut Metadata, act: Act, exchange: &mut Exchange) {
    for FlagRule { flag, value, span } in rules {
        let bit = match flag.as_str() {
            "AA" => &mut metadata.authoritative,
            "RA" => &mut metadata.recursion_available,
            _ => &mut metadata.recursion_desired,
        };
        if std::mem::replace(bit, *value) != *value {
            exchange.step(
                act,
                *span,
                format_args!("{flag} is {}", if *value { "set" } else { "cleared" }),
            );
        }
    }
}

impl Plugin for Header {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        apply(&self.query, &mut request.metadata, Act::Rewrote, exchange);
        let mut response = next.serve(exchange, request)?;
        if let Some(reply) = &mut response.written {
            apply(&self.response, &mut reply.metadata, Act::Altered, exchange);
        }
        Ok(response)
    }
}
