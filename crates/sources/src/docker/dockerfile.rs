//! The last stage of a Dockerfile, as a Compose service with two more keys.
//!
//! `copies` lists the `source` and `target` of each file that comes from the build context, and
//! `instructions` those that can change the image in ways that are not followed.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use coreplan_syntax::path;
use parse_dockerfile::{Command, Dockerfile, Flag, Instruction, Source, Stage, UnescapedString};
use regex::Regex;

use super::variables::Variables;
use crate::document::{Node, Value, tree};
use crate::error::Error;
use crate::text::Located;

/// The `kind` of the document that stands for a Dockerfile.
pub(crate) const KIND: &str = "Dockerfile";

/// `NAME`, or `NAME=VALUE` with the value bare or in either kind of quotes.
static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([\w.-]+)(?:=(?:"([^"]*)"|'([^']*)'|(\S*)))?"#).expect("the pattern is valid")
});

/// `build` is the `build` of the Compose service that names the file, if one does.
pub(crate) fn read(
    file: &Located,
    build: Option<&Node>,
    given: &BTreeMap<String, String>,
) -> Result<Node, Error> {
    let dockerfile = parse_dockerfile::parse(file.content()).map_err(|error| {
        let start: usize = file
            .content()
            .split_inclusive('\n')
            .take(error.line().saturating_sub(1))
            .map(str::len)
            .sum();
        Error::at(
            &file.place(start..start),
            format!("this is no valid Dockerfile: {error}"),
        )
    })?;
    let mut arguments = Variables::default();
    for (name, value) in build
        .and_then(|build| build.get("args"))
        .map_or(&[][..], Node::entries)
    {
        arguments
            .values
            .extend(name.as_str().map(String::from).zip(value.located()));
    }
    arguments.add_given(given);
    let mut image = Image {
        file,
        arguments,
        variables: Variables::default(),
        service: Node {
            value: Value::Map([].into()),
            source: file.clone(),
            range: 0..0,
        },
        environment: BTreeMap::new(),
        copies: Vec::new(),
        instructions: Vec::new(),
    };
    for argument in dockerfile.global_args() {
        image.declare(&argument.arguments);
    }
    let target = build
        .and_then(|build| build.str_at("target"))
        .and_then(|name| dockerfile.stage(name));
    let stages = lineage(&dockerfile, target.or(dockerfile.stages().last()));
    if let Some(first) = stages.first() {
        let from = image.filled(&first.from.image);
        image.service = tree::with(&tree::map(&from, []), "image", from);
    }
    for instruction in stages.iter().flat_map(|stage| stage.instructions) {
        image.follow(instruction);
    }
    let Image {
        service,
        environment,
        copies,
        instructions,
        ..
    } = image;
    let instructions =
        (!instructions.is_empty()).then(|| instructions[0].made_list(instructions.clone()));
    let entry = |(name, value): (&String, &Node)| (tree::word(value, name), value.clone());
    let environment = environment
        .values()
        .next()
        .map(|first| tree::map(first, environment.iter().map(entry)));
    let more = service.made_map([
        ("environment", environment),
        ("kind", Some(service.made_text(KIND))),
        ("copies", Some(service.made_list(copies))),
        ("instructions", instructions),
    ]);
    Ok(tree::united(Some(&service), &more))
}

/// A stage and those that it is built on, the first one first.
fn lineage<'a, 'b>(
    dockerfile: &'b Dockerfile<'a>,
    mut next: Option<Stage<'a, 'b>>,
) -> Vec<Stage<'a, 'b>> {
    let mut stages = Vec::new();
    while let Some(stage) = next {
        let is_earlier = |base: &Stage| base.from.from.span.start < stage.from.from.span.start;
        next = dockerfile.stage(&stage.from.image.value).filter(is_earlier);
        stages.push(stage);
    }
    stages.reverse();
    stages
}

struct Image<'a> {
    file: &'a Located,
    /// The values from outside, which replace the defaults of `ARG`.
    arguments: Variables,
    variables: Variables,
    service: Node,
    environment: BTreeMap<String, Node>,
    copies: Vec<Node>,
    instructions: Vec<Node>,
}

impl Image<'_> {
    fn follow(&mut self, instruction: &Instruction) {
        match instruction {
            Instruction::Arg(argument) => self.declare(&argument.arguments),
            Instruction::Env(env) => self.set_environment(&env.arguments),
            Instruction::Copy(copy) => self.copy(&copy.options, &copy.src, &copy.dest),
            Instruction::Add(add) => self.copy(&add.options, &add.src, &add.dest),
            Instruction::Cmd(cmd) => self.set("command", self.command(&cmd.arguments)),
            Instruction::Entrypoint(entrypoint) => {
                self.set("entrypoint", self.command(&entrypoint.arguments))
            }
            Instruction::Workdir(workdir) => {
                let folder = self.filled(&workdir.arguments);
                self.set("working_dir", folder.made_text(&self.in_image(&folder)));
            }
            Instruction::User(user) => self.set("user", self.filled(&user.arguments)),
            Instruction::Run(run) => {
                let scripts = run
                    .here_docs
                    .iter()
                    .map(|script| self.text(script.span.clone(), &script.value));
                self.instructions.extend(
                    scripts
                        .chain([self.command(&run.arguments)])
                        .collect::<Vec<_>>(),
                );
            }
            // The rest describe the image, and change nothing in it.
            _ => {}
        }
    }

    fn set(&mut self, key: &str, value: Node) {
        self.service = tree::with(&self.service, key, value);
    }

    /// `value` as it stands at `range`. It can be edited there if it has no escapes.
    fn text(&self, range: Range<usize>, value: &str) -> Node {
        let node = Node {
            value: Value::Null,
            source: self.file.clone(),
            range: range.clone(),
        };
        if self.file.content().get(range.clone()) == Some(value) {
            return node.with_value(Value::Text(self.file.part(range)));
        }
        node.made_text(value)
    }

    fn filled(&self, word: &UnescapedString) -> Node {
        self.variables
            .fill_all(&self.text(word.span.clone(), &word.value))
    }

    fn command(&self, command: &Command) -> Node {
        match command {
            Command::Exec(words) => {
                let items = words
                    .value
                    .iter()
                    .map(|word| self.text(word.span.clone(), &word.value));
                self.text(words.span.clone(), "").made_list(items)
            }
            Command::Shell(line) => {
                self.text(line.span.clone(), &format!("/bin/sh -c {}", line.value))
            }
            _ => self.service.made_list([]),
        }
    }

    fn pairs(&self, words: &UnescapedString) -> Vec<(String, Option<Located>)> {
        let Some(text) = self.text(words.span.clone(), &words.value).located() else {
            return Vec::new();
        };
        let pair = |found: regex::Captures| {
            let value = found.get(2).or(found.get(3)).or(found.get(4));
            (
                found[1].to_string(),
                value.map(|value| self.variables.fill(&text.part(value.range()))),
            )
        };
        PAIR.captures_iter(text.content()).map(pair).collect()
    }

    fn declare(&mut self, words: &UnescapedString) {
        for (name, default) in self.pairs(words) {
            if let Some(value) = self.arguments.values.get(&name).cloned().or(default) {
                self.variables.values.insert(name, value);
            }
        }
    }

    fn set_environment(&mut self, words: &UnescapedString) {
        let at = self.filled(words);
        let mut pairs = self.pairs(words);
        // In the old form, `ENV NAME VALUE`, all that follows the name is its value.
        if let Some((name, None)) = pairs.first().cloned() {
            let value = at
                .as_str()
                .and_then(|line| line.split_once(char::is_whitespace));
            pairs = vec![(
                name,
                value.and_then(|(_, value)| at.made_text(value.trim().trim_matches('"')).located()),
            )];
        }
        for (name, value) in pairs {
            let Some(value) = value else { continue };
            let node = at.with_value(Value::Text(value.clone()));
            self.environment.insert(name.clone(), node);
            self.variables.values.insert(name, value);
        }
    }

    fn in_image(&self, written: &Node) -> String {
        path::join(
            self.service.str_at("working_dir").unwrap_or("/"),
            written.as_str().unwrap_or_default(),
        )
    }

    fn copy(&mut self, options: &[Flag], sources: &[Source], destination: &UnescapedString) {
        let destination = self.filled(destination);
        let is_folder = destination
            .as_str()
            .is_some_and(|written| written.ends_with(['/', '.']));
        let target = destination
            .made_text(&(self.in_image(&destination) + if is_folder { "/" } else { "" }));
        let is_from_elsewhere = options.iter().any(|option| option.name.value == "from");
        for source in sources {
            let (key, source) = match source {
                Source::Path(word) => ("source", self.filled(word)),
                Source::HereDoc(text) if text.expand => (
                    "content",
                    self.variables
                        .fill_all(&self.text(text.span.clone(), &text.value)),
                ),
                Source::HereDoc(text) => ("content", self.text(text.span.clone(), &text.value)),
                _ => continue,
            };
            let is_remote = key == "source"
                && source
                    .as_str()
                    .is_some_and(|written| written.contains("://"));
            let copy = source.made_map([
                (key, Some(source.clone())),
                ("target", Some(target.clone())),
            ]);
            if is_from_elsewhere || is_remote {
                self.instructions.push(copy)
            } else {
                self.copies.push(copy)
            }
        }
    }
}
