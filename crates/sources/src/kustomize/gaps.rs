//! What a build does not follow, and whether that concerns CoreDNS.

use super::build::{Build, Builder};
use super::graph;
use crate::document::Node;
use crate::record::{Feed, Gap, GapKind, Record};

/// Whether any key or value in `node` speaks of DNS. Other controllers with that word in their names do not count.
pub(super) fn mentions_dns(node: &Node) -> bool {
    text_mentions_dns(&node.to_json().to_string())
}

fn text_mentions_dns(text: &str) -> bool {
    let text = text
        .to_lowercase()
        .replace("external-dns", "")
        .replace("externaldns", "");
    ["dns", "corefile", "coreplan"]
        .iter()
        .any(|word| text.contains(word))
}

impl Builder<'_> {
    /// Records a chart that is not rendered.
    pub(super) fn note_chart(&self, chart: &Node, folder: &str, build: &mut Build) {
        let name = chart.str_at("name").or(chart.str_at("chartName"));
        if name.is_some_and(text_mentions_dns) {
            let gap = Gap::new(GapKind::Missing, chart, "the objects of this chart", "");
            build
                .record
                .add(gap.fed_by(self.files_named_in(chart, folder)));
        }
    }

    /// The gap for a generator or a transformer. Its configuration feeds it, and so does each file that this names.
    pub(super) fn program(&self, kind: GapKind, entry: &Node, folder: &str, what: &str) -> Gap {
        let mut gap = Gap::new(kind, entry, what, "");
        let Some(written) = entry.as_str().filter(|_| !graph::is_inline(entry)) else {
            return gap.fed_by(self.files_named_in(entry, folder));
        };
        let library = self.graph.library;
        let path = self.graph.join(folder, written);
        let files = if library.is_folder(&path) == Ok(true) {
            library.search(&path).to_vec()
        } else {
            vec![path]
        };
        for file in &files {
            gap.feeds
                .extend(library.text(file).iter().flat_map(Feed::lines));
            for document in library
                .objects(file, self.graph.settings)
                .iter()
                .flat_map(|documents| documents.iter())
            {
                gap.feeds.extend(self.files_named_in(document, folder));
            }
        }
        gap
    }

    /// The lines of each file that a word in `node` is the path of.
    fn files_named_in(&self, node: &Node, folder: &str) -> Vec<Feed> {
        let mut feeds = Vec::new();
        node.walk("", &mut |_, inner| {
            let text = inner.as_str().unwrap_or_default();
            let words = text.split(|c: char| c.is_whitespace() || "[]{},=\"'".contains(c));
            for word in words.filter(|word| !word.is_empty() && !word.starts_with('/')) {
                let file = self.graph.library.text(&self.graph.join(folder, word));
                feeds.extend(file.iter().flat_map(Feed::lines));
            }
            true
        });
        feeds
    }
}

/// The record of a finished build of `folder`, without what cannot concern CoreDNS.
///
/// Resources and generators only add objects. So one that was not read matters only if it speaks of
/// DNS, or if something of CoreDNS's refers to an object that is missing.
pub(super) fn record(build: Build, folder: &str) -> Record {
    let mut record = build.record;
    record.gaps.retain(|gap| {
        let speaks = || {
            gap.feeds
                .iter()
                .any(|feed| text_mentions_dns(&feed.content))
        };
        gap.kind != GapKind::Missing || build.needs_missing || speaks()
    });
    let is_plain = folder
        .chars()
        .all(|c| c.is_alphanumeric() || "-_./".contains(c));
    let folder = if is_plain { folder } else { "FOLDER" };
    for gap in &mut record.gaps {
        gap.help = format!(
            "check the real build with --via 'kustomize build {folder}', adding the flags that it needs"
        );
    }
    record
}
