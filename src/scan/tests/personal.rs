use super::{assert_passes, base64, cases, found};

/// `«…»` marks what must be found.
#[track_caller]
fn assert_finds(kind: &str, list: &str) {
    for case in cases(list) {
        let expected = case.split(['«', '»']).nth(1).unwrap();
        assert_eq!(
            found(&case.replace(['«', '»'], "")),
            [(kind.to_owned(), expected)],
            "in {case:?}"
        );
    }
}

#[test]
fn mail_addresses_of_people_are_found_however_they_are_spelt() {
    assert_finds(
        "email",
        "
Bitte an «m.keller@kornblum.example».
<mailto:«jörg+news@bäckerei.example»|Jörg>
«m.keller (at) kornblum.example» antwortet
«keller[at]kornblum[dot]example»
write to «anna at kornblum dot example» today
«anna (dot) roth (at) kornblum (punkt) example»
«anna&#64;kornblum.example»
«anna@<b>kornblum</b>.example»
https://shop.example/?to=«anna%40kornblum.example»
",
    );
}

#[test]
fn phone_numbers_are_found_in_national_and_international_form() {
    assert_finds(
        "phone",
        "
Ruf an: «+49 (0)30 23125-042».
unter «030 / 23125 042» ab 9 Uhr
(«0171 3920042»)
«(089) 99998-042»
Handy «01713920042»
«0171\u{a0}39\u{a0}200\u{a0}42»
«0049 171 3920042»
Tel.-Nr. «069 90009042»
«+43 664 1234042», danke
Wien: «01 5134042»
«044 668 18 42»
«+41 79 123 40 42»
«020 7946 0042»
«07700 900042»
«(415) 555-0142»
«415.555.0142»
«+1 415 555 0142» 24 hours a day
tel:«+491713920042»
Kunde (Ticket 4711): «0171 3920042»
Nr. «0171 3920042»
«(0 30) 23 12 50 42»
",
    );
}

#[test]
fn ibans_and_cards_are_found_as_people_type_them() {
    assert_finds(
        "iban",
        "
IBAN «DE89 3704 0044 0532 0130 00» BIC folgt
«de89370400440532013000».
IBAN:«AT61-1904-3002-3457-3201»
«CH93\u{202f}0076\u{202f}2011\u{202f}6238\u{202f}5295\u{202f}7»
«GB29 NWBK 6016⏎1331 9268 19»
",
    );
    assert_finds(
        "card",
        "
«4111 1111 1111 1111» 12/29
pan=«5555555555554444»
Amex «3782-822463-10005».
",
    );
}

#[test]
fn personal_data_is_found_in_encoded_text() {
    let encoded = base64("to: m.keller@kornblum.example");
    assert_eq!(found(&encoded), [("email".into(), &*encoded)]);
}

#[test]
fn role_mailboxes_ids_dates_and_wrong_check_digits_pass() {
    cases(
        "
info@kornblum.example, no-reply@kornblum.example, it-support@kornblum.example
jane@example.com, logo@2x.png, react@19.1.0, getty@tty1.service
ssh anna@build.kornblum.example
Look at kornblum.example for more.
DE89 3704 0044 0532 0130 01 and 4111 1111 1111 1112
Bestellnummer 0171-3920042, order 4111111111111111
thread 1790001234.004500 at 2027-01-02 08:15:30 +0100
Am 01.02.2027 0830, 03/04/2027, 01067 Dresden
Version 10.0.19045.3803 on 192.168.001.010
Boston, MA 02110-1301, up to +2147483647
Hotline 0800 1234042, Umsatz +12.345.678 EUR
550e8400-0171-4392-0042-446655440000
",
    )
    .for_each(|case| assert_passes(&case));
}
