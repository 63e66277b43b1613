//! The keys of a server block: which zones it serves, on which ports.

use std::fmt;

use coreplan_syntax::{Code, Diagnostic, Need, Span, Token};
use ipnet::IpNet;

use super::changes::{FINAL_DOT_COUNTS, LOWER_CASE_KEYS};
use crate::Release;
use crate::zones::{self, CIDR_SPLITS, Transport};

#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    /// With a final dot. Capitals stay in releases that keep them, and then match no query.
    pub zone: String,
    pub port: u16,
    pub transport: Transport,
    pub span: Span,
    /// In old releases, the addresses that a rounded CIDR zone really answers for.
    pub filter: Option<IpNet>,
    pub unknown: Option<Need>,
}

impl Key {
    /// The keys that one word of a block's header stands for; none if it is invalid.
    pub fn parse(word: &str, release: Release) -> Vec<Self> {
        parse(&Token::default().with_text(word), release, None).unwrap_or_default()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.transport != Transport::Dns {
            write!(out, "{}://", self.transport.scheme())?;
        }
        write!(
            out,
            "{}:{}",
            self.zone
                .strip_suffix('.')
                .filter(|zone| !zone.is_empty())
                .unwrap_or("."),
            self.port
        )
    }
}

/// One word gives several keys if it is a CIDR that splits.
pub(crate) fn parse(
    word: &Token,
    release: Release,
    default_port: Option<u16>,
) -> Result<Vec<Key>, Diagnostic> {
    let invalid = |why: &str| {
        Diagnostic::fatal(
            Code::ServerKey,
            word.span,
            format!("`{word}` is not a zone: {why}"),
        )
    };
    // An unknown port is most likely the usual one; `.:{$PORT}` is still the root zone.
    let known_zone = word.text.rsplit_once(':').filter(|(zone, port)| {
        let is_plain = |text: &str| {
            text.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-./:".contains(&byte))
        };
        word.unknown.is_some() && is_plain(zone) && !is_plain(port) && !port.starts_with("//")
    });
    let unknown = word.unknown.clone().filter(|_| known_zone.is_none());
    let written = match zones::parse(known_zone.map_or(&word.text, |(zone, _)| zone), release) {
        Ok(written) => written,
        Err(_) if word.unknown.is_some() => return Ok(Vec::new()),
        Err(_) if word.text.starts_with(':') && word.text.len() > 1 => {
            let root = format!(".{word}");
            return Err(invalid("it has a port but no name")
                .help(format!("the root zone is `{root}`"))
                .suggest(root));
        }
        Err(why) => return Err(invalid(why)),
    };
    if release.has(&FINAL_DOT_COUNTS)
        && written.names.iter().any(|zone| zone.len() > zones::LONGEST)
    {
        return Err(invalid("with its final dot, it is longer than 255 bytes"));
    }
    let default_port = default_port.filter(|_| written.transport == Transport::Dns);
    let port = written.port.unwrap_or(
        default_port
            .unwrap_or(written.transport.default_port())
            .into(),
    );
    let port = u16::try_from(port).map_err(|_| invalid("its port is not between 0 and 65535"))?;
    let filter = written
        .network
        .filter(|network| !release.has(&CIDR_SPLITS) && network.prefix_len() % 8 != 0);
    let key = |zone: String| Key {
        zone: if release.has(&LOWER_CASE_KEYS) {
            zone.to_lowercase()
        } else {
            zone
        },
        port,
        transport: written.transport,
        span: word.span,
        filter,
        unknown: unknown.clone(),
    };
    Ok(written.names.into_iter().map(key).collect())
}
