//! Checks an ID token, as OpenID Connect Core 3.1.3.7 asks. No I/O.

use anyhow::{Context, ensure};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Validation};
use serde_json::Value;

pub struct Expected<'a> {
    pub issuer: &'a str,
    pub client_id: &'a str,
    pub nonce: &'a str,
}

/// Returns its claims. `key_set` is the provider's JWKS.
pub fn verify(token: &str, key_set: &Value, expected: &Expected<'_>) -> anyhow::Result<Value> {
    let header = jsonwebtoken::decode_header(token)?;
    // With a shared key, whoever can check a signature can make one.
    ensure!(
        header.alg.family() != AlgorithmFamily::Hmac,
        "it is signed with a shared key; have the provider use RS256"
    );
    let mut validation = Validation::new(header.alg);
    validation.set_required_spec_claims(&["iss", "sub", "aud", "exp"]);
    validation.set_issuer(&[expected.issuer]);
    validation.set_audience(&[expected.client_id]);
    validation.validate_nbf = true;

    // One by one, so that a key of an unknown kind does not spoil the set.
    let claims: Value = key_set["keys"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|key| key["use"].is_null() || key["use"] == "sig")
        .filter(|key| header.kid.as_ref().is_none_or(|id| key["kid"] == **id))
        .filter_map(|key| serde_json::from_value::<Jwk>(key.clone()).ok())
        .filter_map(|key| DecodingKey::from_jwk(&key).ok())
        .filter(|key| key.family() == header.alg.family())
        .map(|key| jsonwebtoken::decode(token, &key, &validation))
        .reduce(Result::or)
        .context("the provider lists no key for it")??
        .claims;

    ensure!(claims["nonce"] == expected.nonce, "its nonce is wrong");
    ensure!(claims["sub"] != "", "its subject is empty");
    let is_shared = claims["aud"].as_array().is_some_and(|all| all.len() > 1);
    ensure!(
        claims["azp"] == expected.client_id || claims["azp"].is_null() && !is_shared,
        "it was issued to another client"
    );
    Ok(claims)
}

#[cfg(test)]
mod tests {
    use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
    use jsonwebtoken::{Algorithm, EncodingKey, Header};
    use serde_json::json;

    use super::*;

    const EXPECTED: Expected = Expected {
        issuer: "https://id.example",
        client_id: "pubgate",
        nonce: "once",
    };

    fn new_key() -> EncodingKey {
        let pair = EcdsaKeyPair::generate(&ECDSA_P256_SHA256_FIXED_SIGNING).unwrap();
        EncodingKey::from_ec_der(pair.to_pkcs8v1().unwrap().as_ref())
    }

    fn claims() -> Value {
        let exp = jsonwebtoken::get_current_timestamp() + 300;
        json!({"iss": EXPECTED.issuer, "aud": "pubgate", "sub": "7", "nonce": "once", "exp": exp})
    }

    fn passes(
        claims: &Value,
        algorithm: Algorithm,
        signer: &EncodingKey,
        listed: &EncodingKey,
    ) -> bool {
        let token = jsonwebtoken::encode(&Header::new(algorithm), claims, signer).unwrap();
        let keys = json!({"keys": [
            {"kty": "unheard-of"},
            Jwk::from_encoding_key(&new_key(), Algorithm::ES256).unwrap(),
            Jwk::from_encoding_key(listed, algorithm).unwrap(),
        ]});
        verify(&token, &keys, &EXPECTED).is_ok()
    }

    #[test]
    fn a_token_passes_only_with_every_claim_right() {
        let key = new_key();
        assert!(passes(&claims(), Algorithm::ES256, &key, &key));
        let now = jsonwebtoken::get_current_timestamp();
        for (name, value) in [
            ("iss", json!("https://id.example/")),
            ("iss", Value::Null),
            ("aud", json!("other")),
            ("aud", json!(["pubgate", "other"])),
            ("aud", Value::Null),
            ("azp", json!("other")),
            ("exp", json!(now - 300)),
            ("exp", Value::Null),
            ("nbf", json!(now + 300)),
            ("nonce", json!("twice")),
            ("nonce", Value::Null),
            ("sub", json!("")),
        ] {
            let mut claims = claims();
            claims[name] = value;
            assert!(!passes(&claims, Algorithm::ES256, &key, &key), "{claims}");
        }
    }

    #[test]
    fn a_token_needs_a_listed_key_that_is_not_shared() {
        assert!(!passes(&claims(), Algorithm::ES256, &new_key(), &new_key()));
        let shared = EncodingKey::from_secret(&rand::random::<[u8; 32]>()).unwrap();
        assert!(!passes(&claims(), Algorithm::HS256, &shared, &shared));
    }
}
