//! Groups blocks by where they listen, and finds the zones that are served twice.

use std::collections::HashMap;
use std::net::IpAddr;

use coreplan_syntax::{Code, Diagnostic, Span};

use super::changes::{FIRST_BLOCK_WINS, HTTPS_NEEDS_TLS, LATER_KEYS_UNBOUND, VIEWS_IN_ANY_ORDER};
use super::{Block, Key, Query, Servers};
use crate::Release;
use crate::release::between;
use crate::zones::Transport;

changes! {
    LAST_BLOCK_DECIDES: between("1.6.5", "1.7.0") => "`debug` counts only in the last server block of a listener.";
}

/// An address given to `bind`.
#[derive(Clone, Debug, PartialEq)]
pub struct Bind {
    /// CoreDNS compares these, not the addresses, when it looks for duplicates.
    pub text: String,
    /// `None` for a placeholder, or an interface that is not known.
    pub address: Option<IpAddr>,
    pub span: Span,
}

/// One socket, with a table of zones to itself.
#[derive(Debug)]
pub struct Listener {
    pub transport: Transport,
    /// `None` means every address.
    pub bind: Option<Bind>,
    pub port: u16,
    /// For each zone, the positions of a block and of its key, in file order.
    pub zones: HashMap<String, Vec<(usize, usize)>>,
    /// The keys whose zone is unknown.
    pub unknown_keys: Vec<Key>,
    pub takes_any_class: bool,
    /// With `debug`, a panic ends the process.
    pub recovers: bool,
}

impl Listener {
    fn is_wildcard(&self) -> bool {
        self.bind
            .as_ref()
            .is_none_or(|bind| bind.address.is_some_and(|address| address.is_unspecified()))
    }
}

impl Servers {
    /// The listener that a packet reaches. A socket bound to the very address wins over a wildcard.
    pub fn listener(
        &self,
        transport: Transport,
        address: Option<IpAddr>,
        port: u16,
    ) -> Option<&Listener> {
        let rank = |listener: &Listener| match (
            listener.bind.as_ref().map(|bind| bind.address),
            address,
        ) {
            (Some(Some(bound)), Some(address)) if bound == address => Some(0),
            (None, _) => Some(1),
            (Some(Some(bound)), _) if bound.is_unspecified() => Some(1),
            (Some(Some(_)), Some(_)) => None,
            (Some(None), Some(address)) if address.is_loopback() => None,
            (Some(bound), _) => Some(2 + u8::from(bound.is_some_and(|bound| bound.is_loopback()))),
        };
        let candidates = self
            .listeners
            .iter()
            .filter(|listener| listener.transport == transport && listener.port == port);
        candidates
            .filter_map(|listener| Some((rank(listener)?, listener)))
            .min_by_key(|(rank, _)| *rank)
            .map(|(_, listener)| listener)
    }

    pub(super) fn listener_for(&self, query: &Query) -> Option<&Listener> {
        let address = query.address.or(self.world.address);
        let plain = self.listener(Transport::Dns, address, query.port.unwrap_or(53));
        if plain.is_some() || self.world.closed && query.port.is_none() {
            return plain;
        }
        let others = self
            .listeners
            .iter()
            .filter(|listener| query.port.is_none_or(|port| port == listener.port));
        others
            .filter_map(|listener| self.listener(listener.transport, address, listener.port))
            .min_by_key(|listener| listener.transport)
    }

    /// The other sockets that take every address on the same port, as `bind 0.0.0.0` does beside a block with no
    /// `bind`. The kernel shares queries among them at random.
    pub fn twins<'a>(&'a self, listener: &'a Listener) -> impl Iterator<Item = &'a Listener> {
        self.listeners.iter().filter(move |other| {
            let is_beside = (other.transport, other.port) == (listener.transport, listener.port);
            is_beside
                && listener.is_wildcard()
                && other.is_wildcard()
                && !std::ptr::eq(*other, listener)
        })
    }
}

fn binds(block: &Block) -> impl Iterator<Item = Option<&Bind>> {
    block
        .binds
        .iter()
        .map(Some)
        .chain((block.binds.is_empty() && !block.is_unreachable).then_some(None))
}

pub(crate) fn group(blocks: &[Block], release: Release) -> Vec<Listener> {
    let mut listeners: Vec<Listener> = Vec::new();
    let mut positions = HashMap::new();
    for block in blocks {
        for ((at, key), bind) in block
            .keys
            .iter()
            .enumerate()
            .flat_map(|key| binds(block).map(move |bind| (key, bind)))
        {
            let address = bind.map(|bind| bind.address.ok_or(&bind.text));
            let position = *positions
                .entry((key.transport, key.port, address))
                .or_insert(listeners.len());
            if position == listeners.len() {
                listeners.push(Listener {
                    transport: key.transport,
                    bind: bind.cloned(),
                    port: key.port,
                    zones: HashMap::new(),
                    unknown_keys: Vec::new(),
                    takes_any_class: false,
                    recovers: true,
                });
            }
            let listener = &mut listeners[position];
            let rivals = listener.zones.entry(key.zone.clone()).or_default();
            if !release.has(&FIRST_BLOCK_WINS) {
                rivals.clear();
            }
            rivals.push((block.index, at));
            listener
                .unknown_keys
                .extend(key.unknown.is_some().then(|| key.clone()));
            listener.takes_any_class |= ["chaos", "forward", "proxy"]
                .iter()
                .any(|name| block.instance(name).is_some());
            let recovered = listener.recovers || release.has(&LAST_BLOCK_DECIDES);
            listener.recovers = recovered && block.instance("debug").is_none();
        }
    }
    listeners
}

pub(crate) fn check(blocks: &[Block], release: Release) -> Vec<Diagnostic> {
    let mut errors = Vec::new();
    let mut served: HashMap<_, Vec<(Option<&str>, &Key)>> = HashMap::new();
    for block in blocks {
        for (at, key) in block.keys.iter().enumerate() {
            errors.extend(certificate_missing(block, key, release));
            let is_bound = at == 0 || !release.has(&LATER_KEYS_UNBOUND);
            let addresses =
                binds(block).map(|bind| bind.filter(|_| is_bound).map(|bind| bind.text.as_str()));
            let earlier = served
                .entry((key.transport, key.port, &key.zone))
                .or_default();
            for address in addresses.take(if is_bound { usize::MAX } else { 1 }) {
                let tolerates_repeat = block.view.is_some() && release.has(&VIEWS_IN_ANY_ORDER);
                let clashes = |other: Option<&str>| match (other, address) {
                    _ if other == address => !tolerates_repeat,
                    (None, _) | (_, None) => true,
                    _ => false,
                };
                match earlier.iter().find(|(other, _)| clashes(*other)) {
                    // An unknown line in the block may be a `view` or a `bind`.
                    Some(_) if !block.written.gaps.is_empty() => {}
                    Some((other, first)) => {
                        errors.push(duplicate(block, key, first, *other == address))
                    }
                    None if block.view.is_none() && block.written.gaps.is_empty() => {
                        earlier.push((address, key))
                    }
                    None => {}
                }
            }
        }
    }
    errors.dedup_by_key(|error| error.span);
    errors
}

/// With blocks but no socket, the process has nothing to wait for.
pub(crate) fn silence(servers: &Servers) -> Option<Diagnostic> {
    let is_silent = |block: &Block| {
        let has_no_socket = block.is_unreachable
            || block
                .keys
                .iter()
                .all(|key| key.transport == Transport::Unix);
        has_no_socket && !block.keys.is_empty() && block.gaps.is_empty()
    };
    let first = servers
        .blocks
        .first()
        .filter(|_| servers.gaps.is_empty() && servers.blocks.iter().all(is_silent))?;
    Some(Diagnostic::crash(
        Code::ServerKey,
        first.head(),
        "no server block has an address to listen on, so CoreDNS exits",
    ))
}

fn duplicate(block: &Block, key: &Key, first: &Key, same_address: bool) -> Diagnostic {
    let error = |rule, message: String| {
        Diagnostic::fatal(rule, key.span, message).label(first.span, "first served here")
    };
    if !same_address {
        let message = format!("{key} is served both on every address and on a bound one");
        error(Code::DuplicateZone, message)
            .help("give both blocks a `bind`, with different addresses")
    } else if block.view.is_some() {
        let message =
            format!("this view of {key} comes after the block that takes all its queries");
        error(Code::ViewOrder, message).help("move blocks with a `view` above the plain one")
    } else {
        error(Code::DuplicateZone, format!("{key} is served twice"))
            .help("merge the two blocks into one")
    }
}

fn certificate_missing(block: &Block, key: &Key, release: Release) -> Option<Diagnostic> {
    let needs = match key.transport {
        Transport::Quic | Transport::Https3 => true,
        Transport::Https => release.has(&HTTPS_NEEDS_TLS),
        _ => false,
    };
    (needs && block.instance("tls").is_none() && block.gaps.is_empty()).then(|| {
        let message = format!(
            "a `{}://` block needs a certificate",
            key.transport.scheme()
        );
        Diagnostic::fatal(Code::ServerKey, key.span, message)
            .help("add `tls CERT KEY` to the block")
    })
}
