//! Reads on an agent's behalf.

use reqwest::Method;
use serde_json::{Value, json};

use super::adapter::WordPress;
use super::api::{json_in, without_password};
use super::schema::TAXONOMIES;
use crate::destinations::{Page, Reader, http};
use crate::draft::Outcome;

impl WordPress {
    /// `None` if the site has no such collection, as far as the config says.
    pub(super) async fn page(
        &self,
        base: &str,
        id: Option<u64>,
        mut query: Vec<(String, String)>,
        reader: Reader<'_>,
    ) -> Result<Option<Page>, Outcome> {
        let is_term = TAXONOMIES.contains(&base);
        if !is_term && base != "media" && !self.schema.types.iter().any(|known| known == base) {
            return Ok(None);
        }
        if let (Reader::AuthorOf(own), false) = (reader, is_term) {
            let asked: Vec<_> = query
                .extract_if(.., |(name, _)| name == "include")
                .flat_map(|(_, ids)| ids.split(',').map(str::to_owned).collect::<Vec<_>>())
                .collect();
            let wanted: Vec<_> = own
                .iter()
                .filter(|id| id.parse::<u64>().is_ok() && (asked.is_empty() || asked.contains(id)))
                .map(String::as_str)
                .collect();
            if wanted.is_empty() {
                return Ok(Some(Page {
                    status: 200,
                    body: json!([]),
                    totals: Some((0, 0)),
                }));
            }
            query.push(("include".into(), wanted.join(",")));
        }
        let route = id.map_or_else(|| base.to_owned(), |id| format!("{base}/{id}"));
        let request = self.api.anonymous(Method::GET, &route).query(&query);
        let answer = http::exchange_within(
            if is_term || !matches!(reader, Reader::Visitor) {
                self.api.signed(request)
            } else {
                request
            },
            http::MAX_POSTS_BYTES,
        )
        .await?;
        let Some(mut body) = json_in(&answer).filter(|_| !answer.status.is_redirection()) else {
            return Err(Outcome::Unknown(answer.trouble("unclear_answer")));
        };
        match &mut body {
            Value::Array(items) => items.iter_mut().for_each(without_password),
            item => without_password(item),
        }
        let number = |name| answer.headers.get(name)?.to_str().ok()?.parse().ok();
        Ok(Some(Page {
            status: answer.status.as_u16(),
            body,
            totals: number("x-wp-total").zip(number("x-wp-totalpages")),
        }))
    }
}
