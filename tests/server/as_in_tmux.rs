//! Everyday commands give the same exit code and the same text as in a new terminal, with zsh as
//! the login shell.
//!
//! nvm is in no package registry, so a stand-in picks Node. `NVM_SCRIPT` names a real `nvm.sh`.

use crate::{environment::with_shell, harness::*};

/// A command, and what is typed after each of its questions.
type Case = (&'static str, &'static [(&'static str, &'static str)]);

const NVM_STAND_IN: &str =
    r"nvm() { export PATH=$NVM_DIR/versions/node/v$(cat .nvmrc)/bin:$PATH; }";
const ZSHRC: &str = r#"PROMPT='%% '; unsetopt prompt_sp
export PAGER=cat GIT_PAGER=cat DIRENV_LOG_FORMAT= NO_UPDATE_NOTIFIER=1 npm_config_update_notifier=false
export PATH=$HOME/bin:$PATH NVM_DIR=$HOME/.nvm GREETING=hello
. $NVM_DIR/nvm.sh --no-use
eval "$(direnv hook zsh)"
"#;

fn home() -> Scratch {
    let nvm = std::env::var("NVM_SCRIPT").map_or(NVM_STAND_IN.into(), |real| {
        std::fs::read_to_string(real).unwrap()
    });
    let scratch = with_shell("zsh")
        .env("LANG", "C.UTF-8")
        .file("home/.zshrc", ZSHRC)
        .file("home/.gitconfig", "[user]\nname = A\nemail = a@example.com")
        .program("home/bin/mine", "echo \"$GREETING from my own bin\"");
    scratch.write("home/.nvm/nvm.sh", nvm);
    scratch
}

/// `setup` is what the person would type first in a new terminal.
fn compare(scratch: Scratch, setup: &str, cases: &[Case]) {
    scratch.shell(
        "cd project; git init -qb main; git add -A; git commit -qm first; echo changed >>notes.txt",
    );
    let server = scratch.start();
    server.set_up(setup);
    for (command, turns) in cases {
        let reset = || server.scratch.shell("git -C project reset -q");
        reset();
        let expected = in_tmux(&server.scratch, setup, command, turns);
        reset();
        let run = server.begin(None, json!({"command": command, "interactive": true}));
        for (question, answer) in *turns {
            server.wait_for_output(&run, question);
            server.send_keys(&run, &answer.replace('\n', "\r"));
        }
        let code = server.wait_for_end(&run)["exitCode"].take();
        let text = server.post("/rpc/run_output", json!({"run_id": run})).ok();
        assert_eq!(
            (words_of(text.text()), code.to_string()),
            expected,
            "{command}"
        );
    }
}

fn in_tmux(
    scratch: &Scratch,
    setup: &str,
    command: &str,
    turns: &[(&str, &str)],
) -> (Vec<String>, String) {
    scratch.write("command", command);
    let terminal = Terminal::open(scratch, "project", &["zsh", "-l"]);
    terminal.type_in(&format!(
        "{setup}\nprecmd() {{ echo \"\\nend:$?:\" }}; echo begin$((1+1)); eval \"$(<../command)\"\n"
    ));
    for (question, answer) in turns {
        terminal.wait_for(question);
        terminal.type_in(answer);
    }
    terminal.wait_for("begin2");
    let shown = wait_for("the end", || {
        Some(
            terminal
                .wait_for("begin2")
                .split_once("begin2\n")?
                .1
                .to_owned(),
        )
        .filter(|rest| rest.contains("\nend:"))
    });
    let (text, end) = shown.split_once("\nend:").unwrap();
    (words_of(text), end.split(':').next().unwrap().into())
}

/// tmux gives a tab as spaces, and a test runner says how long it took.
fn words_of(text: &str) -> Vec<String> {
    let line = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let is_timed = |line: &&str| line.starts_with("Ran ") || line.contains("duration_ms");
    text.trim_end()
        .lines()
        .filter(|line| !is_timed(line))
        .map(line)
        .collect()
}

#[test]
fn in_a_python_project_with_a_venv() {
    let scratch = home()
        .file("project/notes.txt", "one\n")
        .file("project/.gitignore", ".venv\n__pycache__")
        .file("project/test_a.py", "import unittest\nclass A(unittest.TestCase):\n  def test_ok(self): pass\n  def test_sum(self): self.assertEqual(1 + 1, 3)");
    scratch.shell("python3 -m venv --without-pip project/.venv; echo 'x = 7' >$(echo project/.venv/lib/*/site-packages)/installed.py");
    compare(
        scratch,
        ". .venv/bin/activate",
        &[
            ("command -v python; echo $VIRTUAL_ENV", &[]),
            ("python -c 'import installed; print(installed.x)'", &[]),
            ("python -m unittest -v", &[]),
            ("python -m unittest -k ok", &[]),
            ("python -c 'import missing'", &[]),
            (
                "python -c 'print(\"Hi\", input(\"Name? \"))'",
                &[("Name?", "Zoë\n")],
            ),
            (
                "python -c 'import getpass; print(len(getpass.getpass()))'",
                &[("Password:", "hunter2\n")],
            ),
            (
                "python -c 'import time; print(\"waiting\"); time.sleep(300)' 2>/dev/null",
                &[("waiting", "\x03")],
            ),
            ("python -q", &[(">>>", "6 * 7\n"), ("42\n>>>", "\x04")]),
            (
                "python -c 'import shutil; print(shutil.get_terminal_size())'",
                &[],
            ),
            (
                "python -c 'print(\"long \" * 70); print(\"wait\\r完成\")'",
                &[],
            ),
        ],
    );
}

#[test]
fn in_a_node_project_with_nvm() {
    let menu = r"const items = ['red', 'green', 'blue']; let at = 0;
        const draw = () => items.forEach((item, n) => console.log(`\x1b[2K${n === at ? '>' : ' '} ${item}`));
        require('readline').emitKeypressEvents(process.stdin); process.stdin.setRawMode(true); draw();
        process.stdin.on('keypress', (_, key) => {
          if (key.name === 'return') { console.log('\x1b[3A\x1b[J' + items[at]); process.exit(at) }
          at++; process.stdout.write('\x1b[3A'); draw() })";
    let package = json!({"name": "app", "version": "1.0.0", "scripts": {"hi": "echo $GREETING", "fail": "node -e \"process.exit(4)\""}});
    let scratch = home()
        .file("project/notes.txt", "one\n")
        .file("project/package.json", &package.to_string())
        .file("project/menu.js", menu)
        .file(
            "project/a.test.js",
            "require('node:test')('adds', () => {})",
        );
    scratch.shell(r#"version=$(node -v); echo ${version#v} >project/.nvmrc; bin=home/.nvm/versions/node/$version/bin
        mkdir -p $bin; ln -s "$(command -v node)" "$(command -v npm)" $bin"#);
    compare(
        scratch,
        r#". "${NVM_DIR:-$HOME/.nvm}/nvm.sh" --no-use && nvm use"#,
        &[
            ("command -v node; node -v", &[]),
            ("npm run hi", &[]),
            ("npm run fail", &[]),
            ("npm ls", &[]),
            ("node --test --test-reporter dot", &[]),
            (
                "node -e 'console.log({a: [1, \"b\"]}, process.stdout.isTTY); null.x'",
                &[],
            ),
            ("node menu.js", &[("> red", "\x1b[B"), ("> green", "\n")]),
            (
                "node -e 'readline.createInterface(process.stdin, process.stdout).question(\"Name: \", (a) => { console.log(a); process.exit() })'",
                &[("Name:", "ac\x1b[Db\n")],
            ),
            (
                "node -e 'for (const n of [1, 2, 3]) process.stdout.write(`${n}`.repeat(150) + \"\\x1b[2K\\x1b[1A\\x1b[2K\\r\"); console.log(\"done\")'",
                &[],
            ),
        ],
    );
}

#[test]
fn in_a_project_with_direnv() {
    let scratch = home()
        .file("project/notes.txt", "one\n")
        .file("project/.envrc", "PATH_add tools; export STAGE=dev")
        .program(
            "project/tools/deploy",
            "printf 'Deploy to %s? [y/N] ' $STAGE; read a; [ \"$a\" = y ]",
        )
        .file(
            "project/Makefile",
            "all:\n\t@echo $$STAGE\nbroken:\n\tcc -c broken.c",
        )
        .file("project/broken.c", "int main() {\n\treturn x;\n}\n");
    scratch.shell("direnv allow project");
    compare(
        scratch,
        "",
        &[
            ("echo $STAGE; mine", &[]),
            ("deploy", &[("[y/N]", "y\n")]),
            ("deploy", &[("[y/N]", "\n")]),
            ("make", &[]),
            ("make broken", &[]),
            ("git status", &[]),
            ("git diff", &[]),
            ("git log --oneline --graph --stat", &[]),
            (
                "git add -p && git status --short",
                &[("Stage this hunk", "y\n")],
            ),
            ("ls; ls nothing", &[]),
            ("grep -rn --color=auto return broken.c | sort", &[]),
            ("rm -i notes.txt", &[("remove", "n\n")]),
        ],
    );
}
