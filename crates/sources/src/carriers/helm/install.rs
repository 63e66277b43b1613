//! From a release to the objects that it puts into the cluster.

use super::model::Model;
use super::values_file::own_part;
use crate::charts::{self, ChartSource, Installed, Publisher, Release, values};
use crate::document::{Node, Value};
use crate::error::Error;
use crate::kustomize;
use crate::surroundings::Surroundings;

/// `None` if the release has nothing to do with CoreDNS.
pub(crate) fn install(
    surroundings: &Surroundings,
    release: &Release,
) -> Result<Option<Installed>, Error> {
    if let Some(error) = &release.invalid {
        return match release.chart {
            ChartSource::Other => Ok(None),
            _ => Err(error.clone()),
        };
    }
    let mut installed = match &release.chart {
        ChartSource::Own(chart) => {
            let rendering = charts::render(&surroundings.charts, chart, release);
            let mut installed = rendering.installed;
            for (publisher, values) in &rendering.copies {
                adopt_copy(
                    &mut installed,
                    &Model::new(release, *publisher, values, surroundings.platform)?,
                );
            }
            for dependency in &rendering.dependencies {
                installed.append(install(surroundings, dependency)?.unwrap_or_default());
            }
            installed
        }
        ChartSource::Published(publisher) => {
            // Values that are under a key are those of a chart of the same name that depends on the project's.
            let values = own_part(&release.values).map_or(&release.values, |part| part.values);
            Model::new(release, *publisher, values, surroundings.platform)?
                .install(release.version.as_ref())
        }
        ChartSource::Other => match model_by_shape(surroundings, release)? {
            Some(model) => model.install(None),
            None => return Ok(None),
        },
    };
    for kustomization in &release.post_renderers {
        kustomize::post_render(
            &surroundings.files,
            &surroundings.settings,
            kustomization,
            &mut installed,
        )?;
    }
    installed.record.extend(&release.record);
    installed
        .diagnostics
        .extend(release.unparsed.iter().cloned());
    installed
        .record
        .presumed_from
        .clone_from(&release.record.presumed_from);
    installed
        .assumptions
        .extend(release.assumptions.iter().cloned());
    Ok(Some(installed))
}

/// The project's chart, where only the shape of the values says that it is used. Its version is then not known.
fn model_by_shape(surroundings: &Surroundings, release: &Release) -> Result<Option<Model>, Error> {
    let Some(part) = own_part(&release.values) else {
        return Ok(None);
    };
    let platform = surroundings.platform;
    let is_on_rke2 = platform.is_some_and(|platform| platform.spec.name == "rke2");
    let publisher = match part.key.and_then(Publisher::of_chart) {
        Some(publisher) => publisher,
        None if is_on_rke2 && release.record.presumed_from.is_some() => Publisher::Rke2,
        None => Publisher::CoreDns,
    };
    let home = part
        .values
        .entry("servers")
        .map_or(&release.home, |(key, _)| key);
    let unversioned = Release {
        home: home.clone(),
        version: None,
        ..release.clone()
    };
    Model::new(&unversioned, publisher, part.values, platform).map(Some)
}

/// Where a copy of the project's chart prints just what the model does, the model's text is used, since edits to that
/// can be written as values.
fn adopt_copy(installed: &mut Installed, model: &Model) {
    let printed = model.printed();
    let holds_it =
        |object: &&mut Node| object.str_at("data.Corefile") == Some(printed.corefile.content());
    let Some(map) = installed.objects.iter_mut().find(holds_it) else {
        return;
    };
    let corefile = map.with_value(Value::Text(printed.corefile.clone()));
    if let Some(changed) = values::with_set(map, &map.made_text("data.Corefile"), &corefile) {
        *map = changed;
        installed.from_values.push(charts::FromValues {
            shipped: None,
            ..printed
        });
    }
}
