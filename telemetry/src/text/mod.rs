//! Values as people, spreadsheets and trackers write them.

mod stamp;

pub use stamp::{Date, Stamp, instant};

/// A finite number, with a decimal point or a decimal comma.
pub fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    let respelled = || text.chars().map(plain).collect::<String>().parse().ok();
    text.parse().ok().or_else(respelled).filter(|number: &f64| number.is_finite())
}

fn plain(c: char) -> char {
    match c {
        ',' | '．' => '.',
        '−' | '－' => '-',
        '０'..='９' => char::from(b'0' + (c as u32 - '０' as u32) as u8),
        c => c,
    }
}

/// A number and the unit typed after it, which may be empty: `37,5 km/h`.
pub fn quantity(text: &str) -> Option<(f32, &str)> {
    let digits = text.trim_end_matches(|c| !plain(c).is_ascii_digit());
    Some((number(digits)? as f32, text[digits.len()..].trim()))
}

/// Degrees, in decimals or with minutes and seconds, signed or with one of the two `hemispheres`:
/// `-6.72`, `6.72 W`, `W6°43'12"`.
pub fn degrees(text: &str, [positive, negative]: [char; 2]) -> Option<f64> {
    if let Some(plain) = number(text) {
        return Some(plain);
    }
    let text = text.trim().to_ascii_uppercase();
    let minus = ['-', '−', '(', ')', negative];
    let sign = if text.starts_with(minus) || text.ends_with(minus) { -1.0 } else { 1.0 };
    let parts = text.trim_matches(|c| c == positive || minus.contains(&c));
    let mut parts = parts.split(['°', 'º', '\'', '′', '"', '″']).filter(|p| !p.trim().is_empty());
    let mut degrees = number(parts.next()?)?;
    for per_degree in [60.0, 3600.0] {
        if let Some(part) = parts.next() {
            degrees += number(part).filter(|part| (0.0..60.0).contains(part))? / per_degree;
        }
    }
    parts.next().is_none().then_some(sign * degrees)
}

pub fn flag(text: &str) -> Option<bool> {
    match text.trim().to_ascii_lowercase().as_str() {
        "1" | "1.0" | "true" | "yes" | "on" => Some(true),
        "0" | "0.0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// Someone else's text, made short and safe to show in a message.
pub fn quoted(text: &str) -> String {
    format!("{:?}", text.chars().take(60).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_longitude_may_be_spelled_many_ways() {
        for text in ["-6.75", "-6,75", "−6.75", "6.75-", "(6.75)", "-６.７５", "6.75 w", "W6°45'"]
        {
            assert_eq!(degrees(text, ['E', 'W']), Some(-6.75), "{text}");
        }
        assert_eq!(degrees("6°22'30\"E", ['E', 'W']), Some(6.375));
        for text in ["6.75 N", "6°61'", "NaN", "about 6", "1,234.5", ""] {
            assert_eq!(degrees(text, ['E', 'W']), None, "{text}");
        }
    }
}
