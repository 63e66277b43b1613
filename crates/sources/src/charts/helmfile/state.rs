//! Reads a helmfile for one environment.
//!
//! A helmfile is a row of parts between `---` lines. Each is a template, which sees the values that the parts before it
//! gave the environment. A part may name `bases`, which are read in the same way before it.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use coreplan_syntax::{Need, path};

use super::{DEFAULT_ENVIRONMENT, Environment};
use crate::charts::template::{
    Definitions, Doubt, Engine, Extent, Numbers, Output, Program, Reader, Value,
};
use crate::charts::{Catalog, ChartSource, Release, gaps, values};
use crate::document::{Node, yaml};
use crate::record::{Feed, Gap, GapKind, Record};
use crate::text::{Builder, Located, Verbatim};

/// Bases can name each other.
const MAX_FILES: usize = 500;
const MAX_DEPTH: usize = 10;

pub(super) struct State<'a> {
    pub catalog: &'a Catalog,
    pub reader: Rc<Reader>,
    /// The folder of the helmfile. Paths start there, in its bases too.
    pub folder: String,
    environment: String,
    /// The top-level `values`, those of the environment, and those from the helmfile above. The later win.
    defaults: Node,
    own_values: Node,
    overrides: Node,
    /// All three, as templates see them.
    values: Value,
    /// All parts merged, for their settings and release templates.
    pub settings: Node,
    releases: Vec<Node>,
    /// The entries of `helmfiles`.
    nested: Vec<Node>,
    declared: Vec<String>,
    record: Record,
    files_left: usize,
}

impl<'a> State<'a> {
    /// `overrides` are the values that another helmfile hands to this one.
    pub fn load(
        catalog: &'a Catalog,
        helmfile: &Located,
        environment: &str,
        overrides: Option<Node>,
    ) -> Self {
        let start = Node::empty_map(helmfile);
        let mut state = Self {
            catalog,
            reader: Reader::new(&catalog.files),
            folder: path::parent(helmfile.name()).into(),
            environment: environment.into(),
            defaults: start.clone(),
            own_values: start.clone(),
            overrides: overrides.unwrap_or_else(|| start.clone()),
            values: Value::map([]),
            nested: Vec::new(),
            settings: start,
            releases: Vec::new(),
            declared: Vec::new(),
            record: Record::default(),
            files_left: MAX_FILES,
        };
        state.values = Value::of(&state.overrides, Numbers::Integers);
        state.file(helmfile, MAX_DEPTH);
        state
    }

    /// The releases, with those of the helmfiles that it names, down to `depth` levels.
    pub fn into_environment(mut self, depth: usize) -> Environment {
        let mut releases: Vec<Release> = self
            .releases
            .iter()
            .filter_map(|entry| self.release(entry))
            .collect();
        for entry in std::mem::take(&mut self.nested)
            .iter()
            .filter(|_| depth > 0)
        {
            let overrides = self.layered(entry.made_map([]), entry.items_at("values"));
            for helmfile in
                self.matching(entry.str_at("path").or(entry.as_str()).unwrap_or_default())
            {
                let state = State::load(
                    self.catalog,
                    &helmfile,
                    &self.environment,
                    Some(overrides.clone()),
                );
                let inner = state.into_environment(depth - 1);
                self.declare(inner.declared);
                self.record.extend(&inner.record);
                releases.extend(inner.releases);
            }
        }
        self.record.files.extend(self.reader.asked());
        Environment {
            releases,
            name: Some(self.environment).filter(|name| name != DEFAULT_ENVIRONMENT),
            record: self.record,
            declared: self.declared,
        }
    }

    /// The helmfiles that a path or a pattern names, if they may install CoreDNS.
    fn matching(&self, written: &str) -> Vec<Located> {
        let pattern = path::join(&self.folder, written);
        let mut files = match (pattern.split_once('*'), glob::Pattern::new(&pattern)) {
            _ if written.starts_with('/') => Vec::new(),
            (Some((fixed, _)), Ok(glob)) => {
                let mut found = self.catalog.files.search(path::parent(fixed));
                found.retain(|file| glob.matches(file));
                found
            }
            _ => vec![pattern],
        };
        files.sort();
        let peek = Reader::new(&self.catalog.files);
        files.retain(|file| {
            peek.read(file)
                .is_some_and(|text| super::bears_on_coredns(self.catalog, &text))
        });
        files
            .iter()
            .filter_map(|file| self.reader.read(file))
            .collect()
    }

    fn declare(&mut self, names: Vec<String>) {
        for name in names {
            if !self.declared.contains(&name) {
                self.declared.push(name);
            }
        }
    }

    /// The value at keys that are separated by dots.
    pub fn value_at(&self, keys: &str) -> Option<&Node> {
        [&self.overrides, &self.own_values, &self.defaults]
            .into_iter()
            .find_map(|values| values.at(keys))
    }

    /// Runs a template. `release` is its `.Release`, and `folder` is where its paths start.
    pub fn render(&self, template: &Located, folder: &str, release: Value) -> Result<Output, Gap> {
        let environment = Value::record([
            ("Name", Value::word(&self.environment)),
            ("Values", self.values.clone()),
        ]);
        let context = Value::record([
            ("Environment", environment),
            ("Values", self.values.clone()),
            ("StateValues", self.values.clone()),
            ("Namespace", Value::word("")),
            ("Release", release),
        ]);
        let program = Program::Helmfile {
            reader: self.reader.clone(),
            folder: folder.into(),
        };
        let mut definitions = Definitions::default();
        let rendered = definitions.add(template.name(), template);
        let rendered = rendered
            .and_then(|()| Engine::new(program, &definitions).render(template.name(), context));
        rendered.map_err(|failure| {
            gaps::of_failure(GapKind::Values, &failure).fed_by(Feed::lines(template))
        })
    }

    /// The documents of a template of YAML. What decides their keys and cannot be known is added to `record`.
    pub fn documents(
        &self,
        template: &Located,
        folder: &str,
        release: Value,
        record: &mut Record,
    ) -> Vec<Node> {
        let invalid = |error| gaps::invalid(GapKind::Values, &error, template);
        let documents = if template.content().contains("{{") {
            self.render(template, folder, release).and_then(|output| {
                let documents = output.documents().map_err(invalid)?;
                for doubt in documents.iter().flat_map(|document| &document.doubts) {
                    record.add(gaps::of_doubt(GapKind::Field, doubt, template));
                }
                Ok(documents
                    .into_iter()
                    .map(|document| document.node)
                    .collect())
            })
        } else {
            yaml::parse(template).map_err(invalid)
        };
        documents.unwrap_or_else(|gap| {
            record.add(gap);
            Vec::new()
        })
    }

    /// Lays a file of values over those of `release`. Only one whose name says so is a template.
    pub fn lay_text(&self, release: &mut Release, text: &Located, context: Value) {
        if !text.name().ends_with(".gotmpl") {
            return release.lay_text(text);
        }
        let documents = self.documents(
            text,
            path::parent(text.name()),
            context,
            &mut release.record,
        );
        release.lay_documents(&documents);
    }

    fn file(&mut self, file: &Located, depth: usize) {
        self.files_left = self.files_left.saturating_sub(1);
        for range in parts(file.content()) {
            let mut part = Builder::default();
            part.copy(file, range);
            self.part(&part.finish(Arc::new(Verbatim)), depth);
        }
    }

    /// Helmfile 1 runs only the files that are named `.gotmpl`, and earlier versions ran all. A part that asks for
    /// `.Release`, which only the templates within an entry have, must be written for the new way.
    fn document(&self, part: &Located, record: &mut Record) -> Option<Node> {
        let no_release = Rc::new(Doubt::new(
            Extent::Value,
            Need::remote("`.Release` outside a release"),
        ));
        if !part.name().ends_with(".gotmpl") && part.content().contains("{{") {
            let output = self.render(part, &self.folder, Value::Unknown(no_release.clone()));
            let asks = output
                .is_ok_and(|output| output.doubts().any(|doubt| doubt.need == no_release.need));
            if asks && let Ok(mut documents) = yaml::parse(part) {
                return documents.pop();
            }
        }
        self.documents(part, &self.folder, Value::Unknown(no_release), record)
            .pop()
    }

    fn part(&mut self, template: &Located, depth: usize) {
        let mut record = Record::default();
        let mut document = self.document(template, &mut record);
        if let Some(first) = document.clone() {
            for entry in first.items_at("bases") {
                match entry
                    .as_str()
                    .and_then(|base| self.reader.read_from(&self.folder, base))
                {
                    Some(base) if depth > 0 && self.files_left > 0 => self.file(&base, depth - 1),
                    _ => self.record.add(gaps::unfollowed(
                        GapKind::Candidate,
                        entry,
                        "this base, which cannot be read",
                    )),
                }
            }
            // Older versions of Helmfile run a part twice, so that it sees the values that it declares itself.
            let has_values = self.take_values(&first) || first.get("bases").is_some();
            if has_values && first.get("releases").or(first.get("helmfiles")).is_some() {
                record = Record::default();
                document = self.document(template, &mut record);
            }
        }
        // A part that is for other charts may fail or be unknown, and do no harm.
        if super::may_install_coredns(self.catalog, template.content()) {
            for mut gap in record.gaps {
                if gap.kind == GapKind::Values {
                    gap.kind = GapKind::Template;
                }
                self.record.add(gap);
            }
        }
        if let Some(document) = document.filter(Node::is_map) {
            self.releases
                .extend(document.items_at("releases").iter().cloned());
            self.nested
                .extend(document.items_at("helmfiles").iter().cloned());
            self.settings = values::merged(&self.settings, &document);
        }
    }

    /// Takes in the values that a part declares, and says whether it has any.
    fn take_values(&mut self, part: &Node) -> bool {
        let environments = part.get("environments");
        let names = environments.map_or(&[][..], Node::entries).iter();
        self.declare(
            names
                .filter_map(|(name, _)| Some(name.as_str()?.into()))
                .collect(),
        );
        let own = environments.and_then(|environments| environments.get(&self.environment));
        if own.is_none() && part.get("values").is_none() {
            return false;
        }
        self.defaults = self.layered(self.defaults.clone(), part.items_at("values"));
        if let Some(own) = own {
            self.own_values = self.layered(self.own_values.clone(), own.items_at("values"));
            for secrets in own.items_at("secrets") {
                self.record.add(gaps::unfollowed(
                    GapKind::Candidate,
                    secrets,
                    "these secrets of the environment",
                ));
            }
        }
        self.values = Value::of(
            &values::merged(
                &values::merged(&self.defaults, &self.own_values),
                &self.overrides,
            ),
            Numbers::Integers,
        );
        true
    }

    /// Any value that is missing because a file is shows as a hole where it is used, so such a file needs no note.
    fn layered(&mut self, under: Node, entries: &[Node]) -> Node {
        let mut layers = Release::new(&under, ChartSource::Other);
        layers.values = under;
        for entry in entries {
            match entry
                .as_str()
                .map(|file| self.reader.read_from(&self.folder, file))
            {
                None => layers.lay(entry),
                Some(Some(text)) => self.lay_text(&mut layers, &text, Value::Nil),
                Some(None) => layers.unread(entry),
            }
        }
        for mut gap in layers.record.gaps {
            gap.kind = GapKind::Candidate;
            self.record.add(gap);
        }
        layers.values
    }
}

/// The bytes between the lines that are `---`.
fn parts(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut at = 0;
    for line in text.split_inclusive('\n') {
        if line.trim_start_matches('\u{feff}').trim_end() == "---" {
            parts.push(start..at);
            start = at + line.len();
        }
        at += line.len();
    }
    parts.push(start..text.len());
    parts.retain(|part| !part.is_empty());
    parts
}
