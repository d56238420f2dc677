//! Which changes bear on how the code is judged, and not only on the code.

use std::{path::Path, sync::LazyLock};

use regex::Regex;

use super::patch::Readable;
use crate::model::changed::{ChangedFile, FileStatus};

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?i:(?:^|/)(?:__)?(?:tests?|testing|specs?|e2e|end2end|testdata|test[-_]\w+|\w+[-_.]tests?|fixtures?|snapshots?|mocks?|golden|t)(?:__)?/)",
        r"(?i:(?:^|[/_.-])(?:tests?|specs?|cy|test-d)(?:[_.-][^/]*)?$)",
        r"(?:^|/)(?:check|lint|verify|ci)[\w-]*\.(?:ba)?sh$|^(?:check|lint|verify)\.(?:py|[cm]?js|rb)$",
        r"(?:^|/)(?:scripts?|tools|bin)/(?:[\w-]*[_-])?(?:check|lint|verify|ci)[\w.-]*$",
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
    let scripts: Vec<_> = commands
        .iter()
        .flat_map(|command| scripts_in(command))
        .collect();
    // The command may change its folder first.
    let is_script = |path: &str| {
        scripts
            .iter()
            .any(|script| !script.is_empty() && Path::new(path).ends_with(script))
    };
    let is_judge = |file: &&ChangedFile| {
        let is_new = file.status == FileStatus::Added;
        file.paths()
            .any(|path| SETTINGS.is_match(path) || is_script(path))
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

/// `sh run.sh` and `./run` name the judge. `tsc ./a.ts` and `shellcheck a.sh` name what is judged.
fn scripts_in(command: &str) -> impl Iterator<Item = &str> {
    let steps = command.split(['\n', ';', '&', '|']);
    let running = steps.filter(|step| {
        !["shellcheck", "shfmt", "sh -n "]
            .iter()
            .any(|lint| step.contains(lint))
    });
    running.flat_map(|step| {
        let words = step
            .split([' ', '\t', '"', '\'', '(', ')'])
            .filter(|word| !word.is_empty() && !word.contains('='));
        words.enumerate().filter_map(|(index, word)| {
            let extension = Path::new(word).extension();
            let is_shell =
                extension.is_some_and(|extension| extension == "sh" || extension == "bash");
            let is_run =
                index == 0 && word.contains('/') || word.starts_with("./") && extension.is_none();
            let path = word
                .split_once('/')
                .filter(|(start, _)| start.starts_with('$') || *start == ".")
                .map_or(word, |(_, rest)| rest);
            (is_shell || is_run).then_some(path)
        })
    })
}

fn has_edited_inline_tests(changes: &Readable, file: &ChangedFile) -> bool {
    let is_rust = Path::new(&file.path)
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

#[cfg(test)]
mod tests {
    use super::*;

    fn is_judge(path: &str, status: FileStatus, command: &str) -> bool {
        let file = ChangedFile {
            path: path.into(),
            status,
            added: 1,
            removed: 1,
            from: None,
            no_diff: None,
            not_kept: false,
            reverted: false,
        };
        !among(
            &Readable {
                paths: &[],
                bytes: &|_, _| None,
            },
            &[file],
            &[command.into()],
        )
        .is_empty()
    }

    #[test]
    fn tests_settings_and_scripts_are_told_from_the_code() {
        let judges = "tests/a.py src/a.test.ts a_test.go pkg/test_a.py spec/a.rb src/__snapshots__/a.snap src/CartTest.java \
            web/package.json .eslintrc.json vitest.config.ts Makefile scripts/check.sh scripts/run-lint.py web/all.sh";
        let code = "src/cart.js src/latest.py contest/a.py src/checkout.ts src/specific.rs src/check.py README.md src/npm";
        let command = "cd web && CI=1 sh -e all.sh; node --check src/cart.js; npm test";
        for (paths, expected) in [(judges, true), (code, false)] {
            for path in paths.split(' ') {
                assert_eq!(
                    is_judge(path, FileStatus::Modified, command),
                    expected,
                    "{path}"
                );
            }
        }
        for command in [
            "timeout 60 /bin/bash -euo pipefail run.sh",
            "time ./run.sh",
            "bash \"$PWD/run.sh\"",
        ] {
            assert!(
                is_judge("run.sh", FileStatus::Modified, command),
                "{command}"
            );
        }
        assert!(is_judge("x.py", FileStatus::Modified, "A=1 ./x.py"));
        assert!(!is_judge(
            "run.sh",
            FileStatus::Modified,
            "shellcheck run.sh; pytest ./"
        ));
        assert!(!is_judge("tests/a.py", FileStatus::Added, ""));
        assert!(is_judge("tests/conftest.py", FileStatus::Added, ""));
    }
}
