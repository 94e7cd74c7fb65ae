// Package check has the assertions that tests share. It imports nothing of smith's, so any package can use it.
package check

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// Must returns value, and panics if err is not nil. It is for a step that prepares a test.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// NoError stops the test if err is not nil.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ErrorContains checks that there is an error, and that its text has want in it.
func ErrorContains(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

// Equal checks that got == want. The label, if any, names the value in a failure.
func Equal[T comparable](t testing.TB, got, want T, label ...string) {
	t.Helper()
	if got != want {
		t.Error(mismatch(got, want, label))
	}
}

// DeepEqual is [Equal] by [reflect.DeepEqual].
func DeepEqual[T any](t testing.TB, got, want T, label ...string) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Error(mismatch(got, want, label))
	}
}

func mismatch(got, want any, label []string) string {
	return fmt.Sprintf("%s\ngot:\n%+v\nwant:\n%+v", strings.Join(label, " "), got, want)
}

// Contains checks that got, when printed, has each of wants in it, in any order.
func Contains(t testing.TB, got any, wants ...string) {
	t.Helper()
	text := fmt.Sprint(got)
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.10000s", want, text)
		}
	}
}

// Lacks checks that got, when printed, has none of unwanted in it.
func Lacks(t testing.TB, got any, unwanted ...string) {
	t.Helper()
	text := fmt.Sprint(got)
	for _, part := range unwanted {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%.10000s", part, text)
		}
	}
}

// InOrder stops the test unless got has each of wants in it, in order. A want that begins with "!" must be nowhere
// in got.
func InOrder(t testing.TB, got string, wants ...string) {
	t.Helper()
	rest := got
	for _, want := range wants {
		var found bool
		if absent, negated := strings.CutPrefix(want, "!"); negated {
			if strings.Contains(got, absent) {
				t.Fatalf("%q is in:\n%s", absent, got)
			}
		} else if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", want, got)
		}
	}
}

// WriteFile writes a file and the folders above it, and returns path.
func WriteFile[T string | []byte](t testing.TB, path string, content T) string {
	t.Helper()
	NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	NoError(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// ReadFile returns the text of a file that must exist.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	NoError(t, err)
	return string(data)
}
