//! YAML and JSON, read into [`Node`]s.

mod align;
mod builder;
mod events;
mod lines;
mod rewrite;
mod spaces;
mod template;

use std::borrow::Cow;
use std::sync::Arc;

use coreplan_syntax::edit::indentation;

use crate::document::event::{EventKind, SyntaxError};
use crate::document::{Node, json};
use crate::error::Error;
use crate::text::Located;
use builder::Builder;

pub(crate) use builder::MAX_NESTING;
pub(crate) use events::events;
pub(crate) use spaces::is_odd_space;
pub use template::parse_template;
pub(crate) use template::{DROPPED, dropped_lines, may_lack_entries};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Plain,
    SingleQuoted,
    DoubleQuoted,
    Literal,
    Folded,
}

/// The documents of a stream. Holes in the text are read as plain words.
pub fn parse(source: &Located) -> Result<Vec<Node>, Error> {
    refuse_too_long(source)?;
    let mut masked = Cow::from(source.content());
    for hole in source.text().holes.iter() {
        masked
            .to_mut()
            .replace_range(hole.range.clone(), &"_".repeat(hole.range.len()));
    }
    if json::after_first_brace(&masked).is_none() {
        return parse_yaml(source, &masked);
    }
    let not_json = match parse_json(source, &masked)? {
        Ok(documents) => return Ok(documents),
        Err(not_json) => not_json,
    };
    if not_json.offset == masked.len() {
        let end = source.content().trim_end().len();
        let message = "invalid JSON: the text ends before its last bracket is closed";
        return Err(Error::at(&source.place(end..end), message)
            .with_help("it may have been cut short; save it again"));
    }
    // YAML allows more between braces than JSON does. If both fail, the one that got further knows why.
    parse_yaml(source, &masked).map_err(|error| {
        let place = source.place(not_json.offset..not_json.offset);
        match error.place() {
            Some(stop) if stop.range.start < place.range.start => {
                Error::at(&place, format!("invalid JSON: {}", not_json.message))
            }
            _ => error,
        }
    })
}

/// Counting lines and commas is far quicker than parsing, so a text with too many is refused at once.
fn refuse_too_long(source: &Located) -> Result<(), Error> {
    let content = source.content();
    let most = builder::most_nodes(source);
    let count = |mark: u8| memchr::memchr_iter(mark, content.as_bytes()).count();
    if content.len() > most && count(b'\n').max(count(b',')) > most {
        return Err(builder::too_many(source, 0..0));
    }
    Ok(())
}

/// The outer error is final. After the inner one, the text may still be YAML.
fn parse_json(source: &Located, masked: &str) -> Result<Result<Vec<Node>, SyntaxError>, Error> {
    let mut builder = Builder::new(source);
    for event in json::events(masked) {
        match event {
            Ok(event) => builder.take(event)?,
            Err(error) => return Ok(Err(error)),
        }
    }
    Ok(Ok(builder.documents))
}

fn parse_yaml(source: &Located, masked: &str) -> Result<Vec<Node>, Error> {
    let mut builder = Builder::new(source);
    for event in events(masked) {
        let event = event.map_err(|error| invalid_yaml(source, &error))?;
        if let EventKind::Scalar(_, Style::Plain) = event.kind
            && let Some(error) = spaces::in_key(source, event.range.clone())
        {
            return Err(error);
        }
        builder.take(event)?;
    }
    Ok(builder.documents)
}

fn invalid_yaml(source: &Located, error: &SyntaxError) -> Error {
    let offset = source.content().floor_char_boundary(error.offset);
    if let Some(error) = spaces::near(source, offset) {
        return error;
    }
    let help = if indentation(source.content(), offset).contains('\t') {
        "YAML is indented with spaces, not tabs"
    } else {
        "check the indentation and quotes at and above this line"
    };
    let message = format!("invalid YAML: {}", error.message);
    Error::at(&source.place(offset..offset), message).with_help(help)
}

pub(crate) fn locate(node: &Node, value: &Arc<str>, style: Style) -> Located {
    let pieces = align::pieces(&node.source, node.range.clone(), value, style);
    Located::derived(
        value.clone(),
        pieces,
        Arc::new(rewrite::Scalar {
            range: node.range.clone(),
            style,
        }),
    )
}
