package wasm

import "context"

// Instrument is for the tests, which also run modules that are no plugins.
func Instrument(module []byte) ([]byte, error) {
	metered, _, err := validated(context.Background(), module)
	return metered, err
}

const TimePerFuel = timePerFuel

const FuelPerSlice = fuelPerSlice

const MaxIdleInstances = maxIdleInstances
