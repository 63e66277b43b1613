//! `proxyproto`: takes the client's address from a load balancer's header. Simulated queries carry no such header.
//!
//! Models CoreDNS's `plugin/proxyproto/setup.go`.

use crate::plugin::{Plain, Plugin, Role};
use crate::release::since;
use crate::setup::{Kind, Setup};
use crate::spec::{Input, MANY, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Takes the client's address from the PROXY protocol header that a load balancer adds.",
    repeat: Repeat::Merged,
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("proxyproto", &[Input::Client], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("allow", "CIDR…", "Trust headers only from these networks.", &[Input::Client])
        .line(0..=MANY, &[Kind::Cidr]).merge(Merge::Keyed(MANY)),
    option("default", "use|ignore|reject|skip", "What to do with a header from elsewhere; ignore it by default.", &[Input::Client])
        .line(1..=1, &[Kind::AnyCase(&["use", "ignore", "reject", "skip"])]),
    option("udp_session_tracking", "DURATION [COUNT]", "Apply a header to its sender's later datagrams for this long.", NOTHING)
        .line(1..=2, &[Kind::ANY_DURATION, Kind::POSITIVE]).life(since("1.14.3")),
];

changes! {
    DEFAULT_ALONE: since("1.14.7"), with ["default"]
        => "`default` applies even without `allow`; before, every sender was then trusted.";
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| setup.args(0..=0).map(|_| setup.check_options()));
    Box::new(Plain(Role::Setting))
}
