//! Buttons, marks and page furniture.

use leptos::prelude::*;

use super::{Erase, Icon};
use crate::{model::run::Status, ui::state::use_app};

// These take boxed closures, so that their markup is compiled once and not at each use.

/// `class` is added to "button".
pub fn button(
    class: &str,
    icon: Option<Icon>,
    label: impl Into<String>,
    act: impl Fn() + 'static,
) -> AnyView {
    draw_button(format!("button {class}"), icon, Some(label.into()), None, Box::new(act))
}

pub fn icon_button(icon: Icon, label: impl Into<String>, act: impl Fn() + 'static) -> AnyView {
    draw_button("button quiet square".into(), Some(icon), None, Some(label.into()), Box::new(act))
}

fn draw_button(
    class: String,
    icon: Option<Icon>,
    text: Option<String>,
    name: Option<String>,
    act: Box<dyn Fn()>,
) -> AnyView {
    let steps = text.is_none() && matches!(icon, Some(Icon::Up | Icon::Down));
    view! {
        <button type="button" class=class aria-label=name.clone() title=name data-steps=steps on:click=move |_| act()>
            {icon.map(Icon::view)}
            {text}
        </button>
    }
    .erase()
}

/// Shows `content` while `condition` holds, and builds it anew only when that changes.
pub fn when<V: IntoView>(
    condition: impl Fn() -> bool + Send + Sync + 'static,
    content: impl Fn() -> V + Send + 'static,
) -> AnyView {
    draw_when(Box::new(condition), Box::new(move || content().erase()))
}

fn draw_when(
    condition: Box<dyn Fn() -> bool + Send + Sync>,
    content: Box<dyn Fn() -> AnyView + Send>,
) -> AnyView {
    let holds = Memo::new(move |_| condition());
    (move || holds.get().then(|| untrack(&content))).erase()
}

type Row = (String, Box<dyn FnOnce() -> AnyView + Send>);

/// `<For>`: an item is drawn once, and then kept for as long as its key is in the list.
pub fn each<T: Send + 'static, V: IntoView>(
    items: impl Fn() -> Vec<T> + Send + 'static,
    key: impl Fn(&T) -> String + Send + 'static,
    draw: impl Fn(T) -> V + Copy + Send + 'static,
) -> AnyView {
    let row = move |item| -> Row { (key(&item), Box::new(move || draw(item).erase())) };
    draw_each(Box::new(move || items().into_iter().map(&row).collect()))
}

fn draw_each(rows: Box<dyn Fn() -> Vec<Row> + Send>) -> AnyView {
    view! { <For each=rows key=|row| row.0.clone() children=|row| row.1() /> }.erase()
}

/// `options` are values with their labels.
pub fn select(
    name: String,
    options: Signal<Vec<(String, String)>>,
    value: Signal<String>,
    choose: Box<dyn Fn(String)>,
) -> AnyView {
    let option = move |(own, label): (String, String)| {
        let is_chosen = own == value.get();
        view! { <option value=own selected=is_chosen prop:selected=is_chosen>{label}</option> }
    };
    // It shows what `value` says, also when a choice is refused.
    let change = move |event| {
        let element = event_target::<web_sys::HtmlSelectElement>(&event);
        choose(element.value());
        element.set_value(&value.get_untracked());
    };
    view! {
        <select aria-label=name on:change=change>
            {move || options.get().into_iter().map(option).collect_view()}
        </select>
    }
    .erase()
}

/// A shape as well as a colour.
pub fn status_mark(status: Status) -> AnyView {
    let icon = match status {
        Status::Running => Icon::Spinner,
        Status::Succeeded => Icon::Check,
        Status::Failed => Icon::Failure,
        Status::TimedOut => Icon::Clock,
        Status::Cancelled => Icon::Stop,
        Status::Interrupted => Icon::Alert,
    };
    view! { <span class=format!("mark {}", status.key())>{icon.view()}</span> }.erase()
}

pub fn page_header(content: impl IntoView) -> AnyView {
    draw_header(content.erase())
}

fn draw_header(content: AnyView) -> AnyView {
    let app = use_app();
    view! {
        <header class="page-header">
            <span class="narrow-only">{icon_button(Icon::Menu, "Show sessions", move || app.is_sidebar_open.set(true))}</span>
            {content}
        </header>
    }
    .erase()
}

/// A page with nothing to show but what to do next.
pub fn blank(title: &'static str, text: &'static str, way_on: Option<AnyView>) -> AnyView {
    view! {
        {page_header(())}
        <div class="empty">
            <h1>{title}</h1>
            <p>{text}</p>
            {way_on}
        </div>
    }
    .erase()
}
