package testkit

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seedRapid = sync.OnceValue(func() error {
	if flag.Lookup("rapid.seed").Value.String() != "0" {
		return nil
	}
	return flag.Set("rapid.seed", "1")
})

// Property checks a property from a fixed seed, so that every run is the same. -rapid.seed=N explores another.
func Property(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	Must(t, seedRapid())
	rapid.Check(t, property)
}
