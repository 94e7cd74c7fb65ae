// wit/smith-plugin.wit in C, for a guest with no C library:
//
//   clang --target=wasm32 -O2 -mbulk-memory -nostdlib -Wl,--no-entry -o plugin.wasm plugin.c
#include <stdbool.h>
#include <stdint.h>

#define EXPORT(name) __attribute__((export_name(name)))
#define IMPORT(module, name) __attribute__((import_module(module), import_name(name)))

enum { NOTHING, BOOLEAN, NUMBER, TEXT, ITEMS, FIELDS, FUNCTION, CONTEXT, INTEGER };
enum { FAILURE, ERROR };

typedef struct { const char *bytes; uint32_t length; } text;
typedef struct { uint8_t kind; union { bool truth; double number; text text; uint32_t n; }; } node;
typedef struct { const node *nodes; uint32_t count; } values;
typedef struct { bool failed; union { values ok; struct { uint8_t kind; text message; } fault; }; } outcome;

#define STRING(literal) {literal, sizeof(literal) - 1}
#define WORD(literal) {TEXT, .text = STRING(literal)}

IMPORT("smith:plugin/host@0.1.0", "[method]scope.invoke")
void scope_invoke(uint32_t scope, const char *entry, uint32_t length, const node *args, uint32_t count, outcome *result);

IMPORT("smith:plugin/host@0.1.0", "[resource-drop]scope")
void scope_drop(uint32_t scope);

// INVOKE runs an entry on the nodes that follow its name.
#define INVOKE(scope, result, entry, ...) do { \
    node nodes_[] = {__VA_ARGS__}; \
    scope_invoke(scope, entry, sizeof(entry) - 1, nodes_, sizeof nodes_ / sizeof(node), result); \
  } while (0)

// Nothing is freed, since smith sets the memory back after each call.
EXPORT("cabi_realloc") void *cabi_realloc(void *old, uint32_t old_size, uint32_t alignment, uint32_t size) {
  extern char __heap_base;
  static uintptr_t next = (uintptr_t)&__heap_base;
  uintptr_t block = (next + alignment - 1) & -alignment;
  next = block + size;
  uint32_t pages = __builtin_wasm_memory_size(0), needed = next / 65536 + 1;
  if (needed > pages && __builtin_wasm_memory_grow(0, needed - pages) == -1) __builtin_trap();
  return (void *)block;
}
