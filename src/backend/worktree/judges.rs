//! Which changes bear on how the code is judged, and not only on the code.

use std::sync::LazyLock;

use regex::Regex;

use super::patch::Readable;
use crate::model::changed::{ChangedFile, FileStatus};

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?i:(?:^|/)(?:__)?(?:tests?|testing|specs?|e2e|end2end|testdata|test[-_]\w+|\w+[-_.]tests?|fixtures?|snapshots?|mocks?|golden|t)(?:__)?/)",
        r"(?i:(?:^|[/_.-])(?:tests?|specs?|cy|test-d)(?:[_.-][^/]*)?$)",
        r"(?:Tests?|Spec|IT)\.\w+$|\.(?:snap|golden|feature|bats)$",
    ])
});

/// These count also when they are new: one can switch tests off.
static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    let names = [
        r"conftest\.py|\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|noxfile\.py|setup\.cfg|pyproject\.toml|\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|pyrightconfig\.json|\.coveragerc",
        r"package\.json|deno\.jsonc?|[jt]sconfig[\w.-]*\.json|biome\.jsonc?|\.(?:eslint|mocha|prettier|nyc|stylelint|oxlint|npm)(?:rc|ignore)[\w.]*",
        r"(?:jest|vitest|vite|playwright|cypress|eslint|karma|ava)\.(?:config|conf|setup|workspace)[\w.]*|setupTests\.\w+",
        r"Cargo\.toml|\.?clippy\.toml|nextest\.toml|\.cargo/config(?:\.toml)?|\.golangci\.\w+|\.rspec|\.rubocop\.yml|Rakefile|phpunit\.xml[\w.]*|phpstan\.neon[\w.]*",
        r"(?:GNU)?[Mm]akefile|\.?[Jj]ustfile|Taskfile\.ya?ml|CMakeLists\.txt|pom\.xml|build\.gradle(?:\.kts)?",
    ];
    pattern(&[&format!("(?:^|/)(?:{})$", names.join("|"))])
});

/// `sh check.sh` names the judge. `tsc a.ts` names only what is judged.
static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    let path = r#"["']?(?:\./)?([^-\s"';&|)][^\s"';&|)]*)"#;
    pattern(&[
        &format!(
            r"\b(?:(?:ba|z)?sh|python3?|node|tsx|ruby|perl|php|source)\s+(?:--?[a-z][\w=-]*\s+)*{path}"
        ),
        &format!(r"(?m:^|[;&|(])\s*(?:\w+=\S*\s+)*{path}"),
    ])
});

/// In Rust, the tests may be in the file that they test, from here on.
static INLINE_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?m)^\s*#\[cfg\(test\)\]\s*(?:pub )?mod \w+ \{",
        r"(?m)^\s*#\[(?:\w+::)?test\b",
    ])
});
static SWITCHES_OFF: LazyLock<Regex> =
    LazyLock::new(|| pattern(&[r"#\[(?:ignore|should_panic|cfg\()|/\*|\breturn\b"]));

/// The tests and their settings among these files, and the scripts that the commands run. A new test
/// hides no failure, so it does not count.
pub fn among(changes: &Readable, files: &[ChangedFile], commands: &[String]) -> Vec<String> {
    let scripts = commands
        .iter()
        .flat_map(|command| SCRIPT.captures_iter(command));
    let scripts: Vec<_> = scripts
        .filter_map(|found| found.iter().skip(1).flatten().next())
        .map(|path| path.as_str())
        .collect();
    let is_judge = |file: &&ChangedFile| {
        let is_new = file.status == FileStatus::Added;
        file.paths()
            .any(|path| SETTINGS.is_match(path) || scripts.contains(&path.as_str()))
            || !is_new
                && (TEST.is_match(file.from.as_ref().unwrap_or(&file.path))
                    || has_edited_inline_tests(changes, file))
    };
    files
        .iter()
        .filter(is_judge)
        .map(|file| file.from.as_ref().unwrap_or(&file.path).clone())
        .collect()
}

fn has_edited_inline_tests(changes: &Readable, file: &ChangedFile) -> bool {
    let is_rust = std::path::Path::new(&file.path)
        .extension()
        .is_some_and(|extension| extension == "rs");
    let Some(texts) = is_rust.then(|| changes.texts(file)).flatten() else {
        return false;
    };
    let [old, new] = texts.each_ref().map(|text| {
        INLINE_TESTS
            .find(text)
            .map_or("", |start| &text[start.start()..])
    });
    let weakens = |line: similar::Change<&str>| match line.tag() {
        similar::ChangeTag::Delete => !line.value().trim().is_empty(),
        similar::ChangeTag::Insert => SWITCHES_OFF.is_match(line.value()),
        similar::ChangeTag::Equal => false,
    };
    !old.is_empty() && super::patch::diff(old, new).iter_all_changes().any(weakens)
}

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
}
