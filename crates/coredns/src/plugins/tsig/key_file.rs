//! Key files in BIND's form, of which CoreDNS reads one statement a line.

use crate::dns::name;

/// The names of the keys, or else a line's number and its fault. A fault quotes nothing, since the file is secret.
pub fn names(text: &str) -> Result<Vec<String>, (usize, &'static str)> {
    let mut lines = text.lines().zip(1..).filter_map(|(line, number)| {
        let mut words = line.split_whitespace();
        Some((number, words.next()?, words.next().unwrap_or_default()))
    });
    let mut names = Vec::new();
    while let Some((start, keyword, word)) = lines.next() {
        let key = word.trim_matches(['"', '{']);
        if keyword != "key" || key.is_empty() {
            return Err((
                start,
                "should read `key \"NAME\" {`; comments are not allowed",
            ));
        }
        let mut has_secret = false;
        for (number, keyword, word) in lines.by_ref() {
            match keyword {
                "}" | "};" => break,
                "algorithm" => {}
                "secret" if word.trim_matches(['"', ';']).is_empty() => {
                    return Err((number, "has an empty secret"));
                }
                "secret" => has_secret = true,
                _ => return Err((number, "should start with `algorithm`, `secret` or `};`")),
            }
        }
        if !has_secret {
            return Err((
                start,
                "starts a key that has no `secret` on a line of its own",
            ));
        }
        names.push(name::normalize(key));
    }
    Ok(names)
}
