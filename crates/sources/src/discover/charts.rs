//! The configurations that helmfiles and the repository's own charts deploy.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use coreplan_syntax::path;

use super::search::{Search, drafts, finish};
use super::{Discovery, Unreadable};
use crate::carriers::{Draft, helm};
use crate::charts::{CHART_FILE, Chart, ChartSource, Installed, helmfile, resources, siblings};
use crate::configuration::{Carrier, Configuration, Origin};
use crate::error::Error;
use crate::files::{STDIN, Wanted};
use crate::kustomize::ChartEntry;
use crate::record::GapKind;
use crate::sniff::{self, Interest};
use crate::text::Located;

/// The folders in a chart whose values only its own tests use.
const TEST_FOLDERS: &[&str] = &["ci", "tests", "test", "unittests", ".fixtures"];

impl Search<'_> {
    /// Adds what helmfiles and charts deploy, and returns the files that this accounts for.
    pub fn charts(
        &self,
        wanted: &[Wanted],
        found: &mut Discovery,
    ) -> Result<HashSet<String>, Error> {
        let mut part = Discovery::default();
        if self.surroundings.settings.rendered {
            return Ok(HashSet::new());
        }
        let mut taken = self.helmfiles(wanted, &mut part)?;
        let charts = self.charts_among(wanted);
        for configurations in self
            .library
            .files
            .map(&charts, |chart| self.chart(chart, wanted))
        {
            for configuration in configurations? {
                // A file that was named may lie in a chart's folder and be no part of it.
                if !wanted
                    .iter()
                    .any(|wanted| configuration.record.files.contains(&wanted.file))
                {
                    continue;
                }
                taken.extend(configuration.record.files.iter().cloned());
                part.configurations.push(configuration);
            }
        }
        for wanted in wanted
            .iter()
            .filter(|wanted| !charts.is_empty() && !wanted.is_named)
        {
            if !taken.contains(&wanted.file) && self.quietly_installs(&wanted.file, &charts) {
                part.configurations.extend(self.of_resources(&wanted.file)?);
            }
        }
        found.append(part);
        Ok(taken)
    }

    /// The objects of a chart that a kustomization names.
    pub fn install(&self, chart: ChartEntry) -> Result<Option<Installed>, Error> {
        let catalog = &self.surroundings.charts;
        let Some(mut release) =
            resources::of_kustomization(catalog, chart.kustomization, chart.entry, chart.folder)
        else {
            return Ok(None);
        };
        release.lay_given(catalog, &self.surroundings.settings);
        helm::install(&self.surroundings, &release)
    }

    /// The charts that the wanted files belong to, without those that are only parts of others.
    fn charts_among(&self, wanted: &[Wanted]) -> Vec<Arc<Chart>> {
        let files = &self.library.files;
        let searched = wanted
            .iter()
            .filter(|wanted| path::file_name(&wanted.file) == CHART_FILE);
        let mut folders: BTreeSet<String> = searched
            .map(|wanted| path::parent(&wanted.file).into())
            .collect();
        let mut passed = HashSet::new();
        for Wanted { file, is_named, .. } in wanted.iter().filter(|wanted| wanted.file != STDIN) {
            let folder = path::parent(file);
            let is_placed = path::ancestors(folder).any(|above| folders.contains(above));
            if (*is_named || is_template(folder)) && !is_placed && passed.insert(folder) {
                let has_chart = |above: &String| files.text(&path::join(above, CHART_FILE)).is_ok();
                folders.extend(files.ancestors(folder).find(has_chart));
            }
        }
        let folders: Vec<String> = folders.into_iter().collect();
        let loaded = files.map(&folders, |folder| {
            self.surroundings.charts.in_folder(folder)
        });
        let mut charts: Vec<Arc<Chart>> = loaded.into_iter().flatten().collect();
        let parts: HashSet<String> = charts
            .iter()
            .flat_map(|chart| chart.subchart_folders())
            .collect();
        charts.retain(|chart| {
            !parts.contains(&chart.folder) && chart.metadata.str_at("type") != Some("library")
        });
        charts
    }

    /// A release is presumed for each values file of the chart that was named, or else for each that it has.
    fn chart(&self, chart: &Arc<Chart>, wanted: &[Wanted]) -> Result<Vec<Configuration>, Error> {
        let catalog = &self.surroundings.charts;
        let settings = &self.surroundings.settings;
        let inside: Vec<(&Wanted, &str)> = wanted
            .iter()
            .filter_map(|wanted| Some((wanted, path::below(&chart.folder, &wanted.file)?)))
            .collect();
        let named = inside
            .iter()
            .filter(|(wanted, below)| wanted.is_named && self.is_variant(&wanted.file, below));
        let mut variants: Vec<String> = named.map(|(wanted, _)| wanted.file.clone()).collect();
        let mut takes_defaults = variants.is_empty();
        if variants.is_empty() && settings.values.is_empty() {
            variants = siblings::variants_in(catalog, chart);
            takes_defaults = variants.iter().all(|variant| siblings::is_sample(variant));
        }
        let is_for_tests = |below: &str| {
            below
                .split_once('/')
                .is_some_and(|(first, _)| TEST_FOLDERS.contains(&first))
        };
        let for_tests = inside.iter().filter(|(wanted, below)| {
            !wanted.is_named && is_for_tests(below) && !self.has_manifests(&wanted.file)
        });
        let for_tests: Vec<String> = for_tests.map(|(wanted, _)| wanted.file.clone()).collect();
        let home = chart.metadata.get("name").unwrap_or(&chart.metadata);
        let layers = variants.iter().map(|variant| Some(variant.as_str()));
        let mut configurations = Vec::new();
        for variant in takes_defaults.then_some(None).into_iter().chain(layers) {
            let mut release = siblings::presumed(
                catalog,
                settings,
                home,
                ChartSource::Own(chart.clone()),
                variant.as_slice(),
            );
            release.record.files.extend(for_tests.iter().cloned());
            let name = variant.unwrap_or(chart.defaults_file());
            let drafts = helm::drafts_of(&self.scope([]), &release, name)?;
            configurations.extend(self.finished(drafts, name)?);
        }
        Ok(configurations)
    }

    /// Whether a file at the path `below` in a chart holds values to lay over the defaults.
    fn is_variant(&self, file: &str, below: &str) -> bool {
        let is_own = [CHART_FILE, "values.yaml", "requirements.yaml"].contains(&below)
            || below.starts_with("templates/")
            || below.starts_with("charts/");
        !is_own && (file.ends_with(".yaml") || file.ends_with(".yml")) && !self.has_manifests(file)
    }

    fn has_manifests(&self, file: &str) -> bool {
        let objects = self.library.objects(file, &self.surroundings.settings);
        !sniff::has_yaml_name(file)
            || objects.is_ok_and(|objects| objects.iter().any(|object| !object.kind().is_empty()))
    }

    /// Whether a file may install one of `charts` without a word of CoreDNS, so that nothing else reads it.
    fn quietly_installs(&self, file: &str, charts: &[Arc<Chart>]) -> bool {
        if !sniff::has_yaml_name(file) || self.library.interest(file) == Ok(Interest::Carrier) {
            return false;
        }
        let Ok(text) = self.library.files.text(file) else {
            return false;
        };
        let is_resource = ["kind: Application", "kind: HelmRelease", "kind: HelmChart"]
            .iter()
            .any(|kind| text.contains(kind));
        is_resource && charts.iter().any(|chart| chart.may_be_named_in(&text))
    }

    fn of_resources(&self, file: &str) -> Result<Vec<Configuration>, Error> {
        let Ok(objects) = self.library.objects(file, &self.surroundings.settings) else {
            return Ok(Vec::new());
        };
        let scope = self.scope(objects.iter().cloned());
        finish(&scope, drafts(&scope)?, self.origin(vec![file.into()]))
    }

    fn helmfiles(
        &self,
        wanted: &[Wanted],
        found: &mut Discovery,
    ) -> Result<HashSet<String>, Error> {
        let catalog = &self.surroundings.charts;
        let files = &self.library.files;
        let may_be_one = |wanted: &&Wanted| {
            helmfile::has_its_name(&wanted.file)
                || sniff::has_yaml_name(&wanted.file)
                    && self.library.interest(&wanted.file) == Ok(Interest::Carrier)
        };
        let texts = wanted
            .iter()
            .filter(may_be_one)
            .filter_map(|wanted| self.library.text(&wanted.file).ok());
        let texts: Vec<Located> = texts
            .filter(|text| helmfile::bears_on_coredns(catalog, text))
            .collect();
        let read = files.map(&texts, |text| helmfile::environments(catalog, text));
        let mut by_file: BTreeMap<&str, Vec<helmfile::Environment>> =
            texts.iter().map(Located::name).zip(read).collect();
        // A base is only a part of the helmfile that names it.
        let named_by_others = |file: &str| {
            let others = by_file.iter().filter(|(other, _)| **other != file);
            others
                .flat_map(|(_, environments)| environments)
                .any(|environment| environment.record.files.contains(file))
        };
        let bases: Vec<&str> = by_file
            .keys()
            .copied()
            .filter(|file| named_by_others(file))
            .collect();
        if bases.len() < by_file.len() {
            by_file.retain(|file, _| !bases.contains(file));
        }
        let mut taken = HashSet::new();
        for (file, environments) in &by_file {
            for (environment, configurations) in
                environments
                    .iter()
                    .zip(files.map(environments, |environment| {
                        self.environment(file, environment)
                    }))
            {
                let configurations = configurations?;
                if configurations.is_empty() {
                    let gaps = environment.record.gaps.iter().chain(
                        environment
                            .releases
                            .iter()
                            .flat_map(|release| &release.record.gaps),
                    );
                    let hiding = gaps.filter(|gap| gap.kind == GapKind::Template);
                    found.unread.extend(hiding.map(|gap| {
                        self.unread(Unreadable::Gap(gap.clone()), vec![file.to_string()])
                    }));
                } else {
                    taken.extend(bases.iter().chain([file]).map(ToString::to_string));
                }
                found.configurations.extend(configurations);
            }
        }
        Ok(taken)
    }

    fn environment(
        &self,
        file: &str,
        environment: &helmfile::Environment,
    ) -> Result<Vec<Configuration>, Error> {
        let scope = self.scope([]);
        let mut drafts = Vec::new();
        for release in &environment.releases {
            let mut release = release.clone();
            release.record.extend(&environment.record);
            release.record.files.insert(file.into());
            release.lay_given(&self.surroundings.charts, &self.surroundings.settings);
            let own_name = release.name.as_ref().and_then(|name| name.as_str());
            let parts: Vec<&str> = [Some(file), environment.name.as_deref(), own_name]
                .into_iter()
                .flatten()
                .collect();
            drafts.extend(helm::drafts_of(&scope, &release, &parts.join(":"))?);
        }
        self.finished(drafts, file)
    }

    /// The configurations of one cluster, which naming `start` gives.
    fn finished(&self, drafts: Vec<Draft>, start: &str) -> Result<Vec<Configuration>, Error> {
        let read: BTreeSet<&String> = drafts
            .iter()
            .flat_map(|draft| &draft.record.files)
            .collect();
        let origin = Origin {
            paths: vec![start.into()],
            ..self.origin(read.into_iter().cloned().collect())
        };
        finish(&self.scope([]), drafts, origin)
    }
}

/// Any configuration of a build may depend on what its charts add to it.
pub(super) fn credit_charts(drafts: &mut [Draft], charts: &[Arc<Installed>]) {
    for draft in drafts {
        for installed in charts {
            helm::credit(draft, installed);
        }
    }
}

/// Removes what was read by itself, and has turned out to be a part of a release.
pub(super) fn drop_parts(found: &mut Discovery) {
    let read_by = |is_counted: fn(&Configuration) -> bool| -> HashSet<String> {
        let counted = found
            .configurations
            .iter()
            .filter(|configuration| is_counted(configuration));
        counted
            .flat_map(|configuration| configuration.record.files.iter().cloned())
            .collect()
    };
    let of_any = read_by(|_| true);
    let of_stated = read_by(|configuration| configuration.record.presumed_from.is_none());
    let given: HashSet<String> = found
        .configurations
        .iter()
        .flat_map(|configuration| {
            configuration
                .settings
                .values
                .iter()
                .map(|file| path::clean(file))
        })
        .collect();
    let has_others = |file: &String| {
        found
            .configurations
            .iter()
            .any(|other| other.record.presumed_from.as_ref() != Some(file))
    };
    let given: HashSet<String> = given.into_iter().filter(has_others).collect();
    found.configurations.retain(|configuration| {
        let home = configuration.home.file();
        let is_fragment = matches!(configuration.carrier, Carrier::Plain | Carrier::Embedded)
            || is_template(home);
        match &configuration.record.presumed_from {
            Some(file) => !of_stated.contains(file) && !given.contains(file),
            None => {
                !(is_fragment && configuration.record.files.is_empty() && of_any.contains(home))
            }
        }
    });
    found.unread.retain(|unread| {
        unread.is_of_playbook || !matches!(&unread.files[..], [only] if of_any.contains(only))
    });
    found.strays.retain(|stray| {
        let place = stray.workload.object.place();
        !(is_template(place.file()) && of_any.contains(place.file()))
    });
    found
        .skipped
        .retain(|skipped| !of_any.contains(&skipped.file));
}

fn is_template(path: &str) -> bool {
    path.split('/').any(|step| step == "templates")
}
