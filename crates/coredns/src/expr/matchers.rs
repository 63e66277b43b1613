//! The distinctions that an expression draws between queries.

use super::{Form, Node, Program, functions};
use crate::dns::{codes, name};
use crate::matcher::Matcher;
use crate::{Release, go};

impl Program {
    pub fn matchers(&self, found: &mut dyn FnMut(Matcher)) {
        walk(&self.root, self.release, found);
    }
}

fn walk(node: &Node, release: Release, found: &mut dyn FnMut(Matcher)) {
    if let Some((subject, test, literals)) = comparison(node) {
        let matchers: Option<Vec<_>> = literals
            .iter()
            .map(|literal| matcher(subject, test, literal.text()?, release))
            .collect();
        if let Some(matchers) = matchers {
            return matchers.into_iter().flatten().for_each(found);
        }
    }
    match &node.form {
        Form::Matches(regex) if subject(&node.operands[0]) == Some("name") => {
            return found(Matcher::Regex(regex.as_str().into()));
        }
        // These are the same for every query to one listener.
        Form::Call("incidr" | "opcode" | "server_port") => {}
        Form::Call(name) if functions::is_from_coredns(name) => {
            found(Matcher::Opaque(format!("a test of `{name}()`")))
        }
        // A network that is named anywhere is worth trying.
        _ => node
            .text()
            .and_then(|text| functions::network_of(text, release))
            .into_iter()
            .for_each(|network| {
                found(Matcher::Client(network));
            }),
    }
    for operand in node.operands.iter() {
        walk(operand, release, found);
    }
}

/// The function that reads the query, if `node` is just a call of one.
fn subject(node: &Node) -> Option<&'static str> {
    match (&node.form, &node.operands[..]) {
        (Form::Call(name), []) => Some(name),
        (Form::Call("lower"), [inner]) => subject(inner).filter(|name| *name == "name"),
        _ => None,
    }
}

/// What is tested, how, and against what.
fn comparison(node: &Node) -> Option<(&'static str, &'static str, &[Node])> {
    let (Form::Binary(test) | Form::Call(test), [left, right]) = (&node.form, &node.operands[..])
    else {
        return None;
    };
    match (*test, subject(left)) {
        ("in", Some(subject)) if matches!(right.form, Form::List) => {
            Some((subject, "==", &right.operands))
        }
        ("==" | "!=", None) => Some((subject(right)?, "==", &node.operands[..1])),
        (test, subject) => Some((
            subject?,
            if test == "!=" { "==" } else { test },
            &node.operands[1..],
        )),
    }
}

/// `None` if the test cannot be put as a matcher, and `Some(None)` if no query passes it.
fn matcher(subject: &str, test: &str, text: &str, release: Release) -> Option<Option<Matcher>> {
    let in_name = || (!text.contains(char::is_uppercase)).then(|| text.to_string());
    let numbered = |prefix| text.strip_prefix(prefix)?.parse::<u16>().ok();
    Some(match (subject, test) {
        ("name", "==") => in_name()
            .filter(|text| name::is_fqdn(text))
            .map(Matcher::Name),
        ("name", "startsWith" | "hasPrefix") => in_name().map(Matcher::Prefix),
        ("name", "endsWith" | "hasSuffix") => in_name()
            .filter(|text| text.ends_with('.'))
            .map(Matcher::Suffix),
        ("name", "contains") => in_name().map(Matcher::Substring),
        ("type", "==") => codes::record_type(text)
            .or(numbered("TYPE").map(Into::into))
            .map(Matcher::Type),
        ("class", "==") => codes::class(text)
            .or(numbered("CLASS").map(Into::into))
            .map(Matcher::Class),
        ("client_ip", "==") => go::ip(text, release).map(|address| Matcher::Client(address.into())),
        ("client_ip", "incidr") => functions::network_of(text, release).map(Matcher::Client),
        _ => return None,
    })
}
