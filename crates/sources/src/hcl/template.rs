//! Renders the interpolations and directives of a string, a heredoc or a template file.
//!
//! This takes two steps, and an edit is written back through both. The first undoes the quoting
//! and leaves the tags as they are written. The second copies from that text what the tags choose.

use std::ops::Range;

use coreplan_syntax::Need;
use coreplan_syntax::edit::indentation;
use hcl_edit::Span;
use hcl_edit::template::{Directive, Element, ForTemplateExpr, Template};
use hcl_edit::visit::Visit;

use super::LARGEST_TEXT;
use super::datum::{Datum, Outcome, Shape, Stop};
use super::evaluate::{Bindings, Context};
use super::string::{Quoting, Unquoted};
use crate::rendering::Output;
use crate::text::Located;

/// What one element of a template turns out to be.
enum Choice<'a, 't> {
    Literal,
    Value(Located),
    /// The bodies that a directive renders, in order.
    Rounds(Vec<(Context<'a>, &'t Template)>),
    UnknownValue(Need),
    UnknownDirective(Need),
}

impl<'a> Context<'a> {
    /// The quoted string at `range`, which has no tags.
    pub(super) fn literal(&self, range: Range<usize>) -> Outcome<Located> {
        self.charge(range.len())?;
        let literals = [range.clone()];
        Ok(Unquoted::new(&self.source, range, Quoting::Quotes, &literals).text)
    }

    pub(super) fn render(
        &self,
        range: Range<usize>,
        quoting: Quoting,
        template: &Template,
    ) -> Outcome<Located> {
        self.charge(range.len())?;
        let mut literals = Literals::default();
        literals.visit_template(template);
        let unquoted = Unquoted::new(&self.source, range.clone(), quoting, &literals.0);
        if template.iter().all(Element::is_literal) {
            return Ok(unquoted.text);
        }
        let mut output = Output::default();
        output.literal(&unquoted.text, 0..0);
        self.emit(template, &unquoted, &mut output)?;
        output.literal(&unquoted.text, unquoted.range(range.end..range.end));
        Ok(output.finish())
    }

    /// Renders a template that sees nothing but `variables`.
    pub(super) fn render_file(&self, source: &Located, variables: &Datum) -> Outcome<Located> {
        if source.content().len() > LARGEST_TEXT {
            return Err(Stop::Unknown);
        }
        let template =
            hcl_edit::parser::parse_template(source.content()).map_err(|_| Stop::Unknown)?;
        let mut names = Names::default();
        names.visit_template(&template);
        let mut bound = Vec::new();
        for name in names.0 {
            let value = match variables.get(&name) {
                Err(Stop::Unknown) => {
                    Datum::unknown(&variables.node, super::basis::need(variables.fingerprint))
                }
                Err(Stop::Invalid) => continue,
                Ok(value) => value,
            };
            bound.push((name, value));
        }
        let context = Context {
            source: source.clone(),
            bindings: Bindings::default(),
            ..self.clone()
        };
        context
            .with(&bound)
            .render(0..source.content().len(), Quoting::Lines, &template)
    }

    pub(super) fn charge(&self, bytes: usize) -> Outcome<()> {
        self.spend(1 + bytes / 64)
    }

    pub(super) fn spend(&self, steps: usize) -> Outcome<()> {
        if self.run.spend(steps) {
            Ok(())
        } else {
            Err(Stop::Unknown)
        }
    }

    fn emit(&self, template: &Template, unquoted: &Unquoted, output: &mut Output) -> Outcome<()> {
        let choices: Vec<Choice> = template
            .iter()
            .map(|element| self.choice(element))
            .collect();
        let is_unknown_directive =
            |at: usize| matches!(choices.get(at), Some(Choice::UnknownDirective(_)));
        for (at, (element, choice)) in template.iter().zip(&choices).enumerate() {
            let span = element.span().ok_or(Stop::Unknown)?;
            let tag = unquoted.range(span.clone());
            match choice {
                Choice::Literal => {
                    // A directive that stays as it is written keeps the line breaks around it.
                    let stripped = unquoted.stripped(span);
                    let start = if at > 0 && is_unknown_directive(at - 1) {
                        tag.start
                    } else {
                        stripped.start
                    };
                    let end = if is_unknown_directive(at + 1) {
                        tag.end
                    } else {
                        stripped.end
                    };
                    self.charge(tag.len())?;
                    output.literal(&unquoted.text, start..end.max(start));
                }
                Choice::Value(value) => {
                    self.charge(value.content().len())?;
                    output.value(value, &unquoted.text, tag);
                }
                Choice::Rounds(rounds) => {
                    for (round, body) in rounds {
                        round.emit(body, unquoted, output)?;
                    }
                    output.end_region();
                }
                Choice::UnknownValue(need) => output.unknown(&unquoted.text, tag, need.clone()),
                Choice::UnknownDirective(need) => {
                    self.charge(tag.len())?;
                    let padding = padding(output.content(), &unquoted.text.content()[tag.clone()]);
                    output.computed(&padding, &unquoted.text, tag.start..tag.start);
                    output.unknown(&unquoted.text, tag, need.clone());
                }
            }
        }
        Ok(())
    }

    fn choice<'t>(&self, element: &'t Element) -> Choice<'a, 't> {
        match element {
            Element::Literal(_) => Choice::Literal,
            Element::Interpolation(interpolation) => {
                let value = self.value(&interpolation.expr);
                match (&value.shape, value.located()) {
                    (Shape::Unknown(need), _) => Choice::UnknownValue(need.clone()),
                    (_, Ok(text)) => Choice::Value(text),
                    (_, Err(_)) => Choice::UnknownValue(super::basis::need(value.fingerprint)),
                }
            }
            Element::Directive(directive) => self.rounds(directive).map_or_else(
                |_| {
                    Choice::UnknownDirective(
                        self.need_of(element.span(), |inputs| inputs.visit_directive(directive)),
                    )
                },
                Choice::Rounds,
            ),
        }
    }

    fn rounds<'t>(&self, directive: &'t Directive) -> Outcome<Vec<(Context<'a>, &'t Template)>> {
        match directive {
            Directive::If(condition) => {
                let body = if self.value(&condition.if_expr.cond_expr).truth()? {
                    Some(&condition.if_expr.template)
                } else {
                    condition.else_expr.as_ref().map(|other| &other.template)
                };
                Ok(body.into_iter().map(|body| (self.clone(), body)).collect())
            }
            Directive::For(repetition) => {
                let head = &repetition.for_expr;
                let elements = self.value(&head.collection_expr).elements()?;
                if elements.is_open || !self.run.spend(elements.entries.len()) {
                    return Err(Stop::Unknown);
                }
                let key_name = head.key_var.as_ref().map(|name| name.as_str());
                let round = |element| {
                    (
                        self.with_element(key_name, head.value_var.as_str(), element),
                        &head.template,
                    )
                };
                Ok(elements.entries.iter().map(round).collect())
            }
        }
    }
}

/// Directives often stand at the margin. Indented like the lines that they make, they stay inside a YAML value.
fn padding(before: &str, directive: &str) -> String {
    let above = before.trim_end_matches(' ');
    if !above.ends_with('\n') {
        return String::new();
    }
    let is_text = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with("%{");
    let wanted = directive
        .lines()
        .find(is_text)
        .map_or(0, |line| indentation(line, 0).len());
    " ".repeat(wanted.saturating_sub(before.len() - above.len()))
}

/// The spans of a template's literal text, in order, including that inside its directives.
#[derive(Default)]
struct Literals(Vec<Range<usize>>);

impl Visit for Literals {
    fn visit_element(&mut self, element: &Element) {
        match element {
            Element::Literal(_) => self.0.extend(element.span()),
            _ => hcl_edit::visit::visit_element(self, element),
        }
    }

    fn visit_expr(&mut self, _: &hcl_edit::expr::Expression) {}
}

/// The names that a template uses.
#[derive(Default)]
struct Names(std::collections::BTreeSet<String>);

impl Visit for Names {
    /// The library's walk leaves out the collection.
    fn visit_for_template_expr(&mut self, head: &ForTemplateExpr) {
        self.visit_expr(&head.collection_expr);
        self.visit_template(&head.template);
    }

    fn visit_expr(&mut self, expression: &hcl_edit::expr::Expression) {
        self.0.extend(
            expression
                .as_variable()
                .map(|name| name.as_str().to_string()),
        );
        hcl_edit::visit::visit_expr(self, expression);
    }
}
