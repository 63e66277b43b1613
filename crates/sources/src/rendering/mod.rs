//! What the template languages of Terraform, Ansible and Helm share: rendered text with its source map,
//! the cost of regular expressions, and fingerprints of what decides a value that is unknown.

mod output;
pub(crate) mod patterns;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;

use ipnet::IpNet;

use crate::document::{Node, tree};

pub(crate) use output::{Output, has_holes, slice};

/// A short stand-in for `content`. Both sides of a `diff` are read by one process, so it need not last.
pub(crate) fn fingerprint(content: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    hasher.finish()
}

/// What it costs a template to make its own values of a parsed document, up to a little over `most_steps`.
///
/// The length of the text does not tell, since aliases can make a short one stand for many values.
pub(crate) fn steps_to_copy(document: &Node, most_steps: usize) -> usize {
    const STEPS_OF_A_VALUE: usize = 4;
    tree::size(document, most_steps / STEPS_OF_A_VALUE) * STEPS_OF_A_VALUE
}

/// The words of each line of code that is neither blank nor a comment.
pub(crate) fn words(code: &str) -> Vec<Vec<&str>> {
    let is_comment =
        |line: &str| (line.starts_with('#') || line.starts_with("//")) && !line.contains('{');
    code.lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_comment(line))
        .map(|line| line.split_whitespace().collect())
        .collect()
}

/// An address of a network, as `cidrhost` and `nthhost` pick it. A negative index counts from the end.
pub(crate) fn nth_address(network: IpNet, index: i64) -> Option<IpAddr> {
    let (base, offset) = if index < 0 {
        (network.broadcast(), index + 1)
    } else {
        (network.network(), index)
    };
    let address = match base {
        IpAddr::V4(base) => IpAddr::V4(
            base.to_bits()
                .checked_add_signed(offset.try_into().ok()?)?
                .into(),
        ),
        IpAddr::V6(base) => IpAddr::V6(base.to_bits().checked_add_signed(offset.into())?.into()),
    };
    Some(address).filter(|address| network.contains(address))
}
