//! YAML, as events that have their places. No other module knows the parser.

use granit_parser::{Event as Parsed, Parser, ScalarStyle, StructureStyle};

use super::Style;
use crate::document::event::{Event, EventKind, Layout, SyntaxError};

/// The events of `text`. Those that follow an error mean nothing.
pub(crate) fn events(text: &str) -> impl Iterator<Item = Result<Event<'_>, SyntaxError>> {
    Parser::new_from_str(text).filter_map(|parsed| match parsed {
        Ok((parsed, span)) => {
            let (kind, anchor) = kind_and_anchor(parsed)?;
            Some(Ok(Event {
                kind,
                range: span.byte_range().unwrap_or_default(),
                // The parser counts anchors from 1.
                anchor: (anchor > 0).then_some(anchor),
            }))
        }
        Err(error) => Some(Err(SyntaxError {
            offset: text.floor_char_boundary(error.marker().byte_offset().unwrap_or_default()),
            message: error.info().to_string(),
        })),
    })
}

/// `None` for the start or the end of a document.
fn kind_and_anchor(parsed: Parsed<'_>) -> Option<(EventKind<'_>, usize)> {
    Some(match parsed {
        Parsed::Scalar {
            value,
            style,
            anchor_id,
            ..
        } => (EventKind::Scalar(value, style_of(style)), anchor_id),
        Parsed::Alias { anchor_id, .. } => (EventKind::Alias(anchor_id), 0),
        Parsed::SequenceStart { anchor_id, .. } => (EventKind::ListStart, anchor_id),
        Parsed::SequenceEnd { .. } => (EventKind::ListEnd, 0),
        Parsed::MappingStart {
            style, anchor_id, ..
        } => {
            let layout = match style {
                StructureStyle::Block => Layout::Block,
                _ => Layout::Flow,
            };
            (EventKind::MapStart(layout), anchor_id)
        }
        Parsed::MappingEnd { .. } => (EventKind::MapEnd, 0),
        _ => return None,
    })
}

fn style_of(style: ScalarStyle) -> Style {
    match style {
        ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
        ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
        ScalarStyle::Literal { .. } => Style::Literal,
        ScalarStyle::Folded { .. } => Style::Folded,
        _ => Style::Plain,
    }
}
