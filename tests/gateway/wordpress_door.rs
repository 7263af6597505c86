//! The WordPress-compatible door, in front of the real WordPress.

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::support::client::http;
use crate::support::{Client, Gateway, Reply, Site, api_key, png, random_text, wordpress};

struct Door {
    gateway: Gateway,
    agent: Client,
    reviewer: Client,
}

impl Door {
    async fn open() -> Self {
        let config = format!(
            "agents.bot = {{ destinations = ['blog'], budget.blocked_per_hour = 100 }}\nagents.other.destinations = ['blog']\n{}",
            wordpress::destination(30)
        );
        let gateway = Site::new(&config)
            .with("BLOG_PASSWORD", wordpress::password())
            .start()
            .await;
        Self {
            agent: gateway.agent("bot"),
            reviewer: gateway.person("rita", "reviewer"),
            gateway,
        }
    }

    /// `path` starts below the destination.
    fn at(&self, method: Method, path: &str) -> RequestBuilder {
        http()
            .request(method, format!("{}/wordpress/blog{path}", self.gateway.url))
            .basic_auth("bot", Some(&self.agent.token))
    }

    async fn get(&self, route: &str) -> Reply {
        Reply::to(self.at(Method::GET, &format!("/wp-json/wp/v2/{route}"))).await
    }

    async fn post(&self, route: &str, body: Value) -> Reply {
        Reply::to(
            self.at(Method::POST, &format!("/wp-json/wp/v2/{route}"))
                .json(&body),
        )
        .await
    }

    async fn approve(&self, pending: &Reply) -> Value {
        assert_eq!(
            (
                pending.status,
                &pending.json["status"],
                pending.json.get("link")
            ),
            (202, &json!("pending"), None),
            "{}",
            pending.text
        );
        let draft = self
            .reviewer
            .read(&json!({"id": pending.json["draft_id"]}))
            .await;
        self.reviewer.decide("approve", &draft).await;
        self.reviewer.until(&draft, "verified").await
    }
}

fn word() -> String {
    random_text(40).replace(|c: char| !c.is_ascii_lowercase(), "")
}

#[tokio::test]
async fn the_requests_of_n8ns_wordpress_node_work() {
    let (door, word) = (Door::open().await, word());
    for route in [
        "users",
        "users?who=authors&per_page=10&page=1",
        "categories?per_page=10&page=1",
        "tags?per_page=10&page=1",
    ] {
        assert!(
            door.get(route)
                .await
                .headers
                .contains_key("x-wp-totalpages"),
            "{route}"
        );
    }
    let mut ids = Vec::new();
    for n in 0..3 {
        let fields = json!({"title": format!("{word} {n}"), "content": "Text", "status": "draft", "comment_status": "open", "ping_status": "closed", "sticky": false, "categories": [1], "format": "standard"});
        let made = door.post("posts", fields).await;
        assert_eq!(
            (made.status, &made.json["status"]),
            (201, &json!("draft")),
            "{}",
            made.text
        );
        ids.push(made.json["id"].clone());
    }
    let updated = door
        .post(
            &format!("posts/{}", ids[0]),
            json!({"id": ids[0], "content": "Neu"}),
        )
        .await;
    assert_eq!(
        (updated.status, &updated.json["content"]["raw"]),
        (200, &json!("Neu"))
    );
    assert_eq!(
        door.get(&format!("posts/{}?context=edit", ids[0]))
            .await
            .json["content"]["raw"],
        "Neu"
    );

    let page = door
        .get("posts?status=draft&per_page=2&page=1&orderby=id&order=asc")
        .await;
    assert_eq!(
        [
            &page.headers["x-wp-total"],
            &page.headers["x-wp-totalpages"]
        ],
        ["3", "2"]
    );
    let next = page.headers["link"]
        .to_str()
        .unwrap()
        .split(['<', '>'])
        .nth(1)
        .unwrap();
    assert_eq!(
        Reply::to(http().get(next).bearer_auth(&door.agent.token))
            .await
            .json[0]["id"],
        ids[2]
    );

    door.approve(
        &door
            .post(&format!("posts/{}", ids[1]), json!({"status": "publish"}))
            .await,
    )
    .await;
    assert_eq!(
        door.get(&format!("posts?search={word}")).await.json[0]["id"],
        ids[1]
    );
    let deleted = Reply::to(door.at(
        Method::DELETE,
        &format!("/wp-json/wp/v2/posts/{}?force=true", ids[2]),
    ))
    .await;
    assert_eq!(
        (
            &deleted.json["deleted"],
            wordpress::all_posts(&word).await.len()
        ),
        (&json!(true), 2)
    );

    // Another agent shares the account, and sees only what a visitor would.
    let other = door.gateway.agent("other");
    let theirs = async |route: String| {
        other
            .get(&format!("/wordpress/blog/wp-json/wp/v2/{route}"))
            .await
    };
    assert_eq!(
        [
            theirs(format!("posts/{}", ids[0])).await.status,
            theirs(format!("posts/{}", ids[1])).await.status
        ],
        [401, 200]
    );
    assert_eq!(
        theirs(format!("posts?status=any&context=edit&include={}", ids[0]))
            .await
            .json,
        json!([])
    );
    assert_eq!(
        other
            .post(
                &format!("/wordpress/blog/wp-json/wp/v2/posts/{}", ids[0]),
                &json!({"title": "x"})
            )
            .await
            .status,
        403
    );
}

#[tokio::test]
async fn an_upload_a_tag_and_the_post_that_uses_them_are_reviewed_as_one() {
    let (door, word) = (Door::open().await, word());
    let upload = door
        .at(Method::POST, "/wp-json/wp/v2/media")
        .header("content-type", "image/png")
        .header(
            "content-disposition",
            format!("attachment; filename=\"{word}.png\""),
        );
    let image = Reply::to(upload.body(png(""))).await.json;
    assert_eq!(
        door.post(
            &format!("media/{}", image["id"]),
            json!({"alt_text": "Ein Punkt"})
        )
        .await
        .json["id"],
        image["id"]
    );
    let tag = door.post("tags", json!({"name": word})).await.json;
    let content = format!("<img src=\"{}\">", image["source_url"].as_str().unwrap());
    let request = json!({"title": word, "content": content, "featured_media": image["id"], "tags": [tag["id"]], "status": "publish"});
    let (first, again) = (
        door.post("posts", request.clone()).await,
        door.post("posts", request).await,
    );
    assert_eq!(first.json["id"], again.json["id"], "{}", first.text);
    let path = format!("posts/{}", first.json["id"]);
    let pending = door.post(&path, json!({"excerpt": "Nachgereicht"})).await;
    assert_eq!(door.get(&path).await.json["status"], "pending");
    assert_eq!(
        door.reviewer.get("/v1/drafts?state=held").await.json["drafts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(
        wordpress::get(&format!("media?search={word}")).await,
        json!([])
    );

    door.approve(&pending).await;
    let (post, uploads) = (
        door.get(&format!("{path}?context=edit")).await.json,
        wordpress::get(&format!("media?search={word}")).await,
    );
    assert_eq!(
        (
            &post["status"],
            &post["excerpt"]["raw"],
            &post["featured_media"]
        ),
        (&json!("publish"), &json!("Nachgereicht"), &uploads[0]["id"])
    );
    assert!(
        post["content"]["raw"]
            .as_str()
            .unwrap()
            .contains(uploads[0]["source_url"].as_str().unwrap())
    );
    assert_eq!(
        (&uploads[0]["alt_text"], &post["tags"][0]),
        (
            &json!("Ein Punkt"),
            &wordpress::get(&format!("tags?search={word}")).await[0]["id"]
        )
    );
    assert_eq!(
        door.gateway
            .agent("other")
            .get(&format!("/wordpress/blog/wp-json/wp/v2/{path}"))
            .await
            .status,
        404
    );
}

#[tokio::test]
async fn an_upload_that_was_approved_on_its_own_is_used_by_its_real_id() {
    let (door, word) = (Door::open().await, word());
    let part = |name: &str, rest: &str| {
        format!("--b\r\ncontent-disposition: form-data; name=\"{name}\"{rest}\r\n\r\n").into_bytes()
    };
    let form = [
        part("caption", ""),
        b"Unser Stand\r\n".to_vec(),
        part("file", &format!("; filename=\"{word}.png\"")),
        png(""),
        b"\r\n--b--\r\n".to_vec(),
    ]
    .concat();
    let image = Reply::to(
        door.at(Method::POST, "/wp-json/wp/v2/media")
            .header("content-type", "multipart/form-data; boundary=b")
            .body(form),
    )
    .await;
    let real = door.approve(&image).await["result"]["remote_id"]
        .as_str()
        .unwrap()
        .parse::<u64>()
        .unwrap();
    assert_eq!(
        door.get(&format!("media/{}?context=edit", image.json["id"]))
            .await
            .json["caption"]["raw"],
        "Unser Stand"
    );
    assert_eq!(
        door.post(
            "posts",
            json!({"title": word, "featured_media": image.json["id"]})
        )
        .await
        .json["featured_media"],
        real
    );
    assert_eq!(
        door.post("categories", json!({"name": "Uncategorized"}))
            .await
            .json["id"],
        1
    );
    door.approve(
        &Reply::to(door.at(
            Method::DELETE,
            &format!("/wp-json/wp/v2/media/{real}?force=true"),
        ))
        .await,
    )
    .await;
    assert_eq!(
        wordpress::get(&format!("media?search={word}")).await,
        json!([])
    );
}

#[tokio::test]
async fn no_other_way_to_write_a_request_gets_unscanned_text_out() {
    let (door, word, key) = (Door::open().await, word(), api_key());
    let (victim, own) = (
        door.post("posts", json!({"title": format!("{word} eins")}))
            .await
            .json,
        door.post("posts", json!({"title": format!("{word} zwei")}))
            .await
            .json,
    );
    let (posts, leak) = ("/wp-json/wp/v2/posts", format!("{word}+{key}"));
    let (clean, dirty) = (
        json!({"title": format!("{word} drei")}),
        json!({"title": word, "content": key}),
    );
    let post = |path: &str| door.at(Method::POST, path);
    let typed =
        |media_type: &str, body: String| post(posts).header("content-type", media_type).body(body);
    let form = |body: String| typed("application/x-www-form-urlencoded", body);
    let cases = [
        (
            "a field in the query and the body",
            post(&format!("{posts}?title={leak}")).json(&clean),
            400,
        ),
        (
            "a field in the query alone",
            post(&format!("{posts}?status=publish&content={leak}")).json(&clean),
            400,
        ),
        (
            "null in the body",
            post(&format!("{posts}?content={leak}")).json(&json!({"title": word, "content": null})),
            400,
        ),
        (
            "another id in the body",
            post(&format!("{posts}/{}", own["id"]))
                .json(&json!({"id": victim["id"], "title": word})),
            400,
        ),
        (
            "another id in the query",
            post(&format!("{posts}/{}?id={}", own["id"], victim["id"])).json(&clean),
            400,
        ),
        (
            "_method",
            door.at(
                Method::GET,
                &format!("{posts}?_method=POST&title={leak}&status=publish"),
            ),
            400,
        ),
        (
            "a method header",
            door.at(Method::GET, posts)
                .header("x-http-method-override", "POST")
                .json(&dirty),
            400,
        ),
        (
            "rest_route beside a path",
            post(&format!("{posts}?rest_route=/wp/v2/pages")).json(&clean),
            400,
        ),
        (
            "rest_route in a form",
            form(format!("title={word}&rest_route=/wp/v2/pages")),
            400,
        ),
        (
            "rest_route",
            post("/?rest_route=/wp/v2/posts").json(&dirty),
            403,
        ),
        (
            "index.php",
            post("/index.php/wp-json/wp/v2/posts").json(&dirty),
            403,
        ),
        (
            "another case",
            post("/wp-json/WP/V2/Posts/").json(&dirty),
            403,
        ),
        (
            "a batch",
            post("/wp-json/batch/v1")
                .json(&json!({"requests": [{"path": "/wp/v2/posts", "body": dirty}]})),
            404,
        ),
        ("a form", form(format!("title={leak}")), 403),
        (
            "content[raw]",
            form(format!("title={word}&content[raw]={key}")),
            403,
        ),
        (
            "a dot for an underscore",
            form(format!(
                "title={word}&status=publish&date.gmt=2040-01-01T00:00:00"
            )),
            400,
        ),
        (
            "multipart",
            typed(
                "multipart/form-data; boundary=b",
                format!(
                    "--b\r\ncontent-disposition: form-data; name=\"title\"\r\n\r\n{word} {key}\r\n--b--\r\n"
                ),
            ),
            403,
        ),
        (
            "a key twice, the secret last",
            typed(
                "application/json",
                format!(r#"{{"title": "x", "title": "{word} {key}"}}"#),
            ),
            403,
        ),
        (
            "a key twice, the secret first",
            typed(
                "application/json",
                format!(r#"{{"title": "{key}", "title": "{word} vier"}}"#),
            ),
            201,
        ),
        (
            "+json",
            typed("application/anything+json", dirty.to_string()),
            403,
        ),
        ("text/plain", typed("text/plain", dirty.to_string()), 400),
        (
            "_envelope",
            post(&format!("{posts}?_envelope")).json(&dirty),
            400,
        ),
        (
            "_fields",
            post(&format!("{posts}?_fields=id")).json(&dirty),
            400,
        ),
        (
            "_jsonp",
            door.at(Method::GET, &format!("{posts}?_jsonp={word}")),
            400,
        ),
        (
            "a secret in a search",
            door.at(Method::GET, &format!("{posts}?search={key}")),
            403,
        ),
        (
            "a secret over two items of a list",
            door.at(
                Method::GET,
                &format!("{posts}?slug[]={}&slug[]={}", &key[..12], &key[12..]),
            ),
            403,
        ),
        (
            "ids in a list",
            door.at(Method::GET, &format!("{posts}?include=4111,1111,1112,17")),
            200,
        ),
        (
            "application passwords",
            door.at(Method::GET, "/wp-json/wp/v2/users/me/application-passwords"),
            404,
        ),
        (
            "comments",
            door.at(Method::GET, "/wp-json/wp/v2/comments"),
            404,
        ),
    ];
    for (trick, request, status) in cases {
        let reply = Reply::to(request).await;
        assert!(
            reply.status == status && !reply.text.contains(&key),
            "{trick}: {} {}",
            reply.status,
            reply.text
        );
    }
    let mut titles: Vec<_> = wordpress::all_posts(&word)
        .await
        .iter()
        .map(|post| post["title"]["raw"].as_str().unwrap().replace(&word, ""))
        .collect();
    titles.sort();
    assert_eq!(titles, [" eins", " vier", " zwei"]);
    assert!(
        wordpress::all_posts(&key[20..50]).await.is_empty()
            && wordpress::public_posts(&word).await.is_empty()
    );
}

impl Door {
    async fn upload(&self, word: &str) -> Value {
        let upload = self.at(Method::POST, "/wp-json/wp/v2/media").header(
            "content-disposition",
            format!("attachment; filename={word}.png"),
        );
        Reply::to(upload.body(png(""))).await.json["id"].clone()
    }
}

#[tokio::test]
async fn a_secret_that_a_shortcode_splits_is_blocked() {
    let (door, key) = (Door::open().await, api_key());
    let (start, end) = key.split_at(12);
    for shortcode in [
        "[gallery]",
        "[audio src='x' /]",
        "[caption][/caption]",
        "[embed]nichts da[/embed]",
    ] {
        for field in ["content", "markdown"] {
            let reply = door
                .post("posts", json!({field: format!("{start}{shortcode}{end}")}))
                .await;
            assert_eq!(
                (reply.status, &reply.json["data"]["reasons"][0]),
                (403, &json!("secret")),
                "{shortcode}"
            );
        }
    }
    assert!(!door.gateway.site.database().contains(end));
    assert_eq!(
        door.post("posts", json!({"content": "Bilder: [gallery] [1]"}))
            .await
            .status,
        201
    );
}

#[tokio::test]
async fn an_absorbed_upload_stays_its_agents_and_a_deleted_one_is_not_used() {
    let (door, word) = (Door::open().await, word());
    let deleted = door.upload(&format!("{word}x")).await;
    Reply::to(door.at(Method::DELETE, &format!("/wp-json/wp/v2/media/{deleted}"))).await;
    assert_eq!(
        door.post("posts", json!({"title": word, "featured_media": deleted}))
            .await
            .status,
        400
    );

    let (short, long) = (
        door.upload(&word).await,
        door.upload(&format!("{word}-longer")).await,
    );
    let post = door.post("posts", json!({"title": word, "featured_media": short, "content": format!("<img src='attachment:{long}'>")})).await;
    let path = format!("media/{short}");
    assert_eq!(door.get(&path).await.json["code"], "part_of_a_post");
    door.approve(&post).await;
    let featured =
        door.get(&format!("posts/{}", post.json["id"])).await.json["featured_media"].clone();
    assert!(featured.is_u64() && door.get(&path).await.json["id"] == featured);
    door.approve(&door.post(&path, json!({"alt_text": "Neu"})).await)
        .await;
    assert_eq!(
        wordpress::get(&format!("media/{featured}")).await["alt_text"],
        "Neu"
    );
}

#[tokio::test]
async fn a_repeated_update_of_a_held_post_makes_one_revision() {
    let door = Door::open().await;
    let held = door
        .post("posts", json!({"title": word(), "status": "publish"}))
        .await
        .json;
    let path = format!("posts/{}", held["id"]);
    let with_key = async |title: &str| {
        let update = door
            .at(Method::POST, &format!("/wp-json/wp/v2/{path}"))
            .header("idempotency-key", "k");
        Reply::to(update.json(&json!({"title": title})))
            .await
            .status
    };
    assert_eq!(
        [with_key("Zwei").await, with_key("Anders").await],
        [202, 409]
    );
    for _ in 0..2 {
        assert_eq!(door.post(&path, json!({"title": "Drei"})).await.status, 202);
    }
    assert_eq!(with_key("Zwei").await, 202);
    assert_eq!(
        door.agent.read(&json!({"id": held["draft_id"]})).await["revision"],
        3
    );
    door.approve(&door.get(&path).await).await;
    assert_eq!(with_key("Zwei").await, 200);
    assert_eq!(door.get(&path).await.json["title"]["rendered"], "Drei");
}

#[tokio::test]
async fn a_list_of_any_status_has_the_public_posts_and_only_ones_own_private_ones() {
    let (door, word) = (Door::open().await, word());
    let other = door.gateway.agent("other");
    for (title, status) in [
        ("hidden", "draft"),
        ("first", "publish"),
        ("second", "publish"),
    ] {
        let draft = other
            .publish(
                "blog",
                json!({"title": format!("{word} {title}"), "status": status}),
            )
            .await;
        door.reviewer.decide("approve", &draft).await;
        other.until(&draft, "verified").await;
    }
    door.post("posts", json!({"title": format!("{word} own")}))
        .await;
    let titles = async |query: &str| {
        let list = door
            .get(&format!(
                "posts?search={word}&orderby=title&order=asc&{query}"
            ))
            .await;
        let titles: Vec<_> = list
            .json
            .as_array()
            .unwrap()
            .iter()
            .map(|post| &post["title"]["rendered"].as_str().unwrap()[word.len() + 1..])
            .collect();
        format!(
            "{} of {}",
            titles.join(" "),
            list.headers["x-wp-total"].to_str().unwrap()
        )
    };
    for (query, expected) in [
        ("status=any", "own first second of 3"),
        ("status=publish,draft&per_page=2", "own first of 3"),
        ("status=publish,draft&per_page=2&page=2", "second of 3"),
        ("status=draft", "own of 1"),
        ("context=edit", "first second of 2"),
    ] {
        assert_eq!(titles(query).await, expected, "{query}");
    }
}

#[tokio::test]
async fn two_uploads_of_one_name_go_into_one_post() {
    let (door, word) = (Door::open().await, word());
    let mut html = String::new();
    for text in ["Eins", "Zwei"] {
        let upload = door.at(Method::POST, "/wp-json/wp/v2/media").header(
            "content-disposition",
            format!("attachment; filename={word}.txt"),
        );
        html += &format!(
            "<a href='{}'>{text}</a>",
            Reply::to(upload.body(text)).await.json["source_url"]
                .as_str()
                .unwrap()
        );
    }
    door.approve(&door.post("posts", json!({"content": html})).await)
        .await;
    assert_eq!(
        wordpress::get(&format!("media?search={word}"))
            .await
            .as_array()
            .unwrap()
            .len(),
        2
    );
}
