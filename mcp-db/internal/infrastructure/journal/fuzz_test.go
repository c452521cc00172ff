package journal

import (
	"slices"
	"testing"

	"mcp-servers/mcp-db/internal/infrastructure/changes"
)

func FuzzPackedStates(f *testing.F) {
	f.Add("\x01k\x02ab", "image")
	f.Add("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "")
	f.Fuzz(func(t *testing.T, key, image string) {
		if states, err := unpackStates([]byte(key), 1); err == nil && len(states[0].Key+states[0].Image) >= len(key) {
			t.Errorf("%q gave more than it holds: %q", key, states)
		}
		states := []changes.State{{Key: changes.Image(key), Image: changes.Image(image)}, {}}
		packed := packStates(states)
		if got, err := unpackStates(packed, len(states)); err != nil || !slices.Equal(got, states) {
			t.Errorf("%q came back as %q, %v", states, got, err)
		}
		if _, err := unpackStates(packed[:len(packed)-1], len(states)); err == nil {
			t.Errorf("%q was taken for whole without its last byte", packed)
		}
	})
}
