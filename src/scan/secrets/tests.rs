//! Keys are made at run time, so that the repository holds none.

use super::*;
use crate::base::digest::Digest;

const BASE62: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

fn random(alphabet: &str, length: usize, seed: usize) -> String {
    let byte = |index: usize| Digest::exact(format!("{seed} {index}").as_bytes()).0[0];
    let pick = |index| char::from(alphabet.as_bytes()[usize::from(byte(index)) % alphabet.len()]);
    (0..length).map(pick).collect()
}

fn kinds(text: &str) -> Vec<&'static str> {
    find(text).iter().map(|secret| secret.kind).collect()
}

#[test]
fn each_providers_key_is_found_whole() {
    for (kind, prefixes, fewest) in PROVIDERS {
        for prefix in *prefixes {
            let key = match *prefix {
                "AKIA" | "ASIA" => format!("{prefix}{}", random(&BASE62[26..], 16, 1)),
                "eyJ" => format!("eyJ{0}.eyJ{0}.{0}", random(BASE62, 30, 1)),
                _ => format!("{prefix}{}", random(BASE62, *fewest, 1)),
            };
            for (before, after) in [("", ""), ("é ", ". é"), ("token = \"", "\""), ("a\\n", "\r\n")]
            {
                let text = format!("{before}{key}{after}");
                assert_eq!(kinds(&text), [*kind], "{text}");
                assert_eq!(redact(&text), format!("{before}[redacted]{after}"));
            }
        }
    }
}

#[test]
fn a_gemini_key_is_found() {
    assert_eq!(kinds(&format!("key={}Ab8RN6{}", "AQ.", random(BASE62, 44, 1))), ["Gemini key"]);
}

#[test]
fn a_private_key_is_found_in_a_file_and_in_a_string() {
    let label = ["RSA PRIVATE", "KEY-----"].join(" ");
    for newline in ["\n", "\r\n", "\\n", "\n    "] {
        let lines = [64, 64, 12].map(|length| random(BASE62, length, length)).join(newline);
        let text = format!("a\n-----BEGIN {label}{newline}{lines}{newline}-----END {label}\nb");
        assert_eq!(kinds(&text), ["private key"]);
        assert!(!redact(&text).contains(&random(BASE62, 12, 12)));
    }
    assert_eq!(find(&format!("-----BEGIN {label}\nMIIE...\n-----END {label}")), []);
}

#[test]
fn assignments_and_urls_are_found_in_each_syntax() {
    let value = random(BASE62, 24, 2);
    for form in [
        "API_KEY=@",
        "export DB_PASSWORD='@'",
        "{\"clientSecret\": \"@\"}",
        "const TOKEN: &str = \"@\";",
        "token := `@`",
        "The staging password is @.",
        "env['aws_secret_access_key'] = '@'",
        "curl -H \"Authorization: Bearer @\"",
        "https://service.internal/?access_token=@&page=2",
    ] {
        assert_eq!(redact(&form.replace('@', &value)), form.replace('@', "[redacted]"));
    }
    let url = |password: &str| format!("postgres://app:{password}@db.corp.internal/app");
    assert_eq!(redact(&url("w1nterIsHere")), url("[redacted]"));
}

#[test]
fn nearly_every_generated_value_counts_as_random() {
    for (alphabet, length) in [(BASE62, 32), ("0123456789abcdef", 32), (&BASE62[..52], 34)] {
        let found = (0..300).filter(|seed| looks_random(&random(alphabet, length, *seed))).count();
        assert!(found >= 294, "{found} of 300 in {alphabet}");
    }
}

#[test]
fn placeholders_examples_and_code_are_not_secrets() {
    for text in [
        &["AKIA", "IOSFODNN7EXAMPLE"].concat(),
        &format!("ghp_{}", "x".repeat(36)),
        &format!("ghp_{}", &BASE62[..36]),
        &format!("sk-ant-{}...", random(BASE62, 40, 3)),
        &format!("commit: {}", random("0123456789abcdef", 40, 3)),
        &["AKIA", "ABCDEFGHIJKLMNOP"].concat(),
        &["AIza", "SyA1B2C3D4E5F6G7H8I9J0K1L2M3N4O5P6Q"].concat(),
        "Authorization: Basic dXNlcjpwYXNzd29yZA==",
        "Authorization: Basic dXNlcm5hbWU6cGFzc3dvcmQ=",
        "see FAQ.Installing-the-toolchain-on-a-second-machine-by-hand",
        "The password is PBKDF2-SHA256-hashed, and the token is base64url.",
        "sk-learn-compatible-estimators-for-time-series-data",
        "npm_config_registry_for_the_second_workspace_v2",
        "API_KEY=your-api-key-here",
        "token: ${{ secrets.GITHUB_TOKEN }}",
        "password = os.environ['DB_PASSWORD_V2']",
        "const token = getApiKeyFromEnvVar",
        "password: \"SecurePassword123!\"",
        "postgres://user:password@db.internal.net/app",
        "postgres://app:devdb1@localhost:5432/app",
        "https://bot:${TOKEN}@git.internal.net/a.git",
        "https://registry.internal.net:8443/@scope/name",
    ] {
        assert_eq!(find(text), [], "{text}");
    }
}

#[test]
fn long_repetitive_text_ends() {
    for piece in ["sk-", "token=", "://a:", "-----BEGIN ", "eyJ.", "a/", " :", "é"] {
        assert_eq!(find(&piece.repeat(30_000)), []);
    }
}

#[test]
fn a_setting_may_hold_a_short_password_or_a_token_in_its_address() {
    let address = |step: &str| format!("https://mcp.acme.io/s/{step}/mcp");
    for (name, value, expected) in [
        ("DB_PASSWORD", "Tr4ut!", true),
        ("--password", "ca$h 4 gold", true),
        ("SMTP_PASS", "otter77", true),
        ("url", &address(&random(BASE62, 48, 3)), true),
        ("url", &address(&random("0123456789abcdef", 40, 3)), false),
        ("DB_PASSWORD", "${DB_PASSWORD_2}", false),
        ("DB_PASSWORD", "pass123", true),
        ("ASK_PASSWORD", "always", false),
    ] {
        assert_eq!(settings::is_secret(name, value), expected, "{name} {value}");
    }
}

#[test]
fn any_literal_is_a_secret_where_a_setting_says_so() {
    for (name, value) in [
        ("DB_PASSWORD", "otter"),
        ("PGPASSWORD", "1234"),
        ("MYSQL_PWD", "monkey"),
        ("CLIENT_SECRET", "otter"),
        ("Authorization", "Bearer otter"),
        ("DB_PASSWORD", "${OTHER:-otter}"),
        ("ANY", "${DB_PASSWORD:-otter}"),
        ("DATABASE_URL", "postgres://app:otter@localhost/db"),
        ("CACHE", "redis://:OTTER@cache:6379"),
        ("url", "https://mcp.acme.io/?user=a&password=otter"),
        ("DSN", "Server=db;User Id=app;Password=otter;"),
        ("CONFIG", r#"{"user": "app", "password": "otter"}"#),
        ("command", "PGPASSWORD='otter' psql"),
        ("command", "./notify.sh --password \"otter\""),
        ("command", "./notify.sh --db-pass=otter"),
        ("command", "/usr/bin/mysql -u app -potter"),
        ("command", "curl -s -u app:otter https://ci.acme.io"),
        ("command", "curl -H 'X-Api-Key: otter' https://ci.acme.io"),
    ] {
        assert!(settings::is_secret(name, value), "{name} {value}");
    }
}

#[test]
fn plain_settings_and_references_are_no_secrets() {
    for (name, value) in [
        ("AUTH_MODE", "none"),
        ("TOKEN_LIMIT", "4000"),
        ("MAX_TOKEN", "4000"),
        ("API_KEY", "none"),
        ("DB_PASSWORD", ""),
        ("DB_PASSWORD", "${DB_PASSWORD:-}"),
        ("DB_PASSWORD", "<password>"),
        ("DB_PASSWORD", "op://vault/db/password"),
        ("PASSWORD_FILE", "secrets.txt"),
        ("PROXY_BYPASS", "localhost"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "account.json"),
        ("Authorization", "Bearer ${TOKEN}"),
        ("DATABASE_URL", "postgres://${USER:-app}:${PASSWORD}@db:5432/app"),
        ("DATABASE_URL", "postgres://postgres:postgres@localhost/app"),
        ("DATABASE_URL", "postgres://user:password@db/app"),
        ("command", "psql --no-password app"),
        ("command", "login --password --verbose"),
        ("command", "PGPASSWORD=\"$(cat .pw)\" psql -p 5432"),
        ("command", "mysql app && mkdir -p out"),
        ("command", "docker run -u 1000:1000 -e API_TOKEN image"),
        ("command", "grep -qE 'password=|token=.+|secret=[a-z]' && echo 'Found a secret: stop'"),
    ] {
        assert!(!settings::is_secret(name, value), "{name} {value}");
    }
}
