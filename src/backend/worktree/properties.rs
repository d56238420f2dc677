//! Whatever a turn does to a folder can be taken back, and that in turn.

use std::{
    collections::HashMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};

use super::{ChangeSet, PathChange, Scanner, Version, restore};

#[derive(Clone, Debug)]
enum Edit {
    Write(u8),
    Link(PathBuf),
    Delete,
    Chmod(u32),
    MoveFrom(PathBuf),
}

/// So few that files, folders and links often take each other's places.
fn path() -> impl Strategy<Value = PathBuf> {
    vec("[ab]", 1..4).prop_map(PathBuf::from_iter)
}

fn edits() -> impl Strategy<Value = Vec<(PathBuf, Edit)>> {
    let edit = prop_oneof![
        3 => (0..3_u8).prop_map(Edit::Write),
        1 => path().prop_map(Edit::Link),
        1 => Just(Edit::Delete),
        1 => prop_oneof![Just(0o700), Just(0o755)].prop_map(Edit::Chmod),
        1 => path().prop_map(Edit::MoveFrom),
    ];
    vec((path(), edit), 0..10)
}

/// An edit that cannot be made is passed over.
fn apply(root: &Path, edits: &[(PathBuf, Edit)]) {
    for (path, edit) in edits {
        let path = root.join(path);
        _ = fs::create_dir_all(path.with_file_name(""));
        _ = match edit {
            Edit::Write(byte) => fs::write(path, [*byte]),
            Edit::Link(target) => symlink(target, path),
            Edit::Delete => fs::remove_file(&path).or_else(|_| fs::remove_dir_all(path)),
            Edit::Chmod(mode) => fs::set_permissions(path, fs::Permissions::from_mode(*mode)),
            Edit::MoveFrom(from) => fs::rename(root.join(from), path),
        };
    }
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..Config::default() })]

    #[test]
    fn restoring_gives_the_files_from_before_and_undoing_those_from_after(earlier in edits(), turn in edits()) {
        let (project, data) = (tempfile::tempdir()?, tempfile::tempdir()?);
        let root = project.path();
        prop_assert!(Command::new("git").args(["init", "-q", "--template="]).current_dir(root).env_remove("GIT_DIR").status()?.success());
        let mut scanner = Scanner::new(root.into(), data.path().into());
        let mut copies = HashMap::new();
        let [before, after] = [earlier, turn].map(|edits| {
            apply(root, &edits);
            let scan = scanner.scan().unwrap();
            copies.extend(scan.unstored().iter().map(|(path, version)| (version.content, version.read_from(&root.join(path)).unwrap())));
            scan
        });
        let changes = ChangeSet::between(&before, &after).paths;
        let reversed: Vec<_> = changes.iter().cloned().map(PathChange::reversed).collect();
        let bytes = |version: &Version| copies.get(&version.content).cloned();
        // The service refuses a file that was moved and then changed, since it may be an only copy.
        prop_assume!(changes.iter().flat_map(PathChange::versions).all(|version| version.id().is_some()));
        for (changes, expected) in [(changes, before), (reversed, after)] {
            prop_assert!(restore(root, &changes, &bytes).is_ok());
            prop_assert_eq!(scanner.scan().unwrap().fingerprint(), expected.fingerprint());
        }
    }
}
