//! What the well-known tools and words in a script give away about it.

use std::sync::LazyLock;

use regex::Regex;

/// Scripts that run until they are stopped.
pub static NEVER_ENDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"--watch(?:All)?(?:=true)?(?:\s|$)",
        r"\b(?:tsc|rollup|webpack|babel|mocha|sass|tailwindcss|postcss)\s(?:.*\s)?-c?w(?:\s|$)",
        r"(?:^|[\s/])(?:nodemon|watchexec|http-server|live-server|webpack-dev-server|uvicorn|runserver|http\.server)(?:\s|$)",
        r"\b(?:next|nuxt|astro|vite|vitest|vitepress|webpack|ng|cargo|leptos|trunk|tsx|mkdocs|storybook) (?:dev|serve|watch|preview)(?:\s|$)",
        r"(?:^|&& )vite(?:$| -)",
    ])
});

/// Tools that only gain colour on a terminal. Others may start to watch, page or ask.
pub static ONLY_GAINS_COLOUR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"^cargo (?:test|build|check|clippy|fmt)\b",
        r"^(?:(?:uv|poetry|pdm) run |\S*python3? -m )?(?:pytest|ruff|mypy|black)(?:\s|$)",
        r"^(?:tsc|eslint|prettier|biome|mocha|jest|vitest run|vite build)(?:\s|$)",
    ])
});

/// Steps that rewrite sources, unless they are told only to check. These four take lower case.
pub static REWRITES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"\s--(?:fix|write|apply|in-place|bless|accept|update|updatesnapshot|update-snapshots?|snapshot-update|unsafe-fixes)(?:[\s=-]|$)",
        r"\b(?:prettier|gofmt|goimports|gofumpt|shfmt)\s(?:.*\s)?-\w*w\w*(?:\s|$)|\b(?:jest|vitest|ava|playwright)\s(?:.*\s)?-u(?:\s|$)",
        r"\bvue-cli-service lint\b",
        r"\b(?:sed|clang-format|autopep8|yapf)\s(?:.*\s)?-i|\brubocop\s(?:.*\s)?(?:-a\b|--auto)",
        r"(?:^|[\s/])(?:black|isort|rustfmt|pyupgrade|pre-commit|prek|lint-staged|(?:ruff|dprint|deno|cargo|go|terraform|dotnet)(?: \+\S+)? (?:format|fmt|fix)|go mod tidy|go generate)(?:\s|$)",
    ])
});
pub static ONLY_CHECKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[r"\s--?(?:check|check-only|no-fix|diff|dry-run|verify-no-changes)(?:\s|$)"])
});

/// Steps that watch, or open a window, unless they are told to run once.
pub static MAY_WAIT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"\b(?:(?:ng|react-scripts|craco) test|karma start|cypress open)\b",
        r"\bvite build\s(?:.*\s)?-w\b|\s--ui\b",
    ])
});
pub static RUNS_ONCE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[r"--(?:watch(?:all)?[= ]false|no-watch|single-run)\b|\bci=(?:true|1)"])
});

/// Words in a task's name that say that it rewrites sources, or waits for a person.
pub const UNSAFE_WORDS: [&str; 14] = [
    "fix",
    "write",
    "update",
    "bless",
    "accept",
    "ui",
    "debug",
    "open",
    "headed",
    "interactive",
    "install",
    "clean",
    "generate",
    "gen",
];

/// Words in a task's name that say that it does something that is hard to take back.
pub const DRASTIC_WORDS: [&str; 22] = [
    "release",
    "publish",
    "unpublish",
    "push",
    "deploy",
    "undeploy",
    "ship",
    "upload",
    "promote",
    "rollback",
    "destroy",
    "teardown",
    "drop",
    "purge",
    "prune",
    "wipe",
    "nuke",
    "reset",
    "delete",
    "truncate",
    "uninstall",
    "yank",
];

/// Steps that publish, push, deploy or destroy. To remove a build's own output is none of those.
pub static IS_DRASTIC: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"(?:^|[\s/:])(?:publish|unpublish|push|deploy|gh-deploy|destroy|upload|yank)(?:\.\w+|:\S+)?(?:\s|$)",
        r"\b(?:serverless|sls)\s+remove\b",
        r"(?:^|/)release\.\w+(?:\s|$)|\b(?:gh|cargo|run|yarn|pnpm|make|just)\s+release(?:\s|$)",
        r"(?:^|[\s/}\)])(?:semantic-release|release-it|goreleaser|np|gh-pages|vercel|ansible-playbook|dropdb|scp)(?:\s|$)",
        r"\b(?i:terraform|tofu|kubectl|helm|pulumi)[)}]?\s(?:.*\s)?(?:apply|delete|install|upgrade|uninstall|rollback|up)(?:\s|$)",
        r"\bgit\s(?:.*\s)?(?:clean|reset\s+--hard|branch\s+-D)(?:\s|$)",
        r"\b(?:aws\s+s3|gsutil)\s(?:.*\s)?(?:sync|rsync|cp|rm|rb)\s|\brsync\s.*\s[\w@.$(){}-]+:",
        r"\b(?:docker|podman)[\s-].*(?:\sprune|\svolume\s+rm|\sdown\s(?:.*\s)?(?:-v|--volumes)|\s--push)(?:\s|$)",
        r"\b(?:db|database|migrate|schema)[\s:](?:drop|reset|wipe|fresh)\b|(?i:\bdrop\s+(?:database|table|schema)\b)",
    ])
});

/// Steps that do none of that, whatever their arguments are called.
pub static IS_HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&[
        r"^(?:echo|printf|cd|eslint|prettier|shellcheck|ruff|mypy|pytest|jest|tsc)\s",
        r"^(?:go (?:test|vet|build)|helm (?:lint|template)|vercel dev|goreleaser (?:build|check))\b",
        r"\s--dry-run(?:\s|$)",
    ])
});

fn pattern(alternatives: &[&str]) -> Regex {
    Regex::new(&alternatives.join("|")).expect("the pattern is valid")
}
