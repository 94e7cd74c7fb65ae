package secrets_test

import (
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"smith.example/smith/internal/testing/check"
	"smith.example/smith/internal/workspace/files"
	"smith.example/smith/internal/workspace/secrets"
)

// Made up, and in two parts so that no scanner takes them for real.
const (
	body    = "Zq8Lm2Xv7Rt4" + "Kp9Wn3Yb6Hd1Fs5Gc0Ja"
	keyLine = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" + "BKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	begin   = "-----BEGIN RSA " + "PRIVATE KEY-----"
	end     = "-----END RSA " + "PRIVATE KEY-----"
)

func filterOf(values ...secrets.Value) *secrets.Filter {
	return &secrets.Filter{Index: secrets.NewIndex(maphash.MakeSeed(), values)}
}

// plain writes each stand-in as #.
func plain(text string) string {
	return regexp.MustCompile(secrets.Mark+"[0-9a-f]{4}").ReplaceAllString(text, "#")
}

// formats has a file of each format. What is between ‹ and › is secret, and nothing else is.
var formats = map[string]string{
	".env": "export API_KEY = '‹made up 1234›' # ours\n# OLD_TOKEN=‹made-up-5678›\nPASSWORD=‹correcthorse›\n" +
		"SMTP_PASS: ‹tangerine-dream›\nDB_PASSWORD=postgres\nDB=postgres://postgres:postgres@localhost:5432/app\n" +
		"CACHE=redis://app:‹p%40ssw0rd›@localhost\nAUTH_URL=http://localhost:3000/login\nAUTH_PROVIDER=Keycloak\n" +
		"RESET_PASSWORD_ROUTE=/reset-password\nTOKEN_LIFE=86400000\nKEY_FILE=./keys/dev1.pem\nAPI_KEY=your-api-key-here\nAPI_KEY=${OTHER_KEY_2}\n" +
		"CACHE_KEY=user-profile\nPIN_PASSWORD=‹hunter2›\nSIGNING=‹" + body + "›\nTOKEN=\n=\nPG_USER=shopfront\n" +
		"PG_PASSWORD=shopfront\nWEBHOOK=‹https://hooks.test/0123456789abcdefghijklmno›\n# " + strings.Repeat("-", 70) +
		"\nJWT_SECRET=\"‹first half›\n‹second half›\"\nSECRET_NAME=billing-settings\n",
	"secrets.yaml": "db:\n  host: db.internal.test\n  password: ‹plum jam toast› # ours\n  apiKey: \"‹lighthouse›\"\n" +
		"token: |\n  ‹block-of-words›\nname: storefront\nlist:\n  - {user: me, password: ‹inlinevalue›, port: 1}\n",
	"credentials.json": `{"type":"service_account","client_secret":"‹quo\"ted-words›","password":"‹minified›",` +
		`"auths":{"r.test":{"auth":"‹dXNlcjpodW50ZXIyMg==›"}},"private_key":"` + begin + `\n‹` + keyLine + `›\n` + end + `"}`,
	"auth.json":          `{"plan":{"type":"oauth","access":"‹at.made-up.1234›","refresh":"‹rt.made-up.5678›"}}`,
	"secrets.toml":       "[db]\npassword = '‹lit#eral›'\nr = { index = \"https://r.test/\", token = \"‹in-a-table›\" }\n",
	"secrets.properties": "db.password:‹tightcolon›\ndb.user=billing\nmail.password = ‹with=equals›\n",
	".npmrc":             "registry=https://auth.r.test:4873/\n//auth.r.test:4873/:_authToken=‹wordsonlytoken›\n",
	".pypirc":            "[pypi]\nusername = __token__\npassword = ‹semi;colon›\n",
	".netrc":             "machine r.test login me password ‹on-one-line›\nmachine s.test\n  password \"‹in quotes›\"\n",
	".pgpass":            "localhost:5432:app:me:‹last-field›\n",
	".git-credentials":   "https://me:‹gitpassword›@forge.test\nhttps://‹" + body + "›@forge.test\n",
	"settings.xml":       "<server><id>company</id>\n<password>‹maven-words›</password></server>\n",
	"NuGet.Config":       `<add key="ClearTextPassword" value="‹nuget-words›" />`,
	"master.key":         "‹0123456789abcdef0123456789abcdef›\n",
	"deploy.pem":         begin + "\n‹" + keyLine + "›\n‹c2hvcnQgbGFzdA==›\n" + end + "\n",
	"cert.pem":           "-----BEGIN CERTIFICATE-----\n" + keyLine + "\n-----END CERTIFICATE-----\n",
}

var (
	marked = regexp.MustCompile("‹(.*?)›")
	unmark = strings.NewReplacer("‹", "", "›", "").Replace
)

func TestTheValuesOfEachFormatAreMasked(t *testing.T) {
	for name, text := range formats {
		for _, text := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
			path := filepath.Join(t.TempDir(), name)
			check.NoError(t, os.WriteFile(path, []byte(unmark(text)), 0o600))
			check.Equal(t, secrets.Holds(path), marked.MatchString(text), name+" holds secrets")
			store := secrets.Store{Variables: func() []secrets.Value { return nil }}
			filter := secrets.Filter{Index: store.Index([]string{path})}
			check.Equal(t, plain(filter.Mask(unmark(text))), marked.ReplaceAllString(text, "#"), name)
			for _, m := range marked.FindAllStringSubmatch(text, -1) {
				if got := plain(filter.Mask("got " + m[1] + ".")); (got == "got #.") != (len(m[1]) >= 8) {
					t.Errorf("%s: a log has %q", name, got)
				}
			}
			filter.Shows = func(file string) bool { return file == path }
			check.Equal(t, filter.Mask(unmark(text)), unmark(text), name+" with a grant")
		}
	}
}

var shapes = []string{
	"key=‹sk-ant-api03-" + body + "›, ‹ghp_" + body + "›. \\n‹npm_" + body + "› ‹AKIA" + "Q7ZL2MXV4RTK9PWN›",
	"Authorization: Bearer ‹" + body + "› ‹eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxIn0." + body + "›",
	"postgres://app:‹tangerine›@db/app https://me:‹p@ss-w0rd›@r.test/",
	"a.go:1:" + begin + "\na.go:2:\t\"‹" + keyLine + "›\\n\" +\na.go:3:‹bGFzdA==›\na.go:4:" + end + "\n" + keyLine,
	"+" + begin + "\n+Proc-Type: 4,ENCRYPTED\n+\n+‹" + keyLine + "›\n",
	"postgres://postgres:postgres@db http://user:password@host ://u:${PASSWORD}@h ://%s:%s@%s ://u:$DB_PASS@h",
	"task-" + body + " sk-learn-is-a-library-2 npm_config_registry_v2 AKIA" + "IOSFODNN7EXAMPLE Bearer ${token}",
	"ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx ssh://git@host:22/a http://host:8080/@scope/name",
	`if s.startsWith("` + begin + `") { return parseTraditionalOpenSSLFormatPrivateKeyFromText(s) }`,
}

func TestShapes(t *testing.T) {
	for _, text := range shapes {
		check.Equal(t, plain(filterOf().Mask(unmark(text))), marked.ReplaceAllString(text, "#"), "the text")
	}
}

func TestATextThatArrivesInPiecesIsMaskedAsAWhole(t *testing.T) {
	filter := filterOf(secrets.Value{Text: "a-rather-long-known-value"})
	text := unmark(shapes[0]+" "+shapes[2]+"\n"+formats["deploy.pem"]) + "a-rather-long-known-value\n"
	got := ""
	for _, c := range []byte(text) {
		got = filter.MaskSoFar(got + string([]byte{c}))
	}
	check.Equal(t, filter.Mask(got), filter.Mask(text), "byte by byte")
	check.Equal(t, plain(filter.Mask("cut: a-rather-long-kn…")), "cut: #…", "a value that was cut")
}

func TestVariables(t *testing.T) {
	for pair, want := range map[string]string{
		"MY_TOKEN=wordsonlytoken": "#", "DATABASE_URL=postgres://app:tangerine@db/app": "postgres://app:#@db/app",
		"SSH_AUTH_SOCK=/tmp/ssh-a1/agent.2": "/tmp/ssh-a1/agent.2", "PGPASSWORD=postgres": "postgres",
		"ANY=glpat-" + body: "#", "AWS_SECRET_ACCESS_KEY=/K7" + body + "/b": "#",
	} {
		name, value, _ := strings.Cut(pair, "=")
		check.Equal(t, secrets.IsVariable(name, value), true, name+" is withheld")
		check.Equal(t, plain(filterOf(secrets.InVariable(name, value, false)...).Mask(value)), want, name)
	}
}

func TestSettingsLoseOnlyTheirTokens(t *testing.T) {
	for name, text := range map[string]string{
		".npmrc": "@co:registry=https://auth.r.test:1/\n//auth.r.test:1/:_authToken=‹abc›\nalways-auth=true\n" +
			"//s.test/:_authToken=${NPM_TOKEN}\n_auth=\"‹dTpw›\"\ncafile=/etc/ca.pem\nproxy=http://‹me:pw@›proxy.test:1\n",
		".yarnrc.yml": "npmRegistries:\n  \"//r.test\":\n    npmAlwaysAuth: true\n    npmAuthIdent: \"‹me:pw›\"\n",
		"pip.conf": "[global]\r\nindex-url = https://‹me:pass-w0rd@›r.test/simple\r\nkeyring-provider = import\r\n" +
			"extra-index-url =\r\n  https://‹" + body + "@›s.test/\r\n",
		"config.toml": "[registry]\nglobal-credential-providers = [\"cargo:token\"]\n[registries]\n" +
			"co = { index = \"sparse+https://r.test/\", token = \"‹Bearer " + body + "›\" }\n",
		"settings.xml": "<settings><server><username>me</username><password>‹pw›</password><privateKey>${user.home}/k" +
			"</privateKey><property><name>Private-Token</name><value>‹abc›</value></property></server></settings>",
		"gradle.properties": "org.gradle.jvmargs=-Xmx2g -Dfile.encoding=UTF-8\nmavenUser=me\nmavenPassword=‹pw›\n",
		"env":               "GOPROXY=https://‹me:pw@›r.test,direct\nGOAUTH=netrc\nGOPRIVATE=forge.test/*\n",
		"logins":            "‹machine r.test login me password pw›",
	} {
		check.Equal(t, secrets.WithoutTokens(name, unmark(text)), marked.ReplaceAllString(text, ""), name)
	}
}

func FuzzFiles(f *testing.F) {
	for name, text := range formats {
		f.Add(name, unmark(text))
	}
	for _, text := range shapes {
		f.Add("", unmark(text))
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		if clean := secrets.WithoutTokens(name, text); len(clean) > len(text) {
			t.Errorf("the copy of %q is %q", text, clean)
		}
		filter := filterOf(append(secrets.InFile(name, text), secrets.InVariable(name, text, true)...)...)
		masked := filter.Mask(text)
		restored := filter.Restorer(text, masked)(masked)
		if restored != text && !strings.Contains(text, secrets.Mark) && !strings.Contains(restored, secrets.Mark) {
			t.Errorf("%q is masked as %q, and restored as %q", text, masked, restored)
		}
	})
}

// TestSourceIsLeftAlone reads smith's own source, or else the folders in SMITH_TEST_SOURCE, and lists what is masked.
func TestSourceIsLeftAlone(t *testing.T) {
	roots := filepath.SplitList(os.Getenv("SMITH_TEST_SOURCE"))
	if len(roots) == 0 {
		roots = []string{"../../../internal/core", "../../../plugins/tools", "../../../docs"}
	}
	filter := filterOf()
	for _, root := range roots {
		count, size := 0, 0
		check.NoError(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() || strings.Contains(path, "/.git/") {
				return err
			}
			if data := check.Must(os.ReadFile(path)); files.IsText(data) {
				count, size = count+1, size+len(data)
				if masked := filter.Mask(string(data)); masked != string(data) {
					at := strings.Index(masked, secrets.Mark)
					t.Errorf("%s: %q", path, data[max(0, at-30):min(len(data), at+30)])
				}
			}
			return nil
		}))
		t.Logf("%s: %d files, %d bytes", root, count, size)
	}
}

func BenchmarkMask(b *testing.B) {
	var values []secrets.Value
	for name, text := range formats {
		values = append(values, secrets.InFile(name, unmark(text))...)
	}
	filter, source := filterOf(values...), string(check.Must(os.ReadFile("../shell/shell.go")))
	b.SetBytes(int64(len(source)))
	b.ReportAllocs()
	for b.Loop() {
		filter.Mask(source)
	}
}
