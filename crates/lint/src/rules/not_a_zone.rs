use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::log::Log;
use coreplan_coredns::server::Instance;
use coreplan_coredns::setup::Stanza;
use coreplan_coredns::{go, zones};
use coreplan_syntax::Token;

use super::evidence::shown;
use super::reading::{FALSE_QUOTES, odd_character, respell, settings, zone_words};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "not-a-zone",
    severity: Severity::Warning,
    summary: "An argument is read as a zone, but was meant as something else.",
    explanation: "Most plugins take any further word for a zone. `cache 30s` caches only the zone `30s`, and `forward \
        8.8.8.8 8.8.4.4` forwards only the zone `8.8.8.8`. The same happens to options outside their braces, to paths \
        and to wildcards.",
    cure: "`coreplan explain PLUGIN` shows what the plugin takes.",
    example: "
. {
    cache 30s # fires
    forward . 10.0.0.53
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let mut problems = Vec::new();
    // The words after a misplaced option are its arguments.
    let mut last = None;
    for (instance, stanza, word) in zone_words(loaded) {
        if last != Some(stanza.span)
            && is_suspect(loaded, instance, word)
            && let Some(problem) = mistaken(loaded, instance, stanza, word)
        {
            last = Some(stanza.span);
            problems.push(problem);
        }
    }
    let logged = settings::<Log>(loaded)
        .flat_map(|(_, log)| &log.rules)
        .filter(|rule| rule.names.len() == 1);
    let is_output =
        |word: &&Token| word.is("stdout") || word.is("stderr") || word.text.starts_with('/');
    problems.extend(
        logged
            .flat_map(|rule| &rule.names)
            .filter(is_output)
            .map(|word| {
                let problem = Problem::new(
                    word.span,
                    format!("`log` takes `{word}` for a zone, so no query is logged"),
                );
                respell(
                    problem.note("`log` always writes to standard output"),
                    loaded,
                    word.span,
                    ".",
                )
            }),
    );
    problems
}

/// Zones that are joined in one word, and glued braces, have rules of their own.
fn is_suspect(loaded: &Loaded, instance: &Instance, word: &Token) -> bool {
    let release = loaded.servers.release;
    let is_odd =
        |zone: &String| odd_character(zone).is_some() || go::ip(shown(zone), release).is_some();
    let is_other = go::duration(&word.text).is_some()
        || go::int(&word.text).is_some()
        || instance
            .spec
            .options_in(release)
            .any(|option| option.name == word.text)
        || zones::parse(&word.text, release)
            .map_or(true, |written| written.names.iter().any(is_odd));
    is_other && !word.text.contains([' ', '\t', ',']) && !word.text.ends_with('{')
}

fn mistaken(
    loaded: &Loaded,
    instance: &Instance,
    stanza: &Stanza,
    word: &Token,
) -> Option<Problem> {
    let spec = instance.spec;
    let release = loaded.servers.release;
    let option = stanza
        .options
        .iter()
        .find(|option| option.span().contains(word.span));
    let owner = option.map_or(spec.name, |option| option.spec.name);
    let is_only = option.map_or(stanza.zone_words.first() == Some(word), |option| {
        option.args.len() == 1
    });
    let effect = match (is_only, owner) {
        (true, "cache") if stanza.zone_words.len() == 1 || word.text.starts_with("//") => {
            "nothing is cached"
        }
        (true, "forward") => "this line forwards nothing",
        (true, "fallthrough") => "nothing falls through",
        _ => "it has no effect",
    };
    let problem = || {
        Problem::new(
            word.span,
            format!("`{owner}` takes `{word}` for a zone, so {effect}"),
        )
    };
    let usage = || {
        format!(
            "write `{}`",
            option.map_or(format!("{} {}", spec.name, spec.usage), |option| option
                .spec
                .synopsis())
        )
    };
    if word.is("}") {
        if !is_only {
            return None;
        }
        return Some(problem().help("put the `}` on a line of its own"));
    }
    if word.text.starts_with("//") || word.text.starts_with(';') {
        return Some(problem().help("comments start with `#`"));
    }
    let bare = word.text.trim_matches(FALSE_QUOTES).trim_end_matches(';');
    if bare != word.text && !bare.is_empty() {
        let cause = if word.text.ends_with(';') {
            "a line ends without `;`"
        } else {
            "only `\"` quotes a word"
        };
        return Some(respell(problem().note(cause), loaded, word.span, bare));
    }
    let zone = match zones::parse(&word.text, release) {
        Ok(written) => written.names.into_iter().next()?,
        Err(why) => {
            let problem = Problem::new(
                word.span,
                format!("`{word}` is not a zone, so it matches no query: {why}"),
            );
            return Some(
                match word
                    .text
                    .strip_prefix('.')
                    .filter(|rest| zones::parse(rest, release).is_ok())
                {
                    Some(rest) => respell(problem, loaded, word.span, rest),
                    None => problem,
                },
            );
        }
    };
    let seconds = go::duration(&word.text).map_or(0, |duration| duration / go::SECOND);
    if owner == "cache" && stanza.args.first() == Some(word) && seconds > 0 {
        let problem = problem().note("the TTL is a number of seconds, with no unit");
        return Some(respell(problem, loaded, word.span, &seconds.to_string()));
    }
    if go::ip(shown(&zone), release).is_some() {
        return Some(match owner {
            "forward" | "grpc" | "proxy" => {
                respell(problem(), loaded, word.span, &format!(". {word}"))
            }
            _ => problem().help("for reverse lookups, write a network such as `10.0.0.0/8`"),
        });
    }
    if zone.starts_with("*.") {
        let meant = if zone == "*." {
            ".".into()
        } else {
            word.text.replacen("*.", "", 1)
        };
        return Some(respell(problem(), loaded, word.span, &meant));
    }
    if spec
        .options_in(release)
        .any(|option| option.name == word.text)
    {
        let help = format!(
            "`{word}` is an option: put it on a line of its own, inside `{} … {{ … }}`",
            spec.name
        );
        return Some(problem().help(help));
    }
    Some(problem().help(usage()))
}
