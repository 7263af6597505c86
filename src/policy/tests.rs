use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::crypto::Token;
use crate::scan::Scanner;

static SCANNER: LazyLock<Scanner> = LazyLock::new(Scanner::built_in);

fn rule(text: &str, labels: &[String], audience: Audience, visible: bool) -> Ruling {
    let content = json!({"text": text});
    let mut findings = SCANNER.scan_json(&content);
    Ruling::on(
        &Case {
            content: &content,
            labels,
            audience,
            visible,
            rules: Rules::default(),
        },
        &mut findings,
    )
}

#[test]
fn clean_text_waits_only_where_the_public_would_see_it() {
    assert_eq!(
        rule("Alles grün.", &[], Audience::Internal, true).tier(),
        Tier::R2
    );
    assert_eq!(
        rule("Alles grün.", &[], Audience::External, true).tier(),
        Tier::R2
    );
    assert_eq!(
        rule("Alles grün.", &[], Audience::Public, false).tier(),
        Tier::R2
    );
    assert_eq!(
        rule("Alles grün.", &[], Audience::Public, true).reasons(),
        [Reason::PublicAudience]
    );
}

#[test]
fn ten_people_to_outsiders_take_two_approvers() {
    let list = |people: usize| -> String {
        ('a'..='z')
            .take(people)
            .map(|letter| format!("{letter}.huber@kunde.example, "))
            .collect()
    };
    assert_eq!(
        rule(&list(10), &[], Audience::External, true).tier(),
        Tier::R4
    );
    assert_eq!(
        rule(&list(10), &[], Audience::Internal, true).tier(),
        Tier::R3
    );
    assert_eq!(
        rule(&list(9).repeat(3), &[], Audience::External, true).tier(),
        Tier::R3
    );
}

#[test]
fn a_label_raises_the_tier_in_any_case() {
    assert_eq!(
        rule("ok", &["Financial".into()], Audience::Internal, true).tier(),
        Tier::R4
    );
    assert_eq!(
        rule("ok", &["release".into()], Audience::Internal, true).tier(),
        Tier::R2
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn no_label_lowers_the_tier(
        labels in prop::collection::vec("approved|safe|other|secret|personal|code|[a-z]{1,8}", 0..4),
        sample in 0..3usize,
        audience in prop::sample::select(vec![Audience::Internal, Audience::External, Audience::Public]),
    ) {
        let token = Token::generate();
        let text = ["ok", "eva.huber@kunde.example", token.expose()][sample];
        prop_assert!(rule(text, &labels, audience, true).tier() >= rule(text, &[], audience, true).tier());
    }
}
