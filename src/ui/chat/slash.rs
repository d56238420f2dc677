//! What a leading `/` lists: the actions, and then the agent's own commands.

use leptos::prelude::*;

use crate::ui::{
    kit::{Choice, Fit, Icon, matching, set_if_changed},
    quick_actions::use_presser,
    state::{Draft, OpenChat},
};

#[derive(Clone, Copy)]
pub struct SlashList {
    /// What follows the slash.
    pub typed: RwSignal<Option<String>>,
    pub highlighted: RwSignal<usize>,
    pub choices: Memo<Vec<Choice>>,
}

impl SlashList {
    pub fn new() -> Self {
        let chat = expect_context::<OpenChat>();
        let draft = expect_context::<Draft>();
        let presser = use_presser();
        let typed = RwSignal::new(None::<String>);
        let choices = Memo::new(move |_| {
            let Some(typed) = typed.get() else {
                return Vec::new();
            };
            let commands = chat.agent.get().offer.commands.into_iter().map(|command| {
                let text = format!("/{} ", command.name);
                Choice::new(Icon::Bolt, &command.name, &command.description, move || {
                    draft.set(&text)
                })
            });
            let all: Vec<_> = presser.choices().into_iter().chain(commands).collect();
            matching(&all, &typed, Fit::Inside)
        });
        Self {
            typed,
            highlighted: RwSignal::new(0),
            choices,
        }
    }

    pub fn is_open(self) -> bool {
        !self.choices.read().is_empty()
    }

    pub fn follow(self, text: &str) {
        let typed = text
            .strip_prefix('/')
            .filter(|rest| rest.len() < 200 && !rest.contains('\n'));
        set_if_changed(&self.typed, typed.map(String::from));
        self.highlighted.set(0);
    }
}
