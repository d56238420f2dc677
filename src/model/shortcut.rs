//! Keyboard shortcuts, in one spelling: `Ctrl+Alt+Shift+Meta+KEY`.

use super::{
    error::{Code, Result},
    wording,
};

pub const PALETTE: [&str; 2] = ["Ctrl+K", "Meta+K"];
pub const RERUN: &str = "Alt+R";

const MODIFIERS: [&[&str]; 4] = [
    &["Ctrl", "Control"],
    &["Alt", "Option"],
    &["Shift"],
    &["Meta", "Cmd", "Command", "Super"],
];
const NAMED_KEYS: [&str; 6] = [
    "Enter",
    "Space",
    "ArrowUp",
    "ArrowDown",
    "PageUp",
    "PageDown",
];
/// With Ctrl or Cmd alone, these edit text or are keys that a browser does not hand to the page.
const BROWSER_KEYS: [&str; 10] = ["A", "C", "V", "X", "Y", "Z", "N", "Q", "T", "W"];

/// `held` is Ctrl, Alt, Shift and Meta, in that order.
pub fn spell(held: [bool; 4], key: &str) -> String {
    let mut parts: Vec<_> = MODIFIERS
        .iter()
        .zip(held)
        .filter(|(_, held)| *held)
        .map(|(names, _)| names[0])
        .collect();
    let upper = key.to_ascii_uppercase();
    parts.push(
        NAMED_KEYS
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(key))
            .unwrap_or(&upper),
    );
    parts.join("+")
}

pub fn parse(typed: &str) -> Result<String> {
    let refuse = |reason: &str| {
        let typed = wording::shorten(typed, 60);
        Err(Code::InvalidShortcut
            .because(format!("The shortcut \"{typed}\" {reason}."))
            .at("shortcut"))
    };
    let mut parts: Vec<_> = typed.split('+').map(str::trim).collect();
    let key = spell([false; 4], parts.pop().unwrap_or_default());
    let mut held = [false; 4];
    for part in parts {
        match MODIFIERS
            .iter()
            .position(|names| names.iter().any(|name| name.eq_ignore_ascii_case(part)))
        {
            Some(index) => held[index] = true,
            None => return refuse("may only combine Ctrl, Alt, Shift and Meta with one key"),
        }
    }
    let is_function_key = (1..=12).any(|number| key == format!("F{number}"));
    if !is_function_key && key.chars().count() != 1 && !NAMED_KEYS.contains(&key.as_str()) {
        return refuse("must end in one key, as Alt+T does");
    }
    let shortcut = spell(held, &key);
    match held {
        [false, false, _, false] if !is_function_key => {
            refuse("needs Ctrl, Alt or Meta, or it would fire as you type")
        }
        [_, false, false, _] if BROWSER_KEYS.contains(&key.as_str()) => {
            refuse("belongs to the browser")
        }
        _ if PALETTE.contains(&shortcut.as_str()) => refuse("opens the palette"),
        _ if shortcut == RERUN => refuse("reruns the last command"),
        _ => Ok(shortcut),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_become_one() {
        assert_eq!(parse("shift + cmd + t").as_deref(), Ok("Shift+Meta+T"));
        assert_eq!(parse("option+enter").as_deref(), Ok("Alt+Enter"));
        assert_eq!(parse("f6").as_deref(), Ok("F6"));
    }

    #[test]
    fn keys_that_are_taken_or_typed_are_refused() {
        for typed in [
            "t", "Shift+T", "Ctrl+C", "cmd+k", "Alt+R", "Alt+", "Hyper+T", "Alt+Tee",
        ] {
            assert_eq!(
                parse(typed).map_err(|error| error.code),
                Err(Code::InvalidShortcut),
                "{typed}"
            );
        }
    }
}
