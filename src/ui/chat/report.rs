//! The cards that the server draws whole (`backend/markup/reports.rs`): changed files, a verdict and
//! a Verify. This only makes their buttons work, and loads a diff when it is unfolded.

use leptos::{ev, html, prelude::*};
use web_sys::Element;

use crate::{
    model::message::MessageId,
    rpc,
    ui::{
        kit::{Dialog, Requests, dom, from_json},
        state::{CardRequest, OpenChat},
    },
};

/// With no `id`, it lists the uncommitted files.
#[component]
pub fn Report(id: Option<MessageId>, role: &'static str, html: Signal<String>) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let requests = expect_context::<Requests>();
    let on_click = move |event: ev::MouseEvent| {
        let control = event_target::<Element>(&event)
            .closest("button, summary")
            .ok()??;
        let session_id = chat.session_id()?;
        let paths_in = |name| from_json::<Vec<String>>(&control.get_attribute(name)?);
        if let Some(run_id) = control.get_attribute("data-reveal") {
            chat.card_request
                .set(Some(CardRequest::Reveal(run_id.into())));
        } else if let Some(paths) = paths_in("data-diff") {
            let place = control
                .next_element_sibling()
                .filter(|place| !place.has_child_nodes())?;
            requests.send(async move {
                rpc::read_changes(session_id, id, paths)
                    .await
                    .map(|html| place.set_inner_html(&html))
            });
        } else {
            let undone = paths_in("data-undo");
            let is_undo = undone.is_some();
            let paths = undone.or_else(|| paths_in("data-revert"))?;
            requests.send_once(
                format!("revert {paths:?}"),
                rpc::revert_changes(session_id, id?, paths, is_undo),
            );
        }
        Some(())
    };
    let card = NodeRef::<html::Article>::new();
    Effect::new(move |drawn: Option<()>| {
        html.track();
        let is_latest = id.is_none_or(|id| {
            chat.entries
                .read_untracked()
                .last()
                .is_some_and(|last| last.id == id)
        });
        request_animation_frame(move || {
            let Some(Some(card)) = card.try_get_untracked() else {
                return;
            };
            if is_latest {
                dom::find_all(&card, "details:not([open]) > [data-unfolds]")
                    .iter()
                    .for_each(web_sys::HtmlElement::click);
            }
            // The button that had the focus has been drawn anew.
            if drawn.is_some() && document().active_element() == document().body().map(Into::into) {
                _ = dom::find_all(&card, "button")
                    .first()
                    .map(web_sys::HtmlElement::focus);
            }
        });
    });
    view! {
        <article
            node_ref=card
            class="card report"
            data-role=role
            inner_html=html
            on:click=move |event| _ = on_click(event)
        ></article>
    }
    .into_any()
}

#[component]
pub fn UncommittedDialog() -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let html = RwSignal::new(String::new());
    if let Some(session_id) = untrack(|| chat.session_id()) {
        let list = rpc::read_changes(session_id, None, Vec::new());
        expect_context::<Requests>()
            .send(async move { list.await.map(|list| _ = html.try_set(list)) });
    }
    view! {
        <Dialog title="Uncommitted files" class="wide">
            <Report id=None role="uncommitted" html=html.into() />
        </Dialog>
    }
    .into_any()
}
