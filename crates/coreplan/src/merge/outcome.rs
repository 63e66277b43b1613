//! What a merge makes of one configuration.

use coreplan_analysis::Loaded;
use coreplan_sources::text::Lowered;
use coreplan_sources::{Carrier, Error, Files};
use coreplan_syntax::{Assumption, path};

use super::layers::{self, Layered, changed_files};
use super::overlay::Overlay;
use super::{Emit, MergeOptions, custom, emit, only_new, reach, undo, verdict};
use crate::change::line_edits;

pub(super) enum Product {
    /// Edits to the base's own texts.
    Edits(Lowered),
    /// A whole document in another form.
    Document(String),
}

pub(super) struct Outcome {
    pub product: Product,
    /// The configuration that the product gives.
    pub result: Loaded,
    pub warnings: Vec<String>,
    pub assumptions: Vec<String>,
    pub lasting_way: Option<String>,
}

impl Outcome {
    /// Merges the overlays of `options` into `base`, and expresses the result in `form` or else as edits.
    pub fn new(
        files: &dyn Files,
        base: &Loaded,
        options: &MergeOptions,
        form: Option<Emit>,
    ) -> Result<Self, Error> {
        let mut overlays = Vec::new();
        for path in &options.overlays {
            overlays.push(Overlay::read(files, path, base)?);
        }
        let carrier = base.configuration.carrier;
        let is_custom = form.map_or(carrier == Carrier::Custom, |form| {
            form == Emit::CorednsCustom
        });
        let Layered {
            mut result,
            mut warnings,
        } = match (is_custom, options.remove) {
            (true, true) => custom::take_out(base, &overlays)?,
            (true, false) => custom::add(base, &overlays)?,
            (false, true) => undo::restore(base, &overlays)?,
            (false, false) => layers::add(base, &overlays)?,
        };
        verdict::require_start(base, result.within_limits()?, &overlays)?;
        if options.only_new {
            only_new::require(base, &result, &overlays)?;
        }
        if !options.remove {
            warnings.extend(reach::dead_lines(base, &result, &overlays));
        }
        let product = if is_custom {
            let files = if options.remove {
                Vec::new()
            } else {
                custom::files_of(&overlays)
            };
            let keys = custom::express(base, &result, &overlays, files)?;
            let product = match form {
                Some(_) => Product::Document(emit::custom(base, &keys.all)?),
                None => Product::Edits(keys.edits(base)?),
            };
            result = keys.reached;
            product
        } else {
            if !options.remove {
                warnings.extend(uncarried_files(&overlays));
            }
            match form {
                Some(form) => Product::Document(emit::document(form, base, &result)?),
                None if carrier == Carrier::Stock => {
                    Product::Document(emit::document(Emit::Corefile, base, &result)?)
                }
                None => Product::Edits(edits_between(base, &result)?),
            }
        };
        warnings.extend(verdict::new_findings(base, &result, &overlays));
        let assumptions = if is_custom {
            assumptions_beside_keys(&result)
        } else {
            result.assumptions()
        };
        Ok(Self {
            product,
            result,
            warnings,
            assumptions,
            lasting_way: lasting_way(base),
        })
    }
}

/// The keys of `coredns-custom` are the whole of their folder, so nothing is assumed about what else is there.
fn assumptions_beside_keys(loaded: &Loaded) -> Vec<String> {
    let folder = loaded
        .configuration
        .platform
        .and_then(|platform| platform.spec.custom_folder);
    let mut assumptions = loaded.configuration.assumptions.clone();
    for assumption in &loaded.servers.assumptions {
        match (assumption, folder) {
            (Assumption::EmptyImport { pattern, .. }, Some(folder))
                if path::below(folder, pattern).is_some() => {}
            _ => assumptions.push(assumption.to_string()),
        }
    }
    assumptions
}

fn uncarried_files(overlays: &[Overlay]) -> Vec<String> {
    let mut warnings = Vec::new();
    for overlay in overlays {
        for (key, _) in &overlay.files {
            warnings.push(format!(
                "{}: only `--emit coredns-custom` carries the file `{key}`",
                overlay.name
            ));
        }
    }
    warnings
}

fn edits_between(base: &Loaded, result: &Loaded) -> Result<Lowered, Error> {
    let configuration = &base.configuration;
    let mut edits = Lowered::new();
    for (path, after) in changed_files(base, result) {
        let Some(text) = configuration.container.located(path) else {
            continue;
        };
        if configuration.carrier == Carrier::Eks {
            emit::require_no_files(result)?;
            if text.is_preset() {
                return first_corefile(base, &after);
            }
        }
        edits.extend(
            line_edits(text.content(), &after)
                .into_iter()
                .map(|edit| (text.clone(), edit)),
        );
    }
    Ok(edits)
}

/// The edits that give a whole Corefile to the values of an EKS add-on that has run on its stock one.
fn first_corefile(base: &Loaded, corefile: &str) -> Result<Lowered, Error> {
    let configuration = &base.configuration;
    let edits = configuration
        .values
        .as_ref()
        .and_then(|values| values.set_text("corefile", corefile).ok());
    edits.ok_or_else(|| {
        Error::at(
            &configuration.home,
            "the add-on has no values to which a `corefile` can be added",
        )
        .with_help("pass --emit eks, and give the result to the add-on as its configuration values")
        .refusal()
    })
}

fn lasting_way(base: &Loaded) -> Option<String> {
    let configuration = &base.configuration;
    if configuration.carrier != Carrier::ConfigMap {
        return None;
    }
    let platform = configuration.platform?.spec;
    Some(format!(
        "{} overwrites this ConfigMap; to make it last, {}",
        platform.name,
        platform.lasting_way.as_ref()?
    ))
}
