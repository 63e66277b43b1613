//! `log`: logs queries.
//!
//! Models CoreDNS's `plugin/log/setup.go` and `log.go`.

use coreplan_syntax::{Span, Token};

use crate::dns::name;
use crate::plugin::{Plugin, Role};
use crate::release::since;
use crate::setup::{Kind, Result, Setup};
use crate::spec::{MANY, Merge, NOTHING, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Logs each query and how it was answered.",
    usage: "[NAME…] [FORMAT]",
    repeat: Repeat::Each(|args, _| {
        args.first()
            .map_or(".".into(), |zone| name::normalize(zone))
    }),
    options: &[option(
        "class",
        "success|denial|error|all…",
        "Log only these kinds of reply; all by default.",
        NOTHING,
    )
    .line(
        1..=MANY,
        &[Kind::OneOf(&["success", "denial", "error", "all"])],
    )
    .merge(Merge::List)],
    changes: CHANGES,
    ..PluginSpec::new("log", NOTHING, setup)
};

changes! {
    SEVERAL_NAMES: since("1.3.1") => "`log` takes several names. The last word is the format only if it holds a `{`.";
    FORMATS_EMBED: since("1.9.1"), with ["{common}", "{combined}"]
        => "`{common}` and `{combined}` can be part of a longer format.";
}

#[derive(Debug)]
pub struct Log {
    pub rules: Vec<Rule>,
}

/// One `log` directive.
#[derive(Debug)]
pub struct Rule {
    pub span: Span,
    /// The words taken for zones; none means every name.
    pub names: Vec<Token>,
    pub format: Option<Token>,
    /// None means all.
    pub classes: Vec<Token>,
}

impl Plugin for Log {
    fn role(&self) -> Role {
        Role::Observer
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(Log {
        rules: setup.stanzas(read),
    })
}

fn read(setup: &mut Setup) -> Result<Rule> {
    let mut names: Vec<Token> = setup.cursor.args().into_iter().cloned().collect();
    let format = match names.len() {
        0 | 1 => None,
        _ if setup.has(&SEVERAL_NAMES) => names.pop_if(|last| last.text.contains('{')),
        _ => names.drain(1..).next(),
    };
    let mut rule = Rule {
        span: setup.span(),
        names,
        format,
        classes: Vec::new(),
    };
    setup.options(|_, option| {
        rule.classes.extend(option.args.into_iter().cloned());
        Ok(())
    });
    Ok(rule)
}
