use super::*;

/// Shells whose state of `folder` is this old, and has a mark that no new capture has.
async fn aged(folder: &Path, age: Duration) -> Arc<Shells> {
    let policy = Policy {
        passthrough: Vec::new(),
    };
    let shells = Shells::new(policy, folder.to_owned()).expect("bash is there");
    let mut old = Shell::clone(&*shells.login(folder).await);
    old.captured -= age;
    old.variables.insert("OLD".into(), "1".into());
    *shells.slot(folder).login.lock() = Some(Arc::new(old));
    shells
}

async fn is_old(shells: &Arc<Shells>, folder: &Path) -> bool {
    let shell = shells.login(folder).await;
    shell.variables.contains_key(std::ffi::OsStr::new("OLD"))
}

#[tokio::test(flavor = "multi_thread")]
async fn a_state_that_is_five_minutes_old_is_not_used() {
    let folder = tempfile::tempdir().expect("a folder");
    assert!(!is_old(&aged(folder.path(), USABLE_FOR).await, folder.path()).await);
}

#[tokio::test(flavor = "multi_thread")]
async fn one_that_soon_will_be_is_used_while_it_is_refreshed_ahead() {
    let folder = tempfile::tempdir().expect("a folder");
    let folder = folder.path();
    let shells = aged(folder, REFRESH_AFTER).await;
    assert!(is_old(&shells, folder).await);
    shells.warm(folder.to_owned());
    let refreshed = async {
        while is_old(&shells, folder).await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    assert!(
        tokio::time::timeout(Duration::from_secs(20), refreshed)
            .await
            .is_ok()
    );
}
