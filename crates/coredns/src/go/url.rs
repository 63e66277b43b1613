//! URLs as Go's `net/url` reads them, which is far more lenient than a browser.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Url<'a> {
    /// The scheme keeps the letter case in which it was written.
    pub scheme: &'a str,
    /// The host includes any port.
    pub host: &'a str,
    /// The path is not decoded, and has no query or fragment.
    pub path: &'a str,
}

/// `url.Parse`. Fails with a reason that can follow "… is not a URL: ".
pub fn url(text: &str) -> Result<Url<'_>, &'static str> {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    if text.contains(|c: char| c.is_ascii_control()) {
        return Err("it holds a control character");
    }
    check_escapes(fragment)?;
    let text = text.split_once('?').map_or(text, |(before, _)| before);
    let is_scheme =
        |word: &str| word.starts_with(|c: char| c.is_ascii_alphabetic()) && holds_only(word, "+-.");
    let (scheme, rest) = text
        .split_once(':')
        .filter(|(scheme, _)| is_scheme(scheme))
        .unwrap_or(("", text));
    if !scheme.is_empty() && !rest.starts_with('/') {
        return Ok(Url {
            scheme,
            ..Url::default()
        });
    }
    if rest
        .split('/')
        .next()
        .is_some_and(|segment| segment.contains(':'))
    {
        return Err("it has no scheme, such as `http://`");
    }
    check_escapes(rest)?;
    let authority = rest
        .strip_prefix("//")
        .and_then(|rest| rest.split('/').next())
        .unwrap_or_default();
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    if !holds_only(user, "-._:~!$&'()*+,;=%@") {
        return Err("its user or password holds a character that must be escaped");
    }
    check_host(host)?;
    let path = rest
        .strip_prefix("//")
        .map_or(rest, |rest| &rest[authority.len()..]);
    Ok(Url { scheme, host, path })
}

fn check_host(host: &str) -> Result<(), &'static str> {
    let port = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.rsplit_once(']').ok_or("its `[` is not closed")?.1,
        None => host.rfind(':').map_or("", |colon| &host[colon..]),
    };
    if !port.is_empty()
        && !port
            .strip_prefix(':')
            .is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
    {
        return Err("its port is not a number");
    }
    let escapes_ascii = host
        .split('%')
        .skip(1)
        .any(|escape| escape < "8" && !escape.starts_with("25"));
    if escapes_ascii || host.contains([' ', '\\', '^', '`', '{', '|', '}']) {
        return Err("its host holds a character that no host can");
    }
    Ok(())
}

fn check_escapes(text: &str) -> Result<(), &'static str> {
    let is_sound = |escape: &str| escape.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    if text.split('%').skip(1).all(is_sound) {
        Ok(())
    } else {
        Err("two hexadecimal digits must follow `%`")
    }
}

fn holds_only(text: &str, punctuation: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}
