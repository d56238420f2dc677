//! The usual commands of a Go module.

use std::path::Path;

use super::task::Task;

pub fn tasks(folder: &Path) -> Vec<Task> {
    let mut tasks = vec![
        Task::new("test", "go test ./..."),
        Task::new("build", "go build ./..."),
        Task::new("vet", "go vet ./..."),
        Task::new("format", "go fmt ./..."),
    ];
    if folder.join("main.go").is_file() {
        tasks.push(Task::new("run", "go run ."));
    }
    tasks
}
