//! What is derived from the trees in `tests/kustomize/`.
#![allow(clippy::disallowed_methods)]

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use coreplan_sources::{Files, Located, MemoryFiles, Node, Settings, discover, yaml};
use serde_json::Value;

/// The files below `folder`, by their paths from `top`.
fn files(top: &Path, folder: &Path) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(top, &path));
        } else {
            let name = path
                .strip_prefix(top)
                .unwrap()
                .to_str()
                .unwrap()
                .replace('\\', "/");
            found.insert(name, std::fs::read_to_string(&path).unwrap());
        }
    }
    found
}

fn sorted(objects: &[Node]) -> Vec<Value> {
    let mut objects = objects.to_vec();
    objects.sort_by_key(|it| (it.kind().to_string(), it.name().to_string()));
    objects.iter().map(Node::to_json).collect()
}

/// The `.built` files are the output of real Kustomize, which `tests/e2e/test_kustomize.py` confirms.
#[test]
fn objects_equal_those_of_kustomize() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kustomize");
    let trees = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let trees: Vec<_> = trees.filter(|path| path.is_dir()).collect();
    assert!(!trees.is_empty());
    for tree in trees {
        let files: Arc<dyn Files> = Arc::new(MemoryFiles::from_iter(files(&tree, &tree)));
        let found = discover(&files, &[".".into()], &Settings::default())
            .unwrap()
            .configurations;
        assert!(
            !found.is_empty() && found.iter().all(|it| it.name.starts_with("leaf")),
            "{tree:?}"
        );
        let mut built = std::fs::read_to_string(tree.with_extension("built")).unwrap();
        for map in found[0].origin.generated.iter().filter(|map| map.is_hashed) {
            let hashed =
                regex::Regex::new(&format!("(?m)name: {}-[a-z0-9]{{10}}$", map.name)).unwrap();
            assert!(
                hashed.is_match(&built),
                "{tree:?}: {} has no hash",
                map.name
            );
            built = hashed
                .replace_all(&built, format!("name: {}", map.name))
                .into();
        }
        let expected = yaml::parse(&Located::file("built", built.into())).unwrap();
        let ours = sorted(&found[0].objects);
        let theirs = sorted(&expected);
        assert_eq!(ours.len(), theirs.len(), "{tree:?}");
        for (ours, theirs) in ours.iter().zip(&theirs) {
            assert!(ours == theirs, "{tree:?}\n{ours}\n{theirs}");
        }
    }
}
