//! Moving a toolbox from one installation to another.

use serde_json::Value;

use super::{Toolbox, links::check_follow_up};
use crate::{
    backend::{store::listing::Listing, text},
    model::{
        action::Action,
        error::{Code, Result},
        merge::differences,
        toolbox::{ImportOutcome, Imported},
    },
};

impl Toolbox {
    /// In the format of `quick-actions.json`, as plain JSON: every entry and field that the file
    /// has.
    pub fn export(&self) -> Result<Vec<Value>> {
        let refusal = "Nothing was exported";
        let (listing, text) = self.file.present(refusal)?;
        let typed = Listing::<Action>::typed_entries(&text);
        if let Some(key) = typed.iter().find_map(|entry| entry.repeated_key) {
            let message = format!(
                "{refusal}: an entry of quick-actions.json gives \"{key}\" twice. Fix it first."
            );
            return Err(Code::ActionsFileInvalid.because(message));
        }
        let mut entries: Vec<_> = typed.into_iter().map(|entry| entry.value).collect();
        for (action, location) in listing
            .items
            .iter()
            .filter_map(|action| Some((action, listing.location(&action.id)?)))
        {
            entries[location.position] = action.fields_with(&entries[location.position]).into();
        }
        Ok(entries)
    }

    /// What `import` would do.
    pub fn preview_import(&self, file: &[u8], replace: bool) -> Result<Vec<Imported>> {
        let (_, incoming) = read(file)?;
        Ok(self.plan_import(&self.file.get(), &incoming, replace))
    }

    /// An action whose id is taken by a different one is left out, unless `replace` is set.
    /// `shown` is the preview that a person agreed to.
    pub fn import(
        &self,
        file: &[u8],
        replace: bool,
        shown: Option<&[Imported]>,
    ) -> Result<Vec<Imported>> {
        let (text, incoming) = read(file)?;
        let typed = Listing::<Action>::typed_entries(&text);
        let whole = |action: &Action| match incoming.location(&action.id) {
            Some(location) => action.fields_with(&typed[location.position].value),
            None => action.to_fields(),
        };
        let plan = self.file.edit(|listing, editor| {
            let plan = self.plan_import(listing, &incoming, replace);
            let is_unseen =
                |(now, shown): (&Imported, &Imported)| now.differences != shown.differences;
            if replace && plan.iter().zip(shown.unwrap_or_default()).any(is_unseen) {
                return Err(Code::EditConflict
                    .because("Your actions have changed, so look at the import again."));
            }
            for (outcome, action) in plan
                .iter()
                .filter_map(|item| Some((item.outcome, item.action.as_ref()?)))
            {
                match (outcome, listing.locate(&action.id)) {
                    (ImportOutcome::Added, _) => editor.append(whole(action)),
                    (ImportOutcome::Replaced, Some((old, location))) => editor.update(
                        location.position,
                        &old.fields_before(action),
                        &whole(action),
                    ),
                    _ => {}
                }
            }
            Ok(plan)
        })?;
        self.edited();
        Ok(plan)
    }

    fn plan_import(
        &self,
        present: &Listing<Action>,
        incoming: &Listing<Action>,
        replace: bool,
    ) -> Vec<Imported> {
        let valid = incoming.items.iter().map(|typed| {
            // Project ids mean nothing on another machine, and would hide the chip everywhere.
            let mut action = typed.clone();
            action.projects.retain(|id| self.projects.is_listed(id));
            let outcome = match present.get(&action.id) {
                None => ImportOutcome::Added,
                Some(old) if old == typed || *old == action => ImportOutcome::Unchanged,
                Some(_) if replace => ImportOutcome::Replaced,
                Some(_) => ImportOutcome::Conflict,
            };
            let widened = (action.projects.is_empty() && !typed.projects.is_empty())
                .then(|| "Its projects are not here, so it will show in all projects.".to_owned());
            let clash = action
                .check_shortcut(present.items.iter().chain(&incoming.items))
                .err();
            let dangling = check_follow_up(incoming, &action)
                .or_else(|_| check_follow_up(present, &action))
                .err();
            let notes: Vec<_> = widened
                .into_iter()
                .chain(
                    [clash, dangling]
                        .into_iter()
                        .flatten()
                        .map(|error| error.message),
                )
                .collect();
            let message = (!notes.is_empty()).then(|| notes.join(" "));
            let old = present
                .get(&action.id)
                .filter(|_| outcome != ImportOutcome::Unchanged);
            let differences = old.map_or_default(|old| differences(old, &action));
            Imported {
                outcome,
                action: Some(action),
                message,
                differences,
            }
        });
        let invalid = incoming.problems.iter().map(|problem| Imported {
            outcome: ImportOutcome::Invalid,
            action: None,
            message: Some(problem.to_string()),
            differences: Vec::new(),
        });
        valid.chain(invalid).collect()
    }
}

fn read(file: &[u8]) -> Result<(String, Listing<Action>)> {
    let unreadable =
        |cause: String| Code::InvalidBody.because(format!("The file cannot be imported. {cause}"));
    let text = text::decode(file).map_err(|error| unreadable(format!("Its {error}.")))?;
    let listing = Listing::parse(&text).map_err(|problem| unreadable(problem.to_string()))?;
    Ok((text, listing))
}
