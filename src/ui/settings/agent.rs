//! Settings → Agent.

use leptos::{ev, prelude::*};

use super::header::SettingsHeader;
use crate::{
    model::session::{AgentSetting, KnownAgent, Tested},
    rpc,
    ui::{
        kit::{Button, Icon, Toasts, use_last_answer},
        state::use_workspace,
    },
};

#[component]
pub fn AgentPage() -> impl IntoView {
    let workspace = use_workspace();
    let setting = use_last_answer(LocalResource::new(rpc::read_agent_setting));
    view! {
        <SettingsHeader />
        <div class="page">
            <ShowLet some=setting let(setting)>
                <AgentForm
                    setting
                    is_attached=Signal::derive(move || workspace.read().agent_attached)
                />
            </ShowLet>
        </div>
    }
}

/// What the last test or save came to.
#[derive(Clone, Default)]
struct Verdict {
    /// It is shown only while the box holds this.
    command: String,
    text: String,
    is_error: bool,
}

#[component]
fn AgentForm(setting: AgentSetting, is_attached: Signal<bool>) -> impl IntoView {
    let toasts = expect_context::<Toasts>();
    let AgentSetting {
        command,
        locked,
        mut known,
    } = setting;
    let command = RwSignal::new(command.unwrap_or_default());
    let verdict = RwSignal::new(Verdict::default());
    let show = move |command, text, is_error| {
        _ = verdict.try_set(Verdict {
            command,
            text,
            is_error,
        })
    };
    let tests_begun = StoredValue::new(0);
    let test = Action::new(move |command: &String| {
        let command = command.clone();
        show(command.clone(), "Starting it…".into(), false);
        tests_begun.update_value(|count| *count += 1);
        let number = tests_begun.get_value();
        let request = rpc::test_agent(command.clone());
        async move {
            match request.await {
                // An agent that hangs is given up on long after the next has been tested.
                _ if tests_begun.try_get_value() != Some(number) => {}
                Ok(Tested { agent, has_sign_in }) => {
                    let (more, untested) = if has_sign_in {
                        (" It has a sign-in.", "its model is")
                    } else {
                        ("", "its sign-in and its model are")
                    };
                    show(
                        command,
                        format!(
                            "{agent} starts and opens a session.{more} No prompt was sent, so {untested} not tested."
                        ),
                        false,
                    );
                }
                Err(error) => show(command, error.message, true),
            }
        }
    });
    let save = Action::new(move |chosen: &Option<String>| {
        let request = rpc::set_agent(chosen.clone());
        let (typed, attaches) = (
            command.get_untracked(),
            chosen
                .as_ref()
                .is_some_and(|chosen| !chosen.trim().is_empty()),
        );
        async move {
            match request.await {
                Ok(()) if attaches => toasts.note("The agent is attached."),
                Ok(()) => toasts.note("No agent is attached."),
                Err(error) => show(typed, error.message, true),
            }
        }
    });
    let attach = move |event: ev::SubmitEvent| {
        event.prevent_default();
        save.dispatch(Some(command.get()));
    };
    known.sort_by_key(|agent| (!agent.found, agent.lacks_adapter.is_none()));
    view! {
        <form class="form panel" on:submit=attach>
            <h2>
                {move || {
                    if is_attached.get() { "An agent is attached" } else { "No agent is attached" }
                }}
            </h2>
            <p class="muted">
                "Any agent that speaks the Agent Client Protocol will do. The app starts it in the project's folder when a session needs it."
            </p>
            <div class="field">
                <label for="agent-command">"Agent command"</label>
                <input
                    id="agent-command"
                    class="mono"
                    placeholder="opencode acp"
                    spellcheck="false"
                    autocomplete="off"
                    required
                    readonly=locked
                    bind:value=command
                />
                {locked
                    .then(|| {
                        view! {
                            <p class="hint">
                                "AGENT_COMMAND is set, so the agent is chosen there."
                            </p>
                        }
                    })}
                <p class="verbatim" class:error=move || verdict.read().is_error role="status">
                    {move || {
                        Some(verdict.get())
                            .filter(|verdict| verdict.command == *command.read())
                            .map(|verdict| verdict.text)
                    }}
                </p>
            </div>
            <div class="buttons">
                {(!locked).then(|| view! { <button class="button primary">"Attach"</button> })}
                <Button icon=Icon::Play on_click=move || _ = test.dispatch(command.get())>
                    "Test"
                </Button> <Show when=move || !locked && is_attached.get()>
                    <Button class="push" on_click=move || _ = save.dispatch(None)>
                        "Detach"
                    </Button>
                </Show>
            </div>
        </form>
        <p class="banner">
            <Icon icon=Icon::Alert />
            <span>
                "An agent runs as you. Most run shell commands without asking unless you configure them to ask, and MINIMAL_UI does not restrain them."
            </span>
        </p>
        <h2>"Known agents"</h2>
        <ul class="rows">
            {known
                .into_iter()
                .map(|agent| view! { <KnownAgentRow agent locked command /> })
                .collect_view()}
        </ul>
    }
    .into_any()
}

#[component]
fn KnownAgentRow(agent: KnownAgent, locked: bool, command: RwSignal<String>) -> impl IntoView {
    let label = format!("Use {}", agent.name);
    let own = agent.command.clone();
    let state = match &agent.lacks_adapter {
        Some(program) => format!("{program} is installed, but not its adapter"),
        None if agent.found => "Found on PATH".into(),
        None => "Not found".into(),
    };
    let step = |verb: &'static str, command: String| {
        view! { <p class="hint">{verb} <code>{command}</code></p> }
    };
    view! {
        <li>
            <div class="grow">
                <strong>{agent.name}</strong>
                " "
                <span class="mono muted">{agent.command}</span>
                {(!agent.found).then(|| step("Install: ", agent.install))}
                {(agent.found || agent.lacks_adapter.is_some())
                    .then(|| step("Sign in: ", agent.sign_in))}
            </div>
            <span class="hint">{state}</span>
            <button
                type="button"
                class="button"
                aria-label=label
                disabled=locked || !agent.found
                on:click=move |_| command.set(own.clone())
            >
                "Use"
            </button>
        </li>
    }
}
