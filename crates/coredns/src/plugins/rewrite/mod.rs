//! `rewrite`: changes a query on its way down, and its reply on the way back.
//!
//! Models CoreDNS's `plugin/rewrite/setup.go`, `rewrite.go` and `name.go`.

mod edns;
mod preimage;
mod reply;
mod rule;
mod serve;
mod setup;
mod written;

use std::sync::OnceLock;

use coreplan_syntax::Span;

use crate::plugin::{Choice, Matcher, Plugin, Role};
use crate::release::{between, since, until};
use crate::server::{Exchange, Next, Request, Served, Servers};
use crate::spec::{Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::text_index::Index;

pub use crate::mapping::{Mapping, Match};
pub use edns::{Edns, EdnsAction, EdnsData};
pub use rule::{Action, Answer, Field, Rename, Rule};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Changes a query's name, type, class or EDNS options, or its reply's names, TTLs or response code.",
    usage: "[stop|continue] RULE",
    repeat: Repeat::Each(written::identity),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("rewrite", NOTHING, setup::setup)
};

/// A rule is one run of words, whether it stands on the directive's line or between braces.
const fn part(name: &'static str, usage: &'static str, summary: &'static str) -> OptionSpec {
    option(name, usage, summary, NOTHING)
        .custom()
        .merge(Merge::List)
}

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    part("name", "[exact|prefix|suffix|substring|regex] FROM TO", "Ask for another name."),
    part("answer", "auto | name REGEX TO | value REGEX TO", "After `name`: change the names in the reply's records."),
    part("type", "FROM TO", "Ask for another type."),
    part("class", "FROM TO", "Ask for another class."),
    part("edns0", "local|nsid|subnet set|append|replace|unset …", "Change an EDNS option of the query."),
    part("ttl", "[exact|prefix|suffix|substring|regex] NAME SECONDS", "Set the TTLs of the reply, or keep them within MIN-MAX.")
        .life(since("1.2.3")),
    part("cname", "[exact|prefix|suffix|substring|regex] FROM TO", "Point a CNAME in the reply elsewhere, and follow it.")
        .life(since("1.11.0")),
    part("rcode", "[exact|prefix|suffix|substring|regex] NAME FROM TO", "Change the reply's response code.")
        .life(since("1.11.3")),
];

changes! {
    EXACT_RESTORES: since("1.2.5"), with ["name"] => "An exact name rule puts the name asked for back in the answer.";
    SPOILS_ZONES: until("1.8.1"), with ["name", "ttl"]
        => "A change to a reply from `file` or `auto` also changes the loaded zone, and so later answers.";
    ANSWER_VALUES: since("1.8.2"), with ["answer"] => "A name rule may have several `answer` rules, and `answer value`.";
    ALL_SECTIONS: since("1.8.2"), with ["name", "ttl"]
        => "Names and TTLs are changed in the authority and additional sections too.";
    LAST_VALUE_WINS: between("1.8.2", "1.8.3"), with ["value"] => "Of several `answer value` rules, only the last counts.";
    ANSWER_AUTO: since("1.8.4"), with ["name"]
        => "Any name rule may have `answer` rules, among them `answer auto`, which exact rules imply.";
    QUESTION_NOT_RESTORED: between("1.8.4", "1.8.4")
        => "A rule that changes nothing in the reply leaves the rewritten question in it, so clients drop the reply.";
    NESTED_LABELS: since("1.8.5"), with ["edns0"] => "A metadata label may hold several slashes.";
    FAILURES_RESTORED: since("1.9.0") => "After a `stop` rule, a failure carries the question that was asked.";
    POINTER_VALUES: since("1.9.4"), with ["name"] => "Names are also changed in the data of PTR records.";
    TTL_RANGES: since("1.9.4"), with ["ttl"] => "A `ttl` rule may give a range.";
    ANSWERS_IN_REVERSE: since("1.11.4"), with ["answer", "continue"]
        => "Changes to the reply are made from the last to the first.";
    EDNS_REVERT: since("1.11.4"), with ["revert"] => "An `edns0` rule may end in `revert`.";
    REVERT_PANICS: until("1.14.4"), with ["revert"] => "With `revert`, an answer that has no EDNS becomes SERVFAIL.";
    CNAME_TRUNCATION: since("1.12.2"), with ["cname"] => "A reply is truncated if that for the CNAME's new target is.";
    EDNS_UNSET: since("1.12.3"), with ["unset"] => "An `edns0` rule may `unset` an option.";
    CNAME_TAKES_SILENCE: since("1.12.4"), with ["cname"]
        => "If the new target gets no reply, the CNAME is left alone instead of giving SERVFAIL.";
    CNAME_REGEX_CHECKED: since("1.13.2"), with ["cname"] => "The pattern of a `cname` rule is checked at start-up.";
    PATTERN_LIMIT: since("1.14.0"), with ["regex"], is spelling => "A pattern may be at most 10,000 bytes long.";
    CNAME_KEEPS_CHAIN: since("1.14.2"), with ["cname"]
        => "A `cname` rule changes one link of a chain, and keeps the whole answer for the new target.";
    CNAME_ADDS_DOTS: since("1.14.7"), with ["cname"], migrate written::add_dots
        => "The names of an exact `cname` rule need no final dot.";
    CONTINUED_FAILURES_RESTORED: since("1.14.7"), with ["continue"]
        => "After `continue` rules that change the reply, a failure is changed too and carries the question asked.";
    EMPTY_REPLY_RCODES: since("1.14.7"), with ["rcode"] => "An `rcode` rule also applies to a reply with no records.";
    METADATA_IN_NAMES: since("1.15.0"), is spelling => "A `regex` rule can be told to put metadata in the new name.";
}

#[derive(Debug, Default)]
pub struct Rewrite {
    /// In the order in which they are tried.
    pub rules: Vec<Rule>,
    by_name: OnceLock<Index>,
    by_target: OnceLock<Index>,
}

impl Rewrite {
    /// The positions, in order, of the rules that could match a query for `name`. No other rule does.
    pub fn candidates(&self, name: &str) -> Vec<usize> {
        let literals = || {
            self.rules
                .iter()
                .map(|rule| rule.names().map_or("", Match::literal))
                .enumerate()
        };
        self.by_name
            .get_or_init(|| Index::new(literals()))
            .find(name)
    }
}

impl Plugin for Rewrite {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        serve::serve(self, exchange, request, next)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        for rule in &self.rules {
            rule.matchers(&mut |matcher| found(matcher, rule.span));
        }
    }

    fn choices(&self, servers: &Servers) -> Vec<Choice<'_>> {
        let branches = self
            .rules
            .iter()
            .filter_map(|rule| rule.branch(servers.release));
        vec![Choice {
            zones: None,
            branches: branches.collect(),
        }]
    }

    fn record_tests(&self) -> Vec<Span> {
        let testing = self.rules.iter().filter(|rule| rule.tests_records());
        testing.map(|rule| rule.span).collect()
    }

    fn preimages(&self, name: &str) -> Vec<String> {
        let targets = self
            .rules
            .iter()
            .enumerate()
            .filter_map(|(at, rule)| Some((at, &rule.rename()?.mapping)));
        let index = self.by_target.get_or_init(|| {
            Index::new(targets.map(|(at, target)| (at, preimage::literal(target))))
        });
        preimage::through(&self.rules, index, name)
    }
}
