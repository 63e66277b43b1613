//! Fields with a syntax of their own: times, type lists, positions, prefixes and service parameters.

use std::net::{Ipv4Addr, Ipv6Addr};

use data_encoding::BASE64;
use ipnet::IpNet;

use super::data::{number, unescape};
use super::lex::{Kind, Token};
use crate::dns::codes;
use crate::dns::layout::{days_before, push_string};

pub fn type_number(word: &str) -> Option<u16> {
    let word = word.to_ascii_uppercase();
    codes::record_type(&word)
        .map(u16::from)
        .or_else(|| number(word.strip_prefix("TYPE")?))
}

pub fn time(text: &str) -> Option<u32> {
    let part = |at: usize, limit: i64| {
        number::<i64>(text.get(at..at + 2)?).filter(|value| *value <= limit)
    };
    let year = part(0, 99)? * 100 + part(2, 99)?;
    let month = part(4, 12)?;
    let day = part(6, days_before(year, month + 1) - days_before(year, month))?;
    let clock = part(8, 23)? * 3600 + part(10, 59)? * 60 + part(12, 59)?;
    (text.len() == 14 && month > 0 && day > 0)
        .then(|| ((days_before(year, month) + day - 1) * 86_400 + clock) as u32)
}

/// `None` if the types are too far out of order to be packed.
pub fn bitmap(types: &[u16]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for window in types.chunk_by(|a, b| a >> 8 == b >> 8) {
        let mut bits = [0_u8; 32];
        for code in window.iter() {
            bits[usize::from(code & 0xff) / 8] |= 0x80 >> (code % 8);
        }
        bytes.push((window[0] >> 8) as u8);
        push_string(&mut bytes, &bits[..=usize::from(window.last()? & 0xff) / 8]);
    }
    types.is_sorted_by_key(|code| code / 8).then_some(bytes)
}

pub fn location(words: &[&str]) -> Option<Vec<u8>> {
    let metres = |word: &str| {
        word.strip_suffix(['m', 'M'])
            .unwrap_or(word)
            .parse::<f64>()
            .ok()
    };
    let (latitude, words) = angle(words, ["N", "S"], 90)?;
    let (longitude, words) = angle(words, ["E", "W"], 180)?;
    let altitude = (metres(words.first()?)? * 100.0 + 10_000_000.5) as u32;
    // The version, then the default size and precisions: 1 m, 10 km and 10 m.
    let mut bytes = vec![0, 0x12, 0x16, 0x13];
    for (byte, word) in bytes[1..].iter_mut().zip(&words[1..]) {
        let centimetres =
            (metres(word).filter(|size| (0.0..=9e7).contains(size))? * 100.0).round() as u64;
        let exponent = centimetres.checked_ilog10().unwrap_or(0);
        *byte = ((centimetres / 10_u64.pow(exponent)) << 4) as u8 | exponent as u8;
    }
    bytes.extend(
        [latitude, longitude, altitude]
            .into_iter()
            .flat_map(u32::to_be_bytes),
    );
    Some(bytes)
}

fn angle<'a>(words: &'a [&'a str], sides: [&str; 2], limit: u32) -> Option<(u32, &'a [&'a str])> {
    let end = words
        .iter()
        .position(|word| sides.iter().any(|side| word.eq_ignore_ascii_case(side)))?;
    let (degrees, minutes, seconds) = match words[..end] {
        [degrees] => (degrees, "0", "0"),
        [degrees, minutes, seconds] => (degrees, minutes, seconds),
        _ => return None,
    };
    let seconds = seconds
        .parse::<f64>()
        .ok()
        .filter(|seconds| (0.0..60.0).contains(seconds))?;
    let minutes = u32::from(number::<u8>(degrees)?) * 60
        + number::<u32>(minutes).filter(|minutes| *minutes < 60)?;
    let size = Some(minutes * 60_000 + (seconds * 1000.0) as u32)
        .filter(|size| *size <= limit * 3_600_000)?;
    Some((
        if words[end].eq_ignore_ascii_case(sides[0]) {
            (1 << 31) + size
        } else {
            (1 << 31) - size
        },
        &words[end + 1..],
    ))
}

pub fn prefixes(words: &[&str]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    for word in words {
        let (family, network) = word.strip_prefix('!').unwrap_or(word).split_once(':')?;
        let network = network
            .parse::<IpNet>()
            .ok()
            .filter(|network| *network == network.trunc())?;
        let (family, mut address) = match (number(family)?, network) {
            (1_u8, IpNet::V4(network)) => (1, network.addr().octets().to_vec()),
            (2, IpNet::V6(network)) => (2, network.addr().octets().to_vec()),
            _ => return None,
        };
        while address.pop_if(|last| *last == 0).is_some() {}
        bytes.extend([
            0,
            family,
            network.prefix_len(),
            u8::from(word.starts_with('!')) << 7 | address.len() as u8,
        ]);
        bytes.extend(address);
    }
    Some(bytes)
}

/// The inner `None` is for a key given twice, which is read but cannot be packed.
pub fn parameters(tokens: &[Token]) -> Option<Option<Vec<u8>>> {
    let mut pairs = Vec::new();
    for group in tokens
        .split(|token| token.kind == Kind::Blank)
        .filter(|group| !group.is_empty())
    {
        let text: String = group.iter().map(|token| token.text.as_str()).collect();
        let (key, value) = text.split_once('=').unwrap_or((&text, ""));
        let key = parameter_key(key).filter(|_| group[0].is_word())?;
        pairs.push((key, parameter_value(key, value)?));
    }
    pairs.sort();
    let is_distinct = pairs.is_sorted_by(|a, b| a.0 < b.0);
    let packed = |(key, value): (u16, Vec<u8>)| {
        [
            &key.to_be_bytes()[..],
            &(value.len() as u16).to_be_bytes(),
            &value,
        ]
        .concat()
    };
    Some(is_distinct.then(|| pairs.into_iter().flat_map(packed).collect()))
}

fn parameter_key(text: &str) -> Option<u16> {
    let is_free = |key: &u16| (codes::PARAMETERS.len()..0xffff).contains(&usize::from(*key));
    codes::number(codes::PARAMETERS, text)
        .or_else(|| number(text.strip_prefix("key")?).filter(is_free))
}

fn parameter_value(key: u16, text: &str) -> Option<Vec<u8>> {
    let each = |read: &dyn Fn(&str) -> Option<Vec<u8>>| {
        text.split(',').map(read).collect::<Option<Vec<_>>>()
    };
    Some(
        match codes::mnemonic(codes::PARAMETERS, key, "key").as_str() {
            "mandatory" => {
                let mut keys =
                    each(&|key| Some(parameter_key(key).unwrap_or(0xffff).to_be_bytes().into()))?;
                keys.sort();
                keys.concat()
            }
            "alpn" => each(&|id| {
                unescape(id)
                    .filter(|id| !id.is_empty())
                    .map(|id| [vec![id.len() as u8], id].concat())
            })?
            .concat(),
            "no-default-alpn" | "ohttp" => text.is_empty().then(Vec::new)?,
            "port" => number::<u16>(text)?.to_be_bytes().into(),
            "ipv4hint" => {
                each(&|address| Some(address.parse::<Ipv4Addr>().ok()?.octets().into()))?.concat()
            }
            "ipv6hint" => {
                each(&|address| Some(address.parse::<Ipv6Addr>().ok()?.octets().into()))?.concat()
            }
            "ech" => BASE64.decode(text.as_bytes()).ok()?,
            _ => unescape(text)?,
        },
    )
}
