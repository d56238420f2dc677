//! Icons, drawn as strokes on a 16 by 16 grid.

use leptos::prelude::*;

use crate::model::outcome::Status;

#[derive(Clone, Copy, PartialEq)]
pub enum Icon {
    Again,
    Alert,
    Bell,
    Bolt,
    Branch,
    Check,
    Clock,
    Command,
    Copy,
    Cross,
    Down,
    Download,
    Edit,
    Expand,
    Failure,
    Folder,
    Grip,
    Insert,
    Keys,
    Menu,
    Play,
    Plus,
    Prompt,
    Ring,
    Search,
    Sliders,
    Spinner,
    Stop,
    Theme,
    Trash,
    Up,
}

impl Icon {
    fn path(self) -> &'static str {
        match self {
            Self::Again => "M13 8a5 5 0 1 1-1.7-3.8M13 2v3h-3",
            Self::Alert => "M8 2.5 14 13H2zM8 6.5v3M8 11.2v.1",
            Self::Bell => "M3 11.5h10l-1.2-2V6.5a3.8 3.8 0 0 0-7.6 0v3zM6.7 13.7h2.6",
            Self::Bolt => "M9 1.5 3 9h4.5L7 14.5 13 7H8.5z",
            Self::Branch => {
                "M4.5 2v12M4.5 11c0-4 7-1.5 7-5.5M11.5 2.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3"
            }
            Self::Check => "m3 8.5 3.2 3.2L13 4.5",
            Self::Clock => "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.2l2 1.3",
            Self::Command => "m3 4 4 4-4 4M9 12h4",
            Self::Copy => "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
            Self::Cross => "m4 4 8 8M12 4l-8 8",
            Self::Down => "M8 3v10M4 9l4 4 4-4",
            Self::Download => "M8 2v8M4.8 7 8 10.2 11.2 7M3 13.5h10",
            Self::Edit => "m2.5 13.5.7-3.2 7.6-7.6 2.5 2.5-7.6 7.6z",
            Self::Expand => "M9.5 2.5h4v4M13.5 2.5 9 7M6.5 13.5h-4v-4M2.5 13.5 7 9",
            Self::Failure => "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3.5M8 11v.1",
            Self::Folder => "M2 3.5h4l1.5 2H14v7H2z",
            Self::Grip => "M6 4v.1M10 4v.1M6 8v.1M10 8v.1M6 12v.1M10 12v.1",
            Self::Insert => "M5.5 2.5h5M5.5 13.5h5M8 2.5v11",
            Self::Keys => "M1.5 4h13v8h-13zM4.5 6.6v.1M8 6.6v.1M11.5 6.6v.1M5.5 9.5h5",
            Self::Menu => "M2.5 4h11M2.5 8h11M2.5 12h11",
            Self::Play => "M4.5 3v10L13 8z",
            Self::Plus => "M8 3v10M3 8h10",
            Self::Prompt => "M2.5 3h11v8H7.5L4.5 13.5V11h-2z",
            Self::Ring => "M8 3.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9",
            Self::Search => "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.4 10.4 13.5 13.5",
            Self::Sliders => "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
            Self::Spinner => "M13.5 8A5.5 5.5 0 1 1 8 2.5",
            Self::Stop => "M4 4h8v8H4z",
            Self::Theme => "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7",
            Self::Trash => "M2.5 4.5h11M6 2.5h4M4 4.5l.6 9h6.8l.6-9",
            Self::Up => "M8 13V3M4 7l4-4 4 4",
        }
    }
}

#[component]
pub fn Icon(icon: Icon) -> impl IntoView {
    view! {
        <svg
            class=if icon == Icon::Spinner { "icon spin" } else { "icon" }
            viewBox="0 0 16 16"
            aria-hidden="true"
        >
            <path d=icon.path() />
        </svg>
    }
}

/// A shape as well as a colour.
#[component]
pub fn StatusMark(status: Status) -> impl IntoView {
    let icon = match status {
        Status::Running => Icon::Spinner,
        Status::Succeeded => Icon::Check,
        Status::Failed => Icon::Failure,
        Status::TimedOut => Icon::Clock,
        Status::Cancelled => Icon::Stop,
        Status::Interrupted => Icon::Alert,
    };
    view! {
        <span class=format!("mark {}", status.key())>
            <Icon icon />
        </span>
    }
}
