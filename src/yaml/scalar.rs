//! Scalars, by the rules of `sigs.k8s.io/yaml`.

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
        _ if text.starts_with('.') && has_loose_underscore(text) => None,
        _ if text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            let digits = text.replace('_', "");
            integer(&digits).or_else(|| float(&digits)).map(Json::from)
        }
        _ => None,
    }
}

/// Whether a `_` lacks a digit on either side.
fn has_loose_underscore(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut places = text.match_indices('_').map(|(at, _)| at);
    places.any(|at| !text[..at].ends_with(is_digit) || !text[at + 1..].starts_with(is_digit))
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

/// The key that a bare `text` becomes, if not itself: `on` becomes `true`, and `1.10` becomes `1.1`.
pub(super) fn key(text: &str) -> Option<String> {
    let value = resolve(text)?;
    let digits = text.replace('_', "");
    let (None, Ok(float)) = (integer(&digits), digits.parse::<f64>()) else {
        return Some(value.to_text());
    };
    // Go's `%g`, at 32 bits.
    let scientific = format!("{:e}", float as f32);
    let (mantissa, exponent) = scientific.split_once('e')?;
    Some(match exponent.parse::<i32>().ok()? {
        -4..6 => (float as f32).to_string(),
        exponent => format!("{mantissa}e{exponent:+03}"),
    })
}
