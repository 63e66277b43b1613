//! `rewrite edns0`: options added to a query, or taken from it.

use std::net::IpAddr;

use coreplan_syntax::Token;
use hickory_proto::rr::rdata::opt::{ClientSubnet, EdnsOption};
use ipnet::IpNet;

use super::setup::Reader;
use super::{EDNS_REVERT, EDNS_UNSET, NESTED_LABELS};
use crate::dns::{self, name};
use crate::go::literal;
use crate::plugins::metadata;
use crate::server::{Block, Exchange, Halt, Protocol, Request};
use crate::setup::{self, Kind};

const NSID: u16 = 3;
const SUBNET: u16 = 8;
const VARIABLES: &[&str] = &[
    "qname",
    "qtype",
    "client_ip",
    "client_port",
    "protocol",
    "server_ip",
    "server_port",
];

#[derive(Debug)]
pub struct Edns {
    pub code: u16,
    pub action: EdnsAction,
    pub data: EdnsData,
    /// Whether the option is taken out of the reply again.
    pub reverts: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdnsAction {
    Set,
    Append,
    Replace,
    Unset,
}

#[derive(Debug)]
pub enum EdnsData {
    Bytes(Vec<u8>),
    /// A fact about the query, or a metadata label, without its braces.
    Variable(String),
    /// So many bits of the client's address.
    Subnet {
        v4: u8,
        v6: u8,
    },
}

pub(super) fn read(reader: &Reader) -> setup::Result<Edns> {
    let setup = reader.setup;
    let mut args = reader.args;
    reader.count(
        args,
        2..=usize::MAX,
        "edns0 local|nsid|subnet set|append|replace …",
    )?;
    setup.check(
        "edns0",
        args[0],
        Kind::AnyCase(&["local", "nsid", "subnet"]),
    )?;
    setup.check(
        "edns0",
        args[1],
        Kind::AnyCase(&["set", "append", "replace", "unset"]),
    )?;
    let kind = args[0].text.to_lowercase();
    let verb = args[1].text.to_lowercase();
    let action = match verb.as_str() {
        "set" => EdnsAction::Set,
        "append" => EdnsAction::Append,
        "replace" => EdnsAction::Replace,
        _ => setup
            .require(&EDNS_UNSET, args[1], "`unset`")
            .map(|()| EdnsAction::Unset)?,
    };
    let wanted: &[&str] = match (kind.as_str(), action) {
        ("local", EdnsAction::Unset) => &["CODE"],
        ("local", _) => &["CODE", "DATA"],
        ("nsid", _) | (_, EdnsAction::Unset) => &[],
        _ => &["IPV4-BITS", "IPV6-BITS"],
    };
    let count = 2 + wanted.len();
    let last = args[args.len() - 1];
    let reverts = last.is("revert")
        && action != EdnsAction::Unset
        && (setup.has(&EDNS_REVERT) || args.len() > count);
    if reverts {
        setup.require(&EDNS_REVERT, last, "`revert`")?;
        args = &args[..args.len() - 1];
    }
    reader.count(
        args,
        count..=count,
        &[&["edns0", &kind, &verb], wanted].concat().join(" "),
    )?;
    let number = |word: &Token, most: u16| {
        let number = literal::unsigned(&word.text, 0).filter(|number| *number <= most.into());
        let message =
            || format!("`edns0 {kind}` expects a whole number from 0 to {most}, not `{word}`");
        number
            .map(|number| number as u16)
            .ok_or_else(|| setup.error(word, message()))
    };
    let (code, data) = match (kind.as_str(), &args[2..]) {
        ("local", [code, data]) => (number(code, u16::MAX)?, local_data(reader, data)?),
        ("local", [code]) => (number(code, u16::MAX)?, EdnsData::Bytes(Vec::new())),
        (_, [v4, v6]) => (
            SUBNET,
            EdnsData::Subnet {
                v4: number(v4, 32)? as u8,
                v6: number(v6, 128)? as u8,
            },
        ),
        _ => (
            if kind == "nsid" { NSID } else { SUBNET },
            EdnsData::Bytes(Vec::new()),
        ),
    };
    Ok(Edns {
        code,
        action,
        data,
        reverts,
    })
}

fn local_data(reader: &Reader, word: &Token) -> setup::Result<EdnsData> {
    let setup = reader.setup;
    if let Some(label) = word
        .text
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'))
    {
        match label.split_once('/') {
            Some((plugin, key)) if !plugin.is_empty() && key.contains('/') => {
                setup.require(&NESTED_LABELS, word, "a label with several slashes")?
            }
            Some((plugin, key)) if !plugin.is_empty() && !key.is_empty() => {}
            _ if VARIABLES.contains(&label) => {}
            _ => {
                let help = format!(
                    "write `{{{}}}` or `{{PLUGIN/LABEL}}`",
                    VARIABLES.join("}`, `{")
                );
                return Err(setup
                    .error(word, format!("`edns0` has no variable `{word}`"))
                    .help(help));
            }
        }
        return Ok(EdnsData::Variable(label.into()));
    }
    let Some(digits) = word.text.strip_prefix("0x") else {
        return Ok(EdnsData::Bytes(word.text.clone().into()));
    };
    let bytes = data_encoding::HEXLOWER_PERMISSIVE.decode(digits.as_bytes());
    bytes
        .map(EdnsData::Bytes)
        .map_err(|_| setup.error(word, "after `0x` come pairs of hexadecimal digits"))
}

impl Edns {
    /// Whether it matches whatever options and metadata a query has.
    pub fn always_applies(&self) -> bool {
        match (self.action, &self.data) {
            (EdnsAction::Replace, _) => false,
            (action, EdnsData::Variable(label)) => {
                action == EdnsAction::Set && !label.contains('/')
            }
            (action, EdnsData::Subnet { .. }) => action == EdnsAction::Set,
            (_, EdnsData::Bytes(_)) => true,
        }
    }

    /// Changes `request`, and says whether the rule counts as a match.
    pub(super) fn apply(
        &self,
        block: &Block,
        exchange: &mut Exchange,
        request: &mut Request,
    ) -> Result<bool, Halt> {
        let Some(option) = self.option(block, exchange, request)? else {
            return Ok(false);
        };
        let edns = request
            .edns
            .get_or_insert_with(|| dns::Edns::new().set_max_payload(4096).clone());
        let is_there = edns.option(self.code.into()).is_some();
        match self.action {
            EdnsAction::Replace if !is_there => return Ok(false),
            EdnsAction::Append if is_there && !matches!(self.data, EdnsData::Bytes(_)) => {
                return Ok(false);
            }
            EdnsAction::Append => {}
            _ => edns.options_mut().remove(self.code.into()),
        }
        if self.action != EdnsAction::Unset {
            edns.options_mut().insert(option);
        }
        Ok(true)
    }

    fn option(
        &self,
        block: &Block,
        exchange: &mut Exchange,
        request: &Request,
    ) -> Result<Option<EdnsOption>, Halt> {
        let octets = |address| match address {
            IpAddr::V4(address) => address.octets().to_vec(),
            IpAddr::V6(address) => address.octets().to_vec(),
        };
        let bytes = match &self.data {
            EdnsData::Bytes(bytes) => bytes.clone(),
            EdnsData::Subnet { v4, v6 } => {
                let bits = if exchange.client.is_ipv4() { *v4 } else { *v6 };
                let network = IpNet::new(exchange.client, bits).ok();
                return Ok(network.map(|network| {
                    EdnsOption::Subnet(ClientSubnet::new(network.network(), bits, 0))
                }));
            }
            EdnsData::Variable(label) => match label.as_str() {
                "qname" => name::text(request.qname()).into(),
                "qtype" => u16::from(request.record_type()).to_be_bytes().into(),
                "client_ip" => octets(exchange.client),
                "server_ip" => octets(exchange.local.ip()),
                // The client picks its port at random, so only the length is known.
                "client_port" => vec![0; 2],
                "server_port" => exchange.local.port().to_be_bytes().into(),
                "protocol" => if exchange.protocol == Protocol::Udp {
                    "udp"
                } else {
                    "tcp"
                }
                .into(),
                label => match metadata::value(label, block, exchange, request)? {
                    Some(value) if !value.is_empty() => value.into(),
                    _ => return Ok(None),
                },
            },
        };
        Ok(Some(EdnsOption::Unknown(self.code, bytes)))
    }
}
