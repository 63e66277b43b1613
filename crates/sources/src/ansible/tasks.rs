//! What single tasks do for a host: which files they write or apply, and which groups they add.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use minijinja::Value;
use minijinja::value::ValueKind;
use regex::Regex;

use super::inventory::Host;
use super::jinja::{self, Whitespace, unknown};
use super::playbook::Task;
use super::variables::{Scope, Visit};
use crate::document::Node;
use crate::text::Located;

/// The expression that names the template in `lookup('template', …)`.
static LOOKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?:lookup|query|q)\(\s*['"](?:ansible\.builtin\.)?template['"]\s*,\s*([^,()]+)\)"#,
    )
    .expect("the pattern is valid")
});

static FREE_FORM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(\w+)=["']?((?:\{\{.*?\}\}|[^\s"'])+)"#).expect("the pattern is valid")
});

/// A file of the repository that a task sends somewhere.
pub(super) struct Use {
    pub scope: Arc<Scope>,
    pub source: Located,
    /// It is `None` for a file that is copied as it is.
    pub whitespace: Option<Whitespace>,
    /// The path on the host, if the task has one and it is known.
    pub destination: Option<String>,
}

/// The expressions by which a task's lookups name templates.
fn looked_up(task: &Task) -> Vec<&str> {
    let mut expressions = Vec::new();
    task.node.walk("", &mut |key, node| {
        let text = node
            .as_str()
            .filter(|text| text.contains("template"))
            .unwrap_or_default();
        expressions.extend(
            LOOKUP
                .captures_iter(text)
                .filter_map(|found| Some(found.get(1)?.as_str())),
        );
        !["block", "rescue", "always"].contains(&key)
    });
    expressions
}

pub(super) fn uses_files(task: &Task) -> bool {
    let applies_template = task
        .action("k8s")
        .is_some_and(|arguments| arguments.get("template").is_some());
    task.action("template").or(task.action("copy")).is_some()
        || applies_template
        || !looked_up(task).is_empty()
}

/// The scope of each round of a task's loop. A loop that is unknown has one round, with an unknown item.
fn rounds(visit: &Arc<Visit>, host: &Arc<Host>, at: usize) -> Vec<Arc<Scope>> {
    let scope = Scope::new(visit, host, at, None);
    let Some((keyword, list)) = scope.task().repetition() else {
        return vec![scope.clone()];
    };
    let members = |list: &Value| match list.kind() {
        ValueKind::Seq | ValueKind::Iterable => list.try_iter().into_iter().flatten().collect(),
        _ => vec![list.clone()],
    };
    let list = jinja::value_of(&scope, list);
    let items: Vec<Value> = match keyword {
        "loop" | "with_list" => members(&list),
        "with_items" => members(&list).iter().flat_map(members).collect(),
        "with_dict" => {
            jinja::dict_to_items(&list).map_or_else(|_| vec![unknown()], |items| members(&items))
        }
        _ => vec![unknown()],
    };
    let variable = scope
        .task()
        .node
        .str_at("loop_control.loop_var")
        .unwrap_or("item");
    items
        .into_iter()
        .map(|item| Scope::new(visit, host, at, Some((variable.into(), item))))
        .collect()
}

/// A module's argument, from a map or from a line such as `src=a dest=b`.
fn argument(scope: &Arc<Scope>, arguments: &Node, name: &str) -> Option<Value> {
    if let Some(value) = arguments.get(name) {
        return Some(jinja::value_of(scope, value));
    }
    let found = FREE_FORM
        .captures_iter(arguments.as_str()?)
        .find(|found| &found[1] == name)?;
    Some(jinja::value_of(scope, &arguments.made_text(&found[2])))
}

/// The files that a task uses, whether or not its conditions hold.
pub(super) fn uses(visit: &Arc<Visit>, host: &Arc<Host>, at: usize) -> Vec<Use> {
    let task = &visit.site.playbook.tasks[at];
    let lookups = looked_up(task);
    let mut found = Vec::new();
    for scope in rounds(visit, host, at) {
        let mut add = |kind: &str, name: Option<Value>, whitespace, destination: Option<Value>| {
            let source = name.and_then(|name| scope.find(kind, name.as_str()?));
            let destination = destination.and_then(|place| Some(place.as_str()?.to_string()));
            found.extend(source.map(|source| Use {
                scope: scope.clone(),
                source,
                whitespace,
                destination,
            }));
        };
        if let Some(arguments) = task.action("template") {
            let given = |name| argument(&scope, arguments, name);
            let flag = |name| given(name).map(|value| jinja::to_bool(&value));
            let whitespace = Whitespace {
                trims_blocks: flag("trim_blocks").unwrap_or(true),
                strips_indent: flag("lstrip_blocks").unwrap_or(false),
            };
            // With delimiters of its own, the text would be misread.
            if arguments
                .get("variable_start_string")
                .or(arguments.get("block_start_string"))
                .is_none()
            {
                add("templates", given("src"), Some(whitespace), given("dest"));
            }
        }
        let copy = task.action("copy");
        let copied_to = || copy.and_then(|arguments| argument(&scope, arguments, "dest"));
        if let Some(arguments) = copy {
            add(
                "files",
                argument(&scope, arguments, "src"),
                None,
                copied_to(),
            );
        }
        let applied = task
            .action("k8s")
            .and_then(|arguments| arguments.get("template"));
        for template in applied.into_iter().flat_map(super::reader::one_or_many) {
            let name = jinja::value_of(&scope, template.get("path").unwrap_or(template));
            add("templates", Some(name), Some(Whitespace::default()), None);
        }
        for expression in &lookups {
            add(
                "templates",
                Some(jinja::evaluate(&scope, expression)),
                Some(Whitespace::default()),
                copied_to(),
            );
        }
    }
    found
}

/// The groups that a `group_by` puts a host in. It is `None` if only a run could tell.
pub(super) fn added_groups(
    visit: &Arc<Visit>,
    host: &Arc<Host>,
    at: usize,
) -> Option<BTreeSet<String>> {
    let mut groups = BTreeSet::new();
    for scope in rounds(visit, host, at) {
        if scope.runs()? {
            let key = argument(&scope, scope.task().action("group_by")?, "key")?;
            groups.insert(key.as_str()?.replace(' ', "-"));
        }
    }
    Some(groups)
}
