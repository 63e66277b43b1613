//! Hides from the engine the parts of a template that it cannot evaluate.
//!
//! The engine stops at its first error. The tag or region at fault is then overwritten with one
//! that cannot fail, and the template is rendered again. A mask is as long as what it hides, so
//! every other offset stays true.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::limits::LONGEST_TAG;
use super::{Variables, names_in};

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?s)\{%[-+]?\s*raw\b.*?endraw\s*[-+]?%\}|\{#.*?#\}|\{\{.*?\}\}+|\{%[-+]?\s*(\w+).*?%\}";
    Regex::new(pattern).expect("the pattern is valid")
});
/// What a statement defines or changes: the targets of `set`, a macro, an import, or a list that grows.
static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\{%[-+]?\s*(?:set|macro)\s+([\w, ]+)|\b(?:import|as)\s+([\w, ]+)|(\w+)(?:\.\w+|\[[^\]]*\])*\.(?:append|extend|insert|update|add|pop|remove|setdefault|sort)\(";
    Regex::new(pattern).expect("the pattern is valid")
});
/// Attributes of a variable, ahead of the filter or the test that asks whether they exist.
static OPTIONAL_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"([^\w.\]]|^)([A-Za-z_]\w*)((?:\.\w+|\[['"\w.-]+\])+)(\s*\|\s*(?:default|d)\b|\s+is\s+(?:not\s+)?(?:un)?defined)"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The statements whose body is not sent straight to the output.
const CAPTURING: &[&str] = &["set", "macro", "call", "filter"];
/// The statements that print nothing.
const SILENT: &[&str] = &["set", "macro", "do", "import", "from"];

/// Only the empty tag `{{}}` is shorter than this, and Jinja refuses that.
const SHORTEST_MASK: &str = "{{0}}";

/// A tag, or a whole region from its opening tag to its closing one.
struct Unit {
    range: Range<usize>,
    /// The opening tag, and those such as `elif` that belong to it.
    tags: Vec<Range<usize>>,
    /// It is empty for an expression.
    keyword: String,
}

pub(super) struct Masks {
    written: String,
    units: Vec<Unit>,
    /// The positions of the units that are hidden.
    hidden: BTreeSet<usize>,
}

/// A part of the template that is hidden.
pub(super) struct Mask {
    pub range: Range<usize>,
    pub first_tag: Range<usize>,
}

impl Masks {
    pub fn new(written: String) -> Self {
        let mut units: Vec<Unit> = Vec::new();
        let mut open: Vec<usize> = Vec::new();
        for found in TAG.captures_iter(&written) {
            let tag = found.get_match().range();
            let keyword = found.get(1).map_or("", |word| word.as_str());
            if keyword.is_empty() && !found[0].starts_with("{{") {
                continue;
            }
            if let Some(region) = open.last()
                && (keyword.starts_with("end") || ["elif", "else"].contains(&keyword))
            {
                units[*region].range.end = tag.end;
                units[*region].tags.push(tag);
                if keyword.starts_with("end") {
                    open.pop();
                }
                continue;
            }
            let is_block_set = keyword == "set" && !found[0].contains('=');
            if is_block_set
                || ["if", "for", "macro", "call", "filter", "with", "block"].contains(&keyword)
            {
                open.push(units.len());
            }
            units.push(Unit {
                range: tag.clone(),
                tags: vec![tag],
                keyword: keyword.into(),
            });
        }
        Self {
            written,
            units,
            hidden: BTreeSet::new(),
        }
    }

    /// Hides what fails at `offset`. It is false if that hides nothing more.
    pub fn hide(&mut self, offset: usize) -> bool {
        let Some(at) = self.owner(offset).filter(|at| !self.hidden.contains(at)) else {
            return false;
        };
        if self.units[at].range.len() < SHORTEST_MASK.len() {
            return false;
        }
        let mut pending = vec![at];
        while let Some(at) = pending.pop() {
            if !self.hidden.insert(at) {
                continue;
            }
            // Whatever uses a name that the hidden part may set is unknown too.
            let assigned = self.assigned_in(self.units[at].range.clone());
            if assigned.is_empty() {
                continue;
            }
            let tags = self.units.iter().flat_map(|unit| &unit.tags);
            let users = tags.filter(|tag| {
                names_in(&self.written[(*tag).clone()]).any(|name| assigned.contains(name))
            });
            pending.extend(users.filter_map(|tag| self.owner(tag.start)));
        }
        true
    }

    /// The offset of the first statement that is not hidden and has a tag on this line, counted from 1.
    pub fn statement_on(&self, line: usize) -> Option<usize> {
        let mut lines = self.written.split_inclusive('\n').map(str::len);
        let start: usize = lines.by_ref().take(line.checked_sub(1)?).sum();
        let end = start + lines.next()?;
        let statements = self.units.iter().filter(|unit| !unit.keyword.is_empty());
        let mut on_line = statements
            .flat_map(|unit| &unit.tags)
            .filter(|tag| tag.start < end && start < tag.end);
        Some(on_line.find(|tag| self.at(tag.start).is_none())?.start)
    }

    /// The unit that has to be hidden for a fault at `offset`.
    fn owner(&self, offset: usize) -> Option<usize> {
        let captures = |unit: &Unit| {
            CAPTURING.contains(&unit.keyword.as_str()) && unit.range.contains(&offset)
        };
        let holds = |unit: &Unit| unit.tags.iter().any(|tag| tag.contains(&offset));
        self.units
            .iter()
            .position(captures)
            .or_else(|| self.units.iter().position(holds))
    }

    fn assigned_in(&self, range: Range<usize>) -> BTreeSet<&str> {
        let tags = TAG.find_iter(&self.written[range]);
        let lists = tags
            .flat_map(|tag| ASSIGNED.captures_iter(tag.as_str()))
            .filter_map(|found| found.iter().skip(1).flatten().next());
        lists
            .flat_map(|list| names_in(list.as_str()))
            .filter(|name| *name != "_")
            .collect()
    }

    /// The hidden units that are inside no other, in order.
    fn outermost(&self) -> Vec<&Unit> {
        let mut units: Vec<&Unit> = self.hidden.iter().map(|at| &self.units[*at]).collect();
        units.dedup_by(|later, kept| later.range.start < kept.range.end);
        units
    }

    /// The template with its masks.
    pub fn text(&self) -> String {
        let mut text = self.written.clone();
        for unit in self.outermost() {
            let written = &self.written[unit.range.clone()];
            let mask = if SILENT.contains(&unit.keyword.as_str()) {
                // A comment has the same effect on the white space around it.
                let trims = |byte: u8| if byte == b'-' { '-' } else { ' ' };
                let [before, after] =
                    [2, written.len() - 3].map(|at| trims(written.as_bytes()[at]));
                format!("{{#{before}{}{after}#}}", " ".repeat(written.len() - 6))
            } else {
                format!(
                    "{{{{0{}}}}}",
                    " ".repeat(written.len() - SHORTEST_MASK.len())
                )
            };
            text.replace_range(unit.range.clone(), &mask);
        }
        text
    }

    pub fn at(&self, offset: usize) -> Option<Mask> {
        let unit = self
            .outermost()
            .into_iter()
            .find(|unit| unit.range.contains(&offset))?;
        Some(Mask {
            range: unit.range.clone(),
            first_tag: unit.tags[0].clone(),
        })
    }

    /// The whole tag at `offset`.
    pub fn tag_at(&self, offset: usize) -> Option<Range<usize>> {
        let unit = &self.units[self
            .units
            .partition_point(|unit| unit.range.start <= offset)
            .checked_sub(1)?];
        Some(unit.tags[0].clone()).filter(|tag| tag.contains(&offset))
    }

    /// The code that decides a hidden part: its tags and text, the loops around it, and the statements that set names.
    pub fn deciding(&self, range: &Range<usize>) -> String {
        let mut code = self.written[range.clone()].to_string();
        for unit in &self.units {
            let is_around = unit.range.start < range.start && range.end <= unit.range.end;
            if is_around && unit.keyword == "for" {
                code += &self.written[unit.tags[0].clone()];
            } else if !is_around
                && self
                    .assigned_in(unit.range.clone())
                    .iter()
                    .any(|name| names_in(&code).any(|used| used == *name))
            {
                code += &self.written[unit.range.clone()];
            }
        }
        code
    }

    /// The names of the templates that it includes or imports, where they are constants.
    pub fn included(&self) -> Vec<&str> {
        let includes = self.units.iter().filter(|unit| {
            ["include", "import", "from", "extends"].contains(&unit.keyword.as_str())
        });
        includes
            .filter_map(|unit| self.written[unit.range.clone()].split(['"', '\'']).nth(1))
            .collect()
    }
}

/// The offset of the first expression or statement that is too long for the engine.
pub(super) fn too_long_tag(code: &str) -> Option<usize> {
    if code.len() <= LONGEST_TAG {
        return None;
    }
    let is_code = |tag: &Captures| tag.get(1).is_some() || tag[0].starts_with("{{");
    let mut tags = TAG.captures_iter(code).filter(is_code);
    let found = tags.find(|tag| tag[0].len() > LONGEST_TAG)?;
    Some(found.get_match().start())
}

/// The names that the statements of `code` may define.
fn local_names(code: &str) -> impl Iterator<Item = &str> {
    let statements = TAG.captures_iter(code).filter(|tag| {
        tag.get(1)
            .is_some_and(|keyword| !["if", "elif"].contains(&keyword.as_str()))
    });
    let heads = statements.filter_map(|tag| {
        let before_list = tag.get_match().as_str().split(" in ").next()?;
        before_list.split('=').next()
    });
    heads.flat_map(names_in)
}

/// In Ansible `a.b | default(…)` holds even if `a` is undefined, where the engine would fail.
/// This blanks the attributes of such a variable, unless the code or that of its `includers` may define it.
pub(super) fn without_undefined_paths(
    variables: &impl Variables,
    code: &str,
    includers: &str,
) -> String {
    if !code.contains("def") && !code.contains("d(") {
        return code.into();
    }
    let locals: LazyCell<BTreeSet<&str>, _> = LazyCell::new(|| {
        local_names(code)
            .chain(local_names(includers))
            .chain(["loop"])
            .collect()
    });
    let blanked = |found: &Captures| {
        let is_undefined = variables
            .context()
            .get_attr(&found[2])
            .is_ok_and(|value| value.is_undefined());
        if is_undefined && !locals.contains(&found[2]) {
            format!(
                "{}{}{}{}",
                &found[1],
                &found[2],
                " ".repeat(found[3].len()),
                &found[4]
            )
        } else {
            found[0].to_string()
        }
    };
    OPTIONAL_PATH.replace_all(code, blanked).into()
}
