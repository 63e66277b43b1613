//! The kinds of word that options take.

use coreplan_syntax::Token;

use crate::dns::codes;
use crate::suggest::one_of;
use crate::{Release, go};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Anything.
    Word,
    /// Anything, read as a zone.
    Zone,
    /// Anything, read as a file's path.
    Path,
    /// Within these bounds, with an optional sign.
    Int(i64, i64),
    /// Up to this bound, with no sign.
    Uint(u64),
    /// Within these bounds, in nanoseconds.
    Duration(i64, i64),
    /// A duration within these bounds, where a bare number means seconds.
    Seconds(i64, i64),
    OneOf(&'static [&'static str]),
    /// One of these words, in any letter case.
    AnyCase(&'static [&'static str]),
    Cidr,
    Ip,
    /// In any letter case.
    Rcode,
}

impl Kind {
    pub const ANY_INT: Self = Self::Int(i64::MIN, i64::MAX);
    pub const COUNT: Self = Self::Int(0, i64::MAX);
    pub const POSITIVE: Self = Self::Int(1, i64::MAX);
    pub const UINT32: Self = Self::Uint(u32::MAX as u64);
    pub const ANY_DURATION: Self = Self::Duration(i64::MIN, i64::MAX);
    pub const DURATION: Self = Self::Duration(0, i64::MAX);
    pub const POSITIVE_DURATION: Self = Self::Duration(1, i64::MAX);

    pub fn accepts(self, word: &str, release: Release) -> bool {
        match self {
            Self::Word | Self::Zone | Self::Path => true,
            Self::Int(least, most) => {
                go::int(word).is_some_and(|value| (least..=most).contains(&value))
            }
            Self::Uint(most) => go::uint(word).is_some_and(|value| value <= most),
            Self::Duration(least, most) => {
                go::duration(word).is_some_and(|value| (least..=most).contains(&value))
            }
            Self::Seconds(least, most) => {
                let unit = if go::int(word).is_some() { "s" } else { "" };
                Self::Duration(least, most).accepts(&format!("{word}{unit}"), release)
            }
            Self::OneOf(words) => words.contains(&word),
            Self::AnyCase(words) => words.iter().any(|known| known.eq_ignore_ascii_case(word)),
            Self::Cidr => go::cidr(word, release).is_some(),
            Self::Ip => go::ip(word, release).is_some(),
            Self::Rcode => codes::rcode(&word.to_uppercase()).is_some(),
        }
    }

    /// The words that it accepts, where they can be listed.
    pub fn words(self) -> Vec<&'static str> {
        match self {
            Self::OneOf(words) | Self::AnyCase(words) => words.to_vec(),
            Self::Rcode => codes::RCODES.iter().map(|(name, _)| *name).collect(),
            _ => Vec::new(),
        }
    }

    /// A noun phrase that can follow "expected".
    pub fn describe(self) -> String {
        let time = |nanoseconds: i64| {
            format!(
                "{:?}",
                std::time::Duration::from_nanos(nanoseconds.unsigned_abs())
            )
        };
        match self {
            Self::Word => "a value".into(),
            Self::Zone => "a zone".into(),
            Self::Path => "a path".into(),
            Self::ANY_INT => "a whole number".into(),
            Self::Int(least, i64::MAX) => format!("a whole number of at least {least}"),
            Self::Int(least, most) => format!("a whole number from {least} to {most}"),
            Self::Uint(most) => format!("a whole number from 0 to {most}"),
            Self::ANY_DURATION => "a duration with a unit, such as `5s`".into(),
            Self::DURATION => "a duration with a unit, such as `5s`, and not negative".into(),
            Self::POSITIVE_DURATION => {
                "a duration with a unit, such as `5s`, and above zero".into()
            }
            Self::Duration(least, i64::MAX) => format!("a duration of at least {}", time(least)),
            Self::Duration(least, most) => {
                format!("a duration from {} to {}", time(least), time(most))
            }
            Self::Seconds(least, most) => format!(
                "{}, or that many seconds",
                Self::Duration(least, most).describe()
            ),
            Self::OneOf(words) | Self::AnyCase(words) => one_of(words.iter().copied()),
            Self::Cidr => "a network, such as `10.0.0.0/8`".into(),
            Self::Ip => "an IP address".into(),
            Self::Rcode => "a response code, such as `NXDOMAIN`".into(),
        }
    }
}

/// Values of words whose [`Kind`] has been checked. A placeholder has none, so each gives an `Option`.
pub trait Value {
    fn int(&self) -> Option<i64>;
    fn duration(&self) -> Option<i64>;
}

impl Value for Token {
    fn int(&self) -> Option<i64> {
        go::int(&self.text)
    }

    fn duration(&self) -> Option<i64> {
        go::duration(&self.text)
    }
}
