use coreplan_analysis::Loaded;
use coreplan_coredns::plugins::log::{self, Log};
use coreplan_coredns::plugins::remote_zones::RemoteZones;
use coreplan_coredns::plugins::template::Template;
use coreplan_coredns::server::{Act, Block};
use coreplan_coredns::setup::OptionUse;
use coreplan_syntax::{Edit, Span, Token};

use super::evidence::{MAX_TRIALS, Trial, names, shown};
use super::reading::{respell, settings, stanzas, zone_words};
use super::{Check, Rule};
use crate::finding::{Safety, Severity};
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "plugin-arguments",
    severity: Severity::Error,
    summary: "A plugin refuses its arguments.",
    explanation: "Each plugin's arguments and options are checked as the chosen release checks them. It is a warning \
        where they load, but are split or joined against the evident intent: a `template` record or `log` format \
        without its quotes, a `template` record that cannot be made, several zones in one word, or a `route53` zone \
        without its final dot.",
    cure: "`coreplan explain PLUGIN` shows what the plugin takes.",
    example: "
. {
    forward . 10.0.0.53 {
        max_fails often # fires
    }
}
",
    check: Check::IfItStarts(check),
};

fn check(loaded: &Loaded) -> Vec<Problem> {
    let templates = stanzas(loaded).filter(|(instance, _)| instance.spec.name == "template");
    let records = templates
        .flat_map(|(_, stanza)| &stanza.options)
        .filter_map(|option| split_record(loaded, option));
    let formats = settings::<Log>(loaded)
        .flat_map(|(_, log)| &log.rules)
        .filter_map(|rule| split_format(loaded, rule));
    let zones = zone_words(loaded).filter_map(|(.., word)| joined_zones(loaded, word));
    let unmade = loaded.servers.blocks.iter().flat_map(|block| {
        names::templates_of(block)
            .iter()
            .take(MAX_TRIALS)
            .filter_map(move |template| unmade_record(loaded, block, template))
    });
    let problems = records
        .chain(unmade)
        .chain(formats)
        .chain(zones)
        .chain(relative_zones(loaded));
    problems
        .map(|problem| problem.severity(Severity::Warning))
        .collect()
}

/// CoreDNS parses a template's record only when a query asks for it.
fn unmade_record(loaded: &Loaded, block: &Block, template: &Template) -> Option<Problem> {
    // What a record takes from parts of the name, or from the client, may fail for a made-up query alone.
    let is_plain = |action: &str| {
        let field = action
            .split("}}")
            .next()
            .and_then(|inside| inside.trim().strip_prefix('.'));
        field.is_some_and(|field| {
            field != "Remote" && field.bytes().all(|byte| byte.is_ascii_alphabetic())
        })
    };
    let name = names::of_template(template).into_iter().next()?;
    let trial = Trial::inside(loaded, block, &name, names::type_for(template))?;
    let step = trial.end().filter(|step| step.act == Act::Failed)?;
    let word = template
        .records()
        .map(|record| &record.word)
        .find(|word| Some(word.span) == step.span)?;
    if !word.is_quoted() || !word.text.split("{{").skip(1).all(is_plain) {
        return None;
    }
    let message = format!(
        "this record cannot be made, so {} gets {}",
        shown(&name),
        trial.failure()
    );
    let help = "write it as in a zone file, such as \"{{ .Name }} 60 IN A 10.0.0.9\"; the query shows what fails";
    Some(
        Problem::new(word.span, message)
            .help(help)
            .witness(&trial.probe),
    )
}

fn split_record(loaded: &Loaded, option: &OptionUse) -> Option<Problem> {
    let is_piece = |word: &Token| !word.is_quoted() && word.unknown.is_none();
    let is_split = matches!(option.spec.name, "answer" | "additional" | "authority")
        && option.args.len() > 1
        && option.args.iter().any(is_piece);
    if !is_split {
        return None;
    }
    let message = format!(
        "each word of this `{}` is read as a whole record, so its queries fail",
        option.name
    );
    let span = option.args[0].span.to(option.span());
    Some(quote(
        Problem::new(span, message),
        loaded,
        span,
        "",
        "put the whole record in double quotes",
    ))
}

fn split_format(loaded: &Loaded, rule: &log::Rule) -> Option<Problem> {
    let at = rule
        .names
        .iter()
        .position(|word| word.unknown.is_none() && word.text.contains('{'))?;
    let span = rule.names[at].span.to(rule.span);
    let (effect, zone, help) = match at {
        0 => (
            "no query is logged",
            ". ",
            "write the zone, and then the whole format in double quotes",
        ),
        _ => (
            "it is left out of the log",
            "",
            "put the whole format in double quotes",
        ),
    };
    let message = format!(
        "`log` takes `{}` for a zone, not for its format, so {effect}",
        rule.names[at]
    );
    Some(quote(Problem::new(span, message), loaded, span, zone, help))
}

/// Makes one word of those at `span`, and puts `before` ahead of it.
fn quote(problem: Problem, loaded: &Loaded, span: Span, before: &str, title: &str) -> Problem {
    let written = loaded.servers.sources.slice(span);
    let words = written
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .unwrap_or(written);
    if words.contains(['"', '\\']) {
        problem.help(title)
    } else {
        problem.fix(
            title,
            Safety::Unsafe,
            span.source,
            [Edit::new(span.range(), format!("{before}\"{words}\""))],
        )
    }
}

fn joined_zones(loaded: &Loaded, word: &Token) -> Option<Problem> {
    let zones: Vec<&str> = word
        .text
        .split([' ', '\t', ','])
        .filter(|zone| !zone.is_empty())
        .collect();
    if zones.is_empty() || zones == [&word.text] {
        return None;
    }
    let cause = if word.text.contains(',') {
        "comma"
    } else {
        "space"
    };
    let message = format!("`{word}` is read as one zone, {cause} included, which matches no query");
    Some(respell(
        Problem::new(word.span, message),
        loaded,
        word.span,
        &zones.join(" "),
    ))
}

fn relative_zones(loaded: &Loaded) -> impl Iterator<Item = Problem> {
    let route53 = loaded
        .servers
        .blocks
        .iter()
        .filter_map(|block| block.instance("route53"));
    let stores = route53
        .filter(|instance| instance.gap.is_none())
        .filter_map(|instance| (&*instance.plugin as &dyn std::any::Any).downcast_ref());
    let zones = stores
        .flat_map(|remote: &RemoteZones| &remote.stores)
        .flat_map(|store| &store.zones.0);
    zones.filter(|zone| zone.name.is_empty()).map(|zone| {
        let problem = Problem::new(
            zone.span,
            "`route53` matches no query to a zone that lacks its final dot",
        );
        respell(
            problem,
            loaded,
            zone.span,
            &loaded
                .servers
                .sources
                .slice(zone.span)
                .replacen(':', ".:", 1),
        )
    })
}
