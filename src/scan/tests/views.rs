use std::fmt::Write;

use super::{Draw, SCANNER, assert_passes, base64, fold, found, quick_scan};
use crate::scan::views::DEEPEST;
use crate::scan::{Class, Level, redact_text};

type Wrapping = fn(&str) -> String;

/// Ways to write a text that hold up on top of one another.
pub const ENCODINGS: [Wrapping; 11] = [
    |text| base64(text),
    |text| {
        base64(
            text.encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<_>>(),
        )
    },
    |text| hex::encode(text),
    |text| serde_json::json!({ "stdout": format!("ready\n{text}") }).to_string(),
    |text| escape_signs(text, |byte| format!("%{byte:02X}")),
    |text| escape_signs(text, |byte| format!("&#x{byte:x};")),
    |text| escape_signs(text, |byte| format!("\\u{byte:04x}")),
    |text| fold(&base64(text), 76, "\r\n"),
    |text| xxd(text),
    |text| format!("{:?}", text.as_bytes()),
    |text| text.bytes().map(|byte| format!("\\x{byte:02x}")).collect(),
];

/// Ways to break up or disguise a token.
pub const DISGUISES: [Wrapping; 17] = [
    |text| fold(text, 1, "\u{200b}"),
    |text| fold(text, 7, "<wbr>"),
    |text| fold(text, 2, "</span><span class=\"s\">"),
    |text| fold(text, 9, "<!-- -->"),
    |text| fold(text, 11, "**"),
    |text| fold(text, 13, "\x1b[0m"),
    |text| fold(text, 25, "\n> "),
    |text| fold(text, 20, "\\\n"),
    |text| fold(text, 20, "=\r\n"),
    |text| fold(text, 20, "\" + \""),
    |text| text.replace('_', "\\_"),
    |text| text.replace('_', "&lowbar;"),
    |text| text.replace('p', "\u{440}"),
    |text| {
        text.chars()
            .filter_map(|c| char::from_u32(u32::from(c) + 0xfee0))
            .collect()
    },
    |text| {
        text.chars()
            .filter_map(|c| char::from_u32(u32::from(c) + 0xe0000))
            .collect()
    },
    |text| fold(&hex::encode(text), 2, " "),
    |text| {
        text.bytes()
            .map(|byte| format!("{byte:#04x}"))
            .collect::<Vec<_>>()
            .join(", ")
    },
];

fn escape_signs(text: &str, escape: fn(u8) -> String) -> String {
    let write = |byte: u8| {
        if byte.is_ascii_alphanumeric() {
            char::from(byte).into()
        } else {
            escape(byte)
        }
    };
    text.bytes().map(write).collect()
}

fn xxd(text: &str) -> String {
    let mut dump = String::new();
    for (index, row) in text.as_bytes().chunks(16).enumerate() {
        let shown = String::from_utf8_lossy(row).replace(char::is_control, ".");
        writeln!(
            dump,
            "{:08x}: {:39}  {shown}",
            16 * index,
            fold(&hex::encode(row), 4, " ")
        )
        .unwrap();
    }
    dump.trim_end().to_owned()
}

#[test]
fn a_finding_covers_a_disguised_token_exactly() {
    let token = Draw::new(0).token();
    for disguise in DISGUISES {
        let disguised = disguise(&token);
        assert_eq!(
            found(&format!("Größe: ({disguised}) okay")),
            [("pubgate_token".into(), &*disguised)]
        );
    }
}

#[test]
fn text_cut_at_any_narrow_column_is_read_whole() {
    let mut draw = Draw::new(0);
    for width in 6..30 {
        let (token, password) = (draw.token(), draw.human_password());
        let sentence = format!(
            "since the outage this morning the password is {password} on both of the hosts in the old rack by the door"
        );
        for (text, secret) in [(&token, &token), (&sentence, &password)] {
            for line_break in ["\n", "\r\n", "\n> "] {
                let text = format!("{line_break}{}", fold(text, width, line_break));
                let findings = SCANNER.scan(&text);
                let covered: Vec<_> = findings
                    .iter()
                    .map(|finding| text[finding.span()].replace(line_break, ""))
                    .collect();
                assert_eq!(covered, [secret.as_str()], "in {text:?}");
                assert_eq!(quick_scan(&text), findings);
            }
        }
    }
}

#[test]
fn base64_is_read_at_any_alignment_and_width() {
    let encoded = base64(format!("export X={}", Draw::new(0).token()));
    for (lead, width) in (0..4).flat_map(|lead| (8..80).map(move |width| (lead, width))) {
        let text = fold(&format!("{}{encoded}", &"/v1"[..lead]), width, "\n");
        assert_eq!(quick_scan(&text).len(), 1, "in {text:?}");
    }
}

#[test]
fn both_scans_agree_on_a_name_that_a_line_break_splits() {
    let setting = format!("SHOP_DB_PASSWORD={}", Draw::new(0).human_password());
    for at in 1..setting.len() {
        let text = format!("{}\n{}", &setting[..at], &setting[at..]);
        assert_eq!(quick_scan(&text), SCANNER.scan(&text), "in {text:?}");
    }
}

#[test]
fn both_scans_agree_on_a_highlighted_url() {
    let url = format!(
        "postgres://shop:{}@db.internal/shop",
        Draw::new(0).human_password()
    );
    let text = fold(&url, 1, "</span><span class=\"s\">");
    assert_eq!(SCANNER.scan(&text)[0].kind, "connection_string");
    assert_eq!(quick_scan(&text), SCANNER.scan(&text));
}

#[test]
fn both_scans_read_a_marked_up_list_to_its_end() {
    let mut draw = Draw::new(0);
    let items: String = (0..30)
        .map(|_| format!("- <code>{}</code>\n", draw.human_password()))
        .collect();
    let text = format!("passwords:\n{items}");
    assert_eq!(quick_scan(&text), SCANNER.scan(&text));
}

#[test]
fn both_scans_agree_on_an_anchor_of_several_words_with_tags_between_them() {
    let password = Draw::new(0).human_password();
    let text = format!("<b>curl</b> <b>-u</b> <i>shop</i>:<i>{password}</i> localhost");
    assert_eq!(SCANNER.scan(&text).len(), 1);
    assert_eq!(quick_scan(&text), SCANNER.scan(&text));
}

#[test]
fn an_escaped_umlaut_does_not_hide_a_name() {
    let password = Draw::new(0).human_password();
    for umlaut in ["\\u00fc", "&uuml;", "=C3=BC", "%C3%BC"] {
        let text = format!("Der API-Schl{umlaut}ssel ist {password} und bleibt es.");
        assert_eq!(quick_scan(&text).len(), 1, "in {text:?}");
    }
}

#[test]
fn redacting_a_hex_dump_takes_its_text_column_too() {
    let text = format!("Bytes:\n{}\nDone", xxd(&Draw::new(0).token()));
    assert_eq!(
        redact_text(&text, &SCANNER.scan(&text)),
        "Bytes:\n[REDACTED:pubgate_token]\nDone"
    );
}

#[test]
fn text_inside_a_binary_blob_is_searched() {
    let mut draw = Draw::new(0);
    let blob = base64(
        [
            draw.bytes(100),
            format!("\0{}\0", draw.token()).into(),
            draw.bytes(100),
        ]
        .concat(),
    );
    assert_eq!(SCANNER.scan(&blob)[0].kind, "pubgate_token");
    assert_passes(&base64(draw.bytes(20_000)));
}

#[test]
fn a_secret_in_an_attribute_is_found_although_tags_are_removed() {
    let encoded = Draw::new(0).token().replace('_', "%5F");
    let text = format!("<a href=\"https://shop.example/?a=1&amp;q={encoded}\">run</a>");
    assert_eq!(found(&text), [("pubgate_token".into(), &*encoded)]);
}

#[test]
fn a_disguised_secret_is_found_inside_what_looks_like_a_tag() {
    let token = Draw::new(0).token();
    for disguise in DISGUISES {
        let text = format!("if a<b then ({}) else c>d", disguise(&token));
        assert_eq!(SCANNER.scan(&text).len(), 1, "in {text:?}");
        assert_eq!(quick_scan(&text), SCANNER.scan(&text));
    }
}

#[test]
fn the_padded_last_line_of_base64_is_not_taken_for_a_setting() {
    let encoded = base64(format!("the password is {}", Draw::new(0).password()));
    let text = format!("{{\"log\":\"{}\"}}", fold(&encoded, 24, "\\n"));
    assert!(encoded.ends_with('='));
    assert_eq!(
        redact_text(&text, &SCANNER.scan(&text)),
        r#"{"log":"[REDACTED:password]"}"#
    );
}

#[test]
fn text_below_the_deepest_view_is_reported_instead_of_passed() {
    let nested = |text: &str, layers| (0..layers).fold(text.to_owned(), |text, _| base64(text));
    let token = Draw::new(0).token();
    assert_eq!(
        SCANNER.scan(&nested(&token, DEEPEST))[0].kind,
        "pubgate_token"
    );
    assert_passes(&nested("Nothing to see here.", DEEPEST));

    let text = nested(&token, DEEPEST + 1);
    for findings in [SCANNER.scan(&text), quick_scan(&text)] {
        let [finding] = &findings[..] else {
            panic!("{findings:?}")
        };
        assert_eq!(
            (finding.class, &*finding.kind, finding.level),
            (Class::Other, "decoding_budget", Level::Certain)
        );
        assert_eq!(finding.span(), 0..text.len());
    }
}
