//! What decides a value that is unknown, so that `diff` can tell whether it may have changed.
//!
//! The basis of an expression is its own text, with the value of each reference and each file in
//! it. An unknown value among those brings its own basis, so the whole chain is covered.

use std::ops::Range;

use coreplan_syntax::Need;
use hcl_edit::Span;
use hcl_edit::expr::{Expression, FuncCall, Traversal};
use hcl_edit::template::ForTemplateExpr;
use hcl_edit::visit::{self, Visit};

use super::evaluate::Context;
use crate::rendering::{fingerprint, words};

/// What a value needs that is decided by something with this fingerprint.
pub(super) fn need(basis: u64) -> Need {
    let flag = "terraform show -json PLAN | coreplan check -";
    Need::new("the value of this expression", flag).based_on(&format!("{basis:x}"))
}

pub(super) struct Inputs<'a> {
    context: &'a Context<'a>,
    fingerprints: Vec<u64>,
}

impl Context<'_> {
    /// What the code at `span` needs. `walk` visits its tree.
    pub(super) fn need_of(
        &self,
        span: Option<Range<usize>>,
        walk: impl FnOnce(&mut Inputs),
    ) -> Need {
        let written = &self.source.content()[span.unwrap_or_default()];
        let mut inputs = Inputs {
            context: self,
            fingerprints: Vec::new(),
        };
        if self.run.spend(written.len() / 64) {
            walk(&mut inputs);
        }
        need(fingerprint((words(written), inputs.fingerprints)))
    }

    pub(super) fn need_of_expression(&self, expression: &Expression) -> Need {
        self.need_of(expression.span(), |inputs| inputs.visit_expr(expression))
    }
}

impl Visit for Inputs<'_> {
    /// The library's walk leaves out the collection.
    fn visit_for_template_expr(&mut self, head: &ForTemplateExpr) {
        self.visit_expr(&head.collection_expr);
        self.visit_template(&head.template);
    }

    fn visit_expr(&mut self, expression: &Expression) {
        match expression.as_variable() {
            Some(name) => {
                let bound = self.context.bindings.get(name.as_str());
                self.fingerprints
                    .extend(bound.map(|value| value.fingerprint));
            }
            None => visit::visit_expr(self, expression),
        }
    }

    fn visit_traversal(&mut self, traversal: &Traversal) {
        match self.context.narrowest(traversal) {
            Some(fingerprint) => self.fingerprints.push(fingerprint),
            None => self.visit_expr(&traversal.expr),
        }
        for operator in &traversal.operators {
            self.visit_traversal_operator(operator);
        }
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        let name = call.name.name.as_str();
        if name.starts_with("file") || name == "templatefile" {
            let path = call.args.get(0).map(|path| self.context.value(path));
            let text = path.and_then(|path| self.context.run.file(path.string().ok()?));
            self.fingerprints
                .extend(text.map(|text| fingerprint(words(text.content()))));
        }
        visit::visit_func_call(self, call);
    }
}
