//! Reads a message back into the values that a format of the `log` plugin put there.
//!
//! A format is text with placeholders. To match it, each placeholder takes the longest run of the bytes that its value
//! can hold, and gives some back if the rest of the format then fails. That is how `{remote}:{port}` finds the last
//! colon. A format with many adjacent placeholders could take exponential time in this way, so the tries are counted.

use std::sync::LazyLock;

use super::entry::Words;

/// What `{common}` stands for, which is also the default.
const COMMON: &str = r#"{remote}:{port} - {>id} "{type} {class} {name} {proto} {size} {>do} {>bufsize}" {rcode} {>rflags} {rsize} {duration}"#;

/// The default formats of all releases, the newest first. They are cut after the last value that matters, so they also
/// fit `{combined}` and whatever else begins with `{common}`.
pub static DEFAULTS: LazyLock<[Format; 4]> = LazyLock::new(|| {
    let rest =
        r#""{type} {class} {name} {proto} {size} {>do} {>bufsize}" {rcode} {>rflags} {rsize}"#;
    let beginnings = [
        "{remote}:{port} - {>id}",
        "{remote}:{port} - [{when}] {>id}",
        "{remote} - [{when}] {>id}",
        "{remote} - [{when}]",
    ];
    beginnings.map(|beginning| Format {
        is_whole: false,
        ..Format::new(&format!("{beginning} {rest}"))
    })
});

/// How many ends of values are tried for one message.
const MAX_TRIES: usize = 256;

#[derive(Debug, PartialEq)]
pub struct Format {
    parts: Vec<Part>,
    /// Whether the message must end where the format does.
    is_whole: bool,
}

#[derive(Debug, PartialEq)]
enum Part {
    Text(String),
    Value(Field),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Field {
    Name,
    Type,
    Class,
    Protocol,
    Client,
    DnssecOk,
    BufferSize,
    Code,
    Flags,
    /// A number that does not bear on the reply, such as the port.
    Number,
    /// Any other value that does not, such as metadata. It may hold spaces.
    Other,
}

impl Field {
    fn named(placeholder: &str) -> Option<Self> {
        Some(match placeholder {
            "{name}" => Self::Name,
            "{type}" => Self::Type,
            "{class}" => Self::Class,
            "{proto}" => Self::Protocol,
            "{remote}" => Self::Client,
            "{>do}" => Self::DnssecOk,
            "{>bufsize}" => Self::BufferSize,
            "{rcode}" => Self::Code,
            "{>rflags}" => Self::Flags,
            "{port}" | "{size}" | "{rsize}" | "{>id}" | "{>opcode}" => Self::Number,
            "{local}" | "{duration}" | "{when}" => Self::Other,
            _ if placeholder.starts_with("{/") => Self::Other,
            _ => return None,
        })
    }

    /// The length of the longest start of `text` that could be this value.
    fn longest(self, text: &[u8]) -> usize {
        match self {
            Self::Name => name_length(text),
            Self::Client if text.starts_with(b"[") => {
                text.len().min(run(text, |byte| byte != b']') + 1)
            }
            Self::Client => run(text, |byte| {
                byte.is_ascii_hexdigit() || matches!(byte, b'.' | b':')
            }),
            Self::Type | Self::Class | Self::Code => {
                run(text, |byte| byte.is_ascii_alphanumeric() || byte == b'-')
            }
            Self::Protocol | Self::DnssecOk | Self::Flags => run(text, |byte| {
                byte.is_ascii_lowercase() || matches!(byte, b',' | b'-')
            }),
            Self::BufferSize | Self::Number => run(text, |byte| byte.is_ascii_digit()),
            Self::Other => text.len(),
        }
    }

    /// Puts `value` in its place among `words`. It returns false if this field cannot have that value.
    fn store<'a>(self, value: &'a str, words: &mut Words<'a>) -> bool {
        match self {
            Self::Name => words.name = Some(value),
            Self::Type => words.record_type = Some(value),
            Self::Class => words.class = Some(value),
            Self::Protocol => words.protocol = Some(value),
            Self::Client => words.client = Some(value),
            Self::DnssecOk => words.dnssec_ok = value.parse().ok(),
            Self::BufferSize => words.size = value.parse().ok(),
            Self::Code => words.code = Some(value),
            Self::Flags => words.flags = Some(value),
            Self::Number | Self::Other => {}
        }
        match self {
            Self::Name => value.ends_with('.'),
            Self::Other => true,
            _ => !value.is_empty(),
        }
    }
}

fn run(text: &[u8], fits: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|byte| fits(**byte)).count()
}

/// CoreDNS puts a backslash before a space or a quote in a name, and writes bytes that are not visible as `\DDD`.
fn name_length(text: &[u8]) -> usize {
    let mut length = 0;
    loop {
        match text[length..] {
            [b'\\', b' '..=b'~', ..] => length += 2,
            [byte, ..] if byte.is_ascii_graphic() && byte != b'"' => length += 1,
            _ => return length,
        }
    }
}

impl Format {
    /// Reads the format as CoreDNS does, for which anything in braces that it does not know is plain text.
    pub fn new(text: &str) -> Self {
        let text = text
            .replace("{combined}", r#"{common} "{>opcode}""#)
            .replace("{common}", COMMON);
        let mut parts = Vec::new();
        let mut plain = String::new();
        for piece in text.trim_end().split_inclusive('}') {
            let start = piece.rfind('{').unwrap_or(0);
            let Some(field) = Field::named(&piece[start..]) else {
                plain += piece;
                continue;
            };
            plain += &piece[..start];
            if !plain.is_empty() {
                parts.push(Part::Text(std::mem::take(&mut plain)));
            }
            parts.push(Part::Value(field));
        }
        if !plain.is_empty() {
            parts.push(Part::Text(plain));
        }
        Self {
            parts,
            is_whole: true,
        }
    }

    /// Whether its lines hold enough to ask the query again.
    pub fn has_question(&self) -> bool {
        [Field::Name, Field::Type]
            .iter()
            .all(|field| self.parts.contains(&Part::Value(*field)))
    }

    /// The values in `message`, if this format wrote it.
    pub fn read<'a>(&self, message: &'a str) -> Option<Words<'a>> {
        let mut attempt = Attempt {
            words: Words::default(),
            tries_left: MAX_TRIES,
            is_whole: self.is_whole,
        };
        if attempt.fits(&self.parts, message) {
            Some(attempt.words)
        } else {
            None
        }
    }
}

/// The matching of one message.
struct Attempt<'a> {
    words: Words<'a>,
    tries_left: usize,
    is_whole: bool,
}

impl<'a> Attempt<'a> {
    fn fits(&mut self, parts: &[Part], text: &'a str) -> bool {
        match parts {
            [] => text.is_empty() || !self.is_whole,
            [Part::Text(plain), later @ ..] => text
                .strip_prefix(plain.as_str())
                .is_some_and(|rest| self.fits(later, rest)),
            [Part::Value(field), later @ ..] => self.fits_value(*field, later, text),
        }
    }

    fn fits_value(&mut self, field: Field, later: &[Part], text: &'a str) -> bool {
        let bytes = text.as_bytes();
        let follower = match later.first() {
            Some(Part::Text(plain)) => plain.as_bytes().first(),
            _ => None,
        };
        let longest = field.longest(bytes);
        for step in 0..=longest {
            // Free text would swallow the values after it, so it alone is tried from its shortest form.
            let end = if field == Field::Other {
                step
            } else {
                longest - step
            };
            if follower.is_some() && bytes.get(end) != follower {
                continue;
            }
            if later.is_empty() && self.is_whole && end < bytes.len() {
                continue;
            }
            if self.tries_left == 0 {
                return false;
            }
            self.tries_left -= 1;
            if let Some((value, rest)) = text.split_at_checked(end)
                && field.store(value, &mut self.words)
                && self.fits(later, rest)
            {
                return true;
            }
        }
        false
    }
}
