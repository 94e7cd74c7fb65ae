package wire

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"smith.example/smith/llm"
)

const orAnotherModel = ", or choose another model with --model or --fallback-model"

// readLimit finds when a failure will end. A rate limit that waiting will not end becomes a quota error, with advice.
// text is the error's message and codes, in lower case.
func (f *failure) readLimit(header http.Header, body gjson.Result, text string) {
	now, err := http.ParseTime(header.Get("Date")) // the server's clock may differ from ours
	if err != nil {
		now = time.Now()
	}
	f.retryAfter = retryAfter(header, body, text, now)
	if f.fault == llm.FaultQuota {
		f.retryAfter, f.affordable = 0, numberAfter(`can only afford`, text)
		f.advice = "add credit or raise the account's spending limit" + orAnotherModel
	}
	if f.fault != llm.FaultRateLimit {
		return
	}
	f.retryAfter = cmp.Or(f.retryAfter, untilReset(rateLimitHeaders(header, body), now))
	allowed, requested := numberAfter(`\blimit:?`, text), numberAfter(`\brequested:?`, text)
	switch {
	case strings.Contains(text, "subscription_sharing_"):
		f.advice = planAdvice(f.retryAfter)
	case allowed == 0 || strings.Contains(text, "free quota tier"):
		f.advice = "this key has no quota for the model: turn on billing" + orAnotherModel
	case strings.Contains(text, "request too large") || allowed > 0 && requested > allowed:
		f.advice = "one request is larger than the account's rate limit allows: " +
			"run /compact, raise the limit, or choose another model"
	// Gemini asks for a wait of seconds even when the quota is the day's.
	case strings.Contains(body.Get("error.details.#.violations.#.quotaId").Raw, "PerDay"),
		f.retryAfter == 0 && regexp.MustCompile(`per[ -](day|month)|daily|monthly|usage[ _]limit`).MatchString(text):
		f.advice = "the quota is spent for now: continue later with `smith -c`" + orAnotherModel
	default:
		return
	}
	f.fault, f.retryAfter = llm.FaultQuota, 0
}

// planAdvice is for a ChatGPT plan that is spent. OpenAI does not always say until when.
func planAdvice(wait time.Duration) string {
	when := "https://chatgpt.com/settings/usage says when it resets"
	if wait > 0 {
		when = "it resets on " + time.Now().Add(wait).Format("Monday 2 January at 15:04")
	}
	return "your ChatGPT plan is spent, and " + when + ": continue then with `smith -c`" + orAnotherModel
}

// numberAfter returns the whole number that follows a label, or -1.
func numberAfter(label, text string) int {
	found := regexp.MustCompile(label + ` ~?(\d[\d,]*)(\.\d)?`).FindStringSubmatch(text)
	if found == nil || found[2] != "" {
		return -1
	}
	n, err := strconv.Atoi(strings.ReplaceAll(found[1], ",", ""))
	if err != nil {
		return -1
	}
	return n
}

// retryAfter finds how long the provider asks us to wait, or returns zero.
func retryAfter(header http.Header, body gjson.Result, text string, now time.Time) time.Duration {
	for _, when := range []string{
		header.Get("Retry-After-Ms") + "ms", header.Get("Retry-After"), body.Get("error.details.#.retryDelay|0").Str,
		body.Get("error.resets_in_seconds").String(), body.Get("error.resets_at").String(),
		body.Get("resets_in_seconds").String(), body.Get("resets_at").String(), waitInMessage(text),
	} {
		if wait, ok := parseWait(when, now); ok {
			return wait
		}
	}
	return 0
}

// waitInMessage finds a duration or a time in a message, which is all that an error inside a stream has.
func waitInMessage(text string) string {
	const lead = `(?:try again|retry|resets?|wait)(?: in| after| at| on| for)?:? `
	const instant = `(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d:\d\d)(?:\.\d+)? ?(?:z|utc|([+-]\d\d:\d\d))`
	const duration = `((?:[\d.]+ ?(?:ms|[hms]) ?)+)`
	if found := regexp.MustCompile(lead + instant).FindStringSubmatch(text); found != nil {
		return found[1] + "T" + found[2] + cmp.Or(found[3], "Z")
	}
	units := strings.NewReplacer(
		"milliseconds", "ms", "seconds", "s", "second", "s", "minutes", "m", "minute", "m", "hours", "h", "hour", "h")
	if found := regexp.MustCompile(lead + duration).FindStringSubmatch(units.Replace(text)); found != nil {
		return strings.ReplaceAll(found[1], " ", "")
	}
	return ""
}

// parseWait reads a duration, a number of seconds, a Unix time in seconds or milliseconds, or a date.
func parseWait(text string, now time.Time) (wait time.Duration, ok bool) {
	const unixSeconds, unixMillis, unixTooLarge = 1e9, 1e12, 1e15 // the first two are in 2001
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= unixSeconds && n < unixTooLarge {
		if n < unixMillis {
			n *= 1000
		}
		return max(time.UnixMilli(int64(n)).Sub(now), 0), true
	}
	for _, unit := range []string{"", "s"} {
		if wait, err := time.ParseDuration(text + unit); err == nil {
			return max(wait, 0), true
		}
	}
	when, err := time.Parse(time.RFC3339, text)
	if err != nil {
		when, err = http.ParseTime(text)
	}
	return max(when.Sub(now), 0), err == nil
}

// rateLimitHeaders returns the headers about rate limits by their names in lower
// case. OpenRouter puts them in the body.
func rateLimitHeaders(header http.Header, body gjson.Result) map[string]string {
	values := map[string]string{}
	add := func(name, value string) {
		if name = strings.ToLower(name); strings.Contains(name, "ratelimit") {
			values[name] = value
		}
	}
	for name := range header {
		add(name, header.Get(name))
	}
	for name, value := range body.Get("error.metadata.headers").ForEach {
		add(name.Str, value.String())
	}
	return values
}

// untilReset returns the wait until every limit that is used up has reset or,
// if none says that it is, until the first one does.
func untilReset(headers map[string]string, now time.Time) time.Duration {
	var usedUp, first time.Duration
	for name, value := range headers {
		wait, _ := parseWait(value, now)
		switch {
		case wait == 0 || !strings.Contains(name, "reset"):
		case headers[strings.Replace(name, "reset", "remaining", 1)] == "0":
			usedUp = max(usedUp, wait)
		case first == 0 || wait < first:
			first = wait
		}
	}
	// A limit with room left may be the day's, and not the one that refused us.
	return cmp.Or(usedUp, min(first, time.Minute))
}
