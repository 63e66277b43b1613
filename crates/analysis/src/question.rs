//! A query as a user asks it.
#![warn(missing_docs)]

use std::net::{IpAddr, SocketAddr};

use coreplan_coredns::dns::{RecordType, codes, name};
use coreplan_coredns::server::{Protocol, Query};
use coreplan_sources::Error;
use serde::{Deserialize, Serialize};

/// A query of class IN, with recursion desired, that meets a cold cache.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Question {
    /// The name to ask for.
    pub name: String,
    /// The record type, which by default is `A`.
    #[serde(rename = "type", default = "address_type")]
    pub record_type: String,
    /// Who asks; by default, some pod.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<IpAddr>,
    /// Where it is sent, as `IP`, `IP:PORT` or `:PORT`; by default, to the server of the settings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// Whether it is sent over TCP instead of UDP.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub tcp: bool,
    /// Asks without EDNS, as musl and glibc do by default, so that a reply over UDP holds 512 bytes at most.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_edns: bool,
    /// Asks as a pod in this namespace does, along its search list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// Asks as this pod, `NAMESPACE/NAME`, does: with its address, `dnsPolicy` and `dnsConfig`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pod: Option<String>,
}

fn address_type() -> String {
    "A".into()
}

impl Question {
    /// A question that some pod sends over UDP.
    pub fn new(name: &str, record_type: &str) -> Self {
        let name = name.into();
        let record_type = record_type.into();
        Self {
            name,
            record_type,
            client: None,
            server: None,
            tcp: false,
            no_edns: false,
            namespace: None,
            pod: None,
        }
    }

    /// The PTR query for an address.
    pub fn reverse(address: IpAddr) -> Self {
        Self::new(&name::reverse(address), "PTR")
    }

    /// The question that a person meant by typing this one.
    ///
    /// An address with the type PTR is a reverse lookup. Words that DNS would take for a name, though they were meant
    /// as something else, are refused. Names from a log or a witness are exact, and need none of this.
    pub fn as_meant(mut self) -> Result<Self, Error> {
        if let Some(namespace) = &self.namespace {
            require_namespace(namespace)?;
        }
        let Ok(address) = self.name.parse::<IpAddr>() else {
            require_name_alone(&self.name)?;
            return Ok(self);
        };
        if !self.record_type.eq_ignore_ascii_case("PTR") {
            let error = Error::new(format!("`{address}` is an address"));
            return Err(error.with_help("ask with the type PTR for its name"));
        }
        self.name = Self::reverse(address).name;
        Ok(self)
    }

    /// The query for the simulator. It goes to `default_port` unless the question names a port.
    #[doc(hidden)]
    pub fn to_query(&self, default_port: Option<u16>) -> Result<Query, Error> {
        let name = name::parse(&self.name)
            .filter(|_| !self.name.is_empty())
            .ok_or_else(|| {
                let help =
                    "a name has labels of 1 to 63 bytes, with dots between, and 255 bytes at most";
                Error::new(format!("`{}` is not a domain name", self.name)).with_help(help)
            })?;
        let (address, port) = self
            .server
            .as_deref()
            .map(parse_server)
            .transpose()?
            .unwrap_or_default();
        let mut query = Query {
            client: self.client.unwrap_or(Query::DEFAULT_CLIENT),
            protocol: if self.tcp {
                Protocol::Tcp
            } else {
                Protocol::Udp
            },
            address,
            port: port.or(default_port),
            ..Query::new(
                name,
                record_type(&self.record_type).map_err(|error| self.for_dig_users(error))?,
            )
        };
        if self.no_edns {
            query.request.edns = None;
        }
        Ok(query)
    }

    /// Gives the help that fits, where the words are in one of dig's forms.
    fn for_dig_users(&self, error: Error) -> Error {
        let has = |mark| self.name.starts_with(mark) || self.record_type.starts_with(mark);
        match () {
            _ if has('@') => {
                error.with_help("name the configuration with -f, and its listener with --to")
            }
            _ if has('+') => error.with_help(
                "write --short, --tcp or --no-edns; dig's other options do not exist here",
            ),
            _ if record_type(&self.name).is_ok() => {
                error.with_help("write the name first, and then the type")
            }
            _ => error,
        }
    }
}

/// Refuses a URL, a name with a port, and several words.
fn require_name_alone(name: &str) -> Result<(), Error> {
    let refuse =
        |what: &str, help: String| Err(Error::new(format!("`{name}` {what}")).with_help(help));
    if let Some((_, rest)) = name.split_once("://") {
        let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
        let host = authority.rsplit('@').next().unwrap_or_default();
        let host = without_port(host).unwrap_or(host);
        return refuse(
            "is a URL",
            format!("DNS is asked only for its host, `{host}`"),
        );
    }
    if let Some(host) = without_port(name) {
        return refuse(
            "has a port",
            format!("DNS is asked only for the host, `{host}`"),
        );
    }
    // The names of DNS-SD's instances, such as `My Printer._ipp._tcp.local`, really have spaces.
    let is_instance = name.contains("._tcp.") || name.contains("._udp.");
    if name.replace("\\ ", "").contains(char::is_whitespace) && !is_instance {
        return refuse(
            "has a space",
            "give one name; a space that belongs in it is written `\\032`".into(),
        );
    }
    Ok(())
}

fn without_port(text: &str) -> Option<&str> {
    let (host, port) = text.rsplit_once(':')?;
    port.parse::<u16>().ok()?;
    Some(host)
}

fn require_namespace(namespace: &str) -> Result<(), Error> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    if (1..=63).contains(&namespace.len()) && namespace.bytes().all(is_allowed) {
        return Ok(());
    }
    Err(Error::new(format!("`{namespace}` is not a namespace"))
        .with_help("a namespace has 1 to 63 letters, digits and hyphens"))
}

fn record_type(text: &str) -> Result<RecordType, Error> {
    let upper = text.to_uppercase();
    let numbered = || {
        upper
            .strip_prefix("TYPE")?
            .parse::<u16>()
            .ok()
            .map(RecordType::from)
    };
    let unknown = || {
        Error::new(format!("`{text}` is not a record type"))
            .with_help("write A, AAAA, SRV, PTR, TYPE65 or the like")
    };
    codes::record_type(&upper)
        .or_else(numbered)
        .ok_or_else(unknown)
}

fn parse_server(text: &str) -> Result<(Option<IpAddr>, Option<u16>), Error> {
    let port = || Some((None, Some(text.strip_prefix(':')?.parse().ok()?)));
    let both = || {
        text.parse()
            .ok()
            .map(|socket: SocketAddr| (Some(socket.ip()), Some(socket.port())))
    };
    let parsed = text
        .parse()
        .ok()
        .map(|address| (Some(address), None))
        .or_else(both)
        .or_else(port);
    parsed.ok_or_else(|| {
        Error::new(format!("`{text}` is not a server")).with_help("write IP, IP:PORT or :PORT")
    })
}

/// A listener as `--to` takes it: `IP`, `IP:PORT` or `:PORT`.
pub fn server_text(address: Option<IpAddr>, port: Option<u16>) -> Option<String> {
    match (address, port) {
        (Some(address), Some(port)) => Some(SocketAddr::new(address, port).to_string()),
        (Some(address), None) => Some(address.to_string()),
        (None, port) => port.map(|port| format!(":{port}")),
    }
}
