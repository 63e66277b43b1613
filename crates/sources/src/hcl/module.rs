//! What the files of one folder declare, before anything is evaluated.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use coreplan_syntax::path;
use hcl_edit::Span;
use hcl_edit::expr::Expression;
use hcl_edit::structure::{Attribute, Block, Structure};

use super::parse;
use crate::document::{Node, yaml};
use crate::error::Error;
use crate::files::Files;
use crate::rendering::{fingerprint, words};
use crate::text::Located;

/// A block at the top of a file.
pub(crate) struct Declaration {
    /// The block's type and then its labels.
    pub head: Vec<String>,
    pub source: Located,
    pub(super) block: Block,
}

#[derive(Default)]
pub(crate) struct Module {
    pub folder: String,
    /// The files that were parsed.
    pub files: Vec<Located>,
    /// In the order of their files and lines.
    pub declarations: Vec<Declaration>,
    /// The blocks of override files that change a resource or a module call. They are not applied.
    pub overrides: Vec<Declaration>,
    /// The position of each declaration, by the name that refers to it, such as `var.zones`.
    names: HashMap<String, usize>,
    pub(super) locals: BTreeMap<String, (Located, Attribute)>,
    /// Attributes outside any block, as Terragrunt has them.
    pub(super) attributes: Vec<(Located, Attribute)>,
    /// A fingerprint of the files that were not parsed, which may declare anything.
    pub(super) unparsed: u64,
}

pub(crate) fn is_module_file(file: &str) -> bool {
    file.ends_with(".tf") || file.ends_with(".tofu")
}

fn is_override(file: &str) -> bool {
    let stem = path::file_name(file).split('.').next().unwrap_or_default();
    stem == "override" || stem.ends_with("_override")
}

impl Declaration {
    pub fn written(&self) -> &str {
        &self.source.content()[self.block.span().unwrap_or_default()]
    }

    /// Whether `node` is written inside it.
    pub fn holds(&self, node: &Node) -> bool {
        self.source == node.source
            && self
                .block
                .span()
                .is_some_and(|span| span.contains(&node.range.start))
    }

    /// The name by which expressions refer to it.
    pub fn name(&self) -> String {
        match self.head[0].as_str() {
            "resource" => self.head[1..].join("."),
            "variable" => format!("var.{}", self.head[1..].join(".")),
            _ => self.head.join("."),
        }
    }

    pub(super) fn argument(&self, name: &str) -> Option<&Expression> {
        Some(&self.block.body.get_attribute(name)?.value)
    }

    /// The folder of the module that it calls, if it calls one by a local path.
    pub fn called_folder(&self) -> Option<String> {
        let source = self.argument("source")?.as_str()?;
        let is_local = source.starts_with("./") || source.starts_with("../");
        (self.head[0] == "module" && is_local)
            .then(|| path::join(path::parent(self.source.name()), source))
    }
}

impl Module {
    /// A module of one file, such as a Nomad job.
    pub fn of_file(source: &Located) -> Result<Self, Error> {
        let mut module = Self {
            folder: path::parent(source.name()).into(),
            ..Self::default()
        };
        module.add(source)?;
        Ok(module)
    }

    fn of_folder(files: &dyn Files, folder: &str) -> Self {
        let mut module = Self {
            folder: folder.into(),
            ..Self::default()
        };
        let all = files.list(folder);
        // OpenTofu reads `NAME.tofu` in place of `NAME.tf`.
        let is_shadowed = |name: &str| {
            name.strip_suffix(".tf")
                .is_some_and(|stem| all.contains(&format!("{stem}.tofu")))
        };
        let mut names: Vec<&String> = all
            .iter()
            .filter(|name| {
                is_module_file(name.trim_end_matches(".json"))
                    && !name.starts_with('.')
                    && !is_shadowed(name)
            })
            .collect();
        names.sort_by_key(|name| (is_override(name), *name));
        for name in names {
            let file = path::join(folder, name);
            let Ok(text) = files.text(&file) else {
                continue;
            };
            let source = Located::file(&file, text);
            if !is_module_file(name) || module.add(&source).is_err() {
                module.unparsed = fingerprint((module.unparsed, words(source.content())));
            }
        }
        module
    }

    fn add(&mut self, source: &Located) -> Result<(), Error> {
        for structure in parse(source)? {
            match structure {
                Structure::Attribute(attribute) => {
                    self.attributes.push((source.clone(), attribute))
                }
                Structure::Block(block) if block.has_ident("locals") => {
                    for local in block.body.into_attributes() {
                        self.locals
                            .insert(local.key.to_string(), (source.clone(), local));
                    }
                }
                Structure::Block(block) => self.declare(source, block),
            }
        }
        self.files.push(source.clone());
        Ok(())
    }

    fn declare(&mut self, source: &Located, block: Block) {
        let labels = block.labels.iter().map(|label| label.as_str());
        let head = [block.ident.as_str()]
            .into_iter()
            .chain(labels)
            .map(String::from)
            .collect();
        let declaration = Declaration {
            head,
            source: source.clone(),
            block,
        };
        let name = declaration.name();
        let sets_default =
            declaration.head[0] == "variable" && declaration.argument("default").is_some();
        if is_override(source.name()) && self.names.contains_key(&name) && !sets_default {
            self.overrides.push(declaration);
        } else {
            self.names.insert(name, self.declarations.len());
            self.declarations.push(declaration);
        }
    }

    pub(super) fn declaration(&self, name: &str) -> Option<&Declaration> {
        Some(&self.declarations[*self.names.get(name)?])
    }

    pub fn has_variable(&self, name: &str) -> bool {
        self.declaration(&format!("var.{name}")).is_some()
    }

    /// The names of the variables that have no default.
    pub fn required_variables(&self) -> impl Iterator<Item = &str> {
        self.declarations
            .iter()
            .filter_map(|declaration| match &declaration.head[..] {
                [block, name]
                    if block == "variable" && declaration.argument("default").is_none() =>
                {
                    Some(name.as_str())
                }
                _ => None,
            })
    }
}

/// The modules of one discovery. Each is parsed once.
pub(crate) struct Modules<'a> {
    pub files: &'a dyn Files,
    parsed: Mutex<HashMap<String, Arc<Module>>>,
}

impl<'a> Modules<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self {
            files,
            parsed: Mutex::default(),
        }
    }

    pub fn get(&self, folder: &str) -> Arc<Module> {
        let parsed = || {
            self.parsed
                .lock()
                .expect("nothing panics while it holds the lock")
        };
        if let Some(module) = parsed().get(folder) {
            return module.clone();
        }
        let module = Arc::new(Module::of_folder(self.files, folder));
        parsed().insert(folder.into(), module.clone());
        module
    }
}

/// A file of values for variables.
pub(crate) struct Values {
    pub source: Located,
    pub(super) assignments: BTreeMap<String, Assignment>,
}

pub(super) enum Assignment {
    Hcl(Box<Expression>),
    Json(Node),
}

impl Values {
    pub fn read(files: &dyn Files, file: &str) -> Result<Self, Error> {
        let source = Located::file(file, files.text(file)?);
        let mut assignments = BTreeMap::new();
        if file.ends_with(".json") {
            for (key, value) in yaml::parse(&source)?.iter().flat_map(Node::entries) {
                let name = key.as_str().unwrap_or_default();
                assignments.insert(name.into(), Assignment::Json(value.clone()));
            }
        } else {
            for attribute in parse(&source)?.into_attributes() {
                assignments.insert(
                    attribute.key.to_string(),
                    Assignment::Hcl(attribute.value.into()),
                );
            }
        }
        Ok(Self {
            source,
            assignments,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.assignments.keys().map(String::as_str)
    }
}
