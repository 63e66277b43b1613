//! Go's dialects, as CoreDNS inherits them.

mod duration;
pub mod literal;
mod net;
pub mod regex;
pub mod template;
mod url;

pub use duration::{MILLISECOND, MINUTE, SECOND, duration, time, time_text};
pub use net::{CHANGES, cidr, ip, join_host_port, split_host_port};
pub use url::{Url, url};

/// `strconv.Atoi`: decimal, with an optional sign.
pub fn int(text: &str) -> Option<i64> {
    text.parse().ok()
}

/// `strconv.ParseUint` in base 10, which takes no sign.
pub fn uint(text: &str) -> Option<u64> {
    text.parse().ok().filter(|_| !text.starts_with('+'))
}
