//! `nomad`: services registered in Nomad. CoreDNS starts whether or not Nomad can be reached.
//!
//! Models CoreDNS's `plugin/nomad/setup.go` and `nomad.go`.

use coreplan_syntax::{Need, Span};

use crate::dns::name;
use crate::go;
use crate::plugin::{Matcher, Plugin, Role};
use crate::release::since;
use crate::server::{Act, Exchange, Next, Request, Served, Servers};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Serves Nomad's services. It takes every name with two labels more than ZONE has, even outside ZONE.",
    usage: "[ZONE]",
    repeat: Repeat::FirstOnly,
    options: OPTIONS,
    ignores_case: true,
    ..PluginSpec::new("nomad", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("address", "URL…", "Where Nomad's agents are.", NOTHING).line(1..=MANY, &[Kind::Word]).merge(Merge::Keyed(MANY)),
    option("token", "TOKEN", "The ACL token to sign in with.", NOTHING).line(1..=1, &[Kind::Word]).secret_from(0),
    option("ttl", "SECONDS", "The records' TTL; 30 by default.", NOTHING).line(1..=1, &[Kind::Int(0, 3600)]),
    option("filter", "EXPRESSION", "Serve only the registrations that match.", NOTHING)
        .line(1..=1, &[Kind::Word]).life(since("1.13.2")),
];

#[derive(Debug, Default)]
pub struct Nomad {
    pub span: Span,
    /// Lower-case, with a final dot. Only its number of labels is compared with a query's name.
    pub zone: String,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let read = |setup: &mut Setup| {
        let zone = name::normalize(
            setup
                .cursor
                .args()
                .first()
                .map_or("service.nomad", |word| &word.text),
        );
        let span = setup.span();
        setup.options(|setup, option| check_option(setup, &option));
        Ok(Nomad { span, zone })
    };
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn check_option(setup: &mut Setup, option: &Opt) -> Result<()> {
    for word in option.args.iter() {
        setup.handles_unknown(word);
    }
    option
        .args
        .iter()
        .filter(|_| option.name == "address")
        .try_for_each(|word| {
            go::url(&word.text)
                .map(drop)
                .map_err(|why| setup.error(word, format!("`{word}` is not a URL: {why}")))
        })
}

fn labels(name: &str) -> usize {
    name::ancestors(name).count() - 1
}

impl Nomad {
    /// A service and a namespace stand before the zone.
    fn fewest_labels(&self) -> usize {
        labels(&self.zone) + 2
    }
}

impl Plugin for Nomad {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let name = request.name();
        let fewest = self.fewest_labels();
        if labels(name) < fewest {
            exchange.step(
                Act::Skipped,
                self.span,
                format_args!("the name has fewer than {fewest} labels"),
            );
            return next.serve(exchange, request);
        }
        let outside = if name::is_in(name, &self.zone) {
            ""
        } else {
            " (outside its zone, but as long as its names)"
        };
        Err(exchange.unknown(
            self.span,
            &Need::remote(format!("what Nomad has for {name}{outside}")),
        ))
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        found(
            Matcher::Regex(format!(r"^([^.]+\.){{{},}}$", self.fewest_labels())),
            self.span,
        );
    }
}
