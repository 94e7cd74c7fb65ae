package provider

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"smith.example/smith/internal/config"
	"smith.example/smith/internal/provider/catalogue"
	"smith.example/smith/internal/provider/cloud"
	"smith.example/smith/internal/provider/wire"
	"smith.example/smith/llm"
)

// The providers that serve other makers' models from a company's own cloud account.
const (
	bedrock = "amazon-bedrock"
	vertex  = "google-vertex"
)

// clouds holds the accounts, each of which is looked at only once it is needed.
type clouds struct {
	bedrock func() *cloud.Bedrock
	vertex  func() *cloud.Vertex
}

func newClouds(c *config.Config) clouds {
	return clouds{
		bedrock: sync.OnceValue(func() *cloud.Bedrock { return cloud.NewBedrock(c) }),
		vertex:  sync.OnceValue(func() *cloud.Vertex { return cloud.NewVertex(c) }),
	}
}

func (s *service) isCloud() bool { return s.id == bedrock || s.id == vertex }

// cloudSource says what shows that the user means to use a cloud. Credentials alone do not, since many people have
// them for other work.
func (r *Registry) cloudSource(s *service) string {
	name := map[string]string{bedrock: "CLAUDE_CODE_USE_BEDROCK", vertex: "CLAUDE_CODE_USE_VERTEX"}[s.id]
	if on, _ := strconv.ParseBool(r.config.Getenv(name)); on {
		return "the cloud's credentials (" + name + ")"
	} else if r.chosen() == s || strings.EqualFold(r.config.Settings.DefaultProvider, s.id) {
		return "the cloud's credentials"
	}
	return ""
}

// usualURL is a service's address, unless the user gives another.
func (r *Registry) usualURL(s *service) string {
	switch s.id {
	case bedrock:
		return r.clouds.bedrock().URL()
	case vertex:
		return r.clouds.vertex().URL()
	}
	return s.url
}

func (r *Registry) authorizeCloud(ctx context.Context, access *wire.Access, model llm.Model, refused bool) error {
	if model.Provider == bedrock {
		return r.clouds.bedrock().Authorize(ctx, access, model.ID, refused)
	}
	client, err := r.httpClient()
	if err != nil {
		return err
	}
	return r.clouds.vertex().Authorize(client, access, model, refused)
}

// cloudModels lists the makers' models by a cloud's names for them.
func (r *Registry) cloudModels(s *service) []catalogue.Model {
	models := slices.Clone(r.catalogue.Models("anthropic"))
	for i := range models {
		m := &models[i]
		name := undated(m.ID)
		date := strings.TrimPrefix(m.ID[len(name):], "-")
		switch {
		case s.id == vertex && date != "":
			m.ID = name + "@" + date
		case s.id == vertex:
		case date != "":
			m.ID = r.clouds.bedrock().ModelPrefix() + m.ID + "-v1:0"
		case name == "claude-opus-4-6":
			m.ID = r.clouds.bedrock().ModelPrefix() + m.ID + "-v1"
		default:
			m.ID = r.clouds.bedrock().ModelPrefix() + m.ID
		}
	}
	if s.id == vertex {
		return append(models, r.catalogue.Models("google")...)
	}
	return models
}

// makersID is the name that a cloud's model has at its maker.
func makersID(id string) string {
	if _, name, found := strings.Cut(id, "anthropic."); found {
		id = strings.TrimSuffix(strings.TrimSuffix(name, ":0"), "-v1")
	}
	return strings.Replace(id, "@", "-", 1)
}

// plainID is a model's id without what a cloud adds to it.
func (s *service) plainID(id string) string {
	if s.isCloud() {
		return makersID(id)
	}
	return id
}

// describeCloud says how a cloud departs from its model's wire.
func describeCloud(t *wire.Target) {
	t.Compat.CloudVersion = cloud.VertexVersion
	if t.Provider == bedrock {
		t.Compat.CloudVersion, t.Compat.StreamsByPath = cloud.BedrockVersion, true
	}
}

// priceFactor is how many times its maker's price a model costs at a provider. Bedrock charges a tenth more to keep a
// request in one part of the world.
func priceFactor(provider, id string) float64 {
	if provider == bedrock && !strings.HasPrefix(id, "global.") {
		return 1.1
	}
	return 1
}
