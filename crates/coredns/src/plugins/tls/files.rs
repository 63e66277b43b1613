//! The certificate, key and authority files that several plugins take.

use coreplan_syntax::Token;

use super::pem::{self, Pairing, PublicKey};
use crate::setup::{Result, Setup};

/// Checks the `[CERT KEY] [CA]` files of a TLS configuration, with relative paths under `root` if `rooted`.
pub fn read_files(setup: &mut Setup, files: &[&Token], rooted: bool) -> Result<()> {
    for word in files.iter() {
        setup.handles_unknown(word);
    }
    let pair = match files {
        [certificate, key, ..] => read_pair(setup, certificate, key, rooted),
        _ => Ok(()),
    };
    let authority = match files {
        [authority] | [_, _, authority] => read_authority(setup, authority, rooted),
        _ => Ok(()),
    };
    first_of(setup, pair, authority).map(drop)
}

/// Returns the first error, and reports any second.
fn first_of<A, B>(setup: &mut Setup, first: Result<A>, second: Result<B>) -> Result<(A, B)> {
    if let (Err(_), Err(error)) = (&first, &second) {
        setup.report(error.clone());
    }
    Ok((first?, second?))
}

fn locate(setup: &Setup, word: &Token, rooted: bool) -> String {
    if rooted {
        setup.rooted(&word.text)
    } else {
        setup.absolute(&word.text)
    }
}

pub(super) fn read_authority(setup: &mut Setup, word: &Token, rooted: bool) -> Result<()> {
    if word.is("") && !(rooted && setup.block.root.is_some()) {
        return Ok(());
    }
    let path = locate(setup, word, rooted);
    let Some(text) = setup.required_text(&path, word)? else {
        return Ok(());
    };
    match pem::certificates(&text).any(|der| PublicKey::of(&der).is_some()) {
        true => Ok(()),
        false => Err(setup.error(word, format!("{path} holds no certificate in PEM form"))),
    }
}

fn read_pair(setup: &mut Setup, certificate: &Token, key: &Token, rooted: bool) -> Result<()> {
    let certificate_path = locate(setup, certificate, rooted);
    let key_path = locate(setup, key, rooted);
    let public = read_certificate(setup, certificate, &certificate_path);
    let private = read_key(setup, key, &key_path);
    let (Some(public), Some(private)) = first_of(setup, public, private)? else {
        return Ok(());
    };
    match public.pairing(&private) {
        Pairing::Matches => {}
        Pairing::Untold => setup.assume(format!("{key_path} is the key of {certificate_path}")),
        Pairing::Differs => {
            let message =
                format!("{key_path} is not the key of the first certificate in {certificate_path}");
            return Err(setup.error(key, message));
        }
    }
    Ok(())
}

fn read_certificate(setup: &mut Setup, word: &Token, path: &str) -> Result<Option<PublicKey>> {
    let Some(text) = setup.required_text(path, word)? else {
        return Ok(None);
    };
    let error = setup.error(word, format!("{path} holds no certificate in PEM form"));
    match pem::certificates(&text)
        .next()
        .and_then(|der| PublicKey::of(&der))
    {
        Some(public) => Ok(Some(public)),
        None if pem::private_key(&text).is_some() => {
            Err(error.help("it holds a key; the certificate comes first"))
        }
        None => Err(error),
    }
}

fn read_key(setup: &mut Setup, word: &Token, path: &str) -> Result<Option<Vec<u8>>> {
    let Some(text) = setup.required_text(path, word)? else {
        return Ok(None);
    };
    let error = setup.error(
        word,
        format!("{path} holds no usable private key in PEM form"),
    );
    match pem::private_key(&text) {
        Some(key) => Ok(Some(key)),
        None if text.contains("ENCRYPTED") => {
            Err(error.help("CoreDNS cannot read a key that has a passphrase"))
        }
        None => Err(error),
    }
}
