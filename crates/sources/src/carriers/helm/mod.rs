//! Helm releases: the objects of a chart in the repository, or of the model of the CoreDNS project's chart, read as any
//! other manifests are.

mod deployment;
mod edition;
mod fleet;
mod install;
mod layout;
mod lower;
mod model;
mod node_cache;
mod render;
mod service;
mod values_file;

use coreplan_syntax::Need;

pub(crate) use install::install;

use super::{COREFILE, Draft, FINDERS, Scope, workload};
use crate::charts::{ChartSource, FromValues, Installed, Release, is_set, resources};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;

/// A chart may print the resources that install other charts, and one of those may be for itself.
const MAX_NESTING: usize = 2;

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let mut drafts = Vec::new();
    for (name, release) in values_file::releases(scope) {
        drafts.extend(drafts_of(scope, &release, &name)?);
    }
    drafts.extend(of_resources(scope, MAX_NESTING)?);
    Ok(drafts)
}

/// Whether a document is the chart's values, or those of a chart that depends on it.
pub(super) fn is_values(document: &Node) -> bool {
    values_file::own_part(document).is_some()
}

/// The configurations that a release deploys among the objects of `scope`. They are called `name`.
pub(crate) fn drafts_of(scope: &Scope, release: &Release, name: &str) -> Result<Vec<Draft>, Error> {
    deploy(scope, release, name, MAX_NESTING)
}

fn of_resources(scope: &Scope, depth: usize) -> Result<Vec<Draft>, Error> {
    let surroundings = scope.surroundings;
    let mut drafts = Vec::new();
    for object in scope
        .objects
        .iter()
        .filter(|object| resources::installs_charts(object))
    {
        let place = object.place();
        let releases = resources::releases(&surroundings.charts, object, &scope.objects);
        let is_alone = releases.len() == 1;
        for mut release in releases {
            release.lay_given(&surroundings.charts, &surroundings.settings);
            if matches!(release.chart, ChartSource::Own(_)) {
                release.record.files.insert(place.file().into());
            }
            let name = match release.label.as_deref().filter(|_| !is_alone) {
                Some(label) => format!("{}:{label}", place.file()),
                None => place.file().into(),
            };
            drafts.extend(deploy(scope, &release, &name, depth)?);
        }
    }
    Ok(drafts)
}

fn deploy(scope: &Scope, release: &Release, name: &str, depth: usize) -> Result<Vec<Draft>, Error> {
    let Some(installed) = install(scope.surroundings, release)? else {
        return Ok(Vec::new());
    };
    let borrowed = borrowed_maps(scope, &installed)?;
    let within = |objects: Vec<Node>| Scope {
        objects: objects.into(),
        ..*scope
    };
    let is_resource = |object: &Node| resources::installs_charts(object);
    let manifests = installed
        .objects
        .iter()
        .filter(|object| !is_resource(object) && !object.kind().is_empty());
    let own_scope = within(manifests.chain(&borrowed).cloned().collect());
    let mut drafts = Vec::new();
    for find in FINDERS {
        drafts.extend(find(&own_scope)?);
    }
    if depth > 0 {
        drafts.extend(of_resources(&within(installed.objects.clone()), depth - 1)?);
    }
    if drafts.is_empty() {
        drafts.extend(unknown_corefile(scope, release, &installed));
    }
    let servers = drafts
        .iter()
        .filter(|draft| draft.carrier != Carrier::NodeCache)
        .count();
    let is_alone = drafts.len() == 1;
    let patches = patches(release);
    for draft in &mut drafts {
        let object = draft
            .workload
            .as_ref()
            .map(|workload| &workload.object)
            .or(draft.config_map.as_ref());
        draft.name = match object.or(draft.custom.as_ref()) {
            Some(object) if !is_alone && (servers > 1 || draft.carrier == Carrier::NodeCache) => {
                format!("{name}:{}", object.name())
            }
            _ => name.into(),
        };
        draft
            .mounted
            .extend(borrowed.iter().chain(&patches).cloned());
        add_objects(draft, &installed.objects);
        credit(draft, &installed);
    }
    Ok(drafts)
}

/// The patches of its post-renderers. One that is for a ConfigMap is no configuration by itself.
fn patches(release: &Release) -> Vec<Node> {
    let entries = release
        .post_renderers
        .iter()
        .flat_map(|renderer| renderer.items_at("patches"));
    let documents = entries.filter_map(|entry| entry.get("patch")?.documents().ok());
    documents.flatten().collect()
}

/// The ConfigMaps beside a release that its pods mount.
fn borrowed_maps(scope: &Scope, installed: &Installed) -> Result<Vec<Node>, Error> {
    let is_map = |object: &&Node| object.kind() == "ConfigMap";
    let own: Vec<&Node> = installed.objects.iter().filter(is_map).collect();
    let is_own = |map: &Node| own.iter().any(|own| own.name() == map.name());
    let others = scope
        .objects
        .iter()
        .filter(is_map)
        .filter(|map| !is_own(map));
    let maps: Vec<&Node> = others.chain(own.iter().copied()).collect();
    if maps.len() == own.len() {
        return Ok(Vec::new());
    }
    let own_scope = Scope {
        objects: installed.objects.clone().into(),
        ..*scope
    };
    let mut mounted = workload::find(&own_scope, &maps)?.mounted;
    mounted.retain(|map| !is_own(map));
    mounted.sort_by(|left, right| left.name().cmp(right.name()));
    mounted.dedup_by(|left, right| left.name() == right.name());
    Ok(mounted)
}

/// A configuration of which nothing is known, for a chart whose Corefile may be in what could not be rendered.
fn unknown_corefile(scope: &Scope, release: &Release, installed: &Installed) -> Option<Draft> {
    let is_hidden = !installed.diagnostics.is_empty()
        || installed.record.gaps.iter().any(|gap| gap.kind.is_noted());
    if !is_hidden || !matches!(release.chart, ChartSource::Own(_)) {
        return None;
    }
    let text = release.home.made_unknown(
        "{{ … }}",
        Need::remote("the Corefile that the chart renders"),
    );
    let mut draft = scope.draft(Carrier::ConfigMap, release.home.place());
    draft
        .container
        .mounts
        .push(Mount::exact(COREFILE, Content::File(text.located()?)));
    Some(draft)
}

fn add_objects(draft: &mut Draft, objects: &[Node]) {
    draft.made.extend(objects.iter().cloned());
    for other in &mut draft.alternatives {
        add_objects(other, objects);
    }
}

/// Adds to a draft what is known of the release that its objects come from.
pub(crate) fn credit(draft: &mut Draft, installed: &Installed) {
    let corefile = draft
        .config_map
        .as_ref()
        .and_then(|map| map.at("data.Corefile")?.located());
    let is_printed = |printed: &&FromValues| {
        corefile
            .as_ref()
            .is_some_and(|text| *text == printed.corefile)
    };
    if let Some(printed) = installed.from_values.iter().find(is_printed) {
        as_values(draft, printed);
    }
    draft.record.extend(&installed.record);
    draft
        .record
        .presumed_from
        .clone_from(&installed.record.presumed_from);
    draft
        .diagnostics
        .extend(installed.diagnostics.iter().cloned());
    draft
        .assumptions
        .extend(installed.assumptions.iter().cloned());
    for other in &mut draft.alternatives {
        credit(other, installed);
    }
}

/// Makes a draft of the chart's ConfigMap one of the values that it is printed from.
fn as_values(draft: &mut Draft, printed: &FromValues) {
    draft.carrier = Carrier::Helm;
    draft.home = printed.home.clone();
    draft.config_map = None;
    draft.values = Some(printed.values.clone());
    draft.platform = printed.platform.or(draft.platform);
    let image = draft
        .workload
        .as_ref()
        .and_then(|workload| workload.container.str_at("image"));
    if image.is_some() && image == printed.image.as_deref() {
        let tag = printed.values.at("image.tag").filter(|tag| is_set(tag));
        draft.stated_release = draft.stated_release.take().and(tag.and_then(Node::located));
        draft.implied_release.clone_from(&printed.shipped);
    }
}
