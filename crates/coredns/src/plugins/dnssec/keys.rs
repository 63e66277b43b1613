//! Key pairs on disk, as `dnssec` and `sign` read them.

use coreplan_syntax::{Code, Diagnostic, Lookup, Need, Span, Text, Token};
use data_encoding::BASE64;

use crate::dns::{Record, record, zonefile};
use crate::go;
use crate::release::Change;
use crate::setup::{File, Result, Setup};

const ED25519: u8 = 15;
/// The fields of a private key that hold base64.
const ENCODED: &[&str] = &[
    "modulus",
    "publicexponent",
    "privateexponent",
    "prime1",
    "prime2",
    "privatekey",
];

#[derive(Clone, Debug)]
pub struct Key {
    /// The word that names it.
    pub span: Span,
    /// Its DNSKEY record.
    pub public: std::result::Result<Record, Need>,
}

/// Reads the rest of a `key file` line. The releases of `ed25519` take that algorithm.
pub fn read_files(setup: &mut Setup, ed25519: &Change) -> Result<Vec<Key>> {
    let words = setup.cursor.args();
    if words.is_empty() {
        return Err(setup.error(setup.cursor.current(), "`key file` needs the name of a key"));
    }
    words
        .into_iter()
        .map(|word| read_pair(setup, word, ed25519))
        .collect()
}

fn read_pair(setup: &mut Setup, word: &Token, ed25519: &Change) -> Result<Key> {
    let key = |public| {
        Ok(Key {
            span: word.span,
            public,
        })
    };
    if let Some(need) = &word.unknown {
        setup.handles_unknown(word);
        return key(Err(need.clone()));
    }
    let base = word
        .text
        .strip_suffix(".key")
        .or(word.text.strip_suffix(".private"))
        .unwrap_or(&word.text);
    let [public_path, private_path] =
        ["key", "private"].map(|ending| setup.rooted(&format!("{base}.{ending}")));
    let public = read_text(setup, word, &public_path)?;
    let private = read_text(setup, word, &private_path)?;
    let public = match public {
        Ok(text) => zonefile::record_in(&text.content, setup.release),
        Err(need) => {
            setup.unchecked(word.span, &need);
            return key(Err(need));
        }
    };
    let refuse = |path: &str, why: &str| {
        Diagnostic::fatal(Code::PluginArguments, word.span, format!("{path} {why}"))
    };
    let public = public
        .map_err(|error| refuse(&public_path, &format!("does not parse: {}", error.message)))?;
    let no_key = || refuse(&public_path, "does not start with a DNSKEY record");
    let public = public.ok_or_else(no_key)?;
    let (_, _, bytes) = record::key_fields(&public.data).ok_or_else(no_key)?;
    match private.map(|text| private_algorithm(&text.content)) {
        Err(need) => setup.unchecked(word.span, &need),
        Ok(Err(why)) => return Err(refuse(&private_path, why)),
        Ok(Ok(ED25519)) => setup.require(ed25519, word, "support for Ed25519 keys")?,
        Ok(Ok(5 | 7 | 8 | 10)) if bytes.len() > 65 => {}
        Ok(Ok(13 | 14)) if matches!(bytes.len(), 64 | 96) => {}
        Ok(Ok(5 | 7 | 8 | 10 | 13 | 14)) => {
            return Err(refuse(&public_path, "holds a key of the wrong length"));
        }
        Ok(Ok(_)) => return Err(refuse(&private_path, "is not an RSA, ECDSA or Ed25519 key")),
    }
    key(Ok(public))
}

fn read_text(
    setup: &mut Setup,
    word: &Token,
    path: &str,
) -> Result<std::result::Result<Text, Need>> {
    match setup.read(path, word.span) {
        Lookup::Known(File::Text(_, text)) => Ok(text
            .holes
            .first()
            .map(|hole| hole.need.clone())
            .map_or(Ok(text), Err)),
        Lookup::Unknown(need) => Ok(Err(need)),
        _ => Err(Diagnostic::fatal(
            Code::FileNotMounted,
            word.span,
            format!("the key file {path} does not exist"),
        )),
    }
}

/// No message quotes the text, which is a secret.
fn private_algorithm(text: &str) -> std::result::Result<u8, &'static str> {
    let fields = || {
        text.split('\n')
            .filter_map(|line| line.split(';').next()?.split_once(": "))
    };
    let field = |name: &str| {
        fields()
            .rfind(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value)
    };
    match field("private-key-format") {
        Some("v1.2" | "v1.3") => {}
        Some("v1.2\r" | "v1.3\r") => {
            return Err("has Windows line endings, which CoreDNS does not read in a key");
        }
        _ => return Err("lacks the line `Private-key-format: v1.3`"),
    }
    if ENCODED
        .iter()
        .filter_map(|name| field(name))
        .any(|value| BASE64.decode(value.as_bytes()).is_err())
    {
        return Err("holds a value that is not base64");
    }
    let number =
        field("algorithm").and_then(|value| go::uint(value.split(' ').next()?)?.try_into().ok());
    number.ok_or("lacks an `Algorithm:` line with a number")
}
