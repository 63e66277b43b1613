//! The data of a record, from text to the bytes that are sent.

use std::net::{IpAddr, Ipv6Addr};

use data_encoding::{BASE32HEX_NOPAD, BASE64, HEXLOWER_PERMISSIVE};
use hickory_proto::rr::RecordType;

use super::lex::{Kind, Lexer, Token};
use super::{GENERIC_KNOWN_TYPES, TTL_BOUNDED, ZoneError, lacking, rare};
use crate::dns::layout::{self, Field, push_name, push_string};
use crate::dns::{RData, codes, name};
use crate::{Release, go};

const MAX_STRING: usize = 255;

pub struct Fields<'a, 'text> {
    pub lexer: &'a mut Lexer<'text>,
    origin: &'a str,
    release: Release,
    bytes: Vec<u8>,
    /// Some faults, such as bad base64, are found only when a reply is packed.
    is_sendable: bool,
}

impl<'a, 'text> Fields<'a, 'text> {
    pub fn new(lexer: &'a mut Lexer<'text>, origin: &'a str, release: Release) -> Self {
        Self {
            lexer,
            origin,
            release,
            bytes: Vec::new(),
            is_sendable: true,
        }
    }

    pub fn record_type(&self, word: &str) -> Option<RecordType> {
        codes::record_type(word).filter(|_| lacking(word, self.release).is_none())
    }

    pub fn blank(&mut self) -> Result<(), ZoneError> {
        let token = self.lexer.take();
        let is_fine = matches!(token.kind, Kind::Blank | Kind::End);
        if is_fine {
            Ok(())
        } else {
            Err(ZoneError::expected(
                "a space and more of the record",
                &token,
            ))
        }
    }

    pub fn end(&mut self) -> Result<(), ZoneError> {
        let mut token = self.lexer.take();
        if token.kind == Kind::Blank {
            token = self.lexer.take();
        }
        if token.ends_line() {
            Ok(())
        } else {
            Err(ZoneError::expected("the end of the line", &token))
        }
    }

    pub fn absolute(
        &self,
        token: &Token,
        what: impl std::fmt::Display,
    ) -> Result<String, ZoneError> {
        match name::validate(&token.text, self.release) {
            _ if token.text == "@" => Ok(self.origin.into()),
            _ if token.text.is_empty() => Err(ZoneError::expected(what, token)),
            Err(why) => Err(ZoneError::new(
                &token.range,
                format!("{} is not a domain name: {why}", token.describe()),
            )),
            Ok(()) if name::is_fqdn(&token.text) => Ok(token.text.clone()),
            Ok(()) => Ok(name::join(&token.text, self.origin)),
        }
    }

    /// Reads from just after the type to the end of the record.
    pub fn data(mut self, record_type: RecordType) -> Result<RData, ZoneError> {
        let gap = self.lexer.take();
        let layout = layout::fields(record_type);
        let layout = layout.filter(|_| {
            codes::known_type(record_type)
                .and_then(|known| self.record_type(known))
                .is_some()
        });
        if self.lexer.peek().kind == Kind::End {
            return Ok(RData::Opaque(record_type, Vec::new()));
        } else if gap.kind == Kind::Newline {
            return Err(ZoneError::expected(
                format_args!("the {} record's data", codes::type_text(record_type)),
                &gap,
            ));
        }
        let is_generic = self.lexer.peek().text == "\\#" && self.release.has(&GENERIC_KNOWN_TYPES);
        match layout.filter(|_| !is_generic) {
            Some(layout) => self.fields(record_type, layout)?,
            None => self.generic(layout.unwrap_or_default())?,
        }
        Ok(match layout {
            Some([(Field::Unread, _)]) if !is_generic => RData::Unread(record_type),
            _ if self.is_sendable => layout::decode(record_type, self.bytes),
            _ => RData::Unsendable(record_type),
        })
    }

    fn fields(
        &mut self,
        record_type: RecordType,
        layout: &[(Field, &str)],
    ) -> Result<(), ZoneError> {
        for (index, &(field, label)) in layout.iter().enumerate() {
            let expected = |token: &Token| {
                let what = format!(
                    "the {} record's {label}{}",
                    codes::type_text(record_type),
                    hint(field)
                );
                ZoneError::expected(what, token)
            };
            if layout::takes_rest(field) {
                let tokens = self.rest()?;
                if codes::known_type(record_type) == Some("IPSECKEY") {
                    let message = "CoreDNS needs an empty line after an IPSECKEY record";
                    self.end().map_err(|error| ZoneError {
                        message: message.into(),
                        ..error
                    })?;
                }
                let first = tokens
                    .iter()
                    .find(|token| token.kind != Kind::Blank)
                    .unwrap_or(&tokens[0]);
                return self
                    .tail(field, &tokens[..tokens.len() - 1])
                    .ok_or_else(|| expected(first));
            }
            // Whatever follows a field is taken for the blank, even the end of the line.
            let skipped = (index > 0)
                .then(|| self.lexer.take())
                .filter(Token::ends_line);
            let token = self.lexer.take();
            self.single(field, &token)
                .ok_or_else(|| expected(skipped.as_ref().unwrap_or(&token)))?;
        }
        self.end()
    }

    /// The remaining tokens, the line's end included.
    fn rest(&mut self) -> Result<Vec<Token>, ZoneError> {
        let mut tokens: Vec<Token> = Vec::new();
        while !tokens.last().is_some_and(Token::ends_line) {
            let token = self.lexer.take();
            if let Kind::Broken(message) = token.kind {
                return Err(ZoneError::new(&token.range, message));
            }
            tokens.push(token);
        }
        let quotes = || tokens.iter().filter(|token| token.kind == Kind::Quote);
        match quotes().next().filter(|_| quotes().count() % 2 == 1) {
            Some(quote) => Err(ZoneError::new(
                &quote.range,
                "a quote in this record is never closed",
            )),
            None => Ok(tokens),
        }
    }

    fn generic(&mut self, layout: &[(Field, &str)]) -> Result<(), ZoneError> {
        let tokens = self.rest()?;
        let expected = || {
            ZoneError::expected(
                "`\\# LENGTH HEX`, with as many bytes as LENGTH says",
                &tokens[0],
            )
        };
        let words = words(&tokens[..tokens.len() - 1]).ok_or_else(expected)?;
        let ["\\#", length, digits @ ..] = words.as_slice() else {
            return Err(expected());
        };
        let digits = digits.concat();
        number::<u16>(length)
            .filter(|length| usize::from(*length) * 2 == digits.len())
            .ok_or_else(expected)?;
        self.push_decoded(HEXLOWER_PERMISSIVE.decode(digits.as_bytes()).ok());
        let mut rest = self.bytes.as_slice();
        for (field, _) in layout {
            if !rest.is_empty() {
                (_, rest) = layout::split(*field, rest).ok_or_else(expected)?;
            }
        }
        if layout.is_empty() || self.is_sendable {
            Ok(())
        } else {
            Err(expected())
        }
    }

    fn push_decoded(&mut self, bytes: Option<Vec<u8>>) {
        self.is_sendable &= bytes.is_some();
        self.bytes.extend(bytes.unwrap_or_default());
    }

    fn push_counted(&mut self, bytes: Option<Vec<u8>>) {
        let bytes = bytes.filter(|bytes| bytes.len() <= MAX_STRING);
        self.is_sendable &= bytes.is_some();
        push_string(&mut self.bytes, &bytes.unwrap_or_default());
    }

    fn single(&mut self, field: Field, token: &Token) -> Option<()> {
        let text = token.text.as_str();
        let named =
            |table| codes::number(table, &text.to_ascii_uppercase()).or_else(|| number(text));
        match field {
            Field::Quoted => {
                let inner = (token.kind == Kind::Quote).then(|| self.lexer.take())?;
                (inner.kind == Kind::Quote || self.lexer.take().kind == Kind::Quote)
                    .then_some(())?;
                self.push_counted(unescape(&inner.text));
            }
            _ if text.is_empty() => return None,
            Field::U8 => self.bytes.push(number(text)?),
            Field::U16 => self.bytes.extend(number::<u16>(text)?.to_be_bytes()),
            Field::U32 => self.bytes.extend(number::<u32>(text)?.to_be_bytes()),
            Field::Seconds => self
                .bytes
                .extend(seconds(token, self.release)?.to_be_bytes()),
            Field::Time => self
                .bytes
                .extend(rare::time(text).or_else(|| number(text))?.to_be_bytes()),
            Field::Type => self.bytes.extend(rare::type_number(text)?.to_be_bytes()),
            Field::Algorithm => self.bytes.push(named(codes::ALGORITHMS)?.try_into().ok()?),
            Field::CertificateKind => self
                .bytes
                .extend(named(codes::CERTIFICATE_KINDS)?.to_be_bytes()),
            Field::Domain => match name::parse(&self.absolute(token, "").ok()?) {
                Some(name) => push_name(&mut self.bytes, &name),
                None => self.is_sendable = false,
            },
            Field::Ipv4 => match go::ip(text, self.release)? {
                IpAddr::V4(address) if !text.contains(':') => self.bytes.extend(address.octets()),
                _ => return None,
            },
            Field::Ipv6 => self.bytes.extend(text.parse::<Ipv6Addr>().ok()?.octets()),
            Field::Groups(length, group, separator) => {
                let digits: String = text
                    .split(separator)
                    .map(|part| (part.len() == group * 2).then_some(part))
                    .collect::<Option<_>>()?;
                self.bytes.extend(
                    HEXLOWER_PERMISSIVE
                        .decode(digits.as_bytes())
                        .ok()
                        .filter(|bytes| bytes.len() == length)?,
                );
            }
            Field::Salt if text == "-" => self.bytes.push(0),
            Field::Salt => self.push_counted(HEXLOWER_PERMISSIVE.decode(text.as_bytes()).ok()),
            Field::Hash => self.push_counted(
                BASE32HEX_NOPAD
                    .decode(text.to_ascii_uppercase().as_bytes())
                    .ok(),
            ),
            _ => self.push_counted(unescape(text)),
        }
        Some(())
    }

    fn tail(&mut self, field: Field, tokens: &[Token]) -> Option<()> {
        match field {
            Field::Strings => strings(tokens)?
                .iter()
                .for_each(|string| push_string(&mut self.bytes, string)),
            Field::Pair => {
                let mut strings = strings(tokens)?;
                if let [only] = strings.as_slice() {
                    let parts = only
                        .split(u8::is_ascii_whitespace)
                        .filter(|part| !part.is_empty());
                    strings = parts.map(<[u8]>::to_vec).collect();
                }
                self.push_counted(Some(strings.first().cloned().unwrap_or_default()));
                self.push_counted(Some(strings.get(1..).unwrap_or_default().join(&b' ')));
            }
            Field::Text => self
                .bytes
                .extend(<[_; 1]>::try_from(strings(tokens)?).ok()?.concat()),
            Field::Hex(_) => self.push_decoded(
                HEXLOWER_PERMISSIVE
                    .decode(words(tokens)?.concat().as_bytes())
                    .ok(),
            ),
            Field::Base64(_) => self.push_decoded(base64(&words(tokens)?.concat())),
            Field::Types => {
                let types = words(tokens)?
                    .into_iter()
                    .map(rare::type_number)
                    .collect::<Option<Vec<_>>>()?;
                self.push_decoded(rare::bitmap(&types));
            }
            Field::Location => self.bytes.extend(rare::location(&words(tokens)?)?),
            Field::Prefixes => self.bytes.extend(rare::prefixes(&words(tokens)?)?),
            Field::Parameters => self.push_decoded(rare::parameters(tokens)?),
            _ => {}
        }
        Some(())
    }
}

/// Go does not mind if the spare bits of the last digit are set.
fn base64(text: &str) -> Option<Vec<u8>> {
    let mut lenient = BASE64.specification();
    lenient.check_trailing_bits = false;
    lenient.encoding().ok()?.decode(text.as_bytes()).ok()
}

fn hint(field: Field) -> &'static str {
    match field {
        Field::U8 => " (0 to 255)",
        Field::U16 => " (0 to 65535)",
        Field::U32 => " (0 to 4294967295)",
        Field::Seconds => " (seconds, or a time such as 1h)",
        Field::Domain => " (a domain name)",
        Field::Ipv4 => " (IPv4)",
        Field::Ipv6 => " (IPv6)",
        Field::Quoted => " (in quotes)",
        Field::Text => " (one string)",
        _ => "",
    }
}

pub fn number<T: TryFrom<u64>>(text: &str) -> Option<T> {
    go::uint(text)?.try_into().ok()
}

/// A TTL: numbers, each with an optional unit.
pub fn seconds(token: &Token, release: Release) -> Option<u32> {
    let mut total = 0_u64;
    let mut digits = 0_u64;
    for byte in token.text.bytes() {
        if byte.is_ascii_digit() {
            digits = digits.wrapping_mul(10).wrapping_add((byte - b'0').into());
        } else {
            let unit = [1, 60, 3600, 86_400, 604_800][b"smhdw"
                .iter()
                .position(|unit| *unit == byte.to_ascii_lowercase())?];
            total = total.wrapping_add(std::mem::take(&mut digits).wrapping_mul(unit));
        }
    }
    let total = total.wrapping_add(digits);
    (token.is_word() && (total <= u32::MAX.into() || !release.has(&TTL_BOUNDED)))
        .then_some(total as u32)
}

/// `None` if there is a quote among them.
fn words(tokens: &[Token]) -> Option<Vec<&str>> {
    let filled = tokens.iter().filter(|token| token.kind != Kind::Blank);
    filled
        .map(|token| token.is_word().then_some(token.text.as_str()))
        .collect()
}

/// Each word or quoted text, with long ones cut into pieces.
fn strings(tokens: &[Token]) -> Option<Vec<Vec<u8>>> {
    let mut strings = Vec::new();
    let mut in_quotes = false;
    for (index, token) in tokens.iter().enumerate() {
        if token.kind == Kind::Quote {
            strings.extend((in_quotes && tokens[index - 1].kind == Kind::Quote).then(Vec::new));
            in_quotes = !in_quotes;
        }
        strings.extend(
            unescape(&token.text)?
                .chunks(MAX_STRING)
                .map(<[u8]>::to_vec),
        );
    }
    Some(strings)
}

/// Resolves `\X` and `\DDD`. `None` after a dangling backslash.
pub fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    while let [first, after @ ..] = rest {
        let digits = after
            .get(..3)
            .filter(|digits| *first == b'\\' && digits.iter().all(u8::is_ascii_digit));
        let (byte, length) = match digits {
            Some(digits) => (
                digits.iter().fold(0_u8, |sum, digit| {
                    sum.wrapping_mul(10).wrapping_add(digit - b'0')
                }),
                4,
            ),
            None if *first == b'\\' => (*after.first()?, 2),
            None => (*first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    Some(bytes)
}
