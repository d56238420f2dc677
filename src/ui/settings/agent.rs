//! Settings → Agent.

use leptos::{ev, prelude::*};

use super::header::SettingsHeader;
use crate::{
    model::session::{AgentSetting, KnownAgent},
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
    let test = ServerAction::<rpc::TestAgent>::new();
    let save = ServerAction::<rpc::SetAgent>::new();
    Effect::new(move || match test.value().get() {
        _ if test.pending().get() => verdict.set(Verdict {
            text: "Starting it…".into(),
            is_error: false,
        }),
        Some(Ok(agent)) => verdict.set(Verdict {
            text: format!("It works: {agent}."),
            is_error: false,
        }),
        Some(Err(error)) => verdict.set(Verdict {
            text: error.message,
            is_error: true,
        }),
        None => {}
    });
    Effect::new(move || match save.value().get() {
        Some(Ok(saved)) if saved.command.is_some() => toasts.note("The agent is attached."),
        Some(Ok(_)) => toasts.note("No agent is attached."),
        Some(Err(error)) => verdict.set(Verdict {
            text: error.message,
            is_error: true,
        }),
        None => {}
    });
    let attach = move |event: ev::SubmitEvent| {
        event.prevent_default();
        save.dispatch(rpc::SetAgent {
            command: Some(command.get()),
        });
    };
    known.sort_by_key(|agent| !agent.found);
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
                    {move || verdict.get().text}
                </p>
            </div>
            <div class="buttons">
                {(!locked).then(|| view! { <button class="button primary">"Attach"</button> })}
                <Button
                    icon=Icon::Play
                    on_click=move || {
                        _ = test
                            .dispatch(rpc::TestAgent {
                                command: command.get(),
                            });
                    }
                >
                    "Test"
                </Button> <Show when=move || !locked && is_attached.get()>
                    <Button
                        class="push"
                        on_click=move || _ = save.dispatch(rpc::SetAgent { command: None })
                    >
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
    view! {
        <li>
            <div class="grow">
                <strong>{agent.name}</strong>
                " "
                <span class="mono muted">{agent.command}</span>
            </div>
            <span class="hint">{if agent.found { "Found on PATH" } else { "Not found" }}</span>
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
