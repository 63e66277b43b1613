//! `k8s_external`: Services' external addresses, under zones of their own.
//!
//! Models CoreDNS's `plugin/k8s_external/setup.go` and `external.go`.

mod answers;

use coreplan_syntax::{Code, Diagnostic, Span};

use super::kubernetes::search::Search;
use super::kubernetes::view::View;
use super::kubernetes::{self, Kubernetes, entries, matchers};
use crate::dns::{RecordType, ResponseCode, codes, name};
use crate::plugin::{Claim, Coverage, Entry, Matcher, Plugin, Role};
use crate::release::{between, since};
use crate::server::{Act, Block, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Setup, Value};
use crate::spec::{FALLTHROUGH, Input, MANY, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::Zones;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers `SERVICE.NAMESPACE.ZONE` with a Service's external addresses. It needs `kubernetes`.",
    usage: "[ZONE…]",
    repeat: Repeat::Merged,
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("k8s_external", &[Input::Cluster], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("apex", "LABEL", "The label under which the zone's name server is named; `dns` by default.", NOTHING)
        .line(1..=MANY, &[Kind::Word]),
    option("ttl", "SECONDS", "The TTL of answers, but for SRV and CNAME records; 5 by default.", &[Input::Cluster])
        .line(1..=MANY, &[Kind::Int(0, 3600), Kind::Word]),
    option("headless", "", "Answer for headless Services with their endpoints.", &[Input::Cluster]).take(&[]).life(since("1.9.4")),
    FALLTHROUGH.life(since("1.11.0")),
];

changes! {
    HOST_NAMES: since("1.7.0") => "A load balancer's host name is served as a CNAME record.";
    HOST_NAMES_IN_SRV: since("1.8.7") => "A load balancer's host name is served in SRV records.";
    CLOCK_SERIAL: since("1.9.1") => "The SOA serial is the time of the last change, not 12345.";
    AUTHORITATIVE: since("1.9.2") => "Replies are marked as authoritative, and as truncated if an alias's answer was.";
    POINTERS: since("1.9.4") => "External addresses have PTR records, in the reverse zones that are listed.";
    ENDPOINT_LABELS: since("1.9.4") => "Any one label below a Service resolves as the Service does.";
    HEADLESS_LACK_POINTERS: between("1.9.4", "1.10.0"), with ["headless"]
        => "A PTR query for a headless Service's name gets NXDOMAIN.";
    NEEDS_KUBERNETES: since("1.11.0") => "CoreDNS does not start unless the block has `kubernetes` too.";
}

#[derive(Debug, Default)]
pub struct External {
    /// The line of the last use, whose zones are the ones that count.
    pub span: Span,
    pub zones: Zones,
    pub fallthrough: Zones,
    pub apex: String,
    pub ttl: u32,
    pub headless: bool,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut external = External {
        apex: "dns".into(),
        ttl: 5,
        ..External::default()
    };
    setup.stanzas(|setup| {
        let args = setup.cursor.args();
        (external.zones, external.span) = (setup.zones_or_block(&args), setup.span());
        setup.options(|setup, option| {
            match option.name {
                "apex" => external.apex = option.args[0].text.to_lowercase(),
                "ttl" => external.ttl = option.args[0].int().map_or(external.ttl, |ttl| ttl as u32),
                "headless" => external.headless = true,
                _ => external.fallthrough = setup.fallthrough(&option),
            }
            Ok(())
        });
        Ok(())
    });
    Box::new(external)
}

impl Plugin for External {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        vec![Claim::new(
            self,
            self.span,
            Coverage::Store,
            &self.zones,
            &self.fallthrough,
        )]
    }

    fn start(&self, block: &Block, servers: &Servers) -> Vec<Diagnostic> {
        let is_missing = block.instance(kubernetes::SPEC.name).is_none() && block.gaps.is_empty();
        let error = Diagnostic::fatal(
            Code::PluginArguments,
            self.span,
            "`k8s_external` needs `kubernetes` in its server block",
        );
        Vec::from_iter((is_missing && servers.release.has(&NEEDS_KUBERNETES)).then_some(error))
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let Some(zone) = self
            .zones
            .longest(request.name())
            .map(|zone| zone.name.as_str())
        else {
            exchange.step(Act::Skipped, self.span, "not in its zones");
            return next.serve(exchange, request);
        };
        let Some(settings) = Kubernetes::of(next.block, exchange)? else {
            exchange.step(Act::Skipped, self.span, "does nothing without `kubernetes`");
            return next.serve(exchange, request);
        };
        let mut reply = request.reply();
        reply.metadata.authoritative = exchange.has(&AUTHORITATIVE);
        let is_about = |zone: &str| {
            request.name() == zone || name::is_in(request.name(), &format!("{}.{zone}", self.apex))
        };
        let is_about_zone = self.zones.names().any(is_about);
        let mut search = Search::new(settings, exchange, request.record_type());
        search.span = self.span;
        let found = match is_about_zone {
            true => self.describe_zone(&mut search, request, zone, &mut reply),
            false => self.describe_service(&mut search, request, zone, &mut reply)?,
        };
        search.survive()?;
        match found {
            Some(()) if reply.answers.is_empty() => {
                search.step(
                    Act::Answered,
                    format_args!(
                        ", with no {} record",
                        codes::type_text(request.record_type())
                    ),
                );
            }
            Some(()) => search.step(Act::Answered, ""),
            None if !is_about_zone && self.fallthrough.covers(request.name()) => {
                search.step(Act::Passed, ", falls through");
                return next.serve(exchange, request);
            }
            None => {
                search.step(Act::Answered, ", so NXDOMAIN");
                reply.metadata.response_code = ResponseCode::NXDomain;
            }
        }
        if reply.answers.is_empty() {
            reply.authorities.push(self.soa(zone, exchange));
        }
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        use RecordType::{A, AAAA, NS, PTR, SOA, SRV};
        self.zones.matchers(found);
        self.fallthrough.matchers(found);
        for kind in [A, AAAA, SRV, PTR, NS, SOA].into_iter() {
            found(Matcher::Type(kind), self.span);
        }
        for zone in matchers::forward_zones(&self.zones) {
            let server = name::join(&format!("ns1.{}", self.apex), zone);
            found(Matcher::Name(server), self.span);
            let ending = regex::escape(&name::join("", zone));
            for labels in 1..=4 {
                let form = format!(r"^[^.]+(\.[^.]+){{{}}}{ending}$", labels - 1);
                found(Matcher::Form(form), self.span);
            }
        }
    }

    fn entries(&self, servers: &Servers, found: &mut dyn FnMut(Entry)) {
        let Some(view) = View::beside(self, servers) else {
            return;
        };
        let mut add = |name: &str, shape, content| {
            if self.zones.covers(name) {
                let directive = self.span;
                found(Entry {
                    name,
                    directive,
                    shape,
                    content,
                });
            }
        };
        for zone in matchers::forward_zones(&self.zones) {
            for (label, namespace) in view.cluster.namespaces() {
                let parent = name::join(label, zone);
                add(
                    &name::join("service", &parent),
                    entries::exposure(view, label),
                    0,
                );
                entries::service_names(view, &namespace.local, false, &parent, &mut add);
            }
        }
        entries::reverse_names(view, &mut add);
    }
}
