//! The conversion of a variable's value to its declared type.

use hcl_edit::expr::{Expression, Object};

use super::basis::need;
use super::datum::{Datum, Entry, Outcome, Primitive, Shape, Stop};
use super::evaluate::Context;

impl Context<'_> {
    /// A value that does not fit the type is unknown.
    pub(super) fn convert(&self, value: &Datum, constraint: &Expression) -> Datum {
        if value.is_null() || value.is_unknown() || !self.run.spend(1) {
            return value.clone();
        }
        self.converted(value, constraint)
            .unwrap_or_else(|_| Datum::unknown(&value.node, need(value.fingerprint)))
    }

    fn converted(&self, value: &Datum, constraint: &Expression) -> Outcome {
        let here = &value.node;
        if let Some(name) = constraint.as_variable() {
            return match (name.as_str(), value.primitive()) {
                ("string", Some(Primitive::Number | Primitive::Bool)) => {
                    Ok(Datum::computed(here, value.string()?))
                }
                ("number", Some(Primitive::String)) => Ok(Datum::scalar(here, value.number()?)),
                ("bool", Some(Primitive::String)) => Ok(Datum::scalar(here, value.truth()?)),
                _ => Ok(value.clone()),
            };
        }
        let Some((kind, inner)) = constraint
            .as_func_call()
            .and_then(|call| Some((call.name.name.as_str(), call.args.get(0)?)))
        else {
            return Ok(value.clone());
        };
        let items = || -> Outcome<Vec<Datum>> {
            Ok(value
                .open_items()?
                .iter()
                .map(|item| self.convert(item, inner))
                .collect())
        };
        match (kind, &value.shape, inner) {
            ("list", ..) => Ok(Datum::list(here, items()?)),
            ("set", ..) => Ok(Datum::set(here, &items()?)),
            ("optional", ..) => self.converted(value, inner),
            ("map", Shape::Map(entries), _) => {
                let convert = |entry: &Entry| Entry {
                    key: entry.key.clone(),
                    value: self.convert(&entry.value, inner),
                };
                Ok(Datum::map(here, entries.iter().map(convert)))
            }
            ("object", Shape::Map(_), Expression::Object(attributes)) => {
                self.object(value, attributes)
            }
            (_, Shape::Primitive, _) => Err(Stop::Unknown),
            _ => Ok(value.clone()),
        }
    }

    /// The declared attributes alone, with the defaults of those that are `optional`.
    fn object(&self, value: &Datum, attributes: &Object) -> Outcome {
        let given = value.entries()?;
        let mut entries = Vec::new();
        for (key, constraint) in attributes.iter() {
            let name = key.as_ident().ok_or(Stop::Unknown)?.as_str();
            let constraint = constraint.expr();
            let optional = constraint
                .as_func_call()
                .filter(|call| call.name.name.as_str() == "optional");
            let own = given
                .iter()
                .find(|entry| entry.key.string() == Ok(name) && !entry.value.is_null());
            let mut entry = match (own, optional.and_then(|call| call.args.get(1))) {
                (Some(entry), _) => entry.clone(),
                (None, Some(default)) => Entry::named(name, self.value(default)),
                (None, None) => Entry::named(name, Datum::null(&value.node)),
            };
            entry.value = self.convert(&entry.value, constraint);
            entries.push(entry);
        }
        Ok(Datum::map(&value.node, entries))
    }
}
