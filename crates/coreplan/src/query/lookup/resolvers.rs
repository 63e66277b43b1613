//! The three resolvers that programs in pods use. They differ in which replies end a search.

use super::super::{Rcode, Record};
use super::{Attempt, Ending, Search, Seen, Walk};

/// musl skips a line of resolv.conf that has more bytes than this.
const MUSL_LONGEST_LINE: usize = 254;

/// How a search ends, and why.
struct End(Ending, String);

impl End {
    fn not_found() -> Self {
        Self(Ending::NotFound, "not found".into())
    }

    fn after(self, tried: Vec<String>) -> Walk {
        Walk {
            tried,
            ending: self.0,
            text: self.1,
        }
    }
}

impl Attempt {
    /// Whether the reply repeats the question. glibc and Go ignore one that does not.
    fn is_to_question(&self) -> bool {
        let asked = format!("{} {}", self.answer.name, self.answer.record_type);
        self.answer
            .question
            .as_ref()
            .is_none_or(|question| question.eq_ignore_ascii_case(&asked))
    }

    /// Whether it has a record of the type that was asked for, and not only an alias.
    fn has_wanted(&self) -> bool {
        let kind = &self.answer.record_type;
        let is_wanted = |record: &Record| kind == "ANY" || record.record_type() == *kind;
        self.answer
            .answer
            .iter()
            .chain(&self.answer.unverified)
            .any(is_wanted)
    }

    /// The end of a search that stops at this reply.
    fn end(&self) -> End {
        let name = &self.answer.name;
        match self.seen {
            Seen::Forwarded => End(
                Ending::Forwarded,
                format!("{name} is {}", self.answer.headline().1),
            ),
            Seen::Unknown => End(Ending::Unknown, format!("unknown at {name}")),
            _ if self.has_wanted() => End(Ending::Resolved, format!("resolves as {name}")),
            _ => End(
                Ending::NotFound,
                format!("not found: {name} is an alias that leads to no record"),
            ),
        }
    }

    fn failure(&self) -> End {
        let why = if self.is_to_question() {
            self.answer.headline().1
        } else {
            "a reply to another question".into()
        };
        End(
            Ending::Failed,
            format!("fails, after {why} for {}", self.answer.name),
        )
    }

    fn other_family_only(&self) -> End {
        End(
            Ending::Resolved,
            format!(
                "resolves as {}, in the other address family only",
                self.answer.name
            ),
        )
    }
}

impl Search<'_> {
    /// The search list, with the whole name before or after it.
    fn candidates(&self) -> Vec<String> {
        let mut names = self.suffixed.clone();
        let position = if self.is_whole_first { 0 } else { names.len() };
        names.insert(position, self.whole.clone());
        names
    }

    /// glibc goes on past anything but records, leaves the search list after a timeout or a refusal, and always tries
    /// the whole name. The position of the attempt that decides comes with the walk.
    pub(super) fn glibc(&mut self) -> (Walk, usize) {
        let mut tried = Vec::new();
        let mut failure = None;
        let mut has_left_list = false;
        let mut last = 0;
        for name in self.candidates() {
            let is_whole = name == self.whole;
            if has_left_list && !is_whole {
                continue;
            }
            last = self.attempt(&name);
            tried.push(name.clone());
            let attempt = &self.attempts[last];
            let seen = if attempt.is_to_question() {
                attempt.seen
            } else {
                Seen::Silence
            };
            let end = match seen {
                Seen::Records | Seen::Forwarded if attempt.answer.rejected.is_some() => End(
                    Ending::NotFound,
                    format!("not found: it stops at {name}, whose records are for another name"),
                ),
                Seen::Records | Seen::Forwarded | Seen::Unknown => attempt.end(),
                _ if attempt.is_to_question() && attempt.sibling == Some(Seen::Records) => {
                    attempt.other_family_only()
                }
                Seen::NoData | Seen::NoName => continue,
                Seen::ServerFailure | Seen::Silence => {
                    has_left_list |= seen == Seen::Silence && !is_whole;
                    // After a refusal under a search domain, the program is told only what became of the whole name.
                    if is_whole || attempt.answer.rcode != Some(Rcode::REFUSED) {
                        failure.get_or_insert(last);
                    }
                    continue;
                }
            };
            return (end.after(tried), last);
        }
        match failure {
            Some(at) => (self.attempts[at].failure().after(tried), at),
            None => (End::not_found().after(tried), last),
        }
    }

    /// musl goes on only past NXDOMAIN, for either family, and has no search for a name with `ndots` dots.
    pub(super) fn musl(&mut self) -> Walk {
        let is_line_dropped =
            format!("search {}", self.client.search.join(" ")).len() > MUSL_LONGEST_LINE;
        let searches = !self.is_whole_first && !is_line_dropped;
        let names = if searches {
            self.candidates()
        } else {
            vec![self.whole.clone()]
        };
        let mut tried = Vec::new();
        let mut hidden = None;
        for name in names {
            let at = self.attempt(&name);
            tried.push(name.clone());
            let attempt = &self.attempts[at];
            // The replies are read in the order A, AAAA, and the first error decides.
            let mut both = [Some(attempt.seen), attempt.sibling];
            if attempt.answer.record_type == "AAAA" {
                both.reverse();
            }
            let is_error =
                |seen: &Seen| matches!(seen, Seen::NoName | Seen::ServerFailure | Seen::Silence);
            let has_records = attempt.seen == Seen::Records;
            let end = match both.into_iter().flatten().find(is_error) {
                Some(Seen::NoName) => {
                    if has_records {
                        hidden.get_or_insert(name);
                    }
                    continue;
                }
                Some(_) if has_records => End(
                    Ending::Failed,
                    format!("fails at {name}, on the other address family"),
                ),
                Some(_) => attempt.failure(),
                None if attempt.seen != Seen::NoData => attempt.end(),
                None if attempt.sibling == Some(Seen::Records) => attempt.other_family_only(),
                None if name == self.whole => End::not_found(),
                None => End(
                    Ending::NotFound,
                    format!("not found: it stops at the empty answer for {name}"),
                ),
            };
            return self.with_reason(end, is_line_dropped).after(tried);
        }
        let end = match hidden {
            Some(name) => End(
                Ending::NotFound,
                format!("not found: the other address family gets NXDOMAIN for {name}"),
            ),
            None => End::not_found(),
        };
        self.with_reason(end, is_line_dropped).after(tried)
    }

    fn with_reason(&self, End(ending, mut text): End, is_line_dropped: bool) -> End {
        if is_line_dropped && !self.is_whole_first {
            text += &format!(
                "; it ignores the search line, which has more than {MUSL_LONGEST_LINE} bytes"
            );
        }
        End(ending, text)
    }

    /// Go goes on past everything but an address in either family, and takes records whatever their owner.
    pub(super) fn go(&mut self) -> Walk {
        let mut tried = Vec::new();
        let mut end = End::not_found();
        for name in self.candidates() {
            let at = self.attempt(&name);
            let is_whole = name == self.whole;
            tried.push(name);
            let attempt = &self.attempts[at];
            let seen = if attempt.is_to_question() {
                attempt.seen
            } else {
                Seen::Silence
            };
            match seen {
                Seen::Forwarded | Seen::Unknown => return attempt.end().after(tried),
                Seen::Records if attempt.has_wanted() => return attempt.end().after(tried),
                Seen::NoData | Seen::NoName | Seen::ServerFailure
                    if attempt.sibling == Some(Seen::Records) =>
                {
                    return attempt.other_family_only().after(tried);
                }
                // Of all the errors, the program is given that of the whole name.
                Seen::ServerFailure | Seen::Silence if is_whole => end = attempt.failure(),
                _ => {}
            }
        }
        end.after(tried)
    }
}
