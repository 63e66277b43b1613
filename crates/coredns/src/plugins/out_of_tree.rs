//! A plugin that is not part of CoreDNS, run from its description.
//!
//! Its answers are not modelled. Its place in the order and its zones tell which queries it could take, and only those
//! are unknown.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use coreplan_syntax::{Diagnostic, Directive, Gap, Need, Span, Token};

use crate::dns::{ResponseCode, codes};
use crate::plugin::{Matcher, Plain, Plugin, Role};
use crate::release::Release;
use crate::server::{Act, Block, Exchange, Instance, Next, Request, Served, Servers};
use crate::setup::Stanza;
use crate::spec::{Input, PluginSpec, Repeat};
use crate::suggest::nearest;
use crate::world::{Effect, ExternalPlugin, ZoneWords};
use crate::zones::{self, Zone, Zones};

#[derive(Debug)]
pub struct OutOfTree {
    pub description: Arc<ExternalPlugin>,
    uses: Vec<Use>,
}

/// One directive.
#[derive(Debug)]
struct Use {
    span: Span,
    zones: Zones,
    /// The response codes that its line names.
    codes: Vec<ResponseCode>,
}

/// The table of a plugin with this name. Traces name plugins for the life of the program, so each is made once and kept.
fn spec(name: &str) -> &'static PluginSpec {
    static SPECS: Mutex<BTreeMap<String, &'static PluginSpec>> = Mutex::new(BTreeMap::new());
    const INPUTS: &[Input] = &[Input::Cluster, Input::UpstreamReply];
    let mut specs = SPECS.lock().unwrap_or_else(PoisonError::into_inner);
    specs.entry(name.into()).or_insert_with(|| {
        Box::leak(Box::new(PluginSpec {
            summary: "A plugin that is published apart from CoreDNS.",
            repeat: Repeat::Merged,
            ..PluginSpec::new(name.to_string().leak(), INPUTS, |_| {
                Box::new(Plain(Role::Backend))
            })
        }))
    })
}

/// Sets up one described plugin from all its `directives` in `block`.
pub(crate) fn instance(
    description: &Arc<ExternalPlugin>,
    directives: &[&Directive],
    block: &Block,
    release: Release,
) -> Instance {
    let mut stanzas = Vec::new();
    let mut uses = Vec::new();
    let mut gap = None;
    for directive in directives {
        let stanza = stanza(directive);
        let zone_words = match description.zones {
            ZoneWords::None => &[][..],
            ZoneWords::All => &stanza.args,
            ZoneWords::First => stanza.args.get(..1).unwrap_or_default(),
        };
        let deciding = if description.effect == Effect::Retries {
            &stanza.args
        } else {
            zone_words
        };
        gap = gap.or_else(|| {
            deciding.iter().find_map(|word| {
                Some(Gap {
                    span: word.span,
                    need: word.unknown.clone()?,
                })
            })
        });
        let names = stanza.args.iter().flat_map(|word| word.text.split(','));
        let codes = names
            .filter_map(|name| codes::rcode(&name.to_uppercase()))
            .collect();
        let zones = match description.zones {
            ZoneWords::None => Zones(vec![Zone {
                name: ".".into(),
                span: stanza.head(),
            }]),
            ZoneWords::All | ZoneWords::First => zones_of(zone_words, block, release),
        };
        uses.push(Use {
            span: stanza.head(),
            zones,
            codes,
        });
        stanzas.push(stanza);
    }
    Instance {
        spec: spec(&description.name),
        plugin: Box::new(OutOfTree {
            description: description.clone(),
            uses,
        }),
        stanzas,
        gap,
    }
}

fn stanza(directive: &Directive) -> Stanza {
    let name = directive.name();
    let rest = &directive.tokens[1..];
    let args = rest
        .iter()
        .take_while(|word| word.shares_line_with(name) && !word.is("{"));
    Stanza {
        name: name.clone(),
        args: args.cloned().collect(),
        span: name.span.to(rest.last().unwrap_or(name).span),
        is_read: true,
        ..Stanza::default()
    }
}

/// The zones that `words` name or, if there are no words, those of the block.
fn zones_of(words: &[Token], block: &Block, release: Release) -> Zones {
    let mut zones = Vec::new();
    for word in words {
        let names = zones::normalize(&word.text, release).into_iter();
        zones.extend(names.map(|name| Zone {
            name,
            span: word.span,
        }));
    }
    if words.is_empty() {
        zones.extend(block.keys.iter().map(|key| Zone {
            name: key.zone.to_lowercase(),
            span: key.span,
        }));
    }
    Zones(zones)
}

/// Notes each option that the description lacks. The plugin's own version is not known, so none is an error.
pub(crate) fn unknown_options(
    description: &ExternalPlugin,
    directive: &Directive,
) -> Vec<Diagnostic> {
    let Some(options) = &description.options else {
        return Vec::new();
    };
    let mut notes = Vec::new();
    for pair in directive.tokens.windows(2) {
        let word = &pair[1];
        let starts_line =
            !word.shares_line_with(&pair[0]) && word.text.starts_with(char::is_alphabetic);
        if !starts_line || word.unknown.is_some() || options.contains(&word.text) {
            continue;
        }
        let need = Need::remote(format!(
            "whether your build of `{}` has an option `{word}`",
            description.name
        ));
        let mut note = Diagnostic::unchecked(word.span, &need);
        note.help = nearest(&word.text, options.iter().map(String::as_str))
            .map(|meant| format!("did you mean `{meant}`?"));
        notes.push(note);
    }
    notes
}

impl OutOfTree {
    fn need(&self, request: &Request) -> Need {
        Need::remote(format!(
            "what the out-of-tree `{}` does for {}",
            self.description.name,
            request.name()
        ))
    }

    fn retry<'a>(
        &self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        let response = next.serve(exchange, request)?;
        let code = response
            .written
            .as_ref()
            .map_or(response.code, |reply| reply.metadata.response_code);
        if let Some(taken) = self.uses.iter().find(|line| line.codes.contains(&code)) {
            return Err(exchange.unknown(taken.span, &self.need(request)));
        }
        for line in &self.uses {
            exchange.step(
                Act::Passed,
                line.span,
                "it asks other servers only after a response code that it names",
            );
        }
        Ok(response)
    }
}

impl Plugin for OutOfTree {
    fn role(&self) -> Role {
        match self.description.effect {
            Effect::Answers => Role::Backend,
            Effect::Retries => Role::Filter,
            Effect::Observes => Role::Observer,
        }
    }

    fn serve<'a>(
        &'a self,
        exchange: &mut Exchange<'a>,
        request: &mut Request,
        next: Next<'a>,
    ) -> Served {
        match self.description.effect {
            Effect::Observes => next.serve(exchange, request),
            Effect::Retries => self.retry(exchange, request, next),
            Effect::Answers => {
                for line in &self.uses {
                    if line.zones.covers(request.name()) {
                        return Err(exchange.unknown(line.span, &self.need(request)));
                    }
                    exchange.step(Act::Skipped, line.span, "not in its zones");
                }
                next.serve(exchange, request)
            }
        }
    }

    fn matchers(&self, _: &Servers, found: &mut dyn FnMut(Matcher, Span)) {
        for line in &self.uses {
            line.zones.matchers(found);
        }
    }
}
