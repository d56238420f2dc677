//! What a name says about its value.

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
const LIKELY_ENDINGS: [&str; 5] = ["PASS", "PW", "PWD", "SALT", "PEPPER"];

/// Each name that sounds secret has one of these in it, in some case.
pub fn stems() -> Vec<&'static str> {
    let mut stems = [&ANYWHERE[..], &ENDINGS, &WORDS, &LIKELY_ENDINGS].concat();
    stems.sort_unstable();
    stems.dedup_by(|longer, shorter| longer.starts_with(*shorter));
    stems
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c: char| !c.is_ascii_alphabetic())
}

/// Whether the name marks a secret so surely that a command is not given the variable.
pub fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    !["PWD", "SSH_AUTH_SOCK"].contains(&name.as_str())
        && (ANYWHERE.iter().any(|mark| name.contains(mark))
            || words(&name).any(|word| {
                WORDS.contains(&word) || ENDINGS.iter().any(|ending| word.ends_with(ending))
            }))
}

/// A wider net than `is_secret`: to mask a value by mistake costs less than to withhold it.
pub fn sounds_secret(name: &str) -> bool {
    const HARMLESS: [&str; 6] = ["ASKPASS", "BYPASS", "COMPASS", "OLDPWD", "PWD", "XPASS"];
    // These hold the names of settings, and the public ids of keys.
    if name.starts_with("GIT_CONFIG_KEY_") || name == "GPG_KEY" || is_about_secret(name) {
        return false;
    }
    let is_telling = |word: &str| {
        !HARMLESS.contains(&word) && LIKELY_ENDINGS.iter().any(|end| word.ends_with(end))
    };
    // As a prefix, `PW_` is Playwright's.
    is_secret(name) || words(name.to_ascii_uppercase().trim_start_matches("PW_")).any(is_telling)
}

/// Whether it names a secret even in source code and in settings files, where `key` and `token`
/// often do not.
pub fn leaves_no_doubt(name: &str) -> bool {
    const ENDINGS: &str = "password passwd passphrase secret apikey accesskey secretkey privatekey \
                           encryptionkey signingkey authtoken accesstoken refreshtoken \
                           sessiontoken apitoken keybase";
    const VARIABLE_ENDINGS: &str = "_TOKEN _PASS _PW _MASTER_KEY APP_KEY";
    let plain = name.to_lowercase().replace(['_', '-'], "");
    // `_auth` is npm's.
    name == "_auth"
        || ENDINGS.split(' ').any(|end| plain.ends_with(end))
        || VARIABLE_ENDINGS.split(' ').any(|end| name.ends_with(end))
}

/// Whether a person may have chosen the value, so that it can look like anything. Keys and tokens
/// are generated.
pub fn is_password(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    ["PASS", "PW", "SECRET"]
        .iter()
        .any(|stem| name.contains(stem))
}

/// As `CACHE_KEY_PREFIX` and `AUTH_HEADER` do, if their value is a plain word.
pub fn may_name_setting(name: &str) -> bool {
    const ENDINGS: &str = "FIELD FORMAT HEADER NAMESPACE PAGE PREFIX REALM ROLE SAMESITE SCHEME SCOPE STRATEGY SUFFIX";
    is_among(ENDINGS, words(name).last().unwrap_or_default())
}

/// As `GetSecret` and `reset-password` do, after which comes an error.
pub fn names_operation(name: &str) -> bool {
    const VERBS: &str = "get set read load fetch create update delete reset change check test";
    let after_first = name.get(1..).unwrap_or_default();
    let length = after_first.find(|c: char| !c.is_ascii_lowercase());
    length.is_some_and(|length| is_among(VERBS, &name[..=length]))
}

/// As `cache_key` does, whose value says where something is kept.
pub fn names_lookup_key(name: &str) -> bool {
    const KINDS: &str = " cache primary foreign object sort partition idempotency nosuch";
    let plain = name.to_ascii_lowercase().replace(['_', '-'], "");
    plain
        .trim_end_matches('s')
        .strip_suffix("key")
        .is_some_and(|kind| is_among(KINDS, kind))
}

/// As `AUTH_PROVIDER` and `TOKEN_URL` are, whose values are common words and addresses.
fn is_about_secret(name: &str) -> bool {
    const ENDINGS: &str = "ALGORITHM AUDIENCE BACKEND COUNT DIR DOMAIN ENABLED ENDPOINT EXPIRY \
                           FILE HASHER HELPER HOST ISSUER LENGTH LIMIT METHOD MODE NAME PATH POLICY \
                           PORT PROVIDER REDIRECT REGION ROUTE SIZE STORE TTL TYPE URI URL USER USERNAME";
    is_among(ENDINGS, words(name).last().unwrap_or_default())
}

/// Whether a list with spaces between its words has this one, in any case.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ')
        .any(|other| other.eq_ignore_ascii_case(word))
}
