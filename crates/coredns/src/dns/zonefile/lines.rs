//! Directives, and the owner, TTL, class and type that start a record.

use std::ops::Range;
use std::rc::Rc;

use hickory_proto::rr::{DNSClass, Name, RecordType};

use super::data::{Fields, seconds};
use super::lex::{Kind, LONGEST_RECORD, Lexer, Token};
use super::{
    DEFAULT_TTL, Entry, GENERATE_NESTS, Include, MAX_EXPANSION, MAX_INCLUDES, MAX_RECORDS,
    SHORT_WORDS, ZoneError, generate, lacking, look_alike,
};
use crate::dns::{RData, Record, codes, name};
use crate::{Release, go};

/// CoreDNS's own limit.
const MAX_INCLUDE_DEPTH: usize = 7;
/// Each relative `$ORIGIN` adds to the last. This is past any name that can be sent, even if all in escapes.
const LONGEST_ORIGIN: usize = 1024;

/// What earlier lines of a file leave for later ones.
#[derive(Clone, Default)]
pub struct Scope {
    origin: String,
    ttl: Option<u32>,
    /// Whether `$TTL` set it. Otherwise it follows the last record.
    ttl_is_fixed: bool,
    /// `None` if the name is too long to be sent.
    owner: Option<Name>,
    spelling: Rc<str>,
    depth: usize,
    is_generated: bool,
}

impl Scope {
    pub fn new(origin: &str, ttl: Option<u32>) -> Self {
        Self {
            origin: name::fqdn(origin),
            ttl,
            ..Self::default()
        }
    }
}

pub struct Reader<'a> {
    pub entries: Vec<Entry>,
    release: Release,
    include: Include<'a>,
    wanted: usize,
    included: usize,
    expansion: usize,
    /// Whether the error on its way up already has its file.
    is_placed: bool,
}

impl<'a> Reader<'a> {
    pub fn new(release: Release, include: Include<'a>, wanted: usize) -> Self {
        Self {
            entries: Vec::new(),
            release,
            include,
            wanted,
            included: 0,
            expansion: 0,
            is_placed: false,
        }
    }

    pub fn file(&mut self, text: &str, file: usize, mut scope: Scope) -> Result<(), ZoneError> {
        if text.len() > MAX_EXPANSION {
            return Err(ZoneError::too_large(
                &(0..0),
                MAX_EXPANSION >> 20,
                "MiB in a file",
            ));
        }
        let mut lexer = Lexer::new(text, self.release.has(&SHORT_WORDS));
        while self.entries.len() < self.wanted && lexer.peek().kind != Kind::End {
            let read = self.line(&mut lexer, file, &mut scope);
            let cut = lexer
                .cut
                .map(|at| ZoneError::too_large(&(at..at), LONGEST_RECORD >> 20, "MiB in a record"));
            if let Some(mut error) = cut.or(read.err()) {
                if !scope.is_generated && !std::mem::replace(&mut self.is_placed, true) {
                    error.file = file;
                    error
                        .message
                        .extend(look_alike(text, &error.range).map(|hint| format!("; {hint}")));
                }
                return Err(error);
            }
        }
        Ok(())
    }

    fn line(&mut self, lexer: &mut Lexer, file: usize, scope: &mut Scope) -> Result<(), ZoneError> {
        if matches!(lexer.peek().kind, Kind::Blank | Kind::Newline) {
            lexer.take();
            return Ok(());
        }
        let start = lexer.peek().range.start;
        let has_owner = lexer.peek().kind == Kind::Owner;
        let origin = scope.origin.clone();
        let mut fields = Fields::new(lexer, &origin, self.release);
        if has_owner {
            let first = fields.lexer.take();
            fields.blank()?;
            match first.text.to_ascii_uppercase().as_str() {
                "$TTL" | "$ORIGIN" | "$INCLUDE" | "$GENERATE" => {
                    return self.directive(&first, fields, file, scope);
                }
                _ => {
                    scope.spelling = fields.absolute(&first, "an owner name")?.into();
                    scope.owner = name::parse(&scope.spelling);
                }
            }
        }
        let Some((class, record_type, ttl)) = self.header(&mut fields, scope, has_owner)? else {
            return Ok(());
        };
        let data = fields.data(record_type)?;
        let range = start..lexer.reached;
        if self.entries.len() == MAX_RECORDS {
            return Err(ZoneError::too_large(&range, MAX_RECORDS, "records"));
        }
        let mut record = match scope.owner.clone() {
            Some(owner) => Record::from_rdata(owner, ttl, data),
            None => Record::from_rdata(Name::root(), ttl, RData::Unsendable(record_type)),
        };
        record.dns_class = class;
        self.entries.push(Entry {
            record,
            owner: scope.spelling.clone(),
            file,
            range,
        });
        Ok(())
    }

    /// The class, type and TTL. A file may end in the middle of them without complaint.
    fn header(
        &self,
        fields: &mut Fields,
        scope: &mut Scope,
        has_owner: bool,
    ) -> Result<Option<(DNSClass, RecordType, u32)>, ZoneError> {
        let mut class = None;
        let mut ttl = None;
        loop {
            let token = fields.lexer.take();
            let word = token.text.to_ascii_uppercase();
            let numbered = |prefix| u16::try_from(go::uint(word.strip_prefix(prefix)?)?).ok();
            let (as_class, as_type) = match token.kind {
                Kind::End => return Ok(None),
                Kind::Spaced => (
                    codes::class(&word).or(numbered("CLASS").map(Into::into)),
                    fields
                        .record_type(&word)
                        .or(numbered("TYPE").map(Into::into)),
                ),
                Kind::Last => (None, fields.record_type(&word)),
                _ => (None, None),
            };
            match (as_class, as_type, seconds(&token, self.release)) {
                (Some(_), ..) if class.is_none() && word != "ANY" => class = as_class,
                (None, Some(_), _) if has_owner && class.is_none() && scope.ttl.is_none() => {
                    return Err(ZoneError::new(
                        &token.range,
                        "this record has no TTL, and no `$TTL` line precedes it",
                    ));
                }
                (None, Some(found), _) => {
                    return Ok(Some((
                        class.unwrap_or(DNSClass::IN),
                        found,
                        ttl.or(scope.ttl).unwrap_or(0),
                    )));
                }
                (None, None, Some(written)) if ttl.is_none() => {
                    ttl = Some(written);
                    scope.ttl = if scope.ttl_is_fixed { scope.ttl } else { ttl };
                }
                _ if let Some(change) = lacking(&word, self.release) => {
                    let absence = change.releases.absence(self.release);
                    return Err(ZoneError::new(
                        &token.range,
                        format!("the record type {word} {absence}"),
                    ));
                }
                _ => {
                    return Err(unexpected_in_header(
                        &token,
                        has_owner || class.is_some() || ttl.is_some(),
                    ));
                }
            }
            fields.blank()?;
        }
    }

    fn directive(
        &mut self,
        name: &Token,
        mut fields: Fields,
        file: usize,
        scope: &mut Scope,
    ) -> Result<(), ZoneError> {
        let value = fields.lexer.take();
        if value.kind == Kind::End {
            return Ok(());
        } else if is_keyword(&value, &fields) {
            let message = format!(
                "CoreDNS takes {} for a record type or class, even here",
                value.describe()
            );
            return Err(ZoneError::new(&value.range, message));
        } else if !value.is_word() {
            return Err(ZoneError::expected(
                format_args!("a value for `{}`", name.text),
                &value,
            ));
        }
        match name.text.to_ascii_uppercase().as_str() {
            "$TTL" => {
                let ttl = seconds(&value, self.release)
                    .ok_or_else(|| ZoneError::expected("a TTL", &value))?;
                (scope.ttl, scope.ttl_is_fixed) = (Some(ttl), true);
                fields.end()
            }
            "$ORIGIN" => {
                scope.origin = fields.absolute(&value, "a domain name")?;
                if scope.origin.len() > LONGEST_ORIGIN {
                    return Err(ZoneError::too_large(
                        &value.range,
                        LONGEST_ORIGIN,
                        "bytes in an origin",
                    ));
                }
                fields.end()
            }
            "$INCLUDE" => self.include(&value, fields, file, scope),
            _ if scope.is_generated && !self.release.has(&GENERATE_NESTS) => {
                Err(ZoneError::new(&name.range, "`$GENERATE` cannot be nested"))
            }
            _ => {
                let text = generate::expand(
                    &value,
                    fields.lexer,
                    MAX_EXPANSION - self.expansion,
                    self.release,
                )?;
                let range = name.range.start..fields.lexer.reached;
                let first = self.entries.len();
                self.spend(text.len(), &range)?;
                let inner = Scope::new(&scope.origin, Some(DEFAULT_TTL));
                let result = self.file(
                    &text,
                    file,
                    Scope {
                        depth: scope.depth,
                        is_generated: true,
                        ..inner
                    },
                );
                let made = self.entries[first..]
                    .iter_mut()
                    .filter(|entry| entry.file == file);
                for entry in made {
                    entry.range = range.clone();
                }
                result.map_err(|error| {
                    if self.is_placed {
                        error
                    } else {
                        ZoneError { range, ..error }
                    }
                })
            }
        }
    }

    fn include(
        &mut self,
        path: &Token,
        mut fields: Fields,
        file: usize,
        scope: &Scope,
    ) -> Result<(), ZoneError> {
        let mut inner = Scope {
            owner: None,
            spelling: Rc::default(),
            depth: scope.depth + 1,
            is_generated: false,
            ..scope.clone()
        };
        if !fields.lexer.peek().ends_line() {
            fields.blank()?;
            let origin = fields.lexer.take();
            if origin.is_word() && !is_keyword(&origin, &fields) {
                inner.origin = fields.absolute(&origin, "an origin")?;
            }
        }
        if inner.depth > MAX_INCLUDE_DEPTH {
            return Err(ZoneError::new(
                &path.range,
                format!("`$INCLUDE` is nested more than {MAX_INCLUDE_DEPTH} deep"),
            ));
        } else if self.included == MAX_INCLUDES {
            return Err(ZoneError::too_large(
                &path.range,
                MAX_INCLUDES,
                "included files",
            ));
        }
        let text = (self.include)(file, &path.text)
            .map_err(|reason| ZoneError::new(&path.range, reason))?;
        self.included += 1;
        self.spend(text.len(), &path.range)?;
        self.file(&text, self.included, inner)
    }

    fn spend(&mut self, bytes: usize, range: &Range<usize>) -> Result<(), ZoneError> {
        self.expansion += bytes;
        if self.expansion > MAX_EXPANSION {
            return Err(ZoneError::too_large(
                range,
                MAX_EXPANSION >> 20,
                "MiB of included and generated text",
            ));
        }
        Ok(())
    }
}

/// Types and classes are recognised before it is known what a word is for.
fn is_keyword(token: &Token, fields: &Fields) -> bool {
    let word = token.text.to_ascii_uppercase();
    let is_numbered = word.starts_with("TYPE") || word.starts_with("CLASS");
    match token.kind {
        Kind::Spaced => {
            is_numbered || fields.record_type(&word).is_some() || codes::class(&word).is_some()
        }
        kind => kind == Kind::Last && fields.record_type(&word).is_some(),
    }
}

fn unexpected_in_header(token: &Token, is_past_start: bool) -> ZoneError {
    let mut error = ZoneError::expected("a record type, such as A or CNAME", token);
    if !is_past_start && token.kind == Kind::Spaced {
        error.message += "; an owner name must start in the first column";
    }
    error
}
