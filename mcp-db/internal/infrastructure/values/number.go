package values

import (
	"strconv"
	"strings"
)

// maxDigits is the precision of the widest DECIMAL. The server rounds a longer literal.
const maxDigits = 65

// number is a decimal number with every digit kept, and no zeros that say nothing.
type number struct {
	negative        bool
	whole, fraction string
}

// parseNumber reads decimal notation, with an optional exponent, of up to maxDigits digits.
func parseNumber(text string) (number, bool) {
	var n number
	text, n.negative = strings.CutPrefix(text, "-")
	if !n.negative {
		text = strings.TrimPrefix(text, "+")
	}
	exponent := 0
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		e, err := strconv.ParseInt(text[at+1:], 10, 8)
		if err != nil {
			return n, false
		}
		text, exponent = text[:at], int(e)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if !allDigits(digits) {
		return n, false
	}
	point := len(whole) + exponent
	if point < 0 {
		digits, point = strings.Repeat("0", -point)+digits, 0
	}
	digits += strings.Repeat("0", max(0, point-len(digits)))
	n.whole, n.fraction = strings.TrimLeft(digits[:point], "0"), strings.TrimRight(digits[point:], "0")
	return n, len(n.whole)+len(n.fraction) <= maxDigits
}

func (n number) literal() Literal {
	text := n.whole
	if text == "" {
		text = "0"
	}
	if n.fraction != "" {
		text += "." + n.fraction
	}
	if n.negative && text != "0" {
		text = "-" + text
	}
	return Literal(text)
}

func allDigits[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return len(text) > 0
}
