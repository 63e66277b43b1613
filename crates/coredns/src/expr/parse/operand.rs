//! Reads what stands between operators: constants, names, calls, lists and indexes.

use super::{OPERATORS, Parser};
use crate::expr::lex::{Lexeme, is_word};
use crate::expr::{Form, Node, Result, Type, Value, fail, functions, unmodelled};
use crate::expr::{NUMBER_FUNCTIONS, RAW_STRINGS, SEQUENCES, TEXT_FUNCTIONS};

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Result<Node> {
        let first = self.next();
        let at = first.at;
        let node = match (first.text, first.value.clone()) {
            // Nothing can be indexed straight after these.
            (_, Some(value))
                if !matches!(value, Value::Text(_)) || !self.release.has(&RAW_STRINGS) =>
            {
                return self.constant(at, value);
            }
            ("true" | "false", _) => return self.constant(at, Value::Bool(first.text == "true")),
            ("nil", _) => return self.constant(at, Value::Nil),
            (_, Some(text)) => self.constant(at, text)?,
            ("not" | "!", _) => self
                .expression(50)
                .and_then(|operand| self.node(at, Form::Not, vec![operand]))?,
            (sign @ ("-" | "+"), _) => {
                let operand = self.expression(if self.release.has(&NUMBER_FUNCTIONS) {
                    90
                } else {
                    500
                })?;
                let negative = self.node(at, Form::Negative, vec![operand])?;
                if sign == "-" {
                    negative
                } else {
                    self.node(at, Form::Negative, vec![negative])?
                }
            }
            ("(", _) => self
                .sequence()
                .and_then(|inner| self.expect(")").map(|()| inner))?,
            ("[", _) => self
                .items("]")
                .and_then(|items| self.node(at, Form::List, items))?,
            ("{", _) => return unmodelled("a map"),
            ("::" | "$env" | "#index", _) if self.release.has(&TEXT_FUNCTIONS) => {
                return unmodelled(format!("`{}`", first.text));
            }
            ("", _) => return fail(at, "it ends where a value is needed"),
            (word, _)
                if OPERATORS.iter().any(|operator| operator.0 == word)
                    || !word.starts_with(|character| is_word(character) || character == '#') =>
            {
                return fail(at, format!("expected a value, not `{word}`"));
            }
            _ if self.peek(0).text == "(" => self.call(&first, Vec::new())?,
            (name, _) => self.name(name, at)?,
        };
        self.selections(node)
    }

    fn name(&mut self, name: &str, at: usize) -> Result<Node> {
        let Some(position) = self.scope.iter().rposition(|variable| variable.0 == name) else {
            let is_builtin = functions::find(name)
                .is_some_and(|function| function.is_in(self.release))
                && !functions::is_from_coredns(name);
            if is_builtin && !self.release.has(&TEXT_FUNCTIONS) || self.peek(0).text == "?." {
                return unmodelled(format!("`{name}` used so"));
            }
            return self
                .function(name, at)
                .and_then(|_| self.constant(at, Value::Function));
        };
        let kind = self.scope[position].1.clone();
        Ok(Node {
            kind,
            ..self.node(at, Form::Variable(position), Vec::new())?
        })
    }

    fn function(&self, name: &str, at: usize) -> Result<functions::Function> {
        if name == functions::GROUP && !self.has_groups {
            return fail(at, "only the expressions of `template` have `group`");
        }
        functions::named(name, at, self.release)
    }

    fn selections(&mut self, mut node: Node) -> Result<Node> {
        loop {
            let Lexeme { at, text, .. } = *self.peek(0);
            match text {
                "." | "?." if node.kind == Type::Any || text == "?." => {
                    return unmodelled("a field or method");
                }
                "." => return fail(at, format!("{} has no fields or methods", node.kind)),
                _ if !self.eat("[") => return Ok(node),
                _ => {}
            }
            let bound = |parser: &mut Self, end, default| match parser.peek(0).text == end {
                true => parser.constant(at, Value::Int(default)),
                false => parser.expression(0),
            };
            let mut operands = vec![node, bound(self, ":", 0)?];
            if self.eat(":") {
                operands.push(bound(self, "]", i64::MAX)?);
            }
            self.expect("]")?;
            node = self.node(
                at,
                if operands.len() == 2 {
                    Form::Index
                } else {
                    Form::Slice
                },
                operands,
            )?;
        }
    }

    fn items(&mut self, end: &str) -> Result<Vec<Node>> {
        let mut items = Vec::new();
        while !self.eat(end) {
            items.push(self.expression(0)?);
            let may_trail = end == "]" || self.release.has(&SEQUENCES);
            if !may_trail && self.peek(1).text == end || !self.eat(",") {
                return self.expect(end).map(|()| items);
            }
        }
        Ok(items)
    }

    /// `args` holds what was piped in.
    pub(super) fn call(&mut self, name: &Lexeme, mut args: Vec<Node>) -> Result<Node> {
        let function = self.function(name.text, name.at)?;
        self.expect("(")?;
        if !function.takes_predicate() {
            args.extend(self.items(")")?);
            return self.node(name.at, Form::Call(function.name), args);
        }
        let is_piped = !args.is_empty();
        if !is_piped {
            args.push(self.expression(0)?);
        }
        if function.name == "count" && self.peek(0).text == ")" && self.release.has(&RAW_STRINGS) {
            return unmodelled("`count` without a predicate");
        } else if !is_piped {
            self.expect(",")?;
        }
        self.scope.push(("#", args[0].kind.item()));
        let is_braced = self.peek(0).text == "{" || !self.release.has(&NUMBER_FUNCTIONS);
        args.push(if is_braced {
            self.braced()?
        } else {
            self.expression(0)?
        });
        self.scope.pop();
        self.eat_since(",", &SEQUENCES)?;
        self.expect(")")?;
        self.node(name.at, Form::Each(function.name), args)
    }
}
