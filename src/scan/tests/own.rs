use serde_json::json;

use super::{Draw, SCANNER, base64, fold};
use crate::scan::{Fingerprinter, Firm, Level, Registry, RuleFile, Scanner, Skipped, secret_parts};

fn fingerprinter() -> Fingerprinter {
    Fingerprinter::new([7; 32])
}

fn knowing(settings: &[(&str, &str)], allowed: &[&str]) -> Scanner {
    let keyed = fingerprinter();
    let parts = settings
        .iter()
        .flat_map(|(name, value)| secret_parts(&SCANNER, name, value).unwrap());
    let prints: Vec<_> = parts.flat_map(|part| keyed.prints(&part)).collect();
    SCANNER.with_registry(Registry::new(
        keyed.clone(),
        &prints,
        allowed.iter().map(|value| keyed.fingerprint(value)),
    ))
}

fn with_own(rules: &str, block_list: &str) -> Result<Scanner, String> {
    let (rules, block_list) = (
        RuleFile {
            name: "own.toml",
            text: rules,
        },
        RuleFile {
            name: "list.txt",
            text: block_list,
        },
    );
    SCANNER
        .clone()
        .for_firm(&Firm {
            rules: &[rules],
            block_lists: &[block_list],
            ..Firm::default()
        })
        .map_err(|error| error.to_string())
}

fn spans<'t>(scanner: &Scanner, kind: &str, text: &'t str) -> Vec<&'t str> {
    scanner
        .scan(text)
        .iter()
        .filter(|finding| finding.kind == kind)
        .map(|finding| &text[finding.span()])
        .collect()
}

#[test]
fn a_registered_value_is_caught_in_every_view() {
    let mut draw = Draw::new(1);
    for secret in [
        draw.matching("[a-z0-9]{32}"),
        draw.human_password(),
        "grüne wiese im märz".to_owned(),
    ] {
        let scanner = knowing(&[("SOME_PASSWORD", &secret)], &[]);
        let (left, right) = secret.split_at(5);
        let percent: String = secret.bytes().map(|byte| format!("%{byte:02X}")).collect();
        for text in [
            format!("Siehe {secret}."),
            format!("x{secret}x"),
            format!("<b>{left}</b>{right}"),
            format!("{left}\u{200b}{right}"),
            format!("https://example.com/?q={percent}"),
            base64(format!("Notiz: {secret} bitte merken")),
            base64(&secret),
            base64(format!("u:{secret}")),
            base64(format!("ab:{secret}\n")),
            hex::encode_upper(&secret),
            secret.replace(' ', "+"),
            secret.replacen(' ', "\n", 1),
            hex::encode(&secret),
        ] {
            assert_eq!(
                spans(&scanner, "registered_secret", &text).len(),
                1,
                "{text}"
            );
            assert_eq!(
                scanner.scan_secrets(&text)[0].level,
                Level::Certain,
                "{text}"
            );
        }
        assert_eq!(
            scanner
                .scan_json(&json!([{"text": left}, {"text": right}]))
                .len(),
            2
        );
    }
}

#[test]
fn any_sixteen_characters_of_a_random_value_are_caught_and_fifteen_are_not() {
    for seed in 0..20 {
        let secret = Draw::new(seed)
            .matching(["[[:alnum:]]{40}", "[0-9a-f]{64}", "[A-Za-z0-9+/]{43}="][seed as usize % 3]);
        let scanner = knowing(&[("ANYTHING", &secret)], &[]);
        for start in 0..=secret.len() - 16 {
            let text = format!("nur {} davon", &secret[start..start + 16]);
            assert_eq!(
                spans(&scanner, "registered_secret", &text),
                [&secret[start..start + 16]]
            );
            assert!(spans(&scanner, "registered_secret", &secret[start..start + 15]).is_empty());
        }
        assert!(!spans(&scanner, "registered_secret", &fold(&secret, 20, "\n")).is_empty());
    }
}

#[test]
fn what_a_secret_shares_with_harmless_text_is_not_registered() {
    let mut draw = Draw::new(2);
    let (password, hook, jwt) = (
        draw.password(),
        draw.matching("[[:alnum:]]{24}"),
        draw.jwt(r#"{"iss":"some-long-issuer-name"}"#),
    );
    let key = draw.matching("sk-ant-api03-[[:alnum:]]{93}AA");
    let settings = [
        (
            "DATABASE_URL",
            &*format!("postgres://orders:{password}@db-orders-primary.corp.example:5432/shop"),
        ),
        (
            "HOOK",
            &format!("https://automation.corp.example/webhook-test/{hook}"),
        ),
        (
            "BILLING",
            &format!("Server=billing-primary.corp.example;User Id=reports;Password={password}x;"),
        ),
        ("SERVICE_ROLE", &jwt),
        ("MODEL_KEY", &key),
    ];
    let scanner = knowing(&settings, &[]);
    for caught in [&password, &hook, &jwt[jwt.len() - 20..], &key[40..60]] {
        assert_eq!(
            spans(&scanner, "registered_secret", caught).len(),
            1,
            "{caught}"
        );
    }
    for harmless in [
        "postgres://orders@db-orders-primary.corp.example:5432/shop",
        "https://automation.corp.example/webhook-test/",
        "Server=billing-primary.corp.example;",
        jwt.rsplit_once('.').unwrap().0,
        &key[..16],
    ] {
        assert!(
            spans(&scanner, "registered_secret", harmless).is_empty(),
            "{harmless}"
        );
    }
}

#[test]
fn a_password_is_registered_wherever_a_setting_keeps_it() {
    let mut draw = Draw::new(5);
    let (word, random) = (
        draw.matching("winter[a-z]{5}[2-9]{2}"),
        draw.matching("[[:alnum:]]{24}"),
    );
    let (symbols, pin) = (format!("Grün@{word}!"), draw.matching("[1-9]{8}"));
    for (name, value, secret) in [
        ("DB_PASSWORD_PROD", word.clone(), &word),
        ("SIM_PIN", pin.clone(), &pin),
        ("API_TOKENS", format!("{random},{word}"), &word),
        ("TOKEN_MY_PROJECT", random.clone(), &random),
        ("VAULT_SECRET_ID", random.clone(), &random),
        ("BASIC_AUTH", format!("admin:{word}"), &word),
        ("DSN", format!("app:{word}@tcp(db:3306)/app"), &word),
        (
            "BROKERS",
            format!("amqp://a:{word}@mq1/,amqp://a:{random}@mq2/"),
            &word,
        ),
        (
            "DATABASE_URL",
            format!("postgres://app:Gr%C3%BCn%40{word}%21@db/app"),
            &symbols,
        ),
        (
            "ERP",
            format!("https://erp.example/api?token={word}"),
            &word,
        ),
        (
            "HOOK",
            format!("https://erp.example/{random}?pin={pin}"),
            &pin,
        ),
    ] {
        assert_eq!(
            spans(
                &knowing(&[(name, &value)], &[]),
                "registered_secret",
                secret
            ),
            [secret],
            "{name}"
        );
    }
    let uuid = draw.matching("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");
    assert_eq!(
        spans(
            &knowing(&[("API_KEY", &uuid)], &[]),
            "registered_secret",
            &uuid.replace('-', "").to_uppercase()
        )
        .len(),
        1
    );
}

#[test]
fn keys_on_neighbouring_lines_are_a_finding_each() {
    let mut draw = Draw::new(6);
    let keys = [(); 3]
        .map(|()| draw.matching("sk-ant-api03-[[:alnum:]]{93}AA"))
        .join("\n");
    let text = format!("{keys}\n{}", draw.token());
    let starts: Vec<_> = SCANNER
        .scan(&text)
        .iter()
        .map(|finding| finding.start)
        .collect();
    assert_eq!(starts, [0, 109, 218, 327]);
}

#[test]
fn ordinary_settings_are_skipped_with_their_reason() {
    let id = Draw::new(3).matching("[[:alnum:]]{24}");
    for (name, value, reason) in [
        ("PORT", "8080", Skipped::TooShort),
        ("APP_ENV", "production", Skipped::Common),
        ("DB_PASSWORD", "postgres", Skipped::Common),
        ("API_KEY", "${VAULT_API_KEY}", Skipped::Common),
        (
            "SITE",
            "https://www.corp.example/de/produkte?lang=de",
            Skipped::PlainAddress,
        ),
        (
            "CACHE",
            "redis://cache-01.corp.example:6379/0",
            Skipped::PlainAddress,
        ),
        ("CLIENT_ID", &id, Skipped::PublicName),
        ("NEXT_PUBLIC_MAP_KEY", &id, Skipped::PublicName),
        ("SLACK_CHANNEL", "C024BE91L", Skipped::PublicName),
        ("TZ", "Europe/Berlin", Skipped::Ordinary),
        ("ZONE", "eu-central-1a", Skipped::Ordinary),
        ("LLM", "claude-sonnet-4-5-20250929", Skipped::Ordinary),
        ("UPLOADS", "/var/www/Shop2/uploads", Skipped::PlainAddress),
        ("SSH_KEY", "~/.ssh/id_ed25519", Skipped::PlainAddress),
        ("PWD", "/home/anna/shop", Skipped::PlainAddress),
        ("CACHE_KEY", "homepage", Skipped::Ordinary),
        ("SORT_KEY", "created_at", Skipped::Ordinary),
        ("JIRA_PROJECT_KEY", "SUPPORT", Skipped::Ordinary),
        ("AUTH", "keycloak", Skipped::Ordinary),
        ("TOKEN_LIFETIME", "86400000", Skipped::Ordinary),
        ("RABBITMQ_DEFAULT_PASS", "rabbitmq", Skipped::Common),
        ("PASSWORD", "$DB_PASSWORD", Skipped::Common),
        ("API_TOKEN", "your-api-key-here", Skipped::Common),
        ("COMPANY", "Huber24GmbH", Skipped::Ordinary),
        ("SENDER", "Shop24 <noreply@corp.example>", Skipped::Ordinary),
        ("MAX_BYTES", "10485760", Skipped::Ordinary),
    ] {
        assert_eq!(secret_parts(&SCANNER, name, value), Err(reason), "{name}");
    }
}

#[test]
fn only_the_allowed_value_is_allowed_and_never_one_of_the_firms_own() {
    let mut draw = Draw::new(4);
    let (sample, other, registered, token) = (
        draw.password(),
        draw.password(),
        draw.password(),
        draw.token(),
    );
    let scanner = knowing(
        &[("PASSWORD", &registered)],
        &[&sample, &registered, &token],
    );
    let judge = |value: &str| {
        let found = scanner
            .scan_json(&json!({"text": format!("password={value}")}))
            .remove(0);
        (found.fingerprint.is_some(), found.allowed)
    };
    assert_eq!(
        [&sample, &other, &registered, &token].map(|value| judge(value)),
        [(true, true), (true, false), (false, false), (false, false)]
    );
}

#[test]
fn an_own_rule_is_taken_at_its_word_in_every_view() {
    let rules = "\u{feff}[[rule]]\r\nid = 'ticket'\r\ndescription = 'Door code'\r\npattern = '\\btür \\d+: (?<secret>\\d+)$'\r\nignore_case = true\r\n";
    let scanner = with_own(rules, "").unwrap();
    assert_eq!(spans(&scanner, "ticket", "TÜR 7: 1234\r\nDanke"), ["1234"]);
    assert_eq!(
        scanner.scan_secrets("<p>T&uuml;r 7: <b>12</b>34")[0].kind,
        "ticket"
    );
    assert_eq!(scanner.describe("ticket"), Some("Door code"));
    assert_ne!(
        scanner.fingerprint(),
        with_own("", "").unwrap().fingerprint()
    );
}

#[test]
fn a_block_list_matches_whole_words_as_people_spell_them() {
    let scanner = with_own(
        "",
        "\u{feff}# Code names\r\nProjekt Möwe  # until May\r\n\r\n*.corp.example\r„Nordlicht*“\r\nCafé Noir",
    )
    .unwrap();
    for (text, expected) in [
        ("Stand von PROJEKT MOEWE?", &["PROJEKT MOEWE"][..]),
        ("#projekt-mo\u{308}we", &["projekt-mo\u{308}we"]),
        ("Projekt\n  <b>Möwe</b>!", &["Projekt\n  <b>Möwe"]),
        ("auf db1.corp.example:5432", &["corp.example"]),
        (
            "Projekt „Möwe“, ProjektMöwe",
            &["Projekt „Möwe", "ProjektMöwe"],
        ),
        ("im Cafe\u{301} Noir", &["Cafe\u{301} Noir"]),
        ("das Nordlichtteam", &["Nordlichtteam"]),
        (
            "Projekt Möwen, Teilprojekt Möwe, corp example, supercorp.example",
            &[],
        ),
    ] {
        assert_eq!(spans(&scanner, "block_listed", text), expected, "{text}");
    }
}

#[test]
fn a_bad_own_rule_or_term_names_its_file_and_line() {
    let rule = |id: &str, pattern: &str| {
        format!("\n[[rule]]\nid = '{id}'\ndescription = 'x'\npattern = '{pattern}'")
    };
    for (rules, list, expected) in [
        (rule("own", "a("), "", "own.toml:5: `pattern` is not valid"),
        (
            rule("own", "a*"),
            "",
            "own.toml:5: `pattern` also matches an empty text",
        ),
        (rule("jwt", "a"), "", "own.toml:3: the id `jwt` is taken"),
        (
            rule("own", "a") + "\nlevle = 'certain'",
            "",
            "own.toml:6: unknown field `levle`",
        ),
        (String::new(), "fine\nab", "list.txt:2: a term takes three"),
        (
            String::new(),
            "one;two",
            "list.txt:1: write one term on each line",
        ),
    ] {
        let error = with_own(&rules, list).err().unwrap();
        assert!(error.starts_with(expected), "{error}");
    }
}
