//! Every way in is closed to strangers and to other sites. The ways are listed by the product
//! itself.

use leptos::server_fn::axum::server_fn_paths;

use crate::harness::*;

pub const PAGES: [&str; 7] = [
    "/",
    "/sessions/{id}",
    "/history",
    "/settings",
    "/settings/quick-actions",
    "/settings/agent",
    "/settings/projects/{id}",
];

/// The method and path of each operation in the OpenAPI document.
pub fn rest_routes(server: &TestServer) -> Vec<(String, String)> {
    let document = server.get("/api/docs/json").ok();
    let mut routes = Vec::new();
    for (path, operations) in document["paths"].as_object().unwrap() {
        routes.extend(
            operations
                .as_object()
                .unwrap()
                .keys()
                .map(|method| (method.to_uppercase(), path.clone())),
        );
    }
    assert!(routes.contains(&("POST".into(), "/api/v1/quick-actions/{id}/run".into())));
    routes
}

pub fn server_functions() -> Vec<&'static str> {
    let paths: Vec<_> = server_fn_paths().map(|(path, _)| path).collect();
    assert!(
        paths.contains(&"/rpc/start_run"),
        "the library's server functions are not linked in"
    );
    paths
}

/// Every route but the few that are open, with something in place of each parameter.
pub fn closed_routes(server: &TestServer) -> Vec<(String, String)> {
    let others = [
        "/live",
        "/mcp",
        "/api/docs",
        "/api/docs/",
        "/api/docs/json",
        "/pkg/quick-actions.wasm",
        "/nowhere",
    ];
    let gets = PAGES.into_iter().chain(others).map(|path| ("GET", path));
    let posts = server_functions()
        .into_iter()
        .chain(["/mcp"])
        .map(|path| ("POST", path));
    let listed = gets
        .chain(posts)
        .chain([("DELETE", "/mcp")])
        .map(|(method, path)| (method.into(), path.into()));
    let routes = rest_routes(server)
        .into_iter()
        .chain(listed)
        .filter(|(_, path)| path != "/api/v1/health");
    routes
        .map(|(method, path)| {
            (
                method,
                path.replace("{id}", "a").replace("{messageId}", "1"),
            )
        })
        .collect()
}

/// A client that has followed the link.
pub fn signed_in(server: &TestServer) -> Client {
    let link = server.stranger().get(format!("/?token={}", server.key()));
    server.stranger().with(
        "cookie",
        link.header("set-cookie").split(';').next().unwrap(),
    )
}

#[test]
fn without_a_good_credential_every_route_gives_401() {
    let server = TestServer::start();
    let stranger = server.stranger();
    let key = server.key();
    let cookie = format!(
        "quick_actions_{}",
        server.address.rsplit(':').next().unwrap()
    );
    let routes = closed_routes(&server);
    for client in [
        stranger.bearer(&key[1..]),
        stranger.bearer(&format!("{key}0")),
        stranger.with("authorization", "Bearer "),
        stranger.with("authorization", &key),
        stranger.with("cookie", &format!("{cookie}={key}")),
        stranger.with("cookie", &format!("{cookie}=")),
        stranger.clone(),
    ] {
        for (method, path) in &routes {
            client.send(method, path, "{}").refused(401, "unauthorized");
        }
        assert_eq!(client.socket().err(), Some(401));
    }
}

#[test]
fn a_strangers_browser_gets_the_sign_in_page_and_nothing_of_the_workspace() {
    let server = TestServer::start();
    server.action(json!({"name": "Private chip", "command": "true"}));
    let session = server.session();
    for page in PAGES {
        let reply = server
            .stranger()
            .browser()
            .get(page.replace("{id}", &session));
        assert_contains(reply.is(401).text(), "type=\"password\"");
        assert_lacks(&reply.body, "Private chip");
    }
    assert_eq!(
        server.stranger().get("health").ok(),
        json!({"status": "ok"})
    );
}

#[test]
fn an_open_path_opens_nothing_beside_it() {
    let server = TestServer::start();
    for path in [
        "/api/v1/health/../quick-actions",
        "/api/v1/health/%2e%2e/quick-actions",
        "/api/v1/quick-actions?/api/v1/health",
        "//api/v1/quick-actions",
        "/favicon.svg/../api/v1/projects",
        &format!("/api/v1/quick-actions?token={}", server.key()),
    ] {
        server.stranger().get(path).refused(401, "unauthorized");
    }
}

#[test]
fn a_good_cookie_from_another_origin_or_host_gives_403_on_every_route() {
    let server = TestServer::start();
    let browser = signed_in(&server);
    let routes = closed_routes(&server);
    let own = format!("http://{}", server.address);
    for (header, value, code) in [
        ("origin", "http://other.example", "origin_not_allowed"),
        ("origin", "http://127.0.0.1:1", "origin_not_allowed"),
        ("origin", "http://127.0.0.1", "origin_not_allowed"),
        (
            "origin",
            &format!("{own}.other.example"),
            "origin_not_allowed",
        ),
        ("origin", "null", "origin_not_allowed"),
        ("sec-fetch-site", "same-site", "origin_not_allowed"),
        ("host", "other.example", "host_not_allowed"),
        ("host", "localhost.other.example", "host_not_allowed"),
        ("host", "127.0.0.1.other.example", "host_not_allowed"),
    ] {
        let client = browser.with(header, value);
        for (method, path) in &routes {
            client.send(method, path, "{}").refused(403, code);
        }
        assert_eq!(client.socket().err(), Some(403), "{value}");
    }
    let page = browser.with("origin", &own);
    page.post("quick-actions", json!({"name": "Mine", "command": "true"}))
        .is(201);
    page.socket().unwrap().until("Mine");
}

#[test]
fn without_sign_in_the_origin_and_host_are_still_checked() {
    let server = Scratch::new().flag("--no-auth").start();
    let anyone = server.stranger();
    anyone.get("quick-actions").ok();
    anyone
        .with("origin", "http://other.example")
        .get("quick-actions")
        .refused(403, "origin_not_allowed");
    anyone
        .with("host", "other.example")
        .get("quick-actions")
        .refused(403, "host_not_allowed");
    assert_eq!(
        anyone.with("origin", "http://127.0.0.1:1").socket().err(),
        Some(403)
    );
}

#[test]
fn an_allowed_host_works_behind_a_proxy() {
    let server = Scratch::new()
        .env("ALLOWED_HOSTS", "box.example, Chips.example")
        .start();
    for host in [
        "box.example",
        "chips.example:8443",
        "localhost:9000",
        "[::1]:9000",
    ] {
        server
            .with("host", host)
            .with("origin", &format!("https://{host}"))
            .get("projects")
            .ok();
    }
    server
        .with("host", "sub.box.example")
        .get("projects")
        .refused(403, "host_not_allowed");
}

#[test]
fn there_is_no_cors_and_every_page_has_a_strict_policy() {
    let server = TestServer::start();
    let preflight =
        server
            .with("origin", "http://other.example")
            .send("OPTIONS", "quick-actions", "");
    assert_eq!(
        (
            preflight.status,
            preflight.header("access-control-allow-origin")
        ),
        (403, "")
    );
    let chat = format!("/sessions/{}", server.session());
    for page in [
        server.browser().get(&chat),
        server.browser().get("/nowhere"),
        server.stranger().browser().get("/"),
    ] {
        let policy = page.header("content-security-policy");
        assert!(
            policy.contains("default-src 'none'") && policy.contains("frame-ancestors 'none'"),
            "{policy}"
        );
        assert!(
            !policy.contains("'unsafe-") && !policy.contains('*'),
            "{policy}"
        );
        assert_eq!(page.header("x-content-type-options"), "nosniff");
    }
}

#[test]
fn an_id_that_is_a_path_finds_nothing() {
    let server = TestServer::start();
    let routes = rest_routes(&server)
        .into_iter()
        .filter(|(_, path)| path.contains("{id}"));
    let body = json!({"name": "A", "text": "A", "held": true, "optionId": "a", "pickerId": "a", "value": "a"});
    for (method, path) in routes {
        // A misspelt field must not revert everything, so these take no other.
        let body = if path.ends_with("/revert") {
            &json!({})
        } else {
            &body
        };
        let path = path.replace("/source", "/source?location=a:1");
        for id in ["..%2Fapi-key", "../api-key", "%2e%2e", "%00", "%ff"] {
            let reply = server.send(
                &method,
                path.replace("{id}", id).replace("{messageId}", "1"),
                body.to_string(),
            );
            assert_contains(reply.is(404)["error"].text(), "not_found");
        }
    }
    server
        .get("/pkg/../../data/api-key")
        .refused(404, "not_found");
}

#[test]
fn a_server_function_refuses_a_malformed_body_without_a_server_error() {
    let server = TestServer::start();
    for path in server_functions() {
        for body in ["{", "7", &"[".repeat(10_000)] {
            server.send("POST", path, body).is(400);
        }
    }
}

#[test]
fn the_reference_needs_nothing_from_another_site() {
    let server = TestServer::start();
    let page = server.browser().get("/api/docs/");
    let links = page
        .ok()
        .text()
        .split(['"', '\''])
        .filter(|word| word.starts_with("./"))
        .count();
    assert!(links > 0 && !page.body.contains("http"), "{}", page.body);
    assert_contains(
        server
            .get("/api/docs/swagger-ui-bundle.js")
            .header("content-type"),
        "javascript",
    );
}
