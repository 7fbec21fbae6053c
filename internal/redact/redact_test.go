package redact

import (
	"strings"
	"testing"
)

func TestPasswordsAreHiddenWhole(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://etl:p@ssw0rd@db/dwh":               "postgres://etl:***@db/dwh",
		"postgres://etl:a b/c#d?e@db:5432/dwh":         "postgres://etl:***@db:5432/dwh",
		"postgres://etl:123/abc@db/dwh":                "postgres://etl:***@db/dwh",
		"mysql://me@server:1234@db/dwh":                "mysql://me@server:***@db/dwh",
		"https://:pre${fix}@example.com":               "https://:***@example.com",
		"s3://KEY:ab/c+d@lake/a.csv":                   "s3://KEY:***@lake/a.csv",
		"etl:p@ss:w@tcp(db:3306)/shop":                 "etl:***@tcp(db:3306)/shop",
		"host=db password='a b' user=etl":              "host=db password=*** user=etl",
		"postgres://db/dwh?user=etl&password=x&a=1":    "postgres://db/dwh?user=etl&password=***&a=1",
		"https://example.com/?access_token=abc":        "https://example.com/?access_token=***",
		`PGPASSWORD="abc" psql`:                        "PGPASSWORD=*** psql",
		"tool --secret-key /Ab3/x9":                    "tool --secret-key ***",
		"postgres://etl:@bc@db/dwh":                    "postgres://etl:***@db/dwh",
		"tool --password abc --verbose":                "tool --password *** --verbose",
		"curl -H Authorization: Bearer abc https://h/": "curl -H Authorization: Bearer *** https://h/",
		"CREATE USER etl PASSWORD 'abc'":               "CREATE USER etl PASSWORD ***",
	} {
		if got := Text(text); got != want {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func TestOtherTextIsLeft(t *testing.T) {
	for _, text := range []string{
		"postgres://etl:${password}@db:5432/dwh?application_name=a@b", "postgres://etl@db:5432/dwh?user=a@b",
		"postgres://etl:@db/dwh", "postgres://etl:@db/dwh?application_name=a@b",
		"https://example.com:8443/users/a@example.com", "http://${host}:${port}/?mail=a@example.com",
		"http://[::1]:80/@me",
		"${user}:${password}@tcp(db:3306)/shop", "postgres://etl:${password}@/dwh?host=/run",
		"host=db password=${password}",
		"lake/secret=a/part.csv", "https://example.com/?page_token=abc&secret=false", "PGPASSWORD=$PASSWORD psql",
		"Authorization: Bearer ${token}", "tool --password-file p --token ${token}", `token == "abc"`, "a@example.com",
		"pg_dump --no-password dwh", "PGPASSWORD=$(cat /run/secrets/db) psql", "tool --token $token",
		"Authorization: Bearer $(cat token)", "ansible --private-key ~/.ssh/id_rsa", "API_KEY=/run/secrets/key",
		"See https://example.com: it failed, @ops", "<http://etl:8080|The load> failed, @ops",
		"https://example.com?at=10:30&to=a@example.com",
	} {
		if got := Text(text); got != text {
			t.Errorf("%s gives %s", text, got)
		}
	}
}

func FuzzHide(f *testing.F) {
	f.Add(`url: "x://a:b@c?password=d", password: 'e' Authorization: f`, 20)
	f.Fuzz(func(t *testing.T, line string, offset int) {
		offset = min(max(offset, 0), len(line))
		spans := append(Find(line), FindKeys(line)...)
		hidden, moved := Hide(line, spans, offset)
		if moved < 0 || moved > len(hidden) || len(spans) > 0 && !strings.Contains(hidden, "***") {
			t.Errorf("%q at %d gives %q at %d", line, offset, hidden, moved)
		}
	})
}
