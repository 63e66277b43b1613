//! How answers from a zone differ between releases. `file`, `auto` and `secondary` share these.

use super::migrate;
use crate::plugins::transfer;
use crate::release::{since, until};

changes! {
    UPSTREAM_OPTION: until("1.3.1"), migrate migrate::upstream
        => "An alias that leaves the zone is followed only with the `upstream` option, which may name servers to ask.";
    TRANSFER_OPTION: until("1.7.1"), with ["to"], migrate transfer::migrate_option
        => "Zone transfers are allowed by the `transfer to` option, not by the `transfer` plugin.";
    SOA_FOR_ANY_NAME: until("1.6.9") => "An SOA query for any name in a zone gets the zone's SOA.";
    TARGET_SETS_RCODE: since("1.8.1") => "An alias whose target is missing or fails gets NXDOMAIN or SERVFAIL.";
    ALIAS_LOOPS_END: since("1.8.1") => "A loop of aliases through wildcards or other zones gets SERVFAIL, not a crash.";
    TRANSFERS_REFUSED: since("1.8.4") => "A zone transfer that no `transfer` plugin takes gets REFUSED.";
    FAILURES_KEEP_ALIASES: since("1.8.5") => "When an alias's target fails, the SERVFAIL reply still holds the alias.";
    CNAME_QUERIES_STOP: since("1.8.5") => "A CNAME query that meets a wildcard or a DNAME is not followed further.";
    ZONE_ERRORS_FATAL: since("1.11.4")
        => "A zone file with a syntax error is refused, instead of being served up to that line.";
    REFUSES_WHEN_LAST: since("1.12.3") => "With no plugin after it, a name in none of its zones gets REFUSED, not SERVFAIL.";
    SRV_KEEPS_CASE: since("1.12.3") => "SRV records keep their letter case.";
    APEX_TARGETS_ASKED: since("1.14.2") => "NS queries for an alias, and SOA queries for an alias of the apex, are answered in full.";
    SERVICE_ADDRESSES: since("1.14.3") => "SVCB and HTTPS answers come with their targets' addresses.";
    ESCAPES_RESOLVED: since("1.14.4") => "An owner name with escapes matches queries however it is spelt.";
    WILDCARD_ADDRESSES: since("1.14.5") => "MX and SRV answers from a wildcard come with their targets' addresses.";
    EMPTY_TARGETS_GET_SOA: since("1.14.5") => "An alias whose target has no answer comes with the SOA, not the NS records.";
    EMPTY_NAMES_STOP_WILDCARDS: since("1.14.7")
        => "A wildcard does not reach below a name that exists only because of the names under it.";
    ALIASES_MEET_DELEGATIONS: since("1.14.7") => "An alias into a delegated zone gets a referral.";
    ALIAS_ADDRESSES: since("1.14.7")
        => "MX and SRV answers behind an alias come with their targets' addresses, and no address is listed twice.";
    SELF_DNAME_FAILS: since("1.14.7") => "A DNAME that points at its own owner gets SERVFAIL at once.";
    SOA_OWNER_CHECKED: since("1.15.0") => "A zone file is refused unless its SOA record is that of the zone which it is loaded for.";
    SELF_ALIASES_FAIL: since("1.15.0") => "A CNAME record that names itself as its target gives SERVFAIL.";
}
