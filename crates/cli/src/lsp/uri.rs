//! Converts between `file:` URIs and slash-separated absolute paths.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// How the real path of a file on a Windows network share starts. The share's host follows.
const NETWORK_SHARE: &str = "/?/UNC/";

/// `None` for a buffer that is no file.
pub fn to_path(uri: &Uri) -> Option<String> {
    let rest = uri.0.strip_prefix("file:")?;
    let (host, path) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_once('/')?,
        None => ("", rest.strip_prefix('/')?),
    };
    let host = percent_decode_str(host).decode_utf8().ok()?;
    let path = percent_decode_str(path).decode_utf8().ok()?;
    let is_local = host.is_empty() || host == "localhost";
    // On Windows a path starts with its drive, or with the host of a share such as `wsl.localhost`.
    if cfg!(windows) && is_local {
        Some(path.into())
    } else if cfg!(windows) {
        Some(format!("//{host}/{path}"))
    } else if is_local {
        Some(format!("/{path}"))
    } else {
        None
    }
}

pub fn from_path(path: &str) -> Uri {
    let encoded = |path| utf8_percent_encode(path, ESCAPED);
    Uri(match path.strip_prefix(NETWORK_SHARE) {
        Some(shared) => format!("file://{}", encoded(shared)),
        None => format!("file:///{}", encoded(path.trim_start_matches('/'))),
    })
}
