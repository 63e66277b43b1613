//! Reads `forward` directives.

use std::net::SocketAddr;

use coreplan_syntax::Token;

use super::upstream::{self, Targets};
use super::*;
use crate::dns::codes;
use crate::plugins::tls;
use crate::setup::{Opt, Result, Setup, Value};
use crate::zones::Transport;
use crate::{go, zones};

const DEFAULT_EXPIRE: i64 = 10 * go::SECOND;

pub(super) fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(Forward {
        routes: setup.stanzas(read),
    })
}

/// Options that matter only while the directive is being checked.
#[derive(Default)]
struct Connection<'a> {
    expire: Option<&'a Token>,
    max_age: Option<&'a Token>,
    server_name: Option<&'a Token>,
    resolvers: Vec<SocketAddr>,
}

fn read(setup: &mut Setup) -> Result<Route> {
    let from = setup
        .arg("forward", Kind::Zone)
        .map_err(|error| error.help(setup.usage()))?;
    let to = setup.cursor.args();
    if to.is_empty() {
        return Err(setup
            .error(
                from,
                "`forward` needs a zone and then at least one upstream",
            )
            .help(
                if go::ip(&from.text, setup.release).is_some() || from.text.starts_with('/') {
                    format!("to forward every name, write `forward . {from}`")
                } else {
                    setup.usage()
                },
            ));
    }
    let Some(zone) = setup.zones(&[from]).0.into_iter().next() else {
        let why = zones::parse(&from.text, setup.release)
            .err()
            .unwrap_or_default();
        return Err(setup.error(from, format!("`{from}` is not a zone: {why}")));
    };
    let mut route = Route {
        span: setup.span(),
        from: zone.name,
        ..Route::default()
    };
    let mut connection = Connection::default();
    setup.options(|setup, option| read_option(setup, &option, &mut route, &mut connection));
    if let Some(expire) = connection.expire
        && expire.duration() == Some(0)
        && setup.has(&ZERO_EXPIRE_PANICS)
    {
        let error = setup.error(
            expire,
            "an `expire` of zero makes this release panic as it starts",
        );
        setup.report(error.help("write a short time, such as `1s`"));
    }
    if let Some(max_age) = connection.max_age
        && let Some(expire) = connection
            .expire
            .map_or(Some(DEFAULT_EXPIRE), Value::duration)
        && max_age
            .duration()
            .is_some_and(|age| 0 < age && age < expire)
    {
        setup.report(setup.error(
            max_age,
            "`max_age` may not be less than `expire`, which is 10s by default",
        ));
    }
    route.upstreams = upstream::read(
        setup,
        &to,
        Targets::Forward {
            resolvers: &connection.resolvers,
        },
    );
    check_upstreams(setup, &route, &to, connection.server_name);
    Ok(route)
}

fn read_option<'a>(
    setup: &mut Setup<'a>,
    option: &Opt<'a>,
    route: &mut Route,
    connection: &mut Connection<'a>,
) -> Result<()> {
    let rcodes = || {
        option
            .args
            .iter()
            .filter_map(|word| codes::rcode(&word.text.to_uppercase()))
    };
    let count = || option.args[0].int()?.try_into().ok();
    let time = || go::time(&option.args[0].text);
    match option.name {
        "except" if setup.has(&EXCEPT_ADDS_UP) => {
            route.except.0.extend(setup.zones(&option.args).0)
        }
        "except" => route.except = setup.zones(&option.args),
        "force_tcp" => route.forces_tcp = true,
        "prefer_udp" => route.prefers_udp = true,
        "policy" => route.policy = Policy::parse(&option.args[0].text).unwrap_or(route.policy),
        "max_fails" => route.max_fails = count().unwrap_or(route.max_fails),
        "max_concurrent" => route.max_concurrent = count().filter(|limit| *limit > 0),
        "failfast_all_unhealthy_upstreams" => route.fails_fast = true,
        "read_timeout" => route.read_timeout = time().unwrap_or(route.read_timeout),
        "next" => route.next.extend(rcodes()),
        "next_on_nodata" => route.next_on_nodata = true,
        "failover"
            if setup.has(&NO_FAILOVER_ON_SUCCESS)
                && rcodes().any(|code| code == ResponseCode::NoError) =>
        {
            return Err(setup.error(option.token, "`failover` cannot be set for NOERROR"));
        }
        "failover" => route.failover.extend(rcodes()),
        "max_connect_attempts" => route.max_attempts = count(),
        "source_address" => route.source = go::ip(&option.args[0].text, setup.release),
        "health_check" => {
            route.probe_interval = time().unwrap_or(route.probe_interval);
            read_probe(setup)?;
        }
        "expire" => {
            route.expire = time().unwrap_or(route.expire);
            connection.expire = Some(option.args[0]);
        }
        "max_age" => {
            route.max_age = time().filter(|age| !age.is_zero());
            connection.max_age = Some(option.args[0]);
        }
        "tls_servername" => connection.server_name = Some(option.args[0]),
        "tls" => tls::read_files(setup, &option.args, setup.has(&TLS_UNDER_ROOT))?,
        "resolver" => connection.resolvers = read_resolvers(setup, &option.args)?,
        _ => {}
    }
    if !matches!(option.name, "except" | "next" | "failover") {
        for word in option.args.iter() {
            setup.handles_unknown(word);
        }
    }
    if matches!(
        option.name,
        "policy" | "max_fails" | "health_check" | "read_timeout" | "max_connect_attempts"
    ) {
        route
            .unknown_settings
            .extend(option.args[0].unknown.clone());
    }
    Ok(())
}

fn read_probe(setup: &mut Setup) -> Result<()> {
    // Before `no_rec`, further words are left to be read as options.
    while setup
        .cursor
        .peek_arg()
        .is_some_and(|word| setup.has(&NO_REC) || word.is("no_rec") || word.is("domain"))
    {
        let word = setup.arg("health_check", Kind::OneOf(&["no_rec", "domain"]))?;
        if word.is("no_rec") {
            setup.require(&NO_REC, word, "`no_rec`")?;
        } else if word.is("domain") {
            setup.require(&PROBE_DOMAIN, word, "`domain` in `health_check`")?;
            let domain = setup.arg("domain", Kind::Word)?;
            if let (Err(why), true) = (
                name::validate(&domain.text, setup.release),
                setup.has(&PROBE_DOMAIN_CHECKED),
            ) {
                return Err(setup.error(domain, format!("`{domain}` is not a domain name: {why}")));
            }
        }
    }
    Ok(())
}

fn read_resolvers(setup: &Setup, words: &[&Token]) -> Result<Vec<SocketAddr>> {
    let read = |word: &&Token| {
        let (host, port) = go::split_host_port(&word.text).unwrap_or((&word.text, "53"));
        let address = go::ip(host, setup.release)
            .map(|address| SocketAddr::new(address, port.parse().unwrap_or(0)));
        address.ok_or_else(|| {
            setup.error(
                word,
                format!("`resolver` expects an address, with any port, not `{word}`"),
            )
        })
    };
    words.iter().map(read).collect()
}

fn check_upstreams(
    setup: &mut Setup,
    route: &Route,
    words: &[&Token],
    server_name: Option<&Token>,
) {
    let count = if setup.has(&HOST_NAMES) {
        words.len()
    } else {
        route.upstreams.len()
    };
    if count > MAX_UPSTREAMS {
        let message =
            format!("`forward` takes at most {MAX_UPSTREAMS} upstreams, and this has {count}");
        setup.report(setup.error(words[words.len() - 1], message));
    }
    for word in words {
        let (transport, rest) = Transport::split(&word.text, setup.release);
        let scheme = transport.scheme();
        let verdict = match transport {
            Transport::Tls
                if setup.has(&SERVER_NAME_SUFFIX)
                    && server_name.is_some_and(|name| !name.is("")) =>
            {
                let is_named = rest
                    .rsplit_once('%')
                    .is_some_and(|(_, name)| !name.is_empty() && !name.starts_with(':'));
                is_named.then(|| {
                    setup.error(
                        word,
                        "an upstream with its own `%name` excludes `tls_servername`",
                    )
                })
            }
            Transport::Dns | Transport::Tls => None,
            _ if !setup.has(&SCHEMES_CHECKED) => None,
            Transport::Https if setup.has(&HTTPS_UPSTREAMS) => None,
            Transport::Https => setup
                .require(&HTTPS_UPSTREAMS, word, "`https://` in `forward`")
                .err(),
            Transport::Quic => setup
                .require(&QUIC_UPSTREAMS, word, "`quic://` in `forward`")
                .err(),
            _ => Some(setup.error(word, format!("`forward` cannot speak `{scheme}://`"))),
        };
        // A word that gave no upstream has an error already, and the scheme on a file means nothing.
        let is_from_word =
            |upstream: &Upstream| upstream.span == word.span && upstream.transport == transport;
        if let Some(error) = verdict.filter(|_| route.upstreams.iter().any(is_from_word)) {
            setup.report(error);
        }
    }
}
