//! The log, on standard error.

use tracing_subscriber::Layer;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

#[derive(clap::Args, Clone, Copy, Default)]
pub struct Logging {
    /// With `json`, each line of the log is one object
    #[arg(long, env = "PUBGATE_LOG_FORMAT", value_enum, default_value_t)]
    log_format: Format,
    /// `info` has each refused request, and `debug` each request
    #[arg(long, env = "PUBGATE_LOG_LEVEL", value_enum, default_value_t)]
    log_level: Level,
}

#[derive(clap::ValueEnum, Clone, Copy, Default, PartialEq, Eq)]
enum Format {
    #[default]
    Text,
    Json,
}

#[derive(clap::ValueEnum, Clone, Copy, Default)]
enum Level {
    Warn,
    #[default]
    Info,
    Debug,
}

impl Logging {
    /// Only pubgate's own lines: a library's might quote a request.
    pub fn start(self) {
        // A log on a full disk must not take the gateway with it.
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(std::io::stderr)
            .with_target(false)
            .log_internal_errors(false);
        let lines = match self.log_format {
            Format::Text => lines.boxed(),
            Format::Json => lines
                .json()
                .flatten_event(true)
                .with_span_list(false)
                .boxed(),
        };
        let level = match self.log_level {
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        tracing_subscriber::registry()
            .with(lines)
            .with(Targets::new().with_target("pubgate", level))
            .init();
    }

    /// The error that ends the program.
    pub fn report(self, error: &anyhow::Error) {
        match self.log_format {
            Format::Text => eprintln!("pubgate: {error:#}"),
            Format::Json => tracing::error!("{error:#}"),
        }
    }
}
