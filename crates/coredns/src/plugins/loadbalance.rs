//! `loadbalance`: shuffles addresses. The model keeps their order, which is one that CoreDNS may give.
//!
//! Models CoreDNS's `plugin/loadbalance/setup.go`, `loadbalance.go` and `handler.go`.

use coreplan_syntax::{Code, Diagnostic, Edit, Lookup, Node, Span, Token, Tree};
use ipnet::IpNet;

use crate::dns::{Message, Record, RecordType, ResponseCode};
use crate::go;
use crate::plugin::{Plugin, Role};
use crate::release::{Direction, since, until};
use crate::server::{Act, Exchange, Next, Request, Served};
use crate::setup::{File, Kind, Result, Setup, Value};
use crate::spec::{Input, MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Shuffles the A, AAAA and MX records of each answer.",
    usage: "[round_robin | weighted FILE]",
    repeat: Repeat::Merged,
    repeat_before: Some((&READS_ALL, Repeat::FirstOnly)),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("loadbalance", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("reload", "DURATION", "With `weighted`: how often to read the file again; 30s by default, and 0 for never.", NOTHING)
        .line(1..=1, &[Kind::ANY_DURATION]).life(since("1.10.1")),
    option("prefer", "NETWORK…", "Without `weighted`: put addresses in these networks first, in this order.", &[Input::UpstreamReply])
        .line(0..=MANY, &[Kind::Cidr]).merge(Merge::List).life(since("1.12.4")),
];

changes! {
    WEIGHTED: since("1.10.1"), with ["weighted"] => "The policy `weighted` picks the first address by weights in a file.";
    ZERO_WEIGHTS: until("1.10.1"), with ["weighted"] => "A weight may be 0.";
    READS_ALL: since("1.12.4"), migrate drop_skipped_block, is spelling
        => "A sub-block and a second `loadbalance` are read and checked, no longer skipped.";
}

/// Only `weighted` had its sub-block read.
fn drop_skipped_block(
    tree: &Tree,
    node: &Node,
    direction: Direction,
) -> std::result::Result<Vec<Edit>, String> {
    let is_weighted = node
        .arguments()
        .first()
        .is_some_and(|policy| policy.text == "weighted");
    if is_weighted {
        Ok(Vec::new())
    } else {
        super::rewrites::drop_sub_block(tree, node, direction)
    }
}

#[derive(Debug, Default)]
pub struct Loadbalance {
    pub span: Span,
    pub is_weighted: bool,
    pub preferred: Vec<IpNet>,
}

/// The file that `weighted` names, and the nanoseconds between reads.
struct Weights<'a> {
    file: &'a Token,
    reload: Option<(i64, &'a Token)>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut balance = Loadbalance::default();
    // Only the last `weighted` is started.
    if let Some(weights) = setup
        .stanzas(|setup| balance.read(setup))
        .into_iter()
        .flatten()
        .last()
    {
        weights.check(setup);
    }
    Box::new(balance)
}

impl Loadbalance {
    fn read<'a>(&mut self, setup: &mut Setup<'a>) -> Result<Option<Weights<'a>>> {
        let mut args = setup.cursor.args();
        // After too many arguments, the old parser takes the next word, even a brace, for another `loadbalance`.
        while args.len() > 1 && !setup.has(&WEIGHTED) && setup.cursor.token().is_some() {
            args = setup.cursor.args();
        }
        for word in args.iter() {
            setup.handles_unknown(word);
        }
        (self.span, self.is_weighted) = (
            setup.span(),
            args.first().is_some_and(|policy| policy.is("weighted")),
        );
        if let Some(policy) = args.first() {
            setup.check(
                "loadbalance",
                policy,
                Kind::OneOf(&["round_robin", "weighted"]),
            )?;
        }
        let mut weights = match args[..] {
            [policy, ..] if self.is_weighted && !setup.has(&WEIGHTED) => {
                return setup
                    .require(&WEIGHTED, policy, "`weighted`")
                    .map(|()| None);
            }
            [policy] if self.is_weighted => {
                return Err(setup.error(policy, "`weighted` needs the file of weights"));
            }
            [_, file] if self.is_weighted => Some(Weights { file, reload: None }),
            [_, .., extra] => {
                return Err(setup
                    .error(extra, format!("`{extra}` is one too many"))
                    .help(setup.usage()));
            }
            _ if !setup.has(&READS_ALL) => return Ok(None),
            _ => None,
        };
        if self.is_weighted {
            self.preferred.clear();
        }
        setup.options(|setup, option| {
            for word in option.args.iter() {
                setup.handles_unknown(word);
            }
            match (option.name, &mut weights) {
                ("reload", Some(weights)) => {
                    weights.reload = option.args[0].duration().zip(Some(option.args[0]))
                }
                ("reload", None) => {
                    return Err(setup.error(option.token, "`reload` needs the policy `weighted`"));
                }
                (_, Some(_)) => {
                    return Err(setup.error(option.token, "`prefer` does not go with `weighted`"));
                }
                _ => self.preferred.extend(
                    option
                        .args
                        .iter()
                        .filter_map(|word| go::cidr(&word.text, setup.release)),
                ),
            }
            Ok(())
        });
        Ok(weights)
    }

    fn arrange(&self, reply: &mut Message) {
        use RecordType::{A, AAAA, CNAME, MX, SRV};
        let is_address = |record: &Record| record.record_type().is_ip_addr();
        let group = |record: &Record, others| match record.record_type() {
            CNAME => 0,
            A | AAAA => 2,
            MX => 3,
            _ => others,
        };
        let takes_weights = reply
            .queries
            .iter()
            .all(|question| matches!(question.query_type, A | AAAA | SRV));
        if !self.is_weighted {
            reply.authorities.sort_by_key(|record| group(record, 1));
        }
        for section in [&mut reply.answers, &mut reply.additionals] {
            if !self.preferred.is_empty() {
                let network = |address| {
                    self.preferred
                        .iter()
                        .position(|network| network.contains(&address))
                };
                section.sort_by_key(|record| {
                    (
                        group(record, 4),
                        record
                            .data
                            .ip_addr()
                            .and_then(network)
                            .unwrap_or(usize::MAX),
                    )
                });
            } else if !self.is_weighted || takes_weights && section.iter().any(is_address) {
                section.sort_by_key(|record| group(record, 1));
            }
        }
    }
}

impl Weights<'_> {
    fn check(&self, setup: &mut Setup) {
        if self.file.unknown.is_some() {
            return;
        }
        let path = setup.rooted(&self.file.text);
        let span = self.file.span;
        let fatal = |message| Diagnostic::fatal(Code::PluginArguments, span, message);
        match setup.read(&path, span) {
            Lookup::Known(File::Text(_, text)) if !text.holes.is_empty() => {
                setup.unchecked(span, &text.holes[0].need)
            }
            Lookup::Known(File::Text(_, text)) => {
                let lines = text
                    .content
                    .lines()
                    .zip(1..)
                    .filter(|(line, _)| !line.trim_start().starts_with('#'));
                let mut has_name = false;
                for (line, number) in lines {
                    if let Err(why) = check_line(line, &mut has_name, setup) {
                        setup.report(fatal(format!("line {number} of {path} {why}")));
                    }
                }
            }
            Lookup::Known(File::Directory) => setup.report(fatal(format!("{path} is a folder"))),
            Lookup::Absent if matches!(self.reload, Some((0, _))) => {
                setup.report(fatal(format!(
                    "{path} does not exist, and with `reload 0` CoreDNS does not wait for it"
                )));
            }
            Lookup::Absent => {}
            Lookup::Unknown(need) => setup.unchecked(span, &need),
        }
        if let Some((..0, word)) = self.reload {
            setup.report(Diagnostic::crash(
                Code::PluginArguments,
                word.span,
                "CoreDNS panics on a negative `reload`",
            ));
        }
    }
}

fn check_line(line: &str, has_name: &mut bool, setup: &Setup) -> std::result::Result<(), String> {
    let is_address = |word| go::ip(word, setup.release).is_some();
    let least = u64::from(!setup.has(&ZERO_WEIGHTS));
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [] => Ok(()),
        [word] if is_address(word) => Err("has an address but no weight".into()),
        [_] => {
            *has_name = true;
            Ok(())
        }
        [word, _] if !is_address(word) => {
            Err(format!("starts with `{word}`, which is not an IP address"))
        }
        [_, weight] if go::uint(weight).is_none_or(|weight| !(least..=255).contains(&weight)) => {
            Err(format!(
                "has the weight `{weight}`, which is not from {least} to 255"
            ))
        }
        [_, _] if *has_name => Ok(()),
        [_, _] => Err("gives a weight before any name".into()),
        _ => Err("is neither a name nor an address with its weight".into()),
    }
}

impl Plugin for Loadbalance {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let is_transfer = matches!(request.record_type(), RecordType::AXFR | RecordType::IXFR);
        let mut response = next.serve(exchange, request)?;
        if let Some(reply) = &mut response.written
            && reply.metadata.response_code == ResponseCode::NoError
            && !is_transfer
        {
            self.arrange(reply);
            if reply
                .answers
                .iter()
                .filter(|record| record.record_type().is_ip_addr())
                .count()
                > 1
            {
                let text = match (self.preferred.is_empty(), self.is_weighted) {
                    (false, _) => {
                        "addresses in the preferred networks come first, and the order is otherwise random"
                    }
                    (true, true) => "the first address is drawn by weight",
                    (true, false) => "the addresses come in random order",
                };
                exchange.step(Act::Passed, self.span, text);
            }
        }
        Ok(response)
    }
}
