//! Finds what an `import` names: a snippet, a file or the matches of a pattern.

use std::collections::HashMap;
use std::rc::Rc;

use super::variables::substitute;
use super::{Braces, Dialect, Expanded, repair};
use crate::token::tokenize;
use crate::{
    Assumption, Code, Diagnostic, Entry, Host, ImportId, Lookup, Need, SourceId, Span, Text, Token,
    excess, obstacle, path,
};

/// CoreDNS's own totals for one load, where it guards against cycles.
const MAX_SNIPPET_IMPORTS: usize = 10_000;
const MAX_FILE_IMPORTS: usize = 100_000;
/// Our limits, since imports can multiply a small input.
const MAX_IMPORTED_TOKENS: usize = 500_000;
const MAX_IMPORTED_BYTES: usize = 32 << 20;
const DEEPEST_IMPORT: usize = 100;

/// One use of an `import` line.
#[derive(Clone, Debug)]
pub struct Import {
    pub span: Span,
    /// The snippet's name, or the absolute path or pattern.
    pub target: String,
    pub is_snippet: bool,
    /// The import that brought this line.
    pub via: Option<ImportId>,
}

pub(crate) struct Importer<'a> {
    pub out: Expanded,
    host: &'a dyn Host,
    dialect: Dialect,
    braces: Braces,
    snippets: HashMap<String, (Span, Rc<[Token]>)>,
    files: HashMap<String, Rc<[Token]>>,
    snippet_imports: usize,
    /// Of the imported files, each counted once. One pattern can match many.
    read_tokens: usize,
    imported_tokens: usize,
    imported_bytes: usize,
    exhausted: bool,
}

impl<'a> Importer<'a> {
    pub fn new(host: &'a dyn Host, dialect: Dialect, braces: Braces) -> Self {
        Self {
            out: Expanded::default(),
            host,
            dialect,
            braces,
            snippets: HashMap::new(),
            files: HashMap::new(),
            snippet_imports: 0,
            read_tokens: 0,
            imported_tokens: 0,
            imported_bytes: 0,
            exhausted: false,
        }
    }

    pub fn root(&mut self, path: &str, text: &Text) -> Vec<Token> {
        let source = self.out.sources.add(path.into(), text.clone());
        self.tokens(source, text)
    }

    fn tokens(&mut self, source: SourceId, text: &Text) -> Vec<Token> {
        if let Some(why) = excess(&text.content) {
            self.give_up(Span::new(source, 0..0), why);
            return Vec::new();
        }
        let tokens = tokenize(source, text);
        if self.braces == Braces::AsWritten {
            return tokens;
        }
        let (tokens, slips) = repair::braces(tokens, &text.content);
        self.out.repairs += slips.len();
        self.out.diagnostics.extend(slips);
        tokens
    }

    fn fail(&mut self, span: Span, message: String) {
        self.out
            .diagnostics
            .push(Diagnostic::fatal(Code::BadImport, span, message));
    }

    pub fn define(&mut self, name: &str, key: Span, tokens: Vec<Token>) {
        let imports_itself = (1..tokens.len()).find(|&at| {
            let starts_line = at == 1 || !tokens[at - 1].shares_line_with(&tokens[at - 2]);
            tokens[at - 1].is("import") && starts_line && {
                let mut target = tokens[at].clone();
                substitute(&mut target, self.host).is_ok() && target.is(name)
            }
        });
        if let Some(at) = imports_itself.filter(|_| self.dialect.guards_import_cycles) {
            self.fail(
                tokens[at].span,
                format!("the snippet `{name}` imports itself"),
            );
            self.snippets.insert(name.into(), (key, Rc::default()));
        } else if let Some((first, _)) = self.snippets.insert(name.into(), (key, tokens.into())) {
            let twice = Diagnostic::fatal(
                Code::BadImport,
                key,
                format!("the snippet `{name}` is defined twice"),
            );
            self.out
                .diagnostics
                .push(twice.label(first, "first defined here"));
        }
    }

    /// The tokens to splice in; none after an error. Fails if they depend on something that was not supplied.
    pub fn import(&mut self, keyword: &Token, target: &Token) -> Result<Vec<Token>, Need> {
        if let Some(need) = &target.unknown {
            return Err(need.clone());
        }
        if target.text.is_empty() {
            self.fail(target.span, "`import` is given an empty name".into());
            return Ok(Vec::new());
        }
        let snippet = self
            .snippets
            .get(&target.text)
            .map(|(_, tokens)| tokens.clone());
        let directory = path::parent(&self.out.sources[target.span.source].path);
        let import = Import {
            span: keyword.span.to(target.span),
            target: if snippet.is_some() {
                target.text.clone()
            } else {
                path::join(directory, &target.text)
            },
            is_snippet: snippet.is_some(),
            via: keyword.via,
        };
        if !self.admits(&import) {
            return Ok(Vec::new());
        }
        let pattern = import.target.clone();
        let via = Some(ImportId(self.out.imports.len() as u32));
        self.out.imports.push(import);
        let parts = match snippet {
            Some(tokens) => vec![tokens],
            None => self.files(&pattern, target)?,
        };
        let tokens = || parts.iter().flat_map(|part| part.iter());
        self.imported_tokens += tokens().count();
        self.imported_bytes += tokens().map(|token| token.text.len()).sum::<usize>();
        if self.imported_tokens > MAX_IMPORTED_TOKENS || self.imported_bytes > MAX_IMPORTED_BYTES {
            let size = MAX_IMPORTED_BYTES >> 20;
            self.give_up(
                target.span,
                format!("imports bring more than {MAX_IMPORTED_TOKENS} words or {size} MiB"),
            );
            return Ok(Vec::new());
        }
        Ok(tokens()
            .map(|token| Token {
                via,
                ..token.clone()
            })
            .collect())
    }

    fn give_up(&mut self, span: Span, message: String) {
        self.exhausted = true;
        self.out
            .diagnostics
            .push(Diagnostic::too_large(span, message));
    }

    /// Refuses cycles and what is past a limit.
    fn admits(&mut self, import: &Import) -> bool {
        if self.exhausted {
            return false;
        }
        let outer = |inner: &&Import| inner.via.map(|id| &self.out.imports[id.index()]);
        let chain: Vec<&Import> = std::iter::successors(outer(&import), outer).collect();
        let depth = chain.len();
        if chain.iter().any(|outer| outer.span == import.span) {
            let effect = if self.dialect.guards_import_cycles {
                "gives up"
            } else {
                "never finishes loading"
            };
            self.fail(
                import.span,
                format!("this import leads back to itself, so CoreDNS {effect}"),
            );
            self.exhausted = true;
            return false;
        }
        self.snippet_imports += usize::from(import.is_snippet);
        if self.dialect.guards_import_cycles && self.snippet_imports > MAX_SNIPPET_IMPORTS {
            self.fail(
                import.span,
                format!("CoreDNS expands at most {MAX_SNIPPET_IMPORTS} snippet imports"),
            );
            self.exhausted = true;
        } else if self.out.imports.len() >= MAX_FILE_IMPORTS {
            self.give_up(
                import.span,
                format!("there are more than {MAX_FILE_IMPORTS} imports"),
            );
        } else if depth >= DEEPEST_IMPORT {
            self.give_up(
                import.span,
                format!("imports are nested more than {DEEPEST_IMPORT} deep"),
            );
        }
        !self.exhausted
    }

    fn files(&mut self, pattern: &str, target: &Token) -> Result<Vec<Rc<[Token]>>, Need> {
        let (Some(plain), Some(active)) = (
            path::unescape(pattern, str::to_string),
            path::unescape(pattern, |_| "_".into()),
        ) else {
            self.fail(
                target.span,
                format!("`{pattern}` is not a valid pattern: it ends in a backslash"),
            );
            return Ok(Vec::new());
        };
        if !path::is_glob(pattern) {
            // CoreDNS cleans a relative path, but opens an absolute one as it is written.
            if target.text.starts_with('/') && obstacle(&target.text, self.host).is_some() {
                self.missing(&target.text, target);
                return Ok(Vec::new());
            }
            return Ok(self.file(&plain, target)?.into_iter().collect());
        }
        let count = |wildcard| pattern.matches(wildcard).count();
        if self.dialect.limits_wildcards
            && (count('*') > 1 || count('?') > 1 || count('[').min(count(']')) > 0)
        {
            self.fail(
                target.span,
                format!("`{pattern}` may hold one `*` and one `?` at most, and no `[…]`"),
            );
            return Ok(Vec::new());
        }
        if active.contains('[') && !active.contains(']') {
            self.fail(
                target.span,
                format!("`{pattern}` is not a valid pattern: its `[` is never closed"),
            );
            return Ok(Vec::new());
        }
        match self.host.glob(pattern) {
            Lookup::Known(paths) => paths
                .iter()
                .filter_map(|path| self.file(path, target).transpose())
                .collect(),
            Lookup::Absent => Ok(Vec::new()),
            Lookup::Unknown(need) => {
                self.out.assumptions.push(Assumption::EmptyImport {
                    written: target.to_string(),
                    pattern: pattern.into(),
                    need,
                });
                Ok(Vec::new())
            }
        }
    }

    fn missing(&mut self, path: &str, target: &Token) {
        let message = format!(
            "there is no file {path}, and no snippet `{target}` is defined above this line"
        );
        self.out.diagnostics.push(Diagnostic::fatal(
            Code::FileNotMounted,
            target.span,
            message,
        ));
    }

    fn file(&mut self, path: &str, target: &Token) -> Result<Option<Rc<[Token]>>, Need> {
        if let Some(tokens) = self.files.get(path) {
            return Ok(Some(tokens.clone()));
        }
        if self.exhausted || self.read_tokens > MAX_IMPORTED_TOKENS {
            return Ok(None);
        }
        match self.host.read(path) {
            Lookup::Known(Entry::File(text))
                if text.content.is_empty() && !self.dialect.imports_empty_files =>
            {
                self.fail(
                    target.span,
                    format!("{path} is empty, and this release cannot import an empty file"),
                );
            }
            Lookup::Known(Entry::File(text)) => {
                let source = self.out.sources.add(path.into(), text.clone());
                let tokens: Rc<[Token]> = self.tokens(source, &text).into();
                self.read_tokens += tokens.len();
                self.files.insert(path.into(), tokens.clone());
                return Ok(Some(tokens));
            }
            Lookup::Known(Entry::Directory) => {
                self.fail(target.span, format!("cannot import {path}: it is a folder"))
            }
            // Unknown text above may define a snippet of this name.
            Lookup::Absent if !self.out.gaps.is_empty() && !target.text.contains(['/', '.']) => {
                return Err(self.out.gaps[0].need.clone());
            }
            Lookup::Absent => self.missing(path, target),
            Lookup::Unknown(need) => return Err(need),
        }
        Ok(None)
    }
}
