//! Enough of PEM and DER to tell certificates and keys from other text, and to pair them without any cryptography.

const INTEGER: u8 = 0x02;
const BIT_STRING: u8 = 0x03;
const OCTET_STRING: u8 = 0x04;
const OBJECT: u8 = 0x06;
const SEQUENCE: u8 = 0x30;
const VERSION: u8 = 0xa0;
const CURVE_POINT: u8 = 0xa1;

const RSA: &[u8] = &[0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x01, 0x01];
const ELLIPTIC_CURVE: &[u8] = &[0x2a, 0x86, 0x48, 0xce, 0x3d, 0x02, 0x01];

/// The label and bytes of each sound block. Go skips the others, and any whose markers are indented.
fn blocks(text: &str) -> impl Iterator<Item = (&str, Vec<u8>)> {
    let starts = text
        .match_indices("-----BEGIN ")
        .filter(|(at, _)| *at == 0 || text[..*at].ends_with('\n'));
    starts.filter_map(|(at, marker)| {
        let mut lines = text[at + marker.len()..].lines().map(str::trim_end);
        let label = lines.next()?.strip_suffix("-----")?;
        let is_data = |line: &&str| !line.starts_with("-----");
        let body: String = lines
            .clone()
            .take_while(is_data)
            .flat_map(str::split_whitespace)
            .collect();
        lines
            .find(|line| !is_data(line))
            .filter(|end| *end == format!("-----END {label}-----"))?;
        Some((label, data_encoding::BASE64.decode(body.as_bytes()).ok()?))
    })
}

pub fn certificates(text: &str) -> impl Iterator<Item = Vec<u8>> {
    blocks(text)
        .filter(|(label, _)| *label == "CERTIFICATE")
        .map(|(_, der)| der)
}

/// The first private key, unless it is encrypted or broken.
pub fn private_key(text: &str) -> Option<Vec<u8>> {
    let (_, der) = blocks(text)
        .find(|(label, _)| *label == "PRIVATE KEY" || label.ends_with(" PRIVATE KEY"))?;
    let is_key = matches!(sequence(&der)?[..], [(INTEGER, _), _, ..]);
    is_key.then_some(der)
}

/// The tag and contents of each value in `bytes`.
fn values(mut bytes: &[u8]) -> Option<Vec<(u8, &[u8])>> {
    let mut found = Vec::new();
    while let [tag, first, rest @ ..] = bytes {
        let (digits, rest) = rest.split_at_checked(usize::from(first.saturating_sub(0x80)))?;
        let long = digits.iter().try_fold(0usize, |sum, digit| {
            sum.checked_mul(256)?.checked_add((*digit).into())
        })?;
        let (contents, rest) = rest.split_at_checked(if digits.is_empty() {
            usize::from(*first)
        } else {
            long
        })?;
        found.push((*tag, contents));
        bytes = rest;
    }
    bytes.is_empty().then_some(found)
}

/// The members of the one sequence that `bytes` holds.
fn sequence(bytes: &[u8]) -> Option<Vec<(u8, &[u8])>> {
    let [(SEQUENCE, members)] = values(bytes)?[..] else {
        return None;
    };
    values(members)
}

fn algorithm(identifier: &[u8]) -> Option<&[u8]> {
    let [(OBJECT, name), ..] = values(identifier)?[..] else {
        return None;
    };
    Some(name)
}

#[derive(Debug)]
pub struct PublicKey {
    algorithm: Vec<u8>,
    bits: Vec<u8>,
}

pub enum Pairing {
    Matches,
    Differs,
    /// The private key does not spell out its public half.
    Untold,
}

impl PublicKey {
    /// `None` if `certificate` does not have the shape of X.509.
    pub fn of(certificate: &[u8]) -> Option<Self> {
        let [(SEQUENCE, signed), (SEQUENCE, _), (BIT_STRING, _)] = sequence(certificate)?[..]
        else {
            return None;
        };
        // The serial number, signature, issuer, validity and subject come first.
        let (_, info) = values(signed)?
            .into_iter()
            .filter(|(tag, _)| *tag != VERSION)
            .nth(5)?;
        let [(SEQUENCE, identifier), (BIT_STRING, bits)] = values(info)?[..] else {
            return None;
        };
        Some(Self {
            algorithm: algorithm(identifier)?.into(),
            bits: bits.into(),
        })
    }

    pub fn pairing(&self, private_key: &[u8]) -> Pairing {
        self.compare(private_key).unwrap_or(Pairing::Differs)
    }

    fn compare(&self, private_key: &[u8]) -> Option<Pairing> {
        let mut members = sequence(private_key)?;
        // PKCS #8 wraps a key of any kind.
        if let [_, (SEQUENCE, identifier), (OCTET_STRING, key), ..] = members[..] {
            if algorithm(identifier)? != self.algorithm {
                return None;
            } else if ![RSA, ELLIPTIC_CURVE].contains(&&self.algorithm[..]) {
                return Some(Pairing::Untold);
            }
            members = sequence(key)?;
        }
        let is_same = match (&self.algorithm[..], &members[..]) {
            (RSA, [_, modulus, ..]) => sequence(self.bits.get(1..)?)?.first() == Some(modulus),
            (ELLIPTIC_CURVE, [.., (CURVE_POINT, point)]) => {
                values(point)? == [(BIT_STRING, &self.bits[..])]
            }
            (ELLIPTIC_CURVE, [_, (OCTET_STRING, _), ..]) => return Some(Pairing::Untold),
            _ => false,
        };
        is_same.then_some(Pairing::Matches)
    }
}
