use std::{fs, os::unix::fs::symlink};

use crate::{
    backend::service::{access::Access, testing::Fixture},
    model::error::Code,
};

#[tokio::test(flavor = "multi_thread")]
async fn a_project_whose_folder_becomes_a_link_out_of_the_workspace_is_refused_and_named() {
    let fixture = Fixture::new(Access::Full);
    let projects = &fixture.parts.projects;
    fs::rename(&fixture.project.path, fixture.path("outside")).unwrap();
    symlink(fixture.path("outside"), &fixture.project.path).unwrap();
    assert_eq!(
        projects.get(&fixture.project.id).unwrap_err().code,
        Code::PathNotAllowed
    );
    assert_eq!(projects.all(), []);
    assert!(projects.problems()[0].contains("outside WORKSPACE_PATH"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_project_that_was_removed_by_hand_gets_its_id_back() {
    let fixture = Fixture::new(Access::Full);
    let projects = &fixture.parts.projects;
    projects.notice_edits();
    fs::write(fixture.path("data/projects.json"), "[]").unwrap();
    projects.notice_edits();
    assert_eq!(
        projects.create(None, &fixture.project.path).unwrap().id,
        fixture.project.id
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_part_of_a_name_is_completed_only_inside_the_workspace() {
    let fixture = Fixture::new(Access::Full);
    let complete = |typed| {
        fixture
            .parts
            .projects
            .folders
            .complete(fixture.path(typed).to_str())
    };
    assert_eq!(complete("work/A").unwrap().folders, ["app"]);
    assert_eq!(complete("da").unwrap_err().code, Code::PathNotAllowed);
}
