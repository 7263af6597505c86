//! Plain words for pubgate's codes, in both languages, for pages, notices and reports.

mod findings;
mod reasons;

use std::time::Duration;

use chrono::{DateTime, TimeDelta, Utc};
use chrono_tz::Tz;

use crate::config::{Audience, Language, Operation, Role};
use crate::draft::step::Ending;
use crate::draft::{State, Verdict};
use crate::store::{Selection, Switch};

impl Language {
    pub fn ending(self, ending: Ending) -> &'static str {
        match ending {
            Ending::Exited => self.pick("Finished", "Beendet"),
            Ending::Interrupted => self.pick("Interrupted", "Unterbrochen"),
            Ending::Time => self.pick("Ended: its time was up", "Abgebrochen: Zeit abgelaufen"),
            Ending::ToolCalls => self.pick(
                "Ended: too many tool calls",
                "Abgebrochen: zu viele Werkzeugaufrufe",
            ),
            Ending::Cost => self.pick(
                "Ended: it cost too much",
                "Abgebrochen: Kosten überschritten",
            ),
            Ending::Steps => self.pick("Ended: too many steps", "Abgebrochen: zu viele Schritte"),
            Ending::Stopped => self.pick("Ended by the kill switch", "Durch Not-Aus abgebrochen"),
            Ending::Revoked => self.pick(
                "Ended: its token was revoked",
                "Abgebrochen: Token widerrufen",
            ),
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

    pub fn role(self, role: Role) -> &'static str {
        match role {
            Role::Reviewer => self.pick("Reviewer", "Prüfung"),
            Role::Compliance => self.pick("Compliance", "Datenschutz"),
            Role::Admin => "Admin",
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
            "restored" => self.pick(
                "This draft was open in the backup that pubgate was restored from, and may have been sent since.",
                "Dieser Entwurf war in der Sicherung offen, aus der pubgate wiederhergestellt wurde, und kann seither versendet worden sein.",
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
            "scheduled" => self.pick("Time changed", "Zeitpunkt geändert"),
            "erased" => self.pick("Content erased", "Inhalt gelöscht"),
            "erasure_deferred" => self.pick(
                "To be erased once it is settled",
                "Wird nach der Klärung gelöscht",
            ),
            "erasure_prevented" => self.pick(
                "Not erased, under a legal hold",
                "Nicht gelöscht wegen einer Löschsperre",
            ),
            "dismissed" => self.pick("Dealt with", "Erledigt"),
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

    pub fn span(self, span: TimeDelta) -> String {
        match span.num_minutes() {
            0 => format!("{} {}", span.num_seconds(), self.pick("s", "Sek.")),
            minutes @ ..120 => format!("{minutes} {}", self.pick("min", "Min.")),
            minutes @ ..2880 => format!("{} {}", minutes / 60, self.pick("h", "Std.")),
            minutes => format!("{} {}", (minutes + 720) / 1440, self.pick("days", "Tage")),
        }
    }

    /// In the largest unit that it is a whole number of.
    pub fn period(self, period: Duration) -> String {
        let units = [
            (
                365 * 86_400,
                self.pick(("year", "years"), ("Jahr", "Jahre")),
            ),
            (86_400, self.pick(("day", "days"), ("Tag", "Tage"))),
            (3600, self.pick(("hour", "hours"), ("Stunde", "Stunden"))),
        ];
        let whole = units
            .into_iter()
            .find(|(seconds, _)| period.as_secs().is_multiple_of(*seconds));
        let (seconds, (one, many)) =
            whole.unwrap_or((1, self.pick(("second", "seconds"), ("Sekunde", "Sekunden"))));
        format!(
            "{} {}",
            period.as_secs() / seconds,
            if period.as_secs() == seconds {
                one
            } else {
                many
            }
        )
    }

    pub fn verdict(self, verdict: Verdict) -> &'static str {
        match verdict {
            Verdict::Allow => self.pick("allowed", "erlaubt"),
            Verdict::Review => self.pick("for review", "prüfpflichtig"),
            Verdict::Block => self.pick("blocked", "blockiert"),
        }
    }

    pub fn exact_time(self, time: DateTime<Utc>, zone: Tz) -> String {
        let local = time.with_timezone(&zone);
        match self {
            Self::English => local.format("%-d %b %Y, %H:%M %Z").to_string(),
            Self::German => local
                .format("%d.%m.%Y, %H:%M %Z")
                .to_string()
                .replace("CEST", "MESZ")
                .replace("CET", "MEZ"),
        }
    }

    pub fn number(self, number: i64) -> String {
        let mut digits = number.to_string();
        for gap in (1..digits.len()).rev().skip(2).step_by(3) {
            digits.insert(gap, self.pick(',', '.'));
        }
        digits
    }
}
