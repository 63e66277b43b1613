//! Builds a template's tree, refusing what Go refuses.

use std::ops::Range;

use super::builtins::FUNCTIONS;
use super::lex::{Lexeme, lex};
use super::{
    Body, Control, Fault, Keyword, Node, Operand, Pipeline, Result, Template, Term, Value, fail,
    unmodelled,
};
use super::{ELSE_WITH, LOOP_EXITS, MAX_NESTING, PARSE_INT, SLICE};
use crate::release::{Change, Release};
use crate::suggest::nearest;

/// Why a text is no template, and the byte at which that showed.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub fault: Fault,
    pub offset: usize,
}

/// Which names of functions a template may use.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Functions {
    OfCoreDns,
    Any,
}

impl Template {
    /// Reads it as CoreDNS does.
    pub fn parse(name: &str, text: &str, release: Release) -> Result<Self> {
        Self::read(name, text, release, Functions::OfCoreDns).map_err(|error| error.fault)
    }

    /// Reads it for a [`super::Dialect`] with functions of its own, in the newest version of the language.
    pub fn parse_for_dialect(name: &str, text: &str) -> std::result::Result<Self, SyntaxError> {
        Self::read(name, text, Release::newest(), Functions::Any)
    }

    fn read(
        name: &str,
        text: &str,
        release: Release,
        functions: Functions,
    ) -> std::result::Result<Self, SyntaxError> {
        let (lexemes, ranges) = lex(text, release)?.into_iter().rev().unzip();
        let mut parser = Parser {
            lexemes,
            ranges,
            action_start: 0,
            functions,
            release,
            template: Self {
                name: name.into(),
                ..Self::default()
            },
            variables: Vec::new(),
            depth: 0,
            in_range: false,
        };
        let read = parser.list().and_then(|(body, ending)| match ending {
            Ending::Text => parser.define(name.into(), body),
            Ending::End => fail("this `end` has no `if`, `with` or `range`"),
            Ending::Else => fail("this `else` has no `if`, `with` or `range`"),
        });
        match read {
            Ok(()) => Ok(parser.template),
            Err(fault) => Err(SyntaxError {
                fault,
                offset: parser.action_start,
            }),
        }
    }
}

/// What ends a list of nodes.
#[derive(Clone, Copy)]
enum Ending {
    End,
    Else,
    /// There is no more text.
    Text,
}

struct Parser<'a> {
    /// Last first.
    lexemes: Vec<Lexeme<'a>>,
    /// The bytes of each lexeme, in the same order. They stay when it is taken.
    ranges: Vec<Range<usize>>,
    /// Where the `{{` stands that was taken last.
    action_start: usize,
    functions: Functions,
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

    /// The bytes of the lexeme that was taken last.
    fn taken(&self) -> Range<usize> {
        self.ranges[self.lexemes.len()].clone()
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
        if self.release.has(change) {
            return Ok(());
        }
        fail(format!(
            "`{what}` {}; this is CoreDNS {}",
            change.releases.absence(self.release),
            self.release
        ))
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
    fn list(&mut self) -> Result<(Vec<Node>, Ending)> {
        let mut nodes = Vec::new();
        loop {
            match self.next() {
                Lexeme::Text(text) => nodes.push(Node::Text(text.into(), self.taken())),
                Lexeme::End => return Ok((nodes, Ending::Text)),
                _ => match self.first_of_action() {
                    Lexeme::Word("end") => return self.close().map(|()| (nodes, Ending::End)),
                    Lexeme::Word("else") => return Ok((nodes, Ending::Else)),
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

    /// What follows the `{{` that was just taken.
    fn first_of_action(&mut self) -> Lexeme<'a> {
        self.action_start = self.taken().start;
        self.next()
    }

    fn list_to_end(&mut self) -> Result<Vec<Node>> {
        match self.list()? {
            (nodes, Ending::End) => Ok(nodes),
            (_, Ending::Else) => fail("an `else` stands where `end` is needed"),
            _ => fail("an `{{ end }}` is missing"),
        }
    }

    fn action(&mut self, first: Lexeme<'a>) -> Result<Node> {
        match first {
            Lexeme::Word("if") => self.nested(|parser| parser.control(Keyword::If)),
            Lexeme::Word("with") => self.nested(|parser| parser.control(Keyword::With)),
            Lexeme::Word("range") => self.nested(|parser| parser.control(Keyword::Range)),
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
                let at = self.action_start..self.taken().end;
                if word == "block" {
                    self.nested(|parser| parser.definition(name.clone()))?;
                }
                Ok(Node::Call { name, dot, at })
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
        let body = Body(body.into());
        if self.template.bodies.get(&name).is_none_or(Body::is_blank) {
            self.template.bodies.insert(name, body);
        } else if !body.is_blank() {
            return fail(format!("the template `{name}` is defined twice"));
        }
        Ok(())
    }

    fn control(&mut self, kind: Keyword) -> Result<Node> {
        let scope = self.variables.len();
        let in_range = self.in_range;
        self.template.decides = true;
        let test = self.pipeline(&Lexeme::Close, if kind == Keyword::Range { 2 } else { 1 })?;
        self.in_range |= kind == Keyword::Range;
        let (body, ending) = self.list()?;
        self.in_range = in_range;
        let otherwise = match (ending, kind) {
            (Ending::End, _) => Vec::new(),
            (Ending::Text, _) => return fail("an `{{ end }}` is missing"),
            (_, Keyword::If) if self.eat(&Lexeme::Word("if")) => {
                vec![self.action(Lexeme::Word("if"))?]
            }
            (_, Keyword::With) if self.eat(&Lexeme::Word("with")) => {
                self.require(&ELSE_WITH, "else with")?;
                vec![self.action(Lexeme::Word("with"))?]
            }
            _ => self.close().and_then(|()| self.list_to_end())?,
        };
        self.variables.truncate(scope);
        Ok(Node::Control(Control {
            kind,
            test,
            body,
            otherwise,
        }))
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
            self.next();
            self.next();
            pipeline.assigns = sign == "=";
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
        pipeline.at = self.action_start..self.taken().end;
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
        let at = self.taken();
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
        Ok(Operand { term, fields, at })
    }

    fn function(&mut self, name: &str) -> Result<String> {
        if self.functions == Functions::OfCoreDns && !FUNCTIONS.contains(&name) {
            let hint = nearest(name, FUNCTIONS.iter().copied())
                .map(|meant| format!(" (did you mean `{meant}`?)"));
            return fail(format!(
                "there is no function `{name}`{}",
                hint.unwrap_or_default()
            ));
        }
        self.template.decides |= !matches!(name, "index" | "print" | "printf" | "println");
        match name {
            "slice" => self.require(&SLICE, name)?,
            "parseInt" => self.require(&PARSE_INT, name)?,
            _ => {}
        }
        Ok(name.into())
    }
}
