//! Control characters as `\uXXXX`, which JSON, YAML and people all read.

use std::borrow::Cow;

/// Whether a terminal would obey `c`, or a YAML reader would not take it as it stands.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// One line that is safe to print.
pub fn escaped(line: &str) -> Cow<'_, str> {
    if !line.contains(is_control) {
        return line.into();
    }
    let escape = |c| if is_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    line.chars().map(escape).collect()
}
