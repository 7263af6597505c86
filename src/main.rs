/// The system's allocator takes a tenth of a busy gateway's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    pubgate::cli::main()
}
