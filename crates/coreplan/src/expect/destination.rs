//! The upstreams that `forwarded_to` and `never_forwarded_to` name.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::forward::{Target, Upstream};
use coreplan_coredns::world::{ResolvConf, is_private};
use ipnet::IpNet;

use crate::query::{Route, upstreams_of};

/// One value of such a key.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Destination<'t> {
    Any,
    Public,
    Private,
    Network(IpNet),
    Socket(SocketAddr),
    /// A file, variable or host name, as the Corefile has it.
    Written(&'t str),
}

impl<'t> Destination<'t> {
    fn parse(text: &'t str) -> Self {
        if let Ok(address) = text.parse::<IpAddr>() {
            return Self::Network(address.to_canonical().into());
        }
        match text.to_ascii_lowercase().as_str() {
            "*" => Self::Any,
            "public" => Self::Public,
            "private" => Self::Private,
            _ if let Ok(network) = text.parse() => Self::Network(network),
            _ if let Ok(socket) = text.parse() => Self::Socket(socket),
            _ => Self::Written(text),
        }
    }
}

/// What a configuration says of the upstream that a reply shows under some label.
#[derive(Default)]
struct Known {
    /// The words of the Corefile that give it.
    words: Vec<String>,
    /// What would tell its address, if that is not known.
    need: Option<String>,
    /// Whether it is the cluster's DNS, to which a node cache sends queries on.
    is_cluster: bool,
}

/// The upstreams of one route, by their labels.
pub(super) struct Upstreams(HashMap<String, Known>);

impl Upstreams {
    pub fn of(route: Route) -> Self {
        let mut known: HashMap<String, Known> = HashMap::new();
        for loaded in route.processes() {
            for upstream in upstreams_of(loaded) {
                let entry = known.entry(upstream.label()).or_default();
                entry
                    .words
                    .push(loaded.servers.sources.slice(upstream.span).into());
                entry.words.extend(upstream.host_name.clone());
                entry.need = need_of(loaded, upstream);
            }
        }
        for label in route.cluster_labels() {
            known.entry(label).or_default().is_cluster = true;
        }
        Self(known)
    }

    /// Whether `value` can stand for an upstream here. One that cannot would let every test pass.
    pub fn understands(&self, value: &str) -> bool {
        match Destination::parse(value) {
            Destination::Written(text) => {
                text == ResolvConf::PATH
                    || self.0.keys().any(|label| self.is(text, label) == Ok(true))
            }
            _ => true,
        }
    }

    pub fn is_cluster(&self, label: &str) -> bool {
        self.0.get(label).is_some_and(|known| known.is_cluster)
    }

    /// Whether `value` stands for the upstream with this label. If that cannot be told, it says what is needed.
    pub fn is(&self, value: &str, label: &str) -> Result<bool, &str> {
        let known = self.0.get(label);
        let destination = Destination::parse(value);
        let socket = label.parse::<SocketAddr>();
        Ok(match (destination, socket) {
            (Destination::Any, _) => true,
            (Destination::Written(text), _) => {
                text == label
                    || known.is_some_and(|known| known.words.iter().any(|word| word == text))
            }
            (Destination::Public, Ok(socket)) => !is_private(socket.ip()),
            (Destination::Private, Ok(socket)) => is_private(socket.ip()),
            (Destination::Network(network), Ok(socket)) => {
                network.contains(&socket.ip().to_canonical())
            }
            (Destination::Socket(expected), Ok(socket)) => expected == socket,
            (_, Err(_)) if self.is_cluster(label) => destination == Destination::Private,
            (_, Err(_)) => match known.map(|known| known.need.as_deref()) {
                Some(None) => false,
                Some(Some(need)) => return Err(need),
                None => return Err("its address is not known"),
            },
        })
    }
}

fn need_of(loaded: &Loaded, upstream: &Upstream) -> Option<String> {
    let Target::Unknown(text) = &upstream.target else {
        return None;
    };
    let blocks = loaded.servers.blocks.iter();
    let mut words = blocks
        .flat_map(|block| &block.written.directives)
        .flat_map(|directive| &directive.tokens);
    let word = words.find(|word| word.span == upstream.span);
    Some(match word.and_then(|word| word.unknown.as_ref()) {
        Some(need) => need.to_string(),
        None if text == ResolvConf::PATH => {
            "that file was not supplied (--resolv-conf FILE)".into()
        }
        None if text.starts_with('/') => {
            format!("that file was not supplied (--mount {text}=FILE)")
        }
        None => "its address is not known (--resolv-conf FILE and --upstream ADDR=FILE)".into(),
    })
}
