//! The pages' two languages, and plain words for pubgate's codes.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::HeaderMap;
use axum::http::header::ACCEPT_LANGUAGE;
use axum::http::request::Parts;
use chrono::{DateTime, Utc};
use maud::{Markup, html};

use crate::config::Audience;
use crate::draft::State;
use crate::policy::{self, Reason};
use crate::scan::{Class, Finding};
use crate::store::{Scope, Switch};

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
            State::Failed => self.pick("Not delivered", "Nicht zugestellt"),
            State::Blocked => self.pick("Blocked", "Blockiert"),
            State::Rejected => self.pick("Rejected", "Abgelehnt"),
            State::Expired => self.pick("Expired", "Verfallen"),
            State::Cancelled => self.pick("Cancelled", "Abgebrochen"),
        }
    }

    /// A short name, and a sentence.
    pub fn reason(self, reason: Reason) -> (&'static str, &'static str) {
        match reason {
            Reason::Secret => self.pick(
                ("Secret", "It held a key or password, which has been removed and should be replaced."),
                ("Zugangsdaten", "Enthielt einen Schlüssel oder ein Passwort. Der Wert wurde entfernt und sollte erneuert werden."),
            ),
            Reason::BlockListed => self.pick(
                ("Confidential term", "It held a term from the company’s block-list."),
                ("Vertraulicher Begriff", "Enthielt einen Begriff von der Sperrliste des Unternehmens."),
            ),
            Reason::DecodingBudget | Reason::Unreadable => self.pick(("Unreadable", "Part of it could not be scanned."), ("Nicht lesbar", "Ein Teil ließ sich nicht prüfen.")),
            Reason::DestinationNotAllowed => self.pick(
                ("Destination not allowed", "The agent may no longer send this there."),
                ("Ziel nicht erlaubt", "Der Agent darf das nicht mehr dorthin senden."),
            ),
            Reason::ChannelNotAllowed => self.pick(
                ("Channel not allowed", "Agents may not post to this channel."),
                ("Kanal nicht erlaubt", "Agenten dürfen in diesen Kanal nicht schreiben."),
            ),
            Reason::FinancialCommitment => self.pick(
                ("Financial commitment", "It orders or promises money."),
                ("Finanzielle Zusage", "Der Text veranlasst oder verspricht eine Zahlung."),
            ),
            Reason::ForbiddenByPolicy => self.pick(
                ("Forbidden here", "The company’s rules forbid some of it at this destination."),
                ("Hier nicht erlaubt", "Die Regeln des Unternehmens verbieten einen Teil davon für dieses Ziel."),
            ),
            Reason::FlaggedByPolicy => self.pick(
                ("Review required", "The company’s rules ask for a look at what is marked."),
                ("Prüfung vorgeschrieben", "Die Regeln des Unternehmens verlangen einen Blick auf das Markierte."),
            ),
            Reason::SpecialCategory => self.pick(
                ("Specially protected data", "Data under Art. 9 or 10 GDPR, such as about health, would leave the company."),
                ("Besonders geschützte Daten", "Daten nach Art. 9 oder 10 DSGVO, etwa zur Gesundheit, würden das Unternehmen verlassen."),
            ),
            Reason::UnlistedLink => self.pick(
                ("Unknown link", "It links to a site that is not on the company’s list."),
                ("Unbekannter Link", "Verweist auf eine Seite, die nicht auf der Liste des Unternehmens steht."),
            ),
            Reason::MassMention => self.pick(
                ("Mass mention", "It notifies a whole channel or group."),
                ("Massenerwähnung", "Benachrichtigt einen ganzen Kanal oder eine Gruppe."),
            ),
            Reason::ManyPeople => self.pick(
                ("Many people’s data", "Data of ten or more people would leave the company."),
                ("Daten vieler Personen", "Daten von zehn oder mehr Personen würden das Unternehmen verlassen."),
            ),
            Reason::DoubtfulSecret => self.pick(
                ("Possible secret", "Something in it may be a key or password. If it is one, reject the draft."),
                ("Mögliche Zugangsdaten", "Etwas darin könnte ein Schlüssel oder Passwort sein. Falls ja, lehnen Sie bitte ab."),
            ),
            Reason::EnvFragment => self.pick(
                ("Server settings", "It quotes a server’s configuration."),
                ("Server-Einstellungen", "Der Text zitiert die Konfiguration eines Servers."),
            ),
            Reason::PersonalData => self.pick(
                ("Personal data", "Check that the recipients may have it."),
                ("Personenbezogene Daten", "Bitte prüfen Sie, ob die Empfänger sie erhalten dürfen."),
            ),
            Reason::BrandStatement => self.pick(("Brand statement", "It speaks for the company."), ("Unternehmensaussage", "Der Text spricht für das Unternehmen.")),
            Reason::RiskyCode => self.pick(("Risky code", "It holds code that can do damage."), ("Riskanter Code", "Enthält Code, der Schaden anrichten kann.")),
            Reason::PublicAudience => self.pick(("Public", "Anyone will be able to read this."), ("Öffentlich", "Das kann danach jeder lesen.")),
            Reason::HeldEarlier => self.pick(
                ("Held earlier", "It needed review before the settings changed."),
                ("Zuvor angehalten", "Vor der letzten Änderung der Einstellungen war eine Prüfung nötig."),
            ),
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
            "content_differs" | "status_differs" | "not_found" => self.pick(
                "The destination does not hold what was sent.",
                "Am Ziel steht nicht, was gesendet wurde.",
            ),
            "not_read_back" => self.pick(
                "It could not be read back.",
                "Das Ergebnis ließ sich nicht nachlesen.",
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

    pub fn stopped(self, switch: &Switch) -> String {
        let name = &switch.name;
        match switch.scope {
            Scope::Everything => self
                .pick(
                    "All sending is stopped. Approved drafts wait.",
                    "Der gesamte Versand ist angehalten. Freigegebene Entwürfe warten.",
                )
                .to_owned(),
            Scope::Tenant | Scope::Agent | Scope::Destination => self.pick(
                format!("Sending is stopped for “{name}”. Approved drafts wait."),
                format!("Der Versand für „{name}“ ist angehalten. Freigegebene Entwürfe warten."),
            ),
        }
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
