use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::plugins::forward::{Route, Upstream};
use coreplan_coredns::setup::Stanza;
use coreplan_coredns::zones::Transport;
use ipnet::IpNet;

use super::evidence::claims;
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "tls-mismatch",
    severity: Severity::Warning,
    summary: "An upstream cannot complete the TLS handshake that `forward` expects, or expects one that it lacks.",
    explanation: "`tls_servername` holds for every upstream of its `forward`, so a connection to another provider fails \
        its certificate check. The rule knows the addresses and names of the large public resolvers, and is silent for \
        any others. It also finds `tls://` with port 53, and port 853 without `tls://`.",
    cure: "Give each provider a `forward` of its own or, from 1.13.2, write `tls://ADDRESS%NAME`.",
    example: "
. {
    forward . tls://9.9.9.9 tls://1.1.1.1 { # fires
        tls_servername dns.quad9.net
    }
}
",
    check: Check::IfItStarts(check),
};

/// A public resolver, with the networks that it answers from and the zones that hold the names in its certificates.
struct Provider {
    title: &'static str,
    networks: &'static [&'static str],
    zones: &'static [&'static str],
}

#[rustfmt::skip]
const PROVIDERS: &[Provider] = &[
    Provider { title: "Cloudflare", networks: &["1.1.1.0/24", "1.0.0.0/24", "2606:4700:4700::/48"], zones: &["cloudflare-dns.com.", "one.one.one.one.", "cloudflare.com."] },
    Provider { title: "Google", networks: &["8.8.8.0/24", "8.8.4.0/24", "2001:4860:4860::/48"], zones: &["dns.google.", "dns.google.com.", "8888.google."] },
    Provider { title: "Quad9", networks: &["9.9.9.0/24", "149.112.112.0/24", "2620:fe::/48"], zones: &["quad9.net."] },
    Provider { title: "OpenDNS", networks: &["208.67.222.0/24", "208.67.220.0/24", "2620:119:35::/48", "2620:119:53::/48"], zones: &["opendns.com.", "umbrella.com."] },
    Provider { title: "AdGuard", networks: &["94.140.14.0/23", "2a10:50c0::/32"], zones: &["adguard-dns.com.", "adguard.com."] },
    Provider { title: "NextDNS", networks: &["45.90.28.0/22", "2a07:a8c0::/31"], zones: &["nextdns.io."] },
    Provider { title: "CleanBrowsing", networks: &["185.228.168.0/23"], zones: &["cleanbrowsing.org."] },
    Provider { title: "Mullvad", networks: &["194.242.2.0/24"], zones: &["mullvad.net."] },
    Provider { title: "Alibaba", networks: &["223.5.5.0/24", "223.6.6.0/24"], zones: &["alidns.com."] },
];

impl Provider {
    fn at(address: IpAddr) -> Option<&'static Self> {
        let holds = |network: &&str| {
            network
                .parse::<IpNet>()
                .is_ok_and(|network| network.contains(&address))
        };
        PROVIDERS
            .iter()
            .find(|provider| provider.networks.iter().any(holds))
    }

    fn named(server_name: &str) -> Option<&'static Self> {
        if let Ok(address) = server_name.parse() {
            return Self::at(address);
        }
        let full = name::normalize(server_name);
        PROVIDERS
            .iter()
            .find(|provider| provider.zones.iter().any(|zone| name::is_in(&full, zone)))
    }
}

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    for block in &loaded.servers.blocks {
        for claim in claims::of(block)
            .iter()
            .filter(|claim| claim.plugin() == "forward")
        {
            if let (Some(route), Some(stanza)) = (claim.route, claim.stanza()) {
                problems.extend(other_provider(route, stanza));
                problems.extend(
                    route
                        .upstreams
                        .iter()
                        .find_map(|upstream| wrong_port(upstream, stanza)),
                );
            }
        }
    }
    problems
}

fn other_provider(route: &Route, stanza: &Stanza) -> Option<Problem> {
    let option = stanza.option("tls_servername")?;
    let server_name = option.args.first()?;
    let named = Provider::named(&server_name.text)?;
    let mut encrypted = route
        .upstreams
        .iter()
        .filter(|upstream| upstream.transport != Transport::Dns);
    encrypted.find_map(|upstream| {
        let address = upstream.address()?.ip();
        let provider = Provider::at(address).filter(|provider| provider.title != named.title)?;
        let message = format!("{address} belongs to {}, whose certificate is not for {server_name}, so every connection to it fails", provider.title);
        let problem = Problem::new(upstream.span, message).label(option.span(), "this holds for all the upstreams");
        Some(problem.help("keep one provider on this line or, from 1.13.2, write each upstream as `tls://ADDRESS%NAME`"))
    })
}

fn wrong_port(upstream: &Upstream, stanza: &Stanza) -> Option<Problem> {
    // A line with TLS options and no TLS upstream is a matter of `tls-option-unused`.
    let has_options = stanza
        .option("tls_servername")
        .or(stanza.option("tls"))
        .is_some();
    let address = upstream.address()?;
    let message = match (upstream.transport, address.port()) {
        (Transport::Tls, 53) => "port 53 speaks plain DNS, so the TLS handshake fails",
        (Transport::Dns, 853) if !has_options => {
            "port 853 expects TLS, and plain queries to it get no reply"
        }
        _ => return None,
    };
    Provider::at(address.ip())?;
    Some(Problem::new(upstream.span, message).help(format!("write `tls://{}`", address.ip())))
}
