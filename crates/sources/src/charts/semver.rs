//! Versions and ranges of versions, as Helm reads them.

use std::cmp::Ordering;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Semver {
    /// Major, minor and patch.
    pub numbers: [u64; 3],
    /// What follows the `-`, or nothing.
    pub prerelease: String,
}

/// A version whose last numbers may be left out or wild, such as `1.29` or `1.x`.
struct Partial {
    lowest: Semver,
    /// How many numbers are given.
    given: usize,
}

impl Partial {
    fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let text = text.split('+').next()?;
        let (core, prerelease) = text.split_once('-').unwrap_or((text, ""));
        let parts: Vec<&str> = core.split('.').collect();
        if parts.len() > 3 {
            return None;
        }
        let is_wild = |part: &&str| ["x", "X", "*"].contains(part);
        let given = parts.iter().position(is_wild).unwrap_or(parts.len());
        let mut numbers = [0; 3];
        for (number, part) in numbers.iter_mut().zip(&parts[..given]) {
            *number = coreplan_coredns::go::uint(part)?;
        }
        let lowest = Semver {
            numbers,
            prerelease: prerelease.into(),
        };
        Some(Self { lowest, given })
    }

    /// How the first `count` numbers of `version` compare with this one's.
    fn compare(&self, version: &Semver, count: usize) -> Ordering {
        version.numbers[..count].cmp(&self.lowest.numbers[..count])
    }
}

impl Semver {
    /// Numbers that are left out are zero, and a `v` may come first.
    pub fn parse(text: &str) -> Option<Self> {
        let core = text.split(['-', '+']).next()?;
        if core.contains(['x', 'X', '*']) {
            return None;
        }
        Partial::parse(text).map(|partial| partial.lowest)
    }

    /// A release comes after its prereleases, and their numeric parts come before their words.
    fn rank(&self) -> impl Ord {
        let part = |part: &str| part.parse::<u64>().map_err(|_| part.to_string());
        let parts: Vec<_> = self.prerelease.split('.').map(part).collect();
        (self.numbers, self.prerelease.is_empty(), parts)
    }
}

impl Ord for Semver {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Semver {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Copy)]
enum Operator {
    Equal,
    Unequal,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// The longer spellings come first.
const OPERATORS: &[(&str, Operator)] = &[
    ("!=", Operator::Unequal),
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("~>", Operator::Tilde),
    ("=", Operator::Equal),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
];

struct Bound {
    operator: Operator,
    version: Partial,
}

impl Bound {
    fn allows(&self, version: &Semver) -> bool {
        let Partial { lowest, given } = &self.version;
        let order = match given {
            3 => version.cmp(lowest),
            _ => self.version.compare(version, *given),
        };
        let shares = |count: usize| {
            version >= lowest && self.version.compare(version, count.min(*given)).is_eq()
        };
        match self.operator {
            Operator::Equal => order.is_eq(),
            Operator::Unequal => order.is_ne(),
            Operator::Above => order.is_gt(),
            Operator::AtMost => order.is_le(),
            Operator::Below => version < lowest,
            Operator::AtLeast => version >= lowest,
            Operator::Tilde => shares(2),
            Operator::Caret => {
                let first_nonzero = lowest.numbers.iter().position(|number| *number != 0);
                shares(first_nonzero.map_or(3, |at| at + 1))
            }
        }
    }
}

/// A range such as `~1.29.0`, `1.x` or `>=1.2 <2 || 3.1`. An exact version is a range too.
pub(crate) struct Versions {
    /// A version must keep all the bounds of one of them.
    alternatives: Vec<Vec<Bound>>,
}

impl Versions {
    pub fn parse(text: &str) -> Option<Self> {
        let alternatives = text.split("||").map(bounds).collect::<Option<_>>()?;
        Some(Self { alternatives })
    }

    pub fn contains(&self, version: &Semver) -> bool {
        let names_prerelease = |bound: &Bound| !bound.version.lowest.prerelease.is_empty();
        self.alternatives.iter().any(|bounds| {
            let is_eligible = version.prerelease.is_empty() || bounds.iter().any(names_prerelease);
            is_eligible && bounds.iter().all(|bound| bound.allows(version))
        })
    }
}

fn bounds(text: &str) -> Option<Vec<Bound>> {
    const SEPARATORS: [char; 2] = [' ', ','];
    let mut bounds: Vec<Bound> = Vec::new();
    let mut rest = text.trim_matches(SEPARATORS);
    while !rest.is_empty() {
        let written = OPERATORS.iter().find(|(sign, _)| rest.starts_with(sign));
        let (sign, operator) = match written {
            Some(written) => *written,
            None if rest.starts_with("- ") => {
                bounds.last_mut()?.operator = Operator::AtLeast;
                ("-", Operator::AtMost)
            }
            None => ("", Operator::Equal),
        };
        rest = rest[sign.len()..].trim_start();
        let (word, after) = rest.split_once(SEPARATORS).unwrap_or((rest, ""));
        let version = Partial::parse(word)?;
        bounds.push(Bound { operator, version });
        rest = after.trim_start_matches(SEPARATORS);
    }
    if bounds.is_empty() {
        return None;
    }
    Some(bounds)
}
