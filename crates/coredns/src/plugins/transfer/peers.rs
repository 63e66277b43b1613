//! The servers at the other end of zone transfers.

use std::net::IpAddr;

use coreplan_syntax::{Diagnostic, Need, Span, Token};

use super::SCOPED_PEERS;
use crate::dns::RecordType;
use crate::go;
use crate::plugin::Matcher;
use crate::plugins::file::answers::TRANSFER_OPTION;
use crate::release::until;
use crate::server::{Exchange, Halt, Request};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{Input, Merge, OptionSpec, option};

/// The option that came before the `transfer` plugin. [`read_option`] reads it.
pub const TO_OPTION: OptionSpec = option(
    "transfer",
    "to ADDRESS…",
    "Who may transfer the zone and is told of changes; `*` allows anyone.",
    &[Input::Client],
)
.custom()
.merge(Merge::Keyed(1))
.life(until("1.7.1"));

#[derive(Clone, Debug)]
pub struct Peer {
    /// `None` for `*`, and for a word whose value is unknown.
    pub address: Option<IpAddr>,
    pub span: Span,
}

#[derive(Default)]
pub struct Peers {
    pub from: Vec<Peer>,
    pub to: Vec<Peer>,
}

pub(super) fn read(setup: &mut Setup, word: &Token) -> Result<Peer> {
    setup.handles_unknown(word);
    if word.is("*") || word.unknown.is_some() {
        return Ok(Peer {
            address: None,
            span: word.span,
        });
    }
    let host = go::split_host_port(&word.text).map_or(word.text.as_str(), |(host, _)| host);
    let host = host
        .rsplit_once('%')
        .filter(|_| setup.has(&SCOPED_PEERS))
        .map_or(host, |(host, _)| host);
    let Some(address) = go::ip(host, setup.release) else {
        let error = setup.error(
            word,
            format!("expected an IP address with an optional port, not `{word}`"),
        );
        let is_network = go::cidr(host, setup.release).is_some();
        return Err(if is_network {
            error.help("list each address, or use `*` and limit it with `acl`")
        } else {
            error
        });
    };
    Ok(Peer {
        address: Some(address),
        span: word.span,
    })
}

/// Reads what follows the word `transfer` in another plugin's sub-block.
pub fn read_option(setup: &mut Setup, is_secondary: bool) -> Result<Peers> {
    let way = setup.arg("transfer", Kind::Word)?;
    let is_old = setup.has(&TRANSFER_OPTION);
    match way.text.as_str() {
        "to" => {
            let help = |error: Diagnostic| {
                error.help("use the `transfer` plugin; `coreplan migrate` rewrites it")
            };
            setup
                .require(&TRANSFER_OPTION, way, "`transfer to`")
                .map_err(help)?;
            let to = setup
                .cursor
                .args()
                .into_iter()
                .map(|word| read(setup, word))
                .collect::<Result<_>>()?;
            Ok(Peers {
                to,
                ..Peers::default()
            })
        }
        "from" if is_secondary => {
            let words = setup.cursor.args();
            if let Some(star) = words.iter().find(|word| word.is("*")) {
                return Err(setup.error(star, "`transfer from` needs an address, not `*`"));
            } else if words.is_empty() && !is_old {
                return Err(setup.error(way, "`transfer from` needs an address"));
            }
            let from = words
                .into_iter()
                .map(|word| read(setup, word))
                .collect::<Result<_>>()?;
            Ok(Peers {
                from,
                ..Peers::default()
            })
        }
        "from" => Err(setup.error(way, "only `secondary` takes `transfer from`")),
        _ if is_old => Ok(Peers::default()),
        _ => Err(setup.error(way, format!("`transfer` expects `from`, not `{way}`"))),
    }
}

pub fn is_transfer(request: &Request) -> bool {
    matches!(request.record_type(), RecordType::AXFR | RecordType::IXFR)
}

/// The first peer that `client` is, or may be.
pub fn allowing(peers: &[Peer], client: IpAddr) -> Option<&Peer> {
    peers
        .iter()
        .find(|peer| peer.address.is_none_or(|address| address == client))
}

pub fn unsimulated(exchange: &mut Exchange, peer: &Peer) -> Halt {
    exchange.unknown(
        peer.span,
        &Need::remote("the stream of messages in an allowed zone transfer"),
    )
}

pub fn matchers(peers: &[Peer], found: &mut dyn FnMut(Matcher, Span)) {
    for peer in peers {
        for kind in [RecordType::AXFR, RecordType::IXFR].into_iter() {
            found(Matcher::Type(kind), peer.span);
        }
        for address in peer.address.into_iter() {
            found(Matcher::Client(address.into()), peer.span);
        }
    }
}
