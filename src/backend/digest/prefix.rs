//! What a wrapper puts ahead of each line of the tools that it runs.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::rules::compile;

const TIME: &str = r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ]|[A-Z][a-z]{2} [ \d]\d )?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?: ?(?:Z|[AP]M|[+-]\d\d:?\d\d))?\]?(?: |$)";
/// Those of concurrently, compose and foreman, turbo and nx, pnpm, and BuildKit.
const NAME: &str = r"(?:\[[\w@:./ -]{1,40}\]|[A-Za-z][\w.-]* +\||[@a-z][\w@/-]*:[a-z][\w:-]*:|(?:[\w@./-]+/[\w.-]+ [a-z][\w:-]*|[\w.-]+ (?:test|build|lint|dev|check|type)[\w:-]*):|#\d+ \d+\.\d+)(?: |$)";

static PREFIX: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!("^(?:{TIME})?(?:{NAME})?(?:{TIME})?")));
/// These look like a wrapper's name, but are the tool's own words.
static MEANINGFUL: LazyLock<Regex> = LazyLock::new(|| {
    compile(r"(?i)err|warn|fail|fatal|std(?:out|err) \||\[(?:vite|nodemon|\d+/\d+)\]")
});

pub fn without_prefix(line: &str) -> &str {
    let prefix = PREFIX.find(line.as_bytes()).map_or(0, |found| found.end());
    if prefix == 0 || MEANINGFUL.is_match(&line.as_bytes()[..prefix]) {
        line
    } else {
        &line[prefix..]
    }
}
