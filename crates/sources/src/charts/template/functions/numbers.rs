//! Sprig's conversions, arithmetic and sequences.

use super::Call;
use crate::charts::scalar::{Scalar, whole_number};
use crate::charts::template::doubt::{Outcome, Spot, Stop, error};
use crate::charts::template::value::Value;

pub(super) fn call(call: &mut Call, name: &str, args: &[Value]) -> Outcome<Value> {
    let fold = |operation: fn(i64, i64) -> i64| -> Outcome<Scalar> {
        let numbers: Vec<i64> = args.iter().map(whole).collect::<Outcome<_>>()?;
        let result = numbers.into_iter().reduce(operation);
        Ok(Scalar::Int64(result.unwrap_or_default()))
    };
    let converted = |scalar: Scalar| Ok(Value::Scalar(scalar, spot(&args[0])));
    let scalar = match (name, args) {
        ("int", [value]) => return converted(Scalar::Int(whole(value)?)),
        ("int64", [value]) => return converted(Scalar::Int64(whole(value)?)),
        ("float64", [value]) => return converted(Scalar::Float(float(value)?)),
        ("atoi", [text]) => return converted(Scalar::Int(text.str()?.parse().unwrap_or(0))),
        ("until", [end]) => return sequence(call, 0, end.int()?, end.int()?.signum()),
        ("untilStep", [start, end, step]) => {
            return sequence(call, start.int()?, end.int()?, step.int()?);
        }
        ("add", _) => fold(i64::wrapping_add)?,
        ("add1", [value]) => Scalar::Int64(whole(value)?.wrapping_add(1)),
        ("sub", [_, _]) => fold(i64::wrapping_sub)?,
        ("mul", [_, ..]) => fold(i64::wrapping_mul)?,
        ("div" | "mod", [_, divisor]) if whole(divisor)? == 0 => return error("division by zero"),
        ("div", [_, _]) => fold(i64::wrapping_div)?,
        ("mod", [_, _]) => fold(i64::wrapping_rem)?,
        ("max" | "biggest", [_, ..]) => fold(i64::max)?,
        ("min", [_, ..]) => fold(i64::min)?,
        ("floor", [value]) => Scalar::Float(float(value)?.floor()),
        ("ceil", [value]) => Scalar::Float(float(value)?.ceil()),
        _ => return Err(Stop::NoFunction),
    };
    Ok(scalar.into())
}

/// Where a value was written.
fn spot(value: &Value) -> Option<Spot> {
    match value {
        Value::Scalar(_, spot) => spot.clone(),
        Value::Text(text) => Some(text.segments().first()?.origin.clone()?.0),
        _ => None,
    }
}

/// What is no number counts as zero.
pub(super) fn whole(value: &Value) -> Outcome<i64> {
    Ok(match value.known()? {
        Value::Scalar(Scalar::Int(number) | Scalar::Int64(number), _) => *number,
        Value::Scalar(other, _) => other.float() as i64,
        Value::Text(text) => {
            let digits = match text.as_str().split_once('.') {
                Some((digits, zeros)) if zeros.bytes().all(|digit| digit == b'0') => digits,
                _ => text.as_str(),
            };
            whole_number(digits).unwrap_or(0)
        }
        _ => 0,
    })
}

fn float(value: &Value) -> Outcome<f64> {
    Ok(match value.known()? {
        Value::Scalar(scalar, _) => scalar.float(),
        Value::Text(text) => text.as_str().parse().unwrap_or(0.0),
        _ => 0.0,
    })
}

fn sequence(call: &mut Call, start: i64, end: i64, step: i64) -> Outcome<Value> {
    let mut numbers = Vec::new();
    let mut next = start;
    while step > 0 && next < end || step < 0 && next > end {
        call.meter.spend(0)?;
        numbers.push(Scalar::Int(next));
        next = next.saturating_add(step);
    }
    Ok(Value::list(numbers))
}
