//! A playbook as one list of tasks, with its imports, roles, blocks and includes put in place.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use coreplan_syntax::path;
use glob::Pattern;
use regex::Regex;

use super::reader::{Reader, one_or_many};
use crate::document::{Node, Value};

/// This also ends a file that includes itself.
const DEEPEST_INCLUDE: usize = 24;
pub(super) const MOST_TASKS: usize = 50_000;

static EXPRESSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("the pattern is valid"));

/// The keys of an entry of `roles` that are no parameters of the role.
const ROLE_KEYWORDS: &[&str] = &[
    "role",
    "name",
    "when",
    "tags",
    "vars",
    "become",
    "environment",
    "delegate_to",
];

#[derive(Default)]
pub(super) struct Playbook {
    /// The playbook's file, or the folder of a role that no playbook uses.
    pub path: String,
    pub plays: Vec<Play>,
    pub tasks: Vec<Task>,
    /// For each name, the tasks that set it, in their order.
    pub facts: HashMap<String, Vec<Fact>>,
    /// The playbooks that it imports.
    pub imported: BTreeSet<String>,
    /// Whether it has more tasks than were read.
    pub is_cut_short: bool,
}

pub(super) struct Play {
    /// A role that stands alone has no `hosts`.
    pub hosts: Option<Node>,
    pub folder: String,
    /// The roles whose variables every task of the play sees.
    pub roles: Vec<Arc<Role>>,
    /// The maps of `vars` and `vars_files`, weakest first.
    pub variables: Vec<Node>,
    /// The maps of prompts, and of the files that a computed name may mean.
    pub doubtful: Vec<Node>,
}

pub(super) struct Role {
    pub folder: String,
    pub defaults: Vec<Node>,
    pub variables: Vec<Node>,
}

pub(super) struct Task {
    pub node: Node,
    pub frame: Frame,
}

/// What a task takes from itself and from all that encloses it. In each list the outermost comes first.
#[derive(Clone, Default)]
pub(super) struct Frame {
    pub play: usize,
    /// The last is the task's own.
    pub roles: Vec<Arc<Role>>,
    /// The maps of `vars`.
    pub variables: Vec<Node>,
    /// The maps that are given to a role or an include, which outrank facts.
    pub parameters: Vec<Node>,
    pub conditions: Vec<Node>,
    /// Whether a run may pass it over for another reason, such as that it stands under `rescue`.
    pub is_doubtful: bool,
    depth: usize,
}

/// A variable that a task sets.
pub(super) struct Fact {
    pub task: usize,
    /// It is `None` if only a run tells the value.
    pub value: Option<Node>,
    /// Whether `include_vars` sets it, which is weaker than `set_fact` and is evaluated where it is used.
    pub is_included: bool,
}

impl Task {
    pub fn action(&self, module: &str) -> Option<&Node> {
        action(&self.node, module)
    }

    /// The keyword and the value of its loop.
    pub fn repetition(&self) -> Option<(&str, &Node)> {
        let keywords = self
            .node
            .entries()
            .iter()
            .filter_map(|(key, value)| Some((key.as_str()?, value)));
        keywords
            .into_iter()
            .find(|(key, _)| *key == "loop" || key.starts_with("with_"))
    }
}

/// The arguments of a module in a task, under the module's short or full name.
fn action<'a>(task: &'a Node, module: &str) -> Option<&'a Node> {
    let is_named =
        |key: &Node| key.as_str().and_then(|name| name.rsplit('.').next()) == Some(module);
    task.entries()
        .iter()
        .find(|(key, _)| is_named(key))
        .map(|(_, arguments)| arguments)
}

impl Frame {
    fn inside(&self, node: &Node) -> Self {
        let mut inner = self.clone();
        inner.variables.extend(node.get("vars").cloned());
        inner
            .conditions
            .extend(node.get("when").into_iter().flat_map(one_or_many).cloned());
        inner.depth += 1;
        inner
    }
}

pub(super) struct Flattener<'a> {
    reader: &'a Reader,
    playbook: Playbook,
    /// The folders in which roles are looked for.
    role_folders: Vec<String>,
    roles: HashMap<String, Arc<Role>>,
    /// The roles that the present play has run. Without new parameters, a role runs once.
    done: HashSet<String>,
}

impl<'a> Flattener<'a> {
    fn new(reader: &'a Reader, place: &str) -> Self {
        let folder = path::parent(place);
        let usual = reader
            .files
            .ancestors(folder)
            .flat_map(|above| [path::join(&above, "roles"), above]);
        let mut role_folders = vec![path::join(folder, "roles")];
        role_folders.extend(
            reader
                .configured_paths(folder, "roles_path")
                .into_iter()
                .chain(usual),
        );
        let playbook = Playbook {
            path: place.into(),
            ..Playbook::default()
        };
        Self {
            reader,
            playbook,
            role_folders,
            roles: HashMap::new(),
            done: HashSet::new(),
        }
    }

    pub fn playbook(reader: &'a Reader, file: &str) -> Playbook {
        let mut flattener = Self::new(reader, file);
        flattener.plays(file, &Frame::default());
        flattener.playbook
    }

    /// A playbook that runs nothing but one role.
    pub fn role_alone(reader: &'a Reader, folder: &str) -> Playbook {
        let mut flattener = Self::new(reader, folder);
        let play = Play {
            hosts: None,
            folder: folder.into(),
            roles: Vec::new(),
            variables: Vec::new(),
            doubtful: Vec::new(),
        };
        flattener.playbook.plays.push(play);
        flattener.role(folder, "main", &Frame::default(), Visibility::Play);
        flattener.playbook
    }

    fn plays(&mut self, file: &str, outer: &Frame) {
        let folder = path::parent(file);
        for node in self.reader.document(file).iter().flat_map(Node::items) {
            if let Some(name) = action(node, "import_playbook").and_then(Node::as_str) {
                let imported = path::join(folder, name);
                if self.playbook.imported.insert(imported.clone()) {
                    self.plays(&imported, &outer.inside(node));
                }
            } else if node.get("hosts").is_some() {
                self.play(node, folder, outer);
            }
        }
    }

    fn play(&mut self, node: &Node, folder: &str, outer: &Frame) {
        let mut play = Play {
            hosts: node.get("hosts").cloned(),
            folder: folder.into(),
            roles: Vec::new(),
            variables: node
                .get("vars")
                .into_iter()
                .flat_map(one_or_many)
                .chain(&outer.variables)
                .cloned()
                .collect(),
            doubtful: Vec::new(),
        };
        for prompt in node.items_at("vars_prompt") {
            play.doubtful.push(prompt.made_map([(
                prompt.str_at("name").unwrap_or_default(),
                Some(prompt.clone()),
            )]));
        }
        for names in node.get("vars_files").into_iter().flat_map(one_or_many) {
            let folders = [path::join(folder, "vars"), folder.into()];
            let mut choices = one_or_many(names)
                .iter()
                .map(|name| self.files_named(name, &folders));
            match choices.find(|choice| !choice.documents.is_empty()) {
                Some(choice) if choice.is_computed => play.doubtful.extend(choice.documents),
                choice => play
                    .variables
                    .extend(choice.into_iter().flat_map(|choice| choice.documents)),
            }
        }
        let frame = Frame {
            play: self.playbook.plays.len(),
            variables: Vec::new(),
            ..outer.clone()
        };
        self.playbook.plays.push(play);
        self.done.clear();
        self.tasks(node.items_at("pre_tasks"), &frame);
        for entry in node.items_at("roles") {
            self.role_entry(entry, &frame, Visibility::Play);
        }
        self.tasks(node.items_at("tasks"), &frame);
        self.tasks(node.items_at("post_tasks"), &frame);
    }

    fn find_role(&self, name: &str, frame: &Frame) -> Option<String> {
        let beside = frame
            .roles
            .last()
            .map(|role| path::parent(&role.folder).to_string());
        // A role of a collection in the repository goes by the last part of its name.
        let names = [name, name.rsplit('.').next()?];
        let places = names.into_iter().flat_map(|name| {
            self.role_folders
                .iter()
                .chain(&beside)
                .map(move |folder| path::join(folder, name))
        });
        let has =
            |folder: &String, part: &str| self.reader.files.is_folder(&path::join(folder, part));
        places.into_iter().find(|folder| {
            ["tasks", "defaults", "vars", "meta"]
                .iter()
                .any(|part| has(folder, part))
        })
    }

    /// An entry of a play's `roles` or of a role's `dependencies`.
    fn role_entry(
        &mut self,
        entry: &Node,
        outer: &Frame,
        visibility: Visibility,
    ) -> Option<Arc<Role>> {
        let name = entry
            .str_at("role")
            .or(entry.str_at("name"))
            .or(entry.as_str())?;
        let folder = self.find_role(name, outer)?;
        let is_parameter =
            |(key, _): &&(Node, Node)| !ROLE_KEYWORDS.contains(&key.as_str().unwrap_or_default());
        let parameters: Vec<_> = entry
            .entries()
            .iter()
            .filter(is_parameter)
            .cloned()
            .collect();
        let is_plain =
            parameters.is_empty() && entry.get("vars").is_none() && entry.get("when").is_none();
        if is_plain && outer.conditions.is_empty() && !self.done.insert(folder.clone()) {
            return self.roles.get(&folder).cloned();
        }
        let mut frame = outer.inside(entry);
        frame
            .parameters
            .push(entry.with_value(Value::Map(parameters.into())));
        self.role(&folder, "main", &frame, visibility)
    }

    fn role(
        &mut self,
        folder: &str,
        tasks_file: &str,
        outer: &Frame,
        visibility: Visibility,
    ) -> Option<Arc<Role>> {
        if !self.may_go_on(outer) {
            return None;
        }
        let reader = self.reader;
        let read = || Role {
            folder: folder.into(),
            defaults: reader.variables(&path::join(folder, "defaults/main")),
            variables: reader.variables(&path::join(folder, "vars/main")),
        };
        let role = self
            .roles
            .entry(folder.into())
            .or_insert_with(|| Arc::new(read()))
            .clone();
        let mut frame = outer.clone();
        frame.roles.push(role.clone());
        let mut dependencies = Vec::new();
        for entry in reader
            .named(&path::join(folder, "meta/main"))
            .iter()
            .flat_map(|meta| meta.items_at("dependencies"))
        {
            dependencies.extend(self.role_entry(entry, &frame, visibility));
        }
        frame
            .roles
            .splice(outer.roles.len()..outer.roles.len(), dependencies);
        if visibility == Visibility::Play {
            self.playbook.plays[frame.play].roles.push(role.clone());
        }
        let tasks = reader.named(&path::join(folder, &format!("tasks/{tasks_file}")));
        self.tasks(tasks.as_ref().map_or(&[], Node::items), &frame);
        Some(role)
    }

    fn may_go_on(&mut self, frame: &Frame) -> bool {
        self.playbook.is_cut_short |= self.playbook.tasks.len() >= MOST_TASKS;
        frame.depth <= DEEPEST_INCLUDE && !self.playbook.is_cut_short
    }

    fn tasks(&mut self, nodes: &[Node], outer: &Frame) {
        for node in nodes {
            if !self.may_go_on(outer) {
                return;
            }
            let task = Task {
                node: node.clone(),
                frame: outer.inside(node),
            };
            let mut frame = task.frame.clone();
            frame.is_doubtful |= task.repetition().is_some();
            self.add_facts(&task);
            self.playbook.tasks.push(task);
            self.tasks(node.items_at("block"), &frame);
            self.tasks(
                node.items_at("rescue"),
                &Frame {
                    is_doubtful: true,
                    ..frame.clone()
                },
            );
            self.tasks(node.items_at("always"), &frame);
            if action(node, "include_tasks")
                .or(action(node, "include_role"))
                .is_some()
            {
                frame.parameters.extend(node.get("vars").cloned());
            }
            self.includes(node, frame);
        }
    }

    fn includes(&mut self, node: &Node, mut frame: Frame) {
        if let Some(arguments) = ["include_tasks", "import_tasks", "include"]
            .iter()
            .find_map(|module| action(node, module))
        {
            let choice = self.files_named(
                arguments.get("file").unwrap_or(arguments),
                &self.folders(node, &frame, "tasks"),
            );
            frame.is_doubtful |= choice.is_computed;
            // A pattern may fit the file that holds it.
            for document in choice
                .documents
                .iter()
                .filter(|document| document.source.name() != node.source.name())
            {
                self.tasks(document.items(), &frame);
            }
        }
        for (module, visibility) in [
            ("import_role", Visibility::Play),
            ("include_role", Visibility::Own),
        ] {
            if let Some(arguments) = action(node, module)
                && let Some(folder) = arguments
                    .str_at("name")
                    .and_then(|name| self.find_role(name, &frame))
            {
                self.role(
                    &folder,
                    arguments.str_at("tasks_from").unwrap_or("main"),
                    &frame,
                    visibility,
                );
            }
        }
    }

    fn add_facts(&mut self, task: &Task) {
        let at = self.playbook.tasks.len();
        let node = &task.node;
        let mut maps = Vec::from_iter(task.action("set_fact").cloned());
        let mut is_sure = task.repetition().is_none();
        let included = task.action("include_vars");
        if let Some(arguments) = included {
            let name = arguments.get("file").unwrap_or(arguments);
            let choice = self.files_named(name, &self.folders(node, &task.frame, "vars"));
            is_sure &= !choice.is_computed && arguments.get("name").is_none();
            maps.extend(choice.documents);
        }
        let mut add = |name: &str, value: Option<&Node>| {
            let fact = Fact {
                task: at,
                value: value.cloned(),
                is_included: included.is_some(),
            };
            self.playbook
                .facts
                .entry(name.into())
                .or_default()
                .push(fact);
        };
        for (name, value) in maps.iter().flat_map(Node::entries) {
            add(
                name.as_str().unwrap_or_default(),
                if is_sure { Some(value) } else { None },
            );
        }
        let results = [
            node.get("register"),
            node.at("loop_control.loop_var"),
            included.and_then(|arguments| arguments.get("name")),
        ];
        for name in results.into_iter().flatten().filter_map(Node::as_str) {
            add(name, None);
        }
    }

    /// Where a task looks for the files that a role keeps in the folder `kind`.
    fn folders(&self, task: &Node, frame: &Frame, kind: &str) -> Vec<String> {
        search_path(task, frame, &self.playbook.plays[frame.play], kind)
    }

    /// The file that `name` means in the first of `folders` that has one. A computed name may mean several.
    fn files_named(&self, name: &Node, folders: &[String]) -> Choice {
        let written = name.as_str().unwrap_or("{{}}");
        let anchored = ["playbook_dir", "role_path"]
            .iter()
            .find_map(|anchor| written.strip_prefix(&format!("{{{{ {anchor} }}}}/")));
        let relative = EXPRESSION.replace_all(anchored.unwrap_or(written), "*");
        let is_computed = relative.contains('*');
        let in_folder = |folder: &String| -> Vec<Node> {
            let place = path::join(folder, &relative);
            let parent = path::parent(&place);
            let mut files = vec![place.clone()];
            if let Ok(pattern) = Pattern::new(path::file_name(&place))
                && is_computed
            {
                let names = self
                    .reader
                    .list(parent)
                    .into_iter()
                    .filter(|name| pattern.matches(name));
                files = names.map(|name| path::join(parent, &name)).collect();
            }
            files
                .iter()
                .filter_map(|file| self.reader.document(file))
                .collect()
        };
        // A name of which nothing is known would fit every file beside a playbook.
        let folders = if relative == "*" {
            &folders[..1]
        } else {
            folders
        };
        let documents = folders
            .iter()
            .map(in_folder)
            .find(|found| !found.is_empty());
        Choice {
            documents: documents.unwrap_or_default(),
            is_computed,
        }
    }
}

struct Choice {
    documents: Vec<Node>,
    is_computed: bool,
}

/// Who sees a role's defaults and variables.
#[derive(Clone, Copy, PartialEq)]
enum Visibility {
    Play,
    Own,
}

/// The folders in which a task looks for a file, where roles keep such files in the folder `kind`.
pub(super) fn search_path(task: &Node, frame: &Frame, play: &Play, kind: &str) -> Vec<String> {
    let of_roles = frame.roles.iter().rev().map(|role| role.folder.as_str());
    let bases = of_roles.chain([path::parent(task.source.name()), &play.folder]);
    bases
        .flat_map(|base| [path::join(base, kind), base.to_string()])
        .collect()
}
