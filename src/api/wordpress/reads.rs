//! The reads that clients need.

use axum::http::StatusCode;
use axum::http::header::LINK;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::provisional::{Target, target};
use super::{Call, answer};
use crate::api::json;
use crate::destinations::Page;
use crate::operations::{Browse, Error};

const PARAMETERS: &[&str] = &[
    "context",
    "page",
    "per_page",
    "offset",
    "order",
    "orderby",
    "search",
    "slug",
    "status",
    "include",
    "exclude",
    "after",
    "before",
    "modified_after",
    "modified_before",
    "author",
    "categories",
    "categories_exclude",
    "tags",
    "tags_exclude",
    "sticky",
    "parent",
    "menu_order",
    "media_type",
    "mime_type",
    "hide_empty",
    "post",
    "_fields",
    "_locale",
];

pub async fn read(call: &Call<'_>) -> Result<Response, Error> {
    let route = &call.route;
    // Clients test their credential here. The site's accounts are not the agent's to know.
    let page = match (route.collection.as_str(), route.id) {
        ("", _) => Page {
            status: 200,
            body: json!({"name": route.destination, "namespaces": ["wp/v2"]}),
            totals: None,
        },
        ("users", Some(_)) => Page {
            status: 200,
            body: json!({"id": 0, "name": call.agent.name, "slug": call.agent.name}),
            totals: None,
        },
        ("users", None) => Page {
            status: 200,
            body: json!([]),
            totals: Some((0, 0)),
        },
        (collection, _) => {
            route.allow_only(PARAMETERS)?;
            let id = match target(call).await? {
                Target::New => None,
                Target::Real(id) => Some(id),
                Target::Waiting(id, waiting) => {
                    return answer::of_draft(call, &waiting.0, Some(id)).await;
                }
            };
            let is_private = route.parameter("context") == Some("edit")
                || route
                    .parameter("status")
                    .is_some_and(|status| status != "publish");
            call.gateway
                .browse(
                    call.agent,
                    Browse {
                        destination: &route.destination,
                        collection,
                        id,
                        query: route.query.clone(),
                        is_private,
                    },
                )
                .await?
        }
    };
    let paging = page.totals.map(|(total, pages)| {
        [
            ("x-wp-total", total.to_string()),
            ("x-wp-totalpages", pages.to_string()),
        ]
    });
    let links = page
        .totals
        .map(|(_, pages)| links(call, pages))
        .filter(|links| !links.is_empty())
        .map(|links| [(LINK, links)]);
    Ok((
        StatusCode::from_u16(page.status).unwrap_or(StatusCode::BAD_GATEWAY),
        paging,
        links,
        json(&page.body),
    )
        .into_response())
}

/// To the pages before and after, through the gateway.
fn links(call: &Call<'_>, pages: u64) -> String {
    let page: u64 = call
        .route
        .parameter("page")
        .and_then(|page| page.parse().ok())
        .unwrap_or(1);
    let link = |(page, relation): (u64, &str)| {
        let others = call.route.query.iter().filter(|(name, _)| name != "page");
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(others)
            .append_pair("page", &page.to_string())
            .finish();
        format!(
            "<{}/{}?{query}>; rel=\"{relation}\"",
            call.base_url, call.route.collection
        )
    };
    [
        (page.saturating_sub(1), "prev"),
        (page.saturating_add(1), "next"),
    ]
    .into_iter()
    .filter(|(page, _)| (1..=pages).contains(page))
    .map(link)
    .collect::<Vec<_>>()
    .join(", ")
}
