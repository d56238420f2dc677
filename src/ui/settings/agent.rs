//! Settings → Agent.

use leptos::{prelude::*, task::spawn_local};

use crate::{
    model::session::{AgentSetting, KnownAgent},
    rpc,
    ui::{
        kit::{Erase, Icon, button, load, when},
        state::use_app,
    },
};

#[component]
pub fn AgentPage() -> impl IntoView {
    let app = use_app();
    let is_attached = Memo::new(move |_| app.has_agent());
    let setting = load(move || {
        is_attached.track();
        Some(rpc::read_agent_setting())
    });
    view! {
        {super::header()}
        <div class="page">{when(move || setting.read().is_some(), move || view! { <AgentForm setting /> })}</div>
    }
    .erase()
}

#[component]
fn AgentForm(setting: RwSignal<Option<AgentSetting>>) -> impl IntoView {
    let (app, first) = (use_app(), setting.get_untracked().unwrap_or_default());
    let (command, is_locked) = (RwSignal::new(first.command.unwrap_or_default()), first.locked);
    let attached = move || setting.read().as_ref()?.command.clone();
    // What the last test or save came to, and whether that is bad.
    let verdict = RwSignal::new((String::new(), false));
    let test =
        move || {
            verdict.set(("Starting it…".into(), false));
            let call = rpc::test_agent(command.get());
            spawn_local(async move {
                verdict.set(call.await.map_or_else(
                    |error| (error.message, true),
                    |agent| (format!("It works: {agent}."), false),
                ))
            });
        };
    let save = move |chosen: Option<String>| {
        spawn_local(async move {
            match rpc::set_agent(chosen).await {
                Ok(saved) => {
                    app.say(if saved.command.is_some() {
                        "The agent is attached."
                    } else {
                        "No agent is attached."
                    });
                    setting.set(Some(saved));
                }
                Err(error) => verdict.set((error.message, true)),
            }
        });
    };
    let known = move |KnownAgent { name, command: own, found }| {
        let (label, shown) = (format!("Use {name}"), own.clone());
        view! {
            <li>
                <div class="grow"><strong>{name}</strong> " " <span class="mono muted">{shown}</span></div>
                <span class="hint">{if found { "Found on PATH" } else { "Not found" }}</span>
                <button type="button" class="button" aria-label=label disabled=is_locked || !found on:click=move |_| command.set(own.clone())>"Use"</button>
            </li>
        }
    };
    let (found, missing): (Vec<_>, Vec<_>) = first.known.into_iter().partition(|agent| agent.found);
    view! {
        <form class="form panel" on:submit=move |event| {
            event.prevent_default();
            save(Some(command.get()));
        }>
            <h2>{move || if attached().is_some() { "An agent is attached" } else { "No agent is attached" }}</h2>
            <p class="muted">"Any agent that speaks the Agent Client Protocol will do. The app starts it in the project's folder when a session needs it."</p>
            <div class="field">
                <label for="agent-command">"Agent command"</label>
                <input id="agent-command" class="mono" placeholder="opencode acp" spellcheck="false" autocomplete="off" required readonly=is_locked bind:value=command />
                {is_locked.then(|| view! { <p class="hint">"AGENT_COMMAND is set, so the agent is chosen there."</p> })}
                <p class="verbatim" class:error=move || verdict.read().1 role="status">{move || verdict.get().0}</p>
            </div>
            <div class="buttons">
                {(!is_locked).then(|| view! { <button class="button primary">"Attach"</button> })}
                {button("", Some(Icon::Play), "Test", test)}
                {when(move || !is_locked && attached().is_some(), move || button("push", None, "Detach", move || save(None)))}
            </div>
        </form>
        <p class="banner">
            {Icon::Alert.view()}
            <span>"An agent runs as you. Most run shell commands without asking unless you configure them to ask, and MINIMAL_UI does not restrain them."</span>
        </p>
        <h2>"Known agents"</h2>
        <ul class="rows">{found.into_iter().chain(missing).map(known).collect_view()}</ul>
    }
    .erase()
}
