//! Scalars, by the rules of `sigs.k8s.io/yaml`.

use std::borrow::Cow;

use granit_parser::ScalarStyle;
use serde_json::Number;

use crate::document::Json;

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

/// The null, boolean or number that `text` spells. `None` means that it is a string.
pub(super) fn resolve(text: &str) -> Option<Json<'static>> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(true.into())
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(false.into())
        }
        _ if is_null(text) => Some(Json::NULL),
        _ if text.starts_with("._") => None,
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits)).map(Json::from)
        }
        _ => None,
    }
}

fn integer(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', ..] => (8, unsigned),
        _ => (10, unsigned),
    };
    let magnitude = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if text.starts_with('-') {
        0_i64.checked_sub_unsigned(magnitude).map(Number::from)
    } else {
        Some(magnitude.into())
    }
}

/// A number too large for a float stays a string, and a whole one becomes an integer.
fn float(text: &str) -> Option<Number> {
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let value: f64 = text.parse().ok()?;
    if value.fract() == 0.0 && value.abs() < EXACT {
        Some((value as i64).into())
    } else {
        Number::from_f64(value)
    }
}

/// In YAML 1.1 these end a line, so Go's writer indents what follows them. The parser follows
/// 1.2, and leaves that indentation in the text.
const OLD_BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];

/// Takes that indentation out of a scalar that starts at `column`. `None` if it is missing,
/// which means that the parser has read the next key into this value.
pub(super) fn unindented(text: Cow<str>, style: ScalarStyle, column: usize) -> Option<Cow<str>> {
    // In double quotes the writer escapes them.
    if text.is_ascii()
        || matches!(style, ScalarStyle::DoubleQuoted { .. })
        || !text.contains(OLD_BREAKS)
    {
        return Some(text);
    }
    let is_block = matches!(style, ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. });
    let indent = " ".repeat(column);
    let mut lines = text.split_inclusive(OLD_BREAKS);
    let mut result = lines.next()?.to_owned();
    for line in lines {
        result += if !is_block {
            line.trim_start_matches(' ')
        } else if line.starts_with(OLD_BREAKS) || line.starts_with('\n') {
            line
        } else {
            line.strip_prefix(&indent)?
        };
    }
    Some(result.into())
}
