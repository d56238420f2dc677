//! The key, the link, the cookie and the sign-in form.

use crate::{door::signed_in, harness::*};

#[test]
fn a_terminal_is_shown_the_link_with_the_key() {
    let (server, welcome) = TestServer::start_on_terminal(Scratch::new());
    assert_contains(
        &welcome,
        &format!("http://{}/?token={}", server.address, server.key()),
    );
}

#[test]
fn a_log_is_told_where_the_key_is_and_never_holds_a_key_or_output() {
    let mut server = Scratch::new()
        .env("LOG_LEVEL", "trace")
        .env("UI_PASSWORD", "open sesame")
        .start();
    signed_in(&server).get("projects").ok();
    server.stranger().form("/sign-in", "secret=open+sesame");
    server.run_in(&server.session(), "echo private | rev");
    server.stop(Signal::TERM);
    let log = server.scratch.read("server.log");
    assert_contains(&log, &server.scratch.expand("{root}/data/api-key"));
    for secret in [&server.key(), "sesame", "etavirp"] {
        assert_lacks(&log, secret);
    }
}

#[test]
fn the_key_is_random_and_outlasts_a_restart() {
    let mut server = TestServer::start();
    let other = TestServer::start();
    let key = server.key();
    assert!(key.len() >= 32 && key != other.key() && server.address.starts_with("127.0.0.1:"));
    server.restart(Signal::TERM);
    server
        .bearer(&key)
        .browser()
        .get("/settings/quick-actions")
        .ok();
}

#[test]
fn api_key_takes_the_place_of_the_key_file() {
    let server = Scratch::new()
        .file("data/api-key", "from-the-file\n")
        .env("API_KEY", "a+b/c=")
        .start();
    server.bearer("a+b/c=").get("projects").ok();
    server
        .bearer("from-the-file")
        .get("projects")
        .refused(401, "unauthorized");
    assert_ne!(
        server
            .stranger()
            .get("/?token=a%2Bb%2Fc%3D")
            .header("set-cookie"),
        ""
    );
    assert_lacks(&server.scratch.read("server.log"), "a+b/c=");
}

#[test]
fn the_link_sets_a_cookie_that_is_not_the_key_and_leads_to_a_clean_address() {
    let server = TestServer::start();
    let link = server
        .stranger()
        .browser()
        .get(format!("/?token={}", server.key()));
    let cookie = link.header("set-cookie");
    assert_eq!((link.status, link.header("location")), (303, "/"));
    assert!(
        cookie.contains("HttpOnly")
            && cookie.contains("SameSite")
            && !cookie.contains(&server.key())
    );
    let value = cookie.split([';', '=']).nth(1).unwrap();
    server
        .bearer(value)
        .get("projects")
        .refused(401, "unauthorized");

    let browser = signed_in(&server).browser();
    assert_contains(
        browser.get(browser.get("/").header("location")).ok().text(),
        "role=\"toolbar\"",
    );
    let wrong = server.stranger().browser().get("/?token=wrong");
    assert_eq!((wrong.status, wrong.header("set-cookie")), (401, ""));
}

#[test]
fn the_form_takes_the_key_or_the_password_and_stays_on_this_site() {
    let server = Scratch::new().env("UI_PASSWORD", "open sesame").start();
    for (secret, next, location) in [
        (server.key().as_str(), "/history", "/history"),
        ("open+sesame", "//other.example", "/"),
        ("open+sesame", "/%5Cother.example", "/"),
        ("open+sesame", "https://other.example", "/"),
    ] {
        let reply = server
            .stranger()
            .form("/sign-in", &format!("secret={secret}&next={next}"));
        assert_eq!((reply.status, reply.header("location")), (303, location));
        let cookie = reply.header("set-cookie").split(';').next().unwrap();
        server
            .stranger()
            .with("cookie", cookie)
            .get("projects")
            .ok();
    }
}

#[test]
fn wrong_tries_are_rate_limited_without_locking_out_the_key() {
    let server = Scratch::new().env("UI_PASSWORD", "open sesame").start();
    let attempt = |secret: &str| {
        server
            .stranger()
            .form("/sign-in", &format!("secret={secret}"))
            .status
    };
    assert_eq!(attempt(""), 401);
    assert!((0..10).any(|_| attempt("wrong") == 429));
    assert_eq!(attempt("open+sesame"), 429);
    server
        .bearer("open sesame")
        .get("projects")
        .refused(401, "unauthorized");
    signed_in(&server).get("projects").ok();
}

#[test]
fn a_blank_key_is_unset() {
    let server = Scratch::new().env("API_KEY", " ").start();
    server.get("projects").ok();
    server
        .bearer(" ")
        .get("projects")
        .refused(401, "unauthorized");
    assert_eq!(server.stranger().get("/?token=").header("set-cookie"), "");
}

#[test]
fn an_empty_password_lets_nobody_in() {
    for scratch in [
        Scratch::new().env("UI_PASSWORD", ""),
        Scratch::new().flag("--ui-password="),
    ] {
        let server = scratch.start();
        assert_eq!(server.stranger().form("/sign-in", "secret=").status, 401);
    }
}
