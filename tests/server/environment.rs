//! A command gets what a new terminal of the user's own shell would give it.

use crate::harness::*;

/// Each shell, the file that only its interactive form reads, and what goes at the top of that.
const SHELLS: [(&str, &str, &str); 3] = [
    (
        "bash",
        "home/.bashrc",
        "case $- in *i*) ;; *) return ;; esac\n",
    ),
    ("zsh", "home/.zshrc", ""),
    (
        "fish",
        "home/.config/fish/config.fish",
        "status is-interactive; or return\n",
    ),
];

pub fn with_shell(shell: &str) -> Scratch {
    let scratch = Scratch::new();
    let program = scratch.shell(&format!("command -v {shell}"));
    scratch.env("SHELL", program.trim())
}

#[test]
fn the_exports_of_the_interactive_shell_lie_over_the_bash_login() {
    for (shell, file, guard) in SHELLS {
        let own = "echo Welcome; export PATH=\"$HOME/own:$PATH\" BOTH=own OWN_TOKEN=hush-hush\nulimit -n 777";
        let server = with_shell(shell)
            .file(
                "home/.profile",
                "export BOTH=login LOGIN=1; greet() { echo hi; }",
            )
            .file(file, &[guard, own].concat())
            .program("home/own/tool", "echo own")
            .program("bin/tool", "echo server")
            .start();
        let run = server.run("tool; greet; echo $BOTH $LOGIN [$OWN_TOKEN$TMUX$STY$TERM] $(ulimit -n); cat ~/.*rc ~/.config/*/*.fish >&2");
        run.has(json!({"stdout": "own\nhi\nown 1 [dumb] 777\n", "notices": null}));
        assert_lacks(&server.digest(run["runId"].text()), "hush-hush");
        server
            .scratch
            .write(file, [guard, "export BOTH=edited"].concat());
        server.run("echo $BOTH").has(json!({"stdout": "edited\n"}));
    }
}

#[test]
fn a_file_that_starts_tmux_or_asks_neither_hangs_nor_gets_an_answer() {
    for (shell, file, _) in &SHELLS[..2] {
        let own =
            "[ -z \"$TMUX\" ] && exec tmux\nread a; read b </dev/tty; export AFTER=\"[$a$b]\"";
        let server = with_shell(shell).file(file, own).start();
        at_once(|| server.run("echo $AFTER")).has(json!({"stdout": "[]\n", "notices": null}));
        server.wait_until_alone();

        let server = with_shell(shell)
            .file(file, "export B=2\nexec tmux\nexport C=3")
            .file("home/.profile", "export A=1; exec sh")
            .start();
        at_once(|| server.run("echo $A$B$C")).has(json!({"stdout": "123\n", "notices": null}));
        server.wait_until_alone();
    }
}

#[test]
fn a_shell_that_bash_hands_over_to_gives_its_exports() {
    for (shell, file, export) in [
        ("zsh", "home/.zshrc", "export B="),
        ("fish", "home/.config/fish/config.fish", "set -x B "),
    ] {
        let server = with_shell("bash")
            .file("home/.bashrc", &format!("export A=1\nexec {shell} -l"))
            .file(file, &format!("{export}2"))
            .start();
        server
            .run("echo $A$B")
            .has(json!({"stdout": "12\n", "notices": null}));
        server.scratch.write(file, format!("{export}33"));
        server.run("echo $A$B").has(json!({"stdout": "133\n"}));
    }
}

#[test]
fn an_ssh_agent_before_an_exec_is_not_started_again_and_again() {
    let own = "eval \"$(ssh-agent -a ~/agent-$$)\"\nexec tmux\n";
    let server = with_shell("zsh").file("home/.zshrc", own).start();
    let counts = [1, 22, 333].map(|edit| {
        server
            .scratch
            .write("home/.zshrc", format!("{own}export EDIT={edit}"));
        server
            .run("ssh-add -l")
            .has(json!({"stdout": "The agent has no identities.\n"}));
        server
            .scratch
            .shell("sleep .2; pgrep -f \"ssh-agent -a $HOME\"")
    });
    counts[2]
        .lines()
        .for_each(|pid| signal(pid.parse().unwrap(), Signal::TERM));
    assert_eq!(counts[0], counts[2]);
}

#[test]
fn a_capture_leaves_the_history_alone_and_runs_no_logout_file() {
    for (shell, file, _) in &SHELLS[..2] {
        let history = "ls\n".repeat(3000);
        let server = with_shell(shell)
            .file(
                file,
                "HISTFILE=~/.bash_history HISTSIZE=9999 HISTFILESIZE=9999 SAVEHIST=9999",
            )
            .file("home/.bash_history", &history)
            .file("home/.bash_logout", "touch ~/left")
            .file("home/.zlogout", "touch ~/left")
            .start();
        server.run("ls ~").has(json!({"stdout": ""}));
        assert!(server.scratch.read("home/.bash_history") == history);
    }
}

#[test]
fn what_a_file_starts_each_time_is_left_running_once_and_commands_find_it() {
    let own = "eval \"$(ssh-agent -a ~/agent-$$)\"; (sleep 300 &)\n";
    let server = with_shell("zsh").file("home/.zshrc", own).start();
    let mut agents = Vec::new();
    for edit in 0..4 {
        server
            .scratch
            .write("home/.zshrc", format!("{own}export EDIT={edit}"));
        let run = server.run("echo $EDIT; ssh-add -l; echo $SSH_AGENT_PID >&2");
        run.has(json!({"stdout": format!("{edit}\nThe agent has no identities.\n")}));
        agents.push(run["stderr"].text().trim().parse().unwrap());
    }
    let agents_left = server
        .scratch
        .shell("sleep .2; pgrep -cf \"ssh-agent -a $HOME\"");
    signal(agents[0], Signal::TERM);
    assert_eq!(agents_left, "1\n");
    assert_eq!(
        server
            .others()
            .iter()
            .filter(|other| other.starts_with("sleep"))
            .count(),
        1,
        "{:?}",
        server.others()
    );
    assert_eq!(agents, [agents[0]; 4]);
}

#[test]
fn a_desktop_sessions_variables_pass_and_a_proxys_password_does_not() {
    let passed = [
        "SSH_AUTH_SOCK",
        "DISPLAY",
        "WAYLAND_DISPLAY",
        "DBUS_SESSION_BUS_ADDRESS",
        "XDG_RUNTIME_DIR",
        "TMPDIR",
        "https_proxy",
        "NO_PROXY",
        "SSL_CERT_FILE",
    ];
    let scratch = passed.iter().fold(Scratch::new(), |scratch, name| {
        scratch.env(name, "{root}/home")
    });
    let server = scratch
        .env("HTTP_PROXY", "http://me:hush@proxy")
        .env("XDG_ACTIVATION_TOKEN", "hush")
        .start();
    let run = server.run("env");
    passed
        .iter()
        .for_each(|name| assert_contains(run["stdout"].text(), &format!("{name}=/")));
    assert_lacks(run["stdout"].text(), "hush");
    let environment = server
        .get(format!("projects/{}/environment", server.project()))
        .ok();
    assert_eq!(
        environment["withheld"],
        json!(["HTTP_PROXY", "XDG_ACTIVATION_TOKEN"])
    );
}

#[test]
fn what_only_sounds_secret_reaches_the_command() {
    let profile = "export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=user.name GIT_CONFIG_VALUE_0=Me\n\
                   export GOOGLE_APPLICATION_CREDENTIALS=/keys/app.json SSH_KEY=$HOME AWS_SECRET_ACCESS_KEY=/hush";
    let server = Scratch::new().file("home/.profile", profile).start();
    server
        .run("git config user.name; echo $GOOGLE_APPLICATION_CREDENTIALS ${SSH_KEY##*/} $AWS_SECRET_ACCESS_KEY")
        .has(json!({"stdout": "Me\n/keys/app.json home\n"}));
}

#[test]
fn an_exported_function_and_a_limit_reach_scripts_and_make() {
    let server = Scratch::new()
        .file(
            "home/.profile",
            "module() { echo loaded $1; }; export -f module; ulimit -S -n 555; export CDPATH=/c",
        )
        .program("project/build.sh", "")
        .file(
            "project/build.sh",
            "#!/bin/bash\nmodule script; echo $CDPATH $(ulimit -n)",
        )
        .file("project/Makefile", "SHELL=/bin/bash\nall:\n\t@module make")
        .start();
    server.run("make").has(json!({"stdout": "loaded make\n"}));
    let on_terminal = server.begin(None, json!({"command": "./build.sh", "interactive": true}));
    for run in [server.run("./build.sh"), server.wait_for_end(&on_terminal)] {
        run.has(json!({"stdout": "loaded script\n/c 555\n"}));
    }
}

#[test]
fn a_change_to_a_file_or_folder_that_the_profile_names_is_seen_by_the_next_run() {
    for (shell, file) in [("sh", "home/.profile"), ("zsh", "home/.zshrc")] {
        let own = "export T=$(cat ~/.target)\nfor file in \"$HOME\"/.rc.d/*; do . \"$file\"; done\necho x >>~/loads";
        let server = with_shell(shell)
            .file(file, own)
            .file("home/.target", "1")
            .file("home/.rc.d/a", "")
            .start();
        for (file, text, expected) in [
            ("home/.target", "2", "2\n"),
            ("home/.rc.d/b", "export N=$(cat ${NOWHERE:-$HOME}/n)", "2\n"),
            ("home/n", "3", "2 3\n"),
        ] {
            server.run("true");
            server.scratch.write(file, text);
            server.run("echo $T $N").has(json!({"stdout": expected}));
        }
        let loads = server.scratch.read("home/loads");
        server.run("touch ~/other new; echo ls >>~/.zsh_history");
        server.run("true");
        assert_eq!(server.scratch.read("home/loads"), loads);
    }
}

#[test]
fn a_profile_that_fails_later_leaves_its_last_state_in_use_and_the_digest_says_so() {
    let server = Scratch::new().file("home/.profile", "export A=1").start();
    server.run("true");
    server.scratch.write("home/.profile", "sleep 300");
    let run = server.run("echo $A");
    run.has(json!({"stdout": "1\n"}));
    assert_contains(&server.digest(run["runId"].text()), "did not finish in 8 s");
}
