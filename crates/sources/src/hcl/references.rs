//! The named values of a module: variables, locals, resources and the outputs of other modules.

use std::rc::Rc;

use coreplan_syntax::Need;
use hcl_edit::expr::{Traversal, TraversalOperator};
use hcl_edit::{Decorated, Span};

use super::basis::need;
use super::blocks::gathered;
use super::datum::{Datum, Entry, Outcome, Shape, Stop};
use super::evaluate::Context;
use super::module::{Assignment, Declaration};
use super::run::Instance;
use crate::document::Node;
use crate::rendering::{fingerprint, words};

type Steps<'a> = &'a [Decorated<TraversalOperator>];

/// Arguments that decide no other attribute of a resource.
const LABELS: &[&str] = &["tags", "labels", "annotations", "description", "timeouts"];

impl Context<'_> {
    pub(super) fn traverse(&self, traversal: &Traversal, here: &Node) -> Outcome {
        let (start, steps) = self.start(traversal, here);
        self.follow(start?, steps, here)
    }

    /// The value that a traversal starts from, and the steps that are left.
    fn start<'t>(&self, traversal: &'t Traversal, here: &Node) -> (Outcome, Steps<'t>) {
        let steps = &traversal.operators[..];
        let space = traversal.expr.as_variable().map(|name| name.as_str());
        let Some(space) = space.filter(|name| self.bindings.get(name).is_none()) else {
            return (self.evaluate(&traversal.expr), steps);
        };
        let names: Vec<&str> = steps
            .iter()
            .map_while(|step| attribute_name(step))
            .collect();
        let (start, taken) = match (space, &names[..]) {
            ("var", [name, ..]) => (self.variable(name), 1),
            ("local", [name, ..]) => (self.local(name), 1),
            ("path", ["module", ..]) => (Ok(Datum::computed(here, &self.instance.path)), 1),
            ("path", ["root" | "cwd", ..]) => (Ok(Datum::computed(here, ".")), 1),
            ("data", ["template_file", name, "rendered", ..]) => {
                (self.template_file(name, here), 3)
            }
            ("data", [kind, name, ..]) => (self.resource(&format!("data.{kind}.{name}")), 2),
            ("module", [name, rest @ ..]) => match self.called(name, rest.first().copied(), here) {
                Some(outputs) => (outputs, 1),
                None => (self.resource(&format!("module.{name}")), 1),
            },
            (_, [name, ..]) => (self.resource(&format!("{space}.{name}")), 1),
            _ => (Err(Stop::Unknown), 0),
        };
        (start, &steps[taken..])
    }

    fn follow(&self, mut value: Datum, mut steps: Steps, here: &Node) -> Outcome {
        while let Some((step, rest)) = steps.split_first() {
            let covered = match step.value() {
                TraversalOperator::FullSplat(_) => rest.len(),
                TraversalOperator::AttrSplat(_) => {
                    rest.iter().map_while(|step| attribute_name(step)).count()
                }
                _ => {
                    value = value.get(&self.key(step)?)?;
                    steps = rest;
                    continue;
                }
            };
            let items = match &value.shape {
                _ if value.is_null() => &[],
                Shape::Primitive | Shape::Map(_) | Shape::Block(_) => std::slice::from_ref(&value),
                _ => value.items()?,
            };
            let results = items
                .iter()
                .map(|item| self.follow(item.clone(), &rest[..covered], here));
            value = Datum::list(here, results.collect::<Outcome<Vec<_>>>()?);
            steps = &rest[covered..];
        }
        Ok(value)
    }

    fn key(&self, step: &TraversalOperator) -> Outcome<String> {
        match step {
            TraversalOperator::GetAttr(name) => Ok(name.as_str().into()),
            TraversalOperator::LegacyIndex(index) => Ok(index.value().to_string()),
            TraversalOperator::Index(index) => Ok(self.evaluate(index)?.string()?.into()),
            _ => Err(Stop::Unknown),
        }
    }

    /// The fingerprint of the smallest value that decides a reference. It is `None` if the
    /// traversal starts from no name.
    pub(super) fn narrowest(&self, traversal: &Traversal) -> Option<u64> {
        traversal.expr.as_variable()?;
        let (start, steps) = self.start(traversal, &self.here(traversal.expr.span()));
        let Ok(mut value) = start else {
            return Some(self.instance.module.unparsed);
        };
        for step in steps {
            let Ok(key) = self.key(step) else { break };
            match (value.get(&key), &value.shape) {
                (Ok(inner), _) => value = inner,
                (Err(_), Shape::Block(arguments)) => return Some(deciding(arguments, &key)),
                (Err(_), _) => break,
            }
        }
        Some(value.fingerprint)
    }

    /// The value of a name, which is worked out once. A name that depends on itself is unknown.
    fn remembered(&self, name: &str, work: impl FnOnce() -> Outcome) -> Outcome {
        if let Some(known) = self.instance.known.borrow().get(name) {
            return known.clone().unwrap_or(Err(Stop::Unknown));
        }
        self.instance.known.borrow_mut().insert(name.into(), None);
        // The value is kept for every user, so a `try` around this one must not bear on it.
        let was_trying = self.run.is_trying.replace(false);
        let value = work();
        self.run.is_trying.set(was_trying);
        self.instance
            .known
            .borrow_mut()
            .insert(name.into(), Some(value.clone()));
        value
    }

    pub(super) fn local(&self, name: &str) -> Outcome {
        let (source, local) = self.instance.module.locals.get(name).ok_or(Stop::Unknown)?;
        self.remembered(&format!("local.{name}"), || {
            Ok(self.run.context(&self.instance, source).value(&local.value))
        })
    }

    pub(super) fn variable(&self, name: &str) -> Outcome {
        let full_name = format!("var.{name}");
        self.remembered(&full_name, || {
            let declaration = self.instance.module.declaration(&full_name);
            let context = self.run.context(
                &self.instance,
                declaration.map_or(&self.source, |own| &own.source),
            );
            let argument = |name| declaration?.argument(name);
            let here = context.here(declaration.and_then(|own| own.block.ident.span()));
            let is_nullable = argument("nullable").and_then(|value| value.as_bool()) != Some(false);
            let given = self
                .given(name, &here)
                .filter(|value| is_nullable || !value.is_null());
            // In a module that others call, a blank default is often a gap that they must fill.
            let is_blank = |value: &Datum| {
                value.string() == Ok("")
                    && self.instance.caller.is_none()
                    && self.run.has_only_defaults()
            };
            let default = || {
                argument("default")
                    .map(|value| context.value(value))
                    .filter(|value| !is_blank(value))
            };
            Ok(match (given.or_else(default), argument("type")) {
                (Some(value), Some(constraint)) => context.convert(&value, constraint),
                (Some(value), None) => value,
                (None, _) => {
                    let need = Need::placeholder(format!("the value of `{full_name}`"), name);
                    let basis = fingerprint((
                        name,
                        argument("default").is_some(),
                        self.instance.module.unparsed,
                    ));
                    Datum::unknown(&here, need.based_on(&format!("{basis:x}")))
                }
            })
        })
    }

    /// What the calling module, a flag or a file of values sets a variable to.
    fn given(&self, name: &str, here: &Node) -> Option<Datum> {
        if let Some(caller) = &self.instance.caller {
            let call = caller.instance.module.declaration(&caller.name)?;
            let context = self.run.context(&caller.instance, &call.source);
            return Some(
                context
                    .with(&caller.repetition.bindings)
                    .value(call.argument(name)?),
            );
        }
        if let Some(flag) = self.run.flags.get(name) {
            return Some(Datum::computed(here, flag));
        }
        self.run.values.iter().rev().find_map(|file| {
            Some(match file.assignments.get(name)? {
                Assignment::Hcl(value) => {
                    self.run.context(&self.instance, &file.source).value(value)
                }
                Assignment::Json(value) => Datum::of_node(value),
            })
        })
    }

    /// The arguments of a resource, a data source or a module that is not in the repository.
    fn resource(&self, name: &str) -> Outcome {
        let declaration = self
            .instance
            .module
            .declaration(name)
            .ok_or(Stop::Unknown)?;
        self.remembered(name, || {
            let context = self.run.context(&self.instance, &declaration.source);
            let block = &declaration.block;
            let repetitions = context.repetitions(block);
            let instances = repetitions
                .iter()
                .map(|own| (own, context.with(&own.bindings).block(block)));
            Ok(gathered(
                &context.here(block.ident.span()),
                block,
                instances,
            ))
        })
    }

    /// The outputs of a module of the repository. Two modules may use each other's outputs, so
    /// only the one that is `wanted` is worked out where that is known.
    fn called(&self, name: &str, wanted: Option<&str>, here: &Node) -> Option<Outcome> {
        let call = self
            .instance
            .module
            .declaration(&format!("module.{name}"))?;
        let children = self.run.children(&self.instance, call)?;
        let instances = children.iter().filter_map(|child| {
            let repetition = &child.caller.as_ref()?.repetition;
            let wanted = if repetition.key.is_none() {
                wanted
            } else {
                None
            };
            Some((repetition, self.outputs(child, wanted, here)))
        });
        Some(Ok(gathered(here, &call.block, instances)))
    }

    fn outputs(&self, child: &Rc<Instance>, wanted: Option<&str>, here: &Node) -> Datum {
        let output = |declaration: &Declaration| {
            let [block, name] = &declaration.head[..] else {
                return None;
            };
            if block != "output" || wanted.is_some_and(|wanted| wanted != name) {
                return None;
            }
            let context = self.run.context(child, &declaration.source);
            let expression = declaration.argument("value")?;
            let value = context.remembered(&declaration.name(), || Ok(context.value(expression)));
            let cyclic = || Datum::unknown(here, need(fingerprint(words(declaration.written()))));
            Some(Entry::named(name, value.unwrap_or_else(|_| cyclic())))
        };
        Datum::map(here, child.module.declarations.iter().filter_map(output))
    }

    /// The data source that rendered templates before there was `templatefile`.
    fn template_file(&self, name: &str, here: &Node) -> Outcome {
        let source = self.resource(&format!("data.template_file.{name}"))?;
        let variables = source.get("vars").unwrap_or_else(|_| Datum::map(here, []));
        let rendered = source
            .get("template")
            .and_then(|template| self.render_file(&template.known()?.located()?, &variables));
        Ok(rendered.map_or_else(
            |_| Datum::unknown(here, need(source.fingerprint)),
            |text| Datum::text(here, text),
        ))
    }
}

fn attribute_name(step: &TraversalOperator) -> Option<&str> {
    match step {
        TraversalOperator::GetAttr(name) => Some(name.as_str()),
        _ => None,
    }
}

/// A fingerprint of the arguments that may decide an attribute which the provider computes.
fn deciding(arguments: &[Entry], attribute: &str) -> u64 {
    let last_word = |name: &str| name.rsplit('_').next().unwrap_or_default().to_string();
    let is_identity = ["id", "arn", "name"].contains(&last_word(attribute).as_str());
    let decides = |argument: &&Entry| {
        let name = argument.key.string().unwrap_or_default();
        if is_identity {
            ["name", "cluster_name", "name_prefix", "source"].contains(&name)
        } else {
            !LABELS.contains(&last_word(name).as_str())
        }
    };
    let mut parts: Vec<_> = arguments
        .iter()
        .filter(decides)
        .map(|argument| (argument.key.fingerprint, argument.value.fingerprint))
        .collect();
    parts.sort_unstable();
    fingerprint(parts)
}
