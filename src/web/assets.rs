//! The files that pages load. All are in the binary.

use std::sync::LazyLock;

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;

use super::Routes;

const ASSETS: [(&str, &str, &str); 5] = [
    (
        "theme.css",
        "text/css; charset=utf-8",
        include_str!("assets/theme.css"),
    ),
    (
        "style.css",
        "text/css; charset=utf-8",
        concat!(
            include_str!("assets/style.css"),
            include_str!("assets/report.css")
        ),
    ),
    (
        "preview.css",
        "text/css; charset=utf-8",
        include_str!("assets/preview.css"),
    ),
    (
        "app.js",
        "text/javascript; charset=utf-8",
        include_str!("assets/app.js"),
    ),
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
];

static VERSION: LazyLock<String> = LazyLock::new(|| {
    hex::encode(&blake3::hash(ASSETS.map(|(.., text)| text).concat().as_bytes()).as_bytes()[..6])
});

/// It changes with the file, so browsers can keep that for good.
pub fn url(name: &str) -> String {
    format!("/assets/{name}?{}", *VERSION)
}

pub fn page_styles() -> String {
    ASSETS[..2].iter().map(|(.., text)| *text).collect()
}

pub fn routes() -> Routes {
    ASSETS
        .into_iter()
        .fold(Routes::new(), |routes, (name, media_type, text)| {
            let headers = [
                (CONTENT_TYPE, media_type),
                (CACHE_CONTROL, "max-age=31536000, immutable"),
            ];
            routes.route(
                &format!("/assets/{name}"),
                get(async move || (headers, text)),
            )
        })
}
