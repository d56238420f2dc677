//! A command sees what a login shell would give it, less the profile's noise and everyone's
//! secrets.

use std::fs;

use crate::harness::*;

fn with_profile(profile: &str) -> Scratch {
    Scratch::new().file("home/.profile", profile)
}

#[test]
fn bash_syntax_works_with_either_line_ending() {
    let server = TestServer::start();
    for command in [
        "[[ 1 ]] && cat <(echo a)",
        "if true; then\r\n  echo a\r\nfi\r\n",
        "cat <<END\r\na\r\nEND\r\n",
        "# a comment\nx=(a b); echo \"${x[0]}\" # another",
        "echo \\\r\n  a",
        "echo a > >(cat)",
    ] {
        server
            .run(command)
            .has(json!({"exitCode": 0, "stdout": "a\n", "stderr": ""}));
    }
}

#[test]
fn path_is_the_profiles_then_the_servers_then_the_systems() {
    let server = with_profile("PATH=$HOME/bin:$PATH")
        .program("home/bin/mine", "echo mine")
        .program("home/bin/both", "echo profile")
        .program("bin/both", "echo server")
        .program("bin/uname", "echo not the system")
        .start();
    server
        .run("mine; both; uname")
        .has(json!({"stdout": "mine\nprofile\nnot the system\n", "stderr": ""}));
}

#[test]
fn what_a_profile_appends_to_path_comes_last() {
    let scratch = with_profile("PATH=$PATH:$HOME/bin").program("bin/both", "echo server");
    let server = scratch
        .program("home/bin/both", "echo profile")
        .program("home/bin/late", "echo late")
        .start();
    server
        .run("both; late")
        .has(json!({"stdout": "server\nlate\n"}));
}

#[test]
fn a_tool_that_is_nowhere_gives_127_and_the_card_points_at_path() {
    let run = TestServer::start().run("no-such-tool --version");
    assert_contains(
        run.has(json!({"exitCode": 127}))["stderr"].text(),
        "no-such-tool",
    );
    assert_contains(run["notices"][0].text(), "PATH");
}

#[test]
fn the_profiles_banner_and_cd_do_not_reach_the_run() {
    let server =
        with_profile("echo hi; echo oh >&2; cd /; read line; trap 'echo bye' EXIT").start();
    let project = server.scratch.expand("{root}/project\n");
    server
        .run("pwd; echo $PWD")
        .has(json!({"stdout": project.repeat(2), "stderr": "", "notices": null}));
}

#[test]
fn the_profiles_exports_functions_and_umask_reach_the_run() {
    let profile = "export TEXT='a \"b\"\n$c'; umask 027; greet() { echo \"hello $1\"; }\n\
                   shared() { echo shared; }; export -f shared";
    let run = with_profile(profile)
        .start()
        .run("echo \"$TEXT\"; umask; greet you; bash -c shared");
    run.has(json!({"stdout": "a \"b\"\n$c\n0027\nhello you\nshared\n", "stderr": ""}));
}

#[test]
fn secrets_reach_a_command_from_neither_the_server_nor_the_profile() {
    let profile = "export OPENAI_API_KEY=hush JAVA_HOME=/opt/java GH_TOKEN=hush PGPASSWORD=hush\n\
                   export AWS_SECRET_ACCESS_KEY=hush my_credentials=hush; UNEXPORTED_TOKEN=hush";
    let scratch = with_profile(profile)
        .env("ANTHROPIC_API_KEY", "hush")
        .env("DATABASE_URL", "hush");
    let server = scratch
        .env("UI_PASSWORD", "hush")
        .env("LC_TIME", "C")
        .env("TZ", "Asia/Tokyo")
        .start();
    let run = server.run("env; set | grep -v ^BASH_EXECUTION");
    for shown in ["JAVA_HOME=/opt/java\n", "LC_TIME=C\n", "TZ=Asia/Tokyo\n"] {
        assert_contains(run["stdout"].text(), shown);
    }
    for hidden in [
        "hush",
        "FORGE_DATA_DIR",
        "\nPORT=",
        "FORCE_COLOR",
        &server.key(),
    ] {
        assert_lacks(run["stdout"].text(), hidden);
    }
}

#[test]
fn named_variables_pass_through_from_the_server_and_the_profile() {
    let scratch =
        with_profile("export NPM_TOKEN=c").env("TERMINAL_PASSTHROUGH_ENV", "A_KEY, B NPM_TOKEN,,");
    let server = scratch
        .env("A_KEY", "a")
        .env("B", "b")
        .env("BB", "no")
        .start();
    server
        .run("echo $A_KEY$B$NPM_TOKEN$BB")
        .has(json!({"stdout": "abc\n"}));
}

#[test]
fn the_profile_runs_once_for_many_clicks_and_runs_share_no_state() {
    let server = with_profile("echo x >>$HOME/loads").start();
    for _ in 0..3 {
        server
            .run("echo \"[$LEFT]\"; export LEFT=over; cd /")
            .has(json!({"stdout": "[]\n"}));
    }
    assert_eq!(server.scratch.read("home/loads"), "x\n");
}

#[test]
fn an_edit_to_the_profile_or_a_file_that_it_reads_is_seen_by_the_next_run() {
    let server = with_profile("export A=1")
        .file("home/tools.sh", "true")
        .start();
    let action = server.action("echo $A");
    for (file, content, expected) in [
        ("home/.profile", "export A=1", "1\n"),
        ("home/.profile", "export A=2", "2\n"),
        ("home/.profile", "export A=3; . ~/tools.sh", "3\n"),
        ("home/tools.sh", "export A=4", "4\n"),
        ("home/tools.sh", "export A=5", "5\n"),
        ("home/.bash_profile", "export A=6", "6\n"),
    ] {
        server.scratch.write(file, content);
        server
            .press(&action, json!({}))
            .ok()
            .has(json!({"stdout": expected}));
    }
}

#[test]
fn an_edit_to_a_file_that_only_defines_functions_is_seen_too() {
    let server = with_profile(". ~/functions")
        .file("home/functions", "greet() { echo old; }")
        .start();
    server.run("greet").has(json!({"stdout": "old\n"}));
    server
        .scratch
        .write("home/functions", "greet() { echo newer; }");
    server.run("greet").has(json!({"stdout": "newer\n"}));
}

#[test]
fn a_profile_that_exits_does_not_stop_the_command_and_the_card_says_so() {
    for profile in [
        "exit 1",
        "exit 0",
        "builtin exec sh",
        "set -e; false",
        "kill -KILL $$",
    ] {
        let run = with_profile(profile).start().run("echo ran");
        run.has(json!({"success": true, "stdout": "ran\n"}));
        assert_contains(run["notices"][0].text(), "profile");
    }
}

#[test]
fn a_profile_that_hangs_is_ended_and_costs_the_command_none_of_its_time() {
    let server = with_profile("sleep 300").start();
    let run = server.run(json!({"command": "echo ran", "timeoutMs": 5000}));
    assert_contains(
        run.has(json!({"success": true, "stdout": "ran\n"}))["notices"][0].text(),
        "profile",
    );
    server.wait_until_alone();
}

#[test]
fn a_hanging_profile_holds_up_neither_stop_nor_the_servers_exit() {
    let mut server = with_profile("sleep 300").start();
    server
        .cancel(&server.begin(None, "echo ran"))
        .has(json!({"status": "cancelled", "stdout": ""}));
    assert!(server.stop(Signal::TERM).success());
    server.wait_until_alone();
}

#[test]
fn a_profile_may_be_strict_or_start_a_daemon() {
    for profile in [
        "set -euo pipefail; export A=1",
        "sleep 300 & export A=1",
        "IFS=:; export A=1; return",
    ] {
        let run = with_profile(profile).start().run("echo $A");
        run.has(json!({"stdout": "1\n", "stderr": "", "notices": null}));
    }
}

#[test]
fn a_folder_with_spaces_and_accents_works_and_is_named_once_it_is_gone() {
    let server = TestServer::start();
    let name = "mon projet d'été $HOME";
    let project = server.add_project(name);
    let folder = server.scratch.path(name);
    let path = format!(
        "quick-actions/{}/run?projectId={project}",
        server.action("pwd")
    );
    server
        .post(&path, json!({}))
        .ok()
        .has(json!({"stdout": format!("{}\n", folder.display())}));

    fs::remove_dir(&folder).unwrap();
    let run = server.post(&path, json!({})).ok();
    let stderr =
        run.has(json!({"exitCode": -1, "success": false, "status": "failed"}))["stderr"].text();
    assert!(
        stderr.starts_with("spawn ") && stderr.contains(name),
        "{stderr}"
    );

    fs::create_dir(&folder).unwrap();
    server
        .post(&path, json!({}))
        .ok()
        .has(json!({"success": true}));
}

#[test]
fn the_apps_own_secrets_cannot_be_passed_through() {
    let scratch = Scratch::new()
        .env("UI_PASSWORD", "hunter2")
        .env("MINE", "kept");
    let server = scratch
        .env("TERMINAL_PASSTHROUGH_ENV", "UI_PASSWORD,MINE")
        .start();
    assert_eq!(server.run("echo \"$UI_PASSWORD$MINE\"")["stdout"], "kept\n");
}
