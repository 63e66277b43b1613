use coreplan_analysis::Loaded;
use coreplan_coredns::dns::name;
use coreplan_coredns::suggest::nearest;

use super::evidence::shown;
use super::reading::{respell, zone_words};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "misspelt-reverse-zone",
    severity: Severity::Warning,
    summary: "A reverse zone that no reverse lookup falls in.",
    explanation: "Reverse lookups end in `in-addr.arpa` or `ip6.arpa`, with the parts of the address in reverse \
        order. Any other spelling loads, and gets no queries.",
    cure: "Correct the zone, or write the network in CIDR form, such as `192.168.0.0/16`.",
    example: "
. {
    kubernetes cluster.local in-addr.apra # fires
}
",
    check: Check::IfItStarts(check),
};

const SUFFIXES: [&str; 2] = ["in-addr.arpa", "ip6.arpa"];
/// These zones are real, though they are as near to the suffixes as a slip would be.
const OTHERS: &[&str] = &["e164.arpa", "iris.arpa", "ip6.int", "in-addr.int"];

fn check(loaded: &Loaded) -> Vec<Problem> {
    let keys = loaded
        .servers
        .blocks
        .iter()
        .flat_map(|block| &block.keys)
        .filter(|key| key.unknown.is_none());
    let arguments = zone_words(loaded).map(|(.., word)| (word.span, word.text.as_str()));
    let problems = keys
        .map(|key| (key.span, key.zone.as_str()))
        .chain(arguments)
        .filter_map(|(span, zone)| {
            let zone = shown(zone);
            let written = loaded.servers.sources.slice(span);
            let lower = zone.to_lowercase();
            let (meant, why) = match misspelt(&lower) {
                Some(meant) => (meant, "is misspelt"),
                None if written.contains(zone) => {
                    (unreversed(&lower)?, "has its numbers in the wrong order")
                }
                None => return None,
            };
            let message = format!(
                "`{zone}` {why}, so the reverse lookups that it is meant for never match it"
            );
            Some(respell(
                Problem::new(span, message),
                loaded,
                span,
                &written.replacen(zone, &meant, 1),
            ))
        });
    problems.collect()
}

fn misspelt(zone: &str) -> Option<String> {
    let is_digits =
        |label: &&str| label.bytes().all(|byte| byte.is_ascii_digit()) || label.len() == 1;
    let digits: usize = zone
        .split('.')
        .take_while(is_digits)
        .map(|label| label.len() + 1)
        .sum();
    let rest = zone
        .get(digits..)
        .filter(|rest| rest.contains(['r', '6']) && !rest.contains([',', ' ', '{']))?;
    let is_real = SUFFIXES
        .iter()
        .chain(OTHERS)
        .any(|real| name::is_in(&name::fqdn(rest), &name::fqdn(real)));
    if is_real {
        return None;
    }
    let suffix = nearest(rest, SUFFIXES)?;
    Some(format!("{}{suffix}", &zone[..digits]))
}

/// The reverse zone of a private network whose numbers were written in the order of its address.
fn unreversed(zone: &str) -> Option<String> {
    let numbers = zone
        .strip_suffix(".in-addr.arpa")?
        .split('.')
        .map(|label| label.parse().ok());
    let numbers: Vec<u8> = numbers.collect::<Option<_>>()?;
    let is_slip = matches!(
        numbers[..],
        [192, 168, ..] | [172, 16..=31, ..] | [10, .., 0]
    ) && !matches!(
        numbers[..],
        [.., 10 | 127] | [.., 168, 192] | [.., 16..=31, 172]
    );
    if !is_slip {
        return None;
    }
    let labels: String = numbers
        .iter()
        .rev()
        .map(|number| format!("{number}."))
        .collect();
    Some(labels + SUFFIXES[0])
}
