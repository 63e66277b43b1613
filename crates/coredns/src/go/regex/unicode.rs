//! Go's Unicode classes and letter cases. The `regex` crate's are of another version, and five times the size.

use std::sync::LazyLock;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

const TABLES: &str = include_str!("../../../data/unicode.txt");

/// Each character that has other cases, with each of them. Sorted.
static CASES: LazyLock<Vec<(char, char)>> = LazyLock::new(|| {
    let mut cases = Vec::new();
    for (distance, set) in lines("fold") {
        for low in ranges(set).iter().flat_map(|range| range.start()..=range.end()) {
            let high = character(u32::from(low) + number(distance));
            cases.extend([(low, high), (high, low)]);
        }
    }
    cases.sort_unstable();
    cases
});

/// The class that `\p{name}` stands for. With `has_aliases`, names are read as Go does from 1.25.
pub fn class(name: &str, has_aliases: bool, ignores_case: bool) -> Option<ClassUnicode> {
    let tidied = if has_aliases { canonical(name) } else { name.into() };
    let alias = lines("alias").find(|(long, _)| has_aliases && canonical(long) == tidied);
    let class = match alias.map_or(tidied.as_str(), |(_, short)| short) {
        "Any" => ClassUnicode::new([ClassUnicodeRange::new('\0', char::MAX)]),
        "Ascii" if has_aliases => ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7f')]),
        "Assigned" if has_aliases => union("category", &|_| true)?,
        "Cn" if has_aliases => negated(union("category", &|_| true)?, true),
        "C" if has_aliases => negated(union("category", &|it| !it.starts_with('C'))?, true),
        // Go has no table of this one's other cases.
        "Lc" | "LC" if has_aliases => return union("category", &|it| ["Ll", "Lt", "Lu"].contains(&it)),
        name => {
            union("category", &|it| it == name || it[..1] == *name).or_else(|| union("script", &|it| it == name))?
        }
    };
    Some(if ignores_case { folded(&class) } else { class })
}

/// `class` with the other cases of its members.
pub fn folded(class: &ClassUnicode) -> ClassUnicode {
    let mut all = class.ranges().to_vec();
    for range in class.ranges() {
        let from = CASES.partition_point(|(member, _)| *member < range.start());
        for (_, other) in CASES[from..].iter().take_while(|(member, _)| *member <= range.end()) {
            if !(range.start()..=range.end()).contains(other) {
                all.push(ClassUnicodeRange::new(*other, *other));
            }
        }
    }
    ClassUnicode::new(all)
}

pub fn negated(mut class: ClassUnicode, is_negated: bool) -> ClassUnicode {
    if is_negated {
        class.negate();
    }
    class
}

/// One capital and no separators. Go looks scripts up by this, so it does not find those of two words.
fn canonical(name: &str) -> String {
    let mut name = name.replace(['_', '-', ' '], "").to_ascii_lowercase();
    if let Some(first) = name.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    name
}

/// The sets of a kind whose names are wanted, if there are any.
fn union(kind: &'static str, is_wanted: &dyn Fn(&str) -> bool) -> Option<ClassUnicode> {
    let mut all = None::<Vec<_>>;
    for (_, set) in lines(kind).filter(|(name, _)| is_wanted(name)) {
        all.get_or_insert_default().append(&mut ranges(set));
    }
    all.map(ClassUnicode::new)
}

/// The name and the rest of each line of a kind.
fn lines(kind: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = TABLES.lines().filter_map(move |line| line.strip_prefix(kind)).map(str::trim_start);
    lines.map(|line| line.split_once(' ').unwrap_or((line, "")))
}

fn ranges(set: &str) -> Vec<ClassUnicodeRange> {
    let (mut numbers, mut ranges, mut end) = (set.split_ascii_whitespace().map(number), Vec::new(), 0);
    while let (Some(skipped), Some(taken)) = (numbers.next(), numbers.next()) {
        end += skipped + taken;
        ranges.push(ClassUnicodeRange::new(character(end - taken), character(end - 1)));
    }
    ranges
}

fn number(text: &str) -> u32 {
    text.parse().expect("the tables are well formed")
}

fn character(code: u32) -> char {
    char::from_u32(code).expect("the tables hold no surrogate")
}
