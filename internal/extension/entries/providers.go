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
	extension.ProviderKind.Add(c, spec.Name, &spec)
	return nil
}

func checkServer(c *api.Call, spec *extension.ProviderSpec) error {
	spec.Wire = cmp.Or(spec.Wire, llm.ChatCompletions)
	if err := api.CheckOneOf(
		"wire", spec.Wire, llm.ChatCompletions, llm.OpenAIResponses, llm.AnthropicMessages, llm.Gemini,
	); err != nil {
		return err
	}
	address, err := url.Parse(spec.BaseURL)
	if err != nil || address.Hostname() == "" {
		return errors.New("base_url must be like https://example.com/v1")
	}
	if c.Plugin.Tier != api.BuiltIn && !c.Plugin.GrantsTarget(api.HTTP, address.Hostname()) {
		return api.MissingCapability("base_url", api.HTTP+api.Capability(":"+address.Hostname()))
	}
	if c.Loading != nil && (spec.APIKey != "" || spec.Headers != nil) {
		c.Loading.Uncacheable = true // a key stays out of the cache
	}
	return nil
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
