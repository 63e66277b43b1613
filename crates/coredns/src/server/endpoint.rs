//! The address of an HTTP listener, such as that of `health`.

use std::net::IpAddr;

use coreplan_syntax::{Code, Diagnostic, Lookup, Span, Token};

use crate::setup::{Result, Setup};
use crate::{Release, World, go};

/// The TCP services that Go knows without `/etc/services`, which the image lacks.
#[rustfmt::skip]
const SERVICES: &[(&str, u16)] = &[
    ("ftp", 21), ("ssh", 22), ("telnet", 23), ("smtp", 25), ("gopher", 70), ("http", 80), ("pop3", 110),
    ("imap2", 143), ("imap3", 220), ("https", 443), ("ftps", 990), ("imaps", 993), ("pop3s", 995),
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Endpoint {
    /// Empty for every address.
    pub host: String,
    /// `None` if it is unknown or names no port. With 0, the kernel picks one.
    pub port: Option<u16>,
    pub port_text: String,
    /// The argument or, for the default, the plugin's name.
    pub span: Span,
    /// False if the argument holds a placeholder.
    pub is_known: bool,
}

impl Endpoint {
    pub fn new(host: &str, port: u16, span: Span) -> Self {
        Self {
            host: host.into(),
            port: Some(port),
            port_text: port.to_string(),
            span,
            is_known: true,
        }
    }

    /// Reads the optional `[HOST]:PORT` on a directive's own line.
    pub fn read(setup: &mut Setup) -> Result<Option<Self>> {
        let Some(&word) = setup.args(0..=1)?.first() else {
            return Ok(None);
        };
        setup.handles_unknown(word);
        let is_known = word.unknown.is_none();
        let (host, port) = match go::split_host_port(&word.text) {
            Some(parts) => parts,
            None if is_known => return Err(malformed(setup, word)),
            None => (word.text.as_str(), word.text.as_str()),
        };
        let named = || {
            SERVICES
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(port))
                .map(|(_, port)| *port)
        };
        let number = if port.is_empty() {
            Some(0)
        } else {
            go::int(port).and_then(|port| port.try_into().ok())
        };
        Ok(Some(Self {
            host: host.into(),
            port: number.or_else(named),
            port_text: port.into(),
            span: word.span,
            is_known,
        }))
    }

    pub fn address(&self) -> Option<IpAddr> {
        self.host.parse().ok()
    }

    /// Whether only the pod itself can reach it.
    pub fn is_loopback(&self) -> bool {
        self.host.eq_ignore_ascii_case("localhost")
            || self.address().is_some_and(|address| address.is_loopback())
    }

    pub fn is_wildcard(&self) -> bool {
        self.host.is_empty()
            || self
                .address()
                .is_some_and(|address| address.is_unspecified())
    }

    /// Why the plugin `owner` cannot listen here, or may not be able to, even with the port free.
    pub fn obstacle(&self, owner: &str, release: Release, world: &World) -> Option<Diagnostic> {
        let host = &self.host;
        let why = match self.port {
            _ if !self.is_known => return None,
            None => format!("`{}` is not a port from 0 to 65535", self.port_text),
            Some(_) if self.is_wildcard() || self.is_loopback() => return None,
            Some(_) => {
                match go::ip(host, release).map_or_else(
                    || world.lookup_host(host),
                    |address| Lookup::Known(vec![address]),
                ) {
                    Lookup::Known(addresses)
                        if addresses.iter().any(|address| world.can_bind(*address)) =>
                    {
                        return None;
                    }
                    Lookup::Known(_) => format!("{host} is not an address of the pod"),
                    Lookup::Absent => format!("`{host}` has no address"),
                    Lookup::Unknown(need) => return Some(Diagnostic::unchecked(self.span, &need)),
                }
            }
        };
        Some(Diagnostic::fatal(
            Code::PluginArguments,
            self.span,
            format!("`{owner}` cannot listen: {why}"),
        ))
    }

    /// Whether the two cannot both listen unless they share the port.
    pub fn overlaps(&self, other: &Self) -> bool {
        let host = |endpoint: &'_ Self| {
            if endpoint.host == "localhost" {
                "127.0.0.1".into()
            } else {
                endpoint.host.clone()
            }
        };
        let same_host = self.is_wildcard() || other.is_wildcard() || host(self) == host(other);
        same_host && self.port == other.port && self.port.is_some_and(|port| port > 0)
    }
}

fn malformed(setup: &Setup, word: &Token) -> Diagnostic {
    let error = setup.error(
        word,
        format!("expected `[HOST]:PORT` to listen on, not `{word}`"),
    );
    match go::uint(&word.text) {
        Some(port) => error
            .help(format!("did you mean `:{port}`?"))
            .suggest(format!(":{port}")),
        None => error.help("write it as `:8080`, `10.0.0.1:8080` or `[::1]:8080`"),
    }
}
