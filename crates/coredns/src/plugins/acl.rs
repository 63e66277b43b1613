//! `acl`: refuses, empties or drops queries by their client and type.
//!
//! Models CoreDNS's `plugin/acl/setup.go` and `acl.go`.

use std::collections::{BTreeSet, HashSet};
use std::net::IpAddr;

use coreplan_syntax::{Code, Need, Span, Token};
use ipnet::IpNet;

use crate::dns::{RecordType, ResponseCode, codes, extended_error};
use crate::go;
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Halt, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Opt, Result, Setup, mnemonic};
use crate::spec::{Input, MANY, Merge, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Allows or stops queries by client and type. The first rule that matches decides; with none, it allows.",
    usage: "[ZONE…]",
    repeat: Repeat::Each(identity),
    options: &[
        rule("allow", "Pass these queries on, whatever later rules say."),
        rule("block", "Answer these queries with REFUSED."),
        rule(
            "filter",
            "Answer these queries with NOERROR and no records.",
        )
        .life(since("1.8.2")),
        rule("drop", "Send no reply to these queries.").life(since("1.10.1")),
    ],
    ignores_case: true,
    changes: all_changes![CHANGES, mnemonic::CHANGES],
    ..PluginSpec::new("acl", &[Input::Client], setup)
};

const fn rule(name: &'static str, summary: &'static str) -> OptionSpec {
    option(
        name,
        "[type TYPE…] [net NETWORK…]",
        summary,
        &[Input::Client],
    )
    .line(0..=MANY, &[Kind::Word])
    .merge(Merge::List)
}

changes! {
    EXTENDED_ERRORS: since("1.9.4"), with ["block", "filter"]
        => "Replies to blocked and filtered queries carry an extended DNS error.";
}

fn identity(zones: &[&str], _: &[&str]) -> String {
    let zones: BTreeSet<_> = zones
        .iter()
        .map(|zone| crate::dns::name::normalize(zone))
        .collect();
    Vec::from_iter(zones).join(" ")
}

#[derive(Debug)]
pub struct Acl {
    pub lists: Vec<List>,
}

/// One use of the plugin.
#[derive(Debug)]
pub struct List {
    /// The directive's own line.
    pub span: Span,
    pub zones: Zones,
    pub rules: Vec<Rule>,
}

#[derive(Debug)]
pub struct Rule {
    pub span: Span,
    pub action: Action,
    /// `None` means every type.
    pub types: Option<Vec<RecordType>>,
    /// `None` means every client.
    pub clients: Option<Networks>,
    /// Set when a word among its networks is unknown, so that it may take further clients.
    pub more_clients: Option<Need>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Allow,
    Block,
    Filter,
    Drop,
}

#[derive(Debug, Default)]
pub struct Networks {
    /// Without host bits, in the order written.
    pub listed: Vec<(IpNet, Span)>,
    index: HashSet<IpNet>,
    lengths: BTreeSet<u8>,
}

impl Networks {
    fn insert(&mut self, network: IpNet, span: Span) {
        self.listed.push((network, span));
        self.index.insert(network);
        self.lengths.insert(network.prefix_len());
    }

    pub fn contains(&self, address: IpAddr) -> bool {
        let mut around = self
            .lengths
            .iter()
            .filter_map(|length| IpNet::new(address.to_canonical(), *length).ok());
        around.any(|network| self.index.contains(&network.trunc()))
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(Acl {
        lists: setup.stanzas(read),
    })
}

fn read(setup: &mut Setup) -> Result<List> {
    let zones = setup.cursor.args();
    let mut list = List {
        span: setup.span(),
        zones: setup.zones_or_block(&zones),
        rules: Vec::new(),
    };
    setup.options(|setup, option| read_rule(setup, &option).map(|rule| list.rules.push(rule)));
    Ok(list)
}

fn read_rule(setup: &mut Setup, option: &Opt) -> Result<Rule> {
    let action = match option.name {
        "allow" => Action::Allow,
        "block" => Action::Block,
        "filter" => Action::Filter,
        _ => Action::Drop,
    };
    let is = |word: &Token, keyword| word.text.eq_ignore_ascii_case(keyword);
    let mut types = Vec::new();
    let mut clients = Networks::default();
    let mut more_clients = None;
    let mut any_type = false;
    let mut any_client = false;
    for section in option
        .args
        .chunk_by(|_, next| !is(next, "type") && !is(next, "net"))
    {
        let keyword = section[0];
        let words = &section[1..];
        if !is(keyword, "type") && !is(keyword, "net") {
            let error = setup.error(
                keyword,
                format!("`{}` expects `type` or `net`, not `{keyword}`", option.name),
            );
            return Err(error.help(format!(
                "write `{} [type TYPE…] [net NETWORK…]`",
                option.name
            )));
        } else if words.is_empty() {
            return Err(setup.error(
                keyword,
                format!("`{keyword}` needs at least one value, or `*`"),
            ));
        }
        // What follows a star is not read.
        let listed = &words[..words
            .iter()
            .position(|word| word.is("*"))
            .unwrap_or(words.len())];
        *(if is(keyword, "type") {
            &mut any_type
        } else {
            &mut any_client
        }) |= listed.len() < words.len();
        for word in listed {
            if is(keyword, "type") {
                types.push(setup.mnemonic(word, "record type", codes::TYPES)?.into());
            } else if word.unknown.is_some() {
                setup.handles_unknown(word);
                more_clients = word.unknown.clone();
            } else {
                clients.insert(network(setup, word)?, word.span);
            }
        }
    }
    any_type |= types.is_empty() || types.contains(&RecordType::from(0));
    any_client |= clients.listed.is_empty() && more_clients.is_none();
    let types = (!any_type).then_some(types);
    let clients = (!any_client).then_some(clients);
    Ok(Rule {
        span: option.span(),
        action,
        types,
        clients,
        more_clients,
    })
}

fn network(setup: &Setup, word: &Token) -> Result<IpNet> {
    let length = match (word.text.contains('/'), word.text.contains(':')) {
        (true, _) => "",
        (false, true) => "/128",
        (false, false) => "/32",
    };
    go::cidr(&format!("{}{length}", word.text), setup.release)
        .map(|network| network.trunc())
        .ok_or_else(|| {
            let error = setup.error(
                word,
                format!(
                    "`net` expects an address or {}, not `{word}`",
                    Kind::Cidr.describe()
                ),
            );
            if word.is("}") {
                error
                    .code(Code::BlockStructure)
                    .help("put the `}` on a line of its own")
            } else {
                error
            }
        })
}

impl Rule {
    fn takes(&self, exchange: &mut Exchange, kind: RecordType) -> std::result::Result<bool, Halt> {
        let client = exchange.client;
        if self
            .types
            .as_ref()
            .is_some_and(|types| !types.contains(&kind))
        {
            exchange.step(Act::Skipped, self.span, "for other types");
        } else if self
            .clients
            .as_ref()
            .is_none_or(|clients| clients.contains(client))
        {
            return Ok(true);
        } else if let Some(need) = &self.more_clients {
            return Err(exchange.unknown(self.span, need));
        } else {
            exchange.step(
                Act::Skipped,
                self.span,
                format_args!("for other clients than {client}"),
            );
        }
        Ok(false)
    }
}

impl Acl {
    fn deciding_rule(
        &self,
        exchange: &mut Exchange,
        request: &Request,
    ) -> std::result::Result<Option<&Rule>, Halt> {
        for list in &self.lists {
            if !list.zones.covers(request.name()) {
                exchange.step(Act::Skipped, list.span, "not in its zones");
                continue;
            }
            for rule in &list.rules {
                if rule.takes(exchange, request.record_type())? {
                    return Ok(Some(rule));
                }
            }
        }
        Ok(None)
    }
}

impl Plugin for Acl {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let Some(rule) = self.deciding_rule(exchange, request)? else {
            return next.serve(exchange, request);
        };
        let client = exchange.client;
        let (rcode, code) = match rule.action {
            Action::Allow => {
                exchange.step(Act::Passed, rule.span, format_args!("allowed for {client}"));
                return next.serve(exchange, request);
            }
            Action::Drop => {
                exchange.step(Act::Failed, rule.span, format_args!("dropped for {client}"));
                return Ok(Response::code(ResponseCode::NoError));
            }
            Action::Block => {
                exchange.step(
                    Act::Failed,
                    rule.span,
                    format_args!("blocked for {client}, so REFUSED"),
                );
                (ResponseCode::Refused, extended_error::BLOCKED)
            }
            Action::Filter => {
                exchange.step(
                    Act::Answered,
                    rule.span,
                    format_args!("filtered for {client}, so no records"),
                );
                (ResponseCode::NoError, extended_error::FILTERED)
            }
        };
        let mut reply = request.reply_with(rcode);
        if exchange.has(&EXTENDED_ERRORS) {
            extended_error::attach(&mut reply, code, "");
        }
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        for list in &self.lists {
            list.zones.matchers(found);
            for rule in &list.rules {
                for kind in rule.types.iter().flatten() {
                    found(Matcher::Type(*kind), rule.span);
                }
                let networks = rule.clients.iter().flat_map(|clients| &clients.listed);
                for (network, span) in networks {
                    found(Matcher::Client(*network), *span);
                }
                for need in rule.more_clients.iter() {
                    found(Matcher::Opaque(need.what().into()), rule.span);
                }
            }
        }
    }
}
