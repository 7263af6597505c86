//! What a finding is, and what a reviewer should ask about it.

use crate::config::{Audience, Language};
use crate::policy::{self, Reason, SENSITIVE};
use crate::scan::{Class, Finding, Level};

impl Language {
    pub fn finding(self, finding: &Finding) -> &'static str {
        let specific = finding
            .subkind
            .as_deref()
            .and_then(|subkind| self.kind(subkind));
        let general = || {
            policy::reason_for(finding, Audience::Public).map_or("", |reason| self.reason(reason).0)
        };
        specific
            .or_else(|| self.kind(&finding.kind))
            .unwrap_or_else(general)
    }

    /// A kind of personal data, or a sort of sensitive fact.
    pub fn kind(self, kind: &str) -> Option<&'static str> {
        let (english, german) = match kind {
            "person" => ("Name", "Name"),
            "email" => ("E-mail address", "E-Mail-Adresse"),
            "phone" => ("Phone number", "Telefonnummer"),
            "iban" => ("IBAN", "IBAN"),
            "card" => ("Card number", "Kartennummer"),
            "address" => ("Address", "Anschrift"),
            "birth_date" => ("Date of birth", "Geburtsdatum"),
            "national_id" => ("ID number", "Kennnummer"),
            "license_plate" => ("Licence plate", "Kennzeichen"),
            "ip" => ("IP address", "IP-Adresse"),
            SENSITIVE => ("Sensitive fact", "Heikle Angabe"),
            "health" => ("Health", "Gesundheit"),
            "union" => ("Union membership", "Gewerkschaft"),
            "religion" => ("Religion", "Religion"),
            "sexuality" => ("Sexuality", "Sexualität"),
            "ethnicity" => ("Ethnic origin", "Herkunft"),
            "politics" => ("Political opinion", "Politische Meinung"),
            "criminal" => ("Criminal matter", "Straftat"),
            "salary" => ("Pay or debts", "Gehalt oder Schulden"),
            "dismissal" => ("Dismissal or warning", "Kündigung oder Abmahnung"),
            _ => return None,
        };
        Some(self.pick(english, german))
    }

    /// As the data-flow log counts them.
    pub fn category(self, category: &str) -> String {
        if let Some(kind) = category.strip_prefix("redacted_") {
            return format!(
                "{} ({})",
                self.category(kind),
                self.pick("redacted", "geschwärzt")
            );
        } else if let Some((article, kind)) = category
            .strip_prefix("art")
            .and_then(|rest| rest.split_once('_'))
        {
            return format!("{} (Art. {article})", self.category(kind));
        }
        let reason = match category {
            "personal" => Reason::PersonalData,
            "secret" => Reason::Secret,
            "financial" => Reason::FinancialCommitment,
            "statement" => Reason::BrandStatement,
            "code" => Reason::RiskyCode,
            "env_fragment" => Reason::EnvFragment,
            "block_listed" => Reason::BlockListed,
            "decoding_budget" => Reason::DecodingBudget,
            "link" => Reason::UnlistedLink,
            "mass_mention" => Reason::MassMention,
            "allowed_value" => return self.pick("Allowed value", "Zugelassener Wert").to_owned(),
            kind => return self.kind(kind).unwrap_or(kind).to_owned(),
        };
        self.reason(reason).0.to_owned()
    }

    pub fn advice(self, finding: &Finding) -> &'static str {
        let (english, german) = match (
            finding.class,
            finding.kind.as_str(),
            policy::article(finding),
        ) {
            (.., Some(9)) => (
                "Specially protected under Art. 9 GDPR. It usually takes the person’s express consent.",
                "Nach Art. 9 DSGVO besonders geschützt. Meist braucht es die ausdrückliche Einwilligung der Person.",
            ),
            (.., Some(_)) => (
                "Specially protected under Art. 10 GDPR.",
                "Nach Art. 10 DSGVO besonders geschützt.",
            ),
            (Class::Personal, SENSITIVE, _) => (
                "It tells something private about a person.",
                "Verrät etwas Privates über eine Person.",
            ),
            (Class::Personal, ..) if finding.level == Level::Noted => (
                "On its own, this needs no review.",
                "Für sich allein kein Grund zur Prüfung.",
            ),
            (Class::Personal, "person", _) => (
                "It names a person. May the readers learn this about them?",
                "Nennt eine Person. Dürfen die Lesenden das über sie erfahren?",
            ),
            (Class::Personal, "email" | "phone" | "address", _) => (
                "With this, someone can be reached. Is it meant for these readers?",
                "Damit ist jemand erreichbar. Ist das für diesen Leserkreis bestimmt?",
            ),
            (Class::Personal, "iban" | "card", _) => (
                "Payment details can be misused.",
                "Zahlungsdaten lassen sich missbrauchen.",
            ),
            (Class::Personal, ..) => (
                "With this, a person can be identified.",
                "Damit lässt sich eine Person identifizieren.",
            ),
            (Class::Financial, ..) => (
                "The company could be held to this.",
                "Das Unternehmen könnte daran gebunden sein.",
            ),
            (Class::Statement, ..) => (
                "Is it true, and does the company want to say it?",
                "Stimmt das, und will das Unternehmen es so sagen?",
            ),
            (Class::Secret | Class::Code | Class::Other, ..) => {
                return policy::reason_for(finding, Audience::Public)
                    .map_or("", |reason| self.reason(reason).1);
            }
        };
        self.pick(english, german)
    }
}
