//! The functions that expressions can call: CoreDNS's, and the language's own.

use super::{Form, Node, Result, Type, Value, fail, require, unmodelled};
use super::{NUMBER_FUNCTIONS, NUMBERS_CHECKED, RAW_STRINGS, SEQUENCES, TEXT_FUNCTIONS};
use crate::go;
use crate::release::{Change, Release};
use crate::suggest::nearest;

#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    shape: Shape,
    since: Option<&'static Change>,
}

#[derive(Clone, Copy)]
enum Shape {
    /// The types of its arguments, how many of the last may be left out, and its result.
    Fixed(&'static [Type], usize, &'static Type),
    /// Its result's type goes by its arguments'.
    Varying,
    Predicate,
    Unmodelled,
}

/// The function that gives a group of the pattern that matched. Only `template` has it.
pub const GROUP: &str = "group";
const TEXT: Type = Type::Text;
const FROM_COREDNS: usize = 6;

/// Names that share a shape. The first rows are CoreDNS's.
#[rustfmt::skip]
const ROWS: &[(&str, Shape, Option<&Change>)] = &[
    ("name type class proto client_ip port server_ip server_port", Shape::Fixed(&[], 0, &TEXT), None),
    ("size bufsize id opcode", Shape::Fixed(&[], 0, &Type::Int), None),
    ("do", Shape::Fixed(&[], 0, &Type::Bool), None),
    ("incidr", Shape::Fixed(&[TEXT, TEXT], 0, &Type::Bool), None),
    ("metadata", Shape::Fixed(&[TEXT], 0, &TEXT), None),
    (GROUP, Shape::Fixed(&[Type::Any], 0, &TEXT), None),
    ("len", Shape::Varying, None),
    ("all any none one count filter map", Shape::Predicate, None),
    ("abs int float", Shape::Varying, Some(&NUMBER_FUNCTIONS)),
    ("lower upper", Shape::Fixed(&[TEXT], 0, &TEXT), Some(&TEXT_FUNCTIONS)),
    ("trim trimPrefix trimSuffix", Shape::Fixed(&[TEXT, TEXT], 1, &TEXT), Some(&TEXT_FUNCTIONS)),
    ("hasPrefix hasSuffix", Shape::Fixed(&[TEXT, TEXT], 0, &Type::Bool), Some(&TEXT_FUNCTIONS)),
    ("indexOf lastIndexOf", Shape::Fixed(&[TEXT, TEXT], 0, &Type::Int), Some(&TEXT_FUNCTIONS)),
    ("split splitAfter", Shape::Fixed(&[TEXT, TEXT, Type::Int], 1, &TEXT), Some(&TEXT_FUNCTIONS)),
    ("replace", Shape::Fixed(&[TEXT, TEXT, TEXT, Type::Int], 1, &TEXT), Some(&TEXT_FUNCTIONS)),
    ("string first last join", Shape::Varying, Some(&TEXT_FUNCTIONS)),
    ("ceil date duration find findIndex findLast findLastIndex floor fromBase64 fromJSON fromPairs get groupBy keys \
      max mean median min now reduce repeat round sort sortBy sum take toBase64 toJSON toPairs values",
        Shape::Unmodelled, Some(&TEXT_FUNCTIONS)),
    ("bitand bitnand bitnot bitor bitshl bitshr bitushr bitxor concat reverse timezone",
        Shape::Unmodelled, Some(&RAW_STRINGS)),
    ("flatten uniq", Shape::Unmodelled, Some(&SEQUENCES)),
];

fn all(rows: &'static [(&str, Shape, Option<&Change>)]) -> impl Iterator<Item = Function> {
    rows.iter().flat_map(|&(names, shape, since)| {
        names
            .split(' ')
            .map(move |name| Function { name, shape, since })
    })
}

pub fn find(name: &str) -> Option<Function> {
    all(ROWS).find(|function| function.name == name)
}

pub fn is_from_coredns(name: &str) -> bool {
    all(&ROWS[..FROM_COREDNS]).any(|function| function.name == name)
}

impl Function {
    pub fn is_in(self, release: Release) -> bool {
        self.since.is_none_or(|change| release.has(change))
    }

    pub fn takes_predicate(self) -> bool {
        matches!(self.shape, Shape::Predicate)
    }
}

/// The function that `name` must be, if it is no variable.
pub fn named(name: &str, at: usize, release: Release) -> Result<Function> {
    let Some(function) = find(name) else {
        let hint = match nearest(
            name,
            all(ROWS)
                .filter(|function| function.is_in(release) && function.name != GROUP)
                .map(|function| function.name),
        ) {
            Some(meant) if name.len() > 2 => format!("did you mean `{meant}`?"),
            _ => "a string goes in single quotes".into(),
        };
        return fail(
            at,
            format!("`{name}` is not a function or a variable; {hint}"),
        );
    };
    function.since.map_or(Ok(()), |change| {
        require(release, change, at, &format!("`{name}`"))
    })?;
    if let Shape::Unmodelled = function.shape {
        unmodelled(format!("`{name}`"))
    } else {
        Ok(function)
    }
}

/// The type of a call's result.
pub fn result(at: usize, name: &str, args: &[Node], release: Release) -> Result<Type> {
    let kinds: Vec<&Type> = args.iter().map(|arg| &arg.kind).collect();
    if let Some(Shape::Fixed(wanted, optional, result)) = find(name).map(|function| function.shape)
    {
        if !(wanted.len() - optional..=wanted.len()).contains(&args.len()) {
            let most = if optional > 0 {
                format!("{} or ", wanted.len() - optional)
            } else {
                String::new()
            };
            return fail(
                at,
                format!(
                    "`{name}` takes {most}{} arguments, not {}",
                    wanted.len(),
                    args.len()
                ),
            );
        }
        let slips_through = |arg: &Node| match arg.form {
            Form::Constant(Value::Nil) => !release.has(&SEQUENCES),
            Form::Constant(Value::Int(_)) => !release.has(&NUMBERS_CHECKED),
            _ => false,
        };
        return match args.iter().zip(wanted).find(|(arg, wanted)| {
            **wanted != Type::Any && !arg.kind.may_be(wanted) && !slips_through(arg)
        }) {
            Some((arg, wanted)) => fail(
                arg.at,
                format!("`{name}` needs {wanted} here, not {}", arg.kind),
            ),
            None if name.starts_with("split") => Ok(Type::list(result.clone())),
            None => Ok(result.clone()),
        };
    }
    Ok(match (name, &kinds[..]) {
        ("len", [Type::Any | Type::Text | Type::List(_)]) => Type::Int,
        ("abs", [number]) if number.may_be_number() => (*number).clone(),
        ("int", [Type::Any | Type::Text | Type::Int | Type::Float]) => Type::Int,
        ("float", [Type::Any | Type::Text | Type::Int | Type::Float]) => Type::Float,
        ("first" | "last", [Type::Any | Type::List(_)]) => Type::Any,
        ("string", [_])
        | (
            "join",
            [Type::Any | Type::List(_)] | [Type::Any | Type::List(_), Type::Any | Type::Text],
        ) => TEXT,
        _ => {
            let kinds: Vec<_> = kinds.iter().map(ToString::to_string).collect();
            return fail(
                at,
                format!("`{name}` cannot be called with ({})", kinds.join(", ")),
            );
        }
    })
}

/// Runs a function that does not read the query.
pub fn call(at: usize, name: &str, args: &[Value], release: Release) -> Result<Value> {
    use Value::{Float, Int, List, Text};
    let count = |number: usize| Int(number as i64);
    Ok(match (name, args) {
        ("incidr", [Text(address), Text(network)]) => {
            match (go::ip(address, release), network_of(network, release)) {
                (Some(address), Some(network)) => Value::Bool(network.contains(&address)),
                (None, _) => return fail(at, format!("'{address}' is not an address")),
                (_, None) => {
                    return fail(
                        at,
                        format!("'{network}' is not a network, such as '10.0.0.0/8'"),
                    );
                }
            }
        }
        ("len", [Text(text)]) => count(if release.has(&SEQUENCES) {
            text.chars().count()
        } else {
            text.len()
        }),
        ("len", [List(items)]) => count(items.len()),
        ("abs", [Int(number)]) => Int(number.wrapping_abs()),
        ("abs", [Float(number)]) => Float(number.abs()),
        ("int", [number @ Int(_)]) | ("float", [number @ Float(_)]) => number.clone(),
        ("int", [Float(number)]) => Int(*number as i64),
        ("int", [Text(text)]) if let Some(number) = go::int(text) => Int(number),
        ("float", [Int(number)]) => Float(*number as f64),
        ("float", [Text(text)]) if let Ok(number) = text.parse() => Float(number),
        ("string", [text @ Text(_)]) => text.clone(),
        ("string", [Int(number)]) => number.to_string().as_str().into(),
        ("string", [Value::Bool(truth)]) => truth.to_string().as_str().into(),
        ("string", _) => return unmodelled("`string` of such a value"),
        ("first", [List(items)]) => items.first().cloned().unwrap_or(Value::Nil),
        ("last", [List(items)]) => items.last().cloned().unwrap_or(Value::Nil),
        ("join", [List(items), glue @ ..])
            if let (Some(items), Some(glue)) = (texts(items), texts(glue)) =>
        {
            let glue = glue.concat();
            super::run::limit(items.len().saturating_mul(glue.len()))?;
            items.join(&glue).as_str().into()
        }
        (_, [texts_given @ .., Int(most)]) if let Some(args) = texts(texts_given) => {
            on_text(at, name, &args, *most)?
        }
        _ => on_text(at, name, &texts(args).unwrap_or_default(), -1)?,
    })
}

/// `net.ParseCIDR` as `Contains` sees it: a network of IPv4-mapped addresses is an IPv4 one.
pub fn network_of(text: &str, release: Release) -> Option<ipnet::IpNet> {
    let network = go::cidr(text, release)?.trunc();
    let address = network.addr().to_canonical();
    ipnet::IpNet::new(
        address,
        network.prefix_len() - if address == network.addr() { 0 } else { 96 },
    )
    .ok()
}

fn texts(values: &[Value]) -> Option<Vec<&str>> {
    values
        .iter()
        .map(|value| {
            if let Value::Text(text) = value {
                Some(&**text)
            } else {
                None
            }
        })
        .collect()
}

/// `most` limits the pieces or replacements, unless it is negative.
fn on_text(at: usize, name: &str, args: &[&str], most: i64) -> Result<Value> {
    let most = usize::try_from(most).unwrap_or(usize::MAX);
    let position = |found: Option<usize>| Value::Int(found.map_or(-1, |at| at as i64));
    Ok(match (name, args) {
        ("lower", [text]) => text.to_lowercase().as_str().into(),
        ("upper", [text]) => text.to_uppercase().as_str().into(),
        ("trim", [text]) => text.trim().into(),
        ("trim", [text, set]) => text.trim_matches(|next| set.contains(next)).into(),
        ("trimPrefix", [text, part @ ..]) => text
            .strip_prefix(part.first().unwrap_or(&" "))
            .unwrap_or(text)
            .into(),
        ("trimSuffix", [text, part @ ..]) => text
            .strip_suffix(part.first().unwrap_or(&" "))
            .unwrap_or(text)
            .into(),
        ("hasPrefix", [text, part]) => Value::Bool(text.starts_with(part)),
        ("hasSuffix", [text, part]) => Value::Bool(text.ends_with(part)),
        ("indexOf", [text, part]) => position(text.find(part)),
        ("lastIndexOf", [text, part]) => position(text.rfind(part)),
        ("replace", [text, old, new]) => {
            super::run::limit(text.matches(old).count().saturating_mul(new.len()))?;
            text.replacen(old, new, most).as_str().into()
        }
        ("split" | "splitAfter", [_, ""]) => return unmodelled("a split into characters"),
        ("split" | "splitAfter", [text, mark]) => {
            let pieces: Vec<&str> = text.splitn(most, mark).collect();
            let ending = |at| {
                if name == "splitAfter" && at + 1 < pieces.len() {
                    *mark
                } else {
                    ""
                }
            };
            Value::List(
                pieces
                    .iter()
                    .enumerate()
                    .map(|(at, piece)| [*piece, ending(at)].concat().as_str().into())
                    .collect(),
            )
        }
        _ => return fail(at, format!("`{name}` cannot take these values")),
    })
}
