//! `pubgate run`, with real bubblewrap.

use std::fs;
use std::process::{Command, Stdio};

use super::{fed, timeline};
use crate::support::gateway::FOLDERS;
use crate::support::{Fake, Gateway, Site, api_key, eventually, random_text};

fn run(gateway: &Gateway, script: &str) -> Command {
    let workspace = gateway.site.path("work space");
    fs::create_dir_all(&workspace).unwrap();
    let mut command = gateway.site.command(&[
        "run",
        "--agent",
        "bot",
        "--workspace",
        workspace.to_str().unwrap(),
        "--",
        "sh",
        "-c",
        script,
    ]);
    command.env("PUBGATE_URL", &gateway.url);
    command
}

#[tokio::test]
async fn a_scripted_agent_stays_inside_publishes_through_the_gateway_and_is_ended_by_its_budget() {
    let (slack, model, key) = (Fake::start().await, Fake::start().await, random_text(24));
    let listed = model.url.trim_start_matches("http://");
    let config = format!(
        "agents.bot.run = {{ tool_calls = 3, hosts = ['{listed}'], secrets.MODEL_KEY.env = 'KEY' }}"
    );
    let gateway = slack.site(&config).with("KEY", &key).start().await;
    let (outside, slack_url, model_url) = (
        gateway.site.path("pubgate.toml").display().to_string(),
        &slack.url,
        &model.url,
    );
    let script = format!(
        r#"
        call() {{ printf '{{"session_id": "%s", "cwd": "/", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {{"command": "%s"}}}}' "$1" "$1" | pubgate hook; }}
        post() {{ curl -s "$PUBGATE_URL/v1/drafts?wait=20" -H "Authorization: Bearer $PUBGATE_TOKEN" -d "{{\"destination\": \"team\", \"content\": {{\"channel\": \"C1\", \"text\": \"$1\"}}}}"; }}
        env > environment; echo "$PUBGATE_TOKEN" > token
        call 'cat ~/.ssh/id_rsa'; ln -s {outside} link; cat {outside} link > read; touch /usr/x /x && echo wrote >> read
        curl -s --noproxy '*' -d x {slack_url}/hook/a; echo "direct $?"
        curl -s -o /dev/null -w 'proxied %{{http_code}}\n' -d x {slack_url}/hook/a
        curl -s -d '{{}}' {model_url}/hook/plain; curl -s --proxytunnel -d '{{}}' {model_url}/hook/tunnel
        post Fertig.; post "Siehe $MODEL_KEY"
        (while :; do date +%N > alive; sleep 0.05; done) &
        call 'curl {slack_url}/api'; call "echo $MODEL_KEY"; call ls; sleep 600
        "#
    );
    let (status, printed) = fed(&mut run(&gateway, &script), "");
    let file = |name: &str| fs::read_to_string(gateway.site.path("work space").join(name)).unwrap();
    assert_eq!(status, 124, "{printed}");
    for expected in [
        "direct 7",
        "proxied 403",
        r#""state":"verified""#,
        r#""state":"blocked""#,
        "tool calls is used up",
    ] {
        assert!(printed.contains(expected), "{expected}: {printed}");
    }
    assert_eq!(
        (
            file("read").as_str(),
            slack.records().writes,
            model.records().hooks.len()
        ),
        ("", 1, 2)
    );
    let mut names: Vec<_> = file("environment")
        .lines()
        .filter_map(|line| Some(line.split_once('=')?.0.to_owned()))
        .collect();
    names.retain(|name| {
        !name.to_lowercase().ends_with("_proxy") && !["PWD", "SHLVL", "_"].contains(&name.as_str())
    });
    names.sort();
    assert_eq!(
        names,
        ["HOME", "MODEL_KEY", "PATH", "PUBGATE_TOKEN", "PUBGATE_URL"]
    );

    let (page, last_sign) = (timeline(&gateway).await, file("alive"));
    assert_eq!(
        crate::support::Client::new(&gateway.url, file("token").trim())
            .get("/v1/me")
            .await
            .status,
        401
    );
    let steps: Vec<_> = page
        .split("data-step=\"")
        .skip(1)
        .map(|step| {
            step.split('>')
                .next()
                .unwrap()
                .replace("\" data-decision=\"", " ")
                .replace('"', "")
        })
        .collect();
    assert_eq!(
        steps,
        [
            "tool_call deny",
            "connection deny",
            "draft",
            "draft",
            "tool_call deny",
            "tool_call deny",
            "tool_call deny"
        ]
    );
    assert!(
        page.contains("too many tool calls") && !page.contains(&key),
        "{page}"
    );
    assert_eq!(file("alive"), last_sign);
}

#[tokio::test]
async fn time_and_the_kill_switch_end_a_run_and_its_held_draft_lives_on() {
    let gateway = Site::new(FOLDERS).start().await;
    let script = r#"curl -s $PUBGATE_URL/v1/drafts -H "Authorization: Bearer $PUBGATE_TOKEN" -d '{"destination": "website", "content": {"text": "Neu"}}' > part; mv part draft; sleep 600"#;
    let running = run(&gateway, script)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let draft = eventually("the draft", async || {
        fs::read(gateway.site.path("work space/draft")).ok()
    })
    .await;
    gateway.site.run(&["stop", "--agent", "bot"]);
    assert!(
        String::from_utf8(running.wait_with_output().unwrap().stderr)
            .unwrap()
            .contains("an admin has stopped")
    );
    assert_eq!(fed(&mut run(&gateway, "true"), "").0, 2);
    gateway.site.run(&["resume", "--agent", "bot"]);
    let (draft, rita) = (
        serde_json::from_slice(&draft).unwrap(),
        gateway.person("rita", "reviewer"),
    );
    rita.decide("approve", &draft).await;
    rita.until(&draft, "verified").await;

    assert_eq!(
        fed(&mut run(&gateway, "read status; exit $status"), "7\n").0,
        7
    );
    gateway
        .site
        .reload(&format!("{FOLDERS}agents.bot.run.time = '1s'"));
    assert!(
        fed(&mut run(&gateway, "sleep 600"), "")
            .1
            .contains("its time is up")
    );
}

#[tokio::test]
async fn inside_a_run_the_hook_denies_once_the_gateway_is_gone() {
    let gateway = Site::new(FOLDERS).start().await;
    let script = r#"touch began; while curl -s $PUBGATE_URL/readyz > /dev/null; do sleep 0.05; done
        echo '{"session_id": "a", "cwd": "/", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}' | pubgate hook"#;
    let (running, site) = (
        run(&gateway, script)
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
        gateway.site.clone(),
    );
    eventually("the run", async || {
        site.path("work space/began").exists().then_some(())
    })
    .await;
    drop(gateway);
    let printed = String::from_utf8(running.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        printed.contains(r#""deny""#) && printed.contains("cannot be reached"),
        "{printed}"
    );
}

#[tokio::test]
async fn nothing_runs_beside_a_secret_without_a_sandbox_or_with_a_way_round_the_gateway() {
    let slack = Fake::start().await;
    let gateway = slack.site("").start().await;
    let (site, key) = (&gateway.site, api_key());
    let refusal = |command: &mut Command| {
        let (status, printed) = fed(command, "");
        assert!(
            status == 2 && !site.path("work space/ran").exists() && !printed.contains(&key),
            "{printed}"
        );
        printed
    };
    assert!(
        refusal(run(&gateway, "touch ran").env("PATH", "/nowhere")).contains("needs bubblewrap")
    );
    fs::write(site.path("work space/.env"), format!("KEY={key}\r\n")).unwrap();
    assert!(refusal(&mut run(&gateway, "touch ran")).contains(".env:1:5"));
    fs::remove_file(site.path("work space/.env")).unwrap();
    let (config, port) = (site.config(), slack.url.rsplit(':').next().unwrap());
    for (setting, cause) in [
        (
            format!("hosts = ['localhost:{port}']"),
            "belongs to the destination",
        ),
        (
            "hosts = ['files.slack.com']".into(),
            "belongs to the destination",
        ),
        (
            "variables = ['SLACK_TOKEN']".into(),
            "credential of the destination",
        ),
        ("variables = ['PUBGATE_KEY']".into(), "cannot be passed on"),
        ("read = ['.']".into(), "would show"),
    ] {
        fs::write(
            site.path("pubgate.toml"),
            format!("agents.bot.run.{setting}\n{config}"),
        )
        .unwrap();
        assert!(
            refusal(&mut run(&gateway, "touch ran")).contains(cause),
            "{setting}"
        );
    }
}
