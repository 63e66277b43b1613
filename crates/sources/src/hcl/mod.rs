//! Terraform and Nomad files, read into [`Node`]s. No other module knows the parser.
//!
//! A block becomes a map, in which nested blocks of one type are a list, as in a Terraform plan.

mod basis;
mod evaluate;
mod functions;
mod string;

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use coreplan_syntax::path;
use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Block, Body};

use crate::document::{Node, Value};
use crate::error::Error;
use crate::files::Files;
use crate::settings::Settings;
use crate::text::Located;
use evaluate::Context;

pub(crate) use string::quoted;

/// Locals that use each other can multiply a small file. A step is a value, or 64 bytes of text.
const MAX_STEPS: usize = 500_000;
/// The parser's tree can be two hundred times as large.
const LARGEST_TEXT: usize = 2 << 20;

/// Whether `node` is written in HCL itself, and not in a string of it or in another file.
pub(crate) fn is_hcl(node: &Node) -> bool {
    node.source.pieces().is_empty() && has_its_name(node.source.name())
}

pub(crate) fn has_its_name(file: &str) -> bool {
    [".tf", ".tofu", ".tfvars", ".nomad", ".hcl"]
        .iter()
        .any(|suffix| file.to_lowercase().ends_with(suffix))
}

/// A top-level block, or the attributes outside any.
pub(crate) struct Part {
    /// The type and then the labels.
    pub head: Vec<String>,
    pub body: Node,
}

/// The parts of a file whose heads are wanted. Locals and variables are looked for in its whole folder.
pub(crate) fn read(
    files: &dyn Files,
    source: &Located,
    settings: &Settings,
    is_wanted: impl Fn(&[String]) -> bool,
) -> Result<Vec<Part>, Error> {
    let body = parse(source)?;
    let own = definitions(source, &body).collect();
    let module = Module {
        files,
        settings,
        source,
        own,
        beside: OnceCell::new(),
        steps: Cell::new(0),
    };
    let context = Context::new(&module, source);
    let mut parts = Vec::new();
    for block in body.blocks() {
        let labels = block.labels.iter().map(|label| label.as_str());
        let head: Vec<String> = [block.ident.as_str()]
            .into_iter()
            .chain(labels)
            .map(String::from)
            .collect();
        parts.extend(is_wanted(&head).then(|| Part {
            head,
            body: context.block(block),
        }));
    }
    if body.attributes().next().is_some() && is_wanted(&[]) {
        let entries = context.attributes(&body).collect();
        parts.push(Part {
            head: Vec::new(),
            body: context.node(Some(0..0), Value::Map(entries)),
        });
    }
    if module.steps.get() > MAX_STEPS {
        let error = Error::at(
            &source.first_line(),
            format!("its expressions take more than {MAX_STEPS} steps"),
        );
        return Err(error.with_help("check the output of `terraform show -json PLAN` instead"));
    }
    Ok(parts)
}

fn parse(source: &Located) -> Result<Body, Error> {
    if source.content().len() > LARGEST_TEXT {
        return Err(Error::past_limit(
            &source.first_line(),
            format!("this HCL is larger than {} MiB", LARGEST_TEXT >> 20),
        ));
    }
    // Spaces in place of a byte-order mark keep the offsets.
    let content = source
        .content()
        .strip_prefix('\u{feff}')
        .map(|rest| format!("   {rest}"));
    hcl_edit::parser::parse_body(content.as_deref().unwrap_or(source.content())).map_err(|error| {
        let at = source
            .content()
            .floor_char_boundary(error.location().offset());
        Error::at(
            &source.place(at..at),
            format!("invalid HCL: {}", error.message()),
        )
        .with_help("check the brackets and quotes at and above this line")
    })
}

/// By `local.NAME` or `var.NAME`.
type Definitions = HashMap<String, (Located, Expression)>;

struct Module<'a> {
    files: &'a dyn Files,
    settings: &'a Settings,
    source: &'a Located,
    own: Definitions,
    beside: OnceCell<Definitions>,
    steps: Cell<usize>,
}

impl Module<'_> {
    fn folder(&self) -> &str {
        path::parent(self.source.name())
    }

    fn file(&self, name: &str) -> Option<Located> {
        let path = path::join(self.folder(), name);
        let text = self.files.text(&path).ok()?;
        self.spend(text.len() / 64)
            .then(|| Located::file(&path, text))
    }

    fn definition(&self, name: &str) -> Option<&(Located, Expression)> {
        let beside = || {
            let names = self.files.list(self.folder()).into_iter();
            let sources = names
                .filter(|name| name.ends_with(".tf") || name.ends_with(".tofu"))
                .filter_map(|name| self.file(&name));
            let parsed = sources.filter_map(|source| Some((parse(&source).ok()?, source)));
            parsed
                .flat_map(|(body, source)| definitions(&source, &body).collect::<Vec<_>>())
                .collect()
        };
        self.own
            .get(name)
            .or_else(|| self.beside.get_or_init(beside).get(name))
    }

    /// Whether there were that many steps left.
    fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= MAX_STEPS
    }
}

fn definitions<'a>(
    source: &'a Located,
    body: &'a Body,
) -> impl Iterator<Item = (String, (Located, Expression))> + 'a {
    let locals = body
        .get_blocks("locals")
        .flat_map(|block| block.body.attributes());
    let locals = locals.map(|local| (format!("local.{}", local.key.as_str()), &local.value));
    let defaults = body.get_blocks("variable").filter_map(|block| {
        Some((
            format!("var.{}", block.labels.first()?.as_str()),
            &block.body.get_attribute("default")?.value,
        ))
    });
    locals
        .chain(defaults)
        .map(|(name, value)| (name, (source.clone(), value.clone())))
}

impl Context<'_> {
    fn attributes<'b>(&'b self, body: &'b Body) -> impl Iterator<Item = (Node, Node)> + 'b {
        body.attributes().map(|attribute| {
            (
                self.name(attribute.key.span(), attribute.key.as_str()),
                self.evaluate(&attribute.value),
            )
        })
    }

    fn block(&self, block: &Block) -> Node {
        let mut entries: Vec<(Node, Node)> = self.attributes(&block.body).collect();
        let mut blocks: Vec<&Block> = block.body.blocks().collect();
        blocks.sort_by_key(|block| block.ident.as_str());
        for same in blocks.chunk_by(|a, b| a.ident.as_str() == b.ident.as_str()) {
            let key = self.name(same[0].ident.span(), same[0].ident.as_str());
            let list = key.made_list(same.iter().map(|block| self.block(block)));
            entries.push((key, list));
        }
        self.node(block.span(), Value::Map(entries.into()))
    }
}
