//! The upstreams that a list of words names: addresses, resolv.conf files and, lately, host names.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use coreplan_syntax::{Code, Lookup, Span, Token};

use super::{
    BARE_BRACKETS, EMPTY_FILE_IS_FATAL, HOST_NAMES, HTTPS_HOST_NAMES, HTTPS_UPSTREAMS,
    NEEDS_AN_UPSTREAM, QUIC_UPSTREAMS, SCOPED_ADDRESSES,
};
use crate::dns::name;
use crate::server::{Listener, Servers};
use crate::setup::{File, Result, Setup};
use crate::world::{ResolvConf, UpstreamName};
use crate::zones::Transport;
use crate::{Release, go};

/// Docker's resolver, whose queries a firewall rule takes before CoreDNS can.
const DOCKER_DNS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::new(127, 0, 0, 11)), 53);

#[derive(Clone, Debug, PartialEq)]
pub struct Upstream {
    pub transport: Transport,
    pub target: Target,
    /// The word that gave it.
    pub span: Span,
    /// The host name that it was looked up under.
    pub host_name: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Address(SocketAddr),
    /// A file, variable or host name whose addresses were not supplied.
    Unknown(String),
    /// It loads, but nothing can be sent there, as with a port that is no number.
    Unusable(String),
}

impl Upstream {
    pub fn address(&self) -> Option<SocketAddr> {
        if let Target::Address(address) = self.target {
            Some(address)
        } else {
            None
        }
    }

    /// The listener of this very CoreDNS that it leads to.
    pub fn own_listener<'a>(&self, servers: &'a Servers) -> Option<&'a Listener> {
        let (address, port) = self.address().map(|socket| (socket.ip(), socket.port()))?;
        let is_docker = self.address() == Some(DOCKER_DNS) && !servers.world.closed;
        servers
            .listener(self.transport, Some(address), port)
            .filter(|listener| {
                servers.world.is_own(address) && !is_docker
                    || listener
                        .bind
                        .as_ref()
                        .is_some_and(|bind| bind.address == Some(address))
            })
    }

    /// Whether `forward` merges it with that one. TLS and QUIC share a port, and are kept apart where both are known.
    fn repeats(&self, other: &Self, release: Release) -> bool {
        let is_quic = |upstream: &Self| upstream.transport == Transport::Quic;
        self.target == other.target
            && (is_quic(self) == is_quic(other) || !release.has(&QUIC_UPSTREAMS))
    }

    /// The names by which an outage or an event can refer to it.
    pub fn names(&self) -> Vec<UpstreamName> {
        let mut names = match &self.target {
            Target::Address(address) => vec![
                UpstreamName::Socket(*address),
                UpstreamName::Ip(address.ip()),
            ],
            Target::Unknown(text) | Target::Unusable(text) => {
                vec![UpstreamName::Written(text.clone())]
            }
        };
        names.extend(self.host_name.clone().map(UpstreamName::Written));
        names
    }

    /// `ADDRESS:PORT` where it is known.
    pub fn label(&self) -> String {
        match &self.target {
            Target::Address(address) => address.to_string(),
            Target::Unknown(text) | Target::Unusable(text) => text.clone(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Targets<'a> {
    /// Addresses and files, as every plugin but `forward` takes them.
    Plain,
    /// Host names too, where the release allows. They are looked up at `resolvers`, if there are any.
    Forward { resolvers: &'a [SocketAddr] },
}

/// Reports each word that names nothing, and returns the upstreams of the rest.
pub fn read(setup: &mut Setup, words: &[&Token], targets: Targets) -> Vec<Upstream> {
    let takes_names = matches!(targets, Targets::Forward { .. }) && setup.has(&HOST_NAMES);
    let mut upstreams = Vec::<Upstream>::new();
    let mut is_sound = true;
    for word in words {
        match read_word(setup, word, targets) {
            Ok(found) if found.is_empty() && takes_names && setup.has(&EMPTY_FILE_IS_FATAL) => {
                is_sound = false;
                setup.report(setup.error(word, format!("{word} names no nameserver")));
            }
            Ok(mut found) => {
                if takes_names {
                    found.retain(|new| {
                        !upstreams
                            .iter()
                            .any(|known| new.repeats(known, setup.release))
                    });
                }
                upstreams.extend(found);
            }
            Err(error) => {
                is_sound = false;
                setup.report(error);
            }
        }
    }
    if let [word, ..] = words
        && is_sound
        && upstreams.is_empty()
        && setup.has(&NEEDS_AN_UPSTREAM)
    {
        setup.report(setup.error(
            word,
            format!("{word} has no `nameserver` line, so there is no upstream"),
        ));
    }
    upstreams
}

fn read_word(setup: &mut Setup, word: &Token, targets: Targets) -> Result<Vec<Upstream>> {
    let (transport, rest) = Transport::split(&word.text, setup.release);
    let one = |target| {
        Ok(vec![Upstream {
            transport,
            target,
            span: word.span,
            host_name: None,
        }])
    };
    if word.unknown.is_some() {
        setup.handles_unknown(word);
        return one(Target::Unknown(rest.into()));
    }
    if rest.is_empty() {
        return Err(setup.error(word, "this upstream is empty"));
    }
    if transport == Transport::Unix {
        return one(Target::Unknown(rest.into()));
    }
    if transport == Transport::Https && rest.contains('/') && setup.has(&HTTPS_UPSTREAMS) {
        return Err(setup.error(
            word,
            "an `https://` upstream may not have a path: it is always /dns-query",
        ));
    }
    let default_port = transport.default_port().to_string();
    let unbracketed = if setup.has(&BARE_BRACKETS) {
        rest.trim_matches(['[', ']'])
    } else {
        rest
    };
    let has_port = go::split_host_port(rest).is_some();
    let (host, port) = go::split_host_port(rest).unwrap_or((unbracketed, &default_port));
    // The scheme counts only on an address or a host name.
    let plain = |target| {
        Ok(vec![Upstream {
            transport: Transport::Dns,
            target,
            span: word.span,
            host_name: None,
        }])
    };
    let host = host
        .rsplit_once('%')
        .filter(|_| setup.has(&SCOPED_ADDRESSES))
        .map_or(host, |(host, _)| host);
    if let Some(address) = go::ip(host, setup.release) {
        // CoreDNS knows no default port for this scheme, and is left with an empty address.
        let is_lost = transport == Transport::Https3 && !has_port;
        return if is_lost {
            plain(Target::Unusable(word.text.clone()))
        } else {
            one(target(address, port))
        };
    }
    let written = if has_port { rest } else { unbracketed };
    let path = setup.absolute(written);
    let is_path = rest.contains('/') || rest.ends_with(".conf");
    let is_url_or_network = rest.split_once('/').is_some_and(|(start, _)| {
        !start.is_empty() && rest != word.text || go::ip(start, setup.release).is_some()
    });
    let found = setup.read(&path, word.span);
    match if setup.obstacle(written).is_some() {
        Lookup::Absent
    } else {
        found
    } {
        Lookup::Known(File::Text(_, text)) => {
            return Ok(nameservers(setup, &text.content, word.span));
        }
        Lookup::Known(File::Directory) => return Ok(Vec::new()),
        _ if is_url_or_network => {
            let error = setup.error(
                word,
                format!("`{word}` is neither an IP address nor a file"),
            );
            return Err(error.help("an upstream is an address, with no path or prefix length"));
        }
        // Every pod has this file.
        Lookup::Unknown(_) if path == ResolvConf::PATH => return plain(Target::Unknown(path)),
        Lookup::Unknown(need) if is_path => {
            setup.unchecked(word.span, &need);
            return plain(Target::Unknown(path));
        }
        _ if is_path => {
            return Err(setup
                .error(word, format!("there is no file {path}"))
                .code(Code::FileNotMounted));
        }
        _ => drop(setup.stanza().files.pop()),
    }
    let addresses = match look_up(setup, word, (transport, host), targets)? {
        Some(addresses) => addresses
            .into_iter()
            .map(|address| target(address, port))
            .collect(),
        None => vec![Target::Unknown(go::join_host_port(host, port))],
    };
    let upstream = |target| Upstream {
        transport,
        target,
        span: word.span,
        host_name: Some(host.into()),
    };
    Ok(addresses.into_iter().map(upstream).collect())
}

fn target(address: IpAddr, port: &str) -> Target {
    match if port == "domain" {
        Ok(53)
    } else {
        port.parse()
    } {
        Ok(port) => Target::Address(SocketAddr::new(address, port)),
        Err(_) => Target::Unusable(go::join_host_port(&address.to_string(), port)),
    }
}

fn nameservers(setup: &Setup, text: &str, span: Span) -> Vec<Upstream> {
    let upstream = |server: String| {
        let address = server
            .split('%')
            .next()
            .and_then(|address| go::ip(address, setup.release));
        let target = address.map_or(Target::Unknown(server), |address| target(address, "53"));
        Upstream {
            transport: Transport::Dns,
            target,
            span,
            host_name: None,
        }
    };
    ResolvConf::parse(text)
        .nameservers
        .into_iter()
        .map(upstream)
        .collect()
}

/// The addresses of a word that is neither address nor file; `None` if they were not supplied.
fn look_up(
    setup: &mut Setup,
    word: &Token,
    (transport, host): (Transport, &str),
    targets: Targets,
) -> Result<Option<Vec<IpAddr>>> {
    let is_name = host.contains(|c: char| c.is_ascii_alphabetic())
        && !host.contains([':', ',', ' ', '{', '}']);
    let neither = setup.error(
        word,
        format!("`{word}` is neither an IP address nor a file"),
    );
    let neither = if host.contains([',', ' ']) {
        neither.help("separate upstreams with spaces, unquoted")
    } else {
        neither
    };
    let Targets::Forward { resolvers } = targets else {
        return Err(neither);
    };
    let change = match transport {
        _ if !is_name && !setup.has(&HOST_NAMES)
            || name::validate(host, setup.release).is_err() =>
        {
            return Err(neither);
        }
        Transport::Dns | Transport::Tls => &HOST_NAMES,
        Transport::Https => &HTTPS_HOST_NAMES,
        Transport::Quic => &QUIC_UPSTREAMS,
        _ => return Err(neither),
    };
    let refused = setup.require(change, word, "a host name as upstream");
    refused.map_err(|error| {
        error
            .code(Code::ForwardHostname)
            .help(format!("give the IP address of {host}"))
    })?;
    let found = match resolvers {
        [] => setup.world.lookup_host(host),
        _ => setup.world.lookup_host_at(host, resolvers),
    };
    match found {
        Lookup::Known(addresses) => Ok(Some(addresses)),
        _ if !is_name => Err(neither),
        Lookup::Absent => {
            let message = format!("CoreDNS looks up `{host}` as it starts, and finds no address");
            Err(setup.error(word, message).code(Code::ForwardHostname))
        }
        Lookup::Unknown(need) => {
            setup.unchecked(word.span, &need);
            Ok(None)
        }
    }
}
