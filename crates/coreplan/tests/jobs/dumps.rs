//! An abridged dump gives the same results as the whole one.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use coreplan::check::Safety;
use coreplan::format::FormatOptions;
use coreplan::text::Color;
use coreplan::{Abridger, Error, ErrorKind, FileEntry, Files, MemoryFiles, Project, Settings};
use coreplan_coredns::world::Cluster;
use coreplan_sources::{Located, Node, yaml};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::generate::seeded;

/// It is laid out as kubectl does. The word `spare` stands in the fields that DNS has no use for.
const DUMP: &str = include_str!("../dumps/cluster.yaml");
const FILE: &str = "dump.yaml";

/// The files of a project, with `FILE` as an abridger gave it.
struct WithDump(MemoryFiles, FileEntry);

impl Files for WithDump {
    fn read(&self, path: &str) -> Result<Option<FileEntry>, Error> {
        match path {
            FILE => Ok(Some(self.1.clone())),
            _ => self.0.read(path),
        }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.0.list(folder)
    }

    fn search(&self, folder: &str) -> Vec<String> {
        self.0.search(folder)
    }
}

fn whole(text: &str) -> FileEntry {
    FileEntry::File(text.into())
}

/// Streams `text` in pieces of about this many bytes.
fn abridged(text: &str, piece_length: usize) -> FileEntry {
    let mut abridger = Abridger::new(FILE);
    let mut rest = text;
    while !rest.is_empty() {
        let (piece, after) = rest.split_at(rest.ceil_char_boundary(piece_length));
        abridger.push(piece).unwrap();
        rest = after;
    }
    abridger.finish()
}

fn located(entry: FileEntry) -> Located {
    match entry {
        FileEntry::Abridged(file) => Located::abridged(FILE, file),
        FileEntry::File(text) => Located::file(FILE, text),
        other => panic!("{other:?} is no text"),
    }
}

fn objects(entry: FileEntry) -> Result<Vec<Node>, Error> {
    let documents = yaml::parse(&located(entry))?;
    Ok(documents.iter().flat_map(Node::objects).collect())
}

/// A project of `path`, which is the dump or a Corefile that has the dump as its cluster.
fn open(path: &str, dump: FileEntry) -> Project {
    try_open(path, dump).unwrap()
}

fn try_open(path: &str, dump: FileEntry) -> Result<Project, Error> {
    let corefile =
        ". {\n    kubernetes cluster.local in-addr.arpa {\n        pods verified\n    }\n}\n";
    let files = MemoryFiles::from_iter([("Corefile", corefile), (FILE, "")]);
    let mut settings = Settings::default();
    if path != FILE {
        settings.cluster.push(FILE.into());
    }
    Project::open(Arc::new(WithDump(files, dump)), &[path.into()], &settings)
}

/// The dump in each form in which people save it.
static FORMS: LazyLock<Vec<(&str, String)>> = LazyLock::new(forms);

fn forms() -> Vec<(&'static str, String)> {
    let items: Vec<Value> = objects(whole(DUMP))
        .unwrap()
        .iter()
        .map(Node::to_json)
        .collect();
    let list = |items: &[Value]| json!({"apiVersion": "v1", "items": items, "kind": "List"});
    let pretty = |items: &[Value]| format!("{:#}\n", list(items));
    let json = pretty(&items);
    let (body, end) = DUMP.split_at(DUMP.find("kind: List").unwrap());
    let body = body.strip_prefix("apiVersion: v1\nitems:\n").unwrap();
    let each_line = |change: fn(&str) -> String| body.lines().map(change).collect::<String>();
    let indented = each_line(|line| format!("  {line}\n"));
    let documents = each_line(|line| match line.split_at_checked(2) {
        Some(("- ", rest)) => format!("---\n{rest}\n"),
        Some((_, rest)) => format!("{rest}\n"),
        None => "\n".into(),
    });
    let middle = "- apiVersion: apps/v1\n  kind: Deployment";
    let joined = |between: &str| {
        DUMP.replace(
            middle,
            &format!("{end}{between}apiVersion: v1\nitems:\n{middle}"),
        )
    };
    let bare_keys = regex::Regex::new(r#"(?m)^( *)"(\w+)":"#).unwrap();
    let braces = bare_keys.replace_all(&json, "$1$2:");
    vec![
        ("YAML", DUMP.into()),
        (
            "YAML from Windows",
            format!("\u{feff}{}", DUMP.replace('\n', "\r\n")),
        ),
        ("YAML without a final line break", DUMP.trim_end().into()),
        (
            "indented items",
            format!("# saved\nkind: List\nitems:\n{indented}"),
        ),
        ("documents", documents),
        ("lists as documents", joined("---\n")),
        ("lists appended", joined("")),
        ("YAML in braces", format!("---\n{braces}")),
        (
            "JSON from Windows",
            format!("\u{feff}{}", json.replace('\n', "\r\n")),
        ),
        ("JSON on one line", list(&items).to_string()),
        (
            "JSON lists appended",
            pretty(&items[..4]) + &pretty(&items[4..]),
        ),
        (
            "JSON lists as documents",
            pretty(&items[..4]) + "---\n" + &pretty(&items[4..]),
        ),
        (
            "JSON lines",
            items.iter().map(|item| format!("{item}\n")).collect(),
        ),
        ("JSON", json),
    ]
}

/// All that the jobs say of a project.
fn results(project: &Project) -> Vec<String> {
    let report = project.check().unwrap();
    let mut results = vec![
        report.to_text(Color::Off, &[]),
        json!(report).to_string(),
        json!(project.list()).to_string(),
    ];
    for question in [
        json!({"name": "web", "pod": "shop/web-0"}),
        json!({"name": "pinned.test", "pod": "shop/web-0"}),
        json!({"name": "web", "pod": "shop/agent"}),
        json!({"name": "_http._tcp.web.shop.svc.cluster.local", "type": "SRV"}),
        json!({"name": "10-244-1-9.shop.pod.cluster.local"}),
    ] {
        let answer = project.query(&serde_json::from_value(question).unwrap());
        results.push(json!(answer.unwrap()).to_string());
    }
    results
}

#[test]
fn every_form_gives_the_same_results_abridged_and_whole() {
    for (form, text) in FORMS.clone() {
        let entry = abridged(&text, 1 << 20);
        let kept = located(entry.clone());
        let spare = kept.content().lines().filter(|line| line.contains("spare"));
        assert_eq!(Vec::from_iter(spare), [""; 0], "{form}");
        assert_eq!(objects(entry.clone()).unwrap().len(), 11, "{form}");
        for piece_length in [1, 7, 100] {
            assert_eq!(abridged(&text, piece_length), entry, "{form}");
        }
        assert_eq!(compare(&text), Ok(()), "{form}");
        for path in [FILE, "Corefile"] {
            let expected = results(&open(path, whole(&text)));
            assert_eq!(results(&open(path, entry.clone())), expected, "{form}");
        }
    }
}

#[test]
fn findings_point_at_the_lines_of_the_whole_file() {
    let report = open(FILE, abridged(DUMP, 100)).check().unwrap();
    for (rule, written) in [
        ("search-path-capture", "template ANY ANY office.test {"),
        ("pods-failing", "CrashLoopBackOff"),
    ] {
        let mut findings = report.findings.iter();
        let finding = findings.find(|finding| finding.rule == rule);
        let location = &finding.expect(rule).location;
        let line = DUMP.lines().nth(location.line - 1).unwrap();
        assert_eq!(&line[location.column - 1..], written);
    }
}

#[test]
fn an_object_that_may_concern_coredns_is_kept_whole() {
    let pod = |container: Value| {
        let spec = json!({"containers": [container]});
        json!({"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": {"phase": "Running"}})
    };
    let manifest =
        json!({"apiVersion": "v1", "kind": "Pod", "spec": {"containers": []}, "status": {}});
    let mut namesake = pod(json!({}));
    namesake["apiVersion"] = "example.test/v1".into();
    for text in [
        pod(json!({"image": "example.test/CoreDNS:1"})).to_string(),
        pod(json!({"image": "example.test/k8s-dns-node-cache:1"})).to_string(),
        pod(json!({"name": "X"}))
            .to_string()
            .replace('X', r"core\u0064ns"),
        pod(json!({"args": ["-conf", "/etc/Corefile"]})).to_string(),
        pod(json!({"args": ["--target=Deployment/resolver"]})).to_string(),
        pod(json!({"env": [{"value": "lan:53 {\n  whoami\n}"}]})).to_string(),
        "apiVersion: v1\nkind: Pod\nspec: &shared\n  a: b\nstatus:\n  phase: Running\n".into(),
        manifest.to_string(),
        namesake.to_string(),
    ] {
        assert_eq!(abridged(&text, 100), whole(&text));
    }
    let other = pod(json!({"args": ["kube-dns.kube-system"]})).to_string();
    assert_ne!(abridged(&other, 100), whole(&other));
}

#[test]
fn an_abridged_dump_is_never_changed() {
    let untidy = DUMP.replace("cache 30", "cache   30");
    let format = |entry| open(FILE, entry).format(&FormatOptions::default());
    assert_eq!(format(whole(&untidy)).unwrap().changes.len(), 1);
    assert!(format(abridged(&untidy, 100)).unwrap_err().is_refusal());

    let misspelt = DUMP.replace("cache 30", "erors");
    let fix = |entry| open(FILE, entry).fix(Safety::Unsafe).unwrap().changes;
    assert_eq!(fix(whole(&misspelt)).len(), 1);
    assert_eq!(fix(abridged(&misspelt, 100)), []);
}

#[test]
fn a_dump_that_was_cut_short_is_an_error() {
    // In the others, each object is a document of its own, or the list's kind comes first.
    let is_list =
        |form: &str| form.starts_with("JSON") || form.starts_with("lists") || form == "YAML";
    for (form, text) in FORMS.iter().filter(|(form, _)| is_list(form)) {
        let start = &text[..text.find("EndpointSlice").unwrap() + 3];
        for path in [FILE, "Corefile"] {
            let error = try_open(path, abridged(start, 100)).err().expect(form);
            assert_eq!(error.location().unwrap().line, start.lines().count());
            assert!(error.help().unwrap().contains("cut short"), "{form}");
        }
    }
}

#[test]
fn a_cluster_may_be_a_bare_or_a_typed_list_but_no_table() {
    let untyped = r#""metadata": {"name": "web"}, "spec": {"clusterIP": "10.96.0.5"}"#;
    for text in [
        format!(r#"[{{"kind": "Service", {untyped}}}]"#),
        format!(r#"{{"kind": "ServiceList", "apiVersion": "v1", "items": [{{{untyped}}}]}}"#),
    ] {
        let question = serde_json::from_value(json!({"name": "web.default.svc.cluster.local"}));
        let answer = open("Corefile", whole(&text)).query(&question.unwrap());
        assert!(json!(answer.unwrap()).to_string().contains("10.96.0.5"));
    }
    let table = whole("NAME   TYPE        CLUSTER-IP\nweb    ClusterIP   10.96.0.5\n");
    let error = try_open("Corefile", table).err().unwrap();
    assert_eq!(error.cause(), "this file holds no Kubernetes object");
}

#[test]
fn past_a_limit_the_error_names_a_narrower_command() {
    let mut abridger = Abridger::new(FILE);
    abridger.push("apiVersion: v1\ndata: ").unwrap();
    let mebibyte = "a".repeat(1 << 20);
    let too_large = (0..512).find_map(|_| abridger.push(&mebibyte).err());

    let long = format!("{DUMP}#{}", ",".repeat(20_000_001));
    let too_many = objects(abridged(&long, 1 << 30)).err();
    for error in [too_large.unwrap(), too_many.unwrap()] {
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(error.help().unwrap().contains("-n NAMESPACE"));
    }
}

/// Each string in `node`, with the keys that lead to it and the place where it starts.
fn strings(node: &Node, keys: &str, found: &mut BTreeSet<String>) {
    if let Some(text) = node.as_str() {
        found.insert(format!("{keys} = {text} at {}", node.place()));
    }
    for item in node.items() {
        strings(item, keys, found);
    }
    for (key, value) in node.entries() {
        strings(value, &format!("{keys}.{:?}", key.as_str()), found);
    }
}

/// What is kept of `text` must stand in it at the same places and give the same cluster, or else both must be refused.
fn compare(text: &str) -> Result<(), String> {
    let read = |entry| {
        let objects = objects(entry).map_err(|error| error.to_string())?;
        let mut found = BTreeSet::new();
        for object in &objects {
            strings(object, "", &mut found);
        }
        let cluster = Cluster::from_objects(objects.iter().map(Node::to_json));
        let cluster = cluster.map(|cluster| format!("{:?}", Vec::from_iter(cluster.namespaces())));
        Ok::<_, String>((found, cluster))
    };
    match (read(abridged(text, 1000)), read(whole(text))) {
        (Ok((kept, _)), Ok((all, _))) if !kept.is_subset(&all) => {
            Err(format!("{:?} is new", kept.difference(&all)))
        }
        (Ok((_, ours)), Ok((_, theirs))) if ours == theirs => Ok(()),
        // The parser looks ahead, so the text after a mistake has a say in which error it gives.
        (Err(_), Err(_)) => Ok(()),
        (ours, theirs) => Err(format!(
            "{:?} is not {:?}",
            ours.map(|(_, cluster)| cluster),
            theirs.map(|(_, cluster)| cluster)
        )),
    }
}

#[test]
fn an_entry_that_ends_in_an_empty_value_is_not_cut_in_half() {
    for last in [": !a", "-", "? "] {
        let spare = format!("    spare:\n      deeper:\n        {last}\n");
        let metadata = format!("  metadata:\n    name: a\n{spare}    uid: b\n");
        let text = format!(
            "apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: Pod\n{metadata}kind: List\n"
        );
        assert_eq!(compare(&text), Ok(()), "{text}");
    }
}

#[rustfmt::skip]
const SLIPS: &[&str] = &[
    "", " ", "  ", "\n", "\r", "\t", "# a", "\"", "'", "\\", "{", "}", "[", "]", ",", ":", ": ", "- ", "? ", "|", "|+",
    "&a ", "*a ", "!a ", "<<: ", "---\n", "\u{a0}", "a: ,", "a:\n", "\"a\": 1,", "items:\n", "\n    -\n",
];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn a_slip_has_the_same_effect_abridged_and_whole(
        form in any::<Index>(),
        slips in prop::collection::vec((any::<Index>(), select(SLIPS), 0..3_usize), 1..3),
    ) {
        let (form, mut text) = form.get(&FORMS).clone();
        for (place, slip, removed) in slips {
            let mut marks = text.match_indices(['\n', ':', ',', '{', '}', '-']);
            let (mark, _) = marks.nth(place.index(marks.clone().count())).unwrap();
            let start = text.floor_char_boundary(mark + place.index(3) % 2);
            text.replace_range(start..text.floor_char_boundary(start + removed), slip);
        }
        prop_assert_eq!(compare(&text), Ok(()), "{}: {}", form, text);
    }
}
