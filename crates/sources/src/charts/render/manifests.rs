//! Runs each template of a chart and its subcharts, and reads the objects that it prints.

use std::cmp::Reverse;
use std::rc::Rc;

use coreplan_coredns::go::template::Fault;
use coreplan_syntax::{Code, Diagnostic, path};

use super::{Part, Renderer};
use crate::charts::gaps;
use crate::charts::template::{Definitions, Engine, Extent, Failure, Program, Text, Value};
use crate::document::Node;
use crate::library;
use crate::record::{Feed, GapKind};
use crate::text::Located;

/// The kinds of object that decide what CoreDNS answers.
const DECISIVE: &[&str] = &[
    "ConfigMap",
    "Secret",
    "Deployment",
    "DaemonSet",
    "StatefulSet",
    "Service",
];

impl Renderer<'_> {
    pub(super) fn run(&mut self) {
        let parts = std::mem::take(&mut self.parts);
        let mut templates = Vec::new();
        for part in &parts {
            for (name, source) in &part.chart.templates {
                templates.push((format!("{}/{name}", part.prefix), source, part));
            }
        }
        // A later definition replaces an earlier one, so in this order a chart's win over its subcharts'.
        templates.sort_by_key(|(name, ..)| Reverse((name.matches('/').count(), name.clone())));
        let mut definitions = Definitions::default();
        templates.retain(|(name, source, _)| match definitions.add(name, source) {
            Ok(()) => true,
            Err(failure) => {
                self.unparsed(&failure, source);
                false
            }
        });
        let may_lack_values = self.may_lack_values();
        let mut engine = Engine::new(Program::Helm { may_lack_values }, &definitions);
        let mut objects = Vec::new();
        for (name, source, part) in &templates {
            let is_top = !part.prefix.contains('/');
            let is_manifest =
                !path::file_name(name).starts_with('_') && !name.ends_with("NOTES.txt");
            let is_library = part.chart.metadata.str_at("type") == Some("library");
            if !is_manifest || is_library || !is_top && !part.chart.bears_on_coredns() {
                continue;
            }
            if let Value::Map(context) = &part.context {
                let base = format!("{}/templates", part.prefix);
                let template = Value::record([
                    ("Name", Value::word(name)),
                    ("BasePath", Value::word(&base)),
                ]);
                context.set(Rc::new(Text::glue("Template")), template);
            }
            objects.push(self.manifest(&mut engine, name, source, part));
        }
        self.rendering.installed.objects = objects.into_iter().rev().flatten().collect();
    }

    /// Where only the chart's defaults are at hand, it is not known what it is installed with.
    fn may_lack_values(&self) -> bool {
        let release = self.release;
        let has_only_defaults =
            release.record.presumed_from.is_some() && release.values.entries().is_empty();
        has_only_defaults
            || release.lacks_values()
            || !self.rendering.installed.diagnostics.is_empty()
    }

    fn unparsed(&mut self, failure: &Failure, source: &Located) {
        let installed = &mut self.rendering.installed;
        let kind = match &failure.fault {
            Fault::Error(why) => {
                let message = format!("Helm cannot read this template: {why}");
                installed.diagnostics.push(Diagnostic::fatal(
                    Code::InvalidFile,
                    failure.at.place(),
                    message,
                ));
                GapKind::Field
            }
            Fault::Unmodelled(_) => GapKind::Template,
        };
        installed
            .record
            .add(gaps::of_failure(kind, failure).fed_by(Feed::lines(source)));
    }

    /// The objects that one template prints.
    fn manifest(
        &mut self,
        engine: &mut Engine,
        name: &str,
        source: &Located,
        part: &Part,
    ) -> Vec<Node> {
        let output = engine.render(name, part.context.clone());
        let failures = engine.take_failures();
        let documents = match &output {
            Ok(output) => output.documents().map_err(|error| {
                if !failures.is_empty()
                    || output.doubts().any(|doubt| doubt.extent != Extent::Name)
                    || self.may_lack_values()
                {
                    return gaps::invalid(GapKind::Template, &error, source);
                }
                let mut diagnostic = library::invalid(&error, source);
                diagnostic
                    .message
                    .insert_str(0, "with these values the template prints ");
                self.rendering.installed.diagnostics.push(diagnostic);
                gaps::invalid(GapKind::Field, &error, source)
            }),
            Err(failure) => {
                Err(gaps::of_failure(GapKind::Template, failure).fed_by(Feed::lines(source)))
            }
        };
        let record = &mut self.rendering.installed.record;
        let documents = match documents {
            Ok(documents) => documents,
            Err(gap) => {
                // What it would have printed may depend on any value.
                let values = part.chart.defaults.iter().flat_map(Feed::lines);
                record.add(
                    gap.fed_by(values)
                        .fed_by([Feed::node(&self.release.values)]),
                );
                return Vec::new();
            }
        };
        let is_decisive = |node: &Node| DECISIVE.contains(&node.kind()) || !node.is_map();
        // Any failure stops Helm, but only one that may hide a part of the configuration is worth a note.
        let may_hide =
            documents.is_empty() || documents.iter().any(|document| is_decisive(&document.node));
        for failure in &failures {
            record.add(gaps::of_failure(
                if may_hide {
                    GapKind::Refused
                } else {
                    GapKind::Field
                },
                failure,
            ));
        }
        let has_objects = documents.iter().any(|document| document.node.is_map());
        if !has_objects && failures.is_empty() {
            for doubt in output.iter().flat_map(|output| output.doubts()) {
                record.add(gaps::of_doubt(GapKind::Template, doubt, source));
            }
        }
        let mut objects = Vec::new();
        for document in documents.iter().filter(|document| document.node.is_map()) {
            if is_test(&document.node) {
                continue;
            }
            if is_decisive(&document.node) {
                for doubt in &document.doubts {
                    record.add(gaps::of_doubt(GapKind::Field, doubt, source));
                }
            }
            objects.extend(document.node.objects());
        }
        objects
    }
}

/// Whether only `helm test` applies it.
fn is_test(object: &Node) -> bool {
    let annotations = object.at("metadata.annotations");
    let hook = annotations.and_then(|annotations| annotations.get("helm.sh/hook")?.as_str());
    hook.is_some_and(|hook| hook.starts_with("test"))
}
