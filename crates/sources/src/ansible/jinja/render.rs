//! Renders a template file into text with a source map, in which what cannot be evaluated is a hole.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use coreplan_syntax::Need;
use minijinja::{ErrorKind, OutputSpan, OutputSpanKind};

use super::limits::{LONGEST_TAG, MOST_STEPS};
use super::masks::{Mask, Masks, too_long_tag, without_undefined_paths};
use super::{Variables, Whitespace, names_in};
use crate::error::Error;
use crate::rendering::Output;
use crate::text::Located;

/// Each costs one more rendering.
const MOST_UNKNOWN_PARTS: usize = 200;
const MOST_INCLUDES: usize = 100;
const LARGEST_TEMPLATE: usize = 1 << 20;
const HEADER: &str = "#jinja2:";

struct Template {
    source: Located,
    masks: Masks,
}

impl Template {
    /// Jinja drops a template's final line break, and Ansible gives only the main one's back.
    fn code(&self, is_main: bool) -> String {
        let code = self.masks.text();
        match code.strip_suffix("\r\n").or(code.strip_suffix('\n')) {
            Some(shorter) if !is_main => shorter.into(),
            _ => code,
        }
    }
}

/// By the names under which they are included.
type Templates = BTreeMap<String, Template>;

pub(in crate::ansible) fn render(
    variables: &impl Variables,
    source: &Located,
    mut whitespace: Whitespace,
) -> Result<Located, Error> {
    let mut templates = gather(variables, source, &mut whitespace)?;
    for _ in 0..=MOST_UNKNOWN_PARTS {
        let mut environment = variables.jinja().environment.clone();
        environment.set_syntax(whitespace.syntax());
        let result = templates
            .iter()
            .try_for_each(|(name, template)| {
                environment.add_template_owned(name.clone(), template.code(name == source.name()))
            })
            .and_then(|()| {
                environment
                    .get_template(source.name())?
                    .render_with_spans(variables.context())
            });
        match result {
            Ok((text, spans)) => return Ok(mapped(variables, source, &templates, &text, &spans)),
            Err(fault) => hide(&mut templates, source, &fault)?,
        }
    }
    Err(Error::past_limit(
        &source.first_line(),
        format!("more than {MOST_UNKNOWN_PARTS} parts that cannot be evaluated"),
    ))
}

/// The template and those that it includes. A first line such as `#jinja2: lstrip_blocks: True` changes `whitespace`.
fn gather(
    variables: &impl Variables,
    source: &Located,
    whitespace: &mut Whitespace,
) -> Result<Templates, Error> {
    let mut main = source.clone();
    if let Some(header) = source
        .content()
        .strip_prefix(HEADER)
        .and_then(|rest| rest.split_inclusive('\n').next())
    {
        for (key, value) in header
            .split(',')
            .filter_map(|setting| setting.split_once(':'))
        {
            let is_on = value
                .trim()
                .trim_matches(['"', '\''])
                .eq_ignore_ascii_case("true");
            match key.trim() {
                "trim_blocks" => whitespace.trims_blocks = is_on,
                "lstrip_blocks" => whitespace.strips_indent = is_on,
                other => {
                    return Err(Error::at(
                        &source.first_line(),
                        format!("the setting `{other}`, which is not modelled"),
                    ));
                }
            }
        }
        main = crate::rendering::slice(source, HEADER.len() + header.len()..source.content().len());
    }
    let mut templates = Templates::new();
    let mut read = String::new();
    let mut pending = vec![(source.name().to_string(), main)];
    while let Some((name, source)) = pending.pop() {
        if source.content().len() > LARGEST_TEMPLATE || templates.len() > MOST_INCLUDES {
            let message = format!(
                "more than {} MiB, or more than {MOST_INCLUDES} includes",
                LARGEST_TEMPLATE >> 20
            );
            return Err(Error::past_limit(&source.first_line(), message));
        }
        if let Some(start) = too_long_tag(source.content()) {
            let message = format!("a tag of more than {} KiB", LONGEST_TAG >> 10);
            return Err(Error::past_limit(&source.place(start..start), message));
        }
        let masks = Masks::new(without_undefined_paths(variables, source.content(), &read));
        read += source.content();
        let unseen = masks
            .included()
            .into_iter()
            .filter(|other| !templates.contains_key(*other) && *other != name);
        pending.extend(
            unseen.filter_map(|other| Some((other.to_string(), variables.template(other)?))),
        );
        templates.insert(name, Template { source, masks });
    }
    Ok(templates)
}

/// Hides the part at which the engine stopped. It is an error if rendering cannot go on that way.
fn hide(
    templates: &mut Templates,
    source: &Located,
    fault: &minijinja::Error,
) -> Result<(), Error> {
    let mut causes = vec![fault];
    // A fault in an included template comes wrapped in one at the `include`.
    while let Some(outer) = causes
        .last()
        .filter(|outer| outer.kind() == ErrorKind::BadInclude)
        && let Some(inner) =
            std::error::Error::source(*outer).and_then(|inner| inner.downcast_ref())
    {
        causes.push(inner);
    }
    let mut place = source.first_line();
    for cause in causes.into_iter().rev() {
        if cause.kind() == ErrorKind::OutOfFuel {
            return Err(Error::past_limit(
                &place,
                format!("more than {MOST_STEPS} steps to render"),
            ));
        }
        let template = cause.name().and_then(|name| templates.get_mut(name));
        let Some(template) = template else { continue };
        // The engine knows only the line of a fault in a statement such as `set a = b`.
        let of_line = || template.masks.statement_on(cause.line()?);
        if let Some(offset) = cause.range().map(|range| range.start).or_else(of_line) {
            if template.masks.hide(offset) {
                return Ok(());
            }
            let start = template.source.content().floor_char_boundary(offset);
            place = template.source.place(start..start);
        }
    }
    Err(Error::at(
        &place,
        format!("Jinja that cannot be rendered ({})", fault.kind()),
    ))
}

fn mapped(
    variables: &impl Variables,
    main: &Located,
    templates: &Templates,
    text: &str,
    spans: &[OutputSpan],
) -> Located {
    let mut output = Output::default();
    let mut needs = HashMap::new();
    output.literal(main, 0..0);
    let mut previous_end = 0;
    for span in spans {
        let Template { source, masks } = &templates[span.name()];
        let range = span.source_range();
        let printed = &text[span.output_range()];
        if let Some(Mask { range, first_tag }) = masks.at(range.start) {
            // The readers of YAML and of Corefiles know how far a region's text may reach, so only its tag is a hole.
            let need = needs
                .entry((span.name(), range.start))
                .or_insert_with(|| need(variables, masks, source, &range));
            output.unknown(source, first_tag.clone(), need.clone());
            output.literal(source, first_tag.end..range.end);
        } else if span.kind() == OutputSpanKind::Raw
            && source.content().get(range.clone()) == Some(printed)
        {
            if range.start != previous_end {
                output.end_region();
            }
            output.literal(source, range.clone());
        } else {
            let tag = masks.tag_at(range.start).unwrap_or(range.clone());
            previous_end = tag.end;
            add_value(variables, &mut output, printed, source, tag);
            continue;
        }
        previous_end = range.end;
    }
    // Ansible gives back the final line break that `trim_blocks` takes.
    let end = main.content().len();
    if main.content().ends_with('\n') && !output.content().ends_with('\n') {
        output.literal(main, end - 1..end);
    }
    output.end_region();
    output.literal(main, end..end);
    output.finish()
}

fn need(variables: &impl Variables, masks: &Masks, source: &Located, range: &Range<usize>) -> Need {
    let basis = variables.basis(&masks.deciding(range));
    let need = match crate::tags::name(&source.content()[range.clone()])
        .filter(|name| !name.contains('.'))
    {
        Some(name) => Need::placeholder(format!("the value of `{name}`"), name),
        None => Need::new(
            "what the template renders here",
            "--values FILE, or --via COMMAND",
        ),
    };
    need.based_on(&format!("{basis:x}"))
}

/// Adds what an expression printed. Whole lines that a variable holds keep their places in its file.
fn add_value(
    variables: &impl Variables,
    output: &mut Output,
    printed: &str,
    source: &Located,
    tag: Range<usize>,
) {
    let origin = if printed.contains('\n') {
        names_in(&source.content()[tag.clone()]).find_map(|name| variables.written(name)?.located())
    } else {
        None
    };
    let Some(origin) = origin else {
        return output.computed(printed, source, tag);
    };
    let mut read = 0;
    for line in printed.split_inclusive('\n') {
        let words = line.trim_start_matches([' ', '\t']);
        match origin.content()[read..].find(words) {
            Some(at) if !words.trim().is_empty() => {
                output.glue(&line[..line.len() - words.len()]);
                output.literal(&origin, read + at..read + at + words.len());
                read += at + words.len();
            }
            _ => output.computed(line, source, tag.clone()),
        }
    }
}
