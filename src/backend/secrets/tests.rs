use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::backend::output::{Chunk, Outlet};

fn mask_of(variables: &[(&str, &str)]) -> Mask {
    let secrets: Vec<_> = variables
        .iter()
        .flat_map(|(name, value)| Secret::found_in(name, value))
        .collect();
    Mask::new("salt", &secrets)
}

fn log_of<'a>(pieces: impl IntoIterator<Item = (Outlet, &'a str)>) -> Vec<Chunk> {
    let mut log = Vec::<Chunk>::new();
    for (outlet, text) in pieces.into_iter().filter(|(_, text)| !text.is_empty()) {
        log.push(Chunk::new(outlet, log.last().map_or(0, Chunk::end), text));
    }
    log
}

fn hidden(mask: &Mask, log: &[Chunk], is_running: bool) -> Vec<Chunk> {
    Spans::find(mask, log.iter().cloned(), is_running)
        .hide(log.iter().cloned())
        .collect()
}

fn text_of(log: &[Chunk], outlet: Outlet) -> String {
    log.iter()
        .filter(|chunk| chunk.outlet == outlet)
        .map(|chunk| String::from_utf8_lossy(&chunk.bytes))
        .collect()
}

#[test]
fn secrets_are_known_by_name() {
    for name in [
        "OPENAI_API_KEY",
        "GITHUB_TOKEN",
        "PGPASSWORD",
        "MYSQL_PWD",
        "npm_config__authToken",
        "KEY2",
    ] {
        assert!(is_secret(name), "{name}");
    }
    for name in [
        "JAVA_HOME",
        "PATH",
        "PWD",
        "SSH_AUTH_SOCK",
        "GIT_AUTHOR_NAME",
        "TOKENIZERS_PARALLELISM",
    ] {
        assert!(!is_secret(name), "{name}");
    }
}

#[test]
fn a_value_is_masked_by_its_name_or_its_form_and_is_not_in_the_stored_mask() {
    let mask = mask_of(&[
        ("SSHPASS", "hush one"),
        ("DB_PW", "hush-2"),
        ("DATABASE_URL", "postgres://app:hush-3@db/app"),
        ("ALERTS", "https://chat.example/hooks/hush-4"),
    ]);
    assert_eq!(
        mask.apply("hush one, hush-2, hush-3, https://chat.example/hooks/hush-4"),
        "[masked SSHPASS], [masked DB_PW], [masked DATABASE_URL], [masked ALERTS]"
    );
    assert!(serde_json::to_string(&mask).is_ok_and(|stored| !stored.contains("hush")));
}

#[test]
fn settings_that_only_sound_secret_are_left_alone() {
    let variables = [
        ("PGPASSWORD", "postgres"),
        ("SSH_ASKPASS", "ksshaskpass"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/"),
        ("MAX_TOKENS", "4096"),
        ("PW_BROWSER", "chromium"),
        ("GIT_CONFIG_KEY_0", "user.name"),
        ("DATABASE_URL", "postgres://postgres:postgres@db"),
        ("GCM_CREDENTIAL_STORE", "cache"),
        ("AUTH_PROVIDER", "github"),
        ("AUTH_URL", "http://localhost:3000"),
        ("NEXT_PUBLIC_AUTH_REDIRECT", "/login"),
        ("CACHE_KEY_PREFIX", "user"),
        ("PASSWORD_HASHER", "bcrypt"),
        ("SESSION_COOKIE_SAMESITE", "strict"),
    ];
    let text = "postgres ksshaskpass / 4096 chromium user.name __pycache__ github.com http://localhost:3000/x src/user/login bcrypt strict";
    assert_eq!(mask_of(&variables).apply(text), text);
}

#[test]
fn well_known_forms_are_masked_wherever_they_came_from() {
    // Put together here, so that no scanner takes this file for a leak.
    let body = "Zz09".repeat(9);
    let tokens = [
        "ghp_",
        "github_pat_",
        "glpat-",
        "sk-",
        "sk-ant-api03-",
        "sk_live_",
        "xoxb-1",
        "AIza",
        "npm_",
        "hf_",
    ];
    let others = [
        format!("redis://:{body}@cache:6379"),
        format!("https://me:p@ss{body}@example.com/"),
        format!("https://me:a/{body}@example.com/"),
        format!("https://{body}@errors.example/1"),
        format!("GET /v1?page=2&access_token={body}"),
        format!("> Authorization: Bearer {body}"),
        format!("Server=db;Password={body};"),
        format!("host=db password={body}"),
        format!("postgres://me@corp:{body}@db"),
        format!("TOKEN={body}"),
        format!("<password>{body}</password> {{User:me Password:{body}}}"),
        format!("> x-api-key: {body}\n> PRIVATE-TOKEN: {body}\n> Cookie: a=1; session={body}"),
        format!("tool --api-key={body} --token={body} --password {body}; curl -u admin:{body}"),
        format!(r#"{{"refresh_token":"{body}","SessionToken":"{body}"}}"#),
        format!("aws_session_token = {body}\n    token: {body}\n    client-key-data: {body}"),
        format!("  secret_key_base: {body}\n  \"OPENROUTER_KEY\": \"{body}\","),
        format!("[('A', '1'), ('DB_PASSWORD', '{body}')]"),
        format!("Invalid token: GH_TOKEN={body}"),
        format!("monkey=1,DB_PASS=Xk({body})"),
        format!("{{'DB_PASSWORD': '{body}'}}"),
        format!("DB_PASSWORD:  {body} # for now"),
        format!("RAILS_MASTER_KEY={body} rails c"),
        format!("SECRET_KEY_BASE={body}"),
        format!("  SECRET_KEY_BASE: '{body}',"),
        format!("  APP_KEY: {body}"),
        format!("  JWT_SIGNING_KEY: '{body}',"),
        format!("  SSHPASS: {body}"),
        format!("A=1\nDB_PASSWORD=correct horse {body}\nB=2"),
        format!("DB_PASSWORD=ab'{body}"),
        format!("DB_PASSWORD=no way {body}"),
        format!("web-1  | DB_PASSWORD=one, two {body}\nweb-1  | PORT=80"),
        format!("export A=1\nexport DB_PW=12 angry {body}"),
        format!("  DB_HOST: db\n  SMTP_PASS: hunter {body}"),
        format!("  STRIPE_KEY: Xk({body})\r\n  TZ: UTC"),
        format!("DB_PASSWORD=${body}"),
        format!("DB_PASSWORD=${}", body.to_lowercase()),
        format!("DB_PASSWORD=~{}", body.to_lowercase()),
        format!("DB_PASSWORD=one {body}!"),
        format!("npm_config_x=1\nDB_PW=a = {body}\n_=/usr/bin/env"),
        format!("GITHUB_PAT={body} NPM_AUTH={body} JWT={body} SESSION_COOKIE={body}"),
        format!("DB_CREDS={body} SENTRY_DSN={body} MY_BEARER={body} MYSQL_PWD={body}"),
        format!(r#"declare -x DB_PASSWORD="a\"{body}""#),
        format!(r"SMTP_PASS='a'\''{body}'"),
        format!(r"SMTP_PASS=$'a\n{body}'"),
        format!("  DB_PASSWORD: 'it''s {body}'"),
        format!("  TLS_PRIVATE_KEY: |-\n    {body}\n    {body}\n  TZ: UTC"),
        format!("SMTP_PASSWORD_PROD=\"correct horse {body}\""),
        format!("DB_PASSWORD='${body}'"),
        format!("AWS_SECRET_ACCESS_KEY=/{body}"),
        format!("aws_secret_access_key = {body}"),
        format!("//registry.example/:_authToken={body}"),
        format!("  POSTGRES_PASSWORD: {body}\n"),
        format!("{{\"client_secret\": \"{body}\"}}"),
        format!("+ export DBPASS='{body}'"),
        format!("eyJ{body}.eyJ{body}.{body}"),
        format!("https://hooks.slack.com/services/T0/B0/{body}"),
        format!("vercel deploy --token {body}"),
        format!("tool --api-key {body} --prod"),
        format!("curl -fsSu deploy:{body} https://example.com"),
        format!("curl -u {body}: https://example.com"),
        format!("mysql -uroot -p{body} app"),
        format!("mysql --password={body} app"),
        format!("docker login -u me -p {body} example.com"),
        format!("sshpass -p {body} ssh host"),
        format!("{{\"auth\": \"{body}\"}}"),
        format!("machine example.com\n  login me\n  password {body}"),
        format!("AKIA{}", "ZZ09".repeat(4)),
    ];
    for text in tokens
        .map(|start| format!("use {start}{body}."))
        .into_iter()
        .chain(others)
    {
        let masked = Mask::default().apply(&text);
        assert!(
            masked.contains("[masked ") && !masked.contains("09"),
            "{text} gave {masked}"
        );
    }
}

#[test]
fn hashes_ids_addresses_and_code_stay() {
    for text in [
        "commit 1980cb0e5f0c4f0e9d530d6a1c7e1a019d530d6a GIT_COMMIT=1980cb0e5f0c4f0e9d53",
        "REQUEST_ID=0b0e3a52-5f0c-4f0e-9d53-0d6a1c7e1a01 sha512-Zz09Zz09Zz09Zz09Zz09Zz09Zz09Zz09Zz09==",
        "at http://localhost:5173/node_modules/@vue/core.js:1:2 http://localhost:3000?to=a@example.com",
        "git@github.com:a/b.git ssh://git@example.com:22/a https://registry.example/@scope/name",
        "risk-assessment-of-the-whole-thing npm_config_registry PASS=12 PWD=/home/me OLDPWD=/ DB_PASSWORD=$X",
        "http://[::1]:5173/@vite/client git+ssh://git@github.com:a/b.git@v1",
        "TESTS_PASS=12 MAX_TOKENS=4096 MYSQL_ALLOW_EMPTY_PASSWORD=yes f(SECRET=None) KEY_FILE=id SSH_KEY=/a/b",
        "assert DB_PASSWORD==expected\nAPI_KEY=os.environ.get(\"X\")\nAPI_KEY = env(\"X\")\n",
        "--- PASS: TestIt\nAPI_KEY: is not set\n  password: string\ntoken = lexer.next\nsort(key=len2)\n",
        "const CACHE_KEY: u32 = 1;\nconst API_KEY: u32 = 1;\nSTORAGE_KEY = \"a\"\nAPI_KEY = process.env.X\n",
        "XPASS: tests/dates.sh\nXFAIL: tests/other.sh",
        "TOKEN_COUNT: 48213\nPASSWORD_MIN_LENGTH: eight",
        "TOKEN: IDENT",
        "ERROR: stopped\nGITHUB_TOKEN: export it first",
        "DATABASE_URL: Required\nNEXTAUTH_SECRET: String must contain at least 32 character(s)",
        "API_KEY: missing\nDB_PASSWORD: not set",
        "  DATABASE_URL: z.string().url(),\n  JWT_SECRET: process.env.JWT_SECRET,",
        "  PORT: number;\n  API_KEY: string;",
        "PATH=/usr/bin GIT_AUTHOR_NAME=me PATTERN=abc1 SSH_AUTH_SOCK=agent1",
        "connect(user=name, password=settings.PASSWORD)",
        "    DEBUG: bool = False\n    SECRET_KEY: str\n    API_TOKEN: Optional[str]\n    password: SecretStr | None",
        "UNEXPECTED_TOKEN: RBRACE",
        "input keys: Linux-node-3f2a9c81d77be0a1c4\nreset-password: command exited with code 1",
        "error: option --password requires an argument\ndocker run -u node:node app",
        "token = oauth2_client.token\nthis.token = res.data.oauth2AccessToken;\nUnexpected token: utf8_continuation",
        "\"next-auth\": \"5.0.0-beta.25\", object_key=uploads/2024/report.pdf primary_key=customer_id_2024",
        "s.sh: line 1: DB_PASSWORD: put it in .env\nsh: 1: DB_PASSWORD: parameter not set\nbash: DB_PASSWORD: unbound variable",
        "  password: can't be blank\n  password: too short (minimum is 8 characters)",
        "rpc.GetSecret: no route to host\ntests/test_auth.py::test_reset_password: KeyError 'a'",
        "Password: Traceback (most recent call last):",
        "cache_key: 1980cb0e5f0c4f0e9d530d6a1c7e1a019d530d6a\nidempotency-key: 0b0e3a52-5f0c-4f0e-9d53-0d6a1c7e1a01",
        "docker run -u 1000:1000 app --password $PASSWORD",
        "docker run -u app:app1000 app --token=$TOKEN --token=<token> --max-tokens=4096",
        "  NODE_ENV: production\n  JWT_SECRET: String must contain at least 32 character(s)",
        "API_TOKEN = get_token(user)\nDB_PASSWORD := $(shell cat pw)\nrefresh_token = response.token",
        "  DB_HOST: ok\n  DB_PASSWORD: not set\n  API_KEY: missing",
        "+   password: 'must be at least 8 characters'\n-   password: 'is required'",
        "{'refresh_token': 'expired'} != {'refresh_token': 'valid'}",
        "usage: tool --token TOKEN --api-key <key>\nmysql -u root -p app\nmysqld --port=3306",
        "docker run --name mysql -p3306:3306 mysql\nfind /var/lib/mysql -print",
        "Password: su: Authentication failure\nerror: invalid password: too short",
        "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:\n      key: password",
        "        password: self.password\n12 |     secret: Secret<String>,",
        "expected -----BEGIN PRIVATE KEY----- at the start\nerror: the cause",
    ] {
        assert_eq!(Mask::default().apply(text), text);
    }
}

#[test]
fn the_command_after_a_secret_variable_stays() {
    let echoed = |password| {
        format!("PGPASSWORD={password} psql -f a.sql\nPGPASSWORD={password} psql -f b.sql")
    };
    assert_eq!(
        Mask::default().apply(&echoed("Zz09Zz09")),
        echoed("[masked secret]")
    );
}

#[test]
fn what_follows_a_secret_stays() {
    assert_eq!(
        Mask::default().apply("kubectl --token=Zz09 -n prod"),
        "kubectl --token=[masked token] -n prod"
    );
    for text in [
        "CGO_ENABLED=0 go build ./...\nAPI_TOKEN=Zz09 go test ./...",
        "A=1\0DB_PASSWORD=Zz09\0LANG=C",
        "  TLS_PRIVATE_KEY: |-\n    Zz09\n  TZ: UTC",
        "{'DB_PASSWORD': 'Zz09', 'TZ': 'UTC'}",
        r#"{"password":"Zz09","user":"me"} {\"password\":\"Zz09\",\"user\":\"me\"}"#,
        "PGPASSWORD=Zz09 psql mydb",
        "API_TOKEN=Zz09 ./deploy staging",
        r#"sh -c "PGPASSWORD=Zz09 psql mydb" && echo done"#,
        "warning: GH_TOKEN=Zz09 was rejected by the server",
        "A=1\nDB_PASSWORD=Zz09\nerror: the cause\nB=2",
        "A=1\nDB_PASSWORD=Zz09\n\n# The cache\nB=2",
        "A=1\nDB_PASSWORD=Zz09\nCompiling app",
        "+ API_TOKEN=Zz09\n+ python3 nothere.py\nno such file\n+ RC=2",
        "A=1\nDB_PASSWORD=Zz09\ncat: a.sql: No such file or directory\nRC=1",
        "A=1\nDB_PASSWORD=Zz09\nSegmentation fault\nrc=139",
        "A=1\nDB_PASSWORD=Zz09\nSegmentation fault\nEXIT=139",
        "A=1\nDB_PASSWORD='Zz09\nB=2\nC='3'",
        "- name: DB_PASSWORD\n  value: Zz09\n- name: TZ\n  value: UTC",
        r#"[{"name":"API_KEY","value":"Zz09"},{"name":"TZ","value":"UTC"}]"#,
    ] {
        assert_eq!(
            Mask::default().apply(text),
            text.replace("Zz09", "[masked secret]")
        );
    }
}

#[test]
fn every_word_and_line_of_a_value_is_masked() {
    let long_block = format!(
        "  TLS_KEY_PASSWORD: |\n{}\n    Zz",
        "    Zz Zz\n".repeat(2000)
    );
    for text in [
        "    environment:\n      POSTGRES_PASSWORD: Zz Zz Zz\n    image: postgres",
        "DB_PASSWORD: Zz is not Zz",
        "  DB_HOST: db\n  DB_PASSWORD: Zz must Zz",
        "production:\n  password: Zz\n  pool: 5",
        "spring.datasource.password=Zz Zz",
        "  MasterUserPassword: Zz\n12: password: Zz\nsettings_password: Zz",
        "DB_PASSWORD=Zz and found Zz",
        "tool --password 9Zz",
        "curl -s \\\n  -u me:Zz https://example.com",
        r#"{"refresh_token":"Zz","SessionToken":"Zz"}"#,
        "_auth=ZzZz==",
        "MAIL_PASSWORD = Zz Zz Zz\nDB_PASSWORD := Zz Zz",
        r#"{"token":"9944b09199c62bcf9418ad846dd0e4bbdfc6eezz"}"#,
        ".env:3:DB_PASSWORD=Zz Zz. Zz",
        "2027-01-02T10:00:00.2Z DB_PASSWORD=Zz Zz",
        "10:00:01 INFO A=1\n10:00:02 INFO DB_PASSWORD=Zz go Zz",
        "#8 0.212 DB_PASSWORD=Zz Zz",
        r#"    "DB_PASSWORD=Zz Zz\" Zz","#,
        r#"["A=1","DB_PASSWORD=Zz Zz","B=2"]"#,
        "DB_PASSWORD=/zz3j9x0",
        r#"DB_PASSWORD="Zz"Zz"#,
        "'password' => 'Zz Zz',",
        "A=1\nSIGNING_SECRET=Zz\nZz Zz\nZz==\nB=2",
        "declare -x DB_PASSWORD=\"Zz\nZz Zz\"\ndeclare -x B=\"2\"",
        "    env:\n    - name: DB_PASSWORD\n      value: Zz Zz",
        "10:00:01 - name: DB_PASSWORD\n10:00:02   value: |\n10:00:03     Zz",
        "    {\n      \"name\": \"STRIPE_KEY\",\n      \"value\": \"Zz\"\n    }",
        &long_block,
    ] {
        let masked = Mask::default().apply(text);
        assert!(!masked.to_lowercase().contains("zz"), "{masked}");
        assert_eq!(masked.lines().count(), text.lines().count());
    }
}

#[test]
fn a_private_key_is_masked_line_by_line_however_it_is_laid_out() {
    let start = "-----BEGIN EC PRIVATE KEY-----";
    let end = "-----END EC PRIVATE KEY-----";
    let line = "Zz09".repeat(16);
    for between in ["\n", "\r\n", "\\n", "\nweb-1 | ", " "] {
        let text = [start, &line, &line, "Zz09==", end].join(between) + "\nafter";
        let masked = Mask::default().apply(&text);
        assert!(
            !masked.contains("Zz") && masked.ends_with("KEY-----\nafter"),
            "{masked}"
        );
        assert_eq!(masked.lines().count(), text.lines().count());
    }
    assert_eq!(
        Mask::default().apply(&format!("{start}\n{line}\nnext")),
        format!("{start}\n[masked private key]\nnext")
    );
}

#[test]
fn a_secret_that_changes_stream_half_way_is_masked() {
    let log = log_of([(Outlet::Stdout, "a hush-"), (Outlet::Stderr, "hush b\n")]);
    let log = hidden(&mask_of(&[("DB_PW", "hush-hush")]), &log, false);
    assert_eq!(
        text_of(&log, Outlet::Stdout) + &text_of(&log, Outlet::Stderr),
        "a [masked DB_PW] b\n"
    );
}

#[test]
fn a_word_that_a_gap_or_the_present_moment_cuts_is_left_out() {
    let mask = mask_of(&[("DB_PW", "hush-hush-hush")]);
    let mut log = log_of([
        (Outlet::Stdout, "a hush-hush"),
        (Outlet::Stdout, "sh-hush b\nc hush-hus"),
    ]);
    log[1].at = 100;
    log[1].omitted = 89;
    assert!(!text_of(&hidden(&mask, &log, true), Outlet::Stdout).contains("hush"));
}

#[test]
fn a_secret_is_found_across_the_blocks_of_a_long_log() {
    let mask = mask_of(&[("DB_PW", "hush-hush")]);
    let filler = "é filler\n".repeat(13_000);
    let pieces = ["-hush ", &filler, " hush"]
        .repeat(20)
        .into_iter()
        .map(|text| (Outlet::Stdout, text));
    let text = text_of(&hidden(&mask, &log_of(pieces), false), Outlet::Stdout);
    assert_eq!(
        (
            text.matches("[masked DB_PW]").count(),
            text.matches("hush").count()
        ),
        (19, 2)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn what_is_masked_lies_within_one_line(
        parts in prop::collection::vec(prop::sample::select(vec![
            "DB_PASSWORD", "A_TOKEN", "secret", "value", "A", "=", ": ", " = ", "\"", "'", "\\", "\n", "\r\n", "é", "😀", " ", "  ", "$", "|", "- ", ",",
        ]), 0..300),
    ) {
        let text = parts.concat();
        prop_assert_eq!(Mask::default().apply(&text).matches('\n').count(), text.matches('\n').count());
    }

    #[test]
    fn a_secret_is_masked_however_colours_reads_and_the_other_stream_split_it(
        breaks in prop::collection::vec(prop::sample::select(vec!["", "", "\x1b[1;31m", "\x1b[K", "\x1b(B"]), 9),
        reads in prop::collection::vec((1..8_usize, "(€|n|\n){0,3}"), 60),
    ) {
        let coloured: String = "hüsh-hush".chars().zip(breaks).map(|(letter, code)| [code, &letter.to_string()].concat()).collect();
        let printed = format!("before {coloured} after\n");
        let mut rest = printed.as_str();
        let mut pieces = Vec::new();
        for (size, noise) in reads.iter().cycle().take(200) {
            let read;
            (read, rest) = rest.split_at(rest.ceil_char_boundary(*size));
            pieces.extend([(Outlet::Stdout, read), (Outlet::Stderr, noise.as_str())]);
        }
        let log = log_of(pieces);
        let masked = hidden(&mask_of(&[("DB_PW", "hüsh-hush")]), &log, false);
        let stdout = text_of(&masked, Outlet::Stdout);
        prop_assert!(stdout.starts_with("before ") && stdout.ends_with("[masked DB_PW] after\n"), "{stdout:?}");
        prop_assert_eq!(text_of(&masked, Outlet::Stderr), text_of(&log, Outlet::Stderr));
    }
}

#[test]
fn a_password_that_no_program_could_have_as_a_name_is_masked() {
    let masked =
        Mask::default().apply("[client]\npassword = horse-battery\npassword = other_name\n");
    assert_eq!(
        masked,
        "[client]\npassword = [masked secret]\npassword = other_name\n"
    );
}

#[test]
fn a_key_of_letters_is_masked_whatever_follows_key_in_its_name() {
    let mask = mask_of(&[("API_KEY_PROD", "zebra-lamp")]);
    assert_eq!(
        mask.apply("using zebra-lamp"),
        "using [masked API_KEY_PROD]"
    );
}
