//! `chaos`: tells the server's version and host name to queries of class CH.
//!
//! Models CoreDNS's `plugin/chaos/setup.go` and `chaos.go`.

use std::collections::BTreeSet;

use coreplan_syntax::{Need, Span, Token};

use crate::dns::{DNSClass, RData, Record, RecordType, rdata};
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Request, Response, Served, Servers};
use crate::setup::Setup;
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Answers TXT queries of class CH for the server's version, authors and host name.",
    usage: "[VERSION [AUTHOR…]]",
    repeat: Repeat::FirstOnly,
    changes: CHANGES,
    ..PluginSpec::new("chaos", NOTHING, setup)
};

changes! {
    SUB_BLOCK_CHECKED: since("1.14.4"), with ["{"], migrate super::rewrites::drop_sub_block, is spelling
        => "Words in a sub-block of `chaos` are an error.";
}

const LONGEST_STRING: usize = 255;

#[derive(Clone, Copy)]
enum Fact {
    Version,
    Authors,
    HostName,
}

const NAMES: [(&str, Fact); 5] = [
    ("version.bind.", Fact::Version),
    ("version.server.", Fact::Version),
    ("authors.bind.", Fact::Authors),
    ("hostname.bind.", Fact::HostName),
    ("id.server.", Fact::HostName),
];

#[derive(Debug, Default)]
pub struct Chaos {
    pub span: Span,
    pub version: Option<Token>,
    pub authors: Vec<Token>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut read = setup.stanzas(|setup| {
        let args = setup.cursor.args();
        let span = setup.span();
        for word in args.iter() {
            setup.handles_unknown(word);
        }
        if setup.has(&SUB_BLOCK_CHECKED) {
            setup.check_options();
        }
        let mut words = args.into_iter().cloned();
        Ok(Chaos {
            span,
            version: words.next(),
            authors: words.collect(),
        })
    });
    Box::new(read.pop().unwrap_or_default())
}

impl Chaos {
    fn texts(&self, fact: Fact, exchange: &Exchange) -> Result<BTreeSet<String>, Need> {
        let known = |word: &Token| {
            word.unknown
                .clone()
                .map_or_else(|| Ok(word.text.clone()), Err)
        };
        match (fact, &self.version) {
            (Fact::Version, Some(version)) => known(version).map(|text| [text].into()),
            (Fact::Version, None) => Ok([format!("CoreDNS-{}", exchange.release)].into()),
            (Fact::Authors, _) if self.authors.is_empty() => {
                Err(Need::remote("the image's list of authors"))
            }
            (Fact::Authors, _) => self.authors.iter().map(known).collect(),
            (Fact::HostName, _) => Err(Need::remote("the pod's host name")),
        }
    }
}

impl Plugin for Chaos {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let applies = request.class() == DNSClass::CH && request.record_type() == RecordType::TXT;
        let Some(&(_, fact)) = NAMES
            .iter()
            .find(|(name, _)| applies && *name == request.name())
        else {
            exchange.step(
                Act::Skipped,
                self.span,
                "not one of its TXT queries of class CH",
            );
            return next.serve(exchange, request);
        };
        let mut reply = request.reply();
        for text in self
            .texts(fact, exchange)
            .map_err(|need| exchange.unknown(self.span, &need))?
        {
            let data = rdata::TXT::try_new(
                [&text.as_bytes()[..text.len().min(LONGEST_STRING)]].into_iter(),
            );
            let data = data.expect("the string was cut to fit");
            let mut record = Record::from_rdata(request.qname().clone(), 0, RData::TXT(data));
            record.dns_class = DNSClass::CH;
            reply.answers.push(record);
        }
        exchange.step(Act::Answered, self.span, "describes the server");
        Ok(Response::write(reply))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        found(Matcher::Class(DNSClass::CH), self.span);
        found(Matcher::Type(RecordType::TXT), self.span);
        for (name, _) in NAMES.iter() {
            found(Matcher::Name((*name).into()), self.span);
        }
    }
}
