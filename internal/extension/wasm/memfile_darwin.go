package wasm

import "os"

// anonymousFile makes a file that has no name.
func anonymousFile() (*os.File, error) {
	file, err := os.CreateTemp("", "smith-plugin-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
