//! Domain names as text. CoreDNS matches and rewrites names as strings, so the model does too.

use std::net::{IpAddr, Ipv6Addr};

use hickory_proto::rr::Name;

use crate::Release;
use crate::release::since;

changes! {
    LEADING_DOT_REFUSED: since("1.9.4") => "A zone name may not start with a dot.";
}

/// Whether the byte at `at` follows an odd number of backslashes.
fn is_escaped(text: &str, at: usize) -> bool {
    text.as_bytes()[..at]
        .iter()
        .rev()
        .take_while(|byte| **byte == b'\\')
        .count()
        % 2
        == 1
}

fn first_dot(name: &str) -> Option<usize> {
    name.bytes()
        .enumerate()
        .position(|(at, byte)| byte == b'.' && !is_escaped(name, at))
}

pub fn is_fqdn(text: &str) -> bool {
    text.ends_with('.') && !is_escaped(text, text.len() - 1)
}

pub fn fqdn(text: &str) -> String {
    if is_fqdn(text) {
        text.into()
    } else {
        [text, "."].concat()
    }
}

/// Lower-case, with a final dot.
pub fn normalize(text: &str) -> String {
    fqdn(text).to_lowercase()
}

/// Whether `name` is `zone` or lies below it. Both must be normalised.
pub fn is_in(name: &str, zone: &str) -> bool {
    let at_label = |above: &str| above.is_empty() || is_fqdn(above);
    zone == "." || !zone.is_empty() && name.strip_suffix(zone).is_some_and(at_label)
}

/// The name without its first label. The root has no parent.
pub fn parent(name: &str) -> Option<&str> {
    let dot = first_dot(name).filter(|_| name != ".")?;
    Some(if dot + 1 == name.len() {
        "."
    } else {
        &name[dot + 1..]
    })
}

/// The name, its parent, and so on to the root.
pub fn ancestors(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| parent(name))
}

/// The labels of `name` that stand in front of `zone`, which holds it.
pub fn labels_below<'a>(name: &'a str, zone: &str) -> Vec<&'a str> {
    let first_label = |name: &'a str| Some(&name[..first_dot(name)?]);
    ancestors(name)
        .take_while(|name| name.len() > zone.len())
        .filter_map(first_label)
        .collect()
}

/// `label` put in front of `zone`, which may be the root.
pub fn join(label: &str, zone: &str) -> String {
    [label, ".", if zone == "." { "" } else { zone }].concat()
}

/// The bytes of each label, with escapes resolved. `None` after a dangling backslash.
fn labels(text: &str) -> Option<Vec<Vec<u8>>> {
    let mut labels = vec![Vec::new()];
    let mut rest = text.as_bytes();
    while !rest.is_empty() {
        let (byte, length) = match rest {
            [b'\\', a @ b'0'..=b'9', b @ b'0'..=b'9', c @ b'0'..=b'9', ..] => (
                Some([a, b, c].iter().fold(0_u8, |sum, digit| {
                    sum.wrapping_mul(10).wrapping_add(**digit - b'0')
                })),
                4,
            ),
            [b'\\'] => return None,
            [b'\\', escaped, ..] => (Some(*escaped), 2),
            [b'.', ..] => (None, 1),
            _ => (Some(rest[0]), 1),
        };
        match byte {
            Some(byte) => labels.last_mut()?.push(byte),
            None => labels.push(Vec::new()),
        }
        rest = &rest[length..];
    }
    labels.pop_if(|last| last.is_empty());
    Some(labels)
}

/// The labels of a text without escapes.
fn plain_labels(text: &str) -> impl Iterator<Item = &[u8]> {
    text.strip_suffix('.')
        .unwrap_or(text)
        .as_bytes()
        .split(|byte| *byte == b'.')
}

/// The lenient test that CoreDNS applies: any bytes will do, within the limits of length.
pub fn validate(text: &str, release: Release) -> Result<(), &'static str> {
    let tolerated = usize::from(text == "." || !release.has(&LEADING_DOT_REFUSED));
    if text.is_empty() {
        Err("it is empty")
    } else if text.contains('\\') {
        validate_lengths(
            labels(text)
                .ok_or("it ends in a backslash")?
                .iter()
                .map(Vec::len),
            tolerated,
        )
    } else {
        validate_lengths(plain_labels(text).map(<[u8]>::len), tolerated)
    }
}

/// The first `tolerated` labels may be empty.
fn validate_lengths(
    lengths: impl Iterator<Item = usize>,
    tolerated: usize,
) -> Result<(), &'static str> {
    let mut longest = 0;
    let mut total = 0;
    for (at, length) in lengths.enumerate() {
        if length == 0 && at >= tolerated {
            return Err("it has an empty label");
        }
        (longest, total) = (longest.max(length), total + length + 1);
    }
    match (longest, total) {
        (64.., _) => Err("it has a label of more than 63 bytes"),
        (_, 257..) => Err("it is too long"),
        _ => Ok(()),
    }
}

/// The absolute name that `text` spells, letter case kept, if it fits in a message.
pub fn parse(text: &str) -> Option<Name> {
    if text == "." {
        return Some(Name::root());
    }
    if text.contains('\\') {
        return Name::from_labels(labels(text)?.iter().map(Vec::as_slice)).ok();
    }
    Name::from_labels(plain_labels(text)).ok()
}

/// Zone-file spelling, letter case kept.
pub fn text(name: &Name) -> String {
    spell(name, |byte| {
        matches!(
            byte,
            b'.' | b' ' | b'\'' | b'@' | b';' | b'(' | b')' | b'"' | b'\\'
        )
    })
}

/// A special byte gets a backslash, and any other that is not visible becomes `\DDD`.
pub(super) fn spell(name: &Name, is_special: impl Fn(u8) -> bool) -> String {
    let mut text = Vec::with_capacity(name.len());
    for label in name.iter() {
        if label
            .iter()
            .all(|byte| byte.is_ascii_graphic() && !is_special(*byte))
        {
            text.extend_from_slice(label);
        } else {
            for &byte in label.iter() {
                match byte {
                    _ if is_special(byte) => text.extend([b'\\', byte]),
                    b'!'..=b'~' => text.push(byte),
                    _ => text.extend(format!("\\{byte:03}").bytes()),
                };
            }
        }
        text.push(b'.');
    }
    if text.is_empty() {
        ".".into()
    } else {
        String::from_utf8(text).expect("it is ASCII")
    }
}

/// Zone-file spelling in lower case.
pub fn key(name: &Name) -> String {
    let mut text = text(name);
    text.make_ascii_lowercase();
    text
}

pub fn reverse(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => {
            let [a, b, c, d] = address.octets();
            format!("{d}.{c}.{b}.{a}.in-addr.arpa.")
        }
        IpAddr::V6(_) => text(&Name::from(address)),
    }
}

/// Whether `name` lies strictly below `in-addr.arpa` or `ip6.arpa`.
pub fn is_reverse(name: &str) -> bool {
    name.ends_with(".in-addr.arpa.") || name.ends_with(".ip6.arpa.")
}

/// The address that a complete reverse name stands for.
pub fn address_of(name: &str) -> Option<IpAddr> {
    if let Some(octets) = name.strip_suffix(".in-addr.arpa.") {
        return octets
            .rsplit('.')
            .collect::<Vec<_>>()
            .join(".")
            .parse()
            .ok()
            .map(IpAddr::V4);
    }
    let nibbles: Vec<&str> = name.strip_suffix(".ip6.arpa.")?.rsplit('.').collect();
    let groups: Vec<String> = nibbles.chunks_exact(4).map(<[&str]>::concat).collect();
    groups
        .join(":")
        .parse::<Ipv6Addr>()
        .ok()
        .map(|address| address.to_canonical())
}
