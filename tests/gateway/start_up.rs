//! What stops the start, and that each message names the cause and the fix.

use std::process::{Command, Stdio};

use crate::support::client::http;
use crate::support::gateway::FOLDERS;
use crate::support::{Reply, Site, eventually, free_port, random_text};

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "{parts:?} not all in: {message}"
    );
}

#[tokio::test]
async fn a_wrong_config_is_explained_before_anything_is_created() {
    let slack =
        "[destinations.team]\nkind = 'slack'\nurl = 'http://127.0.0.1:9'\nchannels = ['C1']\n";
    let pasted = random_text(30);
    let cases: [(String, &[&str]); 10] = [
        ("lisen = '127.0.0.1:0'".into(), &["pubgate.toml", "line 1", "unknown key `lisen`", "Did you mean `listen`?"]),
        (format!("{slack}tokn = {{ env = 'X' }}"), &["destinations.team", "Did you mean `token`?"]),
        (format!("{slack}token = {{ env = 'X' }}\naudiance = 'internal'"), &["Did you mean `audience`?"]),
        (slack.into(), &["destinations.team", "`token` is missing"]),
        (format!("{slack}token = {{ env = 'UNSET_ONE' }}"), &["destinations.team: token", "UNSET_ONE is not set"]),
        (format!("{slack}token = {{ file = 'nowhere' }}"), &["cannot read the file", "nowhere"]),
        (format!("{slack}token = '{pasted}'"), &["token", "{ env = \"NAME\" }"]),
        (format!("{slack}token.env = '{pasted}'"), &["token", "{ env = \"NAME\" }"]),
        ("destinations.a.kind = 'wordpres'".into(), &["unknown kind", "Did you mean `wordpress`?"]),
        (
            "destinations.a = { kind = 'wordpress', url = 'http://blog.example.com', user = 'u', password = { env = 'PATH' } }".into(),
            &["plain http", "allow_http"],
        ),
    ];
    for (config, expected) in cases {
        let site = Site::trial().with_config(&config);
        let message = site.refusal().await;
        assert_mentions(&message, expected);
        assert!(!message.contains(&pasted) && !site.path("data dir").exists());
    }
}

#[tokio::test]
async fn the_sample_config_starts_with_every_block_switched_on() {
    let sample = include_str!("../../config/pubgate.toml")
        .replace("/var/lib/pubgate/", "")
        .replace(
            "https://id.example.com",
            &format!("http://127.0.0.1:{}", free_port()),
        );
    let uncomment = |line: &str| {
        line.strip_prefix("# ")
            .filter(|rest| rest.starts_with('[') || rest.split(' ').nth(1) == Some("="))
            .unwrap_or(line)
            .to_owned()
    };
    let config = sample
        .lines()
        .map(uncomment)
        .collect::<Vec<_>>()
        .join("\r\n");
    // A node that only answers requests reads no destination's credential. It calls the identity provider only at a login.
    let gateway = Site::new(&config)
        .with("OIDC_CLIENT_SECRET", &random_text(24))
        .with("METRICS_TOKEN", &random_text(24))
        .try_start(&["--roles", "api"])
        .await
        .unwrap();
    assert_eq!(
        gateway
            .site
            .database()
            .sql("SELECT (SELECT count(*) FROM destinations), public_url FROM installation"),
        "5|https://pubgate.example.com"
    );
    assert_eq!(
        gateway.site.database().sql("SELECT count(*) FROM users"),
        "0"
    );
}

#[tokio::test]
async fn an_unreachable_database_is_named_without_its_password() {
    let (password, port) = (random_text(20), free_port());
    let site = Site::trial().with(
        "PUBGATE_DATABASE_URL",
        &format!("postgres://app:{password}@127.0.0.1:{port}/shop"),
    );
    let message = site.refusal().await;
    assert_mentions(
        &message,
        &[
            "cannot reach the database shop",
            &port.to_string(),
            "PUBGATE_DATABASE_URL",
        ],
    );
    assert!(!message.contains(&password));

    let site = site.with(
        "PUBGATE_DATABASE_URL",
        &format!("postgres://app@127.0.0.1:{port}/shop?sslmod=verify-full"),
    );
    assert_mentions(&site.refusal().await, &["Did you mean `sslmode`?"]);
}

#[tokio::test]
async fn only_the_key_of_the_first_start_opens_the_database() {
    let site = Site::new(FOLDERS);
    drop(site.start().await);
    assert_mentions(
        &site
            .clone()
            .with("PUBGATE_KEY", &random_text(43))
            .refusal()
            .await,
        &["PUBGATE_KEY does not match", "restore"],
    );
    assert_mentions(
        &site.clone().with("PUBGATE_KEY", "short").refusal().await,
        &["too short"],
    );

    let key = std::fs::read_to_string(site.path("data dir/key")).unwrap();
    std::fs::remove_file(site.path("data dir/key")).unwrap();
    assert_mentions(&site.refusal().await, &["its key is not in", "restore"]);
    let gateway = site.with("PUBGATE_KEY", &key).start().await;
    assert_eq!(
        Reply::to(http().get(format!("{}/readyz", gateway.url)))
            .await
            .status,
        200
    );
}

#[tokio::test]
async fn a_database_is_refused_if_it_is_not_ours_to_use() {
    let site = Site::new(FOLDERS);
    assert_mentions(
        &site.try_run(&["stop"]).unwrap_err(),
        &["has never set up", &site.database().name],
    );
    drop(site.start().await);
    assert_mentions(
        &site.clone().without("PUBGATE_CONFIG").refusal().await,
        &["was served with a config file"],
    );
    site.database()
        .sql("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1");
    assert_mentions(&site.refusal().await, &["newer pubgate"]);
}

#[tokio::test]
async fn a_pooler_is_refused_in_transaction_mode_and_works_in_session_mode() {
    let site = Site::new(FOLDERS);
    let (database, port) = (site.database(), free_port());
    let server = format!(
        "host=127.0.0.1 port={} dbname={} user=test",
        database.port(),
        database.name
    );
    let settings = format!(
        "[databases]\nshared = {server} pool_mode=transaction\nown = {server} pool_mode=session\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings).unwrap();
    std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o644)).unwrap();
    let as_user = if nix::unistd::geteuid().is_root() {
        "--user nobody"
    } else {
        ""
    };
    let script = format!("PATH=$PATH:/usr/sbin; pgbouncer --quiet {as_user} $0 & cat; kill $!");
    let mut pooler = Command::new("sh")
        .args(["-c", &script])
        .arg(file.path())
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    eventually("PgBouncer", async || {
        std::net::TcpStream::connect(("127.0.0.1", port)).ok()
    })
    .await;

    let through = |name: &str| {
        site.clone().with(
            "PUBGATE_DATABASE_URL",
            &format!("postgres://test@127.0.0.1:{port}/{name}"),
        )
    };
    assert_mentions(
        &through("shared").refusal().await,
        &["transaction mode", "5432 instead of 6543"],
    );
    let gateway = through("own").start().await;
    assert_eq!(
        gateway
            .agent("bot")
            .publish("notes", serde_json::json!({"text": "ok"}))
            .await["state"],
        "verified"
    );
    pooler.wait().unwrap();
}
