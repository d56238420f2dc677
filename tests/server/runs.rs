//! Starting, finding and listing runs over REST.

use std::{io::Write, net::TcpStream, thread};

use crate::harness::*;

#[test]
fn the_project_may_be_in_the_query_or_the_body_but_must_be_given() {
    let server = TestServer::start();
    let path = format!("quick-actions/{}/run", server.action("true"));
    server
        .send("POST", format!("{path}?projectId={}", server.project()), "")
        .ok()
        .has(json!({"success": true}));
    server
        .post(&path, json!({"projectId": server.project()}))
        .ok()
        .has(json!({"success": true}));
    assert_contains(
        server.send("POST", &path, "").is(400)["message"].text(),
        "projectId",
    );
    server
        .post(&path, json!({"projectId": "other"}))
        .refused(404, "project_not_found");
}

#[test]
fn what_cannot_run_is_refused_and_leaves_no_run() {
    let server = TestServer::start();
    let action = server.action("true");
    let disabled = server.action(json!({"command": "true", "enabled": false}));
    server
        .press("other", json!({}))
        .refused(404, "action_not_found");
    server
        .press(&server.action(json!({"text": "Hi"})), json!({}))
        .refused(400, "not_a_command_action");
    server
        .press(&disabled, json!({}))
        .refused(409, "action_disabled");
    server
        .press(&action, json!({"sessionId": "other"}))
        .refused(404, "session_not_found");
    let mismatch = json!({"projectId": server.add_project("other"), "sessionId": server.session()});
    server
        .post(format!("quick-actions/{action}/run"), mismatch)
        .is(400);
    server.get("runs").ok().has(json!({"runs": []}));
    server.get("runs/other").refused(404, "run_not_found");
}

#[test]
fn a_card_stands_where_its_run_began_and_keeps_what_ran() {
    let mut server = TestServer::start();
    let session = server.session();
    server.prompt(&session, "before");
    let run = server.begin(Some(&session), json!({"name": "Wait", "command": GATE}));
    server.prompt(&session, "after");
    server
        .delete(format!(
            "quick-actions/{}",
            server.result(&run)["actionId"].text()
        ))
        .is(204);
    server.scratch.write("project/go", "");
    server.wait_for_end(&run);
    server.restart(Signal::KILL);
    server.messages(&session).has(json!([
        {"role": "user", "content": [{"type": "text", "text": "before"}]},
        {"role": "quickActionRun", "runId": run, "name": "Wait", "command": GATE, "status": "succeeded"},
        {"role": "user", "content": [{"type": "text", "text": "after"}]},
    ]));
}

#[test]
fn an_action_runs_once_at_a_time_in_a_session_and_freely_without_one() {
    let server = TestServer::start();
    let action = server.action("sleep 300");
    let session = server.session();
    let press =
        |session: Option<&str>| server.press(&action, json!({"sessionId": session, "wait": false}));
    let mut replies: Vec<_> = thread::scope(|scope| {
        [(); 8]
            .map(|()| scope.spawn(|| press(Some(&session))))
            .map(|click| click.join().unwrap())
            .into()
    });
    replies.sort_by_key(|reply| reply.status);
    replies[1..]
        .iter()
        .for_each(|reply| _ = reply.refused(409, "already_running"));
    for other in [None, None, Some(server.session())] {
        press(other.as_deref()).is(202);
    }
    server.cancel(replies[0].is(202)["runId"].text());
    press(Some(&session)).is(202);
}

#[test]
fn a_run_outlives_the_request_that_began_it() {
    let server = TestServer::start();
    let path = format!(
        "/api/v1/quick-actions/{}/run?projectId={}",
        server.action(GATE),
        server.project()
    );
    let mut caller = TcpStream::connect(&server.address).unwrap();
    write!(
        caller,
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\r\n",
        server.key()
    )
    .unwrap();
    let run = wait_for("the run", || {
        server.get("runs").ok()["runs"][0]["runId"]
            .as_str()
            .map(String::from)
    });
    drop(caller);
    server.run("true");
    server.scratch.write("project/go", "");
    server
        .wait_for_end(&run)
        .has(json!({"status": "succeeded"}));
}

#[test]
fn stopping_a_run_that_has_ended_changes_nothing() {
    let server = TestServer::start();
    let run = server.run("echo done");
    assert_eq!(server.cancel(run["runId"].text()), run);
}

#[test]
fn runs_are_listed_newest_first_in_pages_without_output() {
    let server = TestServer::start();
    let passes = server.action("echo out");
    let fails = server.action("false");
    let session = server.session();
    let mut ids: Vec<_> = (0..7)
        .map(|_| server.press(&passes, json!({})).ok()["runId"].take())
        .collect();
    ids.push(server.press(&fails, json!({"sessionId": session})).ok()["runId"].take());
    ids.reverse();

    let mut page = server.get("runs?limit=3").ok();
    let mut listed = Vec::new();
    page.has(json!({"runs": [{"status": "failed"}, {"stdout": null}, {"stdout": null}]}));
    while !page["next"].is_null() {
        listed.extend(page["runs"].each("runId"));
        server.press(&passes, json!({})).ok();
        page = server
            .get(format!("runs?limit=3&before={}", page["next"]))
            .ok();
    }
    assert_eq!([listed, page["runs"].each("runId")].concat(), ids);
    for filter in [
        "status=failed".into(),
        format!("actionId={fails}"),
        format!("sessionId={session}"),
    ] {
        assert_eq!(
            server.get(format!("runs?{filter}")).ok()["runs"].each("runId"),
            ids[..1]
        );
    }
    server
        .get("runs?projectId=other")
        .ok()
        .has(json!({"runs": []}));
}

#[test]
fn a_command_can_be_tried_without_being_saved() {
    let server = TestServer::start();
    let attempt = |action| {
        server.post(
            "runs",
            json!({"projectId": server.project(), "action": action}),
        )
    };
    attempt(json!({"name": "Draft", "command": "echo tried"}))
        .ok()
        .has(json!({"stdout": "tried\n"}));
    attempt(json!({"name": "Draft", "command": "true", "timeoutMs": 0}))
        .refused(400, "invalid_timeout");
    assert_eq!(server.actions(), json!([]));
}

#[test]
fn a_running_card_knows_its_actions_usual_time() {
    let server = TestServer::start();
    let action = server.action(format!("{GATE}; rm go"));
    server.scratch.write("project/go", "");
    let first = server.press(&action, json!({})).ok();
    let second = server.press(&action, json!({"wait": false})).is(202);
    wait_until("the usual time", || {
        server.result(second["runId"].text())["usualMs"] == first["durationMs"]
    });
}

#[test]
fn every_open_page_sees_a_run_begin_print_and_end() {
    let server = TestServer::start();
    let session = server.session();
    let mut pages = [(); 8].map(|()| server.watch(&session));
    server.begin(Some(&session), format!("echo evil | rev; {GATE}"));
    pages.iter_mut().for_each(|page| _ = page.until("live"));
    server.scratch.write("project/go", "");
    pages
        .iter_mut()
        .for_each(|page| _ = page.until("succeeded"));
}

#[test]
fn a_click_before_hydration_runs_a_plain_chip_but_not_one_that_asks_first() {
    let server = TestServer::start();
    let session = server.session();
    for action in [
        json!({"command": "true"}),
        json!({"text": "Hi"}),
        json!({"text": "Hi", "mode": "insert"}),
        json!({"text": "Hi", "enabled": false}),
        json!({"text": "Hi", "projects": [server.add_project("other")]}),
        json!({"command": "true", "confirm": true}),
        json!({"command": "true", "inputs": [{"name": "a", "default": "b"}]}),
    ] {
        server.form(
            "/rpc/press_chip",
            &format!("session_id={session}&action_id={}", server.action(action)),
        );
    }
    assert_eq!(
        server.messages(&session).each("role"),
        ["quickActionRun", "user"]
    );
}
