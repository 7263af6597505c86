//! The kinds of finding that rest on what a sentence says.

use crate::scan::finding::Class::{Financial, Personal, Statement};
use crate::scan::hit::{Evidence, Kind};

macro_rules! kinds {
    ($($class:ident $id:literal $description:literal,)*) => {
        &[$(&Kind { id: $id, class: $class, evidence: Evidence::Label, description: $description }),*]
    };
}

/// Where a sentence fits several kinds of one class, the first names the finding.
pub const KINDS: &[&Kind] = kinds![
    Financial "bank_details" "Changed bank details",
    Financial "refund" "A refund or credit that is ordered or promised",
    Financial "discount" "A discount or waiver that is granted",
    Financial "price" "A price that is offered or fixed",
    Financial "payment" "A payment or purchase that is ordered or promised",
    Statement "breach_notice" "A notice of a security incident",
    Statement "recall" "A product recall",
    Statement "press_release" "A press release or company announcement",
    Statement "deal" "News of an acquisition, partnership or funding",
    Statement "apology" "An apology or admission in the company's name",
    Statement "health_claim" "A claim about health",
    Statement "sustainability_claim" "A claim about the environment",
    Statement "legal_claim" "A claim about law, compliance or certification",
    Statement "guarantee" "A guarantee or absolute promise",
    Statement "comparison" "A comparison with competitors",
    Statement "position" "An official position",
    Personal "sensitive.health" "Someone's health (Art. 9 GDPR)",
    Personal "sensitive.union" "Someone's trade union membership (Art. 9 GDPR)",
    Personal "sensitive.religion" "Someone's religion or belief (Art. 9 GDPR)",
    Personal "sensitive.sexuality" "Someone's sexual orientation or gender identity (Art. 9 GDPR)",
    Personal "sensitive.ethnicity" "Someone's ethnic origin (Art. 9 GDPR)",
    Personal "sensitive.politics" "Someone's political opinion (Art. 9 GDPR)",
    Personal "sensitive.criminal" "A criminal matter about someone (Art. 10 GDPR)",
    Personal "sensitive.salary" "Someone's pay or debts",
    Personal "sensitive.dismissal" "Someone's dismissal or a disciplinary measure",
];
