//! Converts between `file:` URIs and slash-separated absolute paths.

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_')
    .remove(b'~');

/// `None` for a buffer that is no local file.
pub fn to_path(uri: &Uri) -> Option<String> {
    let rest = uri.0.strip_prefix("file:")?;
    let path = rest
        .strip_prefix("//localhost")
        .or(rest.strip_prefix("//"))
        .unwrap_or(rest)
        .strip_prefix('/')?;
    let path = percent_decode_str(path).decode_utf8().ok()?;
    // On Windows the path starts with its drive.
    Some(if cfg!(windows) {
        path.into()
    } else {
        format!("/{path}")
    })
}

pub fn from_path(path: &str) -> Uri {
    let encoded = utf8_percent_encode(path.trim_start_matches('/'), ESCAPED);
    Uri(format!("file:///{encoded}"))
}
