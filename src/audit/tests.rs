use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// The bundle of events that commit in the order `ids`, sealed three at a time.
fn bundle(ids: &[i64], key: &SigningKey) -> Vec<String> {
    let line = |id: i64| format!(r#"{{"id":{id},"kind":"draft.held"}}"#);
    let (mut lines, mut last) = (Vec::new(), Statement::default());
    for batch in ids.chunks(3) {
        let mut batch = batch.to_vec();
        batch.sort_unstable();
        let reach = last.last_event.max(batch[batch.len() - 1]);
        lines.extend((last.last_event + 1..=reach).map(line));
        last.gaps.push(Gap {
            first: last.last_event + 1,
            last: reach,
            since: Utc::now(),
            horizon: 0,
        });
        last.gaps = last
            .gaps
            .iter()
            .flat_map(|gap| gap.without(&batch))
            .collect();
        (last.number, last.last_event) = (last.number + 1, reach);
        let seal = Seal::new(
            last.clone(),
            &batch.iter().map(|&id| (id, line(id))).collect::<Vec<_>>(),
            key,
        );
        last.previous = seal.head.hash();
        lines.push(serde_json::to_string(&seal).unwrap());
    }
    lines
}

fn faults(lines: &[String], keys: &[SigningKey], trusted: PublicKey) -> Vec<Fault> {
    let header = Header {
        pubgate_audit: 1,
        keys: KeyChain::of(keys),
        purged_through: 0,
    };
    let mut verifier = Verifier::new(&header, trusted, &[]);
    lines.iter().for_each(|line| verifier.line(line));
    verifier.finish_bundle().faults
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn in_any_order_of_commits_exactly_the_tampered_event_is_named(ids in Just((1..=20).collect::<Vec<i64>>()).prop_shuffle(), event in 1..=20i64) {
        let keys = [SigningKey::from_seed(&[1; 32])];
        let (whole, check) = (bundle(&ids, &keys[0]), |lines: &[String]| faults(lines, &keys, keys[0].public()));
        prop_assert_eq!(check(&whole), []);

        let place = whole.iter().position(|line| line.starts_with(&format!(r#"{{"id":{event},"#))).unwrap();
        let tampered = |tamper: &dyn Fn(&mut Vec<String>)| {
            let mut lines = whole.clone();
            tamper(&mut lines);
            check(&lines)
        };
        prop_assert_eq!(tampered(&|lines| lines[place] = lines[place].replace("held", "cleared")), [Fault::Altered { event }]);
        prop_assert_eq!(tampered(&|lines| drop(lines.remove(place))), [Fault::Removed { event }]);
        prop_assert_eq!(tampered(&|lines| lines.insert(place, lines[place].clone())), [Fault::Inserted { event }]);
    }
}

#[test]
fn a_bundle_fails_on_whatever_no_seal_covers() {
    let keys = [SigningKey::from_seed(&[1; 32])];
    let (whole, check) = (bundle(&[1, 2], &keys[0]), |lines: &[String]| {
        faults(lines, &keys, keys[0].public())
    });
    let no_seal = [Fault::Seal {
        number: 1,
        from_event: 1,
    }];
    assert_eq!([check(&[]), check(&whole[..2])], [no_seal; 2]);
    assert_eq!(
        check(&[whole, vec![r#"{"id":3}"#.to_owned()]].concat()),
        [Fault::Inserted { event: 3 }]
    );
}

#[test]
fn a_retired_or_foreign_key_proves_nothing() {
    let keys = [1, 2].map(|seed| SigningKey::from_seed(&[seed; 32]));
    let by_old = bundle(&[1, 2], &keys[0]);
    assert_eq!(faults(&by_old, &keys, keys[0].public()), []);
    assert_eq!(faults(&by_old, &keys, keys[1].public()), [Fault::OtherKey]);
    assert_eq!(
        faults(&by_old, &keys[..1], keys[1].public()),
        [Fault::OtherKey]
    );
}
