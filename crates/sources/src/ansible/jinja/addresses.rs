//! The filters for addresses, from the collection `ansible.utils`. Other queries than these are not evaluated.

use std::net::IpAddr;

use ipnet::IpNet;
use minijinja::value::ValueKind;
use minijinja::{Error, Value};

use super::filters::items;
use super::not_evaluated;

fn network(value: &Value) -> Result<IpNet, Error> {
    let text = value.as_str().ok_or_else(not_evaluated)?;
    text.parse()
        .or_else(|_| text.parse::<IpAddr>().map(IpNet::from))
        .map_err(|_| not_evaluated())
}

fn nth(network: IpNet, index: i64) -> Result<IpAddr, Error> {
    crate::rendering::nth_address(network, index).ok_or_else(not_evaluated)
}

pub(super) fn nthhost(value: &Value, index: i64) -> Result<String, Error> {
    Ok(nth(network(value)?, index)?.to_string())
}

pub(super) fn ipaddr(value: &Value, query: Option<Value>) -> Result<Value, Error> {
    let network = network(value)?;
    let is_single = network.prefix_len() == network.max_prefix_len();
    let is_whole = network.addr() == network.network() && !is_single;
    let Some(query) = query else {
        return Ok(value.clone());
    };
    let text = match (query.as_str(), query.to_string().parse()) {
        (_, Ok(index)) if !is_single => {
            format!("{}/{}", nth(network, index)?, network.prefix_len())
        }
        (Some("net"), _) if is_whole => network.to_string(),
        (Some("address"), _) if !is_whole => network.addr().to_string(),
        (Some("network"), _) => network.network().to_string(),
        (Some("netmask"), _) => network.netmask().to_string(),
        (Some("prefix"), _) => return Ok(network.prefix_len().into()),
        _ => return Err(not_evaluated()),
    };
    Ok(text.into())
}

/// Puts an IPv6 address in brackets, and leaves all else as it is.
pub(super) fn ipwrap(value: &Value) -> Result<Value, Error> {
    match (value.kind(), value.as_str().map(str::parse)) {
        (ValueKind::Seq, _) => items(value)?.iter().map(ipwrap).collect(),
        (_, Some(Ok(IpAddr::V6(address)))) => Ok(format!("[{address}]").into()),
        (ValueKind::String, _) if !matches!(network(value), Ok(IpNet::V6(_))) => Ok(value.clone()),
        _ => Err(not_evaluated()),
    }
}
