package reply

import "context"

// Size is how many bytes each text of a reply may take. Its lists shrink in step: see First.
type Size int

// smallestSize still leaves a recognisable start of each text.
const smallestSize Size = 32

// Text returns the start of text that the size allows.
func (s Size) Text(text string) string { return CutText(text, int(s)) }

// First returns as much of a list as the size allows, and at least one item, so that paging always moves on.
func First[Item any](size Size, list []Item) []Item {
	const bytesPerItem = 30
	return list[:min(len(list), max(1, int(size)/bytesPerItem))]
}

// Each is First for items that have texts or lists of their own, which view cuts to the same size.
func Each[Item, View any](size Size, list []Item, view func(Size, *Item) View) []View {
	views := make([]View, len(First(size, list)))
	for i := range views {
		views[i] = view(size, &list[i])
	}
	return views
}

// JSON is a reply that is encoded already.
type JSON []byte

// AppendJSON implements Appender.
func (j JSON) AppendJSON(dst []byte) []byte { return append(dst, j...) }

// Encode builds a reply at about the largest size that keeps it within the call's budget, and encodes it.
// Build runs once for a reply that fits whole, and several times otherwise, so it must not change its inputs.
// It is also the place to say what was cut: that note is measured with the rest.
func Encode[Reply any](ctx context.Context, build func(Size) Reply) (JSON, error) {
	_, encoded, err := fit(Budget(ctx), build)
	return encoded, err
}

// Fitted is Encode for a caller that needs the reply as a value.
func Fitted[Reply any](ctx context.Context, build func(Size) Reply) (Reply, error) {
	fitted, _, err := fit(Budget(ctx), build)
	return fitted, err
}

// fit bisects the sizes. If not even the smallest fits, it returns that reply all the same.
func fit[Reply any](budget int, build func(Size) Reply) (best Reply, encoded JSON, _ error) {
	fits, tooLarge := Size(0), Size(budget)+1
	for size := Size(budget); ; size = max(smallestSize, (fits+tooLarge)/2) {
		candidate := build(size)
		text, err := Marshal(candidate)
		if err != nil {
			return best, nil, err
		}
		if len(text) <= budget || size <= smallestSize {
			best, encoded, fits = candidate, text, size
		} else {
			tooLarge = size
		}
		if closeEnough := 1 + fits/64; tooLarge-fits <= closeEnough || size <= smallestSize {
			return best, encoded, nil
		}
	}
}
