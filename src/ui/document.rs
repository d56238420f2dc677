//! The HTML documents around the app, which only the server writes.

use leptos::prelude::*;

use super::{app::Root, kit::Icon};
use crate::model::live::Snapshot;

fn head(build: &str) -> impl IntoView + use<> {
    view! {
        <meta charset="utf-8" />
        <meta
            name="viewport"
            content="width=device-width, initial-scale=1, interactive-widget=resizes-content"
        />
        <title>"Quick Actions"</title>
        <link rel="icon" href=format!("/favicon.svg?{build}") />
        <link rel="stylesheet" href=format!("/pkg/quick-actions.css?{build}") />
    }
}

pub fn document(snapshot: Snapshot, options: LeptosOptions, build: &'static str) -> impl IntoView {
    let script = format!("/pkg/quick-actions.js?{build}");
    let wasm = format!("/pkg/quick-actions.wasm?{build}");
    let start = format!(
        "import init, {{ hydrate }} from '{script}'; await init({{ module_or_path: '{wasm}' }}); hydrate();"
    );
    // With no `<` in it, no stored text can end the script element.
    let json = serde_json::to_string(&snapshot)
        .unwrap_or_default()
        .replace('<', "\\u003c");
    view! {
        <!DOCTYPE html>
        <html lang="en" data-build=build>
            <head>
                <script
                    nonce=use_nonce()
                    inner_html=include_str!("../../public/before-hydration.js")
                />
                <script nonce=use_nonce() inner_html=include_str!("../../public/drafts.js") />
                <script nonce=use_nonce() inner_html=include_str!("../../public/images.js") />
                <script nonce=use_nonce() inner_html=include_str!("../../public/answers.js") />
                {head(build)}
                <link rel="modulepreload" href=script />
                <link rel="preload" href=wasm r#as="fetch" crossorigin="" />
                <script type="module" nonce=use_nonce() inner_html=start />
                <AutoReload options />
            </head>
            <body>
                <Root snapshot />
                <script type="application/json" id="snapshot" inner_html=json />
            </body>
        </html>
    }
}

pub fn sign_in_page(action: &'static str, next: String, error: Option<&'static str>) -> String {
    let page = view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>{head("")}</head>
            <body>
                <main class="sign-in">
                    <form class="form panel" method="post" action=action>
                        <h1 class="brand">
                            <Icon icon=Icon::Bolt />
                            "Quick Actions"
                        </h1>
                        <input type="hidden" name="next" value=next />
                        <div class="field">
                            <label for="secret">"Key or password"</label>
                            <input
                                id="secret"
                                name="secret"
                                type="password"
                                autocomplete="current-password"
                                required
                                autofocus
                            />
                            {error
                                .map(|error| {
                                    view! {
                                        <p class="error" role="alert">
                                            {error}
                                        </p>
                                    }
                                })}
                            <p class="hint">
                                "The key is in the link that the server printed, and in the file "
                                <code>"api-key"</code> " in its data folder."
                            </p>
                        </div>
                        <button class="button primary">"Sign in"</button>
                    </form>
                </main>
            </body>
        </html>
    };
    page.to_html()
}
