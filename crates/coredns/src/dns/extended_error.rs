//! Extended DNS errors (RFC 8914).

use hickory_proto::rr::rdata::opt::EdnsOption;

use super::{Edns, Message};

pub const BLOCKED: u16 = 15;
pub const FILTERED: u16 = 17;
const OPTION: u16 = 15;

/// Gives `reply` the OPT record that CoreDNS's plugins make for an extended error.
pub fn attach(reply: &mut Message, code: u16, reason: &str) {
    let edns = reply
        .edns
        .insert(Edns::new())
        .set_max_payload(4096)
        .set_dnssec_ok(true);
    edns.options_mut().insert(EdnsOption::Unknown(
        OPTION,
        [&code.to_be_bytes(), reason.as_bytes()].concat(),
    ));
}
