package entries

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"

	"smith.example/smith/internal/extension"
	"smith.example/smith/internal/extension/api"
	"smith.example/smith/llm"
)

func providerEntries() []api.Entry {
	return []api.Entry{
		{
			Name: "register_provider", Params: []string{"provider"}, Phase: api.Registers, Func: registerProvider,
			Doc: "Adds a provider of models.",
		},
		{
			Name: "unregister_provider", Params: []string{"name"}, Phase: api.Registers,
			Doc:  "Removes a provider that this plugin added.",
			Func: extension.ProviderKind.Remove,
		},
		{
			Name: "ctx.emit", Params: []string{"text", `type? "text"|"thinking"`}, Func: emitDelta,
			Doc: "In a provider's stream function, shows the next piece of the reply's text.",
		},
	}
}

func registerProvider(c *api.Call, spec extension.ProviderSpec) error {
	if !isName(spec.Name, "_-.") {
		return fmt.Errorf("%q cannot name a provider; use letters, digits, dots, _ and -", spec.Name)
	}
	if len(spec.Models) == 0 {
		return errors.New("a provider needs at least one model")
	}
	if spec.Stream.Given() == (spec.BaseURL != "") {
		return errors.New("a provider needs either stream or base_url")
	}
	if spec.BaseURL != "" {
		if err := checkServer(c, &spec); err != nil {
			return err
		}
	}
	if err := checkLogin(c, &spec); err != nil {
		return err
	}
	spec.Owner = c.Plugin
	extension.ProviderKind.Add(c, spec.Name, &spec)
	return nil
}

func checkServer(c *api.Call, spec *extension.ProviderSpec) error {
	spec.Wire = cmp.Or(spec.Wire, llm.ChatCompletions)
	wires := []llm.Wire{llm.ChatCompletions, llm.OpenAIResponses, llm.AnthropicMessages, llm.Gemini}
	if err := api.CheckOneOf("wire", spec.Wire, wires...); err != nil {
		return err
	}
	if err := checkAddress(c, "base_url", spec.BaseURL); err != nil {
		return err
	}
	if c.Loading != nil && (spec.APIKey != "" || spec.Headers != nil) {
		c.Loading.Uncacheable = true // a key stays out of the cache
	}
	return nil
}

// checkAddress refuses an address whose host the plugin has not been granted by name.
func checkAddress(c *api.Call, field, text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http" {
		return errors.New(field + " must be like https://example.com/v1")
	}
	if c.Plugin.Tier != api.BuiltIn && !c.Plugin.GrantsTarget(api.HTTP, address.Hostname()) {
		return api.MissingCapability(field, api.HTTP+api.Capability(":"+address.Hostname()))
	}
	return nil
}

func checkLogin(c *api.Call, spec *extension.ProviderSpec) error {
	login := spec.Login
	switch {
	case login == nil:
		return nil
	case spec.HasBuiltInName():
		return fmt.Errorf("%s is one of smith's own providers; give one with a login another name", spec.Name)
	case spec.APIKey != "":
		return errors.New("a provider has either api_key or login")
	case login.AuthorizeURL+login.TokenURL+login.ClientID == "":
		return nil
	case login.ClientID == "":
		return errors.New("a sign-in needs a client_id")
	}
	return errors.Join(
		checkAddress(c, "authorize_url", login.AuthorizeURL), checkAddress(c, "token_url", login.TokenURL))
}

func emitDelta(c *api.Call, text string, kind llm.BlockType) error {
	if c.Emit == nil {
		return errors.New("only a provider's stream function can do this")
	}
	if err := api.CheckOneOf("type", kind, llm.Text, llm.Thinking); err != nil {
		return err
	}
	c.Emit(llm.Delta{Type: cmp.Or(kind, llm.Text), Text: api.ValidText(text)})
	return nil
}
