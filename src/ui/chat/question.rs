//! A permission request, or a question with a form.

use leptos::{ev, html, prelude::*};
use serde_json::Value;
use web_sys::{FormData, HtmlFormElement};

use crate::{
    model::{
        agent::{Answer, Permission, PermissionOption},
        fields::Fields,
        message::MessageId,
    },
    ui::{
        kit::{Button, dom},
        state::{Draft, OpenChat},
    },
};

/// `details` is HTML from the server, with the form's controls in it.
#[component]
pub fn Question(
    id: MessageId,
    request: Permission,
    answer: Option<String>,
    details: String,
) -> impl IntoView {
    let label = if request.fields.is_empty() {
        "Permission request"
    } else {
        "Question"
    };
    let is_open = answer.is_none();
    if request.folds && !is_open {
        return ().into_any();
    }
    let asked = view! {
        <span>
            <span class="muted">"The agent asks: "</span>
            <strong>{request.call.title.clone()}</strong>
            " "
            <span class="muted">{answer.map(|answer| format!("→ {answer}"))}</span>
        </span>
    }
    .into_any();
    let details = view! { <div class="details" inner_html=details></div> }.into_any();
    let content = if is_open {
        view! {
            <p>{asked}</p>
            <Options id request>
                {details}
            </Options>
        }
        .into_any()
    } else {
        view! {
            <details class="step">
                <summary>{asked}</summary>
                {details}
            </details>
        }
        .into_any()
    };
    view! {
        <div
            class="question"
            class:open=is_open
            data-role="permission"
            role="group"
            aria-label=label
        >
            {content}
        </div>
    }
    .into_any()
}

#[component]
fn Options(id: MessageId, request: Permission, children: Children) -> impl IntoView {
    let chat = expect_context::<OpenChat>();
    let draft = expect_context::<Draft>();
    let form = NodeRef::<html::Form>::new();
    let names = StoredValue::new(
        request
            .fields
            .into_iter()
            .map(|field| field.name)
            .collect::<Vec<_>>(),
    );
    let choose = move |option: &PermissionOption| {
        let form = form.get_untracked().filter(|_| option.allows);
        if form.as_ref().is_none_or(HtmlFormElement::report_validity) {
            let values = form.map_or_default(|form| values(&form, &names.read_value()));
            chat.answer(
                id,
                Answer {
                    option_id: option.id.clone(),
                    values,
                },
            );
            draft.focus();
        }
    };
    let first = request.options.first().cloned();
    // Only Enter in a field gets here. It goes on to the next question, and answers only from the
    // last.
    let submit = move |event: ev::SubmitEvent| {
        event.prevent_default();
        let inputs = dom::find_all(&event_target::<web_sys::Element>(&event), ".details input");
        let mut from_here = inputs.iter().skip_while(|input| !dom::has_focus(input));
        let name = from_here
            .next()
            .and_then(|input| input.get_attribute("name"));
        match from_here.find(|input| input.get_attribute("name") != name) {
            Some(next) => _ = next.focus(),
            None => first.iter().for_each(choose),
        }
    };
    // `public/answers.js` puts back what was typed.
    Effect::new(|| request_animation_frame(|| dom::dispatch("question-shown")));
    let option = move |(index, option): (usize, PermissionOption)| {
        let class = if index == 0 && option.allows && !option.always {
            "primary"
        } else {
            ""
        };
        let name = option.name.clone();
        view! {
            <Button class on_click=move || choose(&option)>
                {name}
            </Button>
        }
    };
    view! {
        // Before hydration, this method keeps Enter from loading a page.
        <form node_ref=form method="dialog" data-question=id on:submit=submit>
            {children()}
            <input type="submit" hidden />
            <div class="buttons">
                {request.options.into_iter().enumerate().map(option).collect_view()}
            </div>
        </form>
    }
}

/// Each as a list of texts, which the server reads as its field's type.
fn values(form: &HtmlFormElement, names: &[String]) -> Fields {
    let mut values = Fields::new();
    if let Ok(data) = FormData::new_with_form(form) {
        for name in names {
            let texts = data
                .get_all(name)
                .into_iter()
                .filter_map(|text| text.as_string());
            values.insert(
                name.clone(),
                Value::Array(texts.map(Value::String).collect()),
            );
        }
    }
    values
}
