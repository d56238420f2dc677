//! What must hold for any sequence of edits by the app and by a person.

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::ListFile;
use crate::model::{
    action::Action,
    error::{Code, Result},
};

#[derive(Clone, Debug)]
enum Step {
    Create(String),
    Rename(usize, String),
    Delete(usize),
    DeleteAndUndo(usize),
    Reverse,
    TypeGoodEntry,
    TypeBadEntry,
    BreakAndMend,
}

fn step() -> impl Strategy<Value = Step> {
    let name = || "[a-z\"\\\\/*,€\\]]{1,6}";
    prop_oneof![
        name().prop_map(Step::Create),
        (any::<usize>(), name()).prop_map(|(pick, name)| Step::Rename(pick, name)),
        any::<usize>().prop_map(Step::Delete),
        any::<usize>().prop_map(Step::DeleteAndUndo),
        Just(Step::Reverse),
        Just(Step::TypeGoodEntry),
        Just(Step::TypeBadEntry),
        Just(Step::BreakAndMend),
    ]
}

/// What the file should hold, beside the file.
struct World {
    folder: tempfile::TempDir,
    file: ListFile<Action>,
    actions: Vec<(String, String)>,
    /// Text that a person typed, with the id of the entry that it belongs to.
    typed: Vec<(String, String)>,
}

impl World {
    fn type_entry(&mut self, id: &str, entry: &str, marks: &[String]) -> std::io::Result<()> {
        let path = self.folder.path().join("list.json");
        self.typed
            .extend(marks.iter().map(|mark| (id.to_owned(), mark.clone())));
        fs::write(
            &path,
            fs::read_to_string(&path)?.replacen('[', &format!("[\r\n{entry}"), 1),
        )
    }

    fn with_entry(
        &self,
        pick: usize,
        change: impl Fn(&super::list_edit::Editor, usize),
    ) -> Result<()> {
        let id = &self.actions[pick % self.actions.len()].0;
        self.file.edit(|listing, editor| {
            change(
                editor,
                listing
                    .location(&id.as_str().into())
                    .expect("the action is listed")
                    .position,
            );
            Ok(())
        })
    }

    fn take(&mut self, id: String, step: Step) -> Result<(), TestCaseError> {
        let fields = |value: serde_json::Value| value.as_object().cloned().unwrap_or_default();
        let count = self.actions.len();
        match step {
            Step::Create(name) => {
                let entry = fields(json!({"id": id, "name": name, "command": "true"}));
                self.file.edit(|_, editor| {
                    editor.append(entry.clone());
                    Ok(())
                })?;
                self.actions.push((id, name));
            }
            Step::Rename(pick, name) if count > 0 => {
                self.with_entry(pick, |editor, position| {
                    editor.update(position, &fields(json!({})), &fields(json!({"name": name})))
                })?;
                self.actions[pick % count].1 = name;
            }
            Step::Delete(pick) if count > 0 => {
                self.with_entry(pick, super::list_edit::Editor::remove)?;
                let (id, _) = self.actions.remove(pick % count);
                self.typed.retain(|(owner, _)| *owner != id);
            }
            Step::DeleteAndUndo(pick) if count > 0 => {
                let position = self
                    .file
                    .get()
                    .location(&self.actions[pick % count].0.as_str().into())
                    .map_or(0, |place| place.position);
                let cutting = self
                    .file
                    .rewrite(|_, text| Ok(super::cut_out(text, position).expect("it is there")))?;
                self.file.rewrite(|_, text| {
                    Ok((
                        super::put_back(text, position, &cutting).unwrap_or_default(),
                        (),
                    ))
                })?;
            }
            Step::Reverse => {
                self.actions.reverse();
                self.file.edit(|listing, editor| {
                    let places = self
                        .actions
                        .iter()
                        .filter_map(|(id, _)| listing.location(&id.as_str().into()));
                    editor.reorder(&places.map(|place| place.position).collect::<Vec<_>>());
                    Ok(())
                })?;
            }
            Step::TypeGoodEntry => {
                let marks = [
                    format!("// above {id}."),
                    format!("\"own-{id}\": [1]"),
                    format!("/* beside {id}. */"),
                ];
                let [above, own, beside] = &marks;
                self.type_entry(
                    &id,
                    &format!(
                        "{above}\n{{\"ID\": \"{id}\", \"Name\": \"t\", {own}, \"text\": \"x\",}}, {beside}\n"
                    ),
                    &marks,
                )?;
                self.actions.insert(0, (id, "t".into()));
            }
            Step::TypeBadEntry => {
                let entry = format!(
                    "{{\"id\": \"{id}\", \"name\": \"bad\", \"command\": \"x\", \"timeoutMs\": \"60s\"}}"
                );
                self.type_entry(&id, &format!("{entry},\n"), std::slice::from_ref(&entry))?;
            }
            Step::BreakAndMend => {
                let path = self.folder.path().join("list.json");
                let good = fs::read_to_string(&path)?;
                fs::write(&path, format!("{good} oops"))?;
                prop_assert_eq!(self.file.get().items.len(), count);
                prop_assert_eq!(
                    self.file.edit(|_, _| Ok(())).map_err(|error| error.code),
                    Err(Code::ActionsFileInvalid)
                );
                prop_assert_eq!(fs::read_to_string(&path)?, format!("{good} oops"));
                fs::write(&path, good)?;
            }
            Step::Rename(..) | Step::Delete(_) | Step::DeleteAndUndo(_) => {}
        }
        Ok(())
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_entry_that_was_not_deleted_is_kept(steps in prop::collection::vec(step(), 1..25)) {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("list.json");
        fs::write(&path, "[]")?;
        let mut world = World { file: ListFile::new(path.clone()), folder, actions: Vec::new(), typed: Vec::new() };
        for (number, step) in steps.into_iter().enumerate() {
            world.take(format!("id{number}"), step)?;
            let listed: Vec<_> = world.file.get().items.iter().map(|action| (action.id.to_string(), action.name.clone())).collect();
            prop_assert_eq!(&listed, &world.actions);
            let text = fs::read_to_string(&path)?;
            for (_, mark) in &world.typed {
                prop_assert!(text.contains(mark), "{mark} is gone from {text}");
            }
        }
    }
}

#[test]
fn a_file_that_an_editor_has_only_just_emptied_is_waited_for() -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("list.json");
    let file = ListFile::<Action>::new(path.clone());
    let mut saving = fs::File::create(&path)?;
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| file.get().items.len());
        std::thread::sleep(std::time::Duration::from_millis(5));
        std::io::Write::write_all(
            &mut saving,
            br#"[{"id": "a", "name": "A", "command": "true"}]"#,
        )?;
        assert_eq!(reader.join().ok(), Some(1));
        Ok(())
    })
}
