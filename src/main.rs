fn main() -> std::process::ExitCode {
    quick_actions::cli::main()
}
