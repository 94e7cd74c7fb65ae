package provider

import (
	"cmp"
	"strings"

	"smith.example/smith/llm"
)

// A service is a provider of models: its address, and how to authenticate.
type service struct {
	id   string
	wire llm.Wire
	url  string
	// keyVariables and urlVariables name environment variables, the strongest
	// first. A service with no keyVariables needs no key.
	keyVariables, urlVariables []string
	// file is its entry in models.json.
	file definition
}

// hosted reports whether a service is a company's, and so in the catalogue.
func (s *service) hosted() bool { return len(s.keyVariables) > 0 || s.id == chatGPT }

// resells reports whether a service has no page in the catalogue, since its models are those of others.
func (s *service) resells() bool { return s.id == chatGPT || s.isCloud() }

// wireOf is the wire on which a service serves a model.
func (s *service) wireOf(id string) llm.Wire {
	if s.id == vertex && strings.Contains(id, "claude") {
		return llm.AnthropicMessages
	}
	return s.wire
}

// builtIn lists the services, in the order in which a default is chosen. The
// addresses are here, and only models in the catalogue, so that knowing which
// keys are set costs a launch nothing.
func builtIn() []*service {
	const chat, messages, responses = llm.ChatCompletions, llm.AnthropicMessages, llm.OpenAIResponses
	table := []struct {
		id              string
		wire            llm.Wire
		url, keys, urls string
	}{
		{chatGPT, responses, "https://api.openai.com/v1", "", "CHATGPT_BASE_URL"},
		{
			"anthropic", messages, "https://api.anthropic.com", "ANTHROPIC_API_KEY " + anthropicToken,
			"ANTHROPIC_BASE_URL",
		},
		{"openai", responses, "https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"},
		{
			"google", llm.Gemini, "https://generativelanguage.googleapis.com", "GEMINI_API_KEY GOOGLE_API_KEY",
			"GEMINI_BASE_URL GOOGLE_GEMINI_BASE_URL",
		},
		{"azure", responses, "", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT AZURE_OPENAI_BASE_URL"},
		{
			bedrock, messages, "", "AWS_BEARER_TOKEN_BEDROCK",
			"ANTHROPIC_BEDROCK_BASE_URL AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
		},
		{vertex, llm.Gemini, "", "GOOGLE_CLOUD_API_KEY", "ANTHROPIC_VERTEX_BASE_URL GOOGLE_VERTEX_BASE_URL"},
		{openRouter, chat, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", ""},
		{"xai", responses, "https://api.x.ai/v1", "XAI_API_KEY", ""},
		{"deepseek", chat, "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", ""},
		{"mistral", chat, "https://api.mistral.ai/v1", "MISTRAL_API_KEY", ""},
		{"groq", chat, "https://api.groq.com/openai/v1", "GROQ_API_KEY", ""},
		{"aihubmix", chat, "https://aihubmix.com/v1", "AIHUBMIX_API_KEY", ""},
		{
			"alibaba-singapore", chat, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
			"ALIBABA_SINGAPORE_API_KEY", "",
		},
		{"alibaba-us", chat, "https://dashscope-us.aliyuncs.com/compatible-mode/v1", "ALIBABA_US_API_KEY", ""},
		{"atlascloud", chat, "https://api.atlascloud.ai/v1", "ATLASCLOUD_API_KEY", ""},
		{"avian", chat, "https://api.avian.io/v1", "AVIAN_API_KEY", ""},
		{"baseten", chat, "https://inference.baseten.co/v1", "BASETEN_API_KEY", ""},
		{"cerebras", chat, "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", ""},
		{"chutes", chat, "https://llm.chutes.ai/v1", "CHUTES_API_KEY", ""},
		{"coralbricks", chat, "https://inference.coralbricks.ai/v1", "CORALBRICKS_API_KEY", ""},
		{"cortecs", chat, "https://api.cortecs.ai/v1", "CORTECS_API_KEY", ""},
		{"fireworks", chat, "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", ""},
		{"ionet", chat, "https://api.intelligence.io.solutions/api/v1", "IONET_API_KEY", ""},
		{"kimi-coding", messages, "https://api.kimi.com/coding", "KIMI_CODING_API_KEY KIMI_API_KEY", ""},
		{"minimax", messages, "https://api.minimax.io/anthropic", "MINIMAX_API_KEY", ""},
		{"minimax-china", messages, "https://api.minimaxi.com/anthropic", "MINIMAX_API_KEY", ""},
		{"moonshot", chat, "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", ""},
		{"nebius", chat, "https://api.tokenfactory.nebius.com/v1", "NEBIUS_API_KEY", ""},
		{"neuralwatt", chat, "https://api.neuralwatt.com/v1", "NEURALWATT_API_KEY", ""},
		{"opencode-zen", chat, "https://opencode.ai/zen/v1", "OPENCODE_API_KEY", ""},
		{"opencode-go", chat, "https://opencode.ai/zen/go/v1", "OPENCODE_API_KEY", ""},
		{"pioneer", chat, "https://api.fastino.ai/v1", "PIONEER_API_KEY", ""},
		{"qiniucloud", chat, "https://api.qnaigc.com/v1", "QINIUCLOUD_API_KEY", ""},
		{"synthetic", chat, "https://api.synthetic.new/openai/v1", "SYNTHETIC_API_KEY", ""},
		{"venice", chat, "https://api.venice.ai/api/v1", "VENICE_API_KEY", ""},
		{"vercel", chat, "https://ai-gateway.vercel.sh/v1", "AI_GATEWAY_API_KEY VERCEL_API_KEY", ""},
		{"zai", chat, "https://api.z.ai/api/coding/paas/v4", "ZAI_API_KEY", ""},
		{"zhipu", chat, "https://open.bigmodel.cn/api/paas/v4", "ZHIPU_API_KEY", ""},
		{"zhipu-coding", chat, "https://open.bigmodel.cn/api/coding/paas/v4", "ZHIPU_API_KEY", ""},
		// These two keys are often set for other work, so they come last.
		{"huggingface", chat, "https://router.huggingface.co/v1", "HF_TOKEN", ""},
		{"scaleway", chat, "https://api.scaleway.ai/v1", "SCW_SECRET_KEY", ""},
		{ollama, chat, "http://localhost:11434/v1", "", "OLLAMA_BASE_URL"},
		{llamaCpp, chat, "http://localhost:8080/v1", "", "LLAMACPP_BASE_URL"},
		{lmStudio, chat, "http://localhost:1234/v1", "", "LMSTUDIO_BASE_URL"},
		{vLLM, chat, "http://localhost:8000/v1", "", "VLLM_BASE_URL"},
		{local, chat, "", "", ""},
	}
	services := make([]*service, len(table))
	for i, row := range table {
		services[i] = &service{
			id:           row.id,
			wire:         row.wire,
			url:          row.url,
			keyVariables: strings.Fields(row.keys),
			urlVariables: strings.Fields(row.urls),
		}
	}
	return services
}

// anthropicToken holds a key that is sent as a bearer token, as gateways ask.
const anthropicToken = "ANTHROPIC_AUTH_TOKEN"

// local is the service at whatever base URL the user gives.
const local = "local"

// DefaultURL returns a built-in provider's usual address, or "" if it has none.
func DefaultURL(provider string) string {
	if s := findService(builtIn(), provider); s != nil {
		return s.url
	}
	return ""
}

// baseURL returns the address for a model's requests, or "" if there is none.
func (r *Registry) baseURL(s *service, model *modelDefinition) string {
	given, _ := r.overrides(s)
	_, fromEnvironment := r.firstSet(s.urlVariables)
	url := strings.TrimRight(cmp.Or(given, model.BaseURL, s.file.BaseURL, fromEnvironment, r.usualURL(s)), "/")
	if s.id != "azure" || url == "" {
		return url
	}
	// Azure's portal shows a resource's bare address, or a deployment's on an older API.
	url, _, _ = strings.Cut(url, "/openai/deployments/")
	if !strings.Contains(url+"/", "/v1/") && !strings.Contains(url, "?") {
		url = strings.TrimSuffix(url, "/openai") + "/openai/v1"
	}
	return url
}

// firstSet returns the first of the variables that has a value.
func (r *Registry) firstSet(variables []string) (name, value string) {
	for _, name := range variables {
		if value := strings.TrimSpace(r.config.Getenv(name)); value != "" {
			return name, value
		}
	}
	return "", ""
}

// findService finds a service by its id in any letter case, or returns nil.
func findService(services []*service, id string) *service {
	for _, s := range services {
		if strings.EqualFold(s.id, id) {
			return s
		}
	}
	if strings.EqualFold(id, "gemini") {
		return findService(services, "google")
	}
	return nil
}
