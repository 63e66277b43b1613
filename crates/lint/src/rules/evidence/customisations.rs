//! The names that a block gives an answer of its own, or a route of their own.

use coreplan_coredns::dns::{RecordType, name};
use coreplan_coredns::plugins::rewrite::Match;
use coreplan_coredns::server::Block;
use coreplan_syntax::Span;

use super::claims::{self, Listed};
use super::{MAX_TRIALS, Trial, names};

/// A query that stands for what one line was written for.
pub struct Customisation<'a> {
    pub plugin: &'static str,
    pub span: Span,
    pub name: String,
    pub kind: RecordType,
    /// Where the name was made up: the text of the test that it passes.
    test: Option<&'a str>,
}

impl Customisation<'_> {
    /// What the line is, for a message.
    pub fn noun(&self) -> &'static str {
        match self.plugin {
            "hosts" => "`hosts` entry",
            "rewrite" => "`rewrite`",
            "template" => "`template`",
            "forward" => "`forward`",
            _ => "record",
        }
    }

    /// Whether the line itself puts the name in `zone`, and not the way in which the name was made up.
    pub fn is_written_in(&self, zone: &str) -> bool {
        let spells = |test: &str| {
            test.replace(['\\', '[', ']'], "")
                .contains(super::shown(zone))
        };
        name::is_in(&self.name, zone) && self.test.is_none_or(spells)
    }

    /// Whether its plugin dealt with `trial`.
    pub fn is_kind_used_by(&self, trial: &Trial) -> bool {
        if self.plugin == "rewrite" {
            trial.rewrites().next().is_some()
        } else {
            trial.ends_in(self.plugin)
        }
    }
}

impl From<Listed<'_>> for Customisation<'_> {
    fn from(
        Listed {
            plugin,
            name,
            kind,
            span,
        }: Listed,
    ) -> Self {
        Self {
            plugin,
            span,
            name: name.into(),
            kind,
            test: None,
        }
    }
}

/// The customisations that name rewrites, templates and `hosts` entries make.
pub fn customised(block: &Block) -> impl Iterator<Item = Customisation<'_>> {
    let rewrites = names::rules_of(block).iter().filter_map(move |rule| {
        let test = match &rule.rename()?.mapping.from {
            Match::Regex(_, written) => written,
            other => other.literal(),
        };
        let name = names::matching(rule, block).into_iter().next()?;
        Some(Customisation {
            plugin: "rewrite",
            span: rule.span,
            kind: names::usual_type(&name),
            name,
            test: Some(test),
        })
    });
    let templates = names::templates_of(block)
        .iter()
        .take(MAX_TRIALS)
        .filter_map(|template| {
            let name = names::of_template(template).into_iter().next()?;
            let zone = template.zones.longest(&name).map(|zone| zone.name.as_str());
            let pattern = template
                .patterns
                .first()
                .map(|pattern| pattern.word.text.as_str());
            let test = pattern
                .filter(|pattern| {
                    zone.is_some_and(|zone| zone == "." || pattern.len() > zone.len())
                })
                .or(zone);
            Some(Customisation {
                plugin: "template",
                span: template.span,
                name,
                kind: names::type_for(template),
                test,
            })
        });
    rewrites
        .chain(templates)
        .chain(claims::entries(block).map(Customisation::from))
}

/// Every customisation: those of [`customised`], the records of zone files, and a name for each zone of each `forward`.
pub fn all(block: &Block) -> impl Iterator<Item = Customisation<'_>> {
    let routes = claims::of(block)
        .into_iter()
        .filter(|claim| claim.plugin() == "forward")
        .take(MAX_TRIALS);
    let routed = routes.flat_map(move |claim| {
        let names = claim
            .zones_in(block)
            .into_iter()
            .filter_map(|zone| names::fresh(zone).into_iter().next());
        let span = claim.span;
        names.map(move |name| Customisation {
            plugin: "forward",
            span,
            kind: names::usual_type(&name),
            name,
            test: None,
        })
    });
    customised(block)
        .chain(claims::records(block).map(Customisation::from))
        .chain(routed)
}
