//! Choosing from a list by typing: the palette, the toolbar's overflow and `/` in the composer.

use std::sync::Arc;

use leptos::{ev, html, prelude::*};

use super::{
    dialog::{Dialog, Dialogs},
    dom,
    icon::Icon,
};
use crate::model::wording;

const SHOWN: usize = 200;

#[derive(Clone)]
pub struct Choice {
    icon: Icon,
    label: String,
    detail: String,
    keys: Option<String>,
    act: Arc<dyn Fn() + Send + Sync>,
}

impl Choice {
    pub fn new(
        icon: Icon,
        label: &str,
        detail: &str,
        act: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self {
            icon,
            label: label.into(),
            detail: wording::shorten(detail, 120),
            keys: None,
            act: Arc::new(act),
        }
    }

    /// The shortcut to show beside it.
    pub fn with_keys(self, keys: Option<String>) -> Self {
        Self { keys, ..self }
    }

    pub fn choose(&self) {
        (self.act)();
    }
}

/// Only a clone is equal, since functions cannot be compared.
impl PartialEq for Choice {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.act, &other.act)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Fit {
    Whole,
    Start,
    WordStart,
    Inside,
    /// The letters are there in order, with others between.
    Scattered,
    InDetail,
}

fn fit(typed: &str, label: &str, detail: &str) -> Option<Fit> {
    let label = label.to_lowercase();
    let mut letters = label.chars();
    Some(match label.find(typed) {
        _ if typed.is_empty() || label == typed => Fit::Whole,
        Some(0) => Fit::Start,
        Some(at) if !label[..at].ends_with(char::is_alphanumeric) => Fit::WordStart,
        Some(_) => Fit::Inside,
        None if typed
            .chars()
            .filter(|c| *c != ' ')
            .all(|wanted| letters.any(|c| c == wanted)) =>
        {
            Fit::Scattered
        }
        None => detail
            .to_lowercase()
            .contains(typed)
            .then_some(Fit::InDetail)?,
    })
}

/// The choices that fit at least as well as `worst`, the best first.
pub fn matching(choices: &[Choice], typed: &str, worst: Fit) -> Vec<Choice> {
    let typed = typed.to_lowercase();
    let fits: Vec<_> = choices
        .iter()
        .map(|choice| fit(&typed, &choice.label, &choice.detail))
        .collect();
    let grades = [
        Fit::Whole,
        Fit::Start,
        Fit::WordStart,
        Fit::Inside,
        Fit::Scattered,
        Fit::InDetail,
    ];
    let of_grade = |grade| {
        choices
            .iter()
            .zip(&fits)
            .filter(move |(_, fit)| **fit == Some(grade))
            .map(|(choice, _)| choice.clone())
    };
    grades
        .into_iter()
        .filter(|grade| *grade <= worst)
        .flat_map(of_grade)
        .take(SHOWN)
        .collect()
}

/// Moves a highlight through a list with the arrow keys, and says whether it did.
pub fn move_highlight(
    event: &ev::KeyboardEvent,
    highlighted: RwSignal<usize>,
    count: usize,
) -> bool {
    let step = match event.key().as_str() {
        "ArrowDown" if count > 0 => 1,
        "ArrowUp" if count > 0 => count - 1,
        _ => return false,
    };
    event.prevent_default();
    highlighted.update(|index| *index = (*index + step) % count);
    true
}

/// The focus stays in the text box, which points at the highlighted option as `{id}-{index}`.
#[component]
pub fn Listbox(
    id: &'static str,
    choices: Memo<Vec<Choice>>,
    highlighted: RwSignal<usize>,
    on_choose: Callback<usize>,
) -> impl IntoView {
    let list = NodeRef::<html::Ul>::new();
    Effect::new(move || {
        let index = u32::try_from(highlighted.get()).unwrap_or(0);
        if let Some(option) = list
            .get_untracked()
            .and_then(|list| list.children().item(index))
        {
            dom::reveal(&option);
        }
    });
    let option = move |(index, choice): (usize, Choice)| {
        view! {
            <li
                id=format!("{id}-{index}")
                role="option"
                aria-selected=move || (highlighted.get() == index).to_string()
                on:mousedown=|event| event.prevent_default()
                on:click=move |_| on_choose.run(index)
            >
                <Icon icon=choice.icon />
                <span class="clip">{choice.label}</span>
                <span class="clip detail">{choice.detail}</span>
                {choice.keys.map(|keys| view! { <kbd>{keys}</kbd> })}
            </li>
        }
    };
    view! {
        <ul node_ref=list id=id class="listbox" role="listbox" aria-label="Choices" tabindex="0">
            {move || choices.get().into_iter().enumerate().map(option).collect_view()}
        </ul>
    }
    .into_any()
}

/// A dialog.
#[component]
pub fn Finder(title: &'static str, prompt: &'static str, choices: Vec<Choice>) -> impl IntoView {
    let dialogs = expect_context::<Dialogs>();
    let typed = RwSignal::new(String::new());
    let highlighted = RwSignal::new(0);
    let shown = Memo::new(move |_| matching(&choices, typed.read().trim(), Fit::InDetail));
    let has_any = move || !shown.read().is_empty();
    let choose = Callback::new(move |index: usize| {
        if let Some(choice) = shown.get_untracked().get(index) {
            dialogs.close();
            choice.choose();
        }
    });
    let on_input = move |event| {
        typed.set(event_target_value(&event));
        highlighted.set(0);
    };
    let on_key = move |event: ev::KeyboardEvent| {
        if !move_highlight(&event, highlighted, shown.with(Vec::len))
            && event.key() == "Enter"
            && !event.is_composing()
        {
            event.prevent_default();
            choose.run(highlighted.get());
        }
    };
    view! {
        <Dialog title class="finder">
            <input
                role="combobox"
                aria-label=prompt
                placeholder=prompt
                autocomplete="off"
                autofocus
                aria-expanded=move || has_any().to_string()
                aria-controls="found"
                aria-activedescendant=move || {
                    has_any().then(|| format!("found-{}", highlighted.get()))
                }
                on:input=on_input
                on:keydown=on_key
            />
            <Show when=has_any fallback=|| view! { <p class="hint">"Nothing matches."</p> }>
                <Listbox id="found" choices=shown highlighted on_choose=choose />
            </Show>
        </Dialog>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closer_matches_come_first() {
        let choices = [
            "Latest",
            "The east",
            "Unit tests",
            "Lint",
            "Test all",
            "Test",
        ]
        .map(|label| Choice::new(Icon::Play, label, "", || {}));
        let labels: Vec<_> = matching(&choices, "TEST", Fit::InDetail)
            .into_iter()
            .map(|choice| choice.label)
            .collect();
        assert_eq!(
            labels,
            ["Test", "Test all", "Unit tests", "Latest", "The east"]
        );
    }
}
