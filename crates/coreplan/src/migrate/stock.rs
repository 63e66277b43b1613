//! Settings that tune a server without changing where its answers come from.
//!
//! They are dropped for a release that lacks them. Anything that is not listed here is an obstacle instead.

use coreplan_coredns::Release;
use coreplan_coredns::plugins;
use coreplan_coredns::release::{Releases, since};

use super::work::{Rewrite, Work, Written, directives, written};

/// Each with what is lost.
const PLUGINS: &[(&str, &str)] = &[
    ("cancel", "Slow queries are not cancelled."),
    ("loop", "Forwarding loops go unnoticed."),
    ("multisocket", "Each address has one socket."),
    ("ready", "Point any readiness probe at `health` instead."),
    ("reload", "A changed Corefile takes a restart."),
    ("timeouts", "Connections have the built-in timeouts."),
];

#[rustfmt::skip]
const OPTIONS: &[(&str, &[&str])] = &[
    ("cache", &["denial", "disable", "keepttl", "serve_stale", "serve_stale_policy", "servfail", "success"]),
    ("errors", &["consolidate", "stacktrace"]),
    ("forward", &[
        "failfast_all_unhealthy_upstreams", "max_age", "max_concurrent", "max_connect_attempts", "max_idle_conns",
        "prefer_udp", "read_timeout",
    ]),
    ("health", &["lameduck"]),
    ("hosts", &["reload"]),
    ("kubernetes", &["apiserver_burst", "apiserver_max_inflight", "apiserver_qps", "startup_timeout"]),
    ("ready", &["monitor"]),
];

/// A line that kubeadm's Corefile has in these releases.
struct Default {
    line: &'static str,
    releases: Releases,
    place: Place,
    purpose: &'static str,
}

enum Place {
    /// A directive, in each block that has this plugin.
    Beside(&'static str),
    /// An option of this plugin.
    Inside(&'static str),
}

const DEFAULTS: &[Default] = &[
    Default {
        line: "loop",
        releases: since("1.2.1"),
        place: Place::Beside("kubernetes"),
        purpose: "It stops CoreDNS if queries are forwarded in a circle.",
    },
    Default {
        line: "ready",
        releases: since("1.5.0"),
        place: Place::Beside("kubernetes"),
        purpose: "It answers readiness probes on :8181/ready.",
    },
    Default {
        line: "lameduck 5s",
        releases: since("1.6.5"),
        place: Place::Inside("health"),
        purpose: "CoreDNS keeps answering while its pod leaves the Service.",
    },
    Default {
        line: "max_concurrent 1000",
        releases: since("1.7.0"),
        place: Place::Inside("forward"),
        purpose: "It bounds the memory that a slow upstream can take up.",
    },
];

pub(super) fn only_tunes(plugin: &str, option: &str) -> bool {
    OPTIONS
        .iter()
        .any(|(name, options)| *name == plugin && options.contains(&option))
}

pub(super) fn remove_missing(work: &mut Work) {
    let to = work.to;
    let remove = |directive: &Written| {
        let (name, loss) = PLUGINS
            .iter()
            .find(|(name, _)| *name == directive.name() && !to.has_plugin(name))?;
        let reason = format!(
            "`{name}` is removed. It {}. {loss}",
            plugins::find(name)?.life().absence(to)
        );
        Some(Rewrite::new(
            directive.at,
            reason,
            [directive.tree.remove(directive.node)],
        ))
    };
    work.apply(directives(&work.loaded).iter().filter_map(remove).collect());
}

pub(super) fn add_defaults(work: &mut Work) {
    let from = work.from;
    let to = work.to;
    for default in DEFAULTS
        .iter()
        .filter(|default| default.releases.contains(to) && !is_declined(default, from))
    {
        let (Place::Beside(host) | Place::Inside(host)) = default.place;
        let name = default.line.split(' ').next().unwrap_or_default();
        let reason = format!(
            "`{}` is added, as in stock configurations. {}",
            default.line, default.purpose
        );
        let mut rewrites = Vec::new();
        for block in &work.loaded.servers.blocks {
            let all = || block.written.directives.iter();
            let is_present = all().any(|directive| directive.name().is(name));
            for host in all()
                .filter(|directive| directive.name().is(host))
                .filter_map(|directive| written(&work.loaded, directive))
            {
                let edits = match default.place {
                    Place::Beside(_) if !is_present => {
                        vec![host.tree.insert_before(host.node, default.line)]
                    }
                    Place::Inside(_) if !host.directive.tokens.iter().any(|word| word.is(name)) => {
                        host.tree.append_inside(host.node, default.line)
                    }
                    _ => continue,
                };
                rewrites.push(Rewrite::new(host.at, &reason, edits));
            }
        }
        work.apply(rewrites);
    }
}

/// People take `loop` out on purpose, since it can stop the server. It is added only where it is new.
fn is_declined(default: &Default, from: Release) -> bool {
    default.line == "loop" && default.releases.contains(from)
}
