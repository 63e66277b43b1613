//! `dnssec`: signs replies as they leave. Signatures are not computed.
//!
//! Models CoreDNS's `plugin/dnssec/setup.go`, `dnssec.go` and `handler.go`.

pub(super) mod keys;

use coreplan_syntax::{Code, Diagnostic, Need, Span};

use crate::dns::{Record, RecordType, ResponseCode, name};
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{Input, Merge, NOTHING, OptionSpec, PluginSpec, option};
use crate::zones::Zones;

pub use keys::Key;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Signs the replies of later plugins, for queries that ask for DNSSEC.",
    usage: "[ZONE…]",
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("dnssec", &[Input::File, Input::UpstreamReply], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("key", "file|aws_secretsmanager KEY…", "The keys to sign with. A file's name stands for its `.key` and `.private` pair.", &[Input::File])
        .custom().merge(Merge::Keyed(2)),
    option("cache_capacity", "NUMBER", "How many signatures to keep; 10000 by default.", NOTHING).take(&[Kind::ANY_INT]),
];

changes! {
    ED25519_KEYS: since("1.6.5"), with ["key"] => "Ed25519 keys can be used.";
    AWS_KEYS: since("1.11.4"), with ["aws_secretsmanager"] => "Keys can come from AWS Secrets Manager.";
}

#[derive(Debug, Default)]
pub struct Dnssec {
    pub span: Span,
    pub zones: Zones,
    pub keys: Vec<Key>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn read(setup: &mut Setup) -> Result<Dnssec> {
    let words = setup.cursor.args();
    let zones = setup.zones_or_block(&words);
    let span = setup.span();
    let mut keys = Vec::new();
    setup.options(|setup, option| {
        for word in option.args.iter() {
            setup.handles_unknown(word);
        }
        if option.name == "key" {
            keys.extend(read_keys(setup)?);
        }
        Ok(())
    });
    let are_known = words.iter().all(|word| word.unknown.is_none())
        && setup.block.keys.iter().all(|key| key.unknown.is_none());
    for key in keys.iter().filter(|_| are_known) {
        let Ok(owner) = key.public.as_ref().map(|public| name::key(&public.name)) else {
            continue;
        };
        if !zones.names().any(|zone| name::is_in(zone, &owner)) {
            let message =
                format!("this key is for {owner}, so it can sign none of the plugin's zones");
            setup.report(
                Diagnostic::fatal(Code::PluginArguments, key.span, message)
                    .label(span, "its zones are set here"),
            );
        }
    }
    Ok(Dnssec { span, zones, keys })
}

fn read_keys(setup: &mut Setup) -> Result<Vec<Key>> {
    let store = setup.arg("key", Kind::Word)?;
    match store.text.as_str() {
        "file" => keys::read_files(setup, &ED25519_KEYS),
        "aws_secretsmanager" if setup.has(&AWS_KEYS) || setup.cursor.peek_arg().is_some() => {
            setup.require(&AWS_KEYS, store, "`key aws_secretsmanager`")?;
            let Some(last) = setup.cursor.args().pop() else {
                return Err(
                    setup.error(store, "`key aws_secretsmanager` needs the name of a secret")
                );
            };
            let span = store.span.to(last.span);
            let need = Need::remote("a key in AWS Secrets Manager");
            setup.unchecked(span, &need);
            Ok(vec![Key {
                span,
                public: Err(need),
            }])
        }
        // Any other word is skipped.
        _ => Ok(Vec::new()),
    }
}

impl Plugin for Dnssec {
    fn role(&self) -> Role {
        Role::Filter
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let Some(zone) = self.zones.longest(request.name()) else {
            exchange.step(Act::Skipped, self.span, "not in its zones");
            return next.serve(exchange, request);
        };
        let signs = request.dnssec_ok();
        if signs && !self.keys.is_empty() {
            exchange.assume("the DNSSEC records that come with the answer, which are not shown, fit in the reply");
        }
        if request.record_type() == RecordType::DNSKEY && zone.name == request.name() {
            let mut reply = request.authoritative_reply();
            for key in &self.keys {
                let mut public = key
                    .public
                    .clone()
                    .map_err(|need| exchange.unknown(key.span, &need))?;
                public.name = request.qname().to_lowercase();
                reply.answers.push(public);
            }
            exchange.step(Act::Answered, self.span, "the zone's public keys");
            return Ok(Response::write(reply));
        }
        let mut response = next.serve(exchange, request)?;
        let is_lone_soa =
            |records: &[Record]| matches!(records, [only] if only.record_type() == RecordType::SOA);
        if let Some(reply) = response.written.as_mut().filter(|_| signs)
            && reply.metadata.response_code == ResponseCode::NXDomain
            && is_lone_soa(&reply.authorities)
            && reply
                .queries
                .first()
                .is_some_and(|question| self.zones.covers(&name::key(&question.name)))
        {
            reply.metadata.response_code = ResponseCode::NoError;
            exchange.step(
                Act::Altered,
                self.span,
                "a signed denial turns NXDOMAIN into an empty answer",
            );
        }
        Ok(response)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        self.zones.matchers(found);
        found(Matcher::Type(RecordType::DNSKEY), self.span);
    }
}
