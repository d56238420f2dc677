use std::fs;

use tempfile::TempDir;

use super::find;

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().expect("a temporary folder");
    // The `.git` keeps lock files above the temporary folder out of it.
    for (name, text) in files.iter().chain(&[(".git", "")]) {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().expect("a parent")).expect("a folder");
        fs::write(path, text).expect("a file");
    }
    folder
}

fn commands(files: &[(&str, &str)]) -> Vec<String> {
    let (suggestions, problems) = find(project(files).path());
    assert_eq!(problems, [""; 0]);
    suggestions
        .into_iter()
        .map(|suggestion| suggestion.command)
        .collect()
}

const ONE_SCRIPT: &str = r#"{"scripts": {"test": "jest"}}"#;

#[test]
fn scripts_come_by_usefulness_without_hooks() {
    let manifest = r#"{"scripts": {
        "it's; odd": "x", "dev": "vite", "build:docs": "x", "lint": "x", "prebuild": "x", "build": "x",
        "postinstall": "x", "prepare": "x", "--help": "x", "a\nb": "x", "//": "a comment", "number": 1,
        "test": "echo \"Error: no test specified\" && exit 1"
    }}"#;
    assert_eq!(
        commands(&[("package.json", manifest)]),
        [
            "npm run build",
            "npm run lint",
            "npm run dev",
            "npm run build:docs",
            r#"npm run "it's; odd""#
        ]
    );
}

#[test]
fn the_package_manager_is_the_projects() {
    assert_eq!(
        commands(&[("package.json", ONE_SCRIPT), ("bun.lock", "")]),
        ["bun run test"]
    );
    let declared = r#"{"packageManager": "yarn@4.1.0", "scripts": {"test": "jest"}}"#;
    assert_eq!(
        commands(&[("package.json", declared), ("package-lock.json", "")]),
        ["yarn run test"]
    );
    assert_eq!(
        commands(&[("package.json", &declared.replace("yarn", "rm -r"))]),
        ["npm run test"]
    );

    let workspace = project(&[
        ("pnpm-lock.yaml", ""),
        ("apps/web/package.json", ONE_SCRIPT),
    ]);
    assert_eq!(
        find(&workspace.path().join("apps/web")).0[0].command,
        "pnpm run test"
    );
}

#[test]
fn each_script_gets_the_fields_it_needs() {
    for (name, script, long_running, terminal) in [
        ("test", "tsc && vitest run", false, true),
        ("test", "vitest", false, false),
        ("test", "jest --watchAll=false", false, true),
        ("unit", "jest --watch", true, false),
        ("types", "tsc -p . -w", true, false),
        ("dev", "node server.js", true, false),
        ("site", "vite --port 80", true, false),
        ("build:dev", "vite build", false, true),
        ("dev-setup", "./setup", false, false),
    ] {
        let manifest = format!(r#"{{"scripts": {{"{name}": "{script}"}}}}"#);
        let found = find(project(&[("package.json", &manifest)]).path())
            .0
            .remove(0);
        assert_eq!(
            (found.long_running, found.terminal),
            (long_running, terminal),
            "{name}: {script}"
        );
        assert_eq!(found.interactive, long_running);
        assert_eq!(
            found.timeout_ms,
            (!long_running && !found.no_timeout).then_some(300_000)
        );
        assert_eq!(found.detail.as_deref(), Some(script));
    }
}

#[test]
fn recipes_that_need_nothing_are_offered() {
    let justfile = "\
set shell := ['bash', '-c']
url := 'http://localhost'
default:
    @just --list
@test *args: build
    cargo test {{args}}
build mode='a:b':
    echo not: a recipe
deploy host:
_helper:
[private]
hidden:
[confirm('Sure?')]
wipe:
";
    assert_eq!(
        commands(&[("justfile", justfile)]),
        ["just test", "just build"]
    );
}

#[test]
fn make_targets_that_are_commands_are_offered() {
    let makefile = "\
CC := gcc
URL = http://localhost
.PHONY: test \\
  docs/html
define HELP
usage: make
endef
%.o: %.c
main.o $(OUT): main.c
test: FLAGS = -g
lint test: all # a=b
\t@echo step: one
docs/html:
";
    assert_eq!(
        commands(&[("Makefile", makefile)]),
        ["make test", "make lint", "make docs/html"]
    );
}

#[test]
fn cargo_runs_only_a_package_with_one_program() {
    let package = (
        "Cargo.toml",
        "[package]\nname = 'a'\n[workspace]\nmembers = ['b']",
    );
    assert_eq!(commands(&[package])[0], "cargo test --workspace");
    let runs = |files: &[(&str, &str)]| commands(files).contains(&"cargo run".to_owned());
    assert!(runs(&[package, ("src/main.rs", "")]));
    assert!(!runs(&[package]));
    assert!(!runs(&[
        package,
        ("src/main.rs", ""),
        ("src/bin/other.rs", "")
    ]));
}

#[test]
fn python_tools_run_in_the_projects_environment() {
    let manifest = (
        "pyproject.toml",
        "[dependency-groups]\ndev = ['pytest>=8']\n[tool.ruff]",
    );
    assert_eq!(
        commands(&[manifest, ("uv.lock", "")]),
        ["uv run pytest", "uv run ruff check", "uv run ruff format"]
    );
    assert_eq!(
        commands(&[manifest, (".venv/bin/python", "")])[0],
        ".venv/bin/python -m pytest"
    );
    let poetry =
        "[tool.poetry.group.dev.dependencies]\nmypy = '*'\n[tool.poe.tasks]\ntest = 'pytest'";
    assert_eq!(
        commands(&[("pyproject.toml", poetry)]),
        ["poetry run poe test", "poetry run mypy ."]
    );
}

#[test]
fn editor_tasks_are_translated_or_skipped() {
    let tasks = r#"{ // with comments
        "tasks": [
            {"label": "a", "type": "shell", "command": "cc", "args": ["*.c", "my file"],
             "options": {"cwd": "${workspaceFolder}/src", "env": {"MODE": "a b"}}},
            {"label": "b", "type": "process", "command": "x", "args": ["$y"], "hide": true},
            {"label": "c", "type": "shell", "command": "z", "dependsOn": "b"},
            {"label": "open file", "type": "shell", "command": "cat ${file}"},
            {"label": "cycle", "dependsOn": ["cycle"]},
            {"label": "extension", "type": "gulp", "task": "x"},
            {"type": "npm", "script": "test"},
        ],
    }"#;
    assert_eq!(
        commands(&[(".vscode/tasks.json", tasks), ("package.json", ONE_SCRIPT)]),
        [
            "npm run test",
            "export MODE='a b' && cd ./src && cc *.c 'my file'",
            "(x '$y') && (z)"
        ]
    );
}

#[test]
fn a_broken_file_hides_no_other_and_names_stay_distinct() {
    let folder = project(&[
        ("package.json", "{"),
        ("Cargo.toml", "[package"),
        ("justfile/is-a-folder", ""),
        ("Makefile", "test:"),
        ("go.mod", "module a"),
    ]);
    let (suggestions, problems) = find(folder.path());
    assert_eq!(
        [&suggestions[0].name, &suggestions[1].name],
        ["test", "test (go.mod)"]
    );
    assert_eq!(problems.len(), 3);
    assert!(
        problems[1].starts_with("package.json could not be read: "),
        "{problems:?}"
    );
}

#[test]
fn a_crowded_file_keeps_its_most_useful() {
    let makefile = (0..500)
        .map(|number| format!("job{number}:\n"))
        .collect::<Vec<_>>()
        .concat()
        + "test:";
    let found = commands(&[("Makefile", &makefile)]);
    assert_eq!((found.len(), found[0].as_str()), (30, "make test"));
}

fn asking_first(files: &[(&str, &str)]) -> Vec<String> {
    let mut names: Vec<_> = find(project(files).path())
        .0
        .into_iter()
        .filter(|found| found.confirm)
        .map(|found| found.name)
        .collect();
    names.sort();
    names
}

#[test]
fn what_publishes_pushes_deploys_or_destroys_asks_first() {
    let manifest = r#"{"scripts": {
        "release": "node x.js", "docs": "gh-pages -d dist", "db:reset": "node y.js", "bump": "npm version patch && git push",
        "all": "npm run build && npm run docs", "bundle": "tsc", "postbundle": "npm publish", "infra": "terraform -chdir=x apply",
        "build": "cargo build --release", "build:release": "vite build --mode release", "clean": "rm -rf dist",
        "test:upload": "jest", "help": "echo run deploy to ship", "dev": "vite"
    }}"#;
    assert_eq!(
        asking_first(&[("package.json", manifest)]),
        [
            "all", "bump", "bundle", "db:reset", "docs", "infra", "release"
        ]
    );
    let makefile = "publish:\n\t./x\nimage:\n\tdocker push x\nci: test image\ntest:\n\tgo test\nfresh:\n\t$(MAKE) ci\n";
    assert_eq!(
        asking_first(&[("Makefile", makefile)]),
        ["ci", "fresh", "image", "publish"]
    );
    assert_eq!(
        asking_first(&[("justfile", "up:\n  fly deploy\ngo: lint up\nlint:\n  x\n")]),
        ["go", "up"]
    );
}

#[test]
fn a_drastic_step_is_found_however_it_is_reached_and_a_path_is_not_one() {
    let manifest = r#"{"scripts": {
        "pub:npm": "sh -c 'npm publish'", "a": "run-s build pub:*", "b": "concurrently \"npm run pub:npm\"",
        "c": "npm version patch", "postversion": "git push", "build:deploy": "node x.js", "d": "serverless remove",
        "e": "eslint src deploy", "f": "go test ./pkg/push", "g": "vercel dev", "h": "npm publish --dry-run"
    }}"#;
    assert_eq!(
        asking_first(&[("package.json", manifest)]),
        ["a", "b", "build:deploy", "c", "d", "pub:npm"]
    );
    let makefile = "a:\n\t$(KUBECTL) apply -f x\nb:\nifdef CI\n\ttwine upload x\nendif\nc: ; git push\n\
                    d: e\ne:\n\tshellcheck deploy.sh\nd:\n\tgit push\n";
    assert_eq!(
        asking_first(&[("Makefile", makefile)]),
        ["a", "b", "c", "d"]
    );
}

#[test]
fn tests_checks_and_builds_verify_unless_they_rewrite_sources_or_need_a_person() {
    let manifest = r#"{"scripts": {
        "test": "jest", "build": "tsc", "typecheck": "tsc --noEmit", "lint:ci": "prettier --check . && black --check .",
        "lint": "eslint . --fix", "check": "npm run lint", "lint:css": "prettier -w .", "test:snap": "jest -u",
        "test:ui": "vitest --ui", "test:all": "npm run watch", "watch": "jest --watch", "format": "prettier .",
        "build:site": "x && npm publish", "test:tidy": "x", "pretest:tidy": "cargo fmt",
        "lint:vue": "vue-cli-service lint", "test:ng": "ng test", "test:once": "ng test --watch=false",
        "lint:py": "$(RUFF) format .", "check:all": "concurrently npm:lint"
    }}"#;
    let (suggestions, _) = find(project(&[("package.json", manifest)]).path());
    let verifying = suggestions.iter().filter(|suggestion| suggestion.verify);
    let names: Vec<_> = verifying.map(|suggestion| &suggestion.name).collect();
    assert_eq!(
        names,
        ["test", "build", "typecheck", "test:once", "lint:ci"]
    );
    let ruff = commands(&[("pyproject.toml", "[tool.ruff]\nfix = true")]);
    assert_eq!(ruff[0], "python3 -m ruff check --no-fix");
}
