//! The Terraform functions that configurations are put together with. Any other gives an unknown value.

mod collections;
mod strings;

use std::rc::Rc;

use hcl_edit::expr::FuncCall;

use super::datum::{Datum, Outcome, Primitive, Shape, Stop};
use super::evaluate::Context;
use super::operators::number;
use super::run::MAX_STEPS;
use crate::document::Node;
use crate::rendering::{nth_address, steps_to_copy};

impl Context<'_> {
    pub(super) fn call(&self, call: &FuncCall, here: &Node) -> Outcome {
        let name = call.name.name.as_str();
        if call.name.is_namespaced() && name != "manifest_decode" {
            return Err(Stop::Unknown);
        }
        if matches!(name, "try" | "can") {
            let was_trying = self.run.is_trying.replace(true);
            let first = call
                .args
                .iter()
                .enumerate()
                .find_map(|(at, argument)| Some((at, self.evaluate(argument).ok()?)));
            self.run.is_trying.set(was_trying);
            return match (name, first) {
                ("can", None) => Ok(Datum::scalar(here, false)),
                ("can", Some((_, value))) => value.known().map(|_| Datum::scalar(here, true)),
                (_, None) => Err(Stop::Invalid),
                // What is unknown may yet fail, and then the later arguments count.
                (_, Some((at, value))) if value.is_unknown() && at + 1 < call.args.len() => {
                    Err(Stop::Unknown)
                }
                (_, Some((_, value))) => Ok(value),
            };
        }
        let mut arguments = call
            .args
            .iter()
            .map(|argument| self.evaluate(argument))
            .collect::<Outcome<Vec<_>>>()?;
        if call.args.expand_final() {
            let last = arguments.pop().ok_or(Stop::Unknown)?;
            arguments.extend_from_slice(last.open_items()?);
        }
        self.charge(arguments.iter().map(|argument| argument.size).sum())?;
        // Only these two can take a list of arguments whose length is not known.
        if arguments.iter().any(Datum::is_rest) && !matches!(name, "merge" | "concat") {
            return Err(Stop::Unknown);
        }
        self.apply(name, &arguments, here)
    }

    fn apply(&self, name: &str, arguments: &[Datum], here: &Node) -> Outcome {
        let file = |path: &Datum| self.run.file(path.string()?).ok_or(Stop::Unknown);
        match (name, arguments) {
            ("sensitive" | "nonsensitive" | "tomap", [value]) => Ok(value.clone()),
            ("tostring" | "tonumber" | "tobool" | "tolist" | "toset", [value])
                if value.is_null() =>
            {
                Ok(value.clone())
            }
            ("tostring", [value]) if value.primitive() == Some(Primitive::String) => {
                Ok(value.clone())
            }
            ("tostring", [value]) => Ok(Datum::computed(here, value.string()?)),
            ("tonumber", [value]) => number(here, value.number()?),
            ("tobool", [value]) => Ok(Datum::scalar(here, value.truth()?)),
            ("jsonencode" | "yamlencode", [value]) if value.is_unknown() => Ok(value.clone()),
            ("jsonencode", [value]) if value.primitive().is_some() => Ok(Datum::text(
                here,
                Datum::new(here.clone(), Shape::Json(Rc::new(value.clone()))).located()?,
            )),
            ("jsonencode", [value]) => Ok(Datum::new(
                here.clone(),
                Shape::Json(Rc::new(value.clone())),
            )),
            ("yamlencode", [value]) if value.primitive().is_none() => Ok(Datum::new(
                here.clone(),
                Shape::Yaml(Rc::new(value.clone())),
            )),
            ("jsondecode" | "yamldecode" | "manifest_decode", [text]) => self.decode(text),
            ("file", [path]) => Ok(Datum::text(here, file(path)?)),
            ("fileexists", [path]) => {
                self.run.path(path.string()?).ok_or(Stop::Unknown)?;
                Ok(Datum::scalar(here, file(path).is_ok()))
            }
            ("templatefile", [path, variables]) => Ok(Datum::text(
                here,
                self.render_file(&file(path)?, variables)?,
            )),
            ("min" | "max", [first, others @ ..]) => {
                let pick = if name == "min" { f64::min } else { f64::max };
                let best = others
                    .iter()
                    .try_fold(first.number()?, |best, next| Ok(pick(best, next.number()?)));
                number(here, best?)
            }
            ("floor", [value]) => number(here, value.number()?.floor()),
            ("ceil", [value]) => number(here, value.number()?.ceil()),
            ("cidrhost", [network, index]) => {
                let network = network.string()?.parse().map_err(|_| Stop::Unknown)?;
                let address = nth_address(network, index.integer()?).ok_or(Stop::Invalid)?;
                Ok(Datum::computed(here, &address.to_string()))
            }
            _ => match collections::apply(name, arguments, here) {
                Err(Stop::Unknown) => self.apply_to_strings(name, arguments, here),
                outcome => outcome,
            },
        }
    }

    fn decode(&self, text: &Datum) -> Outcome {
        if let Shape::Json(inner) | Shape::Yaml(inner) = &text.shape {
            return Ok(Datum::clone(inner));
        }
        text.primitive().ok_or(Stop::Unknown)?;
        match &text.node.documents().map_err(|_| Stop::Unknown)?[..] {
            [document] if !document.may_lack_entries() => {
                self.spend(steps_to_copy(document, MAX_STEPS))?;
                Ok(Datum::of_node(document))
            }
            _ => Err(Stop::Unknown),
        }
    }
}
