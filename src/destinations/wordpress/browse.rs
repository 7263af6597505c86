//! Reads on an agent's behalf.

use reqwest::Method;
use serde_json::Value;

use super::adapter::WordPress;
use super::api::{json_in, without_password};
use super::schema::TAXONOMIES;
use crate::destinations::{Page, Reader, http};
use crate::draft::Outcome;

type Query = Vec<(String, String)>;

impl WordPress {
    /// `None` if the site has no such collection, as far as the config says.
    pub(super) async fn page(
        &self,
        base: &str,
        id: Option<u64>,
        query: Query,
        reader: Reader<'_>,
    ) -> Result<Option<Page>, Outcome> {
        let is_term = TAXONOMIES.contains(&base);
        if !is_term && base != "media" && !self.schema.has_type(base) {
            return Ok(None);
        }
        match reader {
            Reader::AuthorOf(own) if !is_term => self.own_then_public(base, query, own).await,
            Reader::Visitor if !is_term => self.read(base, id, &query, false).await,
            _ => self.read(base, id, &query, true).await,
        }
        .map(Some)
    }

    /// One list from two requests, so that neither its items nor its totals show what others keep private.
    async fn own_then_public(
        &self,
        base: &str,
        mut query: Query,
        own: &[String],
    ) -> Result<Page, Outcome> {
        let mut take = |name: &str| {
            query
                .extract_if(.., |(known, _)| known == name)
                .map(|(_, value)| value)
                .last()
        };
        let mut number = |name| take(name).and_then(|value| value.parse::<u64>().ok());
        let (page, per_page) = (
            number("page").unwrap_or(1),
            number("per_page").unwrap_or(10).clamp(1, 100),
        );
        let start = number("offset").unwrap_or(page.saturating_sub(1).saturating_mul(per_page));
        let mut list = |name| {
            take(name).map(|list| {
                list.split(',')
                    .map(|item| item.trim().to_owned())
                    .collect::<Vec<_>>()
            })
        };
        let (included, excluded, statuses) = (
            list("include"),
            list("exclude").unwrap_or_default(),
            list("status"),
        );
        let context = take("context");
        // WordPress ignores `exclude` beside `include`.
        let (mine, others): (Vec<_>, Vec<_>) = included
            .as_deref()
            .unwrap_or(own)
            .iter()
            .filter(|id| id.parse::<u64>().is_ok() && !excluded.contains(id))
            .cloned()
            .partition(|id| own.contains(id));
        let asks_for_public = statuses.iter().flatten().next().is_none()
            || statuses
                .iter()
                .flatten()
                .any(|status| ["any", "publish", "inherit"].contains(&status.as_str()));
        let mut parts = Vec::new();
        if !mine.is_empty() {
            parts.push((
                true,
                vec![
                    ("include", Some(mine.join(","))),
                    ("status", statuses.map(|statuses| statuses.join(","))),
                    ("context", context),
                ],
            ));
        }
        match included {
            _ if !asks_for_public => {}
            Some(_) if others.is_empty() => {}
            Some(_) => parts.push((false, vec![("include", Some(others.join(",")))])),
            None => parts.push((
                false,
                vec![("exclude", Some([mine, excluded].concat().join(",")))],
            )),
        }

        let (mut items, mut total) = (Vec::new(), 0);
        for (is_signed, more) in parts {
            let from = |offset: u64| -> Query {
                let paging = [
                    ("offset", Some(offset.to_string())),
                    ("per_page", Some(per_page.to_string())),
                ];
                let more = more
                    .iter()
                    .cloned()
                    .chain(paging)
                    .filter_map(|(name, value)| Some((name.to_owned(), value?)));
                query.iter().cloned().chain(more).collect()
            };
            let offset = start.saturating_sub(total);
            let mut part = self.read(base, None, &from(offset), is_signed).await?;
            // Past the end, WordPress counts nothing.
            if offset > 0 && part.totals.is_some_and(|(count, _)| count == 0) {
                part.totals = self.read(base, None, &from(0), is_signed).await?.totals;
            }
            let (Value::Array(found), Some((count, _))) = (&part.body, part.totals) else {
                return Ok(part);
            };
            items.extend(found.iter().cloned());
            total += count;
        }
        items.truncate(per_page as usize);
        Ok(Page {
            status: 200,
            body: items.into(),
            totals: Some((total, total.div_ceil(per_page))),
        })
    }

    async fn read(
        &self,
        base: &str,
        id: Option<u64>,
        query: &Query,
        is_signed: bool,
    ) -> Result<Page, Outcome> {
        let route = id.map_or_else(|| base.to_owned(), |id| format!("{base}/{id}"));
        let request = self.api.anonymous(Method::GET, &route).query(query);
        let answer = http::exchange_within(
            if is_signed {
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
        Ok(Page {
            status: answer.status.as_u16(),
            body,
            totals: number("x-wp-total").zip(number("x-wp-totalpages")),
        })
    }
}
