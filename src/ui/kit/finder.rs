//! Choosing from a list by typing: the palette, the toolbar's overflow and `/` in the composer.

use std::sync::Arc;

use leptos::prelude::*;

use super::{Erase, Icon, close_dialog, dialog, dom, open_dialog};
use crate::{model::wording, ui::state::App};

const SHOWN: usize = 200;

#[derive(Clone)]
pub struct Choice {
    pub icon: Icon,
    pub label: String,
    pub detail: String,
    pub keys: Option<String>,
    pub act: Arc<dyn Fn() + Send + Sync>,
}

impl Choice {
    pub fn new(icon: Icon, label: &str, detail: &str, act: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            icon,
            label: label.into(),
            detail: wording::shorten(detail, 120),
            keys: None,
            act: Arc::new(act),
        }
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
        None if typed.chars().filter(|c| *c != ' ').all(|wanted| letters.any(|c| c == wanted)) => {
            Fit::Scattered
        }
        None => detail.to_lowercase().contains(typed).then_some(Fit::InDetail)?,
    })
}

/// The choices that fit at least as well as `worst`, the best first.
pub fn matching(choices: &[Choice], typed: &str, worst: Fit) -> Vec<Choice> {
    let typed = typed.to_lowercase();
    let fits: Vec<_> = choices.iter().map(|choice| fit(&typed, &choice.label, &choice.detail)).collect();
    let grades = [Fit::Whole, Fit::Start, Fit::WordStart, Fit::Inside, Fit::Scattered, Fit::InDetail];
    let of_grade = |grade| {
        choices
            .iter()
            .zip(&fits)
            .filter(move |(_, fit)| **fit == Some(grade))
            .map(|(choice, _)| choice.clone())
    };
    grades.into_iter().filter(|grade| *grade <= worst).flat_map(of_grade).take(SHOWN).collect()
}

/// The focus stays in the text box, which points at the highlighted option as `{id}-{index}`.
pub fn listbox(
    id: &'static str,
    shown: Signal<Vec<Choice>>,
    highlighted: RwSignal<usize>,
    choose: Callback<usize>,
) -> AnyView {
    let option = move |(index, choice): (usize, Choice)| {
        view! {
            <li
                id=format!("{id}-{index}")
                role="option"
                aria-selected=move || (highlighted.get() == index).to_string()
                on:mousedown=|event| event.prevent_default()
                on:click=move |_| choose.run(index)
            >
                {choice.icon.view()}
                <span class="clip">{choice.label}</span>
                <span class="clip detail">{choice.detail}</span>
                {choice.keys.map(|keys| view! { <kbd>{keys}</kbd> })}
            </li>
        }
    };
    view! {
        <ul id=id class="listbox" role="listbox" aria-label="Choices" tabindex="0">
            {move || shown.get().into_iter().enumerate().map(option).collect_view()}
        </ul>
    }
    .erase()
}

pub fn open_finder(app: App, title: &'static str, prompt: &'static str, choices: Vec<Choice>) {
    let choices = Arc::new(choices);
    open_dialog(app, move || {
        let (typed, highlighted, choices) =
            (RwSignal::new(String::new()), RwSignal::new(0), Arc::clone(&choices));
        let shown = Memo::new_with_compare(
            move |_| matching(&choices, typed.get().trim(), Fit::InDetail),
            |_, _| true,
        );
        let choose = Callback::new(move |index: usize| {
            if let Some(choice) = shown.get_untracked().get(index) {
                close_dialog(app);
                untrack(|| (choice.act)());
            }
        });
        let on_key = move |event: leptos::ev::KeyboardEvent| {
            if !dom::arrow_through(&event, highlighted, shown.with(Vec::len))
                && event.key() == "Enter"
                && !event.is_composing()
            {
                event.prevent_default();
                choose.run(highlighted.get());
            }
        };
        let has_any = move || shown.with(|shown| !shown.is_empty());
        dialog(
            title,
            "finder",
            view! {
                <input
                    role="combobox"
                    aria-label=prompt
                    placeholder=prompt
                    autocomplete="off"
                    aria-expanded=move || has_any().to_string()
                    aria-controls="found"
                    aria-activedescendant=move || has_any().then(|| format!("found-{}", highlighted.get()))
                    on:input=move |event| {
                        typed.set(event_target_value(&event));
                        highlighted.set(0);
                    }
                    on:keydown=on_key
                />
                {super::when(has_any, move || listbox("found", shown.into(), highlighted, choose))}
                {super::when(move || !has_any(), || view! { <p class="hint">"Nothing matches."</p> })}
            },
        )
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn closer_matches_come_first() {
        let choices = ["Latest", "The east", "Unit tests", "Lint", "Test all", "Test"]
            .map(|label| Choice::new(Icon::Play, label, "", || {}));
        let labels: Vec<_> =
            matching(&choices, "TEST", Fit::InDetail).into_iter().map(|choice| choice.label).collect();
        assert_eq!(labels, ["Test", "Test all", "Unit tests", "Latest", "The east"]);
    }
}
