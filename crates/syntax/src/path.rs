//! Slash-separated paths, handled as text so that results are the same on every platform.
#![warn(missing_docs)]

/// Removes `.`, `..` and repeated slashes without looking at any disk, as Go's `filepath.Clean` does.
pub fn clean(path: &str) -> String {
    let absolute = path.starts_with('/');
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if absolute => {}
            _ => parts.push(part),
        }
    }
    match (absolute, parts.is_empty()) {
        (true, _) => format!("/{}", parts.join("/")),
        (false, true) => ".".into(),
        (false, false) => parts.join("/"),
    }
}

/// `path` as seen from `directory`. An absolute `path` stands as it is.
pub fn join(directory: &str, path: &str) -> String {
    if path.starts_with('/') || directory.is_empty() {
        clean(path)
    } else {
        clean(&format!("{directory}/{path}"))
    }
}

/// The folder that holds a clean path.
pub fn parent(path: &str) -> &str {
    match path.rfind('/') {
        Some(0) => "/",
        Some(slash) => &path[..slash],
        None => ".",
    }
}

/// The last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// What is left of `path` below `directory`: empty for the directory itself. Both must be clean.
pub fn below<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    if directory == "." && !path.starts_with('/') && path.split('/').next() != Some("..") {
        return Some(if path == "." { "" } else { path });
    }
    let rest = path.strip_prefix(directory.trim_end_matches('/'))?;
    if rest.is_empty() {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

/// The name of the entry in `directory` that leads to `path`.
pub fn child_of<'a>(directory: &str, path: &'a str) -> Option<&'a str> {
    below(directory, path)?
        .split('/')
        .next()
        .filter(|name| !name.is_empty())
}

/// Whether `pattern` has a character that matches other text than itself.
pub fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '[', ']'])
}

/// Replaces each character that follows a backslash with `literal` of it. `None` after a dangling backslash.
pub(crate) fn unescape(pattern: &str, literal: impl Fn(&str) -> String) -> Option<String> {
    let mut plain = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => plain += &literal(&characters.next()?.to_string()),
            _ => plain.push(character),
        }
    }
    Some(plain)
}

/// The paths that match an absolute `pattern`, given a way to `list` a directory. `*` matches dot-files too.
pub fn glob(pattern: &str, list: &dyn Fn(&str) -> Vec<String>) -> Vec<String> {
    let Some(wildcard) = pattern.find(['*', '?', '[', ']', '\\']) else {
        return Vec::new();
    };
    let fixed = parent(&pattern[..=wildcard]);
    let mut found = vec![fixed.to_string()];
    for part in pattern[fixed.len()..]
        .split('/')
        .filter(|part| !part.is_empty())
    {
        let part =
            unescape(part, glob::Pattern::escape).and_then(|part| glob::Pattern::new(&part).ok());
        let Some(part) = part else { return Vec::new() };
        let matches = |directory: &String| {
            let mut names = list(directory);
            names.retain(|name| part.matches(name));
            names.sort();
            names.dedup();
            names
                .iter()
                .map(|name| join(directory, name))
                .collect::<Vec<_>>()
        };
        found = found.iter().flat_map(matches).collect();
    }
    found
}

/// A clean path, and the folders that it goes through.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |below| {
        Some(parent(below)).filter(|above| above != below)
    })
}
