package provider

import (
	"testing"
	"time"

	"smith.example/smith/internal/config"
)

// An hour's silence cannot be waited for, so this reads the limit that a client is given.
func TestALocalServerMayBeSilentForLonger(t *testing.T) {
	for _, test := range []struct {
		provider, url string
		settings      map[string]any
		want          time.Duration
	}{
		{"ollama", "", nil, time.Hour},
		{"openai", "http://192.168.1.9:8080/v1", nil, time.Hour},
		{"openai", "", nil, 5 * time.Minute},
		{"ollama", "", map[string]any{"httpIdleTimeoutMs": 1000}, time.Second},
	} {
		home := t.TempDir()
		c, err := config.Load(home, []string{"HOME=" + home, "OPENAI_BASE_URL=" + test.url}, test.settings, nil)
		if err != nil {
			t.Fatal(err)
		}
		r, err := Open(c, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if server, err := r.server(findService(r.services, test.provider), "m"); err != nil ||
			server.Idle != test.want {
			t.Errorf("%+v: got %v, %v", test, server.Idle, err)
		}
	}
}
