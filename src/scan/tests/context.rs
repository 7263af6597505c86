//! In `passwords.txt` and `tokens.txt`, `§` marks the secret. In `harmless.txt`, `«…»` is a
//! pattern to draw from.

use super::{Draw, SCANNER, assert_passes, base64, cases, fold, found, secrets};
use crate::scan::{Class, Level};

#[track_caller]
fn assert_finds_just(template: &str, secret: &str) {
    let text = format!("FYI\n{}\nThanks", template.replace('§', secret));
    let covered: Vec<_> = secrets(&text)
        .iter()
        .map(|finding| &text[finding.span()])
        .collect();
    assert_eq!(covered, [secret], "in {text:?}");
}

/// A PKCS #1 key as far as its framing goes, around random bytes.
fn key_body(draw: &mut Draw) -> String {
    fold(
        &base64(
            [
                b"\x30\x82\x01\x3a\x02\x01\x00\x02\x41".to_vec(),
                draw.bytes(309),
            ]
            .concat(),
        ),
        64,
        "\n",
    )
}

#[test]
fn a_password_is_found_in_every_notation() {
    let mut draw = Draw::new(0);
    for template in cases(include_str!("passwords.txt")) {
        assert_finds_just(&template, &draw.password());
        assert_finds_just(&template, &draw.human_password());
    }
}

#[test]
fn a_token_of_no_known_format_is_found_by_its_label() {
    let mut draw = Draw::new(0);
    for template in cases(include_str!("tokens.txt")) {
        assert_finds_just(&template, &draw.matching("[[:alnum:]]{36}"));
        assert_finds_just(&template, &draw.matching("[0-9a-f]{32}"));
    }
}

#[test]
fn braces_a_leading_zero_or_a_bare_key_do_not_excuse_a_value() {
    let mut draw = Draw::new(0);
    let braced = format!("{{{}%{}}}", draw.password(), draw.password());
    assert_finds_just("Server=sql01;Uid=erp;Pwd=§;", &braced);
    assert_finds_just(
        "Benutzer edi, Kennwort §",
        &draw.matching("Hafenblick_0[1-9][A-Z]"),
    );
    assert_finds_just(
        "Der Schlüssel lautet §",
        &draw.matching("(?:[A-Z][a-z]{2}[2-9]){5}"),
    );
}

#[test]
fn placeholders_references_ids_and_talk_about_passwords_pass() {
    let mut draw = Draw::new(0);
    for template in cases(include_str!("harmless.txt")) {
        let parts = template.split(['«', '»']).enumerate();
        let text: String = parts
            .map(|(index, part)| {
                if index % 2 == 1 {
                    draw.matching(part)
                } else {
                    part.to_owned()
                }
            })
            .collect();
        assert_passes(&text);
    }
}

#[test]
fn a_weak_password_is_doubtful_and_a_strong_one_certain() {
    let level = |password: &str| secrets(&format!("DB_PASSWORD={password}"))[0].level;
    assert_eq!(level("sonnenschein"), Level::Doubtful);
    assert_eq!(level(&Draw::new(0).password()), Level::Certain);
}

#[test]
fn a_password_is_certain_however_it_was_made_up() {
    let mut draw = Draw::new(0);
    for pattern in [
        "Linde20[2-9]{2}",
        "linde[2-9]0[2-9]",
        "Linde-Harbour-[2-9]0",
        r"[J-K]q\([2-9]x\$\{[V-X]z;[2-9][J-K]\]",
        "Linde-20[2-9]{2}-Harbour",
        "Pizza-zeit[2-9]0!",
        r"Zürich\.Linde[2-9]0\*",
        "L1nd3[!#$%&*][2-9]0",
        "([A-Z][a-z][!#=?][2-9]){4}",
        "([a-z][A-Z][2-9]){2}(-([A-Z][a-z][2-9]){2}){2}",
        "(maple|kiesel)-(orbit|lampe)-(velvet|gurke)-(anchor|besen)",
    ] {
        let password = draw.matching(pattern);
        for template in ["DB_PASSWORD=§", "password: §", "Das Passwort ist §."] {
            assert_finds_just(template, &password);
            assert_eq!(
                secrets(&template.replace('§', &password))[0].level,
                Level::Certain
            );
        }
    }
}

#[test]
fn a_passphrase_is_found_with_its_spaces() {
    let phrase =
        Draw::new(0).matching("(maple|kiesel) (orbit|lampe) (velvet|gurke) (anchor|besen)");
    for template in [
        "BORG_PASSPHRASE='§'",
        "pass_phrase = \"§\"",
        "Die Passphrase für das Backup ist: §",
    ] {
        assert_finds_just(template, &phrase);
    }
}

#[test]
fn every_value_under_one_name_is_covered() {
    let mut draw = Draw::new(0);
    for template in [
        "passwords:\n  admin: §\n  readonly: ¶",
        "api_keys:\n  - §\n  - ¶",
        "API_KEYS = [\"§\", \"¶\"]",
        "~ password = \"§\" -> \"¶\"",
        "| Passwort | § | ¶ |",
        "INSERT INTO users (name, password, role) VALUES ('a', '§', 1), ('b', MD5('¶'), 2);",
        "Changed the password from § to ¶.",
        "Passwords: § for prod and ¶ for staging",
        "Rotated the password. Old: § New: ¶",
    ] {
        let values = [draw.password(), draw.password()];
        let text = template.replace('§', &values[0]).replace('¶', &values[1]);
        let findings = secrets(&text);
        for value in values {
            assert!(
                findings
                    .iter()
                    .any(|finding| text[finding.span()].contains(&value)),
                "in {text:?}"
            );
        }
    }
}

#[test]
fn a_mere_key_is_certain_only_in_a_line_about_access() {
    let key = Draw::new(0).matching("(?:[A-Z][a-z]{2}[2-9]){8}");
    let level = |lead: &str| secrets(&format!("{lead} {key}"))[0].level;
    assert_eq!(level("The key is"), Level::Doubtful);
    assert_eq!(level("The key for the weather API is"), Level::Certain);
}

#[test]
fn a_password_that_looks_escaped_by_chance_is_found() {
    assert_finds_just(
        "the password is §",
        &Draw::new(0).matching("Harbour[2-9]{4}%5B"),
    );
    assert_passes("password=%24%7BDB_PASSWORD%7D");
}

#[test]
fn a_value_found_once_is_found_where_it_recurs() {
    let password = Draw::new(0).password();
    let text = format!("I tried {password} first.\n\npassword={password}");
    assert_eq!(
        found(&text),
        [
            ("password".into(), &*password),
            ("password".into(), &*password)
        ]
    );
}

#[test]
fn a_private_key_is_found_whole_behind_the_prefixes_of_grep_and_logs() {
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE KEY-----"));
    let key = format!("{begin}\n{}\n{end}", key_body(&mut Draw::new(0)));
    for prefix in [
        "k.txt:§:",
        "src/keys/server.pem-§-",
        "2027-01-02 10:00:§ INFO ",
        "-",
    ] {
        let text: String = key
            .lines()
            .enumerate()
            .map(|(number, line)| format!("{}{line}\r\n", prefix.replace('§', &number.to_string())))
            .collect();
        let [(_, value)] = &found(&text)[..] else {
            panic!("{prefix}: {:?}", found(&text).len())
        };
        assert!(key.lines().all(|line| value.contains(line)), "{prefix}");
    }
}

#[test]
fn a_private_key_is_found_with_either_end_cut_off() {
    let body = key_body(&mut Draw::new(0));
    let [begin, end] = ["BEGIN", "END"].map(|word| format!("-----{word} RSA PRIVATE KEY-----"));
    let (_, later_lines) = body.split_once('\n').unwrap();
    let whole = format!("{begin}\n{body}\n{end}");
    for key in [
        format!("{begin}\n{body}"),
        format!("{later_lines}\n{end}"),
        whole.replace('\n', " "),
        whole,
        body,
    ] {
        assert_finds_just("§\n", &key);
    }
}

#[test]
fn a_certificate_and_an_empty_key_block_pass() {
    let der = [
        b"\x30\x82\x01\x3a\x30\x82\x01\x02".to_vec(),
        Draw::new(0).bytes(310),
    ]
    .concat();
    assert_passes(&format!(
        "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----",
        fold(&base64(der), 64, "\n")
    ));
    assert_passes(
        &["BEGIN", "END"]
            .map(|word| format!("-----{word} PRIVATE KEY-----"))
            .join("\n...\n"),
    );
}

#[test]
fn a_jwt_counts_only_with_its_signature() {
    let jwt = Draw::new(0).jwt(r#"{"sub":"editor"}"#);
    assert_eq!(found(&format!("Got {jwt}.")), [("jwt".into(), &*jwt)]);
    assert_passes(jwt.rsplit_once('.').unwrap().0);
}

#[test]
fn a_key_meant_for_browsers_is_only_doubtful_whatever_its_label() {
    let jwt = Draw::new(0).jwt(r#"{"role":"anon"}"#);
    assert_eq!(secrets(&format!("apikey: {jwt}"))[0].level, Level::Doubtful);
}

#[test]
fn env_lines_without_a_secret_are_a_doubtful_fragment() {
    let lines = "APP_ENV=production\n# queue\nexport QUEUE_HOST=mq-2.internal";
    let text = format!("Current state:\n{lines}\n\nLooks fine.");
    assert_eq!(found(&text), [("env_fragment".into(), lines)]);
    let finding = &SCANNER.scan(&text)[0];
    assert_eq!(
        (finding.class, finding.level),
        (Class::Other, Level::Doubtful)
    );
    assert_eq!(SCANNER.scan_secrets(&text), []);

    let password = Draw::new(0).password();
    assert_eq!(
        found(&format!("{lines}\nSMTP_PASS={password}")),
        [("password".into(), &*password)]
    );
}
