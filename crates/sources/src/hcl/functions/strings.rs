//! The functions on strings. Those that Corefiles pass through keep their places and their holes.

use coreplan_coredns::Release;
use coreplan_coredns::go::regex::Pattern;

use crate::document::Node;
use crate::hcl::datum::{Datum, Outcome, Shape, Stop};
use crate::hcl::evaluate::Context;
use crate::rendering::patterns::{STEPS_TO_COMPILE, numbered, steps_of_match};
use crate::rendering::{Output, slice};
use crate::text::Located;

impl Context<'_> {
    pub(super) fn apply_to_strings(&self, name: &str, arguments: &[Datum], here: &Node) -> Outcome {
        let text = |text: Located| Ok(Datum::text(here, text));
        let computed = |text: &str| Ok(Datum::computed(here, text));
        let truth = |truth: bool| Ok(Datum::scalar(here, truth));
        match (name, arguments) {
            ("chomp" | "trimspace", [value])
                if matches!(value.shape, Shape::Json(_) | Shape::Yaml(_)) =>
            {
                Ok(value.clone())
            }
            ("chomp", [value]) => text(part(&partly_known(value)?, |text| {
                text.trim_end_matches(['\r', '\n'])
            })),
            ("trimspace", [value]) => text(part(&partly_known(value)?, str::trim)),
            ("trim", [value, cut]) => {
                let cut = cut.string()?;
                text(part(&value.known()?.located()?, |text| {
                    text.trim_matches(|c| cut.contains(c))
                }))
            }
            ("trimprefix", [value, prefix]) => {
                let prefix = prefix.string()?;
                text(part(&value.known()?.located()?, |text| {
                    text.strip_prefix(prefix).unwrap_or(text)
                }))
            }
            ("trimsuffix", [value, suffix]) => {
                let suffix = suffix.string()?;
                text(part(&value.known()?.located()?, |text| {
                    text.strip_suffix(suffix).unwrap_or(text)
                }))
            }
            ("lower", [value]) => computed(&value.string()?.to_lowercase()),
            ("upper", [value]) => computed(&value.string()?.to_uppercase()),
            // Terraform counts what a reader sees as characters, which bytes are only in ASCII.
            ("length", [value]) if value.string()?.is_ascii() => {
                Ok(Datum::scalar(here, value.string()?.len()))
            }
            ("substr", [value, offset, length]) if value.string()?.is_ascii() => {
                let offset = usize::try_from(offset.integer()?).map_err(|_| Stop::Unknown)?;
                let length = usize::try_from(length.integer()?).unwrap_or(usize::MAX);
                computed(
                    &value
                        .string()?
                        .chars()
                        .skip(offset)
                        .take(length)
                        .collect::<String>(),
                )
            }
            ("startswith", [value, prefix]) => truth(value.string()?.starts_with(prefix.string()?)),
            ("endswith", [value, suffix]) => truth(value.string()?.ends_with(suffix.string()?)),
            ("strcontains", [value, inner]) => truth(value.string()?.contains(inner.string()?)),
            ("split", [separator, value]) if !separator.string()?.is_empty() => {
                let whole = value.known()?.located()?;
                let parts = whole.content().split(separator.string()?);
                self.charge(parts.clone().count() * 64)?;
                Ok(Datum::list(
                    here,
                    parts.map(|part| Datum::text(here, inner(&whole, part))),
                ))
            }
            ("join", [separator, all]) => {
                text(self.join(separator.string()?, all.open_items()?, here)?)
            }
            ("indent", [width, value]) => {
                let width = usize::try_from(width.integer()?).map_err(|_| Stop::Unknown)?;
                text(self.indent(width, &partly_known(value)?)?)
            }
            ("replace", [value, pattern, replacement]) => {
                text(self.replace(value, pattern.string()?, replacement, here)?)
            }
            ("format", [format, values @ ..]) => text(self.format(format, values)?),
            ("formatlist", [format, values @ ..]) => self.format_list(format, values, here),
            _ => Err(Stop::Unknown),
        }
    }

    fn join(&self, separator: &str, items: &[Datum], here: &Node) -> Outcome<Located> {
        let mut output = Output::default();
        output.computed("", &here.source, here.range.start..here.range.start);
        for (at, item) in items.iter().enumerate() {
            let text = item.located()?;
            self.charge(separator.len() + text.content().len())?;
            output.glue(if at > 0 { separator } else { "" });
            output.text(&text, &here.source, here.range.clone());
        }
        Ok(output.finish())
    }

    fn indent(&self, width: usize, text: &Located) -> Outcome<Located> {
        let mut output = Output::default();
        let mut start = 0;
        output.literal(text, 0..0);
        for line in text.content().split_inclusive('\n') {
            self.charge(width.saturating_add(line.len()))?;
            output.literal(text, start..start + line.len());
            start += line.len();
            if line.ends_with('\n') && text.text().hole_in(&(start - 1..start)).is_none() {
                output.glue(&" ".repeat(width));
            }
        }
        Ok(output.finish())
    }

    /// A pattern between slashes is a regular expression.
    fn replace(
        &self,
        value: &Datum,
        pattern: &str,
        replacement: &Datum,
        here: &Node,
    ) -> Outcome<Located> {
        let text = partly_known(value)?;
        let mut output = Output::default();
        let mut copied = 0;
        if let Some(expression) = pattern
            .strip_prefix('/')
            .and_then(|rest| rest.strip_suffix('/'))
        {
            self.spend(STEPS_TO_COMPILE)?;
            let expression =
                Pattern::new(expression, Release::newest()).map_err(|_| Stop::Unknown)?;
            value.known()?;
            let replacement = numbered(&expression, replacement.string()?);
            for captures in expression.regex().captures_iter(text.content()) {
                let found = captures.get_match().range();
                self.spend(steps_of_match(text.content(), found.clone(), &replacement))?;
                let mut expanded = String::new();
                captures.expand(&replacement, &mut expanded);
                output.literal(&text, copied..found.start);
                output.computed(&expanded, &here.source, here.range.clone());
                copied = found.end;
            }
        } else {
            let replacement = replacement.located()?;
            for (at, _) in text.content().match_indices(pattern) {
                if pattern.is_empty() || text.text().hole_in(&(at..at + pattern.len())).is_some() {
                    return Err(Stop::Unknown);
                }
                self.charge(replacement.content().len())?;
                output.literal(&text, copied..at);
                copied = at + pattern.len();
                output.value(&replacement, &text, at..copied);
            }
        }
        self.charge(text.content().len())?;
        output.literal(&text, copied..text.content().len());
        Ok(output.finish())
    }

    /// Verbs with a width, a precision or an index are not modelled.
    fn format(&self, format: &Datum, values: &[Datum]) -> Outcome<Located> {
        let format = format.known()?.located()?;
        let content = format.content();
        let mut values = values.iter();
        let mut output = Output::default();
        let mut copied = 0;
        while let Some(at) = content[copied..].find('%').map(|at| copied + at) {
            output.literal(&format, copied..at);
            let verb = content.get(at..at + 2).ok_or(Stop::Unknown)?;
            copied = at + verb.len();
            if verb == "%%" {
                output.computed("%", &format, at..copied);
                continue;
            }
            let value = values.next().ok_or(Stop::Unknown)?;
            let is_plain = match verb {
                "%s" | "%v" => true,
                "%d" => value.is_unknown() || value.integer().is_ok(),
                "%t" => value.is_unknown() || value.truth().is_ok(),
                _ => false,
            };
            if !is_plain {
                return Err(Stop::Unknown);
            }
            let text = value.located().map_err(|_| Stop::Unknown)?;
            self.charge(text.content().len())?;
            output.value(&text, &format, at..copied);
        }
        self.charge(content.len())?;
        output.literal(&format, copied..content.len());
        Ok(output.finish())
    }

    fn format_list(&self, format: &Datum, values: &[Datum], here: &Node) -> Outcome {
        let lists = values.iter().filter(|value| value.primitive().is_none());
        let lengths = lists
            .map(|list| Ok(list.items()?.len()))
            .collect::<Outcome<Vec<usize>>>()?;
        let row = |at: usize| {
            let pick = |value: &Datum| {
                value
                    .items()
                    .map_or(Some(value), |items| items.get(at))
                    .cloned()
            };
            let row: Option<Vec<Datum>> = values.iter().map(pick).collect();
            Ok(Datum::text(
                here,
                self.format(format, &row.ok_or(Stop::Invalid)?)?,
            ))
        };
        let rows: Outcome<Vec<Datum>> = (0..lengths.into_iter().max().unwrap_or(1))
            .map(row)
            .collect();
        Ok(Datum::list(here, rows?))
    }
}

/// A string of which at least the outline is known.
fn partly_known(value: &Datum) -> Outcome<Located> {
    if value.is_unknown() {
        Err(Stop::Unknown)
    } else {
        value.located()
    }
}

/// The part of `text` that `choose` picks.
fn part(text: &Located, choose: impl Fn(&str) -> &str) -> Located {
    inner(text, choose(text.content()))
}

/// `part` is a slice of the content of `text`.
fn inner(text: &Located, part: &str) -> Located {
    let start = part.as_ptr().addr() - text.content().as_ptr().addr();
    slice(text, start..start + part.len())
}
