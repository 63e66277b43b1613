//! `trace`: reports the time spent in each plugin to a collector, which need not be up.
//!
//! Models CoreDNS's `plugin/trace/setup.go` and `trace.go`.

use coreplan_syntax::Need;

use crate::plugin::{Plugin, Role};
use crate::release::{since, until};
use crate::server::{Exchange, Halt, Request};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{NOTHING, OTHER, OptionSpec, PluginSpec, Repeat, Status, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Sends the time that queries spend in each plugin to Zipkin or Datadog.",
    usage: "[[zipkin|datadog] ENDPOINT]",
    repeat: Repeat::Merged,
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("trace", NOTHING, setup)
};

const BOOLEAN: Kind = Kind::OneOf(&[
    "true", "false", "True", "False", "TRUE", "FALSE", "t", "f", "T", "F", "1", "0",
]);

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("every", "COUNT", "Trace one query in so many; 1 by default.", NOTHING).line(1..=1, &[Kind::Uint(u64::MAX)]),
    option("service", "NAME", "The name to report under; coredns by default.", NOTHING).line(1..=1, &[Kind::Word]),
    option("client_server", "[true|false]", "Let client and server share one span.", NOTHING).line(0..=1, &[BOOLEAN]),
    option("datadog_analytics_rate", "[RATE]", "The share of traces that Datadog analyses, from 0 to 1.", NOTHING)
        .line(0..=1, &[Kind::Word]).life(since("1.8.0")),
    option("zipkin_max_backlog_size", "COUNT", "The most spans to hold for Zipkin before some are dropped.", NOTHING)
        .line(1..=1, &[Kind::ANY_INT]).life(since("1.9.4")),
    option("zipkin_max_batch_size", "COUNT", "Send to Zipkin once this many spans wait.", NOTHING)
        .line(1..=1, &[Kind::ANY_INT]).life(since("1.9.4")),
    option("zipkin_max_batch_interval", "DURATION", "Send to Zipkin at least this often.", NOTHING)
        .line(1..=1, &[Kind::ANY_DURATION]).life(since("1.9.4")),
    option(OTHER, "WORD", "Any other word is skipped.", NOTHING).take(&[]).status(Status::Ignored).life(until("1.14.3")),
];

changes! {
    DATADOG: since("1.1.0"), with ["datadog"] => "`trace` can report to Datadog.";
    ZIPKIN_V2: since("1.8.1") => "A Zipkin endpoint that is not a URL gets the path /api/v2/spans, not /api/v1/spans.";
    TRACE_ID: since("1.8.5") => "`trace` publishes the metadata `trace/traceid`.";
    NEEDS_AN_ADDRESS: until("1.12.4") => "`trace` panics at start-up in a block whose `bind` leaves no address.";
}

#[derive(Debug)]
pub struct Trace;

impl Plugin for Trace {
    fn role(&self) -> Role {
        Role::Observer
    }

    fn metadata(
        &self,
        label: &str,
        exchange: &Exchange,
        _: &Request,
    ) -> std::result::Result<Option<String>, Halt> {
        match label == "trace/traceid" && exchange.has(&TRACE_ID) {
            true => Err(Halt::Unknown(Need::remote("the random `trace/traceid`"))),
            false => Ok(None),
        }
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(read);
    Box::new(Trace)
}

fn read(setup: &mut Setup) -> Result<()> {
    if setup.block.is_unreachable && setup.has(&NEEDS_AN_ADDRESS) {
        return Err(setup.error(
            setup.cursor.current(),
            "`trace` panics, because `bind` leaves this block no address",
        ));
    }
    if let [collector, _] = setup.args(0..=2)?[..] {
        setup.check("trace", collector, Kind::AnyCase(&["zipkin", "datadog"]))?;
        if collector.text.eq_ignore_ascii_case("datadog") {
            setup.require(&DATADOG, collector, "`datadog`")?;
        }
    }
    setup.options(|setup, option| check_rate(setup, &option));
    Ok(())
}

fn check_rate(setup: &Setup, option: &Opt) -> Result<()> {
    let is_rate = |text: &str| {
        text.parse::<f64>()
            .is_ok_and(|rate| (0.0..=1.0).contains(&rate) || rate.is_nan())
    };
    match (option.name, &option.args[..]) {
        (name @ "datadog_analytics_rate", [word]) if !is_rate(&word.text) => Err(setup.error(
            word,
            format!("`{name}` expects a number from 0 to 1, not `{word}`"),
        )),
        _ => Ok(()),
    }
}
