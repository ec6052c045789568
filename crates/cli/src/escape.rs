//! Control characters as `\uXXXX`, which JSON, YAML and people all read.

use std::borrow::Cow;

/// Whether a terminal would obey `c`, or a YAML reader would not take it as it stands.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// One line that is safe to print.
pub fn escaped(line: &str) -> Cow<'_, str> {
    escaped_where(line, is_control)
}

pub fn escaped_where(text: &str, needs_it: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_it) {
        return text.into();
    }
    let escape = |c| if needs_it(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    text.chars().map(escape).collect()
}
