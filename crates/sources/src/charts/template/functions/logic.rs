//! Defaults, choices and the types of values.

use super::Call;
use crate::charts::scalar::Scalar;
use crate::charts::semver::{Semver, Versions};
use crate::charts::template::doubt::{Outcome, Stop, error};
use crate::charts::template::value::Value;

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    Ok(match (name, args) {
        ("default", [default]) => default.clone(),
        ("default", [_, given, ..]) if given.is_true()? => given.clone(),
        ("default", [default, ..]) => default.clone(),
        ("empty", [value]) => (!value.is_true()?).into(),
        ("coalesce", _) => first(args, Value::is_true)?.cloned().unwrap_or(Value::Nil),
        ("any", _) => first(args, Value::is_true)?.is_some().into(),
        ("all", _) => first(args, |arg| Ok(!arg.is_true()?))?.is_none().into(),
        ("ternary", [yes, no, test]) => match test {
            Value::Scalar(Scalar::Bool(true), _) => yes.clone(),
            Value::Scalar(Scalar::Bool(false), _) => no.clone(),
            _ => return test.mismatch("a bool"),
        },
        ("kindOf", [value]) => call.made(value.kind()?),
        ("kindIs", [kind, value]) => (kind.str()? == value.kind()?).into(),
        ("typeOf", [value]) => call.made(type_name(value)?),
        ("typeIs" | "typeIsLike", [kind, value]) => (kind.str()? == type_name(value)?).into(),
        ("deepEqual", [left, right]) => call.equal(left, right)?.into(),
        ("semverCompare", [range, version]) => {
            let Some(range) = Versions::parse(range.str()?) else {
                return error(format!("`{}` is no range of versions", range.str()?));
            };
            range.contains(&semver(version)?).into()
        }
        ("semver", [version]) => {
            let Semver {
                numbers,
                prerelease,
            } = semver(version)?;
            let numbers = numbers.map(|number| Value::from(Scalar::Int64(number as i64)));
            let fields = ["Major", "Minor", "Patch"].into_iter().zip(numbers);
            Value::record(fields.chain([("Prerelease", call.made(&prerelease))]))
        }
        _ => return Err(Stop::NoFunction),
    })
}

fn first(args: &[Value], test: fn(&Value) -> Outcome<bool>) -> Outcome<Option<&Value>> {
    for arg in args {
        if test(arg)? {
            return Ok(Some(arg));
        }
    }
    Ok(None)
}

fn type_name(value: &Value) -> Outcome<&'static str> {
    match value {
        Value::Nil => Ok("<nil>"),
        Value::List(_) => Ok("[]interface {}"),
        Value::Map(_) => Ok("map[string]interface {}"),
        _ => value.kind(),
    }
}

fn semver(version: &Value) -> Outcome<Semver> {
    let text = version.str()?;
    Semver::parse(text).map_or_else(|| error(format!("`{text}` is no version")), Ok)
}
