//! What a card says under its output, and what it offers to do about that.

use leptos::prelude::*;

use crate::{
    model::{
        outcome::{Outcome, Status},
        page::Page,
        project::SetupOffer,
        run::{Daemon, Run},
    },
    rpc,
    ui::{
        kit::{Button, Icon, Requests, Toasts},
        quick_actions::use_presser,
        server_link::ServerLink,
        setup_offers::SetupOffers,
        state::{use_toolbox, use_workspace},
    },
};

/// What bash exits with when it cannot find a program.
const NOT_FOUND: Outcome = Outcome::Exited(127);

#[component]
pub fn CardLinks(run: Memo<Run>) -> impl IntoView {
    let links = Memo::new(move |_| {
        run.with(|run| {
            Some(run.links.clone()).filter(|links| run.is_running() && !links.is_empty())
        })
    });
    let link = |link| view! { <ServerLink link class="mono clip" /> };
    move || {
        links.get().map(|links| view! {
            <p class="card-notice card-links">
                {links.into_iter().map(link).collect_view()}
                <span class="advice">
                    "What is struck out listens only on the machine that it runs on. To open it here, start it with "
                    <code>"--host 0.0.0.0"</code> " or the like."
                </span>
            </p>
        })
    }
}

#[component]
pub fn CardNotices(run: Memo<Run>, in_chat: bool) -> impl IntoView {
    let requests = expect_context::<Requests>();
    let notices = Memo::new(move |_| run.read().notices.clone());
    let daemons = Memo::new(move |_| {
        run.with(|run| (!run.daemons.is_empty()).then(|| Daemon::notice(&run.daemons)))
    });
    let notice = |text: String| {
        view! {
            <p class="card-notice">
                <Icon icon=Icon::Alert />
                <span>{text}</span>
            </p>
        }
    };
    view! {
        {move || notices.get().into_iter().map(notice).collect_view()}
        <Show when=move || in_chat && run.read().setup_failed>
            <OfferAfterSetup run />
        </Show>
        <Show when=move || run.read().outcome == NOT_FOUND>
            <OfferOfSetup run />
        </Show>
        <Show when=move || in_chat && run.read().status() == Status::TimedOut>
            <OfferOfNoTimeout run />
        </Show>
        <ShowLet some=daemons let(text)>
            <p class="card-notice">
                <Icon icon=Icon::Alert />
                <span class="grow">{text}</span>
                <Button
                    icon=Icon::Stop
                    on_click=move || requests.send(rpc::end_daemons(run.get().run_id))
                >
                    "End it too"
                </Button>
            </p>
        </ShowLet>
    }
    .into_any()
}

#[component]
fn OfferOfSetup(run: Memo<Run>) -> impl IntoView {
    let requests = expect_context::<Requests>();
    let toasts = expect_context::<Toasts>();
    let workspace = use_workspace();
    let id = move || run.read_untracked().project_id.clone();
    let setup = Memo::new(move |_| workspace.read().project(&id())?.setup.clone());
    let environment = LocalResource::new(move || {
        setup.track();
        rpc::read_environment(id())
    });
    let offers = Signal::derive(move || {
        environment
            .get()
            .and_then(Result::ok)
            .map_or_default(|found| found.offers)
    });
    let accept = move |offer: SetupOffer| {
        let saved = rpc::accept_setup(id(), offer);
        requests.send_once("set-up".into(), async move {
            saved
                .await
                .map(|()| toasts.note("Commands here now get that set-up."))
        });
    };
    view! { <SetupOffers offers on_accept=accept /> }
}

#[component]
fn OfferOfNoTimeout(run: Memo<Run>) -> impl IntoView {
    let presser = use_presser();
    let toolbox = use_toolbox();
    let has_timeout = move || {
        let toolbox = toolbox.read();
        let action = run
            .read()
            .action_id
            .as_ref()
            .and_then(|id| toolbox.action(id));
        action
            .and_then(|action| action.command()?.time_limit_ms())
            .is_some()
    };
    view! {
        <Show when=has_timeout>
            <p class="card-notice">
                <Button icon=Icon::Clock on_click=move || presser.rerun_without_timeout(run.get())>
                    "Remove its timeout, and run it again"
                </Button>
            </p>
        </Show>
    }
}

/// The command may be the one that would mend the set-up.
#[component]
fn OfferAfterSetup(run: Memo<Run>) -> impl IntoView {
    let presser = use_presser();
    let page = Page::ProjectSettings(run.get_untracked().project_id);
    view! {
        <p class="card-notice">
            <Button
                icon=Icon::Play
                on_click=move || {
                    presser.run_command(run.get().command, Some(run.get()), true, || ())
                }
            >
                "Run without the set-up"
            </Button>
            <a href=page.path()>"Edit the set-up"</a>
        </p>
    }
}
