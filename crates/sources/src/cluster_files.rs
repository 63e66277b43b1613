//! The objects in the files of `--cluster`.

use std::sync::{Arc, Mutex};

use coreplan_coredns::world::Cluster;
use coreplan_syntax::path;

use crate::document::{Node, Value, yaml};
use crate::error::Error;
use crate::files::{FileEntry, Files};
use crate::text::Located;

#[derive(Default)]
pub(crate) struct ClusterFiles {
    /// Each path, with what it held.
    entries: Vec<(String, Option<FileEntry>)>,
    pub objects: Vec<Node>,
    /// It is `None` if there is no file.
    pub cluster: Option<Arc<Cluster>>,
}

/// Keeps the files that were read last, since a large dump is slow to parse and both sides of a comparison name it.
#[derive(Default)]
pub(crate) struct ClusterReader(Mutex<Arc<ClusterFiles>>);

impl ClusterReader {
    pub fn read(
        &self,
        files: &Arc<dyn Files>,
        paths: &[String],
    ) -> Result<Arc<ClusterFiles>, Error> {
        if paths.is_empty() {
            return Ok(Arc::default());
        }
        let mut entries = Vec::new();
        for file in paths {
            entries.push((file.clone(), files.read(&path::clean(file))?));
        }
        let last = || {
            self.0
                .lock()
                .expect("nothing panics while it holds the lock")
        };
        let known = last().clone();
        if known.entries == entries {
            return Ok(known);
        }
        let mut objects = Vec::new();
        for file in paths {
            objects.extend(dumped_objects(&files.dump(file)?)?);
        }
        let read = Arc::new(ClusterFiles {
            entries,
            cluster: Some(cluster(&objects)?),
            objects,
        });
        *last() = read.clone();
        Ok(read)
    }
}

/// The objects in a file of `--cluster`. Anything else in their place would pass for a cluster without Services.
fn dumped_objects(text: &Located) -> Result<Vec<Node>, Error> {
    let mut objects = Vec::new();
    for document in yaml::parse(text)? {
        document.require_complete()?;
        match &document.value {
            // `jq .items` leaves a bare list.
            Value::List(items) => objects.extend(items.iter().flat_map(Node::objects)),
            _ => objects.extend(document.objects()),
        }
    }
    if !objects.is_empty() && objects.iter().all(|object| object.kind().is_empty()) {
        let message = "this file holds no Kubernetes object";
        return Err(Error::at(&text.first_line(), message)
            .with_help("save the output of `kubectl get` with `-o json` or `-o yaml`"));
    }
    Ok(objects)
}

pub(crate) fn cluster<'a>(
    objects: impl IntoIterator<Item = &'a Node>,
) -> Result<Arc<Cluster>, Error> {
    let watched: Vec<&Node> = objects
        .into_iter()
        .filter(|object| Cluster::watches(object.kind()))
        .collect();
    Cluster::from_objects(watched.iter().map(|object| object.to_json()))
        .map(Arc::new)
        .map_err(|(at, why)| Error::at(&watched[at].place(), why))
}
