//go:build live

package gateway_test

import "testing"

func TestPackageManagersAndOtherClients(t *testing.T) {
	tryClients(t, []client{
		{"npm", "echo {} >package.json; npm install -s --no-audit --no-update-notifier --cache cache --cafile $CA " +
			"--registry https://registry.test/npm/ demo && test -d node_modules/demo"},
		{"uv", "SSL_CERT_FILE=$CA uv pip install -q --no-config --no-cache --target . " +
			"--default-index https://registry.test/simple demo && test -f demo.py"},
		{"cargo", `mkdir src; touch src/lib.rs
			printf '[package]\nname="a"\nedition="2021"\n[dependencies]\ndemo={version="1",registry="own"}' >Cargo.toml
			CARGO_HOME=$PWD/home CARGO_HTTP_CAINFO=$CA CARGO_REGISTRIES_OWN_INDEX=sparse+https://registry.test/cargo/ \
			cargo fetch -q && test -d home/registry/cache`},
		{"go", "SSL_CERT_FILE=$CA GOPROXY=https://registry.test/go GOSUMDB=off GOMODCACHE=$PWD/cache " +
			"XDG_CONFIG_HOME=$PWD go mod download -modcacherw demo.test/m@v1.0.0 && test -f cache/demo.test/m@v1.0.0/m.go"},
		{"mvn", `echo '<project><modelVersion>4.0.0</modelVersion><artifactId>a</artifactId>
			<parent><groupId>test</groupId><artifactId>demo</artifactId><version>1</version></parent></project>' >pom.xml
			echo '<settings><mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>https://registry.test/maven</url>
			</mirror></mirrors></settings>' >settings.xml
			keytool -importcert -noprompt -file $CA -keystore store -storepass public >log 2>&1
			MAVEN_OPTS="-Djavax.net.ssl.trustStore=store -Djavax.net.ssl.trustStorePassword=public" \
			mvn -B -s settings.xml -gs settings.xml -Dmaven.repo.local=cache validate >log 2>&1 || { cat log; false; }`},
		{"psql", "psql -X 'host=registry.test user=me sslmode=disable gssencmode=disable' -c hi | grep -q HELLO"},
		{"git", "GIT_SSL_CAINFO=$CA git ls-remote https://registry.test/git | grep -q refs/heads/main"},
	})
}
