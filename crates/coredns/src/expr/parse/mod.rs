//! Builds an expression's tree. Each node gets its type as it is made.

mod operand;

use super::lex::{Lexeme, is_word, lex};
use super::{ELSE_IF, MAX_NESTING, NUMBER_FUNCTIONS, RAW_STRINGS, SEQUENCES, TEXT_FUNCTIONS};
use super::{
    Form, Node, Program, Result, Type, Value, check, fail, functions, require, unmodelled,
};
use crate::release::{Change, Release};

/// Each operator, with how tightly it binds.
#[rustfmt::skip]
const OPERATORS: &[(&str, u16)] = &[
    ("|", 0), ("or", 10), ("||", 10), ("and", 15), ("&&", 15),
    ("==", 20), ("!=", 20), ("<", 20), (">", 20), ("<=", 20), (">=", 20),
    ("in", 20), ("matches", 20), ("contains", 20), ("startsWith", 20), ("endsWith", 20),
    ("..", 25), ("+", 30), ("-", 30), ("*", 60), ("/", 60), ("%", 60), ("**", 100), ("^", 100), ("??", 500),
];
const ORDERINGS: [&str; 4] = ["<", ">", "<=", ">="];
const MAX_NODES: usize = 10_000;

impl Program {
    /// Compiles an expression of `view`.
    pub fn compile(text: &str, release: Release) -> Result<Self> {
        Self::compile_with(text, release, None)
    }

    /// Compiles an expression of `template`, which can call `group` and read the `variables` before it.
    pub fn compile_in_template(
        text: &str,
        release: Release,
        variables: &[(&str, &Self)],
    ) -> Result<Self> {
        Self::compile_with(text, release, Some(variables))
    }

    /// Whether `name` is a function or a word of the language, so that no variable can have it.
    pub fn is_reserved(name: &str, release: Release) -> bool {
        functions::find(name).is_some()
            || Self::compile(&format!("let {name} = 0; {name} + 1"), release).is_err()
    }

    fn compile_with(
        text: &str,
        release: Release,
        variables: Option<&[(&str, &Self)]>,
    ) -> Result<Self> {
        let declared = variables.unwrap_or_default().iter();
        let mut parser = Parser {
            lexemes: lex(text, release)?,
            release,
            scope: declared
                .map(|(name, program)| (*name, program.root.kind.clone()))
                .collect(),
            has_groups: variables.is_some(),
            depth: 0,
            nodes: 0,
        };
        parser.lexemes.reverse();
        let root = parser.sequence()?;
        parser.expect("")?;
        Ok(Self { root, release })
    }
}

struct Parser<'a> {
    /// Last first. The one that marks the end is never taken off.
    lexemes: Vec<Lexeme<'a>>,
    release: Release,
    scope: Vec<(&'a str, Type)>,
    /// Whether the function `group` exists.
    has_groups: bool,
    depth: usize,
    nodes: usize,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> &Lexeme<'a> {
        &self.lexemes[self.lexemes.len().saturating_sub(ahead + 1)]
    }

    fn next(&mut self) -> Lexeme<'a> {
        self.lexemes
            .pop_if(|next| !next.text.is_empty())
            .unwrap_or_else(|| self.peek(0).clone())
    }

    fn eat(&mut self, wanted: &str) -> bool {
        self.peek(0).text == wanted && self.next().text == wanted
    }

    /// Like [`Self::eat`], for a word that only some releases have.
    fn eat_since(&mut self, wanted: &str, change: &Change) -> Result<bool> {
        let at = self.peek(0).at;
        if self.eat(wanted) {
            require(self.release, change, at, &format!("`{wanted}`")).map(|()| true)
        } else {
            Ok(false)
        }
    }

    fn expect(&mut self, wanted: &str) -> Result<()> {
        let Lexeme { at, text, .. } = *self.peek(0);
        let meant = OPERATORS
            .iter()
            .map(|operator| operator.0)
            .find(|sign| sign.eq_ignore_ascii_case(text) || *sign == text.repeat(2));
        match (meant, text, wanted) {
            _ if self.eat(wanted) => Ok(()),
            (Some(meant), ..) if meant != text => fail(
                at,
                format!("`{text}` is no operator; did you mean `{meant}`?"),
            ),
            (_, "", _) => fail(at, format!("a `{wanted}` is missing")),
            (_, _, "") => fail(at, format!("expected an operator, not `{text}`")),
            _ => fail(at, format!("expected `{wanted}`, not `{text}`")),
        }
    }

    fn node(&mut self, at: usize, form: Form, operands: Vec<Node>) -> Result<Node> {
        self.nodes += if matches!(form, Form::Call(name) if functions::is_from_coredns(name)) {
            2
        } else {
            1
        };
        if self.nodes > MAX_NODES {
            let terms = format!("more than {MAX_NODES} terms");
            return if self.release.has(&SEQUENCES) {
                fail(at, format!("it has {terms}"))
            } else {
                unmodelled(terms)
            };
        }
        let node = check::node(at, form, operands, self.release)?;
        if node.height > MAX_NESTING {
            too_deep()
        } else {
            Ok(node)
        }
    }

    fn constant(&mut self, at: usize, value: Value) -> Result<Node> {
        self.node(at, Form::Constant(value), Vec::new())
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Result<Node>) -> Result<Node> {
        self.depth += 1;
        let node = if self.depth > MAX_NESTING {
            too_deep()
        } else {
            read(self)
        };
        self.depth -= 1;
        node
    }

    fn sequence(&mut self) -> Result<Node> {
        let mut nodes = vec![self.expression(0)?];
        while self.eat_since(";", &SEQUENCES)? && !self.peek(0).text.is_empty() {
            nodes.push(self.expression(0)?);
        }
        if nodes.len() == 1 {
            Ok(nodes.remove(0))
        } else {
            self.node(nodes[0].at, Form::Sequence, nodes)
        }
    }

    /// Takes operators that bind at least as tightly as `least`.
    fn expression(&mut self, least: u16) -> Result<Node> {
        self.nested(|parser| {
            if least == 0 && parser.eat_since("let", &TEXT_FUNCTIONS)? {
                return parser.binding();
            } else if least == 0 && parser.eat_since("if", &SEQUENCES)? {
                return parser.branches();
            }
            let test = parser.operations(least)?;
            if least > 0 || !parser.eat("?") {
                return Ok(test);
            }
            let at = test.at;
            let mut operands = vec![test];
            if !parser.eat(":") {
                operands.push(parser.expression(0)?);
                parser.expect(":")?;
            }
            operands.push(parser.expression(0)?);
            parser.node(at, Form::Choice, operands)
        })
    }

    fn binding(&mut self) -> Result<Node> {
        let Lexeme {
            at,
            text: name,
            value,
        } = self.next();
        let is_taken = functions::find(name).is_some_and(|function| function.is_in(self.release))
            && (self.has_groups || name != functions::GROUP);
        if value.is_some()
            || !name.starts_with(is_word)
            || is_taken
            || self.scope.iter().any(|variable| variable.0 == name)
        {
            return fail(
                at,
                format!("`let` needs a name that is not in use, not `{name}`"),
            );
        }
        self.expect("=")?;
        let value = self.expression(0)?;
        self.expect(";")?;
        self.scope.push((name, value.kind.clone()));
        let body = self.sequence()?;
        self.scope.pop();
        self.node(at, Form::Let, vec![value, body])
    }

    fn branches(&mut self) -> Result<Node> {
        let test = self.expression(0)?;
        let first = self.braced()?;
        self.expect("else")?;
        let second = if self.eat_since("if", &ELSE_IF)? {
            self.nested(Self::branches)?
        } else {
            self.braced()?
        };
        self.node(test.at, Form::Choice, vec![test, first, second])
    }

    fn braced(&mut self) -> Result<Node> {
        self.expect("{")?;
        let body = self.sequence()?;
        self.expect("}").map(|()| body)
    }

    fn operations(&mut self, least: u16) -> Result<Node> {
        let mut left = self.operand()?;
        let mut previous = "";
        loop {
            let is_negated = self.peek(0).text == "not";
            let Lexeme { at, text, .. } = *self.peek(is_negated.into());
            let Some(&(sign, strength)) = OPERATORS
                .iter()
                .find(|operator| operator.0 == text && operator.1 >= least)
            else {
                return Ok(left);
            };
            match sign {
                "in" => {}
                _ if is_negated
                    && self.release.has(&RAW_STRINGS)
                    && (strength != 20 || !sign.starts_with(is_word)) =>
                {
                    return fail(at, format!("`not` cannot stand before `{sign}`"));
                }
                _ if is_negated => require(
                    self.release,
                    &NUMBER_FUNCTIONS,
                    at,
                    &format!("`not {sign}`"),
                )?,
                "??" | "^" => require(self.release, &NUMBER_FUNCTIONS, at, &format!("`{sign}`"))?,
                "|" => require(self.release, &TEXT_FUNCTIONS, at, "the pipe `|`")?,
                _ => {}
            }
            self.lexemes
                .truncate(self.lexemes.len() - 1 - usize::from(is_negated));
            left = if sign == "|" {
                let name = self.next();
                self.call(&name, vec![left])?
            } else if previous == "??" && sign != "??" {
                return fail(
                    at,
                    format!("`??` and `{sign}` need parentheses to be mixed"),
                );
            } else if ORDERINGS.contains(&previous)
                && ORDERINGS.contains(&sign)
                && self.release.has(&RAW_STRINGS)
            {
                self.chain(left, sign, at)?
            } else {
                let right = self.expression(if matches!(sign, "**" | "^") {
                    strength
                } else {
                    strength + 1
                })?;
                let form = if let 10 | 15 = strength {
                    Form::Logic(strength == 10)
                } else {
                    Form::Binary(sign)
                };
                self.node(at, form, vec![left, right])?
            };
            if is_negated {
                left = self.node(at, Form::Not, vec![left])?;
            }
            previous = sign;
        }
    }

    /// `a < b < c` stands for `a < b && b < c`.
    fn chain(&mut self, left: Node, sign: &'static str, at: usize) -> Result<Node> {
        let middle = match left.operands.last() {
            Some(middle) if matches!(left.form, Form::Binary(_)) && middle.height <= 3 => {
                middle.clone()
            }
            _ => return unmodelled("so long a chain of comparisons"),
        };
        let right = self.expression(21)?;
        let second = self.node(at, Form::Binary(sign), vec![middle, right])?;
        self.node(at, Form::Logic(false), vec![left, second])
    }
}

fn too_deep() -> Result<Node> {
    unmodelled(format!("an expression nested more than {MAX_NESTING} deep"))
}
