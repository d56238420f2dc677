//! Settings → Project: its name, its set-up, and what its commands get.

use leptos::{ev, prelude::*};

use super::header::SettingsHeader;
use crate::{
    model::{
        fields::Fields,
        ids::ProjectId,
        page::Page,
        project::{Environment, Project, SetupOffer},
    },
    rpc,
    ui::{
        kit::{Button, Icon, Requests, Select, SelectOption, Toasts, storage, use_last_answer},
        setup_offers::SetupOffers,
        state::{Navigation, use_workspace},
    },
};

#[component]
pub fn ProjectPage(id: ProjectId) -> impl IntoView {
    let workspace = use_workspace();
    let navigation = expect_context::<Navigation>();
    let chosen = id.to_string();
    let project = Memo::new(move |last: Option<&Option<Project>>| {
        workspace
            .read()
            .project(&id)
            .cloned()
            .or_else(|| last?.clone())
    });
    let options = Signal::derive(move || {
        let projects = &workspace.read().projects;
        projects
            .iter()
            .map(|project| SelectOption::new(&project.id, &project.name))
            .collect::<Vec<_>>()
    });
    let form = move || match project.get_untracked() {
        Some(first) => {
            let project = Memo::new(move |_| project.get().unwrap_or_else(|| first.clone()));
            view! { <ProjectForm project /> }.into_any()
        }
        None => view! { <p>"There is no such project. It may have been removed."</p> }.into_any(),
    };
    view! {
        <SettingsHeader />
        <div class="page">
            <div class="buttons">
                <Select
                    label="Project"
                    options
                    value=chosen
                    on_choose=move |id: String| navigation.go(Page::ProjectSettings(id.into()))
                />
            </div>
            {form()}
        </div>
    }
}

#[component]
fn ProjectForm(project: Memo<Project>) -> impl IntoView {
    let requests = expect_context::<Requests>();
    let toasts = expect_context::<Toasts>();
    let id = move || project.read_untracked().id.clone();
    // Only what has been typed is saved, so an edit elsewhere to the other field stays.
    let typed = RwSignal::new(Fields::new());
    Effect::new(move |earlier: Option<()>| {
        let key = format!("unsaved project:{}", id());
        if let Some(kept) = earlier
            .is_none()
            .then(|| storage::recall_in_tab(&key))
            .flatten()
        {
            typed.set(kept);
        }
        storage::remember_in_tab(&key, Some(&*typed.read()));
    });
    let shown = move |field: &str, saved: Option<String>| {
        let typed = typed
            .read()
            .get(field)
            .and_then(|text| text.as_str())
            .map(String::from);
        typed.or(saved).unwrap_or_default()
    };
    let name = move || shown("name", Some(project.get().name));
    let setup = move || shown("setup", project.get().setup);
    let set = move |field: &str, text: String| _ = typed.write().insert(field.into(), text.into());

    let resource = LocalResource::new(move || rpc::read_environment(project.read().id.clone()));
    let described = use_last_answer(resource);
    let reloaded = RwSignal::new(None);
    let environment = Memo::new(move |_| reloaded.get().or_else(|| described.get()));
    let is_reloading = RwSignal::new(false);
    let reload = move || {
        is_reloading.set(true);
        let request = rpc::reload_environment(id());
        requests.send(async move {
            let outcome = request.await;
            is_reloading.try_set(false);
            outcome.map(|environment| reloaded.try_set(Some(environment)))
        });
    };
    let save = move || {
        let patch = typed.get();
        let request = rpc::update_project(id(), patch.clone());
        requests.send(async move {
            let saved = request.await?;
            typed.try_update(|typed| typed.retain(|field, text| patch.get(field) != Some(text)));
            reloaded.try_set(None);
            toasts.note(format!("Saved \"{}\".", saved.name));
            Ok(())
        });
    };
    let submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        save();
    };
    let accept = move |offer: SetupOffer| {
        set("setup", offer.after(Some(&setup())));
        save();
    };
    let offers = Signal::derive(move || {
        let mut offers = environment
            .get()
            .map_or_default(|environment| environment.offers);
        offers.retain(|offer| !setup().contains(&offer.line));
        offers
    });
    view! {
        <form class="form panel" on:submit=submit>
            <div class="field">
                <label for="project-name">"Name"</label>
                <input
                    id="project-name"
                    maxlength="200"
                    autocomplete="off"
                    prop:value=name
                    on:input=move |event| set("name", event_target_value(&event))
                />
                <p class="hint mono">{move || project.get().path}</p>
            </div>
            <div class="field">
                <label for="project-setup">"Set-up"</label>
                <textarea
                    id="project-setup"
                    class="mono"
                    rows="2"
                    spellcheck="false"
                    autocapitalize="off"
                    aria-describedby="setup-hint"
                    prop:value=setup
                    on:input=move |event| set("setup", event_target_value(&event))
                ></textarea>
                <p id="setup-hint" class="hint">
                    "Bash whose effect every command here gets. If it fails, the command does not run."
                </p>
            </div>
            <SetupOffers offers on_accept=accept />
            <div class="buttons">
                <button class="button primary">"Save"</button>
            </div>
        </form>
        <section class="form panel" aria-labelledby="environment-title">
            <div class="buttons">
                <h2 id="environment-title">"What commands get"</h2>
                <Button class="push" icon=Icon::Again disabled=is_reloading on_click=reload>
                    "Reload"
                </Button>
            </div>
            {move || environment.get().map(|environment| view! { <EnvironmentView environment /> })}
        </section>
    }
    .into_any()
}

#[component]
fn EnvironmentView(environment: Environment) -> impl IntoView {
    let Environment {
        path,
        withheld,
        hooks,
        awaits_setup,
        mut notices,
        ..
    } = environment;
    if awaits_setup && notices.is_empty() {
        notices.push(
            "The set-up has not run yet, so what it adds is missing here. Reload runs it.".into(),
        );
    }
    let notice = |text: String| {
        view! {
            <p class="banner">
                <Icon icon=Icon::Alert />
                <span class="verbatim">{text}</span>
            </p>
        }
    };
    let part = |title: &'static str, text: String| {
        view! {
            <div class="field">
                <h3>{title}</h3>
                <p class="mono verbatim">{if text.is_empty() { "None".into() } else { text }}</p>
            </div>
        }
    };
    view! {
        {notices.into_iter().map(notice).collect_view()}
        {part("PATH", path.join("\n"))}
        {part("Hooked to your shell (direnv, mise)", hooks.join(", "))}
        {part("Secrets that are withheld", withheld.join(", "))}
        <p class="hint" hidden=withheld.is_empty()>
            "To pass one on, name it in TERMINAL_PASSTHROUGH_ENV."
        </p>
    }
    .into_any()
}
