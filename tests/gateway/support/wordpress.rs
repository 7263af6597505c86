//! One real WordPress for the test run. Tests keep apart by giving their posts random titles.

use std::collections::HashMap;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use super::client::http;
use super::{Reply, free_port, script, serve_until_exit};

/// Disturbs one save of a post whose title asks for it, as `[stall before draft]` or `[crash after publish]`.
/// Also adds the post type `events`, with the field `meta.venue`.
const FAULTS: &str = r#"<?php
function fault($moment, $title, $status) {
    $once = sys_get_temp_dir() . '/' . md5($title);
    if (preg_match("/\[(stall|crash) $moment $status\]/", $title, $asked) && @mkdir($once)) {
        if ($asked[1] === 'crash') throw new Error('asked to crash');
        sleep(4);
    }
}
add_filter('wp_insert_post_data', function ($post) { fault('before', $post['post_title'], $post['post_status']); return $post; });
add_action('wp_insert_post', fn($id, $post) => fault('after', $post->post_title, $post->post_status), 10, 2);
add_action('init', function () {
    register_post_type('event', ['public' => true, 'show_in_rest' => true, 'rest_base' => 'events', 'supports' => ['title', 'editor', 'custom-fields']]);
    register_post_meta('event', 'venue', ['show_in_rest' => true, 'single' => true, 'type' => 'string']);
});
"#;

const RUN: &str = r#"
    folder=$(mktemp -d); trap '"$0" --stop "$folder"; rm -rf "$folder"' EXIT
    settings=$("$0" "$folder" "$1") || exit
    echo "$2" >"$folder/site/wp-content/mu-plugins/faults.php"
    echo "$settings"; cat >/dev/null"#;

static SETTINGS: LazyLock<HashMap<String, String>> = LazyLock::new(|| {
    let mut command = Command::new("bash");
    command.args([
        "-c",
        RUN,
        &script("wordpress-up"),
        &free_port().to_string(),
        FAULTS,
    ]);
    let setting = |line: String| {
        line.split_once('=')
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .unwrap()
    };
    serve_until_exit(&mut command, 5)
        .into_iter()
        .map(setting)
        .collect()
});

/// The config of the destination `blog`, which signs in as an author with the variable `BLOG_PASSWORD`.
pub fn destination(timeout_seconds: u32) -> String {
    let (url, user) = (
        &SETTINGS["WORDPRESS_URL"],
        &SETTINGS["WORDPRESS_AUTHOR_USER"],
    );
    format!(
        r#"destinations.blog = {{ kind = "wordpress", url = "{url}", user = "{user}", password = {{ env = "BLOG_PASSWORD" }}, timeout_seconds = {timeout_seconds} }}"#
    )
}

pub fn password() -> &'static str {
    &SETTINGS["WORDPRESS_AUTHOR_APP_PASSWORD"]
}

/// The posts that mention `word`, as a visitor sees them.
pub async fn public_posts(word: &str) -> Vec<Value> {
    posts(http().get(format!(
        "{}/wp-json/wp/v2/posts?search={word}",
        SETTINGS["WORDPRESS_URL"]
    )))
    .await
}

/// The posts that mention `word`, drafts included, as an editor sees them.
pub async fn all_posts(word: &str) -> Vec<Value> {
    let url = format!(
        "{}/wp-json/wp/v2/posts?search={word}&status=any&context=edit",
        SETTINGS["WORDPRESS_URL"]
    );
    posts(as_editor(http().get(url))).await
}

/// A route below `/wp/v2/`, as an editor sees it.
pub async fn get(route: &str) -> Value {
    Reply::to(as_editor(http().get(format!(
        "{}/wp-json/wp/v2/{route}",
        SETTINGS["WORDPRESS_URL"]
    ))))
    .await
    .json
}

/// The same destination with an editor's account, whose password is [`editors_password`], and `more` keys.
pub fn editors_destination(more: &str) -> String {
    let author = format!(r#"user = "{}""#, SETTINGS["WORDPRESS_AUTHOR_USER"]);
    destination(30).replace(
        &author,
        &format!(r#"{more}, user = "{}""#, SETTINGS["WORDPRESS_USER"]),
    )
}

pub fn editors_password() -> &'static str {
    &SETTINGS["WORDPRESS_APP_PASSWORD"]
}

pub async fn edit(post: &Value, changes: &Value) {
    let url = format!(
        "{}/wp-json/wp/v2/posts/{}",
        SETTINGS["WORDPRESS_URL"], post["id"]
    );
    assert_eq!(
        Reply::to(as_editor(http().post(url)).json(changes))
            .await
            .status,
        200
    );
}

pub async fn trash(post: &Value) {
    let url = format!(
        "{}/wp-json/wp/v2/posts/{}",
        SETTINGS["WORDPRESS_URL"], post["id"]
    );
    assert_eq!(Reply::to(as_editor(http().delete(url))).await.status, 200);
}

fn as_editor(request: reqwest::RequestBuilder) -> reqwest::RequestBuilder {
    request.basic_auth(
        &SETTINGS["WORDPRESS_USER"],
        Some(&SETTINGS["WORDPRESS_APP_PASSWORD"]),
    )
}

async fn posts(request: reqwest::RequestBuilder) -> Vec<Value> {
    serde_json::from_str(&Reply::to(request).await.text).unwrap()
}
