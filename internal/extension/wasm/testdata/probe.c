// A guest that does as it is told: `/probe ["VERB", ...]`, or the tool
// probe{do: ["VERB", ...]}. The verb "invoke" runs any entry; in its arguments
// "CTX" stands for the context, and "FN" for a function that answers "called".
#include "smith.h"

enum { COMMAND = 1, TOOL, CALLBACK };

static outcome result;
static uint32_t load_scope, calls;
static volatile uint32_t sink;

static bool is(const node *n, const char *word) {
  if (n->kind != TEXT) return false;
  for (uint32_t i = 0; i < n->text.length; i++) {
    if (!word[i] || n->text.bytes[i] != word[i]) return false;
  }
  return !word[n->text.length];
}

static void answer(node value) {
  static node kept;
  kept = value;
  result = (outcome){.ok = {&kept, 1}};
}

static void encode(uint32_t scope) {
  if (!result.failed) scope_invoke(scope, "json.encode", 11, result.ok.nodes, result.ok.count, &result);
}

__attribute__((noinline)) static void recurse(void) {
  if (!sink) recurse();
  sink++;
}

static void misbehave(uint32_t scope, const node *verb) {
  static node nodes[200];
  char *block = cabi_realloc(0, 0, 1, 1 << 20);
  INVOKE(scope, &result, "state.set", WORD("key"), WORD("spoilt"));
  if (is(verb, "trap")) __builtin_trap();
  if (is(verb, "recurse")) recurse();
  if (is(verb, "spin")) for (;;) sink++;
  if (is(verb, "fill")) for (;;) __builtin_memset(block, sink, 1 << 20);
  if (is(verb, "chatter")) for (;;) INVOKE(scope, &result, "state.set", WORD("other"));
  if (is(verb, "hog")) for (;;) cabi_realloc(0, 0, 1, 1 << 24);
  if (is(verb, "stale")) INVOKE(load_scope, &result, "state.get", WORD("key"));
  if (is(verb, "forge")) INVOKE(scope, &result, "ctx.aborted", {CONTEXT, .n = 7});
  for (int i = 0; i < 200; i++) {
    if (is(verb, "flood")) nodes[i] = (node){TEXT, .text = {block, 1 << 20}};
    if (is(verb, "wild")) nodes[i] = (node){TEXT, .text = {(char *)-16, 32}};
    if (is(verb, "deep")) nodes[i] = (node){ITEMS, .n = 1};
  }
  if (is(verb, "short")) nodes[0] = (node){ITEMS, .n = -1};
  result = (outcome){.ok = {nodes, 200}};
}

static void obey(uint32_t scope, node *verb, node *end, node context) {
  if (is(verb, "invoke")) {
    for (node *n = verb + 2; n < end; n++) {
      if (is(n, "CTX")) *n = context;
      if (is(n, "FN")) *n = (node){FUNCTION, .n = CALLBACK};
    }
    scope_invoke(scope, verb[1].text.bytes, verb[1].text.length, verb + 2, end - verb - 2, &result);
    encode(scope);
  } else if (is(verb, "return")) {
    result = (outcome){.ok = {verb + 1, end - verb - 1}};
  } else if (is(verb, "count")) {
    answer((node){NUMBER, .number = ++calls});
    encode(scope);
  } else {
    misbehave(scope, verb);
  }
}

EXPORT("load") outcome *load(uint32_t scope) {
  load_scope = scope;
  calls = 100;
  INVOKE(scope, &result, "register_command", {FIELDS, .n = 2}, WORD("name"), WORD("probe"), WORD("handler"), {FUNCTION, .n = COMMAND});
  if (!result.failed) {
    INVOKE(scope, &result, "register_tool", {FIELDS, .n = 3}, WORD("name"), WORD("probe"),
           WORD("description"), WORD("Does as it is told."), WORD("execute"), {FUNCTION, .n = TOOL});
  }
  scope_drop(scope);
  return &result;
}

EXPORT("call") outcome *call(uint32_t scope, uint32_t function, node *args, uint32_t count) {
  node *context = args + count - 1;
  if (function == TOOL) {
    obey(scope, args + 3, context, *context);
  } else if (function == COMMAND) {
    scope_invoke(scope, "json.decode", 11, args, 1, &result);
    node *list = (node *)result.ok.nodes;
    if (!result.failed) obey(scope, list + 1, list + result.ok.count, *context);
  } else {
    answer((node)WORD("called"));
  }
  scope_drop(scope);
  return &result;
}
