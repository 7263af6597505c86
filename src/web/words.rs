//! The pages' two languages, and plain words for pubgate's codes.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use chrono::{DateTime, Utc};
use maud::{Markup, html};

use crate::config::{Audience, Operation};
use crate::draft::State;
use crate::policy;
use crate::scan::{Class, Finding};
use crate::store::{Selection, Switch};

#[derive(Debug, Clone, Copy)]
pub enum Language {
    English,
    German,
}

impl<S: Sync> FromRequestParts<S> for Language {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self::of(&parts.headers))
    }
}

impl Language {
    /// Browsers list languages by preference.
    pub fn of(headers: &HeaderMap) -> Self {
        let wanted = headers
            .get(ACCEPT_LANGUAGE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default();
        let known =
            wanted
                .split(',')
                .find_map(|tag| match tag.trim().split(['-', ';']).next()? {
                    "de" | "gsw" => Some(Self::German),
                    "en" => Some(Self::English),
                    _ => None,
                });
        known.unwrap_or(Self::English)
    }

    pub fn pick<T>(self, english: T, german: T) -> T {
        match self {
            Self::English => english,
            Self::German => german,
        }
    }

    pub fn state(self, state: State) -> &'static str {
        match state {
            State::Received => self.pick("Received", "Eingegangen"),
            State::Held => self.pick("Waiting for review", "Wartet auf Prüfung"),
            State::Cleared => self.pick("Ready to send", "Bereit zum Senden"),
            State::Sending => self.pick("Sending", "Wird gesendet"),
            State::Unknown => self.pick("Outcome unknown", "Ausgang unklar"),
            State::Verified => self.pick("Delivered and verified", "Zugestellt und geprüft"),
            State::Accepted => self.pick("Delivered", "Zugestellt"),
            State::Mismatch => self.pick("Arrived differently", "Abweichend angekommen"),
            State::Retracted => self.pick("Taken back", "Zurückgenommen"),
            State::Shadowed => self.pick("Rehearsed, not sent", "Probelauf, nicht gesendet"),
            State::Failed => self.pick("Not delivered", "Nicht zugestellt"),
            State::Blocked => self.pick("Blocked", "Blockiert"),
            State::Rejected => self.pick("Rejected", "Abgelehnt"),
            State::Expired => self.pick("Expired", "Verfallen"),
            State::Cancelled => self.pick("Cancelled", "Abgebrochen"),
        }
    }

    pub fn audience(self, audience: Audience) -> &'static str {
        match audience {
            Audience::Internal => self.pick("internal", "intern"),
            Audience::External => self.pick("outside the company", "außerhalb des Unternehmens"),
            Audience::Public => self.pick("public", "öffentlich"),
        }
    }

    pub fn finding(self, finding: &Finding) -> &'static str {
        match (finding.class, finding.kind.as_str()) {
            (Class::Personal, "email") => self.pick("E-mail", "E-Mail"),
            (Class::Personal, "phone") => self.pick("Phone", "Telefon"),
            (Class::Personal, "iban") => "IBAN",
            (Class::Personal, "card") => self.pick("Card", "Karte"),
            (Class::Personal, "person") => "Name",
            (Class::Personal, "address") => self.pick("Address", "Anschrift"),
            (Class::Personal, "birth_date") => self.pick("Birth date", "Geburtsdatum"),
            (Class::Personal, "national_id") => self.pick("ID number", "Kennnummer"),
            (Class::Personal, "license_plate") => self.pick("Licence plate", "Kennzeichen"),
            (Class::Personal, "ip") => self.pick("IP address", "IP-Adresse"),
            (Class::Personal, "sensitive") => match policy::article(finding) {
                Some(9) => self.pick("Art. 9 GDPR", "Art. 9 DSGVO"),
                Some(_) => self.pick("Art. 10 GDPR", "Art. 10 DSGVO"),
                None => self.pick("Sensitive", "Heikel"),
            },
            _ => policy::reason_for(finding, Audience::Public)
                .map_or("", |reason| self.reason(reason).0),
        }
    }

    pub fn problem(self, code: &str) -> &'static str {
        match code {
            "unreachable" | "unwritable" => self.pick(
                "The destination cannot be reached. pubgate keeps trying.",
                "Das Ziel ist nicht erreichbar. pubgate versucht es weiter.",
            ),
            "rate_limited" => self.pick(
                "The destination asked for a pause.",
                "Das Ziel bittet um eine Pause.",
            ),
            "credential_refused" => self.pick(
                "The destination refuses pubgate’s login. Tell an admin.",
                "Das Ziel lehnt die Anmeldung von pubgate ab. Bitte informieren Sie die IT.",
            ),
            "refused" | "redirected" => self.pick(
                "The destination refused it.",
                "Das Ziel hat die Annahme verweigert.",
            ),
            "content_differs" | "status_differs" | "not_found" | "still_there" => self.pick(
                "The destination does not hold what was sent.",
                "Am Ziel steht nicht, was gesendet wurde.",
            ),
            "not_read_back" => self.pick(
                "It could not be read back.",
                "Das Ergebnis ließ sich nicht nachlesen.",
            ),
            "post_changed" => self.pick(
                "The post was changed in the meantime, and was left as it is.",
                "Der Beitrag wurde inzwischen geändert und bleibt, wie er ist.",
            ),
            "waits_for_thread" => self.pick(
                "It waits for the draft that it replies to.",
                "Wartet auf den Entwurf, auf den er antwortet.",
            ),
            "no_thread" => self.pick(
                "The message that it replies to cannot be found.",
                "Die Nachricht, auf die er antwortet, ist nicht auffindbar.",
            ),
            "resending" => self.pick(
                "It may have arrived, and is being sent again.",
                "Möglicherweise angekommen; wird erneut gesendet.",
            ),
            "stopped" => self.pick("Sending is stopped.", "Der Versand ist angehalten."),
            "halted" | "not_published" => {
                self.pick("It is not published yet.", "Noch nicht veröffentlicht.")
            }
            _ => self.pick(
                "The destination gave no clear answer.",
                "Das Ziel hat nicht eindeutig geantwortet.",
            ),
        }
    }

    pub fn event(self, kind: &str) -> &str {
        match kind.trim_start_matches("draft.") {
            "approved" => self.pick("Approved", "Freigegeben"),
            "revised" => self.pick("Revised", "Überarbeitet"),
            "reopened" => self.pick("Reopened", "Wieder geöffnet"),
            "approval_withdrawn" => self.pick("Approval withdrawn", "Freigabe entzogen"),
            "joined" => self.pick(
                "Submitted again, and recognised",
                "Erneut eingereicht und wiedererkannt",
            ),
            "judged_again" => self.pick(
                "Checked against new settings",
                "Mit neuen Einstellungen geprüft",
            ),
            state => state.parse().map_or(kind, |state| self.state(state)),
        }
    }

    pub fn operation(self, operation: Operation) -> &'static str {
        match operation {
            Operation::Read => self.pick("Reading", "Lesen"),
            Operation::Draft => self.pick("Saving drafts", "Entwürfe ablegen"),
            Operation::Publish => self.pick("Publishing", "Veröffentlichen"),
            Operation::Update => self.pick("Update", "Änderung"),
            Operation::Retract => self.pick("Retraction", "Rücknahme"),
        }
    }

    pub fn selection(self, selection: &Selection) -> String {
        let part = |(kind, name): (&str, &str)| match (kind, name.parse()) {
            ("operation", Ok(operation)) => self.operation(operation).to_owned(),
            ("tenant", _) => format!("{} {name}", self.pick("Tenant", "Mandant")),
            ("destination", _) => format!("{} {name}", self.pick("Destination", "Ziel")),
            _ => format!("Agent {name}"),
        };
        let parts: Vec<_> = selection.parts().map(part).collect();
        if parts.is_empty() {
            self.pick("Everything", "Alles").to_owned()
        } else {
            parts.join(", ")
        }
    }

    pub fn stopped(self, switch: &Switch) -> String {
        let what = self.selection(&switch.selection);
        let why = if switch.cause == Switch::BY_BUDGET {
            self.pick(
                " Too many of its drafts were blocked.",
                " Zu viele seiner Entwürfe wurden blockiert.",
            )
        } else {
            ""
        };
        self.pick(
            format!("Sending is stopped: {what}.{why} Approved drafts wait."),
            format!("Der Versand ist angehalten: {what}.{why} Freigegebene Entwürfe warten."),
        )
    }

    /// Relative to now, which needs no time zone. The exact time is in the tooltip.
    pub fn time(self, time: DateTime<Utc>) -> Markup {
        let minutes = (time - Utc::now()).num_minutes();
        let span = match minutes.abs() {
            minutes @ ..120 => self.pick(format!("{minutes} min"), format!("{minutes} Min.")),
            minutes @ ..2880 => self.pick(
                format!("{} h", minutes / 60),
                format!("{} Std.", minutes / 60),
            ),
            minutes => format!("{} {}", (minutes + 720) / 1440, self.pick("days", "Tagen")),
        };
        let words = match minutes {
            0 => self.pick("just now", "gerade eben").to_owned(),
            1.. => format!("in {span}"),
            _ => self.pick(format!("{span} ago"), format!("vor {span}")),
        };
        html! { time datetime=(time.to_rfc3339()) title=(self.exact_time(time)) { (words) } }
    }

    pub fn exact_time(self, time: DateTime<Utc>) -> String {
        time.format(self.pick("%Y-%m-%d %H:%M:%S UTC", "%d.%m.%Y %H:%M:%S UTC"))
            .to_string()
    }
}
