//! Sprig's regular expressions.

use std::ops::Range;

use coreplan_coredns::Release;
use coreplan_coredns::go::regex::{Error, Pattern};

use super::Call;
use crate::charts::template::doubt::{Outcome, Stop, error};
use crate::charts::template::text::Text;
use crate::charts::template::value::Value;
use crate::rendering::patterns::{STEPS_TO_COMPILE, numbered, steps_of_match};

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    let operation = name
        .strip_prefix("regex")
        .or(name.strip_prefix("mustRegex"));
    let (Some(operation), [pattern, subject, rest @ ..]) = (operation, args) else {
        return Err(Stop::NoFunction);
    };
    call.meter.work(STEPS_TO_COMPILE)?;
    let pattern = match Pattern::new(pattern.str()?, Release::newest()) {
        Ok(pattern) => pattern,
        Err(Error::Invalid(_)) if name == "regexMatch" => return Ok(false.into()),
        Err(Error::Invalid(why)) => return error(why),
        Err(Error::TooLarge(_)) => return Err(Stop::NoFunction),
    };
    let content = subject.str()?;
    let text = subject.text()?;
    let most = |count: &Value| Outcome::Ok(usize::try_from(count.int()?).unwrap_or(usize::MAX));
    Ok(match (operation, rest) {
        ("Match", []) => pattern.is_match(content).into(),
        ("Find", []) => {
            let first = matches(call, &pattern, content, 1)?.pop();
            text.part(first.unwrap_or_default()).into()
        }
        ("FindAll", [count]) => {
            let all = matches(call, &pattern, content, most(count)?)?;
            Value::list(all.into_iter().map(|at| text.part(at)))
        }
        ("Split", [count]) if most(count)? > 0 => {
            let cuts = matches(call, &pattern, content, usize::MAX)?;
            let inner = cuts
                .into_iter()
                .filter(|cut| cut.end > 0 && cut.start < content.len());
            Value::list(text.between(inner.take(most(count)? - 1)))
        }
        ("ReplaceAll" | "ReplaceAllLiteral", [replacement]) => {
            let mut replaced = Text::default();
            let mut start = 0;
            let expansion = match operation {
                "ReplaceAll" if pattern.is_match(content) => numbered(&pattern, replacement.str()?),
                _ => String::new(),
            };
            for captures in pattern.regex().captures_iter(content) {
                let found = captures.get_match();
                call.meter
                    .work(steps_of_match(content, found.range(), &expansion))?;
                replaced.push_part(&text, start..found.start());
                start = found.end();
                if expansion.contains('$') {
                    let mut expanded = String::new();
                    captures.expand(&expansion, &mut expanded);
                    replaced.push(&text.remade(&expanded));
                } else {
                    replaced.push(&*replacement.text()?);
                }
                call.meter.allow(replaced.len())?;
            }
            replaced.push_part(&text, start..text.len());
            replaced.into()
        }
        _ => return Err(Stop::NoFunction),
    })
}

/// The places of the first matches, up to `most` of them.
fn matches(
    call: &mut Call,
    pattern: &Pattern,
    content: &str,
    most: usize,
) -> Outcome<Vec<Range<usize>>> {
    let mut places = Vec::new();
    for found in pattern.regex().find_iter(content).take(most) {
        call.meter
            .work(steps_of_match(content, found.range(), ""))?;
        places.push(found.range());
    }
    Ok(places)
}
