//! Why a draft is held or blocked, in plain words.

use crate::config::Language;
use crate::policy::Reason;

impl Language {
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
            Reason::OperationNotAllowed => self.pick(("Not allowed", "The agent may not do this there."), ("Nicht erlaubt", "Der Agent darf das dort nicht tun.")),
            Reason::NotOwnPost => self.pick(
                ("Someone else’s post", "The agent may change only what it posted itself."),
                ("Fremder Beitrag", "Der Agent darf nur ändern, was er selbst veröffentlicht hat."),
            ),
            Reason::PostNotFound => self.pick(("Post not found", "The destination does not show this post."), ("Beitrag nicht gefunden", "Das Ziel zeigt diesen Beitrag nicht.")),
            Reason::PostChanged => self.pick(("Post has changed", "Someone has edited the post in the meantime."), ("Beitrag geändert", "Jemand hat den Beitrag inzwischen bearbeitet.")),
            Reason::ContentNotAccepted => self.pick(("Does not fit", "The destination cannot take this content."), ("Passt nicht", "Das Ziel kann diesen Inhalt nicht annehmen.")),
            Reason::ForbiddenInCountry => self.pick(
                ("Not to this country", "The company’s rules keep some of it from going to the recipient’s country."),
                ("Nicht in dieses Land", "Nach den Regeln des Unternehmens darf ein Teil davon nicht in das Land des Empfängers."),
            ),
            Reason::FileTypeNotAllowed => self.pick(("File type not allowed", "Files of this type cannot be scanned."), ("Dateityp nicht erlaubt", "Dateien dieses Typs lassen sich nicht prüfen.")),
            Reason::UnreadableFile => self.pick(
                ("Unreadable file", "A file is not the text or image that its name says."),
                ("Datei nicht lesbar", "Eine Datei enthält nicht den Text oder das Bild, das ihr Name angibt."),
            ),
            Reason::Image => self.pick(
                ("Image", "pubgate cannot read images. Look for people, names and passwords in it."),
                ("Bild", "pubgate kann Bilder nicht lesen. Bitte achten Sie auf Personen, Namen und Passwörter."),
            ),
            Reason::UnscannedFile => self.pick(
                ("File not scanned", "Nothing has checked what is in it. Please open it."),
                ("Datei nicht geprüft", "Ihr Inhalt wurde nicht untersucht. Bitte öffnen Sie sie."),
            ),
            Reason::FollowsConsequential => self.pick(
                ("New version of a weighty draft", "An earlier version took the strictest review, so this one does too."),
                ("Neue Fassung eines folgenreichen Entwurfs", "Für eine frühere Fassung galt die strengste Prüfung, daher auch für diese."),
            ),
            Reason::EditedByOthers => self.pick(
                ("Edited since", "Someone has worked on this post since the agent wrote it."),
                ("Inzwischen bearbeitet", "Jemand hat an diesem Beitrag gearbeitet, seit der Agent ihn geschrieben hat."),
            ),
            Reason::Revised => self.pick(("Revised", "An earlier version needed review."), ("Überarbeitet", "Eine frühere Fassung musste geprüft werden.")),
            Reason::LikeRejected => self.pick(
                ("Like a rejected draft", "It resembles a draft that was rejected, or taken out of review, within the last day."),
                ("Ähnelt Abgelehntem", "Der Text ähnelt einem Entwurf, der vor Kurzem abgelehnt oder aus der Prüfung genommen wurde."),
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
            Reason::PublicAudience => self.pick(("Public", "Anyone will be able to see the result."), ("Öffentlich", "Das Ergebnis ist für alle sichtbar.")),
            Reason::HeldEarlier => self.pick(
                ("Held earlier", "It needed review when it was judged before."),
                ("Zuvor angehalten", "Bei der vorigen Bewertung war eine Prüfung nötig."),
            ),
        }
    }
}
