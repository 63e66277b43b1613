//! The Terraform functions that configurations are put together with.

use std::sync::Arc;

use hcl_edit::expr::FuncCall;

use super::LARGEST_TEXT;
use super::evaluate::Context;
use super::string::Quoting;
use crate::document::{Node, Value};
use crate::text::{Builder, Located, Verbatim};

const WIDEST_INDENT: usize = 256;

impl Context<'_> {
    pub(super) fn call(&self, call: &FuncCall, here: &Node) -> Option<Node> {
        let name = Some(call.name.name.as_str())
            .filter(|_| !call.name.is_namespaced() && !call.args.expand_final())?;
        let argument = |at: usize| Some(self.evaluate(call.args.get(at)?));
        let all = || call.args.iter().map(|argument| self.evaluate(argument));
        let text = |text: Located| here.with_value(Value::Text(text));
        match name {
            // Whatever reads an encoded document takes the value itself as well.
            "jsonencode" | "yamlencode" => argument(0).filter(|value| value.as_str().is_none()),
            "jsondecode" | "yamldecode" => argument(0)?.documents().ok()?.into_iter().next(),
            "tolist" | "tomap" | "tostring" | "sensitive" | "nonsensitive" => argument(0),
            "chomp" => Some(text(trimmed(
                &argument(0)?.located()?,
                |text| text.trim_end_matches(['\r', '\n']),
                false,
            ))),
            "trimspace" => Some(text(trimmed(&argument(0)?.located()?, str::trim_end, true))),
            "file" => self.module.file(argument(0)?.as_str()?).map(text),
            "templatefile" => {
                let arguments = Self {
                    is_in_string: true,
                    ..*self
                }
                .evaluate(call.args.get(1)?);
                self.template(&self.module.file(argument(0)?.as_str()?)?, &arguments)
                    .map(text)
            }
            "concat" => Some(here.made_list(all().flat_map(|list| match &list.value {
                Value::List(items) => items.to_vec(),
                _ => vec![list],
            }))),
            "merge" => {
                let entries = all().flat_map(|map| match map.is_unknown() {
                    true => vec![(map.clone(), map)],
                    false => map.entries().to_vec(),
                });
                Some(here.with_value(Value::Map(entries.collect())))
            }
            "join" => self.join(&argument(0)?, &argument(1)?).map(text),
            "indent" => {
                let width = argument(0)?
                    .as_str()?
                    .parse()
                    .ok()
                    .filter(|width| *width <= WIDEST_INDENT)?;
                self.indent(
                    width,
                    &argument(1).filter(|value| !value.is_unknown())?.located()?,
                )
                .map(text)
            }
            _ => None,
        }
    }

    fn template(&self, source: &Located, arguments: &Node) -> Option<Located> {
        let template = hcl_edit::parser::parse_template(
            Some(source.content()).filter(|content| content.len() <= LARGEST_TEXT)?,
        )
        .ok()?;
        let context = Context {
            source,
            arguments: Some(arguments),
            ..*self
        };
        context.string(0..source.content().len(), Quoting::Lines, template.iter())
    }

    fn join(&self, separator: &Node, list: &Node) -> Option<Located> {
        let separator = separator
            .as_str()
            .filter(|_| !separator.is_unknown() && !list.items().is_empty())?;
        let mut builder = Builder::default();
        for (at, item) in list.items().iter().enumerate() {
            let item = item
                .located()
                .filter(|_| self.module.spend(separator.len() / 64))?;
            builder.glue(if at > 0 { separator } else { "" });
            builder.copy(&item, 0..item.content().len());
        }
        Some(builder.finish(Arc::new(Verbatim)))
    }

    fn indent(&self, width: usize, text: &Located) -> Option<Located> {
        let mut builder = Builder::default();
        let mut start = 0;
        for line in text.content().split_inclusive('\n') {
            builder.copy(text, start..start + line.len());
            start += line.len();
            if line.ends_with('\n') && text.text().hole_in(&(start - 1..start)).is_none() {
                builder.glue(&" ".repeat(width));
            }
            self.module.spend(1 + width / 64).then_some(())?;
        }
        Some(builder.finish(Arc::new(Verbatim)))
    }
}

fn trimmed(text: &Located, trim_end: fn(&str) -> &str, trims_start: bool) -> Located {
    let kept = trim_end(text.content());
    let start = if trims_start {
        kept.len() - kept.trim_start().len()
    } else {
        0
    };
    let mut builder = Builder::default();
    builder.copy(text, start..kept.len());
    builder.finish(Arc::new(Verbatim))
}
