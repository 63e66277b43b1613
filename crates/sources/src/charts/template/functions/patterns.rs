//! Sprig's regular expressions.

use coreplan_coredns::Release;
use coreplan_coredns::go::regex::{Error, Pattern};

use super::Call;
use crate::charts::template::doubt::{Outcome, Stop, error};
use crate::charts::template::text::Text;
use crate::charts::template::value::Value;

/// Compiling a pattern is about as much work as copying so many bytes.
const COST_OF_COMPILING: usize = 16 * 1024;

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    let operation = name
        .strip_prefix("regex")
        .or(name.strip_prefix("mustRegex"));
    let (Some(operation), [pattern, subject, rest @ ..]) = (operation, args) else {
        return Err(Stop::NoFunction);
    };
    call.meter.spend(COST_OF_COMPILING)?;
    let pattern = match Pattern::new(pattern.str()?, Release::newest()) {
        Ok(pattern) => pattern,
        Err(Error::Invalid(_)) if name == "regexMatch" => return Ok(false.into()),
        Err(Error::Invalid(why)) => return error(why),
        Err(Error::TooLarge(_)) => return Err(Stop::NoFunction),
    };
    let content = subject.str()?;
    let text = subject.text()?;
    let matches = || {
        pattern
            .regex()
            .find_iter(content)
            .map(|found| found.range())
    };
    let most = |count: &Value| Outcome::Ok(usize::try_from(count.int()?).unwrap_or(usize::MAX));
    Ok(match (operation, rest) {
        ("Match", []) => pattern.is_match(content).into(),
        ("Find", []) => text.part(matches().next().unwrap_or_default()).into(),
        ("FindAll", [count]) => Value::list(matches().take(most(count)?).map(|at| text.part(at))),
        ("Split", [count]) if most(count)? > 0 => {
            let inner = matches().filter(|cut| cut.end > 0 && cut.start < content.len());
            Value::list(text.between(inner.take(most(count)? - 1)))
        }
        ("ReplaceAll" | "ReplaceAllLiteral", [replacement]) => {
            let mut replaced = Text::default();
            let mut start = 0;
            for captures in pattern.regex().captures_iter(content) {
                let found = captures.get_match();
                replaced.push_part(&text, start..found.start());
                start = found.end();
                if operation == "ReplaceAll" && replacement.str()?.contains('$') {
                    let mut expanded = String::new();
                    captures.expand(&numbered(&pattern, replacement.str()?), &mut expanded);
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

/// The replacement with numbers for the names of groups, which the compiled pattern does not keep.
fn numbered(pattern: &Pattern, replacement: &str) -> String {
    let mut numbered = replacement.to_string();
    for (name, number) in pattern.named_groups() {
        for spelling in [format!("${{{name}}}"), format!("${name}")] {
            numbered = numbered.replace(&spelling, &format!("${{{number}}}"));
        }
    }
    numbered
}
