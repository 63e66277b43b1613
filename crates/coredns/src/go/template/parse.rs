//! Builds a template's tree, refusing what Go refuses.

use super::builtins::FUNCTIONS;
use super::lex::{Lexeme, lex};
use super::{Control, Node, Operand, Pipeline, Result, Template, Term, Value, fail, unmodelled};
use super::{ELSE_WITH, LOOP_EXITS, MAX_NESTING, PARSE_INT, SLICE};
use crate::release::{Change, Release};
use crate::suggest::nearest;

impl Template {
    pub fn parse(name: &str, text: &str, release: Release) -> Result<Self> {
        let mut lexemes = lex(text, release)?;
        lexemes.reverse();
        let template = Self {
            name: name.into(),
            ..Self::default()
        };
        let mut parser = Parser {
            lexemes,
            release,
            template,
            variables: Vec::new(),
            depth: 0,
            in_range: false,
        };
        match parser.list()? {
            (body, "") => parser.define(name.into(), body)?,
            (_, stray) => return fail(format!("this `{stray}` has no `if`, `with` or `range`")),
        }
        Ok(parser.template)
    }
}

struct Parser<'a> {
    /// Last first.
    lexemes: Vec<Lexeme<'a>>,
    release: Release,
    template: Template,
    variables: Vec<&'a str>,
    depth: usize,
    in_range: bool,
}

fn unexpected<T>(lexeme: &Lexeme) -> Result<T> {
    fail(match lexeme {
        Lexeme::Word(text) | Lexeme::Variable(text) | Lexeme::Sign(text) => {
            format!("`{text}` is out of place")
        }
        Lexeme::Field(name) => format!("`.{name}` is out of place"),
        Lexeme::Constant(_) => "a constant is out of place".into(),
        _ => "an action ends too soon".into(),
    })
}

impl<'a> Parser<'a> {
    fn peek(&mut self) -> &Lexeme<'a> {
        self.lexemes.pop_if(|next| *next == Lexeme::Space);
        self.lexemes.last().unwrap_or(&Lexeme::End)
    }

    fn next(&mut self) -> Lexeme<'a> {
        self.peek();
        self.lexemes.pop().unwrap_or(Lexeme::End)
    }

    fn eat(&mut self, wanted: &Lexeme) -> bool {
        self.peek() == wanted && self.lexemes.pop().is_some()
    }

    fn close(&mut self) -> Result<()> {
        if self.eat(&Lexeme::Close) {
            Ok(())
        } else {
            unexpected(self.peek())
        }
    }

    fn require(&self, change: &Change, what: &str) -> Result<()> {
        match self.release.has(change) {
            true => Ok(()),
            false => fail(format!(
                "`{what}` {}; this is CoreDNS {}",
                change.releases.absence(self.release),
                self.release
            )),
        }
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return unmodelled(format!("a template nested more than {MAX_NESTING} deep"));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// The nodes up to an `end`, an `else` or the end of the text, and which of them it was.
    fn list(&mut self) -> Result<(Vec<Node>, &'a str)> {
        let mut nodes = Vec::new();
        loop {
            match self.next() {
                Lexeme::Text(text) => nodes.push(Node::Text(text.into())),
                Lexeme::End => return Ok((nodes, "")),
                _ => match self.next() {
                    Lexeme::Word("end") => return self.close().map(|()| (nodes, "end")),
                    Lexeme::Word("else") => return Ok((nodes, "else")),
                    Lexeme::Word("define") if self.depth == 0 => {
                        let name = self.name()?;
                        self.close()?;
                        self.nested(|parser| parser.definition(name))?;
                    }
                    first => nodes.push(self.action(first)?),
                },
            }
        }
    }

    fn list_to_end(&mut self) -> Result<Vec<Node>> {
        match self.list()? {
            (nodes, "end") => Ok(nodes),
            (_, "else") => fail("an `else` stands where `end` is needed"),
            _ => fail("an `{{ end }}` is missing"),
        }
    }

    fn action(&mut self, first: Lexeme<'a>) -> Result<Node> {
        match first {
            Lexeme::Word("if") => self.nested(|parser| parser.control(Control::If)),
            Lexeme::Word("with") => self.nested(|parser| parser.control(Control::With)),
            Lexeme::Word("range") => self.nested(|parser| parser.control(Control::Range)),
            Lexeme::Word(word @ ("break" | "continue")) => {
                self.require(&LOOP_EXITS, word)?;
                self.close()?;
                match (self.in_range, word) {
                    (false, _) => fail(format!("`{word}` is outside any `range`")),
                    (true, "break") => Ok(Node::Break),
                    (true, _) => Ok(Node::Continue),
                }
            }
            Lexeme::Word(word @ ("template" | "block")) => {
                let name = self.name()?;
                let is_bare = word == "template" && self.eat(&Lexeme::Close);
                let dot = if is_bare {
                    None
                } else {
                    Some(self.pipeline(&Lexeme::Close, 1)?)
                };
                if word == "block" {
                    self.nested(|parser| parser.definition(name.clone()))?;
                }
                Ok(Node::Call(name, dot))
            }
            first => {
                self.lexemes.push(first);
                self.pipeline(&Lexeme::Close, 1).map(Node::Print)
            }
        }
    }

    fn name(&mut self) -> Result<String> {
        match self.next() {
            Lexeme::Constant(Ok(Value::Text(name))) => Ok(name.to_string()),
            _ => fail("a template's name must be a quoted string"),
        }
    }

    fn definition(&mut self, name: String) -> Result<()> {
        let outer = (
            std::mem::take(&mut self.variables),
            std::mem::take(&mut self.in_range),
        );
        let body = self.list_to_end()?;
        (self.variables, self.in_range) = outer;
        self.define(name, body)
    }

    fn define(&mut self, name: String, body: Vec<Node>) -> Result<()> {
        let is_blank = |body: &[Node]| {
            body.iter()
                .all(|node| matches!(node, Node::Text(it) if it.trim().is_empty()))
        };
        if self
            .template
            .bodies
            .get(&name)
            .is_none_or(|earlier| is_blank(earlier))
        {
            self.template.bodies.insert(name, body);
        } else if !is_blank(&body) {
            return fail(format!("the template `{name}` is defined twice"));
        }
        Ok(())
    }

    fn control(&mut self, kind: Control) -> Result<Node> {
        let scope = self.variables.len();
        let in_range = self.in_range;
        self.template.decides = true;
        let test = self.pipeline(&Lexeme::Close, if kind == Control::Range { 2 } else { 1 })?;
        self.in_range |= kind == Control::Range;
        let (body, ending) = self.list()?;
        self.in_range = in_range;
        let otherwise = match (ending, kind) {
            ("end", _) => Vec::new(),
            ("", _) => return fail("an `{{ end }}` is missing"),
            (_, Control::If) if self.eat(&Lexeme::Word("if")) => {
                vec![self.action(Lexeme::Word("if"))?]
            }
            (_, Control::With) if self.eat(&Lexeme::Word("with")) => {
                self.require(&ELSE_WITH, "else with")?;
                vec![self.action(Lexeme::Word("with"))?]
            }
            _ => self.close().and_then(|()| self.list_to_end())?,
        };
        self.variables.truncate(scope);
        Ok(Node::Control {
            kind,
            test,
            body,
            otherwise,
        })
    }

    fn pipeline(&mut self, end: &Lexeme, most_variables: usize) -> Result<Pipeline> {
        let mut pipeline = Pipeline::default();
        while let Lexeme::Variable(name) = *self.peek() {
            let following = self
                .lexemes
                .iter()
                .rev()
                .skip(1)
                .find(|next| **next != Lexeme::Space);
            let Some(&Lexeme::Sign(sign @ ("=" | ":=" | ","))) = following else {
                break;
            };
            (_, _, pipeline.assigns) = (self.next(), self.next(), sign == "=");
            pipeline.variables.push(name.into());
            self.variables.push(name);
            if sign != "," {
                break;
            } else if pipeline.variables.len() == most_variables
                || !matches!(self.peek(), Lexeme::Variable(_))
            {
                return fail("only `range` can set two variables, as in `range $i, $x := …`");
            }
        }
        while !self.eat(end) {
            let command = self.command()?;
            let is_inert = matches!(command[0].term, Term::Dot | Term::Nil | Term::Constant(_));
            if is_inert && command[0].fields.is_empty() && !pipeline.commands.is_empty() {
                return fail("what follows `|` must be a function");
            }
            pipeline.commands.push(command);
        }
        if pipeline.commands.is_empty() {
            fail("an action has no value")
        } else {
            Ok(pipeline)
        }
    }

    fn command(&mut self) -> Result<Vec<Operand>> {
        let mut operands = Vec::new();
        loop {
            operands.push(self.operand()?);
            let is_spaced = self.lexemes.last() == Some(&Lexeme::Space);
            if self.eat(&Lexeme::Sign("|"))
                || matches!(self.peek(), Lexeme::Close | Lexeme::Sign(")"))
            {
                return Ok(operands);
            } else if !is_spaced {
                return unexpected(self.peek());
            }
        }
    }

    fn operand(&mut self) -> Result<Operand> {
        let first = self.next();
        let takes_fields = !matches!(
            first,
            Lexeme::Sign(".") | Lexeme::Word("nil") | Lexeme::Constant(_)
        );
        let term = match first {
            Lexeme::Field(_) => {
                self.lexemes.push(first);
                Term::Dot
            }
            Lexeme::Sign(".") => Term::Dot,
            Lexeme::Sign("(") => {
                Term::Group(self.nested(|parser| parser.pipeline(&Lexeme::Sign(")"), 1))?)
            }
            Lexeme::Constant(value) => Term::Constant(value),
            Lexeme::Variable(name) if name == "$" || self.variables.contains(&name) => {
                Term::Variable(name.into())
            }
            Lexeme::Variable(name) => return fail(format!("the variable `{name}` is not defined")),
            Lexeme::Word("nil") => Term::Nil,
            Lexeme::Word(
                "if" | "else" | "end" | "with" | "range" | "define" | "block" | "template",
            ) => {
                return unexpected(&first);
            }
            Lexeme::Word(name) => Term::Function(self.function(name)?),
            other => return unexpected(&other),
        };
        let mut fields = Vec::new();
        while takes_fields
            && let Some(Lexeme::Field(name)) = self
                .lexemes
                .pop_if(|lexeme| matches!(lexeme, Lexeme::Field(_)))
        {
            self.template.fields.insert(name.into());
            fields.push(name.into());
        }
        Ok(Operand { term, fields })
    }

    fn function(&mut self, name: &str) -> Result<&'static str> {
        let Some(known) = FUNCTIONS.iter().find(|known| **known == name) else {
            let hint = nearest(name, FUNCTIONS.iter().copied())
                .map(|meant| format!(" (did you mean `{meant}`?)"));
            return fail(format!(
                "there is no function `{name}`{}",
                hint.unwrap_or_default()
            ));
        };
        self.template.decides |= !matches!(name, "index" | "print" | "printf" | "println");
        match name {
            "slice" => self.require(&SLICE, name)?,
            "parseInt" => self.require(&PARSE_INT, name)?,
            _ => {}
        }
        Ok(known)
    }
}
