//! Reads one rule from each directive.

use std::ops::RangeInclusive;

use coreplan_syntax::{Code, Diagnostic, Grade, Need, Token};

use super::{
    ANSWER_AUTO, ANSWER_VALUES, Action, Answer, CNAME_ADDS_DOTS, CNAME_REGEX_CHECKED,
    EXACT_RESTORES, Field, Mapping, Match, PATTERN_LIMIT, Rename, Rewrite, Rule, SPEC, TTL_RANGES,
    edns,
};
use crate::dns::{ResponseCode, codes, name};
use crate::go;
use crate::go::regex::Pattern;
use crate::plugin::Plugin;
use crate::setup::{Kind, Result, Setup};
use crate::suggest::nearest;

pub const MODES: &[&str] = &["stop", "continue"];
pub const TYPES: &[&str] = &["name", "type", "class", "edns0", "ttl", "cname", "rcode"];
pub const MATCHES: &[&str] = &["exact", "prefix", "suffix", "substring", "regex"];
const LONGEST_PATTERN: usize = 10_000;
const LONGEST_TTL: u32 = i32::MAX as u32;

pub fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    if let Some(word) = metadata_in_name(setup) {
        let need = Need::remote("what a `rewrite` makes of metadata in a new name");
        setup.unchecked(word.span, &need);
        setup.blind(word.span, need);
        return Box::new(Rewrite::default());
    }
    Box::new(Rewrite {
        rules: setup.stanzas(read),
        ..Rewrite::default()
    })
}

fn read(setup: &mut Setup) -> Result<Rule> {
    let directive = setup.cursor.current();
    let mut words = setup.cursor.args();
    if words.len() < 2 {
        words.extend(std::iter::from_fn(|| setup.cursor.in_block()));
    }
    let mode = words
        .first()
        .filter(|word| Kind::AnyCase(MODES).accepts(&word.text, setup.release));
    let stops = mode.is_none_or(|mode| mode.text.eq_ignore_ascii_case("stop"));
    let last = words.last().copied().unwrap_or(directive);
    let Some((kind, args)) = words[usize::from(mode.is_some())..].split_first() else {
        return Err(setup
            .error(last, "`rewrite` needs a rule")
            .help("write `rewrite name FROM TO`, for one"));
    };
    let read = Reader { setup, kind, args }.action();
    let action = match words.iter().find_map(|word| word.unknown.clone()) {
        None => read.inspect_err(|error| {
            if error.grade == Grade::TooLarge {
                setup.blind(error.span, Need::remote("what so large a pattern matches"));
            }
        })?,
        Some(need) => {
            for word in words.iter() {
                setup.handles_unknown(word);
            }
            // A placeholder may stand for several words, so in `name suffix PLACEHOLDER` no name is known.
            let known = words.iter().take_while(|word| word.unknown.is_none());
            let mut names =
                known.filter(|word| !MATCHES.contains(&word.text.to_lowercase().as_str()));
            let mut is_test_known =
                |rename: &Rename| names.any(|word| word.span == rename.mapping.from_span);
            let names = match read {
                Ok(Action::Name(rename)) if is_test_known(&rename) => Some(rename.mapping.from),
                _ => None,
            };
            Action::Unknown { names, need }
        }
    };
    Ok(Rule {
        span: setup.span(),
        last_word: last.span,
        stops,
        action,
    })
}

/// The words of one rule, from its type on.
pub(super) struct Reader<'r, 'a> {
    pub setup: &'r Setup<'a>,
    kind: &'r Token,
    pub args: &'r [&'r Token],
}

impl<'r> Reader<'r, '_> {
    fn action(&self) -> Result<Action> {
        let setup = self.setup;
        let kind = self.kind.text.to_lowercase();
        if kind == "answer" {
            let error = setup.error(self.kind, "an `answer` rule cannot stand alone");
            return Err(error.help("put it after a `name` rule, in the same `rewrite`"));
        }
        setup.check("rewrite", self.kind, Kind::AnyCase(TYPES))?;
        if SPEC.option(&kind, setup.release).is_none() {
            return Err(setup.unknown_option(&self.kind.with_text(kind)));
        }
        match kind.as_str() {
            "name" => self.rename().map(Action::Name),
            "type" => {
                let [from, to] = self.pair("a record type", codes::TYPES, codes::record_type)?;
                Ok(Action::Type { from, to })
            }
            "class" => {
                let [from, to] = self.pair("a class", codes::CLASSES, codes::class)?;
                Ok(Action::Class { from, to })
            }
            "ttl" => {
                let (how, args) = self.split(2)?;
                Ok(Action::Ttl {
                    seconds: self.seconds(args[1])?,
                    names: self.names(&how, args[0], name::normalize)?,
                })
            }
            "rcode" => {
                let (how, args) = self.split(3)?;
                let from = self.rcode(args[1])?;
                let to = self.rcode(args[2])?;
                Ok(Action::Rcode {
                    names: self.names(&how, args[0], name::normalize)?,
                    from,
                    to,
                })
            }
            "cname" => self.cname(),
            _ => edns::read(self).map(Action::Edns),
        }
    }

    pub fn count(&self, args: &[&Token], count: RangeInclusive<usize>, usage: &str) -> Result<()> {
        let kind = self.kind;
        let error = match args.get(*count.end()) {
            Some(extra) => self.surplus(extra),
            None if args.len() >= *count.start() => return Ok(()),
            None => self.setup.error(
                args.last().unwrap_or(&kind),
                format!("this `{kind}` rule ends too soon"),
            ),
        };
        Err(if error.help.is_some() {
            error
        } else {
            error.help(format!("write `{usage}`"))
        })
    }

    fn usage(&self) -> String {
        SPEC.option(&self.kind.text.to_lowercase(), self.setup.release)
            .map(|option| option.synopsis())
            .unwrap_or_default()
    }

    fn surplus(&self, word: &Token) -> Diagnostic {
        let error = self.setup.error(
            word,
            format!("this `{}` rule is complete before `{word}`", self.kind),
        );
        match TYPES.contains(&word.text.as_str()) || word.is("rewrite") {
            true => {
                error.help("a `rewrite` holds one rule: give the next one a `rewrite` of its own")
            }
            false => error,
        }
    }

    /// The match type, which is `exact` if just the `count` other arguments are there, and those arguments.
    fn split(&self, count: usize) -> Result<(String, &'r [&'r Token])> {
        self.count(self.args, count..=count + 1, &self.usage())?;
        if self.args.len() == count {
            return Ok(("exact".into(), self.args));
        }
        self.setup
            .check(&self.kind.text, self.args[0], Kind::AnyCase(MATCHES))?;
        Ok((self.args[0].text.to_lowercase(), &self.args[1..]))
    }

    fn pair<T>(
        &self,
        what: &str,
        table: &[(&str, u16)],
        find: fn(&str) -> Option<T>,
    ) -> Result<[T; 2]> {
        self.count(self.args, 2..=2, &self.usage())?;
        let value = |word: &Token| {
            self.setup.require_mnemonic(word)?;
            find(&word.text.to_uppercase()).ok_or_else(|| {
                let error = self.setup.error(word, format!("`{word}` is not {what}"));
                match nearest(&word.text, table.iter().map(|(name, _)| *name)) {
                    Some(meant) => error
                        .help(format!("did you mean `{meant}`?"))
                        .suggest(meant),
                    None => error,
                }
            })
        };
        Ok([value(self.args[0])?, value(self.args[1])?])
    }

    fn pattern(&self, word: &Token) -> Result<Pattern> {
        if word.text.len() > LONGEST_PATTERN && self.setup.has(&PATTERN_LIMIT) {
            return Err(self.setup.error(
                word,
                format!("a pattern may be at most {LONGEST_PATTERN} bytes long"),
            ));
        }
        Pattern::new(&word.text, self.setup.release).map_err(|error| error.at(word))
    }

    fn names(&self, how: &str, word: &Token, tidy: fn(&str) -> String) -> Result<Match> {
        Ok(match how {
            "regex" => Match::Regex(self.pattern(word)?, word.text.clone()),
            "prefix" => Match::Prefix(tidy(&word.text)),
            "suffix" => Match::Suffix(tidy(&word.text)),
            "substring" => Match::Substring(tidy(&word.text)),
            _ => Match::Exact(tidy(&word.text)),
        })
    }

    /// CoreDNS compares how many different `{n}` there are, not which.
    fn check_groups(&self, pattern: &Pattern, from: &Token, to: &Token) -> Result<()> {
        let is_used = |number: &u8| to.text.contains(&format!("{{{number}}}"));
        let used = if to.text.contains('{') {
            (0..=100).filter(is_used).count()
        } else {
            0
        };
        if used <= pattern.groups() {
            return Ok(());
        }
        let error = self
            .setup
            .error(to, format!("`{to}` uses more groups than the pattern has"));
        Err(error
            .label(from.span, format!("it has {}", pattern.groups()))
            .help("put a group in parentheses"))
    }

    fn mapping(&self, how: &str, from: &Token, to: &Token) -> Result<Mapping> {
        let names = self.names(how, from, name::normalize)?;
        if let Match::Regex(pattern, _) = &names {
            self.check_groups(pattern, from, to)?;
        }
        Ok(Mapping {
            from: names,
            to: name::normalize(&to.text),
            from_span: from.span,
            to_span: to.span,
        })
    }

    fn rename(&self) -> Result<Rename> {
        let setup = self.setup;
        let (head, tail) = self.args.split_at(self.args.len().min(3));
        let (how, args) = Reader { args: head, ..*self }.split(2).map_err(|error| match head {
            [_, _, third] if third.is("answer") => {
                error.help("with an `answer` rule the match type cannot be left out: write `name exact FROM TO`")
            }
            _ => error,
        })?;
        let mut rename = Rename {
            mapping: self.mapping(&how, args[0], args[1])?,
            auto: None,
            answers: Vec::new(),
        };
        if how == "exact" && setup.has(&EXACT_RESTORES) && args[1].unknown.is_none() {
            let target = args[1].with_text(&rename.mapping.to);
            let help = "CoreDNS also reads the new name of an exact rule as a pattern";
            self.check_groups(
                &self.pattern(&target).map_err(|error| error.help(help))?,
                &target,
                args[0],
            )?;
        }
        match tail.first() {
            Some(word) if !word.is("answer") => return Err(self.surplus(word)),
            Some(word) if how != "regex" => {
                setup.require(&ANSWER_AUTO, word, &format!("`answer` after `{how}`"))?
            }
            _ => {}
        }
        self.answers(&mut rename, tail)?;
        Ok(rename)
    }

    fn answers(&self, rename: &mut Rename, mut rest: &[&Token]) -> Result<()> {
        let setup = self.setup;
        let usage = "answer auto`, `answer name REGEX TO` or `answer value REGEX TO";
        while let Some(first) = rest.first() {
            if first.is("answer") {
                self.count(rest, 2..=usize::MAX, usage)?;
                rest = &rest[1..];
            } else if !setup.has(&ANSWER_AUTO)
                || !["auto", "name", "value"].contains(&first.text.as_str())
            {
                return Err(self.surplus(first));
            }
            let word = if setup.has(&ANSWER_AUTO) {
                rest[0].text.clone()
            } else {
                rest[0].text.to_lowercase()
            };
            setup.check(
                "answer",
                &rest[0].with_text(&word),
                Kind::OneOf(&["auto", "name", "value"]),
            )?;
            if word == "auto" {
                setup.require(&ANSWER_AUTO, rest[0], "`answer auto`")?;
                (rename.auto, rest) = (Some(rest[0].span), &rest[1..]);
                continue;
            }
            let field = if word == "name" {
                Field::Owner
            } else {
                Field::Value
            };
            if field == Field::Value || !rename.answers.is_empty() {
                let what = if field == Field::Value {
                    "`answer value`"
                } else {
                    "a second `answer` rule"
                };
                setup.require(&ANSWER_VALUES, rest[0], what)?;
            }
            self.count(rest, 3..=usize::MAX, usage)?;
            rename.answers.push(Answer {
                field,
                mapping: self.mapping("regex", rest[1], rest[2])?,
            });
            rest = &rest[3..];
        }
        match (
            rename.auto,
            rename
                .answers
                .iter()
                .find(|answer| answer.field == Field::Owner),
        ) {
            (Some(auto), Some(answer)) => {
                let message = "a rule may have `answer auto` or `answer name`, but not both";
                let error = Diagnostic::fatal(Code::PluginArguments, auto, message);
                Err(error.label(answer.mapping.from_span, "the `answer name` is here"))
            }
            _ => Ok(()),
        }
    }

    fn seconds(&self, word: &Token) -> Result<RangeInclusive<u32>> {
        let number = |text: &str| go::uint(text).and_then(|number| u32::try_from(number).ok());
        let bound = |text: &str, otherwise| {
            if text.is_empty() {
                Some(otherwise)
            } else {
                number(text)
            }
        };
        let range = match word.text.split_once('-') {
            Some(("", "")) => None,
            Some((least, most)) => bound(least, 0)
                .zip(bound(most, LONGEST_TTL))
                .filter(|(least, most)| least <= most),
            None => number(&word.text).map(|seconds| (seconds, seconds)),
        };
        if !self.setup.has(&TTL_RANGES) {
            if range.is_some() && word.text.contains('-') && !word.is("-0") {
                self.setup.require(&TTL_RANGES, word, "a range of TTLs")?;
            }
            self.setup
                .check("ttl", word, Kind::Int(0, LONGEST_TTL.into()))?;
            return Ok(go::int(&word.text).map_or(0..=0, |seconds| seconds as u32..=seconds as u32));
        }
        let message = || {
            format!(
                "`ttl` expects seconds, or a range such as `30-300`, `-300` or `30-`, not `{word}`"
            )
        };
        range
            .map(|(least, most)| least..=most)
            .ok_or_else(|| self.setup.error(word, message()))
    }

    fn rcode(&self, word: &Token) -> Result<ResponseCode> {
        match go::uint(&word.text).filter(|number| *number <= 23) {
            Some(number) => Ok((number as u16).into()),
            None => {
                self.setup.check("rcode", word, Kind::Rcode)?;
                self.setup.require_mnemonic(word)?;
                Ok(codes::rcode(&word.text.to_uppercase()).unwrap_or_default())
            }
        }
    }

    fn cname(&self) -> Result<Action> {
        let (how, args) = self.split(2)?;
        let tidy = if how == "exact" && self.setup.has(&CNAME_ADDS_DOTS) {
            name::normalize
        } else {
            str::to_lowercase
        };
        let from = args[0].with_text(tidy(&args[0].text));
        let to = tidy(&args[1].text);
        let names = match self.names(&how, &from, tidy) {
            Err(error)
                if self.setup.has(&CNAME_REGEX_CHECKED) || error.grade == Grade::TooLarge =>
            {
                return Err(error);
            }
            _ if from.text.is_empty() || to.is_empty() => return Ok(Action::Never),
            names => names.ok(),
        };
        Ok(Action::Cname(names.map(|names| Mapping {
            from: names,
            to,
            from_span: from.span,
            to_span: args[1].span,
        })))
    }
}

/// A label such as `{kubernetes/client-namespace}` in a `regex` rule, in the releases that can fill it in.
///
/// The words that turn this on are known only from a line in the release notes, so such a block's rules are not read.
fn metadata_in_name<'a>(setup: &Setup<'a>) -> Option<&'a Token> {
    if !setup.has(&super::METADATA_IN_NAMES) {
        return None;
    }
    let has_label = |word: &&Token| {
        let mut braced = word
            .text
            .split('{')
            .skip(1)
            .filter_map(|rest| rest.split_once('}'));
        braced.any(|(inside, _)| inside.contains('/'))
    };
    let mut rules = setup.directives().iter().map(|directive| &directive.tokens);
    rules.find_map(|words| {
        words
            .iter()
            .skip_while(|word| !word.is("regex"))
            .find(has_label)
    })
}
