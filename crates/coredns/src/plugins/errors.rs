//! `errors`: logs the errors that later plugins return.
//!
//! Models CoreDNS's `plugin/errors/setup.go` and `errors.go`.

use crate::go::regex::Pattern;
use crate::plugin::{Plain, Plugin, Role};
use crate::release::{between, since};
use crate::setup::{Kind, Opt, Result, Setup};
use crate::spec::{Merge, NOTHING, OptionSpec, PluginSpec, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Logs the errors that later plugins return.",
    usage: "[stdout]",
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("errors", NOTHING, setup)
};

const LONGEST_PATTERN: usize = 10_000;
const PERIOD: Kind = Kind::ANY_DURATION;
const LEVEL: Kind = Kind::OneOf(&["warning", "error", "info", "debug"]);
const LEVEL_OR_FLAG: Kind = Kind::OneOf(&["warning", "error", "info", "debug", "show_first"]);

const fn consolidate(usage: &'static str) -> OptionSpec {
    option(
        "consolidate",
        usage,
        "Log matching errors once in each period, with their count.",
        NOTHING,
    )
    .merge(Merge::Keyed(2))
}

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    consolidate("DURATION REGEX").line(2..=2, &[PERIOD, Kind::Word]).life(between("1.2.6", "1.8.4")),
    consolidate("DURATION REGEX [LEVEL]").line(2..=3, &[PERIOD, Kind::Word, LEVEL]).life(between("1.8.5", "1.13.2")),
    consolidate("DURATION REGEX [LEVEL] [show_first]")
        .line(2..=4, &[PERIOD, Kind::Word, LEVEL_OR_FLAG]).life(since("1.14.0")),
    option("stacktrace", "", "Log a stack trace when a plugin panics.", NOTHING).take(&[]).life(since("1.9.3")),
];

changes! {
    SUB_BLOCK: since("1.2.6"), with ["{"] => "`errors` takes a sub-block.";
    PATTERNS_LIMITED: since("1.14.0"), with ["consolidate"], is spelling
        => "A pattern may be at most 10,000 bytes long.";
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| {
        if let [target] = setup.args(0..=1)?[..] {
            setup.check("errors", target, Kind::OneOf(&["stdout"]))?;
        }
        if let Some(brace) = setup.cursor.peek_arg() {
            setup.require(&SUB_BLOCK, brace, "the sub-block of `errors`")?;
        }
        setup.options(|setup, option| check_consolidate(setup, &option));
        Ok(())
    });
    Box::new(Plain(Role::Observer))
}

fn check_consolidate(setup: &Setup, option: &Opt) -> Result<()> {
    let [_, pattern, ref flags @ ..] = option.args[..] else {
        return Ok(());
    };
    if pattern.text.len() > LONGEST_PATTERN && setup.has(&PATTERNS_LIMITED) {
        return Err(setup.error(
            pattern,
            format!("this pattern is longer than {LONGEST_PATTERN} bytes"),
        ));
    }
    Pattern::new(&pattern.text, setup.release).map_err(|error| error.at(pattern))?;
    match flags {
        [_, last] if !last.is("show_first") => Err(setup.error(
            last,
            "`consolidate` takes one level, and only `show_first` may follow it",
        )),
        _ => Ok(()),
    }
}
