//! `fmt.Sprintf`.

use super::{LONGEST_TEXT, Result, Value, unmodelled};
use crate::go::literal;

struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

pub fn printf(format: &str, args: &[Value]) -> Result<String> {
    let mut out = String::new();
    let mut rest = format;
    let mut next = 0;
    let mut is_reordered = false;
    while let Some((text, after)) = rest.split_once('%') {
        out += text;
        rest = after.trim_start_matches(['#', '0', '+', '-', ' ']);
        let flags = &after[..after.len() - rest.len()];
        let width = number(&mut rest).unwrap_or(0);
        let precision = rest
            .strip_prefix('.')
            .filter(|digits| !digits.is_empty())
            .map(|digits| {
                rest = digits;
                number(&mut rest).unwrap_or(0)
            });
        if let Some((index, after)) = rest
            .strip_prefix('[')
            .and_then(|inside| inside.split_once(']'))
            && let Some(index) =
                crate::go::uint(index).filter(|index| (1..=args.len() as u64).contains(index))
        {
            (next, is_reordered, rest) = (index as usize - 1, true, after);
        }
        let Some(letter) = rest.chars().next() else {
            out += "%!(NOVERB)";
            break;
        };
        rest = &rest[letter.len_utf8()..];
        let size = args.get(next).and_then(Value::length).unwrap_or(1).max(1);
        let is_scalar = !matches!(args.get(next), Some(Value::List(_) | Value::Map(_)));
        let padding = width
            .max(precision.unwrap_or(0))
            .saturating_mul(if is_scalar { 1 } else { size });
        if padding.max(out.len()) > LONGEST_TEXT {
            return unmodelled("so long a text");
        }
        match (letter, args.get(next)) {
            ('%', _) => out.push('%'),
            ('[' | '*' | '0'..='9', _) => return unmodelled("this `printf` format"),
            (_, None) => out += &format!("%!{letter}(MISSING)"),
            (_, Some(arg)) => {
                out += &Verb {
                    flags,
                    width,
                    precision,
                    letter,
                }
                .apply(arg)?;
                next += 1;
            }
        }
    }
    out += rest;
    if next < args.len() && !is_reordered {
        let extra: Result<Vec<_>> = args[next..]
            .iter()
            .map(|arg| Ok(typed(arg, arg.text()?)))
            .collect();
        out += &format!("%!(EXTRA {})", extra?.join(", "));
    }
    Ok(out)
}

fn number(text: &mut &str) -> Option<usize> {
    let digits;
    (digits, *text) = text.split_at(
        text.find(|next: char| !next.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

fn typed(value: &Value, text: String) -> String {
    if *value == Value::Nothing {
        text
    } else {
        format!("{}={text}", value.type_name())
    }
}

impl Verb<'_> {
    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag) && (flag != '+' || self.letter != 'v')
    }

    fn apply(&self, value: &Value) -> Result<String> {
        match self.letter {
            'T' if !matches!(value, Value::Object(_) | Value::List(_)) => {
                Ok(self.pad(value.type_name()))
            }
            'T' | 'p' | 'w' | 'U' | 'O' => self.refuse(),
            'v' | 'q' if self.has('#') => self.refuse(),
            _ => value.text_by(&|scalar| self.scalar(scalar)),
        }
    }

    fn refuse(&self) -> Result<String> {
        unmodelled(format!("`%{}{}` in `printf`", self.flags, self.letter))
    }

    fn scalar(&self, value: &Value) -> Result<String> {
        match (value, value.integer(), self.letter) {
            (_, Some(number), 'v' | 'd' | 'b' | 'o' | 'x' | 'X') => Ok(self.integer(number)),
            (_, Some(number), 'c') => {
                let character = u32::try_from(number).ok().and_then(char::from_u32);
                Ok(self.pad(&character.unwrap_or(char::REPLACEMENT_CHARACTER).to_string()))
            }
            (Value::Text(text), _, 'v' | 's' | 'q') => {
                let text: String = text
                    .chars()
                    .take(self.precision.unwrap_or(usize::MAX))
                    .collect();
                match self.letter {
                    'q' if !text.is_ascii() => self.refuse(),
                    'q' => Ok(self.pad(&literal::quoted(&text))),
                    _ => Ok(self.pad(&text)),
                }
            }
            (Value::Text(text), _, 'x' | 'X') if !self.has('#') => {
                let bytes = text.bytes().take(self.precision.unwrap_or(usize::MAX));
                let pairs: Vec<_> = bytes.map(|byte| format!("{byte:02x}")).collect();
                Ok(self.pad(&self.cased(pairs.join(if self.has(' ') { " " } else { "" }))))
            }
            (Value::Float(number), _, 'f' | 'F')
                if !self.has('#') && self.precision < Some(100) =>
            {
                let digits = format!("{:.*}", self.precision.unwrap_or(6), number.abs());
                let sign = self.sign(number.is_sign_negative());
                Ok(self.pad(&format!("{sign}{}", self.zero_filled(digits, sign))))
            }
            (Value::Float(_), _, 'v') if self.flags.is_empty() && self.precision.is_none() => {
                Ok(self.pad(&value.text()?))
            }
            (Value::Bool(_), _, 'v' | 't') | (Value::Nothing, _, 'v') => {
                Ok(self.pad(&value.text()?))
            }
            (Value::Float(_), _, 'v' | 'b' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'x' | 'X')
            | (Value::Text(_), _, 'x' | 'X')
            | (_, Some(_), 'q') => self.refuse(),
            (Value::Nothing, _, letter) => Ok(format!("%!{letter}(<nil>)")),
            (_, _, letter) => Ok(format!(
                "%!{letter}({})",
                typed(
                    value,
                    Self {
                        letter: 'v',
                        ..*self
                    }
                    .scalar(value)?
                )
            )),
        }
    }

    fn integer(&self, number: i128) -> String {
        let size = number.unsigned_abs();
        let sign = self.sign(number < 0);
        let (digits, prefix) = match self.letter {
            'b' => (format!("{size:b}"), "0b"),
            'o' => (format!("{size:o}"), "0"),
            'x' | 'X' => (format!("{size:x}"), "0x"),
            _ => (size.to_string(), ""),
        };
        let digits = match self.precision {
            Some(0) if size == 0 => return " ".repeat(self.width),
            Some(least) => "0".repeat(least.saturating_sub(digits.len())) + &digits,
            None => self.zero_filled(digits, sign),
        };
        let prefix = if self.has('#') && !(prefix == "0" && digits.starts_with('0')) {
            prefix
        } else {
            ""
        };
        self.pad_with(" ", &self.cased(format!("{sign}{prefix}{digits}")))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        let signs = [
            (is_negative, "-"),
            (self.has('+'), "+"),
            (self.has(' '), " "),
        ];
        signs
            .into_iter()
            .find_map(|(applies, sign)| applies.then_some(sign))
            .unwrap_or_default()
    }

    fn zero_filled(&self, digits: String, sign: &str) -> String {
        let width = if self.has('0') && !self.has('-') {
            self.width
        } else {
            0
        };
        "0".repeat(width.saturating_sub(sign.len() + digits.len())) + &digits
    }

    fn cased(&self, text: String) -> String {
        if self.letter == 'X' {
            text.to_uppercase()
        } else {
            text
        }
    }

    fn pad(&self, text: &str) -> String {
        self.pad_with(if self.has('0') { "0" } else { " " }, text)
    }

    fn pad_with(&self, filler: &str, text: &str) -> String {
        let missing = self.width.saturating_sub(text.chars().count());
        if self.has('-') {
            text.to_string() + &" ".repeat(missing)
        } else {
            filler.repeat(missing) + text
        }
    }
}
