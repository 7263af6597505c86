//! The words of notices. They hold counts, names from the config and one link.

use chrono_tz::Tz;

use crate::config::Language;
use crate::store::{Backlog, Profile};

pub struct Letter {
    pub subject: String,
    pub body: String,
}

impl Letter {
    /// `None` if nothing waits any more.
    pub fn about(
        backlog: &[Backlog],
        is_reminder: bool,
        language: Language,
        zone: Tz,
        public_url: &str,
    ) -> Option<Self> {
        let (first, count) = (
            backlog.first()?,
            backlog.iter().map(|place| place.count).sum::<i64>(),
        );
        let subject = match (is_reminder, count) {
            (false, 1) => language
                .pick("A draft waits for review", "Ein Entwurf wartet auf Prüfung")
                .to_owned(),
            (false, _) => format!(
                "{count} {}",
                language.pick("drafts wait for review", "Entwürfe warten auf Prüfung")
            ),
            (true, 1) => language
                .pick(
                    "Reminder: a draft is about to expire",
                    "Erinnerung: Ein Entwurf verfällt bald",
                )
                .to_owned(),
            (true, _) => language.pick(
                format!("Reminder: {count} drafts are about to expire"),
                format!("Erinnerung: {count} Entwürfe verfallen bald"),
            ),
        };
        let places: Vec<_> = backlog
            .iter()
            .map(|place| format!("{} ({})", place.destination, place.count))
            .collect();
        let (ends, link) = match count {
            1 => (
                language.pick("Expires", "Verfällt am"),
                format!("{public_url}/drafts/{}", first.first_to_expire),
            ),
            _ => (
                language.pick("The first expires", "Der erste verfällt am"),
                format!("{public_url}/"),
            ),
        };
        let (to, time) = (
            language.pick("For", "Für"),
            language.exact_time(first.expires_at, zone),
        );
        Some(Self {
            subject,
            body: format!("{to}: {}\n{ends}: {time}\n\n{link}\n", places.join(", ")),
        })
    }

    pub fn with_password_link(person: &Profile, language: Language, link: &str) -> Self {
        let name = &person.name;
        let (subject, text) = match person.has_password {
            false => language.pick(
                ("Your invitation", "You have been invited to pubgate. Choose your password within seven days."),
                ("Ihre Einladung", "Sie wurden zu pubgate eingeladen. Bitte wählen Sie innerhalb von sieben Tagen Ihr Passwort."),
            ),
            true => language.pick(
                ("A new password", "Choose a new password within the hour. If you have not asked for one, ignore this mail."),
                ("Neues Passwort", "Bitte wählen Sie innerhalb einer Stunde ein neues Passwort. Falls Sie keines angefordert haben, ignorieren Sie diese Nachricht."),
            ),
        };
        let your_name = language.pick("Your name for signing in", "Ihr Anmeldename");
        Self {
            subject: subject.to_owned(),
            body: format!("{text}\n\n{link}\n\n{your_name}: {name}\n"),
        }
    }
}
