fn main() -> std::process::ExitCode {
    logbraid::run_program()
}
