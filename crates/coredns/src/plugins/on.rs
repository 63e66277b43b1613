//! `on`: runs a command at an event. A command that fails is only logged.
//!
//! Models the `onevent` package of coredns/caddy, which CoreDNS links.

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Runs a command when CoreDNS starts or stops.",
    usage: "startup|shutdown|certrenew COMMAND [ARGUMENT…] [&]",
    repeat: WHOLE_LINE,
    ..PluginSpec::new("on", NOTHING, setup)
};

pub(super) const WHOLE_LINE: Repeat = Repeat::Each(|args, _| args.join(" "));

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| {
        let event = setup.arg("on", Kind::AnyCase(&["startup", "shutdown", "certrenew"]));
        event.map_err(|error| {
            if error.help.is_none() {
                error.help(setup.usage())
            } else {
                error
            }
        })?;
        read_command(setup)
    });
    Box::new(Plain(Role::Setting))
}

/// CoreDNS joins the rest of the line, without its double quotes, and splits it again much as a shell would.
pub(super) fn read_command(setup: &mut Setup) -> Result<()> {
    let words = setup.cursor.args();
    let line = words
        .iter()
        .map(|word| word.text.as_str())
        .collect::<Vec<_>>()
        .join(" ");
    let Some(why) = fault(&line) else {
        return Ok(());
    };
    let mut error = setup.error(setup.cursor.current(), why);
    error.span = words
        .first()
        .map_or(error.span, |first| first.span.to(error.span));
    Err(error)
}

fn fault(line: &str) -> Option<String> {
    let is_plain = |c: char| c.is_ascii_graphic() && c != '`' || " \t\r\n".contains(c);
    let mut rest = line.chars();
    let mut quote = None;
    let mut in_word = false;
    let mut has_word = false;
    while let Some(next) = rest.next() {
        let mut literal = None;
        match (quote, next) {
            (None, '#') if !in_word => {
                rest.find(|c| *c == '\n');
                continue;
            }
            (None | Some('"'), '\\') => match rest.next() {
                None => return Some("the command ends in a backslash".into()),
                escaped => literal = escaped,
            },
            (Some(open), _) => quote = quote.filter(|_| next != open),
            (None, '"' | '\'') => quote = Some(next),
            (None, _) => literal = Some(next),
        }
        if let Some(odd) = literal.filter(|c| !is_plain(*c)) {
            return Some(format!("in a command, {odd:?} must stand in single quotes"));
        }
        in_word = quote.is_some() || !next.is_ascii_whitespace();
        has_word |= in_word;
    }
    match quote {
        Some(open) => Some(format!("the command's `{open}` is not closed")),
        None => (!has_word).then(|| "a command to run must follow".into()),
    }
}
