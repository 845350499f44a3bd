mod edges;

use proptest::prelude::*;

use super::secrets;

#[test]
fn secrets_go_and_the_text_around_them_stays() {
    let pem_line = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";
    for (before, secret, after) in [
        ("labels {'grafana_admin_passwd': u'", "two words", "', 'a': 1}"),
        (r#"{\"password\": \""#, r#"a\\\"b"#, r#"\", \"x\": 1}"#),
        ("TRUSTEE_PASSWORD=", "ab,c;d", " ./run"),
        ("db:\n  password: ", "two words", "\n  user: ann"),
        ("ca_key: |\n", "  one\n  two", "\nnext: 1"),
        ("connecting to mysql+pymysql://magnum:", "p@ss/1", "@db/magnum"),
        ("rabbit://a:[redacted]@h1:5672,b:", "second", "@h2:5672/"),
        ("GET /v1/x?token=", "abc", "&limit=5"),
        ("GET /v1/x?temp_url_sig=", "0a1b", " HTTP/1.1"),
        ("-H \"X-Auth-Token: ", "0123456789abcdef0123456789abcdef", "\""),
        ("_validate_token('", "gAAAAABnQ2x_abcdefghijklmnopqrstuvwxyz-012", "')"),
        ("oc said ", "sha256~abcdefghijklmnopqrstuvwxyz", ""),
        ("got ", "eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.c2ln", " back"),
        ("key = ", "AQBvaBFZAAAAABAA9VHgwCg3rWn8fMaX8KL01A==", ""),
        ("Authorization: Bearer ", "opaque", ""),
        ("Cookie: ", "sessionid=abc; csrftoken=def", "\nHost: a"),
        ("client-key-data: ", "LS0tLS1CRUdJTiBSU0Eg", "\n"),
        ("-----BEGIN RSA PRIVATE KEY-----", "\nabc\ndef\n", "-----END RSA PRIVATE KEY-----"),
        ("Jun  8 14:03:27 n sh[1]: ", pem_line, ""),
        ("https://discovery.etcd.io/", "0123456789abcdef0123456789abcdef", ""),
        ("COMMAND=/usr/bin/mysqldump -u root -p", "x", " db"),
        ("['ipmitool', '-U', 'u', '-P', '", "x y", "', 'power']"),
        ("curl -u admin:", "x", " http://h/"),
        ("rabbitmqctl change_password nova ", "x", ""),
        ("CREATE USER 'u' IDENTIFIED WITH sha2 BY '", "x", "';"),
        ("SET PASSWORD = PASSWORD('", "x", "')"),
        (r#"{"kind":"Secret","data":{"tls":""#, "eA==", r#""}}"#),
        ("kind: Secret\ndata:\n  dsn: ", "eA==", "\ntype: Opaque"),
        ("&Secret{Data:map[string][]byte{", "dsn: [120],", "},}"),
    ] {
        assert_eq!(secrets(&format!("{before}{secret}{after}")), format!("{before}[redacted]{after}"));
    }
}

#[test]
fn names_ids_paths_and_reasons_are_no_secrets() {
    for text in [
        "POST /v3/auth/tokens: 201",
        "GET /v1/secrets/520c5c84-aacc-42f9-906d-35af2fcf1041/payload",
        "Retrieved secret: 520c5c84-aacc-42f9-906d-35af2fcf1041",
        "Failed to validate token: keystone.exception.TokenNotFound: Could not recognize Fernet token",
        "\"password_expires_at\": \"2027-01-01\", \"secret_type\": \"opaque\", \"token\": {\"methods\": [\"password\"]}",
        "pulling https://registry:5000/app@sha256:415e56a6d8d2b8576c59d08a7c57a7d081fa59e7dc3cd8782ed7bcd6080c7c12",
        "invalid bearer token, rabbit@node1 said",
        "token = self._validate(token_id), token_ttl = 600, ETCD_KEY=/etc/k.pem, object \"cookie-secret\": watch ended",
        "secret \"pear-tls\" not found; secret pear-tls not found; secret=\"shop/pear-tls\" key=\"shop/web-1\"",
        "Access denied for user 'nova' (using password: YES)",
        "Failed to change password: permission denied",
        "auth: unable to find a keyring on /var/lib/ceph/osd/ceph-0/keyring: (2) No such file",
        "cookie=0x9f3c2a10bb, table=0, mysqldump -u ann --port 3306 shop",
        r#"{"name":"DB_PASSWORD","valueFrom":{"secretKeyRef":{"name":"db","key":"password"}}},{"name":"MODE","value":"fast"}"#,
    ] {
        assert_eq!(secrets(text), text);
    }
}

const NAMES: [&str; 16] = [
    "password",
    "DB_PASSWORD",
    "adminPass",
    "sys_pswd",
    "chapsecret",
    "client_secret",
    "X-Auth-Token",
    "_context_auth_token",
    "fernetkey",
    "CephClientKey",
    "RabbitCookie",
    "secret_access_key",
    "trust_id",
    "apipassword",
    "MYSQL_PWD",
    "psk",
];

const SYNTAXES: [&str; 20] = [
    "N=V KEEP",
    "N=\"V\" KEEP",
    "N = V\nKEEP = 1",
    "{\"N\": \"V\", \"KEEP\": 1}",
    "{\"N\":[\"V\"],\"KEEP\":1}",
    "{u'N': u'V', u'KEEP': 1}",
    "[('N', 'V'), ('KEEP', 1)]",
    "{N:V KEEP:1}",
    "[]EnvVar{EnvVar{Name:N,Value:V,ValueFrom:nil,},EnvVar{Name:A,Value:KEEP,},}",
    "[{\"name\":\"N\",\"type\":\"String\",\"value\":\"V\"},{\"name\":\"A\",\"value\":\"KEEP\"}]",
    "[{'value': 'V', 'name': 'N'}, {'value': 'KEEP', 'name': 'A'}]",
    "env.4.name=\"N\", env.4.value=\"V\", env.5.name=\"A\", env.5.value=\"KEEP\"",
    "env:\n- name: N\n  value: V\n- name: A\n  value: KEEP\n",
    "config:\n  N: V\n  KEEP: 1\n",
    "<N>V</N><a>KEEP</a>",
    "<entry key=\"N\">V</entry><a>KEEP</a>",
    "run --N V --KEEP",
    "['run', '--N', 'V', '--KEEP']",
    "/v1?N=V&KEEP=1",
    "{N,<<\"V\">>},{KEEP,1}",
];

fn escaped(text: &str, way: usize) -> String {
    match way {
        0 => serde_json::to_string(text).unwrap(),
        1 => format!("'{}'", text.replace('\\', "\\\\").replace('\'', "\\'").replace('\n', "\\n")),
        2 => text
            .bytes()
            .map(|byte| {
                if byte.is_ascii_alphanumeric() || b"-_".contains(&byte) {
                    (byte as char).to_string()
                } else {
                    format!("%{byte:02X}")
                }
            })
            .collect(),
        _ => text.replace('\n', "#012"),
    }
}

proptest! {
    #![proptest_config(crate::checks::properties::seeded(2_000))]

    #[test]
    fn a_named_secret_is_masked_in_any_syntax_under_any_escaping(
        name in prop::sample::select(&NAMES[..]),
        syntax in prop::sample::select(&SYNTAXES[..]),
        middle in "[a-z0-9!@$*+._-]{0,12}",
        ways in prop::collection::vec(0..4usize, 0..4),
    ) {
        let plain = syntax.replace("EnvVar", "\0").replace("Value", "\x01").replace("Name", "\x02").replace('V', "\x03").replace('N', name);
        let plain = plain.replace('\0', "EnvVar").replace('\x01', "Value").replace('\x02', "Name").replace('\x03', &format!("Zq{middle}Qz"));
        let text = format!("said {}", ways.into_iter().fold(plain, |text, way| escaped(&text, way)));
        let masked = secrets(&text);
        prop_assert!(!masked.contains("Zq") && !masked.contains("Qz"), "{text} gives {masked}");
        prop_assert!(masked.contains("KEEP") || text.contains('%'), "{text} gives {masked}");
    }
}
