package api

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// BigInteger is the digits of a whole number from JSON that is beyond 2^53, such as a 64-bit id. A float64 would
// round it.
type BigInteger string

// MarshalJSON writes it as a number.
func (n BigInteger) MarshalJSON() ([]byte, error) { return []byte(n), nil }

// Float returns the nearest float64.
func (n BigInteger) Float() float64 {
	f, _ := strconv.ParseFloat(string(n), 64) // what is out of range is infinite
	return f
}

func (n BigInteger) decode(v reflect.Value) error {
	if err := json.Unmarshal([]byte(n), v.Addr().Interface()); err != nil {
		return fmt.Errorf("want a whole number within range, got %.40s", n)
	}
	return nil
}

// maxExactDigits is how many digits [maxExact] has.
const maxExactDigits = 16

// keepBigIntegers is the option that reads a [BigInteger]. It slows parsing, so it is empty where there is none.
func keepBigIntegers(data []byte) json.Options {
	if !hasLongNumber(data) {
		return json.JoinOptions()
	}
	return json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, into *any) error {
		if d.PeekKind() != '0' {
			return errors.ErrUnsupported
		}
		text, err := d.ReadValue()
		if err != nil {
			return err
		}
		if size, _ := strconv.ParseUint(string(bytes.TrimPrefix(text, []byte("-"))), 10, 64); size > maxExact &&
			!bytes.ContainsAny(text, ".eE") {
			*into = BigInteger(text)
			return nil
		}
		*into, err = strconv.ParseFloat(string(text), 64)
		return err
	}))
}

func hasLongNumber(data []byte) bool {
	digits := 0
	for _, b := range data {
		if digits++; b < '0' || b > '9' {
			digits = 0
		} else if digits == maxExactDigits {
			return true
		}
	}
	return false
}

// Rounded returns a copy of a tree in which each [BigInteger] is a float64.
func Rounded(tree any) any {
	switch tree := tree.(type) {
	case BigInteger:
		return tree.Float()
	case []any:
		return Collect(tree, Rounded)
	case map[string]any:
		rounded := maps.Clone(tree)
		for key, item := range tree {
			rounded[key] = Rounded(item)
		}
		return rounded
	}
	return tree
}
