//! The set-ups that a project's files call for, each with a button that accepts it.

use leptos::prelude::*;

use super::kit::Button;
use crate::model::project::SetupOffer;

#[component]
pub fn SetupOffers(
    #[prop(into)] offers: Signal<Vec<SetupOffer>>,
    #[prop(into)] on_accept: Callback<(SetupOffer,)>,
) -> impl IntoView {
    let row = move |offer: SetupOffer| {
        let SetupOffer { file, line } = offer.clone();
        view! {
            <li>
                <span class="grow">{format!("For {file}")} <code>{line}</code></span>
                <Button on_click=move || on_accept.run((offer.clone(),))>"Add to set-up"</Button>
            </li>
        }
    };
    view! { <ul class="offers">{move || offers.get().into_iter().map(row).collect_view()}</ul> }
        .into_any()
}
