//! Numbers and long text, as people read them.

pub fn duration(ms: u64) -> String {
    let seconds = ms / 1000;
    match ms {
        0..1000 => format!("{ms} ms"),
        1000..60_000 if ms.is_multiple_of(1000) => format!("{seconds} s"),
        1000..60_000 => format!("{seconds}.{} s", ms % 1000 / 100),
        60_000..3_600_000 if seconds.is_multiple_of(60) => format!("{} min", seconds / 60),
        60_000..3_600_000 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ => format!("{} h {} min", seconds / 3600, seconds % 3600 / 60),
    }
}

/// The milliseconds in `90s`, `5 min` or `1m30s`. A bare number is in milliseconds. It takes no
/// fraction: "60.000" is a minute to some and 60 ms to others.
pub fn parse_duration(typed: &str) -> Option<u64> {
    let typed = typed.trim().to_ascii_lowercase();
    if let Ok(ms) = typed.parse() {
        return Some(ms);
    }
    let mut rest = typed.as_str();
    let mut total = 0_u64;
    loop {
        let number;
        (number, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let unit;
        (unit, rest) = rest.split_at(
            rest.find(|c: char| c.is_ascii_digit())
                .unwrap_or(rest.len()),
        );
        let ms = match unit.trim() {
            "ms" => 1,
            "s" | "sec" | "second" | "seconds" => 1000,
            "m" | "min" | "minute" | "minutes" => 60_000,
            "h" | "hour" | "hours" => 3_600_000,
            _ => return None,
        };
        total = total.saturating_add(number.parse::<u64>().ok()?.saturating_mul(ms));
        if rest.is_empty() {
            return Some(total);
        }
    }
}

/// `1234567` as `1,234,567`.
pub fn number(value: impl std::fmt::Display) -> String {
    let mut digits = value.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

pub fn count(amount: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        number(amount),
        if amount == 1 { "" } else { "s" }
    )
}

/// At most `bytes` of `text`, ending in an ellipsis where it was cut.
pub fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!(
        "{}…",
        &text[..text.floor_char_boundary(bytes.saturating_sub('…'.len_utf8()))]
    )
}

/// The runs of ASCII letters and digits, which are safe in a file's or a tool's name.
pub fn plain_words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect()
}

/// Such as "a.rs, b.rs and 2 more".
pub fn some_of(names: &[impl AsRef<str>], shown: usize) -> String {
    let first: Vec<_> = names.iter().take(shown).map(AsRef::as_ref).collect();
    match names.len() - first.len() {
        0 => first.join(", "),
        more => format!("{} and {} more", first.join(", "), number(more)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_by_thousands() {
        assert_eq!(
            [0, 999, 1000, 1_234_567].map(number),
            ["0", "999", "1,000", "1,234,567"]
        );
    }

    #[test]
    fn durations_use_the_unit_that_fits() {
        assert_eq!(
            [7, 1250, 61_000, 3_720_000].map(duration),
            ["7 ms", "1.2 s", "1 min 1 s", "1 h 2 min"]
        );
    }

    #[test]
    fn a_duration_is_read_with_or_without_units() {
        assert_eq!(
            ["250", "90s", " 5 MIN ", "1m30s", "1 min 1 s"].map(parse_duration),
            [250, 90_000, 300_000, 90_000, 61_000].map(Some)
        );
        assert_eq!(
            ["", "s", "1.5m", "60.000", "1m30", "-1s", "5 d"].map(parse_duration),
            [None; 7]
        );
    }

    #[test]
    fn shortening_cuts_between_characters() {
        assert_eq!(shorten("€€€", 8), "€…");
        assert_eq!(shorten("€€€", 9), "€€€");
    }
}
