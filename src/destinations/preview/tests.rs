//! Nothing that is sent is hidden. Each `§` in generated content becomes a word of its own, which must come out.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::{Piece, Preview, by_field_names};
use crate::destinations::{slack, wordpress};

/// A wrapper takes further text at its `…`.
fn nested(
    leaves: &'static [&'static str],
    wrappers: &'static [&'static str],
) -> BoxedStrategy<String> {
    let leaf = select(leaves).prop_map(str::to_owned);
    leaf.prop_recursive(3, 12, 3, move |inner| {
        (select(wrappers), vec(inner, 1..3))
            .prop_map(|(wrapper, inner)| wrapper.replace('…', &inner.concat()))
    })
    .boxed()
}

fn html() -> BoxedStrategy<String> {
    nested(
        &[
            "§ ",
            "&amp;§",
            "<!-- § -->",
            "<!-- wp:§ {\"§\":\"§\"} /-->",
            "<!§>",
            "<![CDATA[§]]>",
            "</§>",
            "</ §>",
            "<br §=§>",
            "<hr title='§'/>",
            "<img src=§ alt='§' srcset=§>",
            "<input value=§>",
            "<p>§",
            "<li>§",
            "<a href=§>",
            "</p>",
            "<a href=§ href=§>",
            "<!DOCTYPE §>",
            "<b §='§",
        ],
        &[
            "……",
            "<p §>…</p>",
            "<§ §=\"§\">…",
            "<a href='§' title=§>…</a>",
            "<span style='display:none;§'>…</span>",
            "<div hidden class=§>…</div>",
            "<script>…</script>",
            "<style>…</style>",
            "<template>…</template>",
            "<textarea>…</textarea>",
            "<title>…</title>",
            "<iframe src=§>…</iframe>",
            "<svg>…</svg>",
            "<!--…-->",
            "<table><tr><td>…</table>",
            "<b><i>…</b></i>",
            "<em title=\"…\">§</em>",
            "<u>…</u §>",
        ],
    )
}

fn mrkdwn() -> BoxedStrategy<String> {
    nested(
        &[
            "§ ",
            ":§:",
            "<@§>",
            "<#§|§>",
            "<!§^§|§>",
            "<https://§|§>",
            "<mailto:§>",
            "https://§/§ ",
            "<§>",
            "&lt;§",
            "\n",
        ],
        &[
            "……",
            " *…* ",
            " _…_ ",
            " ~…~ ",
            "`…`",
            "```…```",
            "\n> …\n",
            "<https://§|…>",
        ],
    )
}

fn markdown() -> BoxedStrategy<String> {
    nested(
        &[
            "§ ",
            "<https://§>",
            "<!-- § -->",
            "<§ §=§>",
            "\n\n[§]: § '§'\n\n",
            "\n\n|§|\n|-|\n|§|§|\n\n",
            "\n```§ §\n§\n```\n",
            "\n\n",
        ],
        &[
            "……",
            "**…**",
            "~~…~~",
            "`…`",
            "[…](§ \"§\")",
            "![…](§ '§')",
            "\n# …\n",
            "\n- …\n",
            "\n> …\n",
        ],
    )
}

/// What no preview knows.
fn anything() -> BoxedStrategy<Value> {
    select(vec![
        json!("§"),
        json!(""),
        json!(null),
        json!(0),
        json!([]),
        json!({}),
        json!(["§", {"§": "§"}]),
        json!({"§": null}),
        json!({"§": {"§": []}}),
    ])
    .boxed()
}

/// An object with a few of `fields`. Now and then one has a value of another shape.
fn object(fields: Vec<(&'static str, BoxedStrategy<Value>)>) -> BoxedStrategy<Value> {
    let members: Vec<_> = fields
        .into_iter()
        .map(|(key, value)| {
            proptest::option::weighted(0.4, (Just(key), prop_oneof![6 => value, 1 => anything()]))
        })
        .collect();
    members
        .prop_map(|members| members.into_iter().flatten().collect())
        .boxed()
}

fn value<T: Into<Value> + std::fmt::Debug + 'static>(
    strategy: impl Strategy<Value = T> + 'static,
) -> BoxedStrategy<Value> {
    strategy.prop_map(Into::into).boxed()
}

fn words(keys: &[&'static str]) -> Vec<(&'static str, BoxedStrategy<Value>)> {
    keys.iter().map(|key| (*key, value(Just("§")))).collect()
}

fn block() -> BoxedStrategy<Value> {
    let typed = |kinds: &'static [&'static str], fields| {
        (select(kinds), object(fields)).prop_map(|(kind, mut block)| {
            block["type"] = kind.into();
            block
        })
    };
    let leaf = typed(
        &[
            "mrkdwn",
            "markdown",
            "plain_text",
            "text",
            "divider",
            "image",
            "link",
            "emoji",
            "user",
            "channel",
            "button",
            "§",
        ],
        [
            words(&[
                "url",
                "image_url",
                "alt_text",
                "name",
                "user_id",
                "channel_id",
            ]),
            vec![
                ("text", value(prop_oneof![mrkdwn(), markdown()])),
                ("style", value(Just(json!({"bold": true, "§": true})))),
                ("§", anything()),
            ],
        ]
        .concat(),
    );
    leaf.prop_recursive(2, 8, 2, move |inner| {
        let list = value(vec(inner.clone(), 0..3));
        typed(
            &[
                "section",
                "header",
                "button",
                "context",
                "actions",
                "rich_text",
                "rich_text_list",
                "rich_text_quote",
                "table",
                "§",
            ],
            vec![
                ("text", inner.clone()),
                ("accessory", inner),
                ("fields", list.clone()),
                ("elements", list.clone()),
                ("rows", value(vec(list, 0..2))),
                ("url", value(Just("§"))),
                ("§", anything()),
            ],
        )
    })
    .boxed()
}

fn message() -> BoxedStrategy<Value> {
    let (text, blocks) = (
        ("text", value(mrkdwn())),
        ("blocks", value(vec(block(), 0..3))),
    );
    let attachment = object(
        [
            words(&[
                "pretext",
                "author_name",
                "title",
                "title_link",
                "image_url",
                "footer",
                "fallback",
                "§",
            ]),
            vec![
                text.clone(),
                blocks.clone(),
                (
                    "fields",
                    value(vec(object(words(&["title", "value", "§"])), 0..2)),
                ),
            ],
        ]
        .concat(),
    );
    let others = vec![
        text,
        blocks,
        ("markdown_text", value(markdown())),
        ("attachments", value(vec(attachment, 0..2))),
        ("mrkdwn", value(any::<bool>())),
        ("metadata", anything()),
    ];
    object([words(&["username", "icon_url"]), others].concat())
}

fn post() -> BoxedStrategy<Value> {
    // Markdown is sent as the HTML that it makes, so it has only what survives that.
    let markdown = html().prop_map(|html| format!("# §\n\n[§](§ '§') ![§](§)\n\n{html}"));
    let with = |body| {
        object(
            [
                words(&["excerpt", "slug", "featured_media"]),
                vec![("title", value(html())), body, ("meta", anything())],
            ]
            .concat(),
        )
    };
    prop_oneof![
        with(("content", value(html()))),
        with(("markdown", value(markdown)))
    ]
    .boxed()
}

fn plain() -> BoxedStrategy<Value> {
    let texts = ["html", "text", "body", "content"].map(|key| (key, value(html())));
    object(
        [
            words(&["subject", "title", "from", "message"]),
            texts.into(),
            vec![("to", value(vec(Just("§"), 0..3))), ("§", anything())],
        ]
        .concat(),
    )
}

fn check(template: &Value, preview: fn(&Value) -> Preview) -> Result<(), TestCaseError> {
    let template = template.to_string();
    let markers: Vec<_> = (0..template.matches('§').count())
        .map(|n| format!("m{n}x"))
        .collect();
    let filled: String = template
        .split('§')
        .zip(markers.iter().map(String::as_str).chain([""]))
        .flat_map(<[_; 2]>::from)
        .collect();
    let Preview {
        look,
        pieces,
        unseen,
        is_garbled,
    } = preview(&serde_json::from_str(&filled).unwrap());

    let mut open = Vec::new();
    for piece in &pieces {
        match piece {
            Piece::Open(style) => open.push(style),
            Piece::Close(style) => prop_assert_eq!(open.pop(), Some(style)),
            _ => {}
        }
    }
    prop_assert!(open.is_empty(), "{open:?} stay open");

    // In both cases the page shows the source.
    if look.is_some() && !is_garbled {
        let shown = format!("{pieces:?} {unseen:?}");
        let hidden: Vec<_> = markers
            .iter()
            .filter(|marker| !shown.contains(*marker))
            .collect();
        prop_assert!(
            hidden.is_empty(),
            "{hidden:?} of {filled} are not in {shown}"
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_word_of_a_slack_message_comes_out(content in message()) {
        check(&content, slack::preview::of)?;
    }

    #[test]
    fn every_word_of_slacks_markdown_comes_out(text in markdown()) {
        check(&json!({"markdown_text": text}), slack::preview::of)?;
    }

    #[test]
    fn every_word_of_a_post_comes_out(content in post()) {
        check(&content, wordpress::preview::of)?;
    }

    #[test]
    fn every_word_of_plain_content_comes_out(content in plain()) {
        check(&content, by_field_names)?;
    }

    #[test]
    fn every_word_of_html_comes_out_at_any_depth(html in html(), depth in 0..80usize) {
        check(&json!({"html": "<a href=§>".repeat(depth) + &html}), by_field_names)?;
    }
}

#[test]
fn sound_html_is_not_garbled_and_broken_html_is() {
    assert!(!Preview::of_html("<p title=x>a<!-- b --><c>d</p><script>e</script>").is_garbled);
    assert!(Preview::of_html("<a href=x href=y>").is_garbled);
}
