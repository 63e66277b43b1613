//! The lines of an answer that are about time and chance.

use std::time::Duration;

use anstyle::Style;
use coreplan_coredns::go::time_text;

use super::{
    Answer, AttemptResult, Chance, Outcome, Outlives, Record, Transport, UpstreamAttempt, Waiting,
};
use crate::text::{Color, DIM, WARN, align, some_of};

/// A query that goes round in a loop makes an attempt at every depth.
const DEEPEST_SHOWN: usize = 4;

pub(crate) fn seconds_text(seconds: f64) -> String {
    time_text(Duration::from_millis((seconds * 1000.0).round() as u64))
}

impl Answer {
    /// The time line of the tries at upstreams. A single one that gets a reply needs none.
    pub(super) fn attempt_lines(&self, color: Color) -> Vec<String> {
        let attempts = &self.upstream_attempts;
        let is_smooth = attempts
            .iter()
            .all(|attempt| attempt.result == AttemptResult::Replied)
            && attempts
                .windows(2)
                .all(|pair| pair[0].depth != pair[1].depth || pair[0].rcode == pair[1].rcode);
        if is_smooth {
            return Vec::new();
        }
        let shown = attempts
            .iter()
            .filter(|attempt| attempt.depth <= DEEPEST_SHOWN);
        let rows = align(&shown.map(attempt_row).collect::<Vec<_>>());
        let rows = rows.iter().map(|row| color.paint(Style::new(), row));
        [color.paint(DIM, "attempts:")]
            .into_iter()
            .chain(rows)
            .collect()
    }

    pub(super) fn wait_line(&self, color: Color) -> Option<String> {
        let patience = self.patience?;
        let clients = match (patience.glibc, patience.musl) {
            (Waiting::Waits, Waiting::Waits) => "glibc and musl are still waiting",
            (Waiting::Waits, _) => "glibc is still waiting, and musl has asked again",
            (Waiting::Retried, _) => "glibc has timed out and asked again, and musl has given up",
            (Waiting::GaveUp, _) => "glibc and musl have given up",
        };
        Some(color.paint(
            WARN,
            format_args!("the reply takes {}: {clients}", seconds_text(self.waited)),
        ))
    }

    pub(super) fn chance_lines(&self, color: Color) -> Vec<String> {
        if self.chances.is_empty() {
            return Vec::new();
        }
        let rows = align(&self.chances.iter().map(chance_row).collect::<Vec<_>>());
        let rows = rows.iter().map(|row| color.paint(Style::new(), row));
        [color.paint(WARN, "chance picks the upstream:")]
            .into_iter()
            .chain(rows)
            .collect()
    }

    /// How long a change could go unseen.
    pub(super) fn life_lines(&self) -> Vec<String> {
        let kept = match (self.cached_for, self.lowest_ttl()) {
            (Some(kept), Some(ttl)) if ttl > kept => Some(format!(
                "cached for up to {kept}s by CoreDNS, and {ttl}s by clients"
            )),
            (Some(kept), _)
                if self.outlives.is_some_and(|lives| {
                    lives.answer_in_outage.min(lives.denial_in_outage) > kept.into()
                }) =>
            {
                None
            }
            (Some(kept), _) => Some(format!("cached for up to {kept}s")),
            (None, Some(ttl)) => Some(format!(
                "not cached by CoreDNS; clients may keep it for {ttl}s"
            )),
            (None, None) if self.outcome == Outcome::Forwarded => {
                Some("not cached by CoreDNS".into())
            }
            (None, None) => None,
        };
        kept.into_iter()
            .chain(self.outlives.map(outlives_text))
            .collect()
    }
}

fn outlives_text(lives: Outlives) -> String {
    let time = |seconds| time_text(Duration::from_secs(seconds));
    let mut text = format!(
        "an old answer can outlive a change by {}, and an old NXDOMAIN by {}",
        time(lives.answer),
        time(lives.denial)
    );
    if lives.answer_in_outage > lives.answer || lives.denial_in_outage > lives.denial {
        text += &format!(
            "; while the upstream fails, by {} and {}",
            time(lives.answer_in_outage),
            time(lives.denial_in_outage)
        );
    }
    text
}

fn attempt_row(attempt: &UpstreamAttempt) -> [String; 4] {
    let took = seconds_text(attempt.took);
    let mut result = match attempt.result {
        AttemptResult::Replied => attempt
            .rcode
            .map_or("replies".into(), |code| code.to_string()),
        AttemptResult::TimedOut => format!("no reply in {took}"),
        AttemptResult::Refused => "connection refused".into(),
        AttemptResult::HungUp => "the kept connection is closed".into(),
        AttemptResult::Down => "down, so not asked".into(),
    };
    if attempt.repeats {
        result += &format!(", again and again for {took}");
    }
    let transport = match attempt.transport {
        Transport::Udp => "UDP",
        Transport::Tcp => "TCP",
        Transport::Tls => "TLS",
        Transport::Https => "HTTPS",
        Transport::Quic => "QUIC",
        Transport::Grpc => "gRPC",
    };
    let upstream = format!("{}{}", "  ".repeat(attempt.depth), attempt.upstream);
    [
        format!("  {}", seconds_text(attempt.at)),
        upstream,
        transport.into(),
        result,
    ]
}

fn chance_row(chance: &Chance) -> [String; 2] {
    let reply = &chance.reply;
    let last = reply
        .upstream_attempts
        .last()
        .filter(|attempt| attempt.result == AttemptResult::Replied);
    let mut text = match reply.outcome {
        Outcome::Forwarded => "the upstream's answer".into(),
        _ => reply.headline().1,
    };
    if !reply.answer.is_empty() {
        text += &format!(
            ", {}",
            some_of(
                &reply.answer.iter().map(Record::data).collect::<Vec<_>>(),
                3
            )
        );
    }
    if let Some(attempt) = last {
        text += &format!(", from {}", attempt.upstream);
    }
    if reply.waited > 0.0 {
        text += &format!(", after {}", seconds_text(reply.waited));
    }
    [
        format!("  {}%", (chance.share * 1000.0).round() / 10.0),
        text,
    ]
}
