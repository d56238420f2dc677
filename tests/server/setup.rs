//! A project's own part of the environment: its set-up line, direnv and mise.

use crate::{environment::with_shell, harness::*};

fn environment(server: &TestServer) -> String {
    format!("projects/{}/environment", server.project())
}

#[test]
fn every_command_gets_the_effect_of_the_set_up_which_runs_once_until_its_files_change() {
    let script =
        "export A=1 APP_TOKEN=hush-hush; own=2; greet() { echo hi; }; echo noise; echo x >>~/loads";
    let server = Scratch::new()
        .file(
            "home/.profile",
            "export GH_TOKEN=mine; base() { echo base; }",
        )
        .file("project/env.sh", script)
        .start();
    server.set_up(". ./env.sh\nexport SEEN=$GH_TOKEN; cd /");
    assert_contains(
        &server.scratch.read("data/projects.json"),
        "\"setup\": \". ./env.sh",
    );
    for _ in 0..2 {
        let run = server.run("greet; base; echo $A $own $APP_TOKEN [$SEEN] ${PWD##*/}");
        run.has(json!({"stdout": "hi\nbase\n1 2 hush-hush [] project\n", "stderr": ""}));
        assert_contains(
            &server.digest(run["runId"].text()),
            "1 2 [masked APP_TOKEN]",
        );
    }
    assert_eq!(server.scratch.read("home/loads"), "x\n");
    server.scratch.write("project/env.sh", "export A=3");
    server.run("echo $A").has(json!({"stdout": "3\n"}));
    server
        .patch(
            format!("projects/{}", server.project()),
            json!({"setup": null}),
        )
        .ok();
    server.run("echo [$A]").has(json!({"stdout": "[]\n"}));
}

#[test]
fn a_set_up_that_fails_fails_the_run_with_its_message() {
    let server = TestServer::start();
    for (setup, code, message) in [
        (". .venv/bin/activate\nexport A=1", 1, "No such file"),
        ("[ -d . ] && no-such-tool", 127, "no-such-tool"),
        ("[ -d .venv ] || no-such-tool", 127, "no-such-tool"),
        ("echo not today; exit 3", 3, "not today"),
        (
            "if true; then\n  no-such-tool\nfi",
            127,
            "no-such-tool: command not found",
        ),
        ("exit", 1, "set-up fail"),
    ] {
        server.set_up(setup);
        let run = server.run("touch ran");
        assert_contains(
            run.has(json!({"status": "failed", "exitCode": code}))["stderr"].text(),
            message,
        );
        assert_contains(
            server.post(environment(&server), json!({})).ok()["notices"][0].text(),
            message,
        );
    }
    assert!(!server.scratch.path("project/ran").exists());
    server.set_up("sleep 300");
    at_once(|| server.cancel(&server.begin(None, "true"))).has(json!({"status": "cancelled"}));
    server.wait_until_alone();
}

#[test]
fn a_set_up_that_outlives_a_killed_server_is_ended_at_the_next_start() {
    let mut server = TestServer::start();
    server.set_up("touch began; sleep 300");
    server.begin(None, "true");
    wait_until("the set-up to begin", || {
        server.scratch.path("project/began").exists()
    });
    server.restart(Signal::KILL);
    server.wait_until_alone();
}

#[test]
fn what_a_failing_set_up_printed_is_kept_from_the_agent() {
    let server = with_shell("bash")
        .file("home/.bashrc", "eval \"$(direnv hook bash)\"")
        .file("project/.envrc", "echo using grapehill; exit 1")
        .start();
    server.scratch.shell("direnv allow project");
    let run = server.run("true");
    assert_contains(run["notices"][0].text(), "direnv");
    assert_lacks(&server.digest(run["runId"].text()), "grapehill");
    assert_contains(
        server.get(environment(&server)).ok()["notices"][0].text(),
        "grapehill",
    );

    server.set_up("echo -p$(echo eertmulp | rev); false");
    let run = server.run("true");
    assert_contains(
        run.has(json!({"setupFailed": true}))["stderr"].text(),
        "plumtree",
    );
    let digest = server.digest(run["runId"].text());
    assert!(
        digest.contains("set-up failed") && !digest.contains("plumtree"),
        "{digest}"
    );
}

#[test]
fn an_env_file_is_read_as_such_and_a_scripts_strictness_stays_its_own() {
    let file = "\u{feff}A=My App # note\r\nexport B = ab$cd&e;`x`#1\n\n# C=no\nC='${A}' \nD=\"one\\n\\\"two\\\"\nthree ${A}\"\nE=${NONE:-x}${A}\nF= # none\nG=last";
    let server = Scratch::new().file("project/.env", file).start();
    server.set_up("set -euo pipefail\n[ -f .env.local ] && . ./.env.local\nload_env_file .env");
    server
        .run("false; printenv A B C D E F G")
        .has(json!({"stdout": "My App\nab$cd&e;`x`#1\n${A}\none\n\"two\"\nthree My App\nxMy App\n\nlast\n"}));
    server.scratch.write(
        "project/.env",
        "PATH=$PATH:./bin\nUID=7\nA=\"pa\\$s\" # \"c\"\nB=\"{\"a\":1}\"\nC='it\\'s'\nD=\"\"",
    );
    server
        .run("printenv A B C D; echo ${PATH##*:}")
        .has(json!({"stdout": "pa$s\n{\"a\":1}\nit's\n\n./bin\n"}));
    server.scratch.write("project/.env", "A='open\nB=1");
    assert_contains(server.run("true")["stderr"].text(), "never closed");
}

#[test]
fn a_line_means_what_it_does_in_bash_and_a_false_test_is_no_failure() {
    let server = Scratch::new().file("project/.env", "").start();
    for (line, printed) in [
        ("[[ -f .env && -r .env ]] && export A=3", "3\n"),
        ("[ -f x ] && export A=1 || export A=2", "2\n"),
        ("test -f x && export A=5; export A=6", "6\n"),
        ("[ -f .env ] && [[ -f x ]] && { export A=7; true; }", "\n"),
    ] {
        server.set_up(line);
        server.run("echo $A").has(json!({"stdout": printed}));
    }
    server
        .scratch
        .write("project/half.sh", "[ -f x ] && export A=0");
    for line in [
        "[ -f .env ] && . ./missing && export A=1",
        ". ./half.sh && export A=1",
        "[ -f .env ] && (exit 3)",
    ] {
        server.set_up(line);
        server.run("true").has(json!({"setupFailed": true}));
    }
}

#[test]
fn a_profile_that_loads_a_folders_venv_does_so_only_for_a_run() {
    let server = with_shell("zsh")
        .file(
            "home/.zshrc",
            "[ -f .venv/bin/activate ] && . .venv/bin/activate",
        )
        .file("project/.venv/bin/activate", "touch ran; export V=1")
        .start();
    server.get(environment(&server)).ok();
    assert!(!server.scratch.path("project/ran").exists());
    server.run("echo $V").has(json!({"stdout": "1\n"}));
}

#[test]
fn a_projects_files_are_offered_and_run_only_for_a_run_once_accepted() {
    let mut server = Scratch::new()
        .file("project/.venv/bin/activate", "touch ran; export V=1")
        .file("project/.env", "E=2\r\n")
        .file("project/.nvmrc", "20")
        .file("project/.envrc", "touch ran")
        .file("project/mise.toml", "")
        .start();
    let has_run = |server: &TestServer| server.scratch.path("project/ran").exists();
    let offers = server.get(environment(&server)).ok()["offers"].take();
    assert_eq!(
        offers.each("file"),
        [
            ".venv/bin/activate",
            ".nvmrc",
            ".envrc",
            "mise.toml",
            ".env"
        ]
    );
    server.run("true");
    server.set_up(&[offers[0]["line"].text(), offers[4]["line"].text()].join("\n"));
    server.restart(Signal::TERM);
    server
        .browser()
        .get(format!("/sessions/{}", server.session()))
        .ok();
    server
        .get(format!("tools?projectId={}", server.project()))
        .ok();
    let described = server.get(environment(&server)).ok();
    assert_eq!(
        described.has(json!({"awaitsSetup": true}))["offers"]
            .each("file")
            .len(),
        3
    );
    assert!(!has_run(&server));
    server.run("echo $V$E.").has(json!({"stdout": "12.\n"}));
    assert!(has_run(&server));
}

#[test]
fn direnv_is_asked_only_where_it_is_hooked_and_never_allows_a_folder() {
    let envrc = "echo x >>~/loads; export DB_PASSWORD=hush-hush; dotenv";
    for (shell, file, hook) in [
        ("bash", "home/.bashrc", "eval \"$(direnv hook bash)\""),
        (
            "zsh",
            "home/.zshrc",
            "eval \"$(direnv hook zsh)\"; _direnv_hook",
        ),
        (
            "fish",
            "home/.config/fish/config.fish",
            "direnv hook fish | source",
        ),
    ] {
        let mut server = with_shell(shell)
            .file(file, hook)
            .file("project/.envrc", envrc)
            .file("project/.env", "A=1")
            .start();
        let blocked = server.run("echo [$A]");
        assert_contains(
            blocked.has(json!({"stdout": "[]\n"}))["notices"][0].text(),
            "direnv allow",
        );

        server.scratch.shell("direnv allow project");
        let run = server.run("echo $A $DB_PASSWORD; echo $DIRENV_DIFF >&2");
        run.has(json!({"stdout": "1 hush-hush\n", "notices": null}));
        assert_contains(
            &server.digest(run["runId"].text()),
            "1 [masked DB_PASSWORD]\n[masked DIRENV_DIFF]",
        );
        server.scratch.write("project/.env", "A=2");
        server.restart(Signal::TERM);
        server
            .get(environment(&server))
            .ok()
            .has(json!({"hooks": ["direnv"]}));
        assert_eq!(server.scratch.read("home/loads"), "x\n");
        server.run("echo $A").has(json!({"stdout": "2\n"}));
        server.scratch.write("project/.env", "A=3");
        server.run("echo $A").has(json!({"stdout": "3\n"}));

        server.scratch.shell("direnv deny project");
        server.run("echo [$A]").has(json!({"stdout": "[]\n"}));
        server.scratch.write(file, "");
        server
            .run("echo [$A]")
            .has(json!({"stdout": "[]\n", "notices": null}));
    }
}

#[test]
fn mise_gives_a_folder_its_variables_once_the_user_trusts_it() {
    let server = with_shell("zsh")
        .file(
            "home/.zshrc",
            "export MISE_OFFLINE=1; eval \"$(mise activate zsh)\"",
        )
        .file("project/mise.toml", "[env]\nAPP_TOKEN = 'one'")
        .start();
    let untrusted = server.run("echo [$APP_TOKEN]");
    assert_contains(
        untrusted.has(json!({"stdout": "[]\n"}))["notices"][0].text(),
        "trust",
    );
    server
        .scratch
        .shell("MISE_OFFLINE=1 mise trust project/mise.toml");
    server
        .run("echo $APP_TOKEN")
        .has(json!({"stdout": "one\n", "notices": null}));
    server
        .scratch
        .write("project/mise.toml", "[env]\nAPP_TOKEN = 'two'");
    server
        .run("echo $APP_TOKEN")
        .has(json!({"stdout": "two\n"}));
    server
        .scratch
        .write("project/.mise.local.toml", "[env]\nAPP_TOKEN = 'three'");
    server
        .scratch
        .shell("MISE_OFFLINE=1 mise trust project/.mise.local.toml");
    server
        .run("echo $APP_TOKEN")
        .has(json!({"stdout": "three\n"}));
}

#[test]
fn a_project_is_renamed_and_a_bad_change_is_refused() {
    let server = TestServer::start();
    let path = format!("projects/{}", server.project());
    server.set_up("true");
    server
        .patch(&path, json!({"name": "App"}))
        .ok()
        .has(json!({"name": "App", "setup": "true"}));
    server
        .patch(&path, json!({"setup": 7}))
        .refused(400, "invalid_body");
    server
        .patch(&path, json!({"setup": "x".repeat(8193)}))
        .refused(400, "command_too_large");
    server
        .patch("projects/none", json!({}))
        .refused(404, "project_not_found");
}
