use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn kinds(name: &str, text: &str) -> String {
    sinks(name, text)
        .into_iter()
        .map(|found| found.kind)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_sink_is_found_in_each_language() {
    let cases: &[(&str, &[(&str, &str)])] = &[
        (
            "shell_call",
            &[
                ("a.py", "subprocess.run(\n  cmd,\n  shell = True)"),
                ("a.py", "os.system(cmd)"),
                ("a.py", "from os import system as run\nrun(cmd)"),
                ("a.py", "subprocess.run(['bash', '-c', cmd])"),
                ("tool", "#!/usr/bin/env python3\neval(text)"),
                ("a.js", "const p = require('child_process'); p.exec(cmd)"),
                ("a.ts", "const out: Buffer = spawn(cmd, { shell: true });"),
                ("a.sh", "curl -s \"$url\" | bash"),
                ("a.php", "<?php shell_exec($cmd);"),
                (
                    "a.ts",
                    "export function f<T>(d: string): void { execSync(d) }",
                ),
                ("a.rb", "`ls #{folder}`"),
                ("a.sh", "bash <(curl -s $U)"),
                ("a.sh", "sh -c \"$(wget -O- $U)\""),
                ("a.js", "const run = promisify(cp.exec); run(line)"),
                ("ci/Dockerfile", "RUN curl -s x | sh"),
                ("a.go", "exec.Command(\"sh\", \"-c\", cmd)"),
            ],
        ),
        (
            "sql_interpolation",
            &[
                ("a.py", "q = f\"SELECT a, b FROM t WHERE id = {x}\""),
                ("a.py", "c.execute('select * from t where id = %s' % x)"),
                ("a.py", "c.execute('DELETE FROM t WHERE id = {}'.format(x))"),
                ("a.py", "q = ('SELECT * FROM t '\n 'WHERE n = ' + n)"),
                ("a.js", "db.query(`UPDATE t SET a = ${a} WHERE id = 1`)"),
                ("a.js", "db.query('SELECT * FROM t WHERE id = ' + id)"),
                ("a.py", "q += f' AND n = {n}'"),
                ("a.rb", "User.where(\"name = '#{n}'\")"),
                ("a.php", "$db->query(\"SELECT * FROM t WHERE id = $id\");"),
                ("a.rs", "query(&format!(\"SELECT a FROM {table}\"))"),
            ],
        ),
        (
            "sql_without_where",
            &[
                ("a.sql", "DELETE FROM t; -- WHERE id = 1"),
                (
                    "A.SQL",
                    "update t\r\nset a = (select b from u where c = 1);",
                ),
                ("a.sql", "UPDATE t SET a = 'where'"),
                ("a.py", "c.execute('DELETE FROM sessions')"),
                ("a.sh", "psql -c 'DELETE FROM t'"),
            ],
        ),
        (
            "sql_destructive",
            &[
                ("1.sql", "ALTER TABLE t DROP COLUMN a;"),
                ("1.sql", "truncate t;"),
                ("m.py", "op.drop_table('users')"),
                ("m.rb", "drop_table :users"),
                ("1.sql", "GRANT UPDATE, DELETE ON t TO r;"),
                ("m.py", "op.execute('DROP TABLE t')"),
            ],
        ),
        (
            "env_write",
            &[
                ("a.py", "open('.env', 'a').write(x)"),
                ("a.py", "p = root / '.env'\np.write_text(x)"),
                ("a.js", "fs.appendFileSync('.env.local', x)"),
                ("a.sh", "cd x && echo A=1 >> .env"),
                ("a.sh", "echo A=1 | sudo tee -a app/.env"),
                ("app/.env", "A=1"),
            ],
        ),
        (
            "direct_webhook",
            &[
                (
                    "a.py",
                    "requests.post('https://slack.com/api/chat.postMessage')",
                ),
                ("a.js", "fetch(process.env.SLACK_WEBHOOK_URL, {})"),
                ("a.py", "httpx.post(os.environ['WEBHOOK_URL'])"),
                ("a.sh", "curl -d x https://crm.example/webhook/1"),
            ],
        ),
        (
            "n8n_direct_node",
            &[(
                "flow.json",
                r#"{"nodes": [{"type": "n8n-nodes-base.slack"}]}"#,
            )],
        ),
    ];
    for (kind, examples) in cases {
        for (name, text) in *examples {
            assert_eq!(kinds(name, text), *kind, "{text}");
        }
    }
}

#[test]
fn their_harmless_neighbours_are_not() {
    for (name, text) in [
        (
            "a.py",
            "# shell=True\nsubprocess.run(['ls'], shell=False)\nprint('never use shell=True')",
        ),
        (
            "a.py",
            "c.execute('SELECT * FROM t WHERE id = %s', (x,))\nc.execute('DELETE FROM t ' 'WHERE id = ?', [x])",
        ),
        (
            "a.py",
            "def f():\n    \"\"\"DELETE FROM t\"\"\"\n    log(f'Select a file from {folder} to go on')\n    open('.env').read()",
        ),
        (
            "a.js",
            "/a/.exec(text); sql`SELECT * FROM t WHERE id = ${id}`; fs.writeFileSync('.env.example', process.env.A)",
        ),
        (
            "a.sql",
            "CREATE TABLE t (a int REFERENCES u (id) ON DELETE CASCADE); -- DROP TABLE t\nUPDATE t SET a = 'DROP' WHERE b; ALTER TABLE t ALTER a DROP NOT NULL;",
        ),
        (
            "a.sql",
            "INSERT INTO t VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 1; SELECT 1 FOR UPDATE;",
        ),
        ("a.sh", "echo .env >> .gitignore; bash build.sh"),
        ("a.rs", "query(\"DELETE FROM t WHERE id = $1\")"),
        (
            "flow.json",
            r#"{"nodes": [{"type": "n8n-nodes-base.slackTrigger", "name": "Slack"}]}"#,
        ),
        (
            "a.js",
            "confirm(`Delete from ${list}?`); t('Drop table here'); log(`Update ${n} set to done`)",
        ),
        ("A.java", "run(\"DELETE FROM a \"\n + \"WHERE id = ?\");"),
        (
            "a.ts",
            "const rows = await db.$queryRaw<U[]>`SELECT * FROM u WHERE id = ${id}`;",
        ),
        ("README.md", "DROP TABLE t; shell=True"),
    ] {
        assert_eq!(kinds(name, text), "", "{text}");
    }
}

#[test]
fn deep_nesting_needs_no_deep_stack() {
    let nested = format!(
        "x = {}'DELETE FROM t'{}",
        "f(".repeat(5000),
        ")".repeat(5000)
    );
    assert_eq!(kinds("a.py", &nested), "sql_without_where");
    assert!(shell::read(&format!("{}ls", "sudo ".repeat(50))).is_unclear);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(10), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_finding_lies_within_its_text(text in r#"(DELETE FROM t|os\.system|eval |bash -c |\.env|[ü"'`(){}$;|<>+%\\ \n])*"#) {
        for name in ["a.py", "a.js", "a.sh", "a.sql", "a.php"] {
            for found in sinks(name, &text) {
                prop_assert!(text.get(found.span()).is_some());
            }
        }
    }
}

#[test]
fn a_comment_that_never_ends_hides_nothing() {
    assert_eq!(
        sinks("a.sql", "/* DROP TABLE a; */ /* /* ; DROP TABLE b;").len(),
        1
    );
}

#[test]
fn a_script_whose_variables_swell_to_megabytes_is_unclear() {
    let script = |uses| {
        shell::read(&format!(
            "a={}; echo {}",
            "x".repeat(4000),
            "$a".repeat(uses)
        ))
    };
    assert!(!script(100).is_unclear);
    let swollen = script(10_000);
    assert!(swollen.is_unclear && swollen.commands[0].words[1].text.len() < 2 << 20);
}

#[test]
fn each_command_but_the_first_of_a_long_pipeline_is_piped_into() {
    let script = shell::read(&format!("{}sh; sh", "cat | ".repeat(1000)));
    let piped: Vec<_> = script
        .commands
        .iter()
        .map(|command| command.is_piped_into)
        .collect();
    assert_eq!(piped, [&[false][..], &[true; 1000], &[false]].concat());
}
