fn main() -> std::process::ExitCode {
    pubgate::cli::main()
}
