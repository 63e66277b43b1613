//! Gives each node its type, refusing what CoreDNS refuses at start-up.

use std::fmt;

use super::{Form, Node, Result, Type, Value, fail, functions, unmodelled};
use super::{NUMBER_FUNCTIONS, RAW_STRINGS, SEQUENCES, TEXT_FUNCTIONS, TRUE_DIVISION};
use crate::Release;
use crate::go::regex::{Error, Pattern};

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Any => "a value",
            Self::Nil => "nil",
            Self::Bool => "true or false",
            Self::Int => "a whole number",
            Self::Float => "a fraction",
            Self::Text => "a string",
            Self::List(_) => "a list",
            Self::Function => "a function that is not called with `()`",
        })
    }
}

impl Type {
    pub(super) fn list(item: Self) -> Self {
        Self::List(Box::new(item))
    }

    pub(super) fn item(&self) -> Self {
        if let Self::List(item) = self {
            (**item).clone()
        } else {
            Self::Any
        }
    }

    pub(super) fn may_be(&self, wanted: &Self) -> bool {
        *self == Self::Any || std::mem::discriminant(self) == std::mem::discriminant(wanted)
    }

    pub(super) fn may_be_number(&self) -> bool {
        matches!(self, Self::Any | Self::Int | Self::Float)
    }

    fn compares_with(&self, other: &Self) -> bool {
        let is_loose = |kind: &Self| matches!(kind, Self::Any | Self::Nil);
        is_loose(self)
            || is_loose(other)
            || self.may_be(other)
            || self.may_be_number() && other.may_be_number()
    }

    /// The type of a value that may come from any of `nodes`.
    fn common(nodes: &[Node]) -> Self {
        let is_uniform = nodes.windows(2).all(|pair| pair[0].kind == pair[1].kind);
        nodes
            .first()
            .filter(|_| is_uniform)
            .map_or(Self::Any, |first| first.kind.clone())
    }
}

pub fn node(at: usize, form: Form, mut operands: Vec<Node>, release: Release) -> Result<Node> {
    let kind = type_of(at, &form, &operands, release)?;
    let height = operands
        .iter()
        .map(|operand| operand.height + 1)
        .max()
        .unwrap_or(1);
    let form = match (form, operands.get(1).and_then(Node::text)) {
        (Form::Binary("matches"), Some(pattern)) => match Pattern::new(pattern, release) {
            Ok(regex) => Form::Matches(regex),
            Err(Error::TooLarge(_)) => return unmodelled("so large a regular expression"),
            Err(Error::Invalid(reason)) => {
                return fail(
                    operands[1].at,
                    format!("this is not a regular expression: {reason}"),
                );
            }
        },
        (Form::Binary("+"), Some(right))
            if let Some(left) = operands[0].text()
                && release.has(&RAW_STRINGS) =>
        {
            return node(
                at,
                Form::Constant([left, right].concat().as_str().into()),
                Vec::new(),
                release,
            );
        }
        // A long run of `or` stays flat.
        (Form::Logic(ending), _) if matches!(operands[0].form, Form::Logic(inner) if inner == ending) =>
        {
            let mut run = operands.remove(0);
            run.height = run.height.max(operands[0].height + 1);
            run.operands.extend(operands);
            return Ok(run);
        }
        (form, _) => form,
    };
    Ok(Node {
        form,
        operands,
        kind,
        at,
        height,
    })
}

fn expect(node: &Node, wanted: Type, owner: &str) -> Result<()> {
    match node.kind.may_be(&wanted) {
        true => Ok(()),
        false => fail(
            node.at,
            format!("{owner} needs {wanted}, not {}", node.kind),
        ),
    }
}

fn type_of(at: usize, form: &Form, operands: &[Node], release: Release) -> Result<Type> {
    Ok(match (form, operands) {
        (Form::Constant(value), _) => match value {
            Value::Nil => Type::Nil,
            Value::Bool(_) => Type::Bool,
            Value::Int(_) => Type::Int,
            Value::Float(_) => Type::Float,
            Value::Text(_) => Type::Text,
            Value::List(_) => Type::list(Type::Any),
            Value::Function => Type::Function,
        },
        (Form::List, items) => Type::list(if release.has(&SEQUENCES) {
            Type::common(items)
        } else {
            Type::Any
        }),
        (Form::Not, [operand]) if !operand.kind.may_be(&Type::Bool) => {
            return fail(
                at,
                format!(
                    "`not` takes only the next value, here {}; use parentheses",
                    operand.kind
                ),
            );
        }
        (Form::Not | Form::Logic(_), _) => {
            operands.iter().try_for_each(|operand| {
                expect(operand, Type::Bool, "each side of `and` and `or`")
            })?;
            Type::Bool
        }
        (Form::Negative, [operand]) if operand.kind.may_be_number() => operand.kind.clone(),
        (Form::Negative, [operand]) => {
            return fail(at, format!("a sign needs a number, not {}", operand.kind));
        }
        (Form::Binary(sign), [left, right]) => binary(at, sign, left, right, release)?,
        (Form::Index, [list, index]) => {
            expect(list, Type::list(Type::Any), "an index")?;
            if release.has(&NUMBER_FUNCTIONS) || index.kind != Type::Text {
                expect(index, Type::Int, "an index")?;
            }
            list.kind.item()
        }
        (Form::Slice, [whole, bounds @ ..]) => {
            bounds
                .iter()
                .try_for_each(|bound| expect(bound, Type::Int, "a slice"))?;
            expect(whole, Type::list(Type::Any), "a slice")
                .or_else(|_| expect(whole, Type::Text, "a slice"))?;
            whole.kind.clone()
        }
        (Form::Choice, [test, ..]) => {
            expect(test, Type::Bool, "a condition")?;
            Type::common(&operands[operands.len() - 2..])
        }
        (Form::Call(name), args) => functions::result(at, name, args, release)?,
        (Form::Each(name), [list, predicate]) => {
            expect(list, Type::list(Type::Any), &format!("`{name}`"))?;
            if *name != "map" {
                expect(predicate, Type::Bool, &format!("the predicate of `{name}`"))?;
            }
            match *name {
                "map" => Type::list(if release.has(&SEQUENCES) {
                    predicate.kind.clone()
                } else {
                    Type::Any
                }),
                "filter" => Type::list(list.kind.item()),
                "count" => Type::Int,
                _ => Type::Bool,
            }
        }
        (Form::Let | Form::Sequence, [.., last]) => last.kind.clone(),
        _ => Type::Any,
    })
}

fn binary(at: usize, sign: &str, left: &Node, right: &Node, release: Release) -> Result<Type> {
    let both = |wanted| left.kind.may_be(&wanted) && right.kind.may_be(&wanted);
    let are_numbers = left.kind.may_be_number() && right.kind.may_be_number();
    let is_loose = left.kind == Type::Any || right.kind == Type::Any;
    let is_by_zero = matches!(right.form, Form::Constant(Value::Int(0)))
        && matches!(left.form, Form::Constant(_));
    let keeps_fractions = release.has(&TRUE_DIVISION);
    Ok(match sign {
        // Lists of different Go types differ there, whatever they hold.
        "==" | "!=" if both(Type::list(Type::Any)) && !is_loose && !release.has(&RAW_STRINGS) => {
            return unmodelled("a comparison of lists in this release");
        }
        "==" | "!=" if left.kind.compares_with(&right.kind) => Type::Bool,
        "<" | ">" | "<=" | ">=" if are_numbers || both(Type::Text) => Type::Bool,
        "matches" | "contains" | "startsWith" | "endsWith" if both(Type::Text) => Type::Bool,
        "in" if right.kind.may_be(&Type::list(Type::Any)) => {
            let item = if let Form::List = right.form {
                Type::common(&right.operands)
            } else {
                right.kind.item()
            };
            if release.has(&TEXT_FUNCTIONS) && !left.kind.compares_with(&item) {
                return fail(
                    at,
                    format!("`in` looks for {} where each item is {item}", left.kind),
                );
            }
            Type::Bool
        }
        "%" | "/" if is_by_zero && (sign == "%" || !keeps_fractions) => {
            return fail(at, "it divides by zero");
        }
        // These releases take such a result for a whole number, and fail on some uses of it.
        "/" | "**" | "^" if are_numbers && keeps_fractions && !release.has(&TEXT_FUNCTIONS) => {
            return unmodelled(format!("`{sign}` in this release"));
        }
        "/" | "**" | "^" if are_numbers && (keeps_fractions || sign != "/") => Type::Float,
        "+" | "-" | "*" | "/" if is_loose && (are_numbers || sign == "+" && both(Type::Text)) => {
            Type::Any
        }
        "+" | "-" | "*" | "/" | "%" if both(Type::Int) => Type::Int,
        "+" | "-" | "*" | "/" if are_numbers => Type::Float,
        "+" if both(Type::Text) => Type::Text,
        ".." if both(Type::Int) => Type::list(Type::Int),
        "??" if left.kind == Type::Nil => right.kind.clone(),
        "??" if right.kind == Type::Nil || left.kind == right.kind => left.kind.clone(),
        "??" => Type::Any,
        _ => {
            let is_port = |node: &Node| matches!(node.form, Form::Call("port" | "server_port"));
            let hint = if is_port(left) || is_port(right) {
                "; a port is a string, such as '53'"
            } else {
                ""
            };
            return fail(
                at,
                format!(
                    "`{sign}` cannot take {} and {}{hint}",
                    left.kind, right.kind
                ),
            );
        }
    })
}
