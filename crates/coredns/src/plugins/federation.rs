//! `federation`: names of Kubernetes Federation v1.
//!
//! Models CoreDNS's `plugin/federation/setup.go` and `federation.go`, which 1.1.4 still had.

use coreplan_syntax::{Need, Span};

use super::kubernetes;
use crate::dns::{ResponseCode, name};
use crate::go::regex::Pattern;
use crate::mapping::{Mapping, Match};
use crate::plugin::{Branch, Choice, Matcher, Plugin, Resumption, Role};
use crate::release::{between, since};
use crate::server::{Act, Exchange, Halt, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{
    Input, MANY, Merge, NOTHING, OTHER, OptionSpec, PluginSpec, Repeat, Status, option,
};
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers `SERVICE.NAMESPACE.FEDERATION.svc.ZONE` locally, or else with a CNAME into the federation's domain.",
    usage: "[ZONE…]",
    repeat: Repeat::FirstOnly,
    options: OPTIONS,
    ..PluginSpec::new("federation", &[Input::Cluster], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option(OTHER, "NAME DOMAIN", "A federation, and the domain that holds its records.", &[Input::Cluster])
        .line(1..=1, &[Kind::Word]).merge(Merge::Keyed(0)),
    option("upstream", "[ADDRESS…]", "Follow the CNAME record.", NOTHING).line(0..=MANY, &[Kind::Word]).life(between("1.2.3", "1.5.1")),
    option("upstream", "", "Does nothing: the CNAME record is always followed.", NOTHING)
        .line(0..=MANY, &[Kind::Word]).life(since("1.5.2")).status(Status::Ignored),
];

#[derive(Debug, Default)]
pub struct Federation {
    pub span: Span,
    pub zones: Zones,
    /// Each federation's label, and its line.
    pub names: Vec<(String, Span)>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn read(setup: &mut Setup) -> Result<Federation> {
    let args = setup.cursor.args();
    let problems = setup.load.diagnostics.len();
    let mut federation = Federation {
        zones: setup.zones_or_block(&args),
        span: setup.span(),
        names: Vec::new(),
    };
    setup.options(|_, option| {
        federation
            .names
            .extend((option.name == OTHER).then(|| (option.token.text.clone(), option.span())));
        Ok(())
    });
    if federation.names.is_empty() && setup.load.diagnostics.len() == problems {
        let name = setup.stanza().name.clone();
        return Err(setup.error(
            &name,
            "`federation` needs a sub-block with at least one line `NAME DOMAIN`",
        ));
    }
    Ok(federation)
}

impl Federation {
    /// `name` without its federation's label, and that federation's line.
    fn local_name(&self, name: &str) -> Option<(String, Span)> {
        let zone = &self.zones.longest(name)?.name;
        let mut labels = name::labels_below(name, zone);
        let label = labels.remove(labels.len().checked_sub(2)?);
        let (_, span) = self
            .names
            .iter()
            .rfind(|(federation, _)| federation == label)?;
        Some((name::join(&labels.join("."), zone), *span))
    }
}

impl Plugin for Federation {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let local = self
            .local_name(request.name())
            .filter(|_| next.block.instance(kubernetes::SPEC.name).is_some());
        let Some((local, span)) =
            local.and_then(|(local, span)| Some((name::parse(&local)?, span)))
        else {
            exchange.step(Act::Skipped, self.span, "not a federated name");
            return next.serve(exchange, request);
        };
        if self
            .zones
            .longest(request.name())
            .is_some_and(|zone| name::labels_below(request.name(), &zone.name).len() == 2)
        {
            exchange.step(
                Act::Failed,
                span,
                "nothing stands before the federation's label, so CoreDNS panics",
            );
            return Err(Halt::Panic);
        }
        let mut inner = request.clone();
        inner.set_name(local);
        exchange.step(
            Act::Rewrote,
            span,
            format_args!("tries the local name {}", inner.name()),
        );
        let response = next.serve(exchange, &mut inner)?;
        if response.leaves_reply_to_server() {
            return Ok(Response {
                written: None,
                ..response
            });
        }
        let mut reply = response.written.ok_or(Halt::Panic)?;
        if reply.metadata.response_code != ResponseCode::NXDomain {
            exchange.step(Act::Altered, span, "owner names restored");
            for question in reply.queries.iter_mut() {
                question.name = request.qname().clone();
            }
            for record in reply.answers.iter_mut() {
                record.name = request.qname().clone();
            }
            return Ok(Response::write(reply));
        }
        if !exchange.servers.world.closed {
            return Err(
                exchange.unknown(span, &Need::remote("the zone and region of CoreDNS's node"))
            );
        }
        exchange.step(
            Act::Failed,
            span,
            "CoreDNS's node has no zone and region, so SERVFAIL",
        );
        Ok(Response::error(ResponseCode::ServFail))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
        for (zone, (label, span)) in self
            .zones
            .names()
            .flat_map(|zone| self.names.iter().map(move |federation| (zone, federation)))
        {
            found(
                Matcher::Zone(name::join(&format!("{}.svc", label.to_lowercase()), zone)),
                *span,
            );
        }
    }

    fn choices(&self, servers: &Servers) -> Vec<Choice<'_>> {
        let mut choices = Vec::new();
        for zone in self.zones.names() {
            for (label, span) in &self.names {
                let ending = name::join("", zone);
                let [label, escaped] = [label, &ending].map(|text| regex::escape(text));
                let written = format!(r"^(.*\.)?{label}\.([^.]+){escaped}$");
                let Ok(pattern) = Pattern::new(&written, servers.release) else {
                    continue;
                };
                let to = format!("{{1}}{{2}}{ending}");
                let mapping = Mapping::implied(Match::Regex(pattern, written), to, *span);
                choices.push(Choice::single(Branch::implied(
                    mapping,
                    Resumption::NextPlugin,
                )));
            }
        }
        choices
    }

    fn preimages(&self, name: &str) -> Vec<String> {
        let Some(zone) = self.zones.longest(name) else {
            return Vec::new();
        };
        let labels = name::labels_below(name, &zone.name);
        let federated = |(label, _): &(String, Span)| {
            let (kind, front) = labels.split_last()?;
            Some(name::join(
                &[front, &[label, kind]].concat().join("."),
                &zone.name,
            ))
        };
        self.names.iter().filter_map(federated).collect()
    }
}
