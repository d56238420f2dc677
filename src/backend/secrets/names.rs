//! What a name says about its value.

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphabetic())
}

/// Whether the name marks a secret so surely that a command is not given the variable.
pub fn is_secret(name: &str) -> bool {
    const ANYWHERE: [&str; 6] = [
        "SECRET",
        "PASSWORD",
        "PASSWD",
        "PASSPHRASE",
        "CREDENTIAL",
        "APIKEY",
    ];
    const ENDINGS: [&str; 4] = ["KEY", "KEYS", "TOKEN", "TOKENS"];
    const WORDS: [&str; 9] = [
        "AUTH", "BEARER", "COOKIE", "CREDS", "DSN", "JWT", "PASS", "PAT", "PWD",
    ];
    let name = name.to_ascii_uppercase();
    !["PWD", "SSH_AUTH_SOCK"].contains(&name.as_str())
        && (ANYWHERE.iter().any(|mark| name.contains(mark))
            || words(&name).any(|word| {
                WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending))
            }))
}

/// A wider net than `is_secret`: to mask a value by mistake costs less than to withhold it.
pub fn sounds_secret(name: &str) -> bool {
    const ENDINGS: [&str; 5] = ["PASS", "PW", "PWD", "SALT", "PEPPER"];
    const HARMLESS: [&str; 6] = ["ASKPASS", "BYPASS", "COMPASS", "OLDPWD", "PWD", "XPASS"];
    // These hold the names of settings, and the public ids of keys.
    if name.starts_with("GIT_CONFIG_KEY_") || name == "GPG_KEY" || is_about_secret(name) {
        return false;
    }
    let is_telling =
        |word: &str| !HARMLESS.contains(&word) && ENDINGS.iter().any(|end| word.ends_with(end));
    // As a prefix, `PW_` is Playwright's.
    is_secret(name) || words(name.to_ascii_uppercase().trim_start_matches("PW_")).any(is_telling)
}

/// As `AUTH_PROVIDER` and `TOKEN_URL` are, whose values are common words and addresses.
fn is_about_secret(name: &str) -> bool {
    const ENDINGS: &str = "ALGORITHM AUDIENCE BACKEND COUNT DIR DOMAIN ENABLED ENDPOINT EXPIRY \
                           FILE HELPER HOST ISSUER LENGTH LIMIT METHOD MODE NAME PATH PORT PROVIDER \
                           REGION SIZE STORE TTL TYPE URI URL USER USERNAME";
    is_among(ENDINGS, words(name).last().unwrap_or_default())
}

/// Whether a list with spaces between its words has this one, in any case.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|other| other.eq_ignore_ascii_case(word))
}
