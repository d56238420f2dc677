//! Secrets that can be told by their form. Nothing here goes by randomness, so hashes and UUIDs
//! stay.

use std::{ops::Range, sync::LazyLock};

use regex::bytes::{Regex, RegexBuilder};

use super::assignments;

/// What each is called, and its pattern, whose one group is the secret.
const SHAPES: [(&str, &[&str]); 3] = [
    (
        "password",
        &[
            // Digits and then a path are a port, as in `localhost:5173/@vite/client`.
            r#"://[^\s/:@"'<>\[]*:([^\s/?\#"'<>]+|\d*[^\d\s/?\#"'<>][^\s@"'<>]*)@[\w\[]"#,
            r#"://[^\s/:@"'<>]+@[^\s/:@"'<>]+:([^\s/@"'<>]+)@\w"#,
            r#"(?i:;\ *(?:password|pwd|accountkey|sharedaccesskey)=([^\s;"']+))"#,
            r"\ --password\ ([^\s$\d-]+\d\S*|\d+[^\s\d]\S*)",
            r#"\ --password=["']?([^\s$"'<\[{.*][^\s"']{3,})"#,
            r#"\bcurl\ (?:(?:[^\n]|\\\r?\n)*?\s)?(?:-[a-zA-Z]*u|--user)\ ["']?[\w.@-]+:([^\s$"'][^\s"']*)"#,
            r#"\bcurl\ (?:(?:[^\n]|\\\r?\n)*?\s)?(?:-[a-zA-Z]*u|--user)\ ["']?([\w-]{16,}):["'\s]"#,
            r#"\b(?:mysql|mariadb)[a-z-]*\ (?:-[uh]|--user|--host)[^\n|;&]*?\ -p["']?([^\s$"'][^\s"']{3,})"#,
            r#"\b(?:(?:docker|podman)\ login\ (?:[^\n|;&]*?\ )?-p|sshpass\ -p|redis-cli\ (?:[^\n|;&]*?\ )?-a)\ ["']?([^\s$"'<][^\s"']{3,})"#,
            // `.netrc`, and Docker's `config.json`.
            r"\bmachine\ \S+\s+login\ \S+\s+password\ (\S+)",
            r#""auth":\ ?"([A-Za-z0-9+/]{14,}={0,2})""#,
            r"(?i:<(?:password|passphrase|secret)>([^<\n$][^<\n]*)</)",
            r"[{\ ](?:Password|Secret):([^\s:{}]{4,})[\ }]",
            r"[\[\ ]\('[A-Z_]*(?:PASSWORD|SECRET|TOKEN|_KEY)',\ '([^'\n]+)'\)",
            r"(?:user|host|dbname|port)=[^\s,]+\ password=(\S+)",
        ],
    ),
    (
        "token",
        &[
            r"://([A-Za-z0-9]{24,})@",
            r"\ --(?:[a-z]+-)*token=([\w+/=.~-]{4,})",
            // With a digit, since a usage message has words there.
            r#"\ --(?:[a-z]+-)*(?:token\ |(?:api-key|secret)[\ =])["']?([\w+][\w+/=.~-]{7,}\d[\w+/=.~-]*|[\w+][\w+/=.~-]*\d[\w+/=.~-]{7,})"#,
            r"(?i:[?&](?:(?:access_|auth_)?token|api_?key|password|(?:client_)?secret|sig|x-amz-signature)=([\w%+/=.~-]{8,}))",
            r#"(?i:authorization["']?:\ *["']?(?:bearer|basic|token)\ ([\w+/=.~-]{12,}))"#,
            r"(?i:\bcookie:\ ([\w.-]+=[^\r\n]{8,}))",
            r"\b(gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|gl(?:pat|dt|rt|ptt)-[\w.-]{20,})",
            r"\b(sk-(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|sk-[A-Za-z0-9]{20,})",
            r"\b((?:[sr]k_(?:live|test)|whsec|hf|gsk|npm|shpat|do[por]_v1)_[A-Za-z0-9]{20,})",
            r"\b((?:xox[abeprs]|xapp)-\d[\w-]{10,}|(?:dckr_pat_|pypi-Ag|xai-|hvs\.|ya29\.)[\w-]{24,})",
            r"\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}|AGE-SECRET-KEY-1\w+)",
            r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)",
        ],
    ),
    (
        "webhook",
        &[
            r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{16,})",
            r"(?:webhook\.office\.com/webhookb2/|api\.telegram\.org/bot)([\w@:/-]{16,})",
        ],
    ),
];

/// The lines of a private key follow each other within this many bytes, whatever a logger puts
/// before each.
const KEY_LINE_GAP: usize = 200;
const KEY_BYTES: usize = 16_000;

static PATTERNS: LazyLock<Vec<(&str, Regex)>> = LazyLock::new(|| {
    SHAPES
        .iter()
        .flat_map(|(label, patterns)| patterns.iter().map(|text| (*label, pattern(text))))
        .collect()
});
static KEY_START: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"));
static KEY_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"-----END |[A-Za-z0-9+/=]{32,}"));

fn pattern(text: &str) -> Regex {
    RegexBuilder::new(text)
        .unicode(false)
        .build()
        .expect("the pattern is valid")
}

/// Where the secrets are, and what each is. None spans two lines.
pub fn find(text: &str) -> Vec<(Range<usize>, &'static str)> {
    let mut found: Vec<_> = assignments::find(text)
        .into_iter()
        .map(|range| (range, "secret"))
        .collect();
    for (label, pattern) in PATTERNS.iter() {
        let secrets = pattern
            .captures_iter(text.as_bytes())
            .filter_map(|groups| groups.get(1));
        found.extend(secrets.map(|secret| (secret.range(), *label)));
    }
    for start in KEY_START.find_iter(text.as_bytes()) {
        let Some(body) = key_body(text, start.end()) else {
            continue;
        };
        let mut at = body.start;
        for line in text[body].split('\n') {
            found.extend((!line.is_empty()).then_some((at..at + line.len(), "private key")));
            at += line.len() + 1;
        }
    }
    found
}

/// A message may only name the first line of a key, so the key ends where its lines do.
fn key_body(text: &str, after_start: usize) -> Option<Range<usize>> {
    let within = &text.as_bytes()[..text.len().min(after_start + KEY_BYTES)];
    let mut body: Option<Range<usize>> = None;
    loop {
        let from = body.as_ref().map_or(after_start, |body| body.end);
        match KEY_LINE
            .find_at(within, from)
            .filter(|next| next.start() - from <= KEY_LINE_GAP)
        {
            None => return body,
            // The last line of a key may be short.
            Some(end) if end.as_bytes().starts_with(b"-") => return Some(body?.start..end.start()),
            Some(line) => body = Some(body.map_or(line.start(), |body| body.start)..line.end()),
        }
    }
}
