//! One evaluation of a root module, with one set of values and the modules that it calls.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use coreplan_syntax::path;

use super::blocks::Repetition;
use super::datum::{Datum, Entry, Outcome};
use super::evaluate::{Bindings, Context};
use super::module::{Declaration, Module, Modules, Values};
use crate::document::Node;
use crate::error::Error;
use crate::text::Located;

/// Locals that use each other can multiply a small file. A step is a value, or 64 bytes of text.
pub(super) const MAX_STEPS: usize = 500_000;
/// This also ends a module that calls itself.
const MAX_MODULE_DEPTH: usize = 12;
/// What an instance of a module counts for.
const STEPS_OF_MODULE: usize = 100;

pub(crate) struct Run<'a> {
    modules: &'a Modules<'a>,
    root: Rc<Instance>,
    /// Weakest first.
    pub(super) values: &'a [Arc<Values>],
    /// The values of `--var`.
    pub(super) flags: &'a BTreeMap<String, String>,
    /// The instances that each call makes, by its address.
    children: RefCell<HashMap<String, Rc<[Rc<Instance>]>>>,
    opened: RefCell<BTreeSet<String>>,
    steps: Cell<usize>,
    pub(super) nesting: Cell<usize>,
    /// Whether `try` or `can` is waiting to see if an expression fails.
    pub(super) is_trying: Cell<bool>,
}

/// A module with the inputs of one call.
pub(crate) struct Instance {
    pub module: Arc<Module>,
    /// Such as `module.dns[east]`. The root module's is empty.
    pub address: String,
    /// The value of `path.module`.
    pub(super) path: String,
    pub(super) caller: Option<Caller>,
    /// The named values that were asked for. One that is still being worked out is `None`.
    pub(super) known: RefCell<HashMap<String, Option<Outcome>>>,
}

pub(super) struct Caller {
    pub instance: Rc<Instance>,
    /// The name of the calling block, such as `module.dns`.
    pub name: String,
    pub repetition: Repetition,
}

/// One instance of a block, with its values.
pub(crate) struct Part {
    pub body: Node,
    /// Each `count` and `for_each` that leaves open whether it is applied, with its value.
    pub doubts: Vec<(Node, Node)>,
}

impl Instance {
    fn callers(&self) -> impl Iterator<Item = &Caller> {
        std::iter::successors(self.caller.as_ref(), |caller| {
            caller.instance.caller.as_ref()
        })
    }
}

impl<'a> Run<'a> {
    pub fn new(
        modules: &'a Modules<'a>,
        root: Arc<Module>,
        values: &'a [Arc<Values>],
        flags: &'a BTreeMap<String, String>,
    ) -> Self {
        let root = Instance {
            module: root,
            address: String::new(),
            path: ".".into(),
            caller: None,
            known: RefCell::default(),
        };
        Self {
            modules,
            root: Rc::new(root),
            values,
            flags,
            children: RefCell::default(),
            opened: RefCell::default(),
            steps: Cell::new(0),
            nesting: Cell::new(0),
            is_trying: Cell::new(false),
        }
    }

    /// The root module and the instances below it, in so far as `leads_on` holds for their folders.
    pub fn instances(&self, leads_on: impl Fn(&str) -> bool) -> Vec<Rc<Instance>> {
        let mut found = vec![self.root.clone()];
        let mut next = 0;
        while let Some(instance) = found.get(next).cloned() {
            for call in &instance.module.declarations {
                if call.called_folder().is_some_and(|folder| leads_on(&folder)) {
                    found.extend(
                        self.children(&instance, call)
                            .iter()
                            .flat_map(|all| all.iter().cloned()),
                    );
                }
            }
            next += 1;
        }
        found
    }

    /// The instances that a `module` block makes, unless its module is not in the repository.
    pub(super) fn children(
        &self,
        parent: &Rc<Instance>,
        call: &Declaration,
    ) -> Option<Rc<[Rc<Instance>]>> {
        let name = call.name();
        let address = format!("{}.{name}", parent.address)
            .trim_start_matches('.')
            .to_string();
        if let Some(children) = self.children.borrow().get(&address) {
            return Some(children.clone());
        }
        let module = self.modules.get(&call.called_folder()?);
        if module.files.is_empty() || parent.callers().count() >= MAX_MODULE_DEPTH {
            return None;
        }
        let path = path::join(&parent.path, call.argument("source")?.as_str()?);
        let mut children = Vec::new();
        for repetition in self.context(parent, &call.source).repetitions(&call.block) {
            if !self.spend(STEPS_OF_MODULE) {
                return None;
            }
            let index = repetition.key.as_ref().and_then(|key| key.string().ok());
            children.push(Rc::new(Instance {
                module: module.clone(),
                address: index.map_or(address.clone(), |index| format!("{address}[{index}]")),
                path: path.clone(),
                caller: Some(Caller {
                    instance: parent.clone(),
                    name: name.clone(),
                    repetition,
                }),
                known: RefCell::default(),
            }));
        }
        let children: Rc<[_]> = children.into();
        self.children.borrow_mut().insert(address, children.clone());
        Some(children)
    }

    /// Whether a block calls a module that is evaluated as a part of this run.
    pub fn follows(&self, call: &Declaration) -> bool {
        call.called_folder()
            .is_some_and(|folder| !self.modules.get(&folder).files.is_empty())
    }

    /// Each instance of a resource, or of a call of a module that is not followed.
    pub fn parts(&self, instance: &Rc<Instance>, declaration: &Declaration) -> Vec<Part> {
        let context = self.context(instance, &declaration.source);
        let of_callers = || {
            instance
                .callers()
                .filter_map(|caller| caller.repetition.doubt.as_ref())
        };
        let pair = |doubt: &Entry| (doubt.key.to_node(), doubt.value.to_node());
        let part = |repetition: &Repetition| Part {
            body: self.node(&context.with(&repetition.bindings).block(&declaration.block)),
            doubts: repetition
                .doubt
                .iter()
                .map(pair)
                .chain(of_callers().map(pair))
                .collect(),
        };
        context
            .repetitions(&declaration.block)
            .iter()
            .map(part)
            .collect()
    }

    /// The values of the variables, and of the locals and loose attributes in the files that are wanted.
    pub fn definitions(
        &self,
        instance: &Rc<Instance>,
        is_wanted: impl Fn(&Located) -> bool,
    ) -> Vec<(Node, Node)> {
        let module = &instance.module;
        let mut found = Vec::new();
        for declaration in &module.declarations {
            if let [block, name] = &declaration.head[..]
                && block == "variable"
            {
                let value = self.context(instance, &declaration.source).variable(name);
                found.extend(value.map(|value| Entry::named(name, value)));
            }
        }
        let wanted: Vec<&Located> = module.files.iter().filter(|file| is_wanted(file)).collect();
        for (name, (source, _)) in module
            .locals
            .iter()
            .filter(|(_, (source, _))| wanted.contains(&source))
        {
            found.extend(
                self.context(instance, source)
                    .local(name)
                    .map(|value| Entry::named(name, value)),
            );
        }
        for (source, attribute) in &module.attributes {
            found.push(self.context(instance, source).attribute(attribute));
        }
        found
            .iter()
            .map(|entry| (entry.key.to_node(), self.node(&entry.value)))
            .collect()
    }

    fn node(&self, value: &Datum) -> Node {
        if self.spend(value.size) {
            value.to_node()
        } else {
            Datum::null(&value.node).node
        }
    }

    /// The files that functions read or looked for, unless the evaluation was cut short.
    pub fn finish(self) -> Result<BTreeSet<String>, Error> {
        match self.root.module.files.first() {
            Some(file) if self.steps.get() > MAX_STEPS => {
                let message =
                    format!("its expressions take more than {MAX_STEPS} steps, or nest too deeply");
                let help = "check the output of `terraform show -json PLAN` instead";
                Err(Error::at(&file.first_line(), message).with_help(help))
            }
            _ => Ok(self.opened.into_inner()),
        }
    }

    pub(super) fn context(&'a self, instance: &Rc<Instance>, source: &Located) -> Context<'a> {
        Context {
            run: self,
            instance: instance.clone(),
            source: source.clone(),
            bindings: Bindings::default(),
        }
    }

    /// The path of a file that a function names. Terraform works in the root module's folder.
    pub(super) fn path(&self, name: &str) -> Option<String> {
        (!name.starts_with(['/', '~'])).then(|| path::join(&self.root.module.folder, name))
    }

    pub(super) fn file(&self, name: &str) -> Option<Located> {
        let path = self.path(name)?;
        self.opened.borrow_mut().insert(path.clone());
        let text = self.modules.files.text(&path).ok()?;
        self.spend(text.len() / 64)
            .then(|| Located::file(&path, text))
    }

    /// Whether no file gives values, so that the module may be one that others call with their own.
    pub(super) fn has_only_defaults(&self) -> bool {
        self.values.is_empty()
    }

    /// Whether there were that many steps left.
    pub(super) fn spend(&self, steps: usize) -> bool {
        self.steps.set(self.steps.get().saturating_add(steps));
        self.steps.get() <= MAX_STEPS
    }
}
