//! What the composer lists as the person types. A leading `/` lists the actions, and then the
//! agent's own commands. `@` lists the project's files.

use leptos::{ev, prelude::*, task::spawn_local};
use wasm_bindgen::JsCast;
use web_sys::InputEvent;

use crate::{
    model::{ids::ProjectId, limits},
    rpc,
    ui::{
        kit::{Choice, Fit, Icon, matching, set_if_changed},
        quick_actions::use_presser,
        state::{CurrentProject, Draft, OpenChat, use_workspace},
    },
};

#[derive(Clone, Copy)]
pub struct Completions {
    /// What follows the slash.
    after_slash: RwSignal<Option<String>>,
    /// What follows the `@`, up to the caret.
    after_at: StoredValue<Option<String>>,
    files: RwSignal<Vec<Choice>>,
    replies: StoredValue<Replies>,
    pub highlighted: RwSignal<usize>,
    pub choices: Memo<Vec<Choice>>,
    draft: Draft,
    /// `None` under `MINIMAL_UI`.
    project: Option<CurrentProject>,
}

/// On a slow link, the list of files is behind the typing.
#[derive(Clone, Copy, Default)]
struct Replies {
    asked: u32,
    shown: u32,
}

impl Completions {
    pub fn new() -> Self {
        let chat = expect_context::<OpenChat>();
        let draft = expect_context::<Draft>();
        let presser = use_presser();
        let after_slash = RwSignal::new(None::<String>);
        let files = RwSignal::new(Vec::new());
        let choices = Memo::new(move |_| {
            let Some(typed) = after_slash.get() else {
                return files.get();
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
            after_slash,
            after_at: StoredValue::default(),
            files,
            replies: StoredValue::default(),
            highlighted: RwSignal::new(0),
            choices,
            draft,
            project: use_context().filter(|_| !use_workspace().read_untracked().minimal_ui),
        }
    }

    pub fn is_open(self) -> bool {
        !self.choices.read().is_empty()
    }

    pub fn lists_files(self) -> bool {
        self.is_open() && self.after_slash.read().is_none()
    }

    pub fn close(self) {
        set_if_changed(&self.after_slash, None);
        self.ask_for_files(None);
    }

    /// For a key. A click is on what the person sees.
    pub fn choose_highlighted(self) {
        let Replies { asked, shown } = self.replies.get_value();
        if self.lists_files() && shown < asked {
            self.choose_ahead_of_list();
        } else {
            self.choose(self.highlighted.get());
        }
    }

    pub fn choose(self, index: usize) {
        if let Some(choice) = self.choices.get_untracked().get(index) {
            if self.after_slash.read_untracked().is_some() {
                self.draft.set("");
            }
            choice.choose();
        }
    }

    pub fn follow_slash(self) {
        let text = self.draft.text();
        let typed = text
            .strip_prefix('/')
            .filter(|rest| rest.len() < 200 && !rest.contains('\n'));
        set_if_changed(&self.after_slash, typed.map(String::from));
        self.highlighted.set(0);
    }

    /// Files are listed for what is typed. After text that is pasted or put there, Enter sends.
    pub fn follow(self, input: &ev::Event) {
        self.follow_slash();
        let is_typed = input
            .dyn_ref::<InputEvent>()
            .is_some_and(|input| input.input_type() != "insertFromPaste");
        self.ask_for_files(self.mention().filter(|_| is_typed));
    }

    /// The list is for one place in the text.
    pub fn close_if_caret_left(self) {
        if self.after_at.get_value() != self.mention() {
            self.ask_for_files(None);
        }
    }

    /// The composer also loses the focus as it is removed.
    pub fn close_files(self) {
        if self.after_at.try_get_value().flatten().is_some() {
            self.ask_for_files(None);
        }
    }

    fn mention(self) -> Option<String> {
        let before = self.draft.before_caret();
        let word = before
            .rsplit(char::is_whitespace)
            .next()?
            .trim_start_matches(['(', '[', '`', '"'])
            .strip_prefix('@')?;
        (word.len() < limits::NAME_CHARS).then(|| word.to_owned())
    }

    fn ask_for_files(self, typed: Option<String>) {
        self.after_at.set_value(typed.clone());
        let Replies { asked, shown } = self.replies.get_value();
        let number = asked + 1;
        let shown = if typed.is_some() { shown } else { number };
        self.replies.set_value(Replies {
            asked: number,
            shown,
        });
        let Some((typed, project_id)) = typed.zip(self.project_id()) else {
            return set_if_changed(&self.files, Vec::new());
        };
        spawn_local(async move {
            let paths = rpc::complete_file(project_id, typed)
                .await
                .unwrap_or_default();
            if self
                .replies
                .try_get_value()
                .is_none_or(|replies| replies.shown >= number)
            {
                return;
            }
            self.replies.write_value().shown = number;
            self.files
                .set(paths.into_iter().map(|path| self.choice(path)).collect());
            self.highlighted.set(0);
        });
    }

    /// The person types on, and the best file takes the place of the letters once it is known.
    fn choose_ahead_of_list(self) {
        let Some((typed, project_id)) = self.mention().zip(self.project_id()) else {
            return;
        };
        self.draft.insert(" ");
        spawn_local(async move {
            let paths = rpc::complete_file(project_id, typed.clone())
                .await
                .unwrap_or_default();
            if let Some(path) = paths.first() {
                self.draft.replace(&format!("@{typed} "), &mention_of(path));
                // That has closed the list of a later `@`.
                if self.after_at.try_get_value().is_some() {
                    self.ask_for_files(self.mention());
                }
            }
        });
    }

    fn project_id(self) -> Option<ProjectId> {
        self.project.and_then(|project| untrack(|| project.id()))
    }

    fn choice(self, path: String) -> Choice {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let text = mention_of(&path);
        Choice::new(Icon::Insert, name, folder, move || {
            let typed = self.mention().unwrap_or_default();
            self.draft.replace(&format!("@{typed}"), &text);
        })
    }
}

fn mention_of(path: &str) -> String {
    let quote = if path.contains(' ') { "\"" } else { "" };
    format!("@{quote}{path}{quote} ")
}
