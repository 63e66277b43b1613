//! `{$NAME}` and `{%NAME%}`, which CoreDNS replaces inside each token after lexing.

use crate::token::count_lines;
use crate::{Code, Diagnostic, Host, Lookup, Token};

/// Values are scanned again, so only a variable that refers to itself gets this far.
const MAX_REPLACEMENTS: usize = 1_000;
const LONGEST_RESULT: usize = 1 << 20;

pub(crate) fn substitute(token: &mut Token, host: &dyn Host) -> Result<(), Diagnostic> {
    if token.text.len() < 4 || !token.text.contains('{') {
        return Ok(());
    }
    replace(token, "{%", "%}", host)?;
    replace(token, "{$", "}", host)?;
    token.last_line = token.line + count_lines(&token.text);
    Ok(())
}

fn replace(token: &mut Token, open: &str, close: &str, host: &dyn Host) -> Result<(), Diagnostic> {
    let mut settled = 0;
    let mut name = String::new();
    for _ in 0..MAX_REPLACEMENTS {
        let Some(start) = token.text[settled..].find(open).map(|at| settled + at) else {
            return Ok(());
        };
        let end = token.text[start..].find(close).map(|at| start + at);
        // An empty name ends replacement for the whole token.
        let Some(end) = end.filter(|end| *end > start + open.len()) else {
            return Ok(());
        };
        name = token.text[start + open.len()..end].to_string();
        let value = match host.env(&name) {
            Lookup::Known(value) => value,
            Lookup::Absent => String::new(),
            Lookup::Unknown(need) => {
                token.unknown.get_or_insert(need);
                settled = end + close.len();
                continue;
            }
        };
        let reference = &token.text[start..end + close.len()];
        if token.text.matches(reference).count() * value.len() + token.text.len() > LONGEST_RESULT {
            break;
        }
        token.text = format!(
            "{}{}",
            &token.text[..start],
            token.text[start..].replace(reference, &value)
        );
    }
    let message = format!(
        "the value of `{name}` refers to itself, so CoreDNS never finishes reading this word"
    );
    Err(Diagnostic::fatal(Code::VariableLoop, token.span, message))
}
