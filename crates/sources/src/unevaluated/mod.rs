//! Completes the record of a configuration with the gaps that matter only when they change.
//!
//! `check` has no use for these, so they are worked out when `diff` asks: the keys that no reader
//! evaluates, the placeholders, and the files of the repository that may supply what is unknown.

mod candidates;
mod container;
mod leftovers;
mod objects;

use std::collections::HashSet;

use coreplan_coredns::Servers;

use crate::configuration::Configuration;
use crate::discover::{Discovery, Unreadable};
use crate::record::{Gap, GapKind, Walker};
use crate::release::ReleaseSource;
use crate::text::Located;

impl Discovery {
    /// Every gap of one of its configurations, which loads as `servers`.
    pub fn gaps_of(&self, configuration: &Configuration, servers: &Servers) -> Vec<Gap> {
        let mut walker = Walker::new(configuration.container.prepare.clone());
        for (document, fields) in &configuration.record.documents {
            walker.document(document, fields);
            objects::template_lines(&mut walker, document);
        }
        if let Some(workload) = &configuration.workload {
            objects::workload(&mut walker, workload, &configuration.objects);
        }
        if let Some(service) = &configuration.compose_service {
            container::compose_service(&mut walker, service);
        }
        objects::config_maps(&mut walker, configuration, servers);
        let mut gaps = walker.gaps;
        gaps.extend(release(configuration));
        for (_, source) in servers.sources.iter() {
            gaps.extend(
                configuration
                    .container
                    .located(&source.path)
                    .iter()
                    .flat_map(placeholders),
            );
        }
        // A placeholder may have been met both in its field and in the file that CoreDNS reads.
        let mut seen = HashSet::new();
        gaps.retain(|gap| {
            gap.kind != GapKind::Placeholder
                || !is_in_comment(gap) && seen.insert(gap.place.to_string())
        });
        if let Some(library) = &self.library {
            let found = candidates::find(library, configuration, servers, &gaps);
            gaps.extend(found);
        }
        gaps.extend(configuration.record.gaps.iter().cloned());
        gaps
    }

    /// The gaps that belong to no configuration: what seems to feed a CoreDNS that could not be read.
    pub fn loose_gaps(&self) -> Vec<Gap> {
        let mut gaps = Vec::new();
        for unread in &self.unread {
            if let Unreadable::Gap(gap) = &unread.cause {
                gaps.push(gap.clone());
            }
        }
        gaps.extend(self.strays.iter().flat_map(objects::stray));
        gaps.extend(
            self.library
                .iter()
                .flat_map(|library| leftovers::find(library, self)),
        );
        gaps
    }
}

fn placeholders(text: &Located) -> Vec<Gap> {
    text.text()
        .holes
        .iter()
        .map(|hole| Gap::of_hole(text, hole))
        .collect()
}

fn is_in_comment(gap: &Gap) -> bool {
    let content = gap.place.content();
    let range = gap.place.range.clone();
    let before = &content[coreplan_syntax::edit::line_start(content, range.start)..range.start];
    before.trim_start().starts_with('#') && !content[range].contains('\n')
}

/// A version in the files that the configuration is not loaded on.
fn release(configuration: &Configuration) -> Option<Gap> {
    let choice = &configuration.release;
    let stated = choice.stated.as_ref()?;
    let help = match choice.source {
        ReleaseSource::Stated(_) if choice.newer.is_none() => return None,
        ReleaseSource::Given => {
            "--coredns or coreplan.toml overrides it; change or remove that setting"
        }
        _ => "coreplan does not know this version; pass --coredns with the nearest that it knows",
    };
    let gap = Gap::at(
        GapKind::Release,
        stated.first_line(),
        "which CoreDNS this version runs",
        help,
    );
    let feed = crate::record::Feed {
        place: stated.first_line(),
        content: stated.content().into(),
    };
    Some(gap.fed_by([feed]))
}
