//! `proxy`: the forerunner of `forward`, with which it shares its routes.
//!
//! It models `plugin/proxy/proxy.go`, as it was up to 1.3.1.

use coreplan_syntax::{Edit, Node, Span, Token, Tree};

use super::forward::upstream::{self, Target, Targets};
use super::forward::{self, MAX_UPSTREAMS, Policy, Route};
use super::tls;
use crate::dns::name;
use crate::go;
use crate::plugin::{Claim, Matcher, Plugin, Role};
use crate::release::{Direction, since, until};
use crate::server::{Act, Exchange, Next, Request, Served, Servers};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{MANY, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::Transport;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sends queries to upstream resolvers. The `proxy` with the longest matching zone takes the query.",
    usage: "FROM TO…",
    repeat: Repeat::Each(|args, _| {
        args.first()
            .map(|zone| name::normalize(zone))
            .unwrap_or_default()
    }),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("proxy", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("except", "ZONE…", "Leave these zones to another `proxy` or plugin.", NOTHING).line(1..=MANY, &[Kind::Zone]),
    option("policy", "random|least_conn|round_robin|sequential", "How to choose an upstream; random by default.", NOTHING)
        .take(&[Kind::OneOf(&["random", "least_conn", "round_robin", "first", "sequential"])]),
    option("fail_timeout", "DURATION", "How long a failure counts against an upstream.", NOTHING).take(&[Kind::ANY_DURATION]),
    option("max_fails", "COUNT", "Failures before an upstream is down; 3 by default.", NOTHING).take(&[Kind::ANY_INT]),
    option("health_check", "PATH:PORT [DURATION]", "Probe each upstream over HTTP; every 4s by default.", NOTHING)
        .take(&[Kind::Word]),
    option("spray", "", "When every upstream is down, try one at random.", NOTHING).take(&[]),
    option("protocol", "dns [force_tcp]|grpc [insecure|CERT KEY CA]", "How to speak to the upstreams.", NOTHING)
        .line(1..=MANY, &[Kind::Word]),
];

changes! {
    GOOGLE_PROTOCOL: until("1.1.4"), with ["https_google"], migrate drop_google
        => "`protocol https_google` is accepted.";
    ASKS_GOOGLE: until("1.1.3"), with ["https_google"] => "`protocol https_google` asks Google instead of the upstreams.";
    SCHEMES_LOAD: since("1.2.3"), is spelling => "An upstream with a scheme loads, though `proxy` cannot reach it.";
    DEPRECATED: since("1.4.0") => "`proxy` is deprecated in favour of `forward`.";
}

fn drop_google(tree: &Tree, proxy: &Node, _: Direction) -> std::result::Result<Vec<Edit>, String> {
    let names_google = |line: &Node| {
        line.arguments()
            .first()
            .is_some_and(|word| word.text == "https_google")
    };
    Ok(super::rewrites::without_options(tree, proxy, |line| {
        line.name() == "protocol" && names_google(line)
    }))
}

#[derive(Debug, Default)]
pub struct Proxy {
    /// In file order.
    pub routes: Vec<Route>,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(Proxy {
        routes: setup.stanzas(read),
    })
}

fn read(setup: &mut Setup) -> Result<Route> {
    let from = setup
        .arg("proxy", Kind::Zone)
        .map_err(|error| error.help(setup.usage()))?;
    let to = setup.cursor.args();
    let Some(last) = to.last() else {
        return Err(setup
            .error(from, "`proxy` needs a zone and then at least one upstream")
            .help(setup.usage()));
    };
    let from = setup
        .zones(&[from])
        .0
        .pop()
        .map(|zone| zone.name)
        .unwrap_or_default();
    let mut route = Route {
        span: setup.span(),
        from,
        ..Route::default()
    };
    route.upstreams = upstream::read(setup, &to, Targets::Plain);
    if route.upstreams.len() > MAX_UPSTREAMS {
        setup.report(setup.error(
            last,
            format!("`proxy` takes at most {MAX_UPSTREAMS} upstreams"),
        ));
    }
    for upstream in route
        .upstreams
        .iter_mut()
        .filter(|upstream| upstream.transport != Transport::Dns)
    {
        upstream.target = Target::Unusable(upstream.label());
    }
    for word in to.iter().filter(|word| word.text.contains("://")) {
        setup.require(&SCHEMES_LOAD, word, "a scheme in an upstream of `proxy`")?;
    }
    setup.options(|setup, option| read_option(setup, &option, &mut route));
    Ok(route)
}

fn read_option(setup: &mut Setup, option: &Opt, route: &mut Route) -> Result<()> {
    match option.name {
        "except" => route.except = setup.zones(&option.args),
        "protocol" => read_protocol(setup, &option.args, route)?,
        "policy" => {
            route.policy = match option.args[0].text.as_str() {
                "first" | "sequential" => Policy::Sequential,
                _ => Policy::Random,
            }
        }
        "health_check" if go::split_host_port(&option.args[0].text).is_none() => {
            return Err(setup.error(
                option.args[0],
                "`health_check` in `proxy` expects `PATH:PORT`",
            ));
        }
        "health_check" if setup.cursor.peek_arg().is_some() => {
            let interval = setup.arg("health_check", Kind::ANY_DURATION)?;
            setup.handles_unknown(interval);
        }
        _ => {}
    }
    if !matches!(option.name, "except" | "protocol") {
        for word in option.args.iter() {
            setup.handles_unknown(word);
        }
    }
    Ok(())
}

fn read_protocol(setup: &mut Setup, words: &[&Token], route: &mut Route) -> Result<()> {
    let protocol = words[0];
    let rest = &words[1..];
    match protocol.text.as_str() {
        "dns" => {
            rest.first().map_or(Ok(()), |flag| {
                setup.check("protocol dns", flag, Kind::OneOf(&["force_tcp"]))
            })?;
            route.forces_tcp = !rest.is_empty();
        }
        "grpc" => {
            match rest {
                [flag] if flag.is("insecure") => {}
                [_, _, _, extra, ..] => {
                    return Err(setup.error(extra, "`protocol grpc` takes at most three files"));
                }
                files => tls::read_files(setup, files, false)?,
            }
            for upstream in route.upstreams.iter_mut() {
                upstream.transport = Transport::Grpc;
            }
        }
        "https_google" => {
            setup.require(&GOOGLE_PROTOCOL, protocol, "`protocol https_google`")?;
            for upstream in route
                .upstreams
                .iter_mut()
                .filter(|_| setup.has(&ASKS_GOOGLE))
            {
                upstream.target = Target::Unknown("dns.google.com:443".into());
            }
        }
        _ => setup.check("protocol", protocol, Kind::OneOf(&["dns", "grpc"]))?,
    }
    Ok(())
}

impl Plugin for Proxy {
    fn role(&self) -> Role {
        Role::Backend
    }

    fn claims(&self) -> Vec<Claim<'_>> {
        self.routes
            .iter()
            .map(|route| Claim::forwarding(route, route.span, &route.from))
            .collect()
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let candidates = self
            .routes
            .iter()
            .rev()
            .filter(|route| route.takes(request.name()));
        let Some(route) = candidates.max_by_key(|route| route.from.len()) else {
            for route in &self.routes {
                exchange.step(Act::Skipped, route.span, route.refusal(request.name()));
            }
            return next.serve(exchange, request);
        };
        let began = exchange.now();
        let response = route.ask(exchange, request)?;
        if exchange.now() > began {
            exchange.assume("`proxy` waits for a failing upstream as `forward` does by default");
        }
        Ok(response)
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        forward::matchers(&self.routes, found);
    }
}
