//! Small pieces that several pages have.

use chrono::{DateTime, Utc};
use maud::{Markup, html};

use super::session::Session;
use crate::config::{DEFAULT_TENANT, Language, Role};
use crate::draft::State;

pub fn badge(language: Language, state: State) -> Markup {
    html! { span.badge.(mood(state)) data-state=(state) { (language.state(state)) } }
}

pub fn mood(state: State) -> &'static str {
    match state {
        State::Verified | State::Accepted => "good",
        State::Held | State::Unknown | State::Mismatch | State::Expired => "warn",
        State::Blocked | State::Failed | State::Rejected => "bad",
        State::Received
        | State::Cleared
        | State::Sending
        | State::Cancelled
        | State::Shadowed
        | State::Retracted => "calm",
    }
}

pub fn icon(name: &str) -> Markup {
    let path = match name {
        "person" => "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8M4.5 20a7.5 6 0 0 1 15 0",
        "search" => "M10.5 17a6.5 6.5 0 1 0 0-13 6.5 6.5 0 0 0 0 13M15.5 15.5 20 20",
        "back" => "M14 6l-6 6 6 6",
        "next" => "M10 6l6 6-6 6",
        _ => "M5 12.5l4.5 4.5L19 7.5",
    };
    html! { svg.icon viewBox="0 0 24 24" aria-hidden="true" { path d=(path) {} } }
}

pub fn empty(title: &str, text: &str) -> Markup {
    html! { div.card.empty { (icon("done")) h2 { (title) } p.muted { (text) } } }
}

pub fn done(text: impl maud::Render) -> Markup {
    html! { p.notice.good role="status" { (text) } }
}

/// Each option is a value and its name.
pub fn options<V: ToString, N: maud::Render>(
    options: impl IntoIterator<Item = (V, N)>,
    chosen: &str,
) -> Markup {
    html! {
        @for (value, name) in options {
            @let value = value.to_string();
            option value=(value) selected[value == chosen] { (name) }
        }
    }
}

/// Someone else chose this address, and it could be a `javascript:` one.
pub fn outside_link(url: &str) -> Markup {
    html! {
        @if url.starts_with("https://") || url.starts_with("http://") { a.long href=(url) rel="noreferrer" { (url) } } @else { span.long { (url) } }
    }
}

impl Session {
    /// Relative to now. The exact time is in the tooltip.
    pub fn time(&self, time: DateTime<Utc>) -> Markup {
        let (language, ahead) = (self.language, time - Utc::now());
        let span = language.span(ahead.abs());
        let words = match ahead.num_minutes() {
            0 if ahead.num_seconds() > 0 => language.pick("in a moment", "gleich").to_owned(),
            0 => language.pick("just now", "gerade eben").to_owned(),
            1.. => format!("in {}", span.replace("Tage", "Tagen")),
            _ => language.pick(
                format!("{span} ago"),
                format!("vor {}", span.replace("Tage", "Tagen")),
            ),
        };
        html! { time datetime=(time.to_rfc3339()) title=(self.exact_time(time)) { (words) } }
    }

    pub fn exact_time(&self, time: DateTime<Utc>) -> String {
        self.language
            .exact_time(time, self.gateway.config.time_zone)
    }

    /// A form to the page's own address, with hidden `fields`. Its buttons name the `step`.
    pub fn form(&self, fields: &[(&str, &str)], content: Markup) -> Markup {
        html! {
            form method="post" {
                (self.form_field())
                @for (name, value) in fields { input type="hidden" name=(name) value=(value); }
                (content)
            }
        }
    }
}

/// A button that first says what it will do.
pub fn with_warning(label: &str, warning: &str, step: &str) -> Markup {
    html! {
        details.fold {
            summary { (label) }
            p { (warning) }
            button.danger.small name="step" value=(step) { (label) }
        }
    }
}

/// Each with its tenant.
pub fn roles(language: Language, roles: &[(String, Role)]) -> Markup {
    html! {
        @for (tenant, role) in roles {
            span.badge.calm { (language.role(*role)) @if tenant != DEFAULT_TENANT { " · " (tenant) } }
        }
    }
}

/// It scrolls sideways where it does not fit.
pub fn table(title: &str, rows: Markup) -> Markup {
    html! { div.scroll tabindex="0" role="group" aria-label=(title) { table { (rows) } } }
}
