//! The flags on a container's command line.

use std::collections::BTreeMap;

use coreplan_syntax::Lookup;

use super::env::expand;
use super::pod::Pod;
use crate::document::Node;

pub(super) struct Flag {
    /// `None` if it holds a placeholder or an unknown variable.
    pub value: Option<String>,
    pub node: Node,
}

pub(super) struct Arguments {
    words: Vec<Flag>,
    /// False where a script or a template may add others.
    pub are_whole: bool,
}

impl Arguments {
    pub fn read(pod: &Pod, env: &BTreeMap<String, Lookup<String>>) -> Self {
        let container = &pod.workload.container;
        let program = container.items_at("command").first().and_then(Node::as_str);
        let is_direct = program
            .is_none_or(|program| program.ends_with("coredns") || program.ends_with("node-cache"));
        let lists = || {
            ["command", "args"]
                .into_iter()
                .filter_map(|key| container.get(key))
        };
        let mut words = Vec::new();
        for node in lists().flat_map(Node::items) {
            let Some(written) = node.as_str() else {
                continue;
            };
            let value = if written.contains("$(") {
                expand(written, env)
            } else {
                pod.placeholders.resolve(node)
            };
            let word = |value: Option<&str>| Flag {
                value: value.map(String::from),
                node: node.clone(),
            };
            match (value.as_deref(), written.split_once('=')) {
                (Some(script), _) if !is_direct => {
                    words.extend(script.split_whitespace().map(|text| word(Some(text))))
                }
                (None, Some((flag, _))) if flag.starts_with('-') => {
                    words.extend([word(Some(flag)), word(None)])
                }
                (value, _) => words.push(word(value)),
            }
        }
        let follows_flag = |at: usize| {
            at > 0
                && words[at - 1]
                    .value
                    .as_ref()
                    .is_some_and(|flag| flag.starts_with('-'))
        };
        let has_unknown_flag =
            (0..words.len()).any(|at| words[at].value.is_none() && !follows_flag(at));
        let are_whole =
            is_direct && !has_unknown_flag && lists().all(|list| list.as_str().is_none());
        Self { words, are_whole }
    }

    /// The last use of a flag, in any spelling that Go accepts.
    pub fn flag(&self, names: &[&str]) -> Option<Flag> {
        self.words.iter().enumerate().rev().find_map(|(at, word)| {
            let flag = word.value.as_deref()?.strip_prefix('-')?;
            match flag.strip_prefix('-').unwrap_or(flag).split_once('=') {
                Some((name, value)) => names.contains(&name).then(|| Flag {
                    value: Some(value.into()),
                    node: word.node.clone(),
                }),
                None => {
                    let next = self
                        .words
                        .get(at + 1)
                        .filter(|_| names.contains(&flag.trim_start_matches('-')))?;
                    Some(Flag {
                        value: next.value.clone(),
                        node: next.node.clone(),
                    })
                }
            }
        })
    }

    pub fn value(&self, name: &str) -> Option<String> {
        self.flag(&[name])?.value
    }
}
