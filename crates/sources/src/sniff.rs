//! What can be told of a file from its name and a few words, without parsing it.

use std::sync::LazyLock;

use coreplan_coredns::plugins;
use coreplan_syntax::path;
use regex::Regex;

use crate::document::Node;

/// In the order in which Kustomize looks for them.
pub(crate) const KUSTOMIZATIONS: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub(crate) const FLUX_GROUP: &str = "kustomize.toolkit.fluxcd.io";

/// The endings of programs, documents and leftover copies that are named after a Corefile.
#[rustfmt::skip]
const OTHER_ENDINGS: &[&str] = &[
    "go", "rs", "py", "rb", "js", "mjs", "ts", "java", "c", "h", "sh", "ps1", "md", "rst", "adoc", "html", "png", "svg",
    "bak", "backup", "old", "orig", "rej", "swp", "patch", "diff", "overlay", "snap", "golden",
];

/// How much a structured file matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Interest {
    None,
    /// It may hold objects that CoreDNS uses, such as a Service or a role.
    Companion,
    /// It may hold a Flux Kustomization, which can lead to a Corefile elsewhere.
    Flux,
    /// It may hold a Corefile, a part of one, or the workload.
    Carrier,
}

pub(crate) fn interest(file: &str, text: &str) -> Interest {
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let is_map = || has(&["ConfigMap", "configMapGenerator"]);
    let is_carrier = has(&["orefile", "oredns", "oreDNS", "node-cache"])
        || has(&["operator.openshift.io"]) && has(&["DNS"])
        || has(&["kubeDNSOverrides", "k8s-gateway", "extraZonePlugins"])
        || path::file_name(file).to_lowercase().contains("coredns")
        || has(&["data", "configMapGenerator"])
            && (has(&[".server", ".override", ".include"]) || is_map() && has(&["dns"]))
        || has(&["servers"]) && has(&["plugins"])
        || holds_server_block(text);
    match () {
        _ if is_carrier => Interest::Carrier,
        _ if may_apply_a_folder(text) => Interest::Flux,
        _ if is_map()
            || has(&[
                "Service",
                "Role",
                "Endpoint",
                "Namespace",
                "NetworkPolicy",
                "Pod",
                "Secret",
            ]) =>
        {
            Interest::Companion
        }
        _ => Interest::None,
    }
}

/// Whether it has a key under which a Corefile, or a part of one, would stand, or runs CoreDNS.
pub(crate) fn seems_to_hold_corefile(text: &str) -> bool {
    let is_key = |word: &str| {
        let mut ends = text
            .match_indices(word)
            .map(|(at, _)| text[at + word.len()..].trim_start_matches(['"', '\'']));
        ends.any(|rest| {
            rest.trim_start_matches([' ', '\u{a0}'])
                .starts_with([':', '='])
        })
    };
    let has_fragment = || (is_key(".server") || is_key(".override")) && text.contains("coredns");
    let runs_it = || {
        ["chart: coredns", "coredns/coredns:"]
            .iter()
            .any(|mark| text.contains(mark))
            && !is_template(text)
    };
    let has_servers = || ["servers", "zones", "plugins"].into_iter().all(is_key);
    is_key("Corefile")
        || is_key("corefile")
        || is_key("configBlock")
        || has_fragment()
        || has_servers()
        || runs_it()
}

pub(crate) fn is_template(text: &str) -> bool {
    ["{{", "{%", "${", "%{", "<%"]
        .iter()
        .any(|mark| text.contains(mark))
}

pub(crate) fn is_kustomization(file: &str) -> bool {
    KUSTOMIZATIONS.contains(&path::file_name(file))
}

pub(crate) fn has_yaml_name(file: &str) -> bool {
    let is_yaml = |part: &str| {
        ["yaml", "yml", "json"]
            .iter()
            .any(|ending| part.eq_ignore_ascii_case(ending))
    };
    path::file_name(file).split('.').skip(1).any(is_yaml)
}

/// `Corefile`, `Corefile.prod`, `edge.corefile`, `coredns.conf` and their like.
pub(crate) fn has_corefile_name(file: &str) -> bool {
    let name = path::file_name(file).to_lowercase();
    let is_other = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| OTHER_ENDINGS.contains(&ending));
    let has_word = |word| name.split(['.', '-', '_']).any(|part| part == word);
    !is_other
        && !name.ends_with('~')
        && (has_word("corefile") || has_word("coredns") && has_word("conf"))
}

/// Whether text of any name is a manifest, chart or add-on values, or JSON such as a Terraform plan.
pub(crate) fn starts_object(text: &str) -> bool {
    let start = |line: &str| {
        let line = line.trim_start_matches([' ', '{', '\u{feff}']);
        ["apiVersion:", "\"apiVersion\":", "servers:", "corefile:"]
            .iter()
            .any(|key| line.starts_with(key))
    };
    let is_json = text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .strip_prefix('{')
        .is_some_and(|rest| rest.trim_start().starts_with('"'));
    is_json || text.lines().any(start)
}

/// Why it cannot be text that anyone wrote.
pub(crate) fn unusable(text: &str) -> Option<&'static str> {
    match () {
        _ if text.trim_start_matches('\u{feff}').trim().is_empty() => Some("it is empty"),
        _ if !text.contains('\0') => None,
        _ if text.contains('\u{fffd}') || !text.contains('{') => Some("it is not text"),
        _ => None,
    }
}

/// Why text that is not named `Corefile` is not taken for one.
pub(crate) fn unlike_corefile(text: &str) -> Option<&'static str> {
    let is_record = |line: &str| {
        let mut words = line.split_whitespace().take(4);
        line.starts_with("$ORIGIN")
            || line.starts_with("$TTL")
            || words.any(|word| word == "IN" || word == "SOA")
    };
    let lines = || {
        text.trim_start_matches('\u{feff}')
            .lines()
            .filter(|line| !line.trim_start().starts_with('#'))
    };
    let opens_block = lines().any(|line| line.trim_end().ends_with('{'));
    let is_directive = |line: &str| {
        let starts = line
            .split('{')
            .filter_map(|part| part.split_whitespace().next());
        starts
            .into_iter()
            .any(|word| word == "import" || plugins::find(word).is_some())
    };
    let is_key = |line: &str| {
        line.split_whitespace()
            .next()
            .is_some_and(|word| word.contains(['.', ':']))
    };
    let has_block = lines().any(|line| line.trim_end().ends_with('{') && is_key(line));
    match () {
        _ if !opens_block && lines().any(is_record) => {
            Some("it is a zone file; name the Corefile that reads it")
        }
        _ if has_block || lines().any(is_directive) => None,
        _ => Some("it has no server block and names no plugin"),
    }
}

/// Whether it has a zone's block that starts with a plugin, and none of the marks of other programs' `.conf` files.
pub(crate) fn is_plainly_corefile(text: &str) -> bool {
    let code = text
        .trim_start_matches('\u{feff}')
        .lines()
        .map(|line| line.split('#').next().unwrap_or_default().trim());
    let lines: Vec<&str> = code.filter(|line| !line.is_empty()).collect();
    let first_word = |line: &str| {
        line.split_whitespace()
            .next()
            .unwrap_or_default()
            .to_string()
    };
    let opens_zone = |line: &str| {
        line.ends_with('{') && !line.starts_with('/') && first_word(line).contains(['.', ':'])
    };
    let is_foreign =
        |line: &&str| line.ends_with(';') || line.contains(" = ") || line.contains("=>");
    let is_block =
        |pair: &[&str]| opens_zone(pair[0]) && plugins::find(&first_word(pair[1])).is_some();
    lines.windows(2).any(is_block) && !lines.iter().any(is_foreign)
}

/// The first line that is neither blank nor a comment.
pub(crate) fn first_code_line(text: &str) -> &str {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    lines
        .find(|line| !line.is_empty() && !line.starts_with('#'))
        .unwrap_or_default()
}

/// Whether it starts with the head of a server block or with a plugin's line, as no YAML or JSON does.
pub(crate) fn starts_as_corefile(text: &str) -> bool {
    let line = first_code_line(text);
    let words: Vec<&str> = line
        .split_whitespace()
        .take_while(|word| !word.starts_with('#'))
        .collect();
    // A zone may start with a variable, and otherwise has none of the marks with which YAML starts a value.
    let starts_value =
        line.starts_with(['-', '[', '{', '%', '!', '&', '?', '"', '\'']) && !line.starts_with("{$");
    let has_key = words.iter().any(|word| word.ends_with(':'));
    let is_plugin = |word: &&str| *word == "import" || plugins::find(word).is_some();
    let is_code = words.contains(&"{") || words.first().is_some_and(is_plugin);
    is_code && !starts_value && !has_key && unlike_corefile(text).is_none()
}

/// Whether it may hold a Flux Kustomization, or an Argo CD Application with options for Kustomize.
pub(crate) fn may_apply_a_folder(text: &str) -> bool {
    text.contains(FLUX_GROUP) || text.contains("argoproj.io/") && text.contains("kustomize")
}

/// Whether some line opens a zone's block, and the next one names a plugin.
fn holds_server_block(text: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^[ \t]*[\w/:-]*[.:][\w./: -]* \{[ \t\r]*\n\s*(\w+)[ \t\r\n]")
            .expect("the pattern is valid")
    });
    let has_brace_line = text.contains(" {\n") || text.contains(" {\r");
    has_brace_line
        && OPENING
            .captures_iter(text)
            .any(|found| plugins::find(&found[1]).is_some())
}

pub(crate) fn is_dockerfile(file: &str) -> bool {
    let name = path::file_name(file).to_lowercase();
    let is_other = name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| OTHER_ENDINGS.contains(&ending) || ending == "dockerignore");
    !is_other
        && name
            .split('.')
            .any(|part| part == "dockerfile" || part == "containerfile")
}

/// Whether it is named as a file of expectations for `coreplan test`.
pub fn is_test_file(file: &str) -> bool {
    file.ends_with("coreplan-test.yaml") || file.ends_with("coreplan-test.yml")
}

pub(crate) fn has_plugin_line(value: &Node) -> bool {
    value.as_str().is_some_and(names_plugin)
}

/// Whether some line starts with the name of a plugin.
fn names_plugin(text: &str) -> bool {
    let mut words = text
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    words.any(|word| plugins::find(word).is_some())
}

pub(crate) fn has_server_block(value: &Node) -> bool {
    value.as_str().is_some_and(starts_server_block)
}

/// Whether it starts with a server block, as far as can be told without reading it.
pub(crate) fn starts_server_block(text: &str) -> bool {
    let first = first_code_line(text);
    let zone = first.split_whitespace().next().unwrap_or_default();
    first.ends_with('{') && zone.contains(['.', ':']) && names_plugin(text)
}
